// Arithmetic on sizes. It folds what is known and builds ops for the rest.
#include "Rewrite/Pieces/Extents.h"

static PartExtent computed(PartRewrite *r, const char *name, MlirValue a,
                           MlirValue b) {
  return (PartExtent){
      .value =
          PART_ATEN(r, name, partTypeFromText(r->torch, "!torch.int"), a, b)};
}

static PartExtent combined(PartRewrite *r, const char *name, PartExtent a,
                           PartExtent b) {
  return computed(r, name, partExtentValue(r, a), partExtentValue(r, b));
}

PartExtent partExtentAt(PartRewrite *r, MlirValue tensor, int dim) {
  const PartType *type = partRewriteTensor(r, tensor);
  dim = partCheckDim(&r->call, dim, type->rank);
  if (!partRewriteNeeds(r, type->rank > 0))
    return partKnown(1);
  if (type->sizes[dim] != PartDynamic)
    return partKnown(type->sizes[dim]);
  return computed(r, "aten.size.int", tensor, partAtenInt(r, dim));
}

int64_t partExtentKnown(PartRewrite *r, PartExtent extent) {
  return partRewriteNeeds(r, !extent.value.ptr && extent.known <= INT32_MAX)
             ? extent.known
             : 1;
}

MlirValue partExtentValue(PartRewrite *r, PartExtent extent) {
  return extent.value.ptr ? extent.value : partAtenInt(r, extent.known);
}

PartExtent partExtentAdd(PartRewrite *r, PartExtent a, PartExtent b) {
  if (partExtentIs(a, 0) || partExtentIs(b, 0))
    return partExtentIs(a, 0) ? b : a;
  if (a.value.ptr || b.value.ptr)
    return combined(r, "aten.add.int", a, b);
  partRewriteNeeds(r, !__builtin_add_overflow(a.known, b.known, &a.known));
  return a;
}

PartExtent partExtentSub(PartRewrite *r, PartExtent a, PartExtent b) {
  if (partExtentIs(b, 0))
    return a;
  if (a.value.ptr || b.value.ptr)
    return combined(r, "aten.sub.int", a, b);
  partRewriteNeeds(r, !__builtin_sub_overflow(a.known, b.known, &a.known));
  return a;
}

PartExtent partExtentMul(PartRewrite *r, PartExtent a, PartExtent b) {
  if (partExtentIs(a, 1) || partExtentIs(b, 0))
    return b;
  if (partExtentIs(b, 1) || partExtentIs(a, 0))
    return a;
  if (a.value.ptr || b.value.ptr)
    return combined(r, "aten.mul.int", a, b);
  partRewriteNeeds(r, !__builtin_mul_overflow(a.known, b.known, &a.known));
  return a;
}

PartExtent partExtentDiv(PartRewrite *r, PartExtent a, PartExtent b) {
  if (!partRewriteNeeds(r, b.value.ptr || b.known > 0) || partExtentIs(b, 1))
    return a;
  if (a.value.ptr || b.value.ptr)
    return combined(r, "aten.floordiv.int", a, b);
  return partKnown((a.known / b.known) - (a.known % b.known < 0));
}

PartExtents partExtentsOf(PartRewrite *r, MlirValue tensor) {
  PartExtents shape = {.rank = partAtenRank(r, tensor)};
  for (int dim = 0; dim < shape.rank; ++dim)
    shape.at[dim] = partExtentAt(r, tensor, dim);
  return shape;
}

PartExtents partExtentsBetween(PartRewrite *r, const PartExtents *shape,
                               int first, int end) {
  PartExtents part = {0};
  if (partRewriteNeeds(r, first >= 0 && first <= end && end <= shape->rank))
    for (int dim = first; dim < end; ++dim)
      part.at[part.rank++] = shape->at[dim];
  return part;
}

void partExtentsInsert(PartRewrite *r, PartExtents *shape, int dim,
                       PartExtent extent) {
  if (!partRewriteNeeds(r, shape->rank < PartMaxRank && dim >= 0 &&
                               dim <= shape->rank))
    return;
  for (int i = shape->rank++; i > dim; --i)
    shape->at[i] = shape->at[i - 1];
  shape->at[dim] = extent;
}

void partExtentsAppend(PartRewrite *r, PartExtents *shape, PartExtent extent) {
  partExtentsInsert(r, shape, shape->rank, extent);
}

PartExtent partExtentsProduct(PartRewrite *r, const PartExtents *shape,
                              PartDims dims) {
  PartExtent product = partKnown(1);
  for (int dim = 0; dim < shape->rank; ++dim)
    if (dims & partDimBit(dim))
      product = partExtentMul(r, product, shape->at[dim]);
  return product;
}

static int64_t sizeOf(PartExtent extent) {
  return extent.value.ptr ? PartDynamic : extent.known;
}

void partExtentsBroadcast(PartRewrite *r, PartExtents *shape,
                          const PartExtents *other) {
  while (shape->rank < other->rank && !PART_FAILED(r))
    partExtentsInsert(r, shape, 0, partKnown(1));
  for (int dim = 0; dim < other->rank && !PART_FAILED(r); ++dim) {
    PartExtent *mine = &shape->at[shape->rank - other->rank + dim];
    PartExtent theirs = other->at[dim];
    int64_t size = sizeOf(*mine);
    partRewriteNeeds(r, partBroadcastSize(&size, sizeOf(theirs)));
    if (size != sizeOf(*mine))
      *mine = theirs;
  }
}

MlirValue partExtentsValue(PartRewrite *r, const PartExtents *shape) {
  MlirValue items[PartMaxRank];
  for (int dim = 0; dim < shape->rank; ++dim)
    items[dim] = partExtentValue(r, shape->at[dim]);
  return partBuildList(&r->builder, "int", (size_t)shape->rank, items);
}

MlirType partExtentsType(PartRewrite *r, const PartExtents *shape,
                         PartDtype dtype) {
  int64_t sizes[PartMaxRank];
  for (int dim = 0; dim < shape->rank; ++dim) {
    partRewriteNeeds(r, shape->at[dim].known >= 0);
    sizes[dim] = sizeOf(shape->at[dim]);
  }
  return partTensorType(r->torch, shape->rank, sizes, dtype);
}

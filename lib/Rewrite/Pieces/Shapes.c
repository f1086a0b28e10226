// Pieces that move, reduce or contract data. They name a dynamic size only
// where they must, since few backends take one as an operand.
#include "Rewrite/Pieces/Pieces.h"

static MlirType reshaped(PartRewrite *r, MlirValue tensor,
                         const PartExtents *shape) {
  return partExtentsType(r, shape, partAtenDtype(r, tensor));
}

static MlirType resized(PartRewrite *r, MlirValue tensor, int dim,
                        PartExtent size) {
  PartExtents shape = partExtentsOf(r, tensor);
  shape.at[partCheckDim(&r->call, dim, shape.rank)] = size;
  return reshaped(r, tensor, &shape);
}

static bool hasType(PartRewrite *r, MlirValue tensor, MlirType type) {
  return partRewriteTensor(r, tensor)->type.ptr == type.ptr;
}

MlirValue partAtenView(PartRewrite *r, MlirValue tensor,
                       const PartExtents *shape) {
  MlirType type = reshaped(r, tensor, shape);
  PartExtents written = *shape;
  int dynamicCount = 0, last = 0;
  bool isEmpty = false;
  for (int dim = 0; dim < shape->rank; ++dim) {
    isEmpty |= partExtentIs(shape->at[dim], 0);
    if (shape->at[dim].value.ptr) {
      ++dynamicCount;
      last = dim;
    }
  }
  bool isInferred = dynamicCount == 1 && !isEmpty;
  if ((isInferred || !dynamicCount) && hasType(r, tensor, type))
    return tensor;
  if (isInferred)
    written.at[last] = partKnown(-1);
  return PART_ATEN(r, "aten.view.default", type, tensor,
                   partExtentsValue(r, &written));
}

MlirValue partAtenFlatten(PartRewrite *r, MlirValue tensor, int first,
                          int end) {
  if (end - first == 1)
    return tensor;
  PartExtents from = partExtentsOf(r, tensor);
  PartExtents to = partExtentsBetween(r, &from, 0, first);
  partExtentsAppend(r, &to,
                    partExtentsProduct(r, &from, partDimRange(first, end)));
  PartExtents rest = partExtentsBetween(r, &from, end, from.rank);
  for (int dim = 0; dim < rest.rank; ++dim)
    partExtentsAppend(r, &to, rest.at[dim]);
  return partAtenView(r, tensor, &to);
}

MlirValue partAtenExpand(PartRewrite *r, MlirValue tensor,
                         const PartExtents *shape) {
  PartExtents from = partExtentsOf(r, tensor), written = *shape;
  int added = shape->rank - from.rank;
  bool grows = added > 0;
  for (int dim = 0; dim < from.rank && partRewriteNeeds(r, added >= 0); ++dim) {
    PartExtent *size = &written.at[added + dim];
    if (partExtentIs(from.at[dim], 1) ||
        (from.at[dim].value.ptr && !size->value.ptr))
      grows |= !partExtentIs(*size, 1);
    else if (size->value.ptr)
      *size = partKnown(-1);
    else
      partRewriteNeeds(r, size->known == from.at[dim].known);
  }
  if (!grows)
    return tensor;
  return PART_ATEN(r, "aten.expand.default", reshaped(r, tensor, shape), tensor,
                   partExtentsValue(r, &written));
}

MlirValue partAtenPermute(PartRewrite *r, MlirValue tensor,
                          const PartInts *order) {
  PartExtents from = partExtentsOf(r, tensor), to = from;
  PartDims seen = 0;
  bool moves = false;
  for (int dim = 0; dim < order->count; ++dim) {
    int source = partCheckDim(&r->call, order->items[dim], from.rank);
    to.at[dim] = from.at[source];
    seen |= partDimBit(source);
    moves |= source != dim;
  }
  partRewriteNeeds(r, order->count == from.rank &&
                          seen == partDimRange(0, from.rank));
  if (!moves)
    return tensor;
  return PART_ATEN(r, "aten.permute.default", reshaped(r, tensor, &to), tensor,
                   partAtenInts(r, order));
}

MlirValue partAtenTranspose(PartRewrite *r, MlirValue tensor, int a, int b) {
  int rank = partAtenRank(r, tensor);
  PartInts order = partSwapOrder(rank, partCheckDim(&r->call, a, rank),
                                 partCheckDim(&r->call, b, rank));
  return partAtenPermute(r, tensor, &order);
}

MlirValue partAtenMoveDim(PartRewrite *r, MlirValue tensor, int from, int to) {
  int rank = partAtenRank(r, tensor);
  PartInts order = partMoveOrder(rank, partCheckDim(&r->call, from, rank),
                                 partCheckDim(&r->call, to, rank));
  return partAtenPermute(r, tensor, &order);
}

MlirValue partAtenUnsqueeze(PartRewrite *r, MlirValue tensor, int dim) {
  PartExtents shape = partExtentsOf(r, tensor);
  dim = partCheckDim(&r->call, dim, shape.rank + 1);
  partExtentsInsert(r, &shape, dim, partKnown(1));
  return PART_ATEN(r, "aten.unsqueeze.default", reshaped(r, tensor, &shape),
                   tensor, partAtenInt(r, dim));
}

MlirValue partAtenSqueeze(PartRewrite *r, MlirValue tensor, PartDims dims) {
  if (!dims)
    return tensor;
  return PART_ATEN(
      r, "aten.squeeze.dims",
      partAtenReducedType(r, tensor, dims, false, partAtenDtype(r, tensor)),
      tensor, partAtenDims(r, dims));
}

static MlirValue slice(PartRewrite *r, MlirValue tensor, int dim,
                       PartExtent start, PartExtent end, PartExtent length) {
  return PART_ATEN(
      r, "aten.slice.Tensor", resized(r, tensor, dim, length), tensor,
      partAtenInt(r, partCheckDim(&r->call, dim, partAtenRank(r, tensor))),
      partExtentValue(r, start), partExtentValue(r, end));
}

MlirValue partAtenNarrow(PartRewrite *r, MlirValue tensor, int dim,
                         PartExtent start, PartExtent length) {
  PartExtent size = partExtentAt(r, tensor, dim);
  if (start.known < 0 && (!size.value.ptr || length.value.ptr))
    start = partExtentAdd(r, start, size);
  PartExtent end = partExtentAdd(r, start, length);
  if (!size.value.ptr) {
    partRewriteNeeds(r, start.known >= 0 && end.known <= size.known);
    if (partExtentIs(length, size.known))
      return tensor;
  }
  if (start.known < 0 && partExtentIs(end, 0))
    end = partKnown(INT64_MAX);
  return slice(r, tensor, dim, start, end, length);
}

MlirValue partAtenTrim(PartRewrite *r, MlirValue tensor, int dim, int64_t front,
                       int64_t back) {
  if (!front && !back)
    return tensor;
  PartExtent length =
      partExtentSub(r, partExtentAt(r, tensor, dim), partKnown(front + back));
  if (!length.value.ptr)
    return partAtenNarrow(r, tensor, dim, partKnown(front), length);
  return slice(r, tensor, dim, partKnown(front),
               partKnown(back ? -back : INT64_MAX), length);
}

MlirValue partAtenStrided(PartRewrite *r, MlirValue tensor, int dim,
                          int64_t start, int64_t step, PartExtent count) {
  PartExtent end = partExtentAdd(r, partExtentMul(r, count, partKnown(step)),
                                 partKnown(start - step + 1));
  return PART_ATEN(r, "aten.slice.Tensor", resized(r, tensor, dim, count),
                   tensor, partAtenInt(r, dim), partAtenInt(r, start),
                   partExtentValue(r, end), partAtenInt(r, step));
}

MlirValue partAtenSelect(PartRewrite *r, MlirValue tensor, int dim,
                         int64_t index) {
  const PartType *type = partRewriteTensor(r, tensor);
  dim = partCheckDim(&r->call, dim, type->rank);
  return PART_ATEN(
      r, "aten.select.int",
      partAtenReducedType(r, tensor, partDimBit(dim), false, type->dtype),
      tensor, partAtenInt(r, dim), partAtenInt(r, index));
}

MlirValue partAtenIndexSelect(PartRewrite *r, MlirValue tensor, int dim,
                              MlirValue index) {
  dim = partCheckDim(&r->call, dim, partAtenRank(r, tensor));
  return PART_ATEN(r, "aten.index_select.default",
                   resized(r, tensor, dim, partExtentAt(r, index, 0)), tensor,
                   partAtenInt(r, dim), index);
}

MlirValue partAtenFlip(PartRewrite *r, MlirValue tensor, int dim) {
  const PartType *type = partRewriteTensor(r, tensor);
  return PART_ATEN(
      r, "aten.flip.default", type->type, tensor,
      partAtenDims(r, partDimBit(partCheckDim(&r->call, dim, type->rank))));
}

MlirValue partAtenCat(PartRewrite *r, int dim, size_t count,
                      const MlirValue *tensors) {
  if (!partRewriteNeeds(r, count > 0))
    return (MlirValue){0};
  if (count == 1)
    return tensors[0];
  PartExtent total = partKnown(0);
  PartDtype dtype = PartBool;
  for (size_t i = 0; i < count; ++i) {
    total = partExtentAdd(r, total, partExtentAt(r, tensors[i], dim));
    dtype = partPromote(dtype, partAtenDtype(r, tensors[i]));
  }
  PartValues items = {PART_NEW(&r->torch->arena, MlirValue, count), count,
                      count};
  for (size_t i = 0; i < count; ++i)
    items.items[i] = partAtenCast(r, tensors[i], dtype);
  return PART_ATEN(
      r, "aten.cat.default", resized(r, items.items[0], dim, total),
      partAtenTensors(r, &items),
      partAtenInt(r, partCheckDim(&r->call, dim, partAtenRank(r, tensors[0]))));
}

MlirValue partAtenPad(PartRewrite *r, MlirValue tensor,
                      const PartExtents *amounts, MlirValue fill) {
  PartExtents shape = partExtentsOf(r, tensor);
  bool grows = false;
  partRewriteNeeds(r,
                   amounts->rank % 2 == 0 && amounts->rank / 2 <= shape.rank);
  for (int i = 0; i < amounts->rank && !PART_FAILED(r); ++i) {
    PartExtent *size = &shape.at[shape.rank - 1 - (i / 2)];
    *size = partExtentAdd(r, *size, amounts->at[i]);
    grows |= !partExtentIs(amounts->at[i], 0);
  }
  if (!grows)
    return tensor;
  return PART_ATEN(r, "aten.constant_pad_nd.default",
                   reshaped(r, tensor, &shape), tensor,
                   partExtentsValue(r, amounts), fill);
}

MlirType partAtenReducedType(PartRewrite *r, MlirValue tensor, PartDims dims,
                             bool keepsDims, PartDtype dtype) {
  const PartType *type = partRewriteTensor(r, tensor);
  int64_t sizes[PartMaxRank];
  int rank = 0;
  for (int dim = 0; dim < type->rank; ++dim)
    if (!(dims & partDimBit(dim)))
      sizes[rank++] = type->sizes[dim];
    else if (keepsDims)
      sizes[rank++] = 1;
  return partTensorType(r->torch, rank, sizes, dtype);
}

MlirValue partAtenReduce(PartRewrite *r, const char *name, MlirValue tensor,
                         PartDims dims, bool keepsDims) {
  static const char *const Names[][2] = {{"sum", "aten.sum.dim_IntList"},
                                         {"mean", "aten.mean.dim"},
                                         {"amax", "aten.amax.default"},
                                         {"amin", "aten.amin.default"},
                                         {"any", "aten.any.dims"}};
  if (!dims)
    return tensor;
  for (size_t i = 0; i < PART_COUNT(Names); ++i)
    if (strcmp(name, Names[i][0]) == 0)
      name = Names[i][1];
  PartDtype dtype = partAtenDtype(r, tensor);
  // Left alone, a sum of narrow integers widens.
  bool namesDtype = strcmp(name, Names[0][1]) == 0 && dtype < PartInt64;
  return PART_ATEN(r, name,
                   partAtenReducedType(r, tensor, dims, keepsDims, dtype),
                   tensor, partAtenDims(r, dims), partAtenBool(r, keepsDims),
                   namesDtype ? partAtenScalarType(r, dtype) : (MlirValue){0});
}

MlirValue partAtenMatmul(PartRewrite *r, MlirValue a, MlirValue b) {
  PartExtents left = partExtentsOf(r, a), right = partExtentsOf(r, b);
  PartExtents shape = partExtentsBetween(r, &left, 0, left.rank - 2);
  PartExtents batch = partExtentsBetween(r, &right, 0, right.rank - 2);
  partExtentsBroadcast(r, &shape, &batch);
  partExtentsAppend(r, &shape, partExtentAt(r, a, -2));
  partExtentsAppend(r, &shape, partExtentAt(r, b, -1));
  return PART_ATEN(r, "aten.matmul.default", reshaped(r, a, &shape), a, b);
}

MlirValue partAtenLinear(PartRewrite *r, MlirValue input, MlirValue weight,
                         MlirValue bias) {
  return PART_ATEN(r, "aten.linear.default",
                   resized(r, input, -1, partExtentAt(r, weight, 0)), input,
                   weight, bias);
}

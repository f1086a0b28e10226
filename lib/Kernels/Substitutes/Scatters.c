// Ops that write a part of a tensor. A state is written where it lies.
#include "Kernels/Libraries/Kernels.h"
#include "Kernels/Substitutes/Families.h"
#include "Torch/Ops/Indexing.h"

// Applies the view `detail` to the places of the elements, to learn where the
// source goes.
static MlirValue scatterThroughView(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  MlirValue source =
      partAtenCast(r, partGiven(&r->call, "src"), r->result->dtype);
  const PartType *type = partRewriteTensor(r, source);
  PartExtent count = partExtentsProduct(r, &shape, partDimRange(0, shape.rank));
  MlirValue places = PART_ATEN(
      r, r->detail,
      partTensorType(r->torch, type->rank, type->sizes, PartInt64),
      partAtenView(r, partAtenIota(r, count, PartInt64), &shape),
      partOperand(r->op, 2), partOperand(r->op, 3), partOperand(r->op, 4));
  MlirValue flat = partAtenFlatten(r, r->self, 0, shape.rank);
  flat =
      PART_ATEN(r, "aten.scatter.src", partRewriteTensor(r, flat)->type, flat,
                partAtenInt(r, 0), partAtenFlatten(r, places, 0, type->rank),
                partAtenFlatten(r, source, 0, type->rank));
  return partAtenView(r, flat, &shape);
}

// Gives null unless the op writes whole rows of a state. The kernel for that
// takes no negative index.
static MlirValue putRows(PartRewrite *r) {
  MlirOperation list = partListOp(partGiven(&r->call, "indices"));
  MlirValue index = {0}, rows = partGiven(&r->call, "values");
  int dim = 0, count = 0;
  for (int i = 0; list.ptr && partOperand(list, i).ptr; ++i)
    if (!partIsNone(partOperand(list, i))) {
      index = partOperand(list, dim = i);
      ++count;
    }
  if (count != 1 || r->result->elements == PartDynamic ||
      !partGivenIs(&r->call, "accumulate", 0))
    return (MlirValue){0};
  // An assignment has dropped the leading ones, such as a batch of one.
  while (!PART_FAILED(r) && partAtenRank(r, rows) < r->result->rank)
    rows = partAtenUnsqueeze(r, rows, 0);
  if (!partWritesRowsOfState(r->torch, r->self, dim, index, rows))
    return (MlirValue){0};
  index = partAtenWhere(
      r, partAtenWith(r, "lt", index, 0),
      partAtenWith(r, "add", index, (double)r->result->sizes[dim]), index);
  return PART_ATEN(r, "aten.index_copy.default", r->result->type, r->self,
                   partAtenInt(r, dim), index, rows);
}

// The kernel takes values of the tensor's dtype and at most the selection's
// rank.
static MlirValue putIndexed(PartRewrite *r) {
  MlirValue rows = putRows(r);
  if (rows.ptr)
    return rows;
  MlirValue given = partGiven(&r->call, "values");
  const PartType *type = partRewriteTensor(r, given);
  int ones = 0;
  while (ones < type->rank && type->sizes[ones] == 1)
    ++ones;
  MlirValue values = partAtenSqueeze(
      r, partAtenCast(r, given, r->result->dtype), partDimRange(0, ones));
  if (!type->elements)
    return r->self;
  partRewriteNeeds(r, values.ptr != given.ptr);
  return PART_ATEN(r, "aten.index_put.default", r->result->type, r->self,
                   partGiven(&r->call, "indices"), values,
                   partGiven(&r->call, "accumulate"));
}

static MlirValue scatterNothing(PartRewrite *r) {
  partRewriteNeeds(r, partAtenIsEmpty(r, partGiven(&r->call, "index")));
  return r->self;
}

// An index that is expanded from one line of places writes whole rows.
static MlirValue scatterRows(PartRewrite *r) {
  MlirValue index = partGiven(&r->call, "index"),
            rows = partGiven(&r->call, "src");
  MlirOperation expand = partDefiningOp(index);
  if (partAtenIsEmpty(r, index) ||
      !partRewriteNeeds(r,
                        partOpIsOneOf(r->torch, expand, "aten.expand.default")))
    return r->self;
  int dim = partGivenDim(&r->call, "dim", r->result->rank);
  MlirValue line = partOperand(expand, 0);
  PartInts from = partShapeOf(partRewriteTensor(r, line));
  int along = dim - (r->result->rank - from.count);
  for (int i = 0; i < from.count; ++i)
    partRewriteNeeds(r, i == along || from.items[i] == 1);
  line = partAtenFlatten(r, line, 0, from.count);
  PartInts shape = partShapeOf(partRewriteTensor(r, index)),
           given = partShapeOf(partRewriteTensor(r, rows));
  partRewriteNeeds(
      r, along >= 0 && partSameShape(&shape, &given) &&
             partWritesRowsOfState(r->torch, r->self, dim, line, rows));
  rows = partAtenNarrow(r, rows, dim, partKnown(0), partExtentAt(r, line, 0));
  return PART_ATEN(r, "aten.index_copy.default", r->result->type, r->self,
                   partAtenInt(r, dim), line, rows);
}

// The kernels of these two scatters copy the whole state, even onto itself.

// The quotient is -1 for a negative place, and otherwise 0.
static PartExtent placeFromFront(PartRewrite *r, const char *name, int dim) {
  PartExtent place = partGivenExtent(r, name);
  PartExtent sign = partExtentDiv(r, place, partKnown(INT64_MAX));
  return partExtentSub(r, place,
                       partExtentMul(r, sign, partExtentAt(r, r->self, dim)));
}

static MlirValue copyBlock(PartRewrite *r, int dim, PartExtent start,
                           MlirValue rows) {
  PartExtent count = partExtentAt(r, rows, dim);
  MlirValue index =
      PART_ATEN(r, "aten.arange.start_step",
                partExtentsType(r, PART_EXTENTS(count), PartInt64),
                partExtentValue(r, start),
                partExtentValue(r, partExtentAdd(r, start, count)),
                partAtenInt(r, 1), partAtenScalarType(r, PartInt64));
  partRewriteNeeds(r,
                   !PART_FAILED(r) && partWritesRowsOfState(r->torch, r->self,
                                                            dim, index, rows));
  return PART_ATEN(r, "aten.index_copy.default", r->result->type, r->self,
                   partAtenInt(r, dim), index, rows);
}

static MlirValue scatterRow(PartRewrite *r) {
  if (!partRewriteNeeds(r, partIsState(r->torch, r->self)))
    return r->self;
  int dim = partGivenDim(&r->call, "dim", r->result->rank);
  return copyBlock(r, dim, placeFromFront(r, "index", dim),
                   partAtenUnsqueeze(r, partGiven(&r->call, "src"), dim));
}

static MlirValue scatterSlice(PartRewrite *r) {
  MlirValue rows = partGiven(&r->call, "src");
  if (partAtenIsEmpty(r, rows) ||
      !partRewriteNeeds(r, partIsState(r->torch, r->self) &&
                               partGivenIs(&r->call, "step", 1) &&
                               partGiven(&r->call, "start").ptr))
    return r->self;
  int dim = partGivenDim(&r->call, "dim", r->result->rank);
  return copyBlock(
      r, dim, partExtentAtLeastZero(r, placeFromFront(r, "start", dim)), rows);
}

const PartRule partScatterSubstitutes[] = {
    {"diagonal_scatter", scatterThroughView, "aten.diagonal.default"},
    {"as_strided_scatter", scatterThroughView, "aten.as_strided.default"},
    {"index_put", putIndexed, NULL},
    {"scatter.src", scatterRows, NULL},
    {"scatter.value scatter_add", scatterNothing, NULL},
    {"select_scatter", scatterRow, NULL},
    {"slice_scatter", scatterSlice, NULL},
    {0},
};

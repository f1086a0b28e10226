// Reshapes, transposes and other ops that only move data.
#include "Rewrite/Rules/Rules.h"

// Views `self` in the shape of the result, whose sizes `shape` supplies where
// the type does not.
static MlirValue viewAsResult(PartRewrite *r, PartExtents *shape) {
  partRewriteNeeds(r, shape->rank == r->result->rank);
  bool infers = false;
  for (int dim = 0; dim < shape->rank && !PART_FAILED(r); ++dim)
    if (r->result->sizes[dim] != PartDynamic)
      shape->at[dim] = partKnown(r->result->sizes[dim]);
    else
      infers |= shape->at[dim].known < 0;
  if (!infers)
    return partAtenView(r, r->self, shape);
  return PART_ATEN(r, "aten.view.default", r->result->type, r->self,
                   partExtentsValue(r, shape));
}

static MlirValue reshape(PartRewrite *r) {
  if (!partListOp(partGiven(&r->call, r->detail)).ptr)
    return PART_ATEN(r, "aten.view.default", r->result->type, r->self,
                     partGiven(&r->call, r->detail));
  PartExtents shape = partGivenExtents(r, r->detail);
  return viewAsResult(r, &shape);
}

static MlirValue reshapeAs(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, partGiven(&r->call, "other"));
  return viewAsResult(r, &shape);
}

static MlirValue flatten(PartRewrite *r) {
  int rank = partAtenRank(r, r->self);
  bool collapses = partGiven(&r->call, "start").ptr;
  int first = partGivenDim(&r->call, collapses ? "start" : "start_dim", rank);
  int last = partGivenDim(&r->call, collapses ? "end" : "end_dim", rank);
  partRewriteNeeds(r, first <= last);
  return partAtenFlatten(r, r->self, first, rank ? last + 1 : 0);
}

static MlirValue ravel(PartRewrite *r) {
  return partAtenFlatten(r, r->self, 0, partAtenRank(r, r->self));
}

static MlirValue unflattenInto(PartRewrite *r, const PartExtents *sizes) {
  PartExtents from = partExtentsOf(r, r->self);
  int dim = partGivenDim(&r->call, "dim", from.rank);
  PartExtents shape = partExtentsBetween(r, &from, 0, dim);
  for (int i = 0; i < sizes->rank; ++i)
    partExtentsAppend(r, &shape, sizes->at[i]);
  for (int i = dim + 1; i < from.rank; ++i)
    partExtentsAppend(r, &shape, from.at[i]);
  return viewAsResult(r, &shape);
}

static MlirValue unflatten(PartRewrite *r) {
  PartExtents sizes = partGivenExtents(r, "sizes");
  return unflattenInto(r, &sizes);
}

static MlirValue splitDim(PartRewrite *r) {
  return unflattenInto(
      r, PART_EXTENTS(partGivenExtent(r, "outer_length"), partKnown(-1)));
}

static MlirValue squeeze(PartRewrite *r) {
  const PartType *type = partRewriteTensor(r, r->self);
  if (type->rank == r->result->rank)
    return r->self;
  PartDims named = partGivenDims(&r->call, r->detail, type->rank), ones = 0;
  for (int dim = 0; dim < type->rank; ++dim)
    if (type->sizes[dim] == 1)
      ones |= partDimBit(dim);
  // A dynamic size may be one, which only the rank of the result can tell.
  bool dropsAll = __builtin_popcountll(named) == type->rank - r->result->rank;
  return partAtenSqueeze(r, r->self, dropsAll ? named : named & ones);
}

static MlirValue atLeast(PartRewrite *r) {
  MlirValue value = r->self;
  for (int rank = partAtenRank(r, value); rank < r->result->rank; ++rank)
    value = partAtenUnsqueeze(r, value, rank == 2 ? 2 : 0);
  return value;
}

static MlirValue transpose(PartRewrite *r) {
  bool saysAxis = partGiven(&r->call, "axis0").ptr;
  return partAtenTranspose(
      r, r->self, (int)partGivenInt(&r->call, saysAxis ? "axis0" : "dim0"),
      (int)partGivenInt(&r->call, saysAxis ? "axis1" : "dim1"));
}

static MlirValue transposeMatrices(PartRewrite *r) {
  if (partAtenRank(r, r->self) < 2)
    return r->self;
  return partAtenTranspose(r, r->self, -2, -1);
}

static MlirValue adjoint(PartRewrite *r) {
  MlirValue x = transposeMatrices(r);
  return r->result->dtype < PartComplex32 ? x : partAtenUnary(r, "conj", x);
}

static MlirValue realIdentity(PartRewrite *r) {
  partRewriteNeeds(r, partAtenDtype(r, r->self) < PartComplex32);
  return r->self;
}

static MlirValue reverseDims(PartRewrite *r) {
  PartInts order = {.count = partAtenRank(r, r->self)};
  for (int dim = 0; dim < order.count; ++dim)
    order.items[dim] = order.count - 1 - dim;
  return partAtenPermute(r, r->self, &order);
}

static MlirValue moveDim(PartRewrite *r) {
  return partAtenMoveDim(r, r->self, (int)partGivenInt(&r->call, "source"),
                         (int)partGivenInt(&r->call, "destination"));
}

static MlirValue moveDims(PartRewrite *r) {
  PartInts from = partGivenInts(&r->call, "source");
  PartInts to = partGivenInts(&r->call, "destination");
  PartInts order = {.count = partAtenRank(r, r->self)};
  PartDims moved = 0, filled = 0;
  partRewriteNeeds(r, from.count == to.count);
  for (int i = 0; i < from.count; ++i) {
    int source = partCheckDim(&r->call, from.items[i], order.count);
    int place = partCheckDim(&r->call, to.items[i], order.count);
    order.items[place] = source;
    moved |= partDimBit(source);
    filled |= partDimBit(place);
  }
  for (int place = 0, source = 0; place < order.count; ++place) {
    if (filled & partDimBit(place))
      continue;
    while (moved & partDimBit(source))
      ++source;
    order.items[place] = source++;
  }
  return partAtenPermute(r, r->self, &order);
}

static MlirValue expandAs(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, partGiven(&r->call, "other"));
  return partAtenExpand(r, r->self, &shape);
}

static MlirValue narrow(PartRewrite *r) {
  int dim = (int)partGivenInt(&r->call, "dim");
  PartExtent start = partGivenExtent(r, "start");
  PartExtent length = partGivenExtent(r, "length");
  if (!start.value.ptr)
    return partAtenNarrow(r, r->self, dim, start, length);
  // The start may turn out negative, which a slice of its own gets right.
  PartExtents rest = partExtentsOf(r, r->self);
  dim = partCheckDim(&r->call, dim, rest.rank);
  rest.at[dim] = start;
  MlirValue tail = PART_ATEN(
      r, "aten.slice.Tensor", partExtentsType(r, &rest, r->result->dtype),
      r->self, partAtenInt(r, dim), start.value, partAtenInt(r, INT64_MAX));
  return partAtenNarrow(r, tail, dim, partKnown(0), length);
}

static MlirValue tile(PartRewrite *r) {
  PartExtents counts = partGivenExtents(r, "dims");
  while (counts.rank < partAtenRank(r, r->self) && !PART_FAILED(r))
    partExtentsInsert(r, &counts, 0, partKnown(1));
  return PART_ATEN(r, "aten.repeat.default", r->result->type, r->self,
                   partExtentsValue(r, &counts));
}

// Views the last three dimensions as five, reorders those, and views them as
// `to`.
static MlirValue shuffle(PartRewrite *r, const PartExtents *split,
                         const PartInts *order, const PartExtents *to) {
  PartExtents from = partExtentsOf(r, r->self);
  PartExtents middle = partExtentsBetween(r, &from, 0, from.rank - 3);
  PartExtents last = middle;
  PartInts whole = {0};
  for (int i = 0; i < split->rank; ++i)
    partExtentsAppend(r, &middle, split->at[i]);
  for (; whole.count < middle.rank && !PART_FAILED(r); ++whole.count)
    whole.items[whole.count] =
        whole.count < last.rank
            ? whole.count
            : last.rank + order->items[whole.count - last.rank];
  for (int i = 0; i < to->rank; ++i)
    partExtentsAppend(r, &last, to->at[i]);
  return partAtenView(
      r, partAtenPermute(r, partAtenView(r, r->self, &middle), &whole), &last);
}

static MlirValue pixelShuffle(PartRewrite *r) {
  PartExtent factor = partGivenExtent(r, "upscale_factor");
  PartExtent channels = partExtentDiv(r, partExtentAt(r, r->self, -3),
                                      partExtentMul(r, factor, factor));
  PartExtent height = partExtentAt(r, r->self, -2);
  PartExtent width = partExtentAt(r, r->self, -1);
  return shuffle(r, PART_EXTENTS(channels, factor, factor, height, width),
                 &PART_INTS(0, 3, 1, 4, 2),
                 PART_EXTENTS(channels, partExtentMul(r, height, factor),
                              partExtentMul(r, width, factor)));
}

static MlirValue pixelUnshuffle(PartRewrite *r) {
  PartExtent factor = partGivenExtent(r, "downscale_factor");
  PartExtent channels = partExtentAt(r, r->self, -3);
  PartExtent height = partExtentDiv(r, partExtentAt(r, r->self, -2), factor);
  PartExtent width = partExtentDiv(r, partExtentAt(r, r->self, -1), factor);
  PartExtent area = partExtentMul(r, factor, factor);
  return shuffle(r, PART_EXTENTS(channels, height, factor, width, factor),
                 &PART_INTS(0, 2, 4, 1, 3),
                 PART_EXTENTS(partExtentMul(r, channels, area), height, width));
}

static MlirValue channelShuffle(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  PartExtent groups = partGivenExtent(r, "groups");
  MlirValue grouped = partAtenView(
      r, r->self,
      PART_EXTENTS(shape.at[0], groups,
                   partExtentDiv(r, partExtentAt(r, r->self, 1), groups),
                   partExtentsProduct(r, &shape, partDimRange(2, shape.rank))));
  return partAtenView(r, partAtenTranspose(r, grouped, 1, 2), &shape);
}

static MlirValue flipAlong(PartRewrite *r) {
  return partAtenFlip(r, r->self, r->detail[0] - '0');
}

static MlirValue rotate(PartRewrite *r) {
  PartInts dims = partGivenIntsFor(&r->call, "dims", 2, 0, -PartMaxRank);
  int a = (int)dims.items[0], b = (int)dims.items[1];
  int64_t turns = ((partGivenInt(&r->call, "k") % 4) + 4) % 4;
  MlirValue value = r->self;
  if (turns == 1 || turns == 2)
    value = partAtenFlip(r, value, b);
  if (turns >= 2)
    value = partAtenFlip(r, value, a);
  return turns % 2 ? partAtenTranspose(r, value, a, b) : value;
}

const PartRule partViewRules[] = {
    {"detach lift lift_fresh lift_fresh_copy data positive resolve_conj "
     "resolve_neg prims.view_of prims.copy_strided",
     partRuleIdentity, NULL},
    {"real conj conj_physical", realIdentity, NULL},
    {"reshape", reshape, "shape"},
    {"_unsafe_view _reshape_alias", reshape, "size"},
    {"reshape_as view_as", reshapeAs, NULL},
    {"flatten.using_ints prims.collapse", flatten, NULL},
    {"ravel", ravel, NULL},
    {"unflatten.int", unflatten, NULL},
    {"prims.split_dim", splitDim, NULL},
    {"squeeze squeeze.dim", squeeze, "dim"},
    {"prims.squeeze", squeeze, "dimensions"},
    {"atleast_1d atleast_2d atleast_3d", atLeast, NULL},
    {"transpose.int swapaxes swapdims", transpose, NULL},
    {"t mT", transposeMatrices, NULL},
    {"mH matrix_H adjoint", adjoint, NULL},
    {"numpy_T", reverseDims, NULL},
    {"movedim.int moveaxis.int", moveDim, NULL},
    {"movedim.intlist moveaxis.intlist", moveDims, NULL},
    {"broadcast_to", partRuleSynonym, "aten.expand.default"},
    {"expand_as", expandAs, NULL},
    {"narrow", narrow, NULL},
    {"tile", tile, NULL},
    {"pixel_shuffle", pixelShuffle, NULL},
    {"pixel_unshuffle", pixelUnshuffle, NULL},
    {"channel_shuffle native_channel_shuffle", channelShuffle, NULL},
    {"flipud", flipAlong, "0"},
    {"fliplr", flipAlong, "1"},
    {"rot90", rotate, NULL},
    {0},
};

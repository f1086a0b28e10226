// Ops that read or write at computed places. Each first works out a tensor of
// offsets.
#include "Eval/Ops/Ops.h"

#include <math.h>

// Checks `indices` against dimension `dim` of `x`, and adds how far they lead
// to `offsets`, with which they are broadcast. With `wraps` they may be
// negative.
static PartView advance(PartEvalCall *c, PartView offsets, const PartView *x,
                        int dim, PartView indices, bool wraps) {
  int64_t size = x->shape.items[dim];
  PART_EVAL_NEEDS(c, !partIsFloat(indices.dtype), "an index is not an integer");
  indices = partEvalCopy(c, indices, PartInt64, indices.shape);
  int64_t *items = (int64_t *)indices.bytes;
  for (int64_t i = partViewCount(&indices) - 1; i >= 0 && !PART_FAILED(c);
       --i) {
    items[i] += wraps && items[i] < 0 ? size : 0;
    PART_EVAL_NEEDS(c, items[i] >= 0 && items[i] < size,
                    "an index is out of range for a dimension of size %" PRId64,
                    size);
    items[i] *= x->strides.items[dim];
  }
  return PART_APPLY(c, Sum, PartInt64, offsets, indices);
}

PartView partEvalOffsetsAlong(PartEvalCall *c, const PartView *x, int dim,
                              PartView indices, PartInts shape, bool wraps) {
  if (!partProduct(shape.items, 0, shape.count) ||
      !PART_EVAL_FITS(c, shape.count == x->shape.count))
    return partEvalNew(c, PartInt64, shape);
  PartView offsets = partEvalInteger(c, 0);
  for (int i = 0; i < shape.count; ++i)
    offsets = advance(
        c, offsets, x, i,
        i == dim ? indices : partEvalIota(c, shape.count, i, shape.items[i]),
        wraps);
  return offsets;
}

PartView partEvalTake(PartEvalCall *c, const PartView *x, PartView offsets) {
  offsets = partEvalPacked(c, offsets, PartInt64);
  PartView taken = partEvalNew(c, x->dtype, offsets.shape);
  int64_t width = partDtypeInfo(x->dtype)->bytes,
          count = PART_FAILED(c) ? 0 : partViewCount(&taken);
  for (int64_t i = 0; i < count; ++i)
    memcpy(taken.bytes + (i * width),
           x->bytes + (((int64_t *)offsets.bytes)[i] * width), (size_t)width);
  return taken;
}

// Gives the offsets of the slices that a vector of indices names.
static PartView offsetsOfSlices(PartEvalCall *c, const PartView *x, int dim,
                                PartView indices, bool wraps) {
  PartInts shape = x->shape;
  shape.items[dim] = partViewCount(&indices);
  indices = partEvalReshape(c, indices,
                            partShapeAlong(shape.count, dim, shape.items[dim]));
  return partEvalOffsetsAlong(c, x, dim, indices, shape, wraps);
}

PartView partEvalSelect(PartEvalCall *c, const PartView *x, int dim,
                        PartView indices) {
  return partEvalTake(c, x, offsetsOfSlices(c, x, dim, indices, false));
}

// Gives a row for each element that is not zero, with its place.
static PartView placesOf(PartEvalCall *c, PartView mask) {
  mask = partEvalPacked(c, mask, PartBool);
  int64_t found = 0, rank = mask.shape.count,
          count = PART_FAILED(c) ? 0 : partViewCount(&mask);
  for (int64_t i = 0; i < count; ++i)
    found += mask.bytes[i] != 0;
  PartView places = partEvalNew(c, PartInt64, PART_INTS(found, rank));
  int64_t *row = (int64_t *)places.bytes;
  for (int64_t i = 0; i < count && !PART_FAILED(c); ++i) {
    for (int64_t dim = 0; mask.bytes[i] && dim < rank; ++dim)
      *row++ = i / mask.strides.items[dim] % mask.shape.items[dim];
  }
  return places;
}

// Gives the offsets of the elements that `mask` chooses, from dimension `first`
// of `x` on.
static PartView offsetsOfMask(PartEvalCall *c, const PartView *x, int first,
                              PartView mask) {
  PartView places = placesOf(c, mask);
  PartInts line = PART_INTS(places.shape.items[0]);
  PartView offsets = partEvalExpand(c, partEvalInteger(c, 0), line);
  PART_EVAL_FITS(c, first + mask.shape.count <= x->shape.count &&
                        partSameSizes(mask.shape.items, x->shape.items + first,
                                      mask.shape.count));
  for (int dim = 0; dim < mask.shape.count && !PART_FAILED(c); ++dim)
    offsets = advance(
        c, offsets, x, first + dim,
        partEvalReshape(c, partViewSlice(places, 1, dim, 1, 1), line), false);
  return offsets;
}

// Gives the offsets of `x[indices]`. The dimensions that the indices broadcast
// to stand where the first index does, or in front if the indices stand apart.
static PartView offsetsOfIndices(PartEvalCall *c, const PartView *x) {
  const PartObject *list = partEvalList(c, partOperand(c->op, 1));
  PartView offsets = partEvalInteger(c, 0);
  PartInts whole = {0};
  int first = -1, dim = 0;
  for (size_t i = 0; i < list->count && PART_EVAL_FITS(c, dim < x->shape.count);
       ++i) {
    if (list->items[i]->kind == PartTypeNone) {
      partIntsPush(&whole, dim++);
      continue;
    }
    first = first < 0 || first == whole.count ? whole.count : 0;
    PartView index = partEvalView(c, list->items[i]);
    bool isMask = index.dtype == PartBool || index.dtype == PartUInt8;
    offsets = isMask ? PART_APPLY(c, Sum, PartInt64, offsets,
                                  offsetsOfMask(c, x, dim, index))
                     : advance(c, offsets, x, dim, index, true);
    dim += isMask ? index.shape.count : 1;
  }
  while (dim < x->shape.count)
    partIntsPush(&whole, dim++);
  int common = offsets.shape.count, rank = common + whole.count;
  if (!PART_EVAL_FITS(c, first >= 0 && rank <= PartMaxRank))
    return offsets;
  offsets = partEvalReshape(c, offsets,
                            partSplice(partShapeAlong(whole.count, 0, 1), first,
                                       first, offsets.shape));
  for (int i = 0; i < whole.count; ++i)
    offsets = advance(c, offsets, x, (int)whole.items[i],
                      partEvalIota(c, rank, i < first ? i : i + common,
                                   x->shape.items[whole.items[i]]),
                      false);
  return offsets;
}

// Reading

static void selectSlices(PartEvalCall *c) {
  PartView x = partViewLift(partEvalOperand(c, 0));
  x = partEvalSelect(c, &x, partGivenDim(&c->call, "dim", x.shape.count),
                     partEvalOperand(c, c->detail));
  bool isScalar = !partTypeOf(c->torch, partOperand(c->op, 0))->rank;
  partEvalGive(
      c, 0,
      partEvalReshape(c, x, isScalar ? (PartInts){0} : partEvalShape(c, 0)));
}

static void gather(PartEvalCall *c) {
  PartView x = partViewLift(partEvalOperand(c, 0)),
           index = partEvalArgument(c, "index");
  PartView offsets =
      partEvalOffsetsAlong(c, &x, partGivenDim(&c->call, "dim", x.shape.count),
                           index, partViewLift(index).shape, false);
  partEvalGive(c, 0,
               partEvalReshape(c, partEvalTake(c, &x, offsets), index.shape));
}

static void indexBy(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  partEvalGive(c, 0, partEvalTake(c, &x, offsetsOfIndices(c, &x)));
}

static void nonzero(PartEvalCall *c) {
  partEvalGive(c, 0, placesOf(c, partEvalOperand(c, 0)));
}

static void repeatPlaces(PartEvalCall *c) {
  PartView repeats = partEvalPacked(c, partEvalOperand(c, 0), PartInt64);
  const int64_t *times = (const int64_t *)repeats.bytes;
  int64_t count = PART_FAILED(c) ? 0 : partViewCount(&repeats), total = 0;
  for (int64_t i = 0;
       i < count && PART_EVAL_NEEDS(c, times[i] >= 0 && times[i] <= INT32_MAX,
                                    "a count is negative, or too large");
       ++i)
    total += times[i];
  PartView places = partEvalNew(c, PartInt64, PART_INTS(total));
  for (int64_t i = 0, done = 0; i < count && !PART_FAILED(c); ++i)
    for (int64_t j = 0; j < times[i]; ++j)
      ((int64_t *)places.bytes)[done++] = i;
  partEvalGive(c, 0, places);
}

// Writing

enum { Overwrites = -1 };

// Writes `values` to `x` one after the other, or combines them with what is
// there by a PartFormula. `x` must then have a work dtype.
static void put(PartEvalCall *c, const PartView *x, PartView offsets,
                PartView values, int function) {
  offsets = partEvalPacked(c, offsets, PartInt64);
  values = partEvalCopy(c, values, x->dtype, offsets.shape);
  int64_t width = partDtypeInfo(x->dtype)->bytes,
          count = PART_FAILED(c) ? 0 : partViewCount(&values);
  for (int64_t i = 0; i < count; ++i) {
    char *to = x->bytes + (((int64_t *)offsets.bytes)[i] * width);
    const void *pair[] = {to, values.bytes + (i * width)};
    if (function == Overwrites)
      memcpy(to, pair[1], (size_t)width);
    else
      partFormulaLoop((PartFormula)function, x->dtype)(to, pair, 1);
  }
}

static PartView copyOfSelf(PartEvalCall *c, int function) {
  PartView x = partEvalOperand(c, 0);
  return partEvalCopy(
      c, x, function == Overwrites ? x.dtype : partWorkDtype(x.dtype), x.shape);
}

static void indexPut(PartEvalCall *c) {
  int function =
      partGivenFlag(&c->call, "accumulate") ? PartFormulaSum : Overwrites;
  PartView x = copyOfSelf(c, function);
  put(c, &x, offsetsOfIndices(c, &x), partEvalArgument(c, "values"), function);
  partEvalGive(c, 0, x);
}

// `detail` says that it writes, as masked_scatter does.
static void masked(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0), mask = partEvalOperand(c, 1);
  PartInts shape = x.shape;
  PART_EVAL_FITS(c, partBroadcast(&shape, &mask.shape));
  x = partEvalCopy(c, x, x.dtype, shape);
  PartView offsets = offsetsOfMask(c, &x, 0, partEvalExpand(c, mask, shape));
  if (c->detail) {
    PartView source = partEvalOperand(c, 2);
    source = partEvalReshape(c, source, PART_INTS(partViewCount(&source)));
    PART_EVAL_NEEDS(c, offsets.shape.items[0] <= source.shape.items[0],
                    "the source has fewer elements than the mask chooses");
    put(c, &x, offsets, partViewSlice(source, 0, 0, offsets.shape.items[0], 1),
        Overwrites);
  }
  partEvalGive(c, 0, c->detail ? x : partEvalTake(c, &x, offsets));
}

// `detail` is the function, unless the op names one. `scatter` has an index for
// each element, and `index_add` and its like have one for each slice.
static void scatter(PartEvalCall *c) {
  static const struct {
    const char *names;
    PartFormula function;
    double neutral;
  } Reductions[] = {{"add sum mean", PartFormulaSum, 0},
                    {"multiply prod", PartFormulaMultiply, 1},
                    {"amax", PartFormulaMaximum, -INFINITY},
                    {"amin", PartFormulaMinimum, INFINITY}};
  MlirStringRef name = partGivenString(&c->call, "reduce");
  int function = c->detail;
  double neutral = 0;
  for (size_t i = 0; i < PART_COUNT(Reductions); ++i)
    if (partIsOneOf(name, Reductions[i].names)) {
      function = (int)Reductions[i].function;
      neutral = Reductions[i].neutral;
    }
  PART_EVAL_NEEDS(c, !name.length || function != Overwrites,
                  "`reduce` is unknown");
  PartView self = copyOfSelf(c, function), x = partViewLift(self);
  PartView index = partViewLift(partEvalOperand(c, 2)),
           values = partEvalOperand(c, 3);
  const char *key = partOpInfo(c->torch, c->op)->key;
  int dim = partGivenDim(&c->call, "dim", x.shape.count);
  bool isBySlice = strstr(key, "index_");
  PartView offsets =
      isBySlice ? offsetsOfSlices(c, &x, dim, index, strstr(key, "fill"))
                : partEvalOffsetsAlong(c, &x, dim, index, index.shape, false);
  if (!partViewCount(&offsets))
    values = offsets;
  // The source of a scatter may be larger than its index.
  for (int i = 0; i < values.shape.count && !isBySlice; ++i)
    if (PART_EVAL_FITS(c, index.shape.items[i] <= values.shape.items[i]))
      values.shape.items[i] = index.shape.items[i];
  if (partGiven(&c->call, "alpha").ptr)
    values =
        PART_APPLY(c, Multiply, x.dtype, values, partEvalArgument(c, "alpha"));
  bool dropsSelf = partGivenIs(&c->call, "include_self", 0);
  if (dropsSelf)
    put(c, &x, offsets, partEvalNumber(c, neutral), Overwrites);
  put(c, &x, offsets, values, function);
  if (partEquals(name, "mean")) {
    PartView one = partEvalInteger(c, 1),
             counts = partEvalCopy(c, one, PartInt64, self.shape);
    put(c, &counts, offsets, partEvalInteger(c, !dropsSelf), Overwrites);
    put(c, &counts, offsets, one, PartFormulaSum);
    self = partIsFloat(x.dtype)
               ? PART_APPLY(c, Divide, x.dtype, self, counts)
               : PART_APPLY(c, FloorDivide, x.dtype, self, counts);
  }
  partEvalGive(c, 0, self);
}

const PartEvalRow partEvalIndexingRows[] = {
    {"embedding", selectSlices, 1},
    {"index_select", selectSlices, 2},
    {"gather", gather, 0},
    {"index.Tensor index.Tensor_hacked_twin _unsafe_index.Tensor", indexBy, 0},
    {"nonzero", nonzero, 0},
    {"repeat_interleave.Tensor", repeatPlaces, 0},
    {"index_put index_put.hacked_twin _unsafe_index_put", indexPut, 0},
    {"masked_select", masked, false},
    {"masked_scatter", masked, true},
    {"scatter.src scatter.value scatter.reduce scatter.value_reduce "
     "scatter_reduce.two "
     "index_copy index_fill.int_Scalar index_fill.int_Tensor index_reduce",
     scatter, Overwrites},
    {"scatter_add index_add", scatter, PartFormulaSum},
    {0},
};

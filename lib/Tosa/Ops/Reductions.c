// Reductions and scans.
#include "Tosa/Ops/Formula.h"

enum { Run = 64, LevelRank = 6 };

static bool hasAxis(uint64_t axes, int axis) { return (axes >> axis) & 1; }

// TOSA lets the error of a sum of floats grow with its length, so a long one is
// taken in runs first.
static PartTensor *shortened(PartTensor *x, int axis) {
  while (x->sizes[axis] > PartTosaLongSum && partIsFloat(x->dtype) &&
         x->rank < LevelRank && partTosaElements(x) > 0 &&
         !PART_FAILED(x->lowering)) {
    PartInts shape = partTosaShape(x);
    shape.items[axis] = (x->sizes[axis] + Run - 1) / Run;
    x = partTosaPadAxis(x, axis, 0, (shape.items[axis] * Run) - x->sizes[axis],
                        like(x, 0));
    x = partTosaReshape(x,
                        partSplice(shape, axis + 1, axis + 1, PART_INTS(Run)));
    x = partTosaReshape(partTosaReduce("tosa.reduce_sum", x, axis + 1), shape);
  }
  return x;
}

PartTensor *partTosaReduceAll(const char *name, PartTensor *x, uint64_t axes) {
  bool sums = strcmp(name, "tosa.reduce_sum") == 0;
  for (int i = 0; i < x->rank; ++i)
    if (hasAxis(axes, i))
      x = partTosaReduce(name, sums ? shortened(x, i) : x, i);
  return x;
}

static double countOf(const PartTensor *x, uint64_t axes) {
  double count = 1;
  for (int i = 0; i < x->rank; ++i) {
    if (hasAxis(axes, i) && x->sizes[i] < 0)
      partTosaRefuse(x->lowering, PartReasonDynamicShape,
                     "it divides by the size of dim %d, which is dynamic", i);
    count *= hasAxis(axes, i) ? (double)x->sizes[i] : 1;
  }
  return count;
}

PartTensor *partTosaMean(PartTensor *x, uint64_t axes) {
  return times(partTosaReduceAll("tosa.reduce_sum", x, axes),
               1 / countOf(x, axes));
}

static PartTensor *meanByQuotient(PartTensor *x, uint64_t axes) {
  PartTensor *sum = partTosaReduceAll("tosa.reduce_sum", x, axes);
  return partTosaQuotient(sum, like(x, countOf(x, axes)));
}

PartTensor *partTosaCentre(PartTensor *x, uint64_t axes) {
  return subtract(x, meanByQuotient(x, axes));
}

uint64_t partTosaReadAxes(const PartTensor *x) {
  return partGivenDims(&x->lowering->call, "dim", x->rank);
}

static PartInts reducedShape(const PartTensor *x, uint64_t axes) {
  bool keeps = partGivenFlag(&x->lowering->call, "keepdim");
  PartInts shape = {0};
  for (int i = 0; i < x->rank; ++i)
    if (keeps || !hasAxis(axes, i))
      partIntsPush(&shape, hasAxis(axes, i) ? 1 : x->sizes[i]);
  return shape;
}

static PartTensor *dropAxes(PartTensor *reduced, uint64_t axes) {
  return partTosaReshape(reduced, reducedShape(reduced, axes));
}

static PartTensor *reduce(const char *name, PartTensor *x, uint64_t axes) {
  return dropAxes(partTosaReduceAll(name, x, axes), axes);
}

static PartTensor *lowerSum(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  return reduce(l->row->detail, x, partTosaReadAxes(x));
}

static PartTensor *lowerMean(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  uint64_t axes = partTosaReadAxes(x);
  PartTensor *sum = partTosaReduceAll("tosa.reduce_sum", x, axes);
  return dropAxes(partTosaQuotient(sum, like(x, countOf(x, axes))), axes);
}

// TOSA orders signed integers and floats.
static PartTensor *ordered(PartTensor *x) {
  return x->dtype == PartBool || x->dtype == PartUInt8
             ? partTosaCast(x, PartInt32)
             : x;
}

static PartTensor *lowerExtreme(PartLowering *l) {
  PartTensor *x = ordered(partTosaInput(l, 0));
  return reduce(l->row->detail, x, partTosaReadAxes(x));
}

static PartTensor *lowerAnyOrAll(PartLowering *l) {
  PartTensor *x = partTosaCast(partTosaInput(l, 0), PartBool);
  return reduce(l->row->detail, x, partTosaReadAxes(x));
}

// The first position that holds the extreme, for integers that tosa.argmax
// does not take.
static PartTensor *searchExtreme(const char *name, PartTensor *x, int axis) {
  PartLowering *l = x->lowering;
  x = partTosaCast(x, widened(x->dtype));
  PartTensor *positions =
      partTosaIota(l, PartInt32, x->rank, axis, x->sizes[axis]);
  PartTensor *isExtreme = isEqual(x, partTosaReduce(name, x, axis));
  return partTosaReduce(
      "tosa.reduce_min",
      partTosaSelect(isExtreme, positions, like(positions, INT32_MAX)), axis);
}

static PartTensor *positionOfExtreme(const char *name, PartTensor *x) {
  PartLowering *l = x->lowering;
  bool takesMax = strcmp(name, "tosa.reduce_max") == 0;
  uint64_t axes = partTosaReadAxes(x);
  PartInts shape = reducedShape(x, axes);
  int axis = axes ? __builtin_ctzll(axes) : 0;
  if (!partGiven(&l->call, "dim").ptr || !x->rank)
    x = partTosaReshape(x, PART_INTS(partTosaElements(x)));
  if (PART_FAILED(l))
    return x;
  if (!partIsFloat(x->dtype) && !(takesMax && x->dtype == PartInt8))
    return partTosaReshape(searchExtreme(name, x, axis), shape);
  // The U55 looks only along rows.
  if (partTosaAims(l, PartTosaU55) && !partIsFloat(x->dtype)) {
    x = partTosaAsRows(x, axis);
    PartTosaOp op = {
        "tosa.argmax", {partTosaValue(x)}, {{"axis", partTosaI32(l, 1)}}};
    return partTosaReshape(
        partTosaEmit(l, PartInt32, PART_INTS(x->sizes[0]), &op), shape);
  }
  // The input takes the shape that the result needs, since the floating-point
  // profile cannot reshape an int32.
  PartInts padded = {0};
  for (int i = 0, next = 0; i <= shape.count; ++i)
    partIntsPush(&padded, i == axis ? x->sizes[axis] : shape.items[next++]);
  x = partTosaReshape(takesMax ? x : partTosaNegate(x), padded);
  PartTosaOp op = {
      "tosa.argmax", {partTosaValue(x)}, {{"axis", partTosaI32(l, axis)}}};
  return partTosaEmit(l, PartInt32, shape, &op);
}

static PartTensor *lowerPosition(PartLowering *l) {
  return positionOfExtreme(l->row->detail, ordered(partTosaInput(l, 0)));
}

static PartTensor *lowerExtremeAndPosition(PartLowering *l) {
  if (partTosaResultIsUsed(l, 1) && !partTosaHas(l->spec, PartTosaInt64))
    return partTosaRefuse(l, PartReasonArgument,
                          "the indices are used, and %s lacks int64",
                          l->spec->text);
  if (partTosaResultIsUsed(l, 1))
    partTosaSetResult(l, 1, lowerPosition(l));
  return lowerExtreme(l);
}

static PartTensor *lowerVariance(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  uint64_t axes = partTosaReadAxes(x);
  double correction = partGivenNumber(&l->call, "correction",
                                      partGivenNumber(&l->call, "unbiased", 1));
  PartTensor *mean = meanByQuotient(x, axes);
  PartTensor *centred = partTosaCentre(subtract(x, mean), axes);
  PartTensor *variance = partTosaQuotient(
      reduce("tosa.reduce_sum", multiply(centred, centred), axes),
      like(x, fmax(0, countOf(x, axes) - correction)));
  if (partTosaResultIsUsed(l, 1))
    partTosaSetResult(l, 1, dropAxes(mean, axes));
  return variance;
}

// Each step doubles how far back an element reaches.
static PartTensor *lowerScan(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  int axis = partGivenDim(&l->call, "dim", x->rank);
  PartTensor *neutral = like(x, strcmp(l->row->detail, "tosa.mul") == 0);
  for (int64_t step = 1; x->rank && step < x->sizes[axis]; step *= 2)
    x = partTosaBinary(l->row->detail, x,
                       partTosaPadAxis(x, axis, step, -step, neutral));
  return x;
}

enum { Orders = Pointwise | PartRowNarrows };

const PartTosaRow partReductionRows[] = {
    {"sum.dim_IntList sum", Pointwise, lowerSum, .detail = "tosa.reduce_sum"},
    {"prod.dim_int prod", PointwiseFloat, lowerSum,
     .detail = "tosa.reduce_product"},
    {"mean.dim mean", PointwiseFloat, .lower = lowerMean},
    {"amax max", Orders, lowerExtreme, .detail = "tosa.reduce_max"},
    {"amin min", Orders, lowerExtreme, .detail = "tosa.reduce_min"},
    {"max.dim", Moves, lowerExtremeAndPosition, .detail = "tosa.reduce_max",
     .condition = "without `int64`: indices unused"},
    {"min.dim", Moves, lowerExtremeAndPosition, .detail = "tosa.reduce_min",
     .condition = "without `int64`: indices unused"},
    {"argmax", Moves, lowerPosition, .detail = "tosa.reduce_max"},
    {"argmin", Moves, lowerPosition, .detail = "tosa.reduce_min"},
    {"any any.dim any.dims", Pointwise, lowerAnyOrAll,
     .detail = "tosa.reduce_any"},
    {"all all.dim all.dims", Pointwise, lowerAnyOrAll,
     .detail = "tosa.reduce_all"},
    {"var.correction var.dim var var_mean.correction", PointwiseFloat,
     .lower = lowerVariance},
    {"std.correction std.dim std", .flags = PointwiseFloat},
    {"linalg_vector_norm", .flags = PointwiseFloat},
    {"cumsum", PartRowBoth, lowerScan, .detail = "tosa.add"},
    {"cumprod", PartRowBoth, lowerScan, .detail = "tosa.mul"},
    {0},
};

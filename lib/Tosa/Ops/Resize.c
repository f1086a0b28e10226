// Upsampling: one tosa.resize where that reads the same elements as PyTorch,
// and otherwise a weighted sum of gathers along each axis.
#include "Tosa/Ops/Formula.h"
#include "Tosa/Ops/Window.h"

typedef enum Mode { Nearest, NearestExact, Linear, Cubic } Mode;

// From the specification of RESIZE.
enum { MaxSize = 16383, MaxNumerator = 2048, MaxShrink = 16 };
enum { ExampleSize = 256 };

typedef struct Axis {
  Mode mode;
  bool alignsCorners;
  int64_t in, out;
  double factor;  // as given, or zero
  bool isDynamic; // and `in` and `out` are only an example
} Axis;

// Element i of the result is at (i * denominator + offset) / numerator.
typedef struct Grid {
  int64_t numerator, denominator, offset, border;
} Grid;

static int64_t commonFactor(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static Grid gridFor(const Axis *axis, int64_t numerator, int64_t denominator) {
  int64_t common = commonFactor(numerator, denominator);
  Grid grid = {2 * numerator / common, 2 * denominator / common, 0, 0};
  // TOSA rounds to the nearest element, where PyTorch's `nearest` rounds down.
  // At a whole scale, the centred grid that hardware expects does the same.
  if (axis->mode == Nearest && grid.denominator != 2)
    grid.offset = -grid.numerator / 2;
  else if (!axis->alignsCorners)
    grid.offset = (grid.denominator - grid.numerator) / 2;
  grid.border = (grid.denominator * (axis->out - 1)) -
                (grid.numerator * (axis->in - 1)) + grid.offset;
  return grid;
}

static Grid gridOfSizes(const Axis *axis) {
  int less = axis->alignsCorners && axis->in > 1 && axis->out > 1;
  return gridFor(axis, axis->out - less, axis->in - less);
}

// Null, or the limit of tosa.resize that `grid` breaks.
static const char *brokenLimit(PartLowering *l, const Axis *axis, Grid grid) {
  int64_t n = grid.numerator, d = grid.denominator;
  int64_t most = partTosaHas(l->spec, PartTosaLevel8k) ? 256 : 2048;
  const struct {
    const char *name;
    int64_t value, least, most;
  } limits[] = {
      {"a size", axis->in > axis->out ? axis->in : axis->out, 1, MaxSize},
      {"the scale", d ? (n + d - 1) / d : 0, 1, most},
      {"the numerator of the scale", n, 1, MaxNumerator},
      {"the denominator of the scale", d, 1, (MaxShrink * n) - 1},
      {"the offset", grid.offset, -n, (MaxShrink * n) - 1},
      {"the border", grid.border, -MaxShrink * n, n - 1},
  };
  for (size_t i = 0; i < PART_COUNT(limits); ++i)
    if (limits[i].value < limits[i].least || limits[i].value > limits[i].most)
      return partFormat(&l->arena,
                        "resizing %" PRId64 " to %" PRId64 ", %s is %" PRId64
                        ", and TOSA allows %" PRId64 " to %" PRId64,
                        axis->in, axis->out, limits[i].name, limits[i].value,
                        limits[i].least, limits[i].most);
  return NULL;
}

static int64_t clampIndex(const Axis *axis, double index) {
  return (int64_t)fmax(0, fmin(index, (double)axis->in - 1));
}

// PyTorch works out positions in f32, and a tie may fall either way.
static double positionOf(const Axis *axis, int64_t index) {
  if (axis->alignsCorners)
    return axis->out > 1 ? (double)index * (double)(axis->in - 1) /
                               (double)(axis->out - 1)
                         : 0;
  float step = axis->factor > 0 ? (float)(1 / axis->factor)
                                : (float)axis->in / (float)axis->out;
  if (axis->mode == NearestExact)
    return floorf((float)(((double)index + 0.5) * step));
  if (axis->mode == Nearest)
    return floorf((float)index * step);
  return (step * ((double)index + 0.5)) - 0.5;
}

static bool agrees(const Axis *axis, Grid grid) {
  for (int64_t i = 0; i < axis->out; ++i) {
    double at =
        (double)((i * grid.denominator) + grid.offset) / (double)grid.numerator;
    double wanted = positionOf(axis, i);
    if (axis->in > 1 &&
        (axis->mode == Linear
             ? fabs(at - wanted) > 1e-6 * (1 + fabs(wanted))
             : clampIndex(axis, floor(at + 0.5)) != clampIndex(axis, wanted)))
      return false;
  }
  return true;
}

static bool findGrid(PartLowering *l, const Axis *axis, Grid *out) {
  *out = gridOfSizes(axis);
  if (!brokenLimit(l, axis, *out) && agrees(axis, *out))
    return true;
  for (int64_t n = 1; axis->factor > 0 && n <= MaxNumerator / 2; ++n) {
    double d = nearbyint((double)n / axis->factor);
    if (d >= 1 && d < INT16_MAX &&
        fabs((d * axis->factor) - (double)n) < 1e-7) {
      *out = gridFor(axis, n, (int64_t)d);
      return !brokenLimit(l, axis, *out) && agrees(axis, *out);
    }
  }
  return false;
}

// Keys' kernel with a = -0.75.
static double cubicWeight(double distance) {
  const double a = -0.75, x = fabs(distance);
  return x <= 1 ? (((a + 2) * x - (a + 3)) * x * x) + 1
                : (((x - 5) * x + 8) * x - 4) * a;
}

static PartTensor *resizeAxis(PartTensor *x, int dim, const Axis *axis) {
  PartLowering *l = x->lowering;
  int taps = axis->mode == Cubic ? 4 : axis->mode == Linear ? 2 : 1;
  PartInts shape = partTosaShape(x);
  for (int i = 0; i < shape.count; ++i)
    shape.items[i] = i == dim ? axis->out : 1;
  PartTensor *sum = NULL;
  for (int tap = 0; tap < taps; ++tap) {
    PartTensor *indices =
        partTosaNewConstant(l, PartInt32, PART_INTS(axis->out));
    PartTensor *weights = partTosaNewConstant(l, widened(x->dtype), shape);
    for (int64_t i = 0; i < axis->out && !PART_FAILED(l); ++i) {
      double at = positionOf(axis, i);
      at = axis->mode == Linear && at < 0 ? 0 : at;
      double index = floor(at) + tap - (taps == 4);
      partTosaSetInteger(indices, i, clampIndex(axis, index));
      partTosaSetNumber(weights, i,
                        taps == 4 ? cubicWeight(at - index)
                                  : 1 - fabs(at - index));
    }
    PartTensor *term = partTosaTake(x, dim, indices);
    term = taps > 1 ? multiply(term, weights) : term;
    sum = sum ? add(sum, term) : term;
  }
  return sum;
}

static double givenFactor(PartLowering *l, int index, int count) {
  static const char *const Names[] = {"scales_d", "scales_h", "scales_w"};
  if (!partGiven(&l->call, "scale_factors").ptr)
    return partGivenNumber(&l->call,
                           count == 1 ? "scales" : Names[3 - count + index], 0);
  PartTensors factors =
      partTosaOperands(l, partGiven(&l->call, "scale_factors"));
  if (factors.count == (size_t)count && factors.items[index] &&
      partTosaIsSplat(factors.items[index]))
    return partTosaNumberAt(factors.items[index], 0);
  partTosaRefuse(l, PartReasonArgument, "`scale_factors` needs %d constants",
                 count);
  return 0;
}

static void readAxes(const PartTensor *x, Axis *axes) {
  PartLowering *l = x->lowering;
  const char *key = partOpInfo(l->torch, l->op)->key;
  int count = x->rank - 2;
  PartInts sizes = partGivenIntsFor(&l->call, "output_size", count, 0, 0);
  for (int i = 0; i < count; ++i) {
    Axis *axis = &axes[i];
    *axis = (Axis){strstr(key, "cubic")    ? Cubic
                   : strstr(key, "linear") ? Linear
                   : strstr(key, "exact")  ? NearestExact
                                           : Nearest,
                   partGivenFlag(&l->call, "align_corners"),
                   x->sizes[i + 2],
                   sizes.items[i],
                   givenFactor(l, i, count),
                   false};
    // At a whole factor, the grid is the same for every size.
    if (axis->in < 0) {
      axis->isDynamic = true;
      axis->in = ExampleSize;
      if (count != 2 || axis->mode == Cubic || axis->alignsCorners ||
          axis->out || axis->factor != floor(axis->factor))
        partTosaRefuse(l, PartReasonDynamicShape,
                       "a dynamic size needs an image, a whole `scale_factor` "
                       "and no `align_corners`");
    }
    double scaled = floor((double)axis->in * axis->factor);
    if (!axis->out && scaled >= 1 && scaled < INT32_MAX)
      axis->out = (int64_t)scaled;
    if (!axis->out)
      partTosaRefuse(l, PartReasonArgument,
                     "the size of the result is not given");
  }
  // PyTorch's kernels disregard some factors. Its linear ones copy an axis
  // whose size stays, and the one for small nearest images also doubles one.
  bool isSmall = count == 2 && axes[0].mode == Nearest &&
                 axes[0].out + axes[1].out <= PartSmallImage;
  for (Axis *axis = axes; axis < axes + count; ++axis)
    if ((axis->out == axis->in && (isSmall || axis->mode == Linear)) ||
        (axis->out == 2 * axis->in && isSmall))
      axis->factor = 0;
}

static void checkLimits(PartLowering *l, const Axis *axes) {
  bool isSixteenth = axes[0].mode == Linear && !axes[0].alignsCorners &&
                     axes[0].in == MaxShrink * axes[0].out &&
                     axes[1].in == MaxShrink * axes[1].out;
  for (int i = 0; i < 2 && !isSixteenth; ++i) {
    const char *limit = brokenLimit(l, &axes[i], gridOfSizes(&axes[i]));
    if (limit)
      partTosaRefuse(l, PartReasonHardwareLimit, "%s", limit);
  }
}

static PartTensor *resize2d(PartTensor *x, const Axis *axes,
                            const Grid *grids) {
  PartLowering *l = x->lowering;
  bool isLinear = axes[0].mode == Linear;
  PartDtype dtype = x->dtype;
  if (isLinear && !partIsFloat(dtype))
    dtype = dtype == PartInt16 ? PartInt48 : PartInt32;
  PartTosaOp op = {
      "tosa.resize",
      {partTosaValue(partTosaChannelsLast(x))},
      {{"mode", partTosaAttribute(
                    l, isLinear ? "#tosa.resize_mode<BILINEAR>"
                                : "#tosa.resize_mode<NEAREST_NEIGHBOR>")}}};
  op.operands[1] = partTosaShapeValue(
      l, PART_INTS(grids[0].numerator, grids[0].denominator, grids[1].numerator,
                   grids[1].denominator));
  op.operands[2] =
      partTosaShapeValue(l, PART_INTS(grids[0].offset, grids[1].offset));
  op.operands[3] =
      partTosaShapeValue(l, PART_INTS(grids[0].border, grids[1].border));
  return partTosaEmit(
      l, dtype,
      PART_INTS(x->sizes[0], axes[0].isDynamic ? PartDynamic : axes[0].out,
                axes[1].isDynamic ? PartDynamic : axes[1].out, x->sizes[1]),
      &op);
}

PartTensor *partTosaResize(PartTensor *x, PartFinish finish,
                           int64_t *outFactor) {
  PartLowering *l = x->lowering;
  int count = partSpatialRank(l->torch, l->op);
  Axis axes[3] = {0};
  Grid grids[2];
  *outFactor = 1;
  if (partTosaNeedRank(x, count + 2, count + 2))
    readAxes(x, axes);
  bool isNative = count == 2 && axes[0].mode != Cubic;
  if (!PART_FAILED(l) && isNative)
    checkLimits(l, axes);
  if (PART_FAILED(l))
    return x;
  bool blends = axes[0].mode >= Linear;
  if (blends && partIsFloat(x->dtype))
    x = partTosaCast(x, widened(x->dtype));
  if (isNative && findGrid(l, &axes[0], &grids[0]) &&
      findGrid(l, &axes[1], &grids[1])) {
    if (blends)
      *outFactor = grids[0].numerator * grids[1].numerator;
    return partTosaChannelsFirst(
        partTosaFinish(finish, resize2d(x, axes, grids), 0));
  }
  if (blends && !partIsFloat(x->dtype))
    return partTosaRefuse(l, PartReasonHardwareLimit,
                          "no tosa.resize of integers has this scale");
  x = partTosaChannelsLast(x);
  for (int i = 0; i < count; ++i)
    if (axes[i].mode != Linear || axes[i].in != axes[i].out)
      x = resizeAxis(x, i + 1, &axes[i]);
  return partTosaChannelsFirst(partTosaFinish(finish, x, 0));
}

static PartTensor *lowerResize(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  int64_t factor = 1;
  if (!partIsFloat(x->dtype) && !(l->row->flags & PartRowInt))
    return partTosaRefuse(l, PartReasonDtype,
                          "the input is %s, and must be a float",
                          partDtypeInfo(x->dtype)->name);
  return partTosaResize(x, (PartFinish){0}, &factor);
}

const PartTosaRow partResizeRows[] = {
    {"upsample_nearest2d.vec upsample_nearest2d _upsample_nearest_exact2d.vec "
     "_upsample_nearest_exact2d",
     PartRowBoth | PartRowDynamic, lowerResize,
     .condition = "within the limits of `tosa.resize`"},
    {"upsample_bilinear2d.vec upsample_bilinear2d",
     PartRowFloat | PartRowDynamic, lowerResize,
     .condition = "within the limits of `tosa.resize`, or exactly 1/16 without "
                  "`align_corners`"},
    {"upsample_nearest1d.vec upsample_nearest1d upsample_nearest3d.vec "
     "upsample_nearest3d",
     PartRowBoth, .lower = lowerResize},
    {"upsample_linear1d.vec upsample_linear1d upsample_trilinear3d.vec "
     "upsample_trilinear3d upsample_bicubic2d.vec upsample_bicubic2d",
     PartRowFloat, .lower = lowerResize},
    {0},
};

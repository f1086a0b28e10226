// Pools and resampling, in any number of dimensions.
#include "Eval/Ops/Ops.h"

#include "Torch/Ops/Windows.h"

#include <math.h>

// Pools

enum { Averages = 1, Adapts = 2 };

// Puts the offsets of the elements in one window of a plane of `x` in `taps`,
// and returns their number. The pool is null if it is adaptive.
static int64_t findTaps(const PartPool *pool, const PartView *x,
                        const PartView *out, int first, int64_t window,
                        int64_t *taps, int64_t *outDivisor) {
  int64_t count = 1;
  taps[0] = 0;
  *outDivisor = 1;
  for (int dim = x->shape.count - 1; dim >= first;
       window /= out->shape.items[dim--]) {
    int64_t size = x->shape.items[dim], windows = out->shape.items[dim],
            at = window % windows;
    int64_t start = at * size / windows,
            end = (((at + 1) * size) + windows - 1) / windows;
    int64_t step = 1, padding = 0, inside = 0;
    if (pool) {
      padding = pool->window.before.items[dim - first];
      step = pool->window.dilation.items[dim - first];
      start = (at * pool->window.stride.items[dim - first]) - padding;
      end = start + partWindowReach(&pool->window, dim - first);
    }
    int64_t padded = (end < size + padding ? end : size + padding) - start;
    start += start < 0 ? (step - 1 - start) / step * step : 0;
    for (; start + (inside * step) < (end < size ? end : size); ++inside)
      for (int64_t i = 0; i < count; ++i)
        taps[(inside * count) + i] =
            taps[i] +
            ((inside ? inside * step : start) * x->strides.items[dim]);
    count *= inside;
    *outDivisor *= pool && pool->countsPadding ? padded : inside;
  }
  *outDivisor = pool && pool->divisor ? pool->divisor : *outDivisor;
  return count;
}

static void pool(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  bool averages = c->detail & Averages;
  PartPool given = c->detail & Adapts ? (PartPool){0} : partReadPool(&c->call);
  x = partEvalPacked(c, x, averages ? PartFloat64 : x.dtype);
  const int64_t *keys =
      averages ? NULL : (const int64_t *)partEvalKeys(c, x, false).bytes;
  PartView out =
      partEvalNew(c, averages ? PartFloat64 : PartInt64, partEvalShape(c, 0));
  if (PART_FAILED(c))
    return;
  int first = x.shape.count - partSpatialRank(c->torch, c->op);
  int64_t area = partProduct(x.shape.items, first, x.shape.count),
          windows = partProduct(out.shape.items, first, x.shape.count);
  int64_t planes = partProduct(x.shape.items, 0, first), divisor = 0;
  PART_EVAL_NEEDS(c, area || !partViewCount(&out), "its input is empty");
  int64_t *taps =
      (int64_t *)partEvalNew(c, PartInt64, PART_INTS(area + 1)).bytes;
  for (int64_t window = 0; window < windows && planes && !PART_FAILED(c);
       ++window) {
    int64_t count = findTaps(c->detail & Adapts ? NULL : &given, &x, &out,
                             first, window, taps, &divisor);
    if (!PART_EVAL_NEEDS(c, count, "a window holds only padding") ||
        !partEvalSpend(c, (double)(count * planes)))
      return;
    for (int64_t plane = 0; plane < planes && averages; ++plane) {
      double sum = 0;
      for (int64_t i = 0; i < count; ++i)
        sum += ((const double *)x.bytes)[(plane * area) + taps[i]];
      ((double *)out.bytes)[(plane * windows) + window] = sum / (double)divisor;
    }
    // The first of equal elements wins, but the last NaN does.
    for (int64_t plane = 0; plane < planes && !averages; ++plane) {
      int64_t best = 0, most = INT64_MIN;
      for (int64_t i = 0; i < count; ++i) {
        int64_t key = keys[(plane * area) + taps[i]];
        best = key > most || key == INT64_MAX ? i : best;
        most = key > most ? key : most;
      }
      ((int64_t *)out.bytes)[(plane * windows) + window] =
          (plane * area) + taps[best];
    }
  }
  partEvalGive(c, 0, averages ? out : partEvalTake(c, &x, out));
  if (partEvalIsUsed(c, 1))
    partEvalGive(
        c, 1, PART_APPLY(c, Modulo, PartInt64, out, partEvalInteger(c, area)));
}

// Resizing. The decompositions cover the kinds that Core ATen lacks.

// Gives how far the input moves for one step of the result, as PyTorch rounds
// it. Its kernels ignore a factor in some cases.
static double stepAlong(PartEvalCall *c, const PartView *x,
                        const PartInts *shape, int dim) {
  int64_t from = x->shape.items[dim], to = shape->items[dim];
  MlirOperation factors = partListOp(partGiven(&c->call, "scale_factors"));
  bool isSmall =
      !c->detail && shape->items[2] + shape->items[3] <= PartSmallImage;
  double factor = 0, step = (double)from / (double)to;
  if (partGivenFlag(&c->call, "align_corners"))
    step = to > 1 ? (double)(from - 1) / (double)(to - 1) : 0;
  else if (factors.ptr &&
           partConstantNumber(partOperand(factors, dim - 2), &factor) &&
           !(to == from && (isSmall || c->detail)) &&
           !(to == 2 * from && isSmall))
    step = 1 / factor;
  return x->dtype == PartFloat64 && c->detail ? step : (float)step;
}

// `detail` says that it blends two neighbours.
static void resize(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0), self = x;
  PartInts shape = partEvalShape(c, 0);
  PART_EVAL_FITS(c, shape.count == 4);
  PART_EVAL_NEEDS(c, !c->detail || partIsFloat(x.dtype),
                  "its input is %s, and must be a float",
                  partDtypeInfo(x.dtype)->name);
  for (int dim = 3; dim >= 2 && !PART_FAILED(c); --dim) {
    double step = stepAlong(c, &self, &shape, dim),
           last = (double)x.shape.items[dim] - 1;
    double shift = partGivenFlag(&c->call, "align_corners") ? 0 : 0.5;
    PartView at =
        partEvalNew(c, PartFloat64, partShapeAlong(4, dim, shape.items[dim]));
    for (int64_t i = 0; i < shape.items[dim] && !PART_FAILED(c); ++i) {
      double place = c->detail ? fmax((step * ((double)i + shift)) - shift, 0)
                               : (float)(step * (double)i);
      ((double *)at.bytes)[i] = fmin(place, last);
    }
    PartView low = partEvalSelect(c, &x, dim, partEvalCast(c, at, PartInt64));
    if (c->detail) {
      PartDtype work = partWorkDtype(x.dtype);
      PartView one = partEvalInteger(c, 1),
               share = PART_APPLY(c, Modulo, PartFloat64, at, one);
      PartView high = partEvalSelect(
          c, &x, dim,
          partEvalCast(c, PART_APPLY(c, Ceiling, PartFloat64, at), PartInt64));
      low = PART_APPLY(c, Multiply, work, low,
                       PART_APPLY(c, Subtract, PartFloat64, one, share, one));
      low = PART_APPLY(c, MultiplyAdd, work, high, share, low);
    }
    x = low;
  }
  partEvalGive(c, 0, x);
}

// Sampling at the points of a grid

enum { Linear, Nearest, Cubic };
enum { Zeros, Border, Reflects };

// Brings a coordinate within a dimension, unless it is padded with zeros.
static double confine(double x, double size, int64_t padding,
                      bool alignsCorners) {
  double low = alignsCorners ? 0 : -0.5, span = size - alignsCorners;
  if (padding == Reflects && span > 0)
    x = span + low - fabs(fmod(fabs(x - low), 2 * span) - span);
  return padding == Zeros ? x : fmin(fmax(x, 0), size - 1);
}

// Gives the weight of an element at `distance` from the point.
static double weightAt(int64_t mode, double distance) {
  const double a = -0.75, x = fabs(distance);
  if (mode != Cubic)
    return mode == Linear ? 1 - x : 1;
  return x <= 1 ? ((((a + 2) * x) - (a + 3)) * x * x) + 1
                : (((((x - 5) * x) + 8) * x) - 4) * a;
}

static void sampleGrid(PartEvalCall *c) {
  static const int Widths[] = {[Linear] = 2, [Nearest] = 1, [Cubic] = 4};
  PartView x = partEvalPacked(c, partEvalOperand(c, 0), PartFloat64),
           grid = partEvalOperand(c, 1);
  bool isSingle = grid.dtype != PartFloat64,
       aligns = partGivenFlag(&c->call, "align_corners");
  int64_t mode = partGivenInt(&c->call, "interpolation_mode"),
          padding = partGivenInt(&c->call, "padding_mode");
  int axes = x.shape.count - 2;
  grid = partEvalPacked(c, grid, PartFloat64);
  PartView out =
      partEvalCopy(c, partEvalInteger(c, 0), PartFloat64, partEvalShape(c, 0));
  if (!PART_EVAL_FITS(c, (axes == 2 || axes == 3) && mode >= Linear &&
                             mode <= Cubic &&
                             grid.shape.items[0] == x.shape.items[0] &&
                             grid.shape.items[axes + 1] == axes))
    return;
  int64_t points = out.strides.items[1], channels = x.shape.items[1],
          width = Widths[mode];
  for (int64_t point = 0; point < x.shape.items[0] * points; ++point)
    for (int64_t tap = 0; tap < width * width * (axes == 3 ? width : 1);
         ++tap) {
      int64_t offset = point / points * x.strides.items[0], rest = tap;
      double weight = 1;
      bool isInside = true;
      for (int axis = 0; axis < axes && isInside; ++axis, rest /= width) {
        double size = (double)x.shape.items[axes + 1 - axis];
        double at = ((((double *)grid.bytes)[(point * axes) + axis] + 1) *
                     (size - aligns) / 2) -
                    (aligns ? 0 : 0.5);
        at = isSingle ? (float)at : at;
        at = mode == Cubic ? at : confine(at, size, padding, aligns);
        double whole = (mode == Nearest ? rint(at) : floor(at)) +
                       (double)(rest % width) - (mode == Cubic);
        weight *= weightAt(mode, whole - at);
        whole = confine(whole, size, padding, aligns);
        isInside = whole >= 0 && whole < size;
        offset +=
            isInside ? (int64_t)whole * x.strides.items[axes + 1 - axis] : 0;
      }
      for (int64_t i = 0; i < channels && isInside; ++i)
        ((double *)out.bytes)[(((point / points * channels) + i) * points) +
                              (point % points)] +=
            weight * ((double *)x.bytes)[offset + (i * x.strides.items[1])];
    }
  partEvalGive(c, 0, out);
}

const PartEvalRow partEvalWindowRows[] = {
    {"max_pool1d max_pool2d max_pool3d max_pool*_with_indices.default", pool,
     0},
    {"avg_pool1d avg_pool2d avg_pool3d", pool, Averages},
    {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", pool,
     Adapts},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d "
     "_adaptive_avg_pool2d _adaptive_avg_pool3d",
     pool, Adapts | Averages},
    {"upsample_nearest2d.vec", resize, false},
    {"upsample_bilinear2d.vec", resize, true},
    {"grid_sampler grid_sampler_2d grid_sampler_3d", sampleGrid, 0},
    {0},
};

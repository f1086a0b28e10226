// Max and average pooling. Both are separable, so a 3-D pool is two 2-D ones,
// and an adaptive pool can go one axis at a time.
#include "Tosa/Ops/Formula.h"
#include "Tosa/Ops/Window.h"
#include <math.h>

typedef struct Pool {
  bool takesMax;
  int64_t zeroPoint;
} Pool;

// `x` is [N,H,W,C].
static PartTensor *pool2d(const Pool *pool, PartTensor *x, PartWindow window) {
  PartLowering *l = x->lowering;
  PartInts shape;
  x = partTosaFitWindow(x, &window, &shape);
  // Vela splits a large stride only if there is no padding.
  if (pool->takesMax && partTosaAims(l, PartTosaU55) &&
      (window.stride.items[0] > PartU55Stride ||
       window.stride.items[1] > PartU55Stride))
    x = partTosaPadWindow(x, &window, partLowest(x->dtype));
  if (partProduct(window.kernel.items, 0, 2) == 1 &&
      partProduct(window.stride.items, 0, 2) == 1)
    return x;
  PartTosaOp op = {
      pool->takesMax ? "tosa.max_pool2d" : "tosa.avg_pool2d",
      {partTosaValue(x)},
      {{"kernel", partTosaArray(l, window.kernel)},
       {"stride", partTosaArray(l, window.stride)},
       {"pad", partTosaPadding(l, &window)},
       {pool->takesMax ? NULL : "acc_type", partTosaAccumulator(l, x->dtype)}}};
  if (!pool->takesMax && !partIsFloat(x->dtype)) {
    double zero = (double)pool->zeroPoint;
    partTosaNeedRoom(
        l, PartInt32,
        (double)partProduct(window.kernel.items, 0, 2) *
            fmax(partHighest(x->dtype) - zero, zero - partLowest(x->dtype)));
  }
  if (!pool->takesMax)
    op.operands[1] = op.operands[2] =
        partTosaZeroPoint(l, x->dtype, pool->zeroPoint);
  return partTosaEmit(l, x->dtype, shape, &op);
}

// Axes `first` and `second` of `window`, where -1 is an axis that does nothing.
static PartWindow twoAxes(const PartWindow *window, int first, int second) {
  PartWindow two = {0};
  for (int i = 0; i < 2; ++i) {
    int axis = i ? second : first;
    partIntsPush(&two.kernel, axis < 0 ? 1 : window->kernel.items[axis]);
    partIntsPush(&two.stride, axis < 0 ? 1 : window->stride.items[axis]);
    partIntsPush(&two.dilation, 1);
    partIntsPush(&two.before, axis < 0 ? 0 : window->before.items[axis]);
    partIntsPush(&two.after, axis < 0 ? 0 : window->after.items[axis]);
  }
  return two;
}

// `x` has a batch, and its channels are last.
static PartTensor *poolAny(const Pool *pool, PartTensor *x,
                           const PartWindow *window) {
  if (PART_FAILED(x->lowering))
    return x;
  if (x->rank == 3)
    return partTosaSqueeze(
        pool2d(pool, partTosaUnsqueeze(x, 1), twoAxes(window, -1, 0)), 1);
  if (x->rank == 4)
    return pool2d(pool, x, twoAxes(window, 0, 1));
  const int64_t *in = x->sizes;
  x = partTosaReshape(x, PART_INTS(partProduct(in, 0, 2), in[2], in[3], in[4]));
  x = pool2d(pool, x, twoAxes(window, 1, 2));
  int64_t height = x->sizes[1], width = x->sizes[2];
  x = partTosaReshape(x, PART_INTS(in[0], in[1], height * width, in[4]));
  x = pool2d(pool, x, twoAxes(window, 0, -1));
  return partTosaReshape(x,
                         PART_INTS(in[0], x->sizes[1], height, width, in[4]));
}

static PartTensor *toChannelsLast(PartTensor *input) {
  int count = partSpatialRank(input->lowering->torch, input->lowering->op);
  partTosaNeedRank(input, count + 1, count + 2);
  for (int i = 1; i <= count && !PART_FAILED(input->lowering); ++i)
    if (input->sizes[input->rank - i] < 0)
      partTosaRefuse(input->lowering, PartReasonDynamicShape,
                     "only the batch size may be dynamic");
  return partTosaChannelsLast(partTosaRaise(input, count + 2));
}

static PartTensor *likeInput(PartTensor *y, const PartTensor *input) {
  y = partTosaChannelsFirst(y);
  return y->rank > input->rank ? partTosaSqueeze(y, 0) : y;
}

// `after` is as much as the last window needs, and may be negative.
static PartWindow readWindow(const PartTensor *x, PartInts *outSizes) {
  PartLowering *l = x->lowering;
  PartPool pool = partReadPool(&l->call);
  PartWindow w = pool.window;
  *outSizes = (PartInts){.count = w.kernel.count};
  for (int i = 0; i < w.kernel.count && !PART_FAILED(l); ++i) {
    outSizes->items[i] = partPoolSize(&l->call, &pool, i, x->sizes[i + 1]);
    w.after.items[i] = ((outSizes->items[i] - 1) * w.stride.items[i]) +
                       partWindowReach(&w, i) - w.before.items[i] -
                       x->sizes[i + 1];
  }
  return w;
}

// TOSA's pools have no dilation. Each axis is the maximum of shifted slices.
static PartTensor *dilatedMax(PartTensor *x, const PartWindow *w,
                              PartInts sizes) {
  enum { MaxKernel = 256 };
  PartLowering *l = x->lowering;
  PartDtype dtype = x->dtype;
  for (int i = 0; i < sizes.count && !PART_FAILED(l); ++i) {
    if (w->dilation.items[i] > 1 && w->stride.items[i] > 1 &&
        partProduct(sizes.items, 0, sizes.count) > 1)
      return partTosaRefuse(l, PartReasonArgument,
                            "`dilation` is %" PRId64 " and `stride` is %" PRId64
                            ", and one of them must be 1",
                            w->dilation.items[i], w->stride.items[i]);
    if (w->kernel.items[i] > MaxKernel)
      return partTosaRefuse(l, PartReasonHardwareLimit,
                            "a dilated kernel has size %" PRId64
                            ", and at most %d is lowered",
                            w->kernel.items[i], MaxKernel);
    PartTensor *padded =
        partTosaPadAxis(x, i + 1, w->before.items[i],
                        w->after.items[i] < 0 ? 0 : w->after.items[i],
                        like(x, partLowest(dtype)));
    for (int64_t k = 0; k < w->kernel.items[i]; ++k) {
      PartTensor *tap = partTosaStride(padded, i + 1, k * w->dilation.items[i],
                                       sizes.items[i], w->stride.items[i]);
      tap = partTosaCast(tap, computable(dtype));
      x = k ? larger(x, tap) : tap;
    }
    x = partTosaCast(x, dtype);
  }
  return x;
}

static PartTensor *maxPool(PartTensor *input) {
  PartTensor *x = toChannelsLast(input);
  PartInts sizes;
  PartWindow window = readWindow(x, &sizes);
  if (partProduct(window.dilation.items, 0, sizes.count) > 1)
    return likeInput(dilatedMax(x, &window, sizes), input);
  return likeInput(poolAny(&(Pool){.takesMax = true}, x, &window), input);
}

// TOSA leaves padding out of the count, so what PyTorch counts is added first.
PartTensor *partTosaAveragePool(PartTensor *input, int64_t zeroPoint) {
  PartLowering *l = input->lowering;
  PartTensor *x = toChannelsLast(input);
  PartInts sizes, before = {.count = x->rank}, after = before;
  PartWindow w = readWindow(x, &sizes);
  int64_t divisor = partGivenIntOr(&l->call, "divisor_override", 0);
  if (divisor && !partIsFloat(x->dtype))
    partTosaRefuse(l, PartReasonArgument,
                   "`divisor_override` is %" PRId64 ", and integers take none",
                   divisor);
  bool counts =
      divisor || partGivenNumber(&l->call, "count_include_pad", 1) != 0;
  for (int i = 0; counts && i < sizes.count; ++i) {
    int64_t counted = divisor || w.after.items[i] < w.before.items[i]
                          ? w.after.items[i]
                          : w.before.items[i];
    before.items[i + 1] = w.before.items[i];
    after.items[i + 1] = counted < 0 ? 0 : counted;
    w.before.items[i] = 0;
    w.after.items[i] -= after.items[i + 1];
  }
  x = partTosaPad(x, before, after, like(x, (double)zeroPoint));
  x = poolAny(&(Pool){.zeroPoint = zeroPoint}, x, &w);
  if (divisor)
    x = times(x, (double)partProduct(w.kernel.items, 0, sizes.count) /
                     (double)divisor);
  return likeInput(x, input);
}

static int64_t startOf(int64_t index, int64_t in, int64_t out) {
  return index * in / out;
}

static int64_t lengthOf(int64_t index, int64_t in, int64_t out) {
  return ((((index + 1) * in) + out - 1) / out) - startOf(index, in, out);
}

static PartWindow emptyWindow(int count) {
  PartWindow window = {0};
  for (int i = 0; i < count; ++i) {
    partIntsPush(&window.kernel, 1);
    partIntsPush(&window.before, 0);
  }
  window.stride = window.dilation = window.kernel;
  window.after = window.before;
  return window;
}

// Whether the windows have one length and are evenly spaced.
static bool isRegular(int64_t in, int64_t out) {
  for (int64_t i = 1; i < out && in % out; ++i)
    if (lengthOf(i, in, out) != lengthOf(0, in, out) ||
        startOf(i, in, out) != i * startOf(1, in, out) || in < out)
      return false;
  return true;
}

static PartTensor *poolIrregular(const Pool *pool, PartTensor *x, int axis,
                                 int64_t out) {
  enum { MaxWindows = 4096 };
  PartLowering *l = x->lowering;
  if (out > MaxWindows)
    return partTosaRefuse(l, PartReasonHardwareLimit,
                          "it has %" PRId64
                          " uneven windows, and at most %d are lowered",
                          out, MaxWindows);
  int64_t in = x->sizes[axis + 1];
  PartTensor **parts = PART_NEW(&l->arena, PartTensor *, (size_t)out);
  PartWindow window = emptyWindow(x->rank - 2);
  for (int64_t i = 0; i < out; ++i) {
    window.kernel.items[axis] = lengthOf(i, in, out);
    parts[i] = poolAny(
        pool,
        partTosaSlice(x, axis + 1, startOf(i, in, out), lengthOf(i, in, out)),
        &window);
  }
  return partTosaConcat((size_t)out, parts, axis + 1);
}

PartTensor *partTosaAdaptivePool(PartTensor *input, bool takesMax,
                                 int64_t zeroPoint) {
  PartLowering *l = input->lowering;
  Pool pool = {takesMax, zeroPoint};
  PartTensor *x = toChannelsLast(input);
  PartInts sizes = partGivenIntsFor(&l->call, "output_size",
                                    partSpatialRank(l->torch, l->op), 0, 1);
  PartWindow window = emptyWindow(sizes.count);
  for (int i = 0; i < sizes.count && !PART_FAILED(l); ++i) {
    int64_t in = x->sizes[i + 1], out = sizes.items[i];
    // A mean of many elements is taken in stages, and so is more exact.
    if (!takesMax && x->dtype == PartFloat32 && out == 1 &&
        in > PartTosaLongSum) {
      x = partTosaMean(x, partDimBit(i + 1));
      continue;
    }
    if (!isRegular(in, out)) {
      x = poolIrregular(&pool, x, i, out);
      continue;
    }
    window.kernel.items[i] = lengthOf(0, in, out);
    window.stride.items[i] = out > 1 ? startOf(1, in, out) : 1;
  }
  return likeInput(poolAny(&pool, x, &window), input);
}

static PartTensor *lowerMaxPool(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  if (x->dtype == PartUInt8)
    return partTosaRefuse(l, PartReasonDtype, "TOSA has no pooling of uint8");
  if (l->row->detail)
    return partTosaAdaptivePool(x, true, 0);
  return maxPool(x);
}

static PartTensor *lowerAveragePool(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  if (!partIsFloat(x->dtype))
    return partTosaRefuse(l, PartReasonDtype,
                          "the input is %s, and must be a float",
                          partDtypeInfo(x->dtype)->name);
  return l->row->detail ? partTosaAdaptivePool(x, false, 0)
                        : partTosaAveragePool(x, 0);
}

const PartTosaRow partPoolingRows[] = {
    {"max_pool1d max_pool2d max_pool3d", PartRowBoth | PartRowDynamic,
     lowerMaxPool,
     .condition = "on each axis dilation 1 or stride 1, unless the result has "
                  "one element"},
    {"max_pool2d_with_indices max_pool3d_with_indices",
     PartRowBoth | PartRowDynamic, lowerMaxPool,
     .condition = "as for `max_pool2d`; indices unused"},
    {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d",
     PartRowFloat | PartRowDynamic, lowerMaxPool, .detail = "adaptive",
     .condition = "indices unused"},
    {"avg_pool1d avg_pool2d avg_pool3d", PartRowFloat | PartRowDynamic,
     .lower = lowerAveragePool},
    {"_adaptive_avg_pool2d _adaptive_avg_pool3d adaptive_avg_pool1d "
     "adaptive_avg_pool2d adaptive_avg_pool3d",
     PartRowFloat | PartRowDynamic, lowerAveragePool, .detail = "adaptive"},
    {0},
};

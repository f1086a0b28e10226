// Averages over windows, and bilinear resizing.
#include "Tosa/Integer/Rows.h"

#include "Tosa/Ops/Formula.h"

// For the height and the width: how many windows there are, and what each
// contributes to the divisor.
typedef struct Divisors {
  int64_t counts[2], *along[2];
} Divisors;

// Has one window on each axis after refusing.
static Divisors newDivisors(const PartTensor *input) {
  enum { MostWindows = 1 << 16 };
  PartLowering *l = input->lowering;
  PartInts shape = partStaticShape(l, partResult(l->op, 0));
  bool fits = partTosaNeedRank(input, 3, 4) &&
              partTosaNeedRank(input, shape.count, shape.count);
  Divisors divisors;
  for (int axis = 0; axis < 2; ++axis) {
    int64_t count = fits ? shape.items[shape.count - 2 + axis] : 1;
    if (count > MostWindows) {
      partTosaRefuse(l, PartReasonHardwareLimit,
                     "it has %" PRId64
                     " windows in a line, and at most %d are lowered",
                     count, MostWindows);
      count = 1;
    }
    divisors.counts[axis] = count;
    divisors.along[axis] = PART_NEW(&l->arena, int64_t, (size_t)count);
  }
  return divisors;
}

static PartQuantized divideSums(PartQuantized sums, const Divisors *divisors) {
  // The means get 12 bits below the point, from factors of 30 bits.
  enum { Fraction = 12, Shift = 18 };
  PartLowering *l = sums.data->lowering;
  bool isUniform = true;
  for (int axis = 0; axis < 2; ++axis)
    for (int64_t i = 0; i < divisors->counts[axis]; ++i)
      isUniform =
          isUniform && divisors->along[axis][i] == divisors->along[axis][0];
  if (isUniform) {
    sums.quant.scale /=
        (double)divisors->along[0][0] * (double)divisors->along[1][0];
    return sums;
  }
  int64_t width = divisors->counts[1];
  PartTensor *factors =
      partTosaNewConstant(l, PartInt32, PART_INTS(divisors->counts[0], width));
  for (int64_t i = 0, n = partTosaElements(factors); i < n; ++i) {
    int64_t rows = divisors->along[0][i / width],
            columns = divisors->along[1][i % width];
    partTosaSetNumber(
        factors, i,
        rint(ldexp(1, Fraction + Shift) / (double)rows / (double)columns));
  }

  PartQuantization quant =
      partPlainQuantization(PartInt32, ldexp(sums.quant.scale, -Fraction));
  quant.high = (int64_t)fmin(partReach(&sums.quant), INT16_MAX + 1) << Fraction;
  quant.low = -quant.high;
  return (PartQuantized){partMultiplyAndShift(sums.data, factors, Shift),
                         quant};
}

static PartTensor *toInt32(PartTensor *sums, int64_t first, void *quant) {
  (void)first;
  const PartQuantization *wide = quant;
  return partWiden((PartQuantized){sums, *wide}, wide->scale).data;
}

// The sum of each window, as a depthwise convolution with ones.
static PartQuantized sumWindows(PartQuantized x, PartWindow window) {
  PartLowering *l = x.data->lowering;
  int64_t channels = x.data->sizes[x.data->rank - 3];
  const int64_t *kernel = window.kernel.items;
  double reach = (double)kernel[0] * (double)kernel[1] * partReach(&x.quant);
  PartQuantization quant = partSumQuantization(&x.quant, x.quant.scale, reach);
  PartConvolution c = {
      .input = x.data,
      .weight = partTosaSplat(l, PartInt8,
                              PART_INTS(channels, 1, kernel[0], kernel[1]), 1),
      .sums = quant.dtype,
      .inputZeroPoint = x.quant.zeroPoint,
      .finish = {toInt32, &quant},
      .window = window,
      .groups = channels};
  return partInt32WithReach(partTosaConvolve(&c), x.quant.scale, reach);
}

// tosa.avg_pool2d rounds to the input's steps, so it will do only if those are
// no coarser than the result's.
static bool mayRoundEarly(PartUnitLowering *u, const PartQuantized *x) {
  return partUnitTarget(u)->scale >= x->quant.scale;
}

static PartQuantized lowerAveragePool(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitActivation(u, 0);
  int64_t given =
      partGivenIntsFor(&l->call, "divisor_override", 1, 0, 0).items[0];
  if (!given && mayRoundEarly(u, &x) && !PART_FAILED(l)) {
    // What Vela has no pool for, it may have a convolution for.
    bool checked = l->checksForVela;
    l->checksForVela = partTosaAims(l, PartTosaU55 | PartTosaEthos);
    PartTensor *means = partTosaAveragePool(x.data, x.quant.zeroPoint);
    bool triesSums = l->checksForVela && PART_FAILED(l);
    l->checksForVela = checked;
    if (!triesSums)
      return (PartQuantized){means, x.quant};
    partTosaClearRefusal(l);
  }
  Divisors divisors = newDivisors(x.data);
  PartWindow w = partReadPool(&l->call).window;
  for (int axis = 0; axis < 2 && !PART_FAILED(l); ++axis) {
    int64_t size = x.data->sizes[x.data->rank - 2 + axis], end = 0;
    int64_t edge =
        partGivenFlag(&l->call, "count_include_pad") ? w.before.items[axis] : 0;
    for (int64_t i = 0; i < divisors.counts[axis]; ++i) {
      int64_t start = i * w.stride.items[axis] - w.before.items[axis];
      end = start + w.kernel.items[axis];
      int64_t count = (end < size + edge ? end : size + edge) -
                      (start > -edge ? start : -edge);
      divisors.along[axis][i] = given       ? (axis ? given : 1)
                                : count > 1 ? count
                                            : 1;
    }
    w.after.items[axis] = end - size;
  }
  return PART_FAILED(l) ? x : divideSums(sumWindows(x, w), &divisors);
}

// Sums each of `count` spans of `axis`, which may overlap.
static PartQuantized sumSpans(PartQuantized x, int axis, int64_t count,
                              int64_t *outLengths) {
  PartLowering *l = x.data->lowering;
  int64_t size = x.data->sizes[axis];
  PartTensors parts = {0};
  PartQuantized result = x;
  for (int64_t i = 0; i < count; ++i) {
    int64_t start = i * size / count;
    outLengths[i] = ((i + 1) * size + count - 1) / count - start;
    PartQuantized part = {partTosaSlice(x.data, axis, start, outLengths[i]),
                          x.quant};
    part = partSumQuantized(part, 1U << axis);
    PART_PUSH(&l->arena, &parts, part.data);
    if (partReach(&part.quant) > partReach(&result.quant))
      result.quant = part.quant;
  }
  result.data = partTosaConcat(parts.count, parts.items, axis);
  return result;
}

static PartQuantized lowerAdaptivePool(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitActivation(u, 0);
  Divisors divisors = newDivisors(x.data);
  if (PART_FAILED(l))
    return x;
  int first = x.data->rank - 2;
  // Uneven windows are pooled, and so rounded, once for each axis.
  bool isEven = x.data->sizes[first] % divisors.counts[0] == 0 &&
                x.data->sizes[first + 1] % divisors.counts[1] == 0;
  if (mayRoundEarly(u, &x) && (isEven || u->target.scale == x.quant.scale))
    return (PartQuantized){
        partTosaAdaptivePool(x.data, false, x.quant.zeroPoint), x.quant};
  x = partWiden(x, x.quant.scale);
  for (int axis = 0; axis < 2 && !PART_FAILED(l); ++axis)
    x = sumSpans(x, first + axis, divisors.counts[axis], divisors.along[axis]);
  return PART_FAILED(l) ? x : divideSums(x, &divisors);
}

typedef struct Resize {
  const PartQuantization *input, *target;
  int64_t gain; // of the result, zero point and all
} Resize;

static PartTensor *finishResize(PartTensor *sums, int64_t first,
                                void *userData) {
  (void)first;
  const Resize *resize = userData;
  double gain = (double)resize->gain;
  PartQuantized value = {plus(sums, (double)-resize->input->zeroPoint * gain),
                         partSumQuantization(resize->input,
                                             resize->input->scale / gain,
                                             partReach(resize->input) * gain)};
  return partRequantize(value, resize->target).data;
}

static PartQuantized lowerBilinear(PartUnitLowering *u) {
  PartQuantized x = partUnitActivation(u, 0);
  Resize resize = {&x.quant, partUnitTarget(u), 1};
  return (PartQuantized){
      partTosaResize(x.data, (PartFinish){finishResize, &resize}, &resize.gain),
      *resize.target};
}

const PartIntegerRow partIntegerPoolingRows[] = {
    {"avg_pool2d", lowerAveragePool, NULL},
    {"adaptive_avg_pool2d _adaptive_avg_pool2d", lowerAdaptivePool, NULL},
    {"upsample_bilinear2d.vec upsample_bilinear2d", lowerBilinear, NULL},
    {0},
};

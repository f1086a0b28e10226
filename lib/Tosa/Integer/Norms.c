// Softmax and norms. Each row is shifted until it fills an int32, so a quiet
// row is as exact as a loud one.
#include "Tosa/Integer/Rows.h"

#include "Tosa/Ops/Formula.h"

#include <float.h>

enum { Knots = 513, Stride = 128, LongestRow = 1 << 14 };

static int bitsFor(int64_t count) { return (int)ceil(log2((double)count)); }

static PartTensor *shiftLeft(PartTensor *x, PartTensor *bits) {
  return partTosaBinary("tosa.logical_left_shift", x, bits);
}

static PartTensor *shiftRight(PartTensor *x, PartTensor *bits) {
  PartTosaOp op = {
      "tosa.arithmetic_right_shift",
      .attributes = {
          {"round", mlirBoolAttrGet(x->lowering->torch->context, false)}}};
  return partTosaElementwise(&op, PartInt32, 2, (PartTensor *[]){x, bits});
}

// Gives how far a positive int32 can be shifted left.
static PartTensor *headroom(PartTensor *x) {
  return plus(partTosaUnary("tosa.clz", x), -1);
}

// Gives Stride * INT16_MAX times `function` of `x * scale` as an int16, which
// saturates. The function's values lie between zero and one.
static PartTensor *interpolate(PartTensor *x, double scale, double reach,
                               double (*function)(double place, double with),
                               double with) {
  PartTensor *knots =
      partTosaNewConstant(x->lowering, PartInt16, PART_INTS(Knots));
  for (int i = 0; i < Knots && !PART_FAILED(x->lowering); ++i)
    partTosaSetNumber(
        knots, i, rint(INT16_MAX * function(INT16_MIN + (i * Stride), with)));
  PartQuantization places = partPlainQuantization(PartInt16, 1);
  return partLookUp(
      partRequantize(partInt32WithReach(x, scale, reach), &places).data, knots,
      PartInt32);
}

static double inverseAt(double place, double root) {
  return pow(fmin(ldexp(2, -(int)root) / ((place * 0x1p-15) + 1), 1), 1 / root);
}

// Gives `*outFactor` over the first or second `root` of `x`, which is at least
// 2^leastBits.
static PartTensor *inverse(PartTensor *x, int root, int leastBits,
                           double *outFactor) {
  enum { Bits = 31, Spare = 8 };
  int most = (Bits - 1 - leastBits) / root;
  PartTensor *shift = headroom(x);
  if (root == 2)
    shift = shiftRight(shift, like(x, 1));
  x = plus(shiftLeft(x, times(shift, root)), -0x1p30);
  x = times(interpolate(x, 0x1p-15, 0x1p30, inverseAt, root), 1 << Spare);
  *outFactor =
      INT16_MAX * Stride * exp2(Spare - most + ((double)(Bits - root) / root));
  return shiftRight(x, subtract(like(x, most), shift));
}

static bool fitsRow(PartLowering *l, int64_t length) {
  if (length > LongestRow)
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "a row has %" PRId64
                   " elements, and its sums fit in 32 bits for at most %d",
                   length, LongestRow);
  return !PART_FAILED(l);
}

// Softmax

static double powerAt(double place, double step) {
  return place > INT16_MIN ? exp((place - 0x1p15) * step) : 0;
}

static PartQuantized lowerSoftmax(PartUnitLowering *u) {
  enum { Finer = 16, PowerBits = 22, Shift = 27 };
  // A power below half a step of int16 counts as zero.
  double step = log(0x1p16) / 0x1p16, factor = 0;
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitActivation(u, 0);
  int axis = partGivenDim(&l->call, "dim", x.data->rank);
  if (!partTosaNeedRank(x.data, 1, PartMaxRank) ||
      !fitsRow(l, x.data->sizes[axis]))
    return x;
  // Where neighbouring integers are that far apart, it matters not how far.
  x.quant.scale = fmin(x.quant.scale, 0x1p16 * step);
  double reach = partReach(&x.quant) * x.quant.scale / step;
  double finer = fmin(Finer, 0x1p29 / reach);
  PartQuantized peak = {partTosaReduce("tosa.reduce_max", x.data, axis),
                        x.quant};
  PartTensor *top =
      plus(partWiden(peak, step / finer).data, -rint(INT16_MAX * finer));
  PartTensor *powers =
      interpolate(subtract(partWiden(x, step / finer).data, top), 1 / finer,
                  ((2 * reach) + INT16_MAX) * finer, powerAt, step);
  int excess = (int)fmax(bitsFor(x.data->sizes[axis]) + PowerBits - 31, 0);
  PartTensor *sum = partTosaReduce(
      "tosa.reduce_sum",
      excess ? partMultiplyAndShift(powers, like(powers, 1), excess) : powers,
      axis);
  sum = inverse(sum, 1, PowerBits - 1 - excess, &factor);
  double scale = ldexp(1 / factor, Shift - excess);
  return partInt32WithReach(partMultiplyAndShift(powers, sum, Shift), scale,
                            2 / scale);
}

// Norms

enum { SquareShift = 32 };

static PartTensor *shiftAndSumSquares(PartTensor **row, PartTensor **spare,
                                      PartTensor *bits) {
  *row = shiftLeft(*row, bits);
  *spare = shiftLeft(*spare, bits);
  PartTensor *squares = partTosaReduce(
      "tosa.reduce_sum", partMultiplyAndShift(*row, *row, SquareShift),
      (*row)->rank - 1);
  return add(squares, partMultiplyAndShift(*spare, *spare, SquareShift));
}

// Works on the last axis. Epsilon counts as one more element of the row.
static PartQuantized normalize(PartQuantized x, bool centres, double epsilon) {
  enum { LongRow = 512, ResultBits = 24 };
  PartLowering *l = x.data->lowering;
  int axis = x.data->rank - 1;
  int64_t length = x.data->sizes[axis];
  double extra = sqrt(fmax(epsilon, 0) * (double)length) / x.quant.scale;
  double reach = (2 * partReach(&x.quant) * (double)length) + extra, factor = 0;
  if (!fitsRow(l, length))
    return x;
  // An epsilon that outweighs the row keeps the result small.
  double peak = fmax(fmin(2 * partReach(&x.quant) / extra, 1), 0x1p-16);
  double finer = exp2(floor(log2(0x1.fp30 / reach)));
  x = partWiden(x, x.quant.scale / finer);
  if (centres) {
    PartQuantized sum = partSumQuantized(x, 1ULL << axis);
    sum.quant.scale /= (double)length;
    x.data = subtract(x.data, partWiden(sum, x.quant.scale).data);
  }
  PartTensor *spare = like(x.data, fmax(rint(extra * finer), 1));
  PartTensor *row = x.data;
  PartTensor *shift = headroom(
      add(partTosaReduce("tosa.reduce_sum", absolute(row), axis), spare));
  PartTensor *squares = shiftAndSumSquares(&row, &spare, shift);
  // The sizes add up to 2^30 at least, which bounds the sum of their squares.
  int leastBits = 27 - bitsFor(length + 1);
  // A long row's squares have few bits each, but show how much room is left.
  if (length > LongRow) {
    shift = plus(headroom(plus(squares, (double)length)), -1);
    shift = larger(shift, like(shift, 0));
    squares =
        shiftAndSumSquares(&row, &spare, shiftRight(shift, like(shift, 1)));
    leastBits = 25;
  }
  squares = inverse(squares, 2, leastBits, &factor);
  // The product is `factor` times the row over its length as a vector.
  factor = ldexp(factor, SquareShift / 2);
  int excess = ilogb(factor * peak) - ResultBits;
  factor = ldexp(factor, -excess);
  return partInt32WithReach(partMultiplyAndShift(row, squares, excess),
                            sqrt((double)length) / factor,
                            1.01 * factor * peak);
}

// The weight and the bias take `shape`.
static PartQuantized applyAffine(PartUnitLowering *u, PartQuantized x,
                                 PartInts shape) {
  PartLowering *l = u->lowering;
  MlirValue weight = partGiven(&l->call, "weight"),
            bias = partGiven(&l->call, "bias");
  if (weight.ptr && !PART_FAILED(l)) {
    PartQuantized factor = partUnitValue(u, weight);
    if (factor.quant.channelScales)
      partNeedActivation(l, &factor.quant);
    factor = partWiden(factor, factor.quant.scale);
    int shift = bitsFor((int64_t)fmax(partReach(&factor.quant), 1));
    x = partInt32WithReach(
        partMultiplyAndShift(x.data, partTosaReshape(factor.data, shape),
                             shift),
        ldexp(x.quant.scale * factor.quant.scale, shift), partReach(&x.quant));
  }
  if (!bias.ptr || PART_FAILED(l))
    return x;
  PartQuantized term = partUnitValue(u, bias);
  term.data = partTosaReshape(term.data, shape);
  return partAddQuantized(x, term, 1, 1);
}

// `detail` is not null for a norm that takes off no mean.
static PartQuantized lowerNorm(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitActivation(u, 0);
  PartInts shape = partTosaShape(x.data),
           inner = partGivenInts(&l->call, "normalized_shape");
  int first = shape.count - inner.count;
  if (!partTosaNeedRank(x.data, inner.count ? inner.count : 1, PartMaxRank))
    return x;
  x.data = partTosaReshape(
      x.data,
      partSplice(shape, first, shape.count,
                 PART_INTS(partProduct(shape.items, first, shape.count))));
  x = normalize(x, !u->row->detail,
                partGivenNumber(&l->call, "eps", FLT_EPSILON));
  x.data = partTosaReshape(x.data, shape);
  return applyAffine(u, x, inner);
}

static PartQuantized lowerGroupNorm(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitActivation(u, 0);
  PartInts shape = partTosaShape(x.data);
  int64_t groups =
      partGivenIntOr(&l->call, "group", partGivenInt(&l->call, "num_groups"));
  if (!partTosaNeedRank(x.data, 2, PartMaxRank) ||
      !PART_NEEDS(&l->call, groups > 0 && shape.items[1] % groups == 0,
                  PartReasonArgument, "its channels do not fit its groups"))
    return x;
  x.data = partTosaReshape(
      x.data, PART_INTS(shape.items[0], groups,
                        partProduct(shape.items, 1, shape.count) / groups));
  x = normalize(x, true, partGivenNumber(&l->call, "eps", 0));
  x.data = partTosaReshape(x.data, shape);
  return applyAffine(u, x, partShapeAlong(shape.count, 1, shape.items[1]));
}

const PartIntegerRow partIntegerNormRows[] = {
    {"_softmax _safe_softmax softmax.int", lowerSoftmax, NULL},
    {"layer_norm native_layer_norm", lowerNorm, NULL},
    {"rms_norm", lowerNorm, "uncentred"},
    {"group_norm native_group_norm", lowerGroupNorm, NULL},
    {0},
};

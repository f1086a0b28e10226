// The ops of `quantized_decomposed`, which round as PyTorch's own do. Those of
// torchao have decompositions.
#include "Eval/Ops/Ops.h"

#include <float.h>
#include <math.h>

// What one scale is for.
enum { PerTensor, PerChannel, PerToken, PerGroup };

// The first operand, and its parameters in shapes that broadcast with it.
typedef struct Parameters {
  PartView x, scales, zeros;
  PartDtype dtype; // that they are combined in
} Parameters;

static Parameters readParameters(PartEvalCall *c) {
  Parameters p = {partEvalOperand(c, 0), partEvalOperand(c, 1),
                  partIsNone(partOperand(c->op, 2)) ? partEvalInteger(c, 0)
                                                    : partEvalOperand(c, 2),
                  PartFloat32};
  int64_t count = partViewCount(&p.scales);
  int rank = p.x.shape.count;
  PartInts shape = c->detail == PerToken ? p.scales.shape : (PartInts){0};
  if (c->detail == PerChannel)
    shape = partShapeAlong(rank, partGivenDim(&c->call, "axis", rank), count);
  if (c->detail == PerGroup && PART_EVAL_FITS(c, count)) {
    shape = PART_INTS(count, 1);
    p.x =
        partEvalReshape(c, p.x, PART_INTS(count, partViewCount(&p.x) / count));
  }
  p.scales = partEvalReshape(c, p.scales, shape);
  if (partViewCount(&p.zeros) != 1 || c->detail == PerTensor)
    p.zeros = partEvalReshape(c, p.zeros, shape);
  if (c->detail != PerTensor)
    p.dtype = p.scales.dtype;
  return p;
}

static void giveLikeInput(PartEvalCall *c, PartView x) {
  partEvalGive(c, 0, partEvalReshape(c, x, partEvalOperand(c, 0).shape));
}

static void quantize(PartEvalCall *c) {
  Parameters p = readParameters(c);
  bool addsFirst = c->detail >= PerToken;
  PartDtype dtype =
      partPromote(p.dtype, addsFirst ? p.x.dtype : partWorkDtype(p.x.dtype));
  PartView factors = PART_APPLY(
      c, Reciprocal, c->detail == PerTensor ? PartFloat64 : p.dtype, p.scales);
  PartView x = p.x;
  if (addsFirst) {
    x = PART_APPLY(c, Multiply, dtype, x, factors);
    x = PART_APPLY(c, Round, dtype, PART_APPLY(c, Sum, dtype, x, p.zeros));
  } else {
    x = PART_APPLY(c, Quantize, dtype, x, factors, p.zeros);
  }
  PartView inputs[] = {x, partEvalArgument(c, "quant_min"),
                       partEvalArgument(c, "quant_max")};
  giveLikeInput(c, partEvalApply(c, PartFormulaClamp, dtype,
                                 partEvalResultDtype(c), inputs));
}

static void dequantize(PartEvalCall *c) {
  Parameters p = readParameters(c);
  PartDtype dtype = c->detail == PerTensor ? partEvalResultDtype(c) : p.dtype;
  if (dtype ==
      PartFloat32) { // which saves a pass, as nothing is rounded between
    giveLikeInput(c, PART_APPLY(c, Dequantize, dtype, p.x, p.zeros, p.scales));
    return;
  }
  PartView steps =
      PART_APPLY(c, Subtract, dtype, p.x, p.zeros, partEvalInteger(c, 1));
  giveLikeInput(c, PART_APPLY(c, Multiply, dtype, steps, p.scales));
}

enum { IsByToken = 1, IsSymmetric = 2 };

// Gives the scale and the zero point for elements from `low` to `high`, which
// have zero between them.
static float choose(PartEvalCall *c, float low, float high, float *outZero) {
  float least = (float)partGivenNumber(&c->call, "quant_min", INT8_MIN);
  float most = (float)partGivenNumber(&c->call, "quant_max", INT8_MAX);
  float epsilon = (float)partGivenNumber(&c->call, "eps", FLT_EPSILON);
  if (c->detail == (IsByToken | IsSymmetric))
    return fmaxf(fmaxf(-low, high), 1e-5F) / most;
  if (c->detail == IsSymmetric) {
    *outZero =
        partGivenIs(&c->call, "dtype", partDtypeInfo(PartUInt8)->scalarType)
            ? 128
            : 0;
    return fmaxf(fmaxf(-low, high) / ((most - least) / 2), epsilon);
  }
  float scale = fmaxf((high - low) / (most - least), epsilon),
        zero = least - rintf(low / scale);
  if (c->detail == IsByToken)
    zero = (least + (low / scale)) + (most + (high / scale)) > 0
               ? least - (low / scale)
               : most - (high / scale);
  *outZero = rintf(fminf(fmaxf(zero, least), most));
  return scale;
}

static void chooseParameters(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  int rank = x.shape.count;
  PartDims dims = partDimRange(c->detail & IsByToken ? rank - 1 : 0, rank);
  PartView lows = partEvalReduce(c, PartFormulaMinimum, x, dims, 0);
  PartView highs = partEvalPacked(
      c, partEvalReduce(c, PartFormulaMaximum, x, dims, 0), PartFloat32);
  lows = partEvalPacked(c, lows, PartFloat32);
  PartInts shape =
      c->detail & IsByToken
          ? lows.shape
          : partShapeAlong(partTypeOf(c->torch, partResult(c->op, 0))->rank > 0,
                           0, 1);
  PartView scales = partEvalNew(c, PartFloat32, shape),
           zeros = partEvalCopy(c, partEvalInteger(c, 0), PartFloat32, shape);
  for (int64_t i = partViewCount(&scales) - 1; i >= 0 && !PART_FAILED(c); --i)
    ((float *)scales.bytes)[i] =
        choose(c, fminf(((float *)lows.bytes)[i], 0),
               fmaxf(((float *)highs.bytes)[i], 0), (float *)zeros.bytes + i);
  partEvalGive(c, 0, scales);
  partEvalGive(c, 1, zeros);
}

#define OP "quantized_decomposed."

const PartEvalRow partEvalQuantizationRows[] = {
    {OP "quantize_per_tensor.*", quantize, PerTensor},
    {OP "quantize_per_channel", quantize, PerChannel},
    {OP "quantize_per_token", quantize, PerToken},
    {OP "quantize_per_channel_group", quantize, PerGroup},
    {OP "dequantize_per_tensor.*", dequantize, PerTensor},
    {OP "dequantize_per_channel", dequantize, PerChannel},
    {OP "dequantize_per_token", dequantize, PerToken},
    {OP "dequantize_per_channel_group", dequantize, PerGroup},
    {OP "choose_qparams.tensor", chooseParameters, 0},
    {OP "choose_qparams_symmetric.tensor", chooseParameters, IsSymmetric},
    {OP "*choose_qparams_per_token_asymmetric*", chooseParameters, IsByToken},
    {OP "choose_qparams_per_token", chooseParameters, IsByToken | IsSymmetric},
    {0},
};

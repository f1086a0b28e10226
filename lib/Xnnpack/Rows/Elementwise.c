// Elementwise ops. They work in the order that their operands are held in.
#include "Xnnpack/Rows/Means.h"

#include <float.h>
#include <math.h>

// Arm's kernels for f16 take subnormal numbers for zero, so as in PyTorch an op
// works in f32. Returns the dtype that the result is to have afterwards.
static PartDtype widen(const PartXnn *x, PartXnnOutput *output) {
  PartDtype dtype = output->dtype;
  if (dtype == PartFloat16 && !output->quant)
    output->dtype = partXnnSumDtype(x, dtype);
  return dtype;
}

static PartXnnTensor *narrow(PartXnn *x, PartXnnTensor *result,
                             PartDtype dtype) {
  return result->dtype == dtype ? result : partXnnAsFloat(x, result, dtype);
}

static PartXnnTensor *emitUnary(PartXnn *x, PartXnnNode node,
                                const PartXnnTensor *tensor,
                                PartXnnOutput output) {
  PartDtype dtype = widen(x, &output);
  if (!output.quant)
    tensor = partXnnAsFloat(x, tensor, output.dtype);
  // Any dims will do, so the value need not be reshaped first.
  PartXnnValue *input =
      tensor->value ? tensor->value : partXnnValueIn(x, tensor, tensor->order);
  node.fields[node.count++] = (PartXnnField)PART_XNN_ID(input);
  PartXnnTensor *result =
      partXnnEmit(x, node, output, tensor->shape, tensor->order);
  result->value->dims = input->dims;
  return narrow(x, result, dtype);
}

PartXnnTensor *partXnnUnary(PartXnn *x, PartXnnKind kind,
                            const PartXnnTensor *tensor) {
  return emitUnary(x, (PartXnnNode){.kind = kind}, tensor,
                   (PartXnnOutput){.dtype = tensor->dtype});
}

PartXnnTensor *partXnnClamp(PartXnn *x, const PartXnnTensor *tensor, double low,
                            double high) {
  return emitUnary(x, (PartXnnNode){.kind = PartXnnClamp}, tensor,
                   (PartXnnOutput){tensor->dtype, NULL, true, low, high});
}

// XNNPACK broadcasts from the back, as PyTorch does.
static PartXnnValue *operandIn(PartXnn *x, const PartXnnTensor *tensor,
                               PartInts order) {
  PartInts plain = partXnnPlainOrder(order.count);
  if (partSameShape(&order, &plain) || !tensor->shape.count)
    return partXnnValueIn(x, tensor, partXnnPlainOrder(tensor->shape.count));
  return partXnnValueIn(x, partXnnWithRank(x, tensor, order.count), order);
}

static PartXnnTensor *emitBinary(PartXnn *x, PartXnnKind kind,
                                 const PartXnnTensor *a, const PartXnnTensor *b,
                                 PartXnnOutput output) {
  PartInts shape = a->shape, order = {0};
  PartDtype dtype = widen(x, &output);
  PART_XNN_NEEDS(x, partBroadcast(&shape, &b->shape), PartReasonArgument,
                 "its operands do not broadcast");
  const PartXnnTensor *both[] = {a, b};
  for (int i = 1; i >= 0; --i)
    if (both[i]->value && partSameShape(&both[i]->shape, &shape))
      order = both[i]->order;
  // An operand of a lower rank would need a reshape, which may not be possible.
  for (int i = 0; i < 2; ++i)
    if (!order.count || (both[i]->value && both[i]->shape.count < shape.count &&
                         partProduct(both[i]->shape.items, 0,
                                     both[i]->shape.count) == PartDynamic))
      order = partXnnPlainOrder(shape.count);
  PartXnnValue *values[2];
  for (int i = 0; i < 2; ++i)
    values[i] = operandIn(
        x, output.quant ? both[i] : partXnnAsFloat(x, both[i], output.dtype),
        order);
  PartXnnNode node =
      PART_XNN_NODE(kind, PART_XNN_ID(values[0]), PART_XNN_ID(values[1]));
  return narrow(x, partXnnEmit(x, node, output, shape, order), dtype);
}

PartXnnTensor *partXnnBinary(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *a, const PartXnnTensor *b) {
  return emitBinary(x, kind, a, b, (PartXnnOutput){.dtype = a->dtype});
}

PartXnnTensor *partXnnWith(PartXnn *x, PartXnnKind kind, const PartXnnTensor *a,
                           double b) {
  return partXnnBinary(x, kind, a,
                       partXnnFilled(x, a->dtype, (PartInts){0}, b));
}

// XNNPACK's integer kernels take only these ratios of scales.
static bool scalesFit(PartXnnKind kind, const PartXnnTensor *a,
                      const PartXnnTensor *b, double output) {
  double first = a->quant->scale / output, second = b->quant->scale / output;
  if (kind == PartXnnMul)
    return first * b->quant->scale > 0x1p-15 && first * b->quant->scale < 0x1p7;
  return fmin(first, second) > 0x1p-9 && fmax(first, second) < 0x1p7;
}

enum { Swapped = 1 << 8 };

static PartXnnTensor *binary(PartXnn *x) {
  PartXnnKind kind = x->detail & ~Swapped;
  bool isSwapped = x->detail & Swapped;
  PartXnnTensor *a = partXnnOperand(x, isSwapped),
                *b = partXnnOperand(x, !isSwapped);
  PartDtype dtype = partXnnResultDtype(x);
  double alpha = partGivenNumber(&x->call, "alpha", 1);
  // As in PyTorch, a number meets an f16 tensor in f32.
  if (dtype == PartFloat16 &&
      (alpha != 1 || a->dtype != dtype || b->dtype != dtype)) {
    b = partXnnAsFloat(x, b, PartFloat32);
    b = alpha == 1 ? b : partXnnWith(x, PartXnnMul, b, alpha);
    return partXnnAsFloat(
        x, partXnnBinary(x, kind, partXnnAsFloat(x, a, PartFloat32), b), dtype);
  }
  if (alpha != 1)
    b = partXnnWith(x, PartXnnMul, partXnnAsFloat(x, b, dtype), alpha);
  bool clamps = kind != PartXnnMinimum && kind != PartXnnMaximum;
  PartXnnTail tail =
      partXnnTailOf(x, partResult(x->op, 0), clamps,
                    clamps && kind != PartXnnDiv && partXnnHasOneScale(a) &&
                        partXnnHasOneScale(b));
  if (tail.output.quant && !scalesFit(kind, a, b, tail.output.quant->scale))
    tail.output.quant = NULL;
  return partXnnFinish(x, &tail, emitBinary(x, kind, a, b, tail.output));
}

// Between a dq and a q, XNNPACK makes a table of any such function.
static PartXnnTensor *finishUnary(PartXnn *x, PartXnnNode node) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartXnnTail tail =
      partXnnTailOf(x, partResult(x->op, 0), false,
                    partXnnHasOneScale(self) && node.kind != PartXnnLeakyRelu);
  bool isExact = node.kind == PartXnnAbs || node.kind == PartXnnNegate ||
                 node.kind == PartXnnCeil || node.kind == PartXnnFloor;
  // The kernels for f16 are far less exact than PyTorch, which widens too.
  if (!tail.output.quant && !isExact)
    tail.output.dtype = PartFloat32;
  return partXnnFinish(x, &tail,
                       tail.output.quant || isExact || node.count
                           ? emitUnary(x, node, self, tail.output)
                           : partXnnFunction(x, node.kind, self));
}

static bool isMeanSquare(PartXnn *x, MlirValue value) {
  if (!partOpIsOneOf(x->torch, partDefiningOp(value), "aten.mean.dim"))
    return false;
  MlirOperation op = partDefiningOp(partOperand(partDefiningOp(value), 0));
  double exponent = 0;
  return (partOpIsOneOf(x->torch, op, "aten.mul.Tensor") &&
          partOperand(op, 0).ptr == partOperand(op, 1).ptr) ||
         (partOpIsOneOf(x->torch, op, "aten.pow.Tensor_Scalar") &&
          partConstantNumber(partOperand(op, 1), &exponent) && exponent == 2);
}

// As in an RMS norm. Such a number is above zero, and is infinite or far below
// the largest float.
static bool isMeanSquarePlusEpsilon(PartXnn *x, MlirValue value) {
  MlirOperation sum = partDefiningOp(value);
  double epsilon = 0;
  return partOpIsOneOf(x->torch, sum, "aten.add.Scalar") &&
         partConstantNumber(partOperand(sum, 1), &epsilon) &&
         epsilon >= FLT_MIN && isMeanSquare(x, partOperand(sum, 0));
}

static PartXnnTensor *reciprocalRoot(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  if (self->dtype == PartFloat32 && !self->quant &&
      isMeanSquarePlusEpsilon(x, partOperand(x->op, 0)) &&
      !partXnnMeetsFate(x, x->op, PartFateRounded))
    return partXnnUnary(x, PartXnnRsqrt, self);
  return finishUnary(x, (PartXnnNode){.kind = PartXnnRsqrt});
}

static PartXnnTensor *unary(PartXnn *x) {
  return finishUnary(x, (PartXnnNode){.kind = x->detail});
}

static PartXnnTensor *clamp(PartXnn *x) {
  PartXnnTensor *self = partXnnOperand(x, 0);
  PartXnnOutput output = {partXnnResultDtype(x), .isClamped = true};
  PART_XNN_NEEDS(
      x, partXnnReadBounds(x->torch, x->op, &output.low, &output.high),
      PartReasonArgument, "its bounds are not constants, the lower one first");
  // Integers are clamped if the bounds are steps, or the result is rounded to
  // them.
  const PartQuantization *quant = self->value ? self->quant : NULL;
  if (quant && ((output.low == 0 && isinf(output.high)) ||
                partXnnHaveOneScale(
                    quant, partXnnActivationQuantization(
                               x, partXnnSoleUser(x, partResult(x->op, 0)))))) {
    if (partQuantizeNumber(quant, output.low) == quant->low &&
        partQuantizeNumber(quant, output.high) == quant->high)
      return self;
    output.quant = quant;
  }
  return emitUnary(x, (PartXnnNode){.kind = PartXnnClamp}, self, output);
}

static PartXnnTensor *leakyRelu(PartXnn *x) {
  double slope = partGivenNumber(&x->call, "negative_slope", 0);
  PART_XNN_NEEDS(x, isfinite((float)slope), PartReasonArgument,
                 "its slope is not finite");
  return finishUnary(x, PART_XNN_NODE(PartXnnLeakyRelu, PART_XNN_FLOAT(slope)));
}

static PartXnnTensor *elu(PartXnn *x) {
  double alpha = partGivenNumber(&x->call, "alpha", 1),
         scale = partGivenNumber(&x->call, "scale", 1);
  PART_XNN_NEEDS(x,
                 alpha > 0 && isnormal((float)alpha) &&
                     partGivenNumber(&x->call, "input_scale", 1) == 1,
                 PartReasonArgument,
                 "XNNPACK needs a positive `alpha`, and an `input_scale` of 1");
  PartXnnNode node = PART_XNN_NODE(PartXnnElu, PART_XNN_FLOAT(alpha));
  if (scale == 1)
    return finishUnary(x, node);
  PartXnnOutput output = {.dtype = PartFloat32};
  return partXnnWith(x, PartXnnMul,
                     emitUnary(x, node, partXnnOperand(x, 0), output), scale);
}

static PartXnnTensor *gelu(PartXnn *x) {
  static const double Cubic = 0.044715;
  if (!partEquals(
          partConstantString(partArgument(x->torch, x->op, "approximate")),
          "tanh"))
    return finishUnary(x, (PartXnnNode){.kind = PartXnnGelu});
  // Half of 1 + tanh(y) is sigmoid(2y).
  PartXnnTensor *self = partXnnAsFloat(x, partXnnOperand(x, 0), PartFloat32);
  double factor = 2 * sqrt(M_2_PI);
  PartXnnTensor *slope = partXnnWith(
      x, PartXnnMul, partXnnUnary(x, PartXnnSquare, self), factor * Cubic);
  PartXnnTensor *inner = partXnnBinary(
      x, PartXnnMul, self, partXnnWith(x, PartXnnAdd, slope, factor));
  return partXnnAsFloat(
      x,
      partXnnBinary(x, PartXnnMul, self,
                    partXnnFunction(x, PartXnnSigmoid, inner)),
      partXnnResultDtype(x));
}

static PartXnnTensor *power(PartXnn *x) {
  PartXnnTensor *self = partXnnAsFloat(x, partXnnOperand(x, 0), PartFloat32);
  double exponent =
             x->detail ? x->detail : partGivenNumber(&x->call, "exponent", NAN),
         size = fabs(exponent);
  if (size == 0.5)
    return exponent > 0 ? partXnnFunction(x, PartXnnSqrt, self)
                        : reciprocalRoot(x);
  PART_XNN_NEEDS(
      x, size == 1 || size == 2 || size == 3, PartReasonArgument,
      "the exponent is %g, and must be 0.5, 1, 2 or 3, of either sign",
      exponent);
  PartXnnTensor *result =
      size > 1 ? partXnnUnary(x, PartXnnSquare, self) : self;
  result = size > 2 ? partXnnBinary(x, PartXnnMul, result, self) : result;
  return exponent > 0
             ? result
             : partXnnBinary(x, PartXnnDiv,
                             partXnnFilled(x, self->dtype, (PartInts){0}, 1),
                             result);
}

static PartXnnTensor *cast(PartXnn *x) {
  static const PartQuantization Whole = {PartInt8, 1, .low = INT8_MIN,
                                         .high = INT8_MAX};
  PartXnnTensor *self = partXnnOperand(x, 0);
  PART_XNN_NEEDS(x,
                 partIsFloat(partXnnResultDtype(x)) ||
                     self->dtype == partXnnResultDtype(x),
                 PartReasonDtype, "XNNPACK casts only to f32 and f16");
  // Such a weight stays int8, and is scaled after its product.
  if (!self->value && self->dtype == PartInt8 &&
      partIsFloat(partXnnResultDtype(x))) {
    self = partXnnCopyOf(x, self);
    self->quant = &Whole;
    self->dtype = partXnnResultDtype(x);
  }
  return self->dtype == partXnnResultDtype(x)
             ? self
             : partXnnAsFloat(x, self, partXnnResultDtype(x));
}

static PartXnnTensor *prelu(PartXnn *x) {
  PartXnnTensor *self =
      partXnnAsFloat(x, partXnnOperand(x, 0), partXnnResultDtype(x));
  PartXnnTensor *slopes = partXnnAsFloat(x, partXnnOperand(x, 1), self->dtype);
  int rank = self->shape.count;
  int64_t count = partProduct(slopes->shape.items, 0, slopes->shape.count);
  slopes = partXnnReshape(
      x, slopes, rank > 1 ? partShapeAlong(rank, 1, count) : (PartInts){0});
  return partXnnBinary(x, PartXnnPrelu, self, slopes);
}

// Both results are null in a trial and after a failure.
static void readBatchNorm(PartXnn *x, int64_t channels, float **outFactors,
                          float **outAddends) {
  enum { Mean, Variance, Weight, Bias, Count };
  static const char *const Names[Count] = {"running_mean", "running_var",
                                           "weight", "bias"};
  MlirOperation op = x->op;
  float *given[Count];
  double epsilon = 0;
  PART_XNN_NEEDS(
      x,
      partConstantNumber(partArgument(x->torch, op, "eps"), &epsilon) &&
          !partArgumentFlag(x->torch, op, "training",
                            partArgument(x->torch, op, "training").ptr),
      PartReasonArgument, "it is training, or `eps` is not a constant");
  for (int i = 0; i < Count; ++i) {
    PartXnnTensor *weight = partXnnWeight(x, Names[i]);
    PART_XNN_NEEDS(x,
                   weight ? partSameShape(&weight->shape, &PART_INTS(channels))
                          : i >= Weight,
                   PartReasonArgument,
                   "`%s` does not have one element for each channel", Names[i]);
    given[i] = partXnnFloatsOf(x, weight ? weight
                                         : partXnnFilled(x, PartFloat32,
                                                         PART_INTS(channels),
                                                         i == Weight));
  }
  bool hasAll = given[Mean] && given[Variance] && given[Weight] && given[Bias];
  for (int64_t i = 0; hasAll && i < channels; ++i) {
    double factor = given[Weight][i] / sqrt(given[Variance][i] + epsilon);
    given[Weight][i] = (float)factor;
    given[Bias][i] = (float)(given[Bias][i] - (given[Mean][i] * factor));
  }
  *outFactors = hasAll ? given[Weight] : NULL;
  *outAddends = hasAll ? given[Bias] : NULL;
}

static PartXnnTensor *batchNorm(PartXnn *x) {
  PartXnnTensor *self = partXnnAsFloat(x, partXnnOperand(x, 0), PartFloat32);
  if (!PART_XNN_NEEDS(x, self->shape.count > 1 && self->shape.items[1] > 0,
                      PartReasonDynamicShape,
                      "the number of channels is not known"))
    return self;
  float *factors = NULL, *addends = NULL;
  readBatchNorm(x, self->shape.items[1], &factors, &addends);
  PartInts shape = partShapeAlong(self->shape.count, 1, self->shape.items[1]);
  self = partXnnBinary(x, PartXnnMul, self,
                       partXnnFromFloats(x, PartFloat32, shape, factors));
  self = partXnnBinary(x, PartXnnAdd, self,
                       partXnnFromFloats(x, PartFloat32, shape, addends));
  return partXnnAsFloat(x, self, partXnnResultDtype(x));
}

const PartXnnRow partXnnElementwiseRows[] = {
    {"add.Tensor add.Scalar", binary, PartXnnAdd},
    {"sub.Tensor sub.Scalar", binary, PartXnnSub},
    {"rsub.Tensor rsub.Scalar", binary, PartXnnSub | Swapped},
    {"mul.Tensor mul.Scalar", binary, PartXnnMul},
    {"div.Tensor div.Scalar", binary, PartXnnDiv},
    {"minimum", binary, PartXnnMinimum},
    {"maximum", binary, PartXnnMaximum},
    {"abs", unary, PartXnnAbs},
    {"ceil", unary, PartXnnCeil},
    {"cos", unary, PartXnnCos},
    {"exp", unary, PartXnnExp},
    {"floor", unary, PartXnnFloor},
    {"hardswish", unary, PartXnnHardswish},
    {"log", unary, PartXnnLog},
    {"neg", unary, PartXnnNegate},
    {"rsqrt", reciprocalRoot, 0},
    {"sigmoid", unary, PartXnnSigmoid},
    {"sin", unary, PartXnnSin},
    {"sqrt", unary, PartXnnSqrt},
    {"tanh", unary, PartXnnTanh},
    {"relu relu6 hardtanh clamp", clamp, 0},
    {"leaky_relu", leakyRelu, 0},
    {"elu", elu, 0},
    {"gelu", gelu, 0},
    {"prelu", prelu, 0},
    {"pow.Tensor_Scalar", power, 0},
    {"reciprocal", power, -1},
    {"_to_copy clone alias", cast, 0},
    {"batch_norm _native_batch_norm_legit_no_training", batchNorm, 0},
    {0},
};

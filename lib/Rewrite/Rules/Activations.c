// Activations, softmax and dropout. Narrow floats are computed in f32, as
// PyTorch does.
#include "Rewrite/Rules/Rules.h"

static MlirValue wideSelf(PartRewrite *r) { return partAtenWiden(r, r->self); }

static MlirValue relu6(PartRewrite *r) {
  return PART_ATEN(r, "aten.hardtanh.default", r->result->type, r->self,
                   partAtenInt(r, 0), partAtenInt(r, 6));
}

// Six times hardsigmoid.
static MlirValue hardGate(PartRewrite *r, MlirValue x) {
  return partAtenClamp(r, partAtenWith(r, "add", x, 3), partAtenInt(r, 0),
                       partAtenInt(r, 6));
}

static MlirValue hardsigmoid(PartRewrite *r) {
  return partAtenWith(r, "div", hardGate(r, wideSelf(r)), 6);
}

static MlirValue hardswish(PartRewrite *r) {
  MlirValue x = wideSelf(r);
  return partAtenWith(r, "div", partAtenMul(r, x, hardGate(r, x)), 6);
}

static MlirValue silu(PartRewrite *r) {
  MlirValue x = wideSelf(r);
  return partAtenMul(r, x, partAtenUnary(r, "sigmoid", x));
}

static MlirValue softplus(PartRewrite *r) {
  MlirValue x = wideSelf(r);
  double beta = partGivenNumber(&r->call, "beta", 1);
  MlirValue scaled = partAtenWith(r, "mul", x, beta);
  MlirValue smooth = partAtenUnary(r, "log1p", partAtenUnary(r, "exp", scaled));
  MlirValue isLinear =
      partAtenWith(r, "gt", scaled, partGivenNumber(&r->call, "threshold", 20));
  return partAtenWhere(r, isLinear, x,
                       partAtenWith(r, "mul", smooth, 1 / beta));
}

static MlirValue mish(PartRewrite *r) {
  MlirValue x = wideSelf(r);
  MlirValue soft =
      PART_ATEN(r, "aten.softplus.default", partRewriteTensor(r, x)->type, x);
  return partAtenMul(r, x, partAtenUnary(r, "tanh", soft));
}

static MlirValue selu(PartRewrite *r) {
  return PART_ATEN(r, "aten.elu.default", r->result->type, r->self,
                   partAtenFloat(r, 1.6732632423543772848),
                   partAtenFloat(r, 1.0507009873554804934));
}

static MlirValue celu(PartRewrite *r) {
  double alpha = partGivenNumber(&r->call, "alpha", 1);
  partRewriteNeeds(r, alpha != 0);
  return PART_ATEN(r, "aten.elu.default", r->result->type, r->self,
                   partAtenFloat(r, alpha), partAtenInt(r, 1),
                   partAtenFloat(r, 1 / alpha));
}

static MlirValue leak(PartRewrite *r, MlirValue slope) {
  return partAtenWhere(r, partAtenWith(r, "gt", r->self, 0), r->self,
                       partAtenMul(r, r->self, slope));
}

static MlirValue preluKernel(PartRewrite *r) {
  return leak(r, partGiven(&r->call, "weight"));
}

static MlirValue prelu(PartRewrite *r) {
  MlirValue weight = partGiven(&r->call, "weight");
  PartExtents shape = {0};
  for (int dim = 0; dim < partAtenRank(r, r->self); ++dim)
    partExtentsAppend(r, &shape,
                      dim == 1 && partAtenRank(r, weight)
                          ? partExtentAt(r, weight, 0)
                          : partKnown(1));
  return leak(r, partAtenView(r, weight, &shape));
}

static MlirValue rrelu(PartRewrite *r) {
  partRewriteNeeds(r, !partGivenFlag(&r->call, "training"));
  double sum = partGivenNumber(&r->call, "lower", 0) +
               partGivenNumber(&r->call, "upper", 0);
  return PART_ATEN(r, "aten.leaky_relu.default", r->result->type, r->self,
                   partAtenFloat(r, sum / 2));
}

static MlirValue threshold(PartRewrite *r) {
  return partAtenWhere(
      r, partAtenBinary(r, "le", r->self, partGiven(&r->call, "threshold")),
      partAtenAsTensor(r, partGiven(&r->call, "value"), r->result->dtype),
      r->self);
}

static MlirValue hardshrink(PartRewrite *r) {
  MlirValue isSmall = partAtenBinary(r, "le", partAtenUnary(r, "abs", r->self),
                                     partGiven(&r->call, "lambd"));
  return partAtenWhere(r, isSmall, partAtenInt(r, 0), r->self);
}

static MlirValue softshrink(PartRewrite *r) {
  double limit = partGivenNumber(&r->call, "lambd", 0);
  return partAtenSub(r, r->self,
                     partAtenClamp(r, r->self, partAtenFloat(r, -limit),
                                   partAtenFloat(r, limit)));
}

static MlirValue logSigmoid(PartRewrite *r) {
  MlirValue x = wideSelf(r);
  MlirValue decay = partAtenUnary(
      r, "exp", partAtenUnary(r, "neg", partAtenUnary(r, "abs", x)));
  return partAtenSub(r, partAtenClamp(r, x, (MlirValue){0}, partAtenInt(r, 0)),
                     partAtenUnary(r, "log1p", decay));
}

static MlirValue glu(PartRewrite *r) {
  int dim = (int)partGivenInt(&r->call, "dim");
  PartExtent half =
      partExtentDiv(r, partExtentAt(r, r->self, dim), partKnown(2));
  MlirValue gate = partAtenNarrow(r, r->self, dim, half, half);
  return partAtenMul(r, partAtenNarrow(r, r->self, dim, partKnown(0), half),
                     partAtenUnary(r, "sigmoid", partAtenWiden(r, gate)));
}

static MlirValue softmaxOf(PartRewrite *r, MlirValue x) {
  return PART_ATEN(r, r->detail, r->result->type, x, partGiven(&r->call, "dim"),
                   partAtenBool(r, false));
}

static MlirValue softmax(PartRewrite *r) {
  return softmaxOf(r, partAtenCast(r, r->self, r->result->dtype));
}

// A row that is masked out altogether gives zeros rather than NaNs.
static MlirValue safeSoftmax(PartRewrite *r) {
  MlirValue x = partAtenCast(r, r->self, r->result->dtype);
  PartDims dims = partGivenDims(&r->call, "dim", partAtenRank(r, x));
  MlirValue isLive = PART_ATEN(
      r, "aten.any.dim", partAtenReducedType(r, x, dims, true, PartBool),
      partAtenWith(r, "ne", x, -__builtin_inf()), partGiven(&r->call, "dim"),
      partAtenBool(r, true));
  return partAtenWhere(r, isLive, softmaxOf(r, x), partAtenInt(r, 0));
}

static bool dropsNothing(PartRewrite *r) {
  return partGivenIs(&r->call, "train", false) || partGivenIs(&r->call, "p", 0);
}

static MlirValue idleDropout(PartRewrite *r) {
  partRewriteNeeds(r, dropsNothing(r));
  return r->self;
}

static MlirValue dropout(PartRewrite *r) {
  if (dropsNothing(r))
    return r->self;
  MlirType types[] = {r->result->type,
                      partAtenReducedType(r, r->self, 0, true, PartBool)};
  partRewriteNeeds(r, partGivenFlag(&r->call, "train"));
  MlirOperation op = partAtenOp(r, "aten.native_dropout.default", 2, types,
                                PART_VALUES(r->self, partGiven(&r->call, "p"),
                                            partGiven(&r->call, "train")));
  return op.ptr ? partResult(op, 0) : (MlirValue){0};
}

const PartRule partActivationRules[] = {
    {"relu6", relu6, NULL},
    {"hardsigmoid", hardsigmoid, NULL},
    {"hardswish", hardswish, NULL},
    {"silu", silu, NULL},
    {"softplus", softplus, NULL},
    {"mish", mish, NULL},
    {"selu", selu, NULL},
    {"celu", celu, NULL},
    {"prelu", prelu, NULL},
    {"_prelu_kernel", preluKernel, NULL},
    {"rrelu", rrelu, NULL},
    {"threshold", threshold, NULL},
    {"hardshrink", hardshrink, NULL},
    {"softshrink", softshrink, NULL},
    {"log_sigmoid log_sigmoid_forward", logSigmoid, NULL},
    {"glu", glu, NULL},
    {"softmax.int special_softmax", softmax, "aten._softmax.default"},
    {"log_softmax.int special_log_softmax", softmax,
     "aten._log_softmax.default"},
    {"_safe_softmax", safeSoftmax, "aten._softmax.default"},
    {"dropout", dropout, NULL},
    {"feature_dropout alpha_dropout feature_alpha_dropout", idleDropout, NULL},
    {0},
};

// Rewrites that keep a float model's numbers, and leave fewer tensors to round.
#include "Quantize/Forms/Prepare.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Pieces/Literals.h"
#include "Rewrite/Rules/Rules.h"
#include "Rewrite/Walk.h"
#include "Torch/Ops/Indexing.h"
#include "Transforms/Optimize/Pattern.h"

#include <math.h>

enum { MostSteps = 8 };

static PartQuantizer *quantizerOf(const PartRewrite *r) {
  return (void *)r->detail;
}

// Whether a few ops make `value` of constants, none of them quantized.
// NOLINTNEXTLINE(misc-no-recursion): at most `steps` deep.
static bool isConstant(PartTorch *torch, MlirValue value, int *steps) {
  MlirOperation op = partDefiningOp(value);
  PartDtype dtype = partTypeOf(torch, value)->dtype;
  if (!op.ptr || dtype == PartInt8 || dtype == PartUInt8 ||
      partOpIs(op, "torch.symbolic_int"))
    return false;
  if (partEvalIsConstant(torch, op))
    return true;
  bool holds = --*steps >= 0 && !mlirOperationGetNumRegions(op);
  for (intptr_t i = 0; holds && partOperand(op, i).ptr; ++i)
    holds = isConstant(torch, partOperand(op, i), steps);
  return holds;
}

static bool isFixed(PartTorch *torch, MlirValue value) {
  return isConstant(torch, value, &(int){4 * MostSteps});
}

// NOLINTNEXTLINE(misc-no-recursion): isFixed bounds the depth.
static bool compute(PartEval *eval, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  if (partEvalIsConstant(eval->torch, op))
    return true;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
    if (!compute(eval, partOperand(op, i)))
      return false;
  return partEvalOp(eval, op);
}

// Gives a literal that equals `value`, for which isFixed holds, or fails.
static MlirValue settle(PartRewrite *r, MlirValue value) {
  if (PART_FAILED(r) || partIsNone(value) ||
      partIsTensorConstant(r->torch, partDefiningOp(value)))
    return value;
  PartEval eval = {r->torch, .budget = INFINITY};
  MlirValue literal = {0};
  if (partRewriteNeeds(r, compute(&eval, value))) {
    PartEvalCall c;
    partEvalBegin(&c, &eval, r->op);
    PartView x = partEvalView(&c, partEvalObject(&c, value));
    x = partEvalPacked(&c, x, x.dtype);
    PartConstant data = partViewData(&x);
    if (partRewriteNeeds(r, !PART_FAILED(&c) && partViewCount(&x)))
      literal = partBuildLiteral(&r->builder, &data);
    partEvalEnd(&c);
  }
  partEvalRelease(&eval);
  return literal;
}

// Builds `layer` anew with another weight and bias.
static MlirValue withWeights(PartRewrite *r, MlirOperation layer,
                             MlirValue weight, MlirValue bias) {
  MlirValue operands[PartMaxArguments];
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands[i] = partOperand(layer, i);
  const PartOpInfo *info = partOpInfo(r->torch, layer);
  operands[partSchemaArgumentIndex(info->schema, "weight")] = settle(r, weight);
  if (bias.ptr)
    operands[partSchemaArgumentIndex(info->schema, "bias")] = settle(r, bias);
  return partAten(r, info->name, mlirValueGetType(partResult(layer, 0)),
                  PartMaxArguments, operands);
}

// As for a weight that is normalised, sliced or cast in the graph.
static MlirValue settleWeights(PartRewrite *r) {
  MlirValue weight = partGiven(&r->call, "weight"),
            bias = partGiven(&r->call, "bias");
  bool isSettled =
      partIsTensorConstant(r->torch, partDefiningOp(weight)) &&
      (!bias.ptr || partIsTensorConstant(r->torch, partDefiningOp(bias)));
  return partRewriteNeeds(r, !isSettled && weight.ptr &&
                                 isFixed(r->torch, weight) &&
                                 (!bias.ptr || isFixed(r->torch, bias)))
             ? withWeights(r, r->op, weight, bias)
             : (MlirValue){0};
}

static MlirValue productAsLinear(PartRewrite *r) {
  bool adds = partGiven(&r->call, "beta").ptr;
  MlirValue x = partOperand(r->op, adds), matrix = partOperand(r->op, adds + 1),
            bias = adds ? r->self : (MlirValue){0};
  partRewriteNeeds(r,
                   partAtenRank(r, matrix) == 2 && isFixed(r->torch, matrix));
  partRewriteNeeds(
      r,
      !adds || (partGivenIs(&r->call, "alpha", 1) &&
                partGivenIs(&r->call, "beta", 1) && isFixed(r->torch, bias) &&
                partAtenRank(r, bias) == 1 &&
                partRewriteTensor(r, bias)->elements == r->result->sizes[1]));
  PartMatch match = {.torch = r->torch};
  MlirValue weight =
      partMatch(&match, "t|numpy_T(w)", matrix) ||
              (partMatch(&match, "permute(w,o)", matrix) &&
               partReadOrder(&(PartCall){r->torch,
                                         partDefiningOp(matrix),
                                         {.arena = &r->torch->arena}},
                             2)
                   .items[0])
          ? partMatched(&match, 'w')
          : partAtenTranspose(r, matrix, 0, 1);
  return PART_ATEN(r, "aten.linear.default", r->result->type, x, weight, bias);
}

// Gives the number for each output channel of `layer` that `other` holds.
static MlirValue byChannel(PartRewrite *r, MlirOperation layer,
                           MlirValue other) {
  const PartType *result = partTypeOf(r->torch, partResult(layer, 0)),
                 *weight = partTypeOf(r->torch, partOperand(layer, 1));
  other = partAtenAsTensor(r, other, PartFloat32);
  const PartType *type = partRewriteTensor(r, other);
  int fromEnd = weight->rank - 1;
  int64_t channels = weight->sizes[0];
  partRewriteNeeds(r,
                   type->elements == 1 ||
                       (type->elements == channels && type->rank >= fromEnd &&
                        type->sizes[type->rank - fromEnd] == channels));
  partRewriteNeeds(r, result->rank >= fromEnd);
  return partAtenExpand(
      r, partAtenView(r, other, PART_EXTENTS(partKnown(type->elements))),
      PART_EXTENTS(partKnown(channels)));
}

// Takes a constant factor or term into the layer before it. A number may also
// pass views.
static MlirValue foldIntoLayer(PartRewrite *r) {
  PartTorch *torch = r->torch;
  const char *key = partOpInfo(torch, r->op)->key;
  bool adds = strstr(key, "add"), divides = strstr(key, "div");
  bool isSwapped = !divides && isFixed(torch, r->self);
  MlirValue x = partOperand(r->op, isSwapped),
            other = partOperand(r->op, !isSwapped);
  double number = 1;
  bool isNumber = partFilledWith(torch, other, &number);
  partRewriteNeeds(r, partTypeOf(torch, x) == r->result && isfinite(number) &&
                          number != 0 && isFixed(torch, other) &&
                          (!adds || partGivenIs(&r->call, "alpha", 1)));
  MlirOperation views[MostSteps];
  int count = 0;
  for (; isNumber && count < MostSteps && partHasOneReader(x) &&
         partIsShapeOnly(torch, partDefiningOp(x));
       x = partOperand(views[count++], 0))
    views[count] = partDefiningOp(x);
  MlirOperation layer = partDefiningOp(x);
  if (!partRewriteNeeds(
          r, layer.ptr && partHasOneReader(x) &&
                 partMayQuantize(quantizerOf(r), layer) &&
                 (partQuantRow(torch, layer)->kind == PartQuantLinear ||
                  partQuantRow(torch, layer)->kind == PartQuantConvolution) &&
                 !partArgumentFlag(
                     torch, layer, "transposed",
                     strstr(partOpInfo(torch, layer)->key, "transpose"))))
    return x;
  MlirValue weight = partOperand(layer, 1), bias = partOperand(layer, 2);
  other = byChannel(r, layer, isNumber ? partAtenFloat(r, number) : other);
  const char *name = adds ? "add" : divides ? "div" : "mul";
  bias = !partIsNone(bias) ? partAtenBinary(r, name, bias, other)
         : adds            ? other
                           : bias;
  for (int i = 1; i < partAtenRank(r, weight); ++i)
    other = partAtenUnsqueeze(r, other, i);
  r->builder.location = mlirOperationGetLocation(layer);
  x = withWeights(r, layer,
                  adds ? weight : partAtenBinary(r, name, weight, other), bias);
  while (count-- && !PART_FAILED(r)) {
    MlirOperation view = mlirOperationClone(views[count]);
    mlirOperationSetOperand(view, 0, x);
    partBuilderInsert(&r->builder, view);
    x = partResult(view, 0);
  }
  return x;
}

static MlirValue dropIdentity(PartRewrite *r) {
  const char *key = partOpInfo(r->torch, r->op)->key;
  double number = NAN;
  bool keepsAll =
      strstr(key, "add") || strstr(key, "mul")
          ? partFilledWith(r->torch, partOperand(r->op, 1), &number) &&
                number == !strstr(key, "add")
          : partIsShapeOnly(r->torch, r->op) &&
                (r->result->elements != PartDynamic ||
                 !partListOp(partOperand(r->op, 1)).ptr);
  partRewriteNeeds(r, keepsAll && partTypeOf(r->torch, r->self) == r->result);
  return r->self;
}

// The cast of a mask or a count can then stay on the host without its reader.
static MlirValue castOperands(PartRewrite *r) {
  MlirValue operands[PartMaxArguments];
  bool casts = false;
  for (intptr_t i = 0; i < PartMaxArguments; ++i) {
    operands[i] = partOperand(r->op, i);
    const PartType *type = partTypeOf(r->torch, operands[i]);
    if (partIsTensor(type) && !partIsFloat(type->dtype)) {
      operands[i] = partAtenCast(r, operands[i], PartFloat32);
      casts = true;
    }
  }
  partRewriteNeeds(r, casts);
  return partAten(r, partOpInfo(r->torch, r->op)->name, r->result->type,
                  PartMaxArguments, operands);
}

static bool needsIntegers(const PartRewrite *r) {
  PartQuantizer *q = quantizerOf(r);
  return q->request->scheme < PartSchemeDynamic &&
         !partBackendTakes(q, r->op, PartSchemeFloat);
}

// A quotient of two tensors would be a table of all their pairs.
static MlirValue divideByReciprocal(PartRewrite *r) {
  MlirValue divisor = partOperand(r->op, 1);
  return partRewriteNeeds(r, partIsF32(r->torch, divisor) && needsIntegers(r))
             ? partAtenMul(r, r->self, partAtenUnary(r, "reciprocal", divisor))
             : divisor;
}

// Spelt out, it would round its squares.
static MlirValue joinRmsNorm(PartRewrite *r) {
  PartMatch match = {.torch = r->torch};
  PartInts dims = {0};
  double epsilon = 0;
  partRewriteNeeds(
      r,
      partMatch(&match,
                "mul.Tensor(x,rsqrt(add.*(mean.dim(pow.Tensor_Scalar(x,2),d,1),"
                "e,1)))",
                partResult(r->op, 0)) &&
          partConstantInts(partMatched(&match, 'd'), &dims) &&
          dims.count == 1 &&
          (dims.items[0] == -1 || dims.items[0] == r->result->rank - 1) &&
          partFilledWith(r->torch, partMatched(&match, 'e'), &epsilon) &&
          r->result->rank && r->result->sizes[r->result->rank - 1] > 0 &&
          needsIntegers(r));
  if (PART_FAILED(r))
    return r->self;
  MlirValue sizes =
      partAtenInts(r, &PART_INTS(r->result->sizes[r->result->rank - 1]));
  return PART_ATEN(r, "aten.rms_norm.default", r->result->type, r->self, sizes,
                   (MlirValue){0}, partAtenFloat(r, epsilon));
}

static MlirValue joinSafeSoftmax(PartRewrite *r) {
  PartMatch match = {.torch = r->torch};
  return partRewriteNeeds(
             r, partMatch(&match, PART_GUARDED_SOFTMAX, partResult(r->op, 0)))
             ? PART_ATEN(r, "aten._safe_softmax.default", r->result->type,
                         partMatched(&match, 'x'), partMatched(&match, 'd'))
             : r->self;
}

// With no mask, integer scores are never -inf.
static MlirValue dropGuard(PartRewrite *r) {
  partRewriteNeeds(
      r, partMatch(&(PartMatch){.torch = r->torch}, PART_SCORES, r->self) &&
             partTypeOf(r->torch, r->self) == r->result && needsIntegers(r));
  return PART_ATEN(r, "aten._softmax.default", r->result->type, r->self,
                   partOperand(r->op, 1), partAtenBool(r, false));
}

// Each row is tried in turn.
static const PartRule Rules[] = {
    {"dropout alias detach contiguous clone _to_copy view _unsafe_view reshape "
     "expand add.Tensor add.Scalar mul.Tensor mul.Scalar",
     dropIdentity, NULL},
    {"mm addmm matmul", productAsLinear, NULL},
    {"linear embedding convolution conv1d.* conv2d.* conv3d.* conv_transpose* "
     "layer_norm native_layer_norm rms_norm group_norm native_group_norm",
     settleWeights, NULL},
    {"add.Tensor add.Scalar mul.Tensor mul.Scalar div.Tensor div.Scalar",
     foldIntoLayer, NULL},
    {"add.Tensor sub.Tensor mul.Tensor div.Tensor", castOperands, NULL},
    {"div.Tensor", divideByReciprocal, NULL},
    {"mul.Tensor", joinRmsNorm, NULL},
    {"where.self", joinSafeSoftmax, NULL},
    {"_safe_softmax", dropGuard, NULL},
};

static PartOutcome tidy(MlirOperation op, void *userData) {
  PartQuantizer *q = userData;
  if (!partIsF32(q->torch, partResult(op, 0)) || !partMayQuantize(q, op))
    return PartKept;
  for (size_t i = 0; i < PART_COUNT(Rules); ++i) {
    PartRule table[] = {{Rules[i].ops, Rules[i].apply, userData}, {0}};
    if (partRowOfKey(partOpInfo(q->torch, op)->key,
                     (const void *[]){table, NULL}, sizeof *table) &&
        partRewriteOp(q->torch, op, table))
      return PartRewritten;
  }
  return PartKept;
}

void partTidy(PartQuantizer *q, MlirOperation function) {
  partWalkBlock(q->torch, partFirstBlock(function), tidy, q);
}

// Masks

// Gives one for each row of which `mask` leaves something, and zero for others.
static MlirValue zeroMaskedRows(PartRewrite *r) {
  PartMatch match = {.torch = r->torch};
  partRewriteNeeds(r, partMatch(&match, "add.Tensor(_,m,1)", r->self) &&
                          partGivenDim(&r->call, "dim", r->result->rank) ==
                              r->result->rank - 1);
  MlirValue mask = partMatched(&match, 'm');
  if (!partRewriteNeeds(r, mask.ptr && partAtenRank(r, mask) > 0))
    return mask;
  double left = 0;
  MlirValue passes =
      partMatch(&match, "where.*(b,0,l)", mask) &&
              partFilledWith(r->torch, partMatched(&match, 'l'), &left) &&
              left == -INFINITY
          ? partMatched(&match, 'b')
          : partAtenBinary(r, "ne", mask, partAtenFloat(r, -INFINITY));
  MlirValue rows = partAtenReduce(
      r, "any", passes, partDimBit(partAtenRank(r, passes) - 1), true);
  rows = partAtenCast(r, rows, PartFloat32);
  MlirValue weights =
      PART_ATEN(r, "aten._safe_softmax.default", r->result->type, r->self,
                partOperand(r->op, 1));
  if (!PART_FAILED(r) && isFixed(r->torch, rows)) {
    rows = settle(r, rows);
    MlirValue least = settle(
        r, partAtenReduce(r, "amin", rows,
                          partDimRange(0, partAtenRank(r, rows)), false));
    partRewriteNeeds(r, !partFilledWith(r->torch, least, &left) || left == 0);
  }
  return partAtenMul(r, weights, rows);
}

void partGuardMaskedRows(PartQuantizer *q, MlirOperation function) {
  static const PartRule Rule = {"_safe_softmax", zeroMaskedRows, NULL};
  PartOps softmaxes = {0};
  PART_FOR_OPS (op, partFirstBlock(function))
    if (partOpIsOneOf(q->torch, op, "aten._safe_softmax.default"))
      PART_PUSH(&q->torch->arena, &softmaxes, op);
  for (size_t i = 0; i < softmaxes.count; ++i)
    if (q->request->scheme < PartSchemeDynamic &&
        partBackendTakes(q, softmaxes.items[i], PartSchemeInt8) &&
        !partBackendTakes(q, softmaxes.items[i], PartSchemeFloat))
      partRewriteOp(q->torch, softmaxes.items[i], &Rule);
}

// Attention's softmax, with a guard that needs no booleans.
#include "Transforms/Optimize/Equivalents.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Rules/Rules.h"

#include <float.h>
#include <math.h>

// It is less than the step from the lowest float to the next.
static const double Large = 0x1p100;

// The op that gives `value` if it is one of `keys`, and otherwise null.
static MlirOperation madeBy(PartRewrite *r, MlirValue value, const char *keys) {
  MlirOperation op = partDefiningOp(value);
  return partRewriteNeeds(r, partOpIsOneOf(r->torch, op, keys))
             ? op
             : (MlirOperation){0};
}

static MlirValue operandOf(MlirOperation op, intptr_t index) {
  return op.ptr ? partOperand(op, index) : (MlirValue){0};
}

static bool isNumber(MlirValue value, double wanted) {
  double number = 0;
  return partConstantNumber(value, &number) && number == wanted;
}

static bool isProduct(PartRewrite *r, MlirValue value) {
  enum { MostSteps = 3 };
  MlirOperation op = partDefiningOp(value);
  for (int i = 0; i < MostSteps &&
                  partOpIsOneOf(r->torch, op,
                                "aten.view.default aten._unsafe_view.default");
       ++i)
    op = partDefiningOp(partOperand(op, 0));
  return partOpIsOneOf(r->torch, op,
                       "aten.bmm.default aten.matmul.default aten.mm.default");
}

static MlirValue atLeast(PartRewrite *r, MlirValue x, double low) {
  return partAtenClamp(r, x, partAtenFloat(r, low), (MlirValue){0});
}

// Halves what lies below -Large, which keeps the order.
static MlirValue withRoomBelow(PartRewrite *r, MlirValue mask) {
  MlirValue excess = partAtenClamp(r, partAtenWith(r, "add", mask, Large),
                                   (MlirValue){0}, partAtenFloat(r, 0));
  return partAtenAdd(r, atLeast(r, mask, -Large),
                     partAtenWith(r, "mul", excess, 0.5));
}

// Attention gives zeros for a row of scores that are all -inf. Here the lowest
// float stands for -inf, so such a row gets equal weights. It is the only kind
// of row whose first score is that low and yet has a weight. Scores are a
// product plus a mask, and only the mask could hold that float itself.
static MlirValue softmaxOfAttention(PartRewrite *r, MlirValue scores, int dim) {
  const PartType *type = partRewriteTensor(r, scores);
  partRewriteNeeds(r, dim == type->rank - 1 && type->dtype == PartFloat32 &&
                          r->result->dtype == PartFloat32);
  if (!PART_FAILED(r) && !isProduct(r, scores)) {
    MlirOperation sum = madeBy(r, scores, "aten.add.Tensor");
    if (!partRewriteNeeds(r, sum.ptr && isProduct(r, operandOf(sum, 0)) &&
                                 isNumber(operandOf(sum, 2), 1)))
      return (MlirValue){0};
    scores = partAtenAdd(
        r, operandOf(sum, 0),
        withRoomBelow(r, partAtenAsTensor(r, operandOf(sum, 1), PartFloat32)));
  }
  scores = atLeast(r, scores, -FLT_MAX);
  MlirValue weights = PART_ATEN(r, "aten._softmax.default", type->type, scores,
                                partAtenInt(r, dim), partAtenBool(r, false));
  MlirValue score = partAtenNarrow(r, scores, dim, partKnown(0), partKnown(1)),
            weight =
                partAtenNarrow(r, weights, dim, partKnown(0), partKnown(1));
  MlirValue isKept = partAtenAdd(
      r, partAtenWith(r, "add", score, FLT_MAX),
      partAtenWith(r, "add", partAtenWith(r, "mul", weight, -Large), 1));
  isKept = partAtenClamp(r, isKept, partAtenFloat(r, 0), partAtenFloat(r, 1));
  return partAtenMul(r, weights, isKept);
}

static MlirValue safeSoftmax(PartRewrite *r) {
  return softmaxOfAttention(
      r, r->self, partGivenDim(&r->call, "dim", partAtenRank(r, r->self)));
}

// The same as Core ATen spells it:
// where(not(any(not(x == -inf), dim)), zeros, softmax(x, dim)).
static MlirValue guardedSoftmax(PartRewrite *r) {
  MlirOperation softmax =
      madeBy(r, partOperand(r->op, 2), "aten._softmax.default");
  MlirOperation zeros =
      madeBy(r, partOperand(r->op, 1), "aten.full_like.default");
  MlirOperation any =
      madeBy(r, operandOf(madeBy(r, r->self, "aten.logical_not.default"), 0),
             "aten.any.dim");
  MlirOperation test = madeBy(
      r, operandOf(madeBy(r, operandOf(any, 0), "aten.logical_not.default"), 0),
      "aten.eq.Scalar");
  MlirValue scores = operandOf(softmax, 0);
  int64_t dim = 0;
  if (!partRewriteNeeds(r, scores.ptr && scores.ptr == operandOf(test, 0).ptr &&
                               isNumber(operandOf(zeros, 1), 0) &&
                               isNumber(operandOf(test, 1), -INFINITY) &&
                               isNumber(operandOf(any, 2), true) &&
                               partConstantInt(operandOf(softmax, 1), &dim) &&
                               isNumber(operandOf(any, 1), (double)dim)))
    return (MlirValue){0};
  return softmaxOfAttention(
      r, scores, partCheckDim(&r->call, dim, partAtenRank(r, scores)));
}

bool partIsGuardedSoftmax(PartTorch *torch, MlirOperation op) {
  return partOpIsOneOf(torch, op, "aten._safe_softmax.default aten.where.self");
}

bool partBuildPlainSoftmax(PartTorch *torch, MlirOperation op, PartOps *created,
                           PartValues *replacements) {
  PartRule rule = {.apply = partOpIsOneOf(torch, op, "aten.where.self")
                                ? guardedSoftmax
                                : safeSoftmax};
  return partApplyRule(torch, op, &rule, created, replacements);
}

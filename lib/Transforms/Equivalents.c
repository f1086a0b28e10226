#include "Transforms/Equivalents.h"

#include "Transforms/Decompose.h"
#include "Transforms/Rules/Rules.h"

#include <math.h>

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

// Attention gives zeros for a row of scores that are all -inf. Scores are a
// product, which is taken to be finite, plus a mask. So the mask alone tells
// the rows, and no op on booleans stands between the product and the softmax.
static MlirValue softmaxOfAttention(PartRewrite *r, MlirValue scores, int dim) {
  const PartType *type = partRewriteTensor(r, scores);
  MlirValue isKept = {0};
  partRewriteNeeds(r, dim == type->rank - 1 && type->dtype == r->result->dtype);
  if (!r->hasFailed && !isProduct(r, scores)) {
    MlirOperation sum = madeBy(r, scores, "aten.add.Tensor");
    MlirValue mask = operandOf(sum, 1);
    if (!partRewriteNeeds(r, sum.ptr && isProduct(r, operandOf(sum, 0)) &&
                                 isNumber(operandOf(sum, 2), 1) &&
                                 partAtenRank(r, mask) > 0))
      return (MlirValue){0};
    PartDims last = partDimBit(partAtenRank(r, mask) - 1);
    isKept = partAtenReduce(r, "any", partAtenWith(r, "ne", mask, -INFINITY),
                            last, true);
    mask = partAtenWhere(r, isKept, mask, partAtenFloat(r, 0));
    scores = partAtenAdd(r, operandOf(sum, 0), mask);
  }
  MlirValue weights = PART_ATEN(r, "aten._softmax.default", type->type, scores,
                                partAtenInt(r, dim), partAtenBool(r, false));
  return isKept.ptr
             ? partAtenMul(r, weights, partAtenCast(r, isKept, type->dtype))
             : weights;
}

static MlirValue safeSoftmax(PartRewrite *r) {
  return softmaxOfAttention(r, r->self,
                            partGivenDim(r, "dim", partAtenRank(r, r->self)));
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
  return softmaxOfAttention(r, scores,
                            partRewriteDim(r, dim, partAtenRank(r, scores)));
}

// One dynamic size can be left to the op, so that no integer need be computed.
static MlirValue withConstantSizes(PartRewrite *r) {
  bool expands = r->detail;
  const PartType *self = partRewriteTensor(r, r->self);
  PartInts sizes = partShapeOf(r->result), given;
  int dynamic = 0;
  for (int i = 0; i < sizes.count; ++i) {
    int old = i - sizes.count + self->rank;
    dynamic += sizes.items[i] == PartDynamic;
    partRewriteNeeds(r, !expands || sizes.items[i] != PartDynamic ||
                            (old >= 0 && self->sizes[old] == PartDynamic));
  }
  partRewriteNeeds(r, !partConstantInts(partOperand(r->op, 1), &given) &&
                          (expands || dynamic == 1));
  return PART_ATEN(r, expands ? r->detail : "aten.view.default",
                   r->result->type, r->self, partAtenInts(r, &sizes));
}

static const PartRule Rules[] = {
    {"aten._safe_softmax.default", safeSoftmax, NULL},
    {"aten.where.self", guardedSoftmax, NULL},
    {"aten.view.default aten._unsafe_view.default aten.reshape.default",
     withConstantSizes, NULL},
    {"aten.expand.default", withConstantSizes, "aten.expand.default"},
};

static const PartRule *ruleFor(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  size_t *known = partKindMemo(torch, Rules, info);
  for (size_t i = 0; !*known; ++i)
    if (i == PART_COUNT(Rules) || partIsOneOf(partRef(info->key), Rules[i].ops))
      *known = i + 1;
  return *known <= PART_COUNT(Rules) && info->schema ? &Rules[*known - 1]
                                                     : NULL;
}

bool partHasEquivalent(PartTorch *torch, MlirOperation op) {
  return ruleFor(torch, op);
}

bool partBuildEquivalent(PartTorch *torch, MlirOperation op, PartOps *created,
                         PartValues *replacements) {
  return partApplyRule(torch, op, ruleFor(torch, op), created, replacements);
}

// Attention's softmax, with a guard that needs no booleans.
#include "Transforms/Optimize/Equivalents.h"
#include "Transforms/Optimize/Pattern.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Rules/Rules.h"

#include <float.h>
#include <math.h>

// It is less than the step from the lowest float to the next.
static const double Large = 0x1p100;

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
  PartMatch match = {r->torch, .opCount = 0};
  if (partMatch(&match, "add.Tensor(p@" PART_SCORES ",m,1)", scores))
    scores = partAtenAdd(
        r, partMatched(&match, 'p'),
        withRoomBelow(
            r, partAtenAsTensor(r, partMatched(&match, 'm'), PartFloat32)));
  else
    partRewriteNeeds(r, partMatch(&match, PART_SCORES, scores));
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

// The same as Core ATen spells it.
static MlirValue guardedSoftmax(PartRewrite *r) {
  PartMatch match = {r->torch, .opCount = 0};
  int64_t dim = 0;
  partRewriteNeeds(
      r, partMatch(&match, PART_GUARDED_SOFTMAX, partResult(r->op, 0)) &&
             partConstantInt(partMatched(&match, 'd'), &dim));
  MlirValue scores = partMatched(&match, 'x');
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

// The losses that a model computes when it is exported with its labels.
#include "Rewrite/Rules/Rules.h"

enum { NoReduction, Mean, Sum };

static MlirValue overAll(PartRewrite *r, const char *name, MlirValue x) {
  return partAtenReduce(r, name, x, partDimRange(0, partAtenRank(r, x)), false);
}

static MlirValue reduced(PartRewrite *r, MlirValue losses) {
  int64_t reduction = partGivenInt(&r->call, "reduction");
  if (reduction == NoReduction)
    return losses;
  return overAll(r, reduction == Mean ? "mean" : "sum", losses);
}

static MlirValue error(PartRewrite *r) {
  return partAtenSub(r, partAtenWiden(r, r->self),
                     partAtenWiden(r, partGiven(&r->call, "target")));
}

static MlirValue squaredError(PartRewrite *r) {
  MlirValue gap = error(r);
  return reduced(r, partAtenMul(r, gap, gap));
}

static MlirValue absoluteError(PartRewrite *r) {
  MlirValue gap = partAtenUnary(r, "abs", error(r));
  double beta = partGivenNumber(&r->call, "beta", 0);
  if (beta == 0)
    return reduced(r, gap);
  MlirValue near = partAtenWith(r, "mul", partAtenMul(r, gap, gap), 0.5 / beta);
  return reduced(r, partAtenWhere(r, partAtenWith(r, "lt", gap, beta), near,
                                  partAtenWith(r, "sub", gap, beta / 2)));
}

static MlirValue binaryCrossEntropy(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self), one = partAtenInt(r, 1);
  MlirValue target = partAtenWiden(r, partGiven(&r->call, "target"));
  MlirValue weight = partGiven(&r->call, "weight"),
            bonus = partGiven(&r->call, "pos_weight");
  MlirValue likely = partAtenUnary(r, "log_sigmoid", x);
  if (bonus.ptr)
    likely = partAtenMul(
        r, likely,
        partAtenAdd(r, partAtenMul(r, partAtenSub(r, bonus, one), target),
                    one));
  MlirValue losses =
      partAtenSub(r, partAtenMul(r, partAtenSub(r, one, target), x), likely);
  return reduced(r, weight.ptr ? partAtenMul(r, losses, weight) : losses);
}

// `detail` is not null if the input is not yet a logarithm of probabilities.
static MlirValue classLoss(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self),
            target = partGiven(&r->call, "target");
  MlirValue weights = partAtenWiden(r, partGiven(&r->call, "weight"));
  const PartType *type = partRewriteTensor(r, x);
  int dim = type->rank > 1;
  partRewriteNeeds(r, partAtenDtype(r, target) == PartInt64 &&
                          partAtenRank(r, target) == type->rank - 1 &&
                          partGivenNumber(&r->call, "label_smoothing", 0) == 0);
  if (r->detail)
    x = PART_ATEN(r, "aten.log_softmax.int", type->type, x,
                  partAtenInt(r, dim));
  MlirValue counts =
      partAtenBinary(r, "ne", target, partGiven(&r->call, "ignore_index"));
  MlirValue index = partAtenUnsqueeze(
      r, partAtenWhere(r, counts, target, partAtenInt(r, 0)), dim);
  PartExtents shape = partExtentsOf(r, index);
  MlirType picked = partExtentsType(r, &shape, type->dtype);
  MlirValue losses = partAtenUnary(r, "neg",
                                   PART_ATEN(r, "aten.gather.default", picked,
                                             x, partAtenInt(r, dim), index));
  MlirValue weight = partAtenCast(r, counts, type->dtype);
  if (weights.ptr) {
    shape = partExtentsOf(r, target);
    weights = partAtenIndexSelect(r, weights, 0,
                                  partAtenFlatten(r, index, 0, type->rank));
    weight = partAtenMul(r, weight, partAtenView(r, weights, &shape));
  }
  losses = partAtenMul(r, partAtenSqueeze(r, losses, partDimBit(dim)), weight);
  losses = partAtenWhere(r, counts, losses, partAtenInt(r, 0));
  if (!partGivenIs(&r->call, "reduction", Mean))
    return reduced(r, losses);
  return partAtenDiv(r, overAll(r, "sum", losses), overAll(r, "sum", weight));
}

const PartRule partLossRules[] = {
    {"mse_loss", squaredError, NULL},
    {"l1_loss smooth_l1_loss", absoluteError, NULL},
    {"binary_cross_entropy_with_logits", binaryCrossEntropy, NULL},
    {"nll_loss nll_loss_nd nll_loss2d nll_loss_forward", classLoss, NULL},
    {"cross_entropy_loss", classLoss, "logits"},
    {0},
};

// Each op family has a table of decomposition rules, ended by a zeroed row.
#ifndef PART_REWRITE_RULES_RULES_H
#define PART_REWRITE_RULES_RULES_H

#include "Rewrite/Pieces/Arguments.h"
#include "Rewrite/Pieces/Pieces.h"
#include "Torch/Ops/Windows.h"

// A rule returns the first result, or null if it does not cover the case. Its
// results are cast to the dtypes that the op declares.
typedef struct PartRule {
  const char *ops; // space-separated, less `aten.` and `.default`
  MlirValue (*apply)(PartRewrite *r);
  const char *detail;
} PartRule;

// Many rows share these rules. The first returns the operand itself. The other
// two call the op `detail`, matching arguments by position and by name.
MlirValue partRuleIdentity(PartRewrite *r);
MlirValue partRuleSynonym(PartRewrite *r);
MlirValue partRuleOverload(PartRewrite *r);
// Upsamples by selecting along each axis. Resize.c explains `detail`.
MlirValue partRuleResampleAxes(PartRewrite *r);
// Returns the rule that makes loops of a recurrent layer even if its number of
// steps is known. For any other op, the rule has no function.
PartRule partRuleOfLoops(PartTorch *torch, MlirOperation op);

// Adds up the rows of the last two dimensions, each `stride` after the one
// before. Zeros fill the result up to a multiple of that.
MlirValue partAtenOverlap(PartRewrite *r, MlirValue windows, int64_t stride);
// This one is for `split_with_sizes`.
MlirValue partRuleSplitAsSlices(PartRewrite *r);
// These write a `convolution` of volumes, and a max or average pool of them, as
// those of images. The pool gives no indices.
MlirValue partRuleConvolveVolume(PartRewrite *r);
MlirValue partRulePoolVolume(PartRewrite *r);
// Returns whether there are sizes for which PyTorch resizes by a whole factor
// in place of `scale`.
bool partMayIgnoreFactor(double scale, bool isNearest);

extern const PartRule partActivationRules[], partAffineRules[],
    partArithmeticRules[], partAttentionRules[], partConvolutionRules[],
    partEinsumRules[], partFactoryRules[], partIndexingRules[], partLossRules[],
    partMatmulRules[], partNormRules[], partPaddingRules[], partPoolRules[],
    partRecurrentRules[], partReductionRules[], partResizeRules[],
    partSplitRules[], partViewRules[], partWindowRules[];
// These are no decompositions, and apply only to ops on complex tensors.
extern const PartRule partComplexRules[], partFourierRules[];

#endif

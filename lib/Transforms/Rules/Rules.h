// The decomposition rules of each op family. Each table ends with a zeroed row.
#ifndef PART_TRANSFORMS_RULES_RULES_H
#define PART_TRANSFORMS_RULES_RULES_H

#include "Transforms/Rewrite.h"

extern const PartRule partActivationRules[];
extern const PartRule partArithmeticRules[];
extern const PartRule partAttentionRules[];
extern const PartRule partConvolutionRules[];
extern const PartRule partEinsumRules[];
extern const PartRule partFactoryRules[];
extern const PartRule partIndexingRules[];
extern const PartRule partLossRules[];
extern const PartRule partMatmulRules[];
extern const PartRule partNormRules[];
extern const PartRule partPaddingRules[];
extern const PartRule partPoolRules[];
extern const PartRule partRecurrentRules[];
extern const PartRule partReductionRules[];
extern const PartRule partResizeRules[];
extern const PartRule partSplitRules[];
extern const PartRule partViewRules[];
extern const PartRule partWindowRules[];

#endif

// The decomposition rules of each op family. Each table ends with a zeroed row.
#ifndef PART_TRANSFORMS_RULES_RULES_H
#define PART_TRANSFORMS_RULES_RULES_H

#include "Transforms/Rewrite.h"

extern const PartRule partActivationRules[], partArithmeticRules[],
    partAttentionRules[], partConvolutionRules[], partFactoryRules[],
    partMatmulRules[], partNormRules[], partPoolRules[], partReductionRules[],
    partSplitRules[], partViewRules[];

#endif

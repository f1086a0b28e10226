// Makes an op's results static, once its operands are.
#ifndef PART_REWRITE_INFER_H
#define PART_REWRITE_INFER_H

#include "Rewrite/Walk.h"

bool partIsDynamic(PartTorch *torch, MlirValue value);
bool partHasDynamicResult(PartTorch *torch, MlirOperation op);
// Returns whether `op` takes a number out of a tensor, as `item` does.
bool partReadsScalar(PartTorch *torch, MlirOperation op);

// Folds arithmetic on sizes, or sets the types of the dynamic results. An op
// with no shape rule is decomposed. Failure emits nothing.
PartOutcome partInferResults(PartTorch *torch, MlirOperation op);

#endif

// Decides which ops on constants are worked out while compiling.
#ifndef PART_TRANSFORMS_OPTIMIZE_FOLDING_H
#define PART_TRANSFORMS_OPTIMIZE_FOLDING_H

#include "Eval/Tensors/Object.h"

// Returns an interpreter with a budget. The caller releases it.
PartEval partFolderCreate(PartTorch *torch);

// Returns whether ops of this kind can be folded, at least for some operands.
bool partMayFold(PartTorch *torch, MlirOperation op);
// Returns whether `op` is a list or a wrapped number, which is never stored.
bool partIsWrapper(MlirOperation op);

// Works out `op` from literals and from what was worked out before. It fails if
// a result would be much larger than the operands, or would undo a weight's
// quantization. An op on the way to a layer's weight may take far more.
bool partRunOnConstants(PartEval *folder, MlirOperation op, bool isForWeight);
// Returns a tensor that was worked out so, or null. It is row-major, and lives
// as long as `folder`.
const PartConstant *partFoldedValue(PartEval *folder, MlirValue value);
// Does both, for an op with one result.
const PartConstant *partFold(PartEval *folder, MlirOperation op);

#endif

// The host has no kernels for TOSA. So each op that is left to it becomes ops
// of ATen, which compute what TOSA's specification says.
#ifndef PART_KERNELS_FOREIGN_FOREIGN_H
#define PART_KERNELS_FOREIGN_FOREIGN_H

#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Sizes.h"

// Returns false, and changes nothing, if `op` has no rule for its case.
bool partReplaceTosaOp(PartTorch *torch, MlirOperation op);
// Works likewise for `cond_if` and `while_loop`.
bool partReplaceTosaRegions(PartTorch *torch, MlirOperation op);
// Makes each variable that `function` uses an argument, as a mutable buffer is.
void partPassTosaVariables(PartTorch *torch, MlirOperation function);

// The rules' results are reshaped and cast to what the op declares.
extern const PartRule partForeignArithmetic[], partForeignMovement[],
    partForeignWindows[];

// Gives an operand as a tensor of torch's.
MlirValue partForeignInput(PartRewrite *r, intptr_t index);
int64_t partForeignInt(const PartRewrite *r, const char *attribute);
PartInts partForeignInts(const PartRewrite *r, const char *attribute);
// Gives an operand, less the zero point at `zeroPoint`, in the result's dtype.
MlirValue partForeignCentred(PartRewrite *r, intptr_t index,
                             intptr_t zeroPoint);
// Clamps integers to the range of the result's dtype.
MlirValue partForeignSaturate(PartRewrite *r, MlirValue x);
// Gives (x + 2^(shift-1)) >> shift of int64, or `x` where `shift` is zero.
MlirValue partForeignRoundShift(PartRewrite *r, MlirValue x, MlirValue shift);

#endif

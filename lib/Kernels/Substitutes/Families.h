// Declares the substitutes of each op family. Each table ends in a zeroed row.
//
// A substitute comes before any kernel or decomposition, so one for an op that
// has a kernel must decline the forms that the kernel gets right.
#ifndef PART_KERNELS_SUBSTITUTES_FAMILIES_H
#define PART_KERNELS_SUBSTITUTES_FAMILIES_H

#include "Rewrite/Rules/Rules.h"

extern const PartRule partArithmeticSubstitutes[], partMovementSubstitutes[],
    partNormSubstitutes[], partOrderSubstitutes[], partProductSubstitutes[],
    partQuantizedSubstitutes[], partScatterSubstitutes[], partSumSubstitutes[],
    partWindowSubstitutes[];
// These rules match ops on plain numbers by name, less namespace and overload.
extern const PartRule partNumberSubstitutes[];

// Converts a tensor before it is read as a number, because a read gives a
// number of the tensor's kind, whatever kind the op gives.
MlirValue partConvertThenRead(PartRewrite *r);

// The first returns whether `op` dequantizes a table that only embeddings read.
// The second rewrites such an embedding, so that the op is left unused.
bool partIsQuantizedTable(PartTorch *torch, MlirOperation op);
MlirValue partEmbedQuantized(PartRewrite *r);

// These rules apply to any op that has a kernel.

typedef struct PartOperands {
  MlirValue at[PartMaxArguments];
} PartOperands;

PartOperands partOperandsOf(PartRewrite *r);
// Returns the index of the op's argument `name`, or -1.
int partPlaceOf(PartRewrite *r, const char *name);
// Marks the op of `piece`, which may be null, as a call of its kernel. Returns
// it.
MlirValue partMarkKernel(PartRewrite *r, MlirValue piece);
// Builds the op again, on `operands` unless that is null, for a rule that still
// needs its kernel. The copy is marked, and an op with the mark fails the rule.
MlirOperation partCallKernel(PartRewrite *r, const PartOperands *operands);
// Builds the op again on PartMaxArguments operands, of which at least one must
// be new. Results of dtype `from` become `to`.
MlirValue partRebuild(PartRewrite *r, const MlirValue *operands, PartDtype from,
                      PartDtype to);
// Casts the operands to dtypes that the kernel takes.
MlirValue partRecast(PartRewrite *r);
// Gives an elementwise op operands that its kernel promotes as PyTorch does.
MlirValue partPromoteOperands(PartRewrite *r);
// Brings constant numbers into the range of the dtype, as kernels check that.
MlirValue partFitNumbers(PartRewrite *r);

// Pieces

// These turn a tensor of rank zero into a vector, and back for the op's result.
MlirValue partAtenLift(PartRewrite *r, MlirValue tensor);
MlirValue partAtenUnlift(PartRewrite *r, MlirValue tensor);
MlirValue partAtenFullLike(PartRewrite *r, MlirValue tensor, MlirValue number,
                           PartDtype dtype);
// Returns whether the tensor is empty whatever its dynamic sizes are.
bool partAtenIsEmpty(PartRewrite *r, MlirValue tensor);
PartExtent partExtentAtLeastZero(PartRewrite *r, PartExtent size);

#endif

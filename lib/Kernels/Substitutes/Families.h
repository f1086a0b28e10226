// The substitutes of each op family. Each table ends with a zeroed row.
//
// A substitute comes before any kernel or decomposition, so one for an op that
// has a kernel must decline the forms that the kernel gets right.
#ifndef PART_KERNELS_SUBSTITUTES_FAMILIES_H
#define PART_KERNELS_SUBSTITUTES_FAMILIES_H

#include "Rewrite/Rules/Rules.h"

extern const PartRule partArithmeticSubstitutes[], partMovementSubstitutes[],
    partNormSubstitutes[], partOrderSubstitutes[], partQuantizedSubstitutes[],
    partWindowSubstitutes[];
// For ops on numbers alone, by their names less any namespace and overload.
extern const PartRule partNumberSubstitutes[];

// Reading a tensor gives a number of the tensor's kind, whatever the op's.
MlirValue partConvertThenRead(PartRewrite *r);

// Whether `op` dequantizes a table that only embeddings read. The rule is for
// those, and leaves it unused.
bool partIsQuantizedTable(PartTorch *torch, MlirOperation op);
MlirValue partEmbedQuantized(PartRewrite *r);

// Rules for any op that has a kernel.

// The op again, on PartMaxArguments operands, of which one must be new. Results
// of dtype `from` become `to`.
MlirValue partRebuild(PartRewrite *r, const MlirValue *operands, PartDtype from,
                      PartDtype to);
// Casts the operands to dtypes that the kernel takes.
MlirValue partRecast(PartRewrite *r);
// Gives an elementwise op operands that its kernel promotes as PyTorch does.
MlirValue partPromoteOperands(PartRewrite *r);
// Brings constant numbers into the range of the dtype, as kernels check that.
MlirValue partFitNumbers(PartRewrite *r);

// Pieces

// `count` items, `step` apart.
MlirValue partAtenStrided(PartRewrite *r, MlirValue tensor, int dim,
                          int64_t start, int64_t step, PartExtent count);
// Tensors of rank zero become vectors, and such a vector the op's result.
MlirValue partAtenLift(PartRewrite *r, MlirValue tensor);
MlirValue partAtenUnlift(PartRewrite *r, MlirValue tensor);
// A tensor of the shape of `tensor`.
MlirValue partAtenFullLike(PartRewrite *r, MlirValue tensor, MlirValue number,
                           PartDtype dtype);

#endif

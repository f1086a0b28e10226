// `optimize` makes these changes before it tries any op in another form. Each
// works on the ops under `function`, and leaves dead ops behind.
#ifndef PART_TRANSFORMS_OPTIMIZE_SIMPLIFY_H
#define PART_TRANSFORMS_OPTIMIZE_SIMPLIFY_H

#include "Torch/Semantics/Advisor.h"

// Puts together the ops that torch-mlir has taken apart.
void partJoinIdioms(const PartAdvisor *advisor, MlirOperation function);

// Gives the few ops of TOSA that converters write badly a form that is taken.
void partTryTosaForms(const PartAdvisor *advisor, MlirOperation function);

// Gives a view or an `expand` constants in place of computed sizes.
void partWriteConstantSizes(const PartAdvisor *advisor, MlirOperation function);
// Frees a refused op such as `new_zeros` from its operand, drops a scatter of
// nothing, and lowers the rank of a permute between views.
void partUseStaticShapes(const PartAdvisor *advisor, MlirOperation function);

void partFoldConstants(const PartAdvisor *advisor, MlirOperation function);
// Folds each batch norm into the convolution or linear before it.
void partFoldBatchNorms(const PartAdvisor *advisor, MlirOperation function);
// Puts dq and q ops around an op that merges tensors for a q, if the backend
// takes it only in that form.
void partCloseBrackets(const PartAdvisor *advisor, MlirOperation function);
// Makes ops compute in int32 where their values are proved to fit and the
// backend takes them only in that form. Returns whether it changed any.
bool partNarrowIntegers(const PartAdvisor *advisor, MlirOperation function);

// Makes all of these changes in turn, and erases the dead ops.
void partSimplify(const PartAdvisor *advisor, MlirOperation function);

#endif

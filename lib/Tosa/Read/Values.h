// Maps torch values to the tensors that stand for them. A number is a tensor of
// rank zero and of dtype int64, f64 or bool. Constants are read on demand. Like
// the builder, a reader refuses and returns something harmless if the op is not
// as it expects.
#ifndef PART_TOSA_READ_VALUES_H
#define PART_TOSA_READ_VALUES_H

#include "Tosa/Build/Builder.h"

PartTensor *partTosaOperand(PartLowering *lowering, MlirValue value);
// Returns the items of a list or tuple, with null for each `None`.
PartTensors partTosaOperands(PartLowering *lowering, MlirValue list);
// Returns null unless `value` is constant or has been defined.
PartTensor *partTosaFind(PartLowering *lowering, MlirValue value);
// Refuses a tensor whose shape or dtype contradicts the type of `value`. A
// dynamic size in that type may be static in `tensor`.
void partTosaDefine(PartLowering *lowering, MlirValue value,
                    PartTensor *tensor);
// Does what partTosaDefine does, unchecked. A null `tensor` forgets the value.
void partTosaBind(PartLowering *lowering, MlirValue value, PartTensor *tensor);
// Returns `tensor` with each size static or dynamic as in the type of `value`.
PartTensor *partTosaConform(PartTensor *tensor, MlirValue value);
PartTensor *partTosaList(PartLowering *lowering, PartTensors items);
// Adds an argument to `block` that stands for `value`. Its sizes are those of
// `like`, or those of the type of `value` if `like` is null.
PartTensor *partTosaAddArgument(PartLowering *lowering, MlirBlock block,
                                MlirValue value, const PartTensor *like);
// Returns the dtype of a tensor or number, before any narrowing.
PartDtype partTosaDtypeOf(PartLowering *lowering, MlirValue value);
// Lets calls find the functions of `module`.
void partTosaIndexFunctions(PartLowering *lowering, MlirOperation module);
// Makes the lowering skip `op`, whose results are defined by other means.
void partTosaSkip(PartLowering *lowering, MlirOperation op);

#endif

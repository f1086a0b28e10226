// Brings the types of a model that is in TOSA to what a device needs.
#ifndef PART_TRANSFORMS_SIZES_TOSATYPES_H
#define PART_TRANSFORMS_SIZES_TOSATYPES_H

#include "Torch/Dialect/Torch.h"

// Gives a builtin tensor argument another shape. Only TOSA's ops and casts to
// torch's tensors see it; any other op reads a cast to the old type.
void partResizeArgument(PartTorch *torch, MlirValue argument,
                        const PartInts *shape);

// Works out the sizes of the TOSA ops in `function`, up to what it returns. The
// caller updates the function's type.
PART_MUST_USE bool partInferTosaSizes(PartTorch *torch, MlirOperation function);

// Writes out each -1 in the shape of a static reshape or slice under `root`.
// The dialect has that shorthand, and the specification does not.
void partStateTosaShapes(PartTorch *torch, MlirOperation root);

#endif

// Constant tensors, and computing new ones while compiling.
#ifndef PART_XNNPACK_BUILD_CONSTANTS_H
#define PART_XNNPACK_BUILD_CONSTANTS_H

#include "Xnnpack/Build/Tensor.h"

// With room for its elements at `*outBytes`, which is null in a trial and after
// a failure.
PartXnnTensor *partXnnNewConstant(PartXnn *x, PartDtype dtype, PartInts shape,
                                  char **outBytes);
// Each element is `number`.
PartXnnTensor *partXnnFilled(PartXnn *x, PartDtype dtype, PartInts shape,
                             double number);

// `value`, with the elements of a constant tensor as they are held. The caller
// adds it to the graph.
PartXnnValue partXnnConstantValue(PartXnn *x, const PartXnnTensor *tensor,
                                  PartXnnValue value);
// A new resource of `count` bytes, which the caller fills in at `*outBytes`.
MlirAttribute partXnnNewResource(PartXnn *x, size_t count, char **outBytes);

// A constant's real values in row-major order, dequantized if need be. Null in
// a trial and after a failure.
float *partXnnFloatsOf(PartXnn *x, const PartXnnTensor *constant);
// `items` is what partXnnFloatsOf gave, and is not copied.
PartXnnTensor *partXnnFromFloats(PartXnn *x, PartDtype dtype, PartInts shape,
                                 const float *items);

#endif

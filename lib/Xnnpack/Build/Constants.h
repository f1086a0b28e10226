#ifndef PART_XNNPACK_BUILD_CONSTANTS_H
#define PART_XNNPACK_BUILD_CONSTANTS_H

#include "Xnnpack/Build/Tensor.h"

// Returns a constant with room for its elements at `*outBytes`. That pointer is
// null in a trial and after a failure.
PartXnnTensor *partXnnNewConstant(PartXnn *x, PartDtype dtype, PartInts shape,
                                  char **outBytes);
// Returns a constant whose every element is `number`.
PartXnnTensor *partXnnFilled(PartXnn *x, PartDtype dtype, PartInts shape,
                             double number);

// Returns `value` with the elements of a constant tensor, as they are held. The
// caller adds it to the graph.
PartXnnValue partXnnConstantValue(PartXnn *x, const PartXnnTensor *tensor,
                                  PartXnnValue value);
// Makes a resource of `count` bytes, which the caller fills in at `*outBytes`.
MlirAttribute partXnnNewResource(PartXnn *x, size_t count, char **outBytes);

// Returns a constant's real values in row-major order, dequantized if need be.
// Returns null in a trial and after a failure.
float *partXnnFloatsOf(PartXnn *x, const PartXnnTensor *constant);
// Makes a constant from what partXnnFloatsOf gave. f32 items are not copied.
PartXnnTensor *partXnnFromFloats(PartXnn *x, PartDtype dtype, PartInts shape,
                                 const float *items);

#endif

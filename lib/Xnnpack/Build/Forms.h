// These functions bring a tensor into the form that a node needs. None of them
// changes the tensor that it is given.
#ifndef PART_XNNPACK_BUILD_FORMS_H
#define PART_XNNPACK_BUILD_FORMS_H

#include "Xnnpack/Build/Constants.h"

// Returns whether the tensor is held as int8 with a single scale.
static inline bool partXnnHasOneScale(const PartXnnTensor *tensor) {
  return tensor->quant && !tensor->quant->channelScales &&
         tensor->quant->dtype == PartInt8;
}

// Returns a value with the dims of `tensor` in `order`. It holds integers if
// the tensor has one scale.
PartXnnValue *partXnnValueIn(PartXnn *x, const PartXnnTensor *tensor,
                             PartInts order);
// Returns a new value for one node to pack, or null if `constant` is null.
PartXnnValue *partXnnPackedFloats(PartXnn *x, const PartXnnTensor *constant,
                                  PartDtype dtype);
// Returns a new value that is reshaped to the same dims, of which one is
// dynamic.
PartXnnValue *partXnnWithDimsStated(PartXnn *x, PartXnnValue *value);
// Converts `value` to the type of `to`.
PartXnnValue *partXnnConverted(PartXnn *x, PartXnnValue *value,
                               PartXnnValue to);

// Returns the tensor, held as floats of `dtype`.
PartXnnTensor *partXnnAsFloat(PartXnn *x, const PartXnnTensor *tensor,
                              PartDtype dtype);
PartXnnTensor *partXnnPermute(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts order);
// With a second dynamic size, only sizes of one may come and go.
PartXnnTensor *partXnnReshape(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts shape);
// Adds leading dimensions of size one, up to `rank`.
PartXnnTensor *partXnnWithRank(PartXnn *x, const PartXnnTensor *tensor,
                               int rank);

#endif

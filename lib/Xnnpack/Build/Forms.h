// Bringing a tensor into the form that a node needs. None of these changes the
// tensor that it is given.
#ifndef PART_XNNPACK_BUILD_FORMS_H
#define PART_XNNPACK_BUILD_FORMS_H

#include "Xnnpack/Build/Constants.h"

// Whether it is held as int8, as an activation can be.
static inline bool partXnnHasOneScale(const PartXnnTensor *tensor) {
  return tensor->quant && !tensor->quant->channelScales &&
         tensor->quant->dtype == PartInt8;
}

// A value with the dims of `tensor` in `order`. It has integers if the tensor
// has one scale.
PartXnnValue *partXnnValueIn(PartXnn *x, const PartXnnTensor *tensor,
                             PartInts order);
// A new value for one node to pack. It is null if `constant` is.
PartXnnValue *partXnnPackedFloats(PartXnn *x, const PartXnnTensor *constant,
                                  PartDtype dtype);
// `value` in the type of `to`.
PartXnnValue *partXnnConverted(PartXnn *x, PartXnnValue *value,
                               PartXnnValue to);

// Held as floats of `dtype`.
PartXnnTensor *partXnnAsFloat(PartXnn *x, const PartXnnTensor *tensor,
                              PartDtype dtype);
PartXnnTensor *partXnnPermute(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts order);
// At most one size may be dynamic.
PartXnnTensor *partXnnReshape(PartXnn *x, const PartXnnTensor *tensor,
                              PartInts shape);
// With ones in front, up to `rank`.
PartXnnTensor *partXnnWithRank(PartXnn *x, const PartXnnTensor *tensor,
                               int rank);

#endif

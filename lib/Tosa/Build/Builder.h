// Builds TOSA ops, and checks each against the target as it is built.
//
// Failure is sticky. After the first refusal every function here does nothing
// and returns a placeholder, never null, so a lowering can be written as one
// expression and be checked once, at the end.
//
// Constants, transposes and reshapes are not built until an op reads them.
// That is how weights are rearranged once, and how transposes cancel.
#ifndef PART_TOSA_BUILD_BUILDER_H
#define PART_TOSA_BUILD_BUILDER_H

#include "Tosa/Build/Constants.h"

// These handle layout. Here and below, any dtype that the TOSA op takes works.

// Builds any pending ops of `tensor`. Returns its value, or null on failure.
MlirValue partTosaValue(PartTensor *tensor);
// Builds a transpose now, as the ops that suit the target.
MlirValue partTosaBuildTranspose(PartTensor *tensor, PartInts order);
void partTosaAddOperands(MlirOperationState *state, PartTensors tensors);
// Ends the current scope's block with an op called `name`.
void partTosaTerminate(PartLowering *lowering, const char *name,
                       PartTensors results);
// Dimension i of the result is dimension order[i] of `tensor`.
PartTensor *partTosaPermute(PartTensor *tensor, PartInts order);
PartTensor *partTosaMoveAxis(PartTensor *tensor, int from, int to);
PartTensor *partTosaReshape(PartTensor *tensor, PartInts shape);
// Adds leading dimensions of size one.
PartTensor *partTosaRaise(PartTensor *tensor, int rank);

// Replaces `tensors`, which have the same rank, by their forms in the layout
// that needs the fewest transposes. Axis i is then at result.items[i], and
// partTosaPermute by the result undoes that. `dtype` is the op's result dtype.
PartInts partTosaChooseLayout(size_t count, PartTensor **tensors,
                              PartDtype dtype);
// Reorders `values`, which has an item for each axis, into such a layout.
PartInts partTosaInLayout(PartInts values, PartInts layout);
// Broadcasts `shape` with that of `tensor`.
void partTosaBroadcastShape(PartInts *shape, const PartTensor *tensor);
// Builds `op` on up to three broadcast inputs, which precede its own operands.
PartTensor *partTosaElementwise(const PartTosaOp *op, PartDtype dtype,
                                size_t count, PartTensor *const *inputs);

// Movement

PartTensor *partTosaSlice(PartTensor *tensor, int axis, int64_t start,
                          int64_t size);
// Takes `size` elements that are `step` apart.
PartTensor *partTosaStride(PartTensor *tensor, int axis, int64_t start,
                           int64_t size, int64_t step);
// Skips empty tensors. If all are empty, it returns the first.
PartTensor *partTosaConcat(size_t count, PartTensor *const *tensors, int axis);
// Negative amounts crop. `value` is a constant with one element.
PartTensor *partTosaPad(PartTensor *tensor, PartInts before, PartInts after,
                        PartTensor *value);
PartTensor *partTosaPadAxis(PartTensor *tensor, int axis, int64_t before,
                            int64_t after, PartTensor *value);
PartTensor *partTosaTile(PartTensor *tensor, PartInts multiples);
PartTensor *partTosaExpand(PartTensor *tensor, PartInts shape);
PartTensor *partTosaReverse(PartTensor *tensor, int axis);
// Gathers [N,K,C] values by [N,W] indices, which gives [N,W,C].
PartTensor *partTosaGather(PartTensor *values, PartTensor *indices);
// Replaces `axis` by the dimensions of `indices`.
PartTensor *partTosaTake(PartTensor *tensor, int axis, PartTensor *indices);
// Builds a matrix now whose rows run along `axis`. Sizes must be static.
PartTensor *partTosaAsRows(PartTensor *tensor, int axis);
// Applies the tosa.reduce_* op `name` over `axis`, which is kept with size one.
PartTensor *partTosaReduce(const char *name, PartTensor *tensor, int axis);

// A size may be static or dynamic.

typedef struct PartTosaSize {
  int64_t known;
  MlirValue value; // a shape of rank one; null if the size is known
} PartTosaSize;

PartTosaSize partTosaSizeOf(PartTensor *tensor, int axis);
PartTosaSize partTosaLesserSize(PartLowering *lowering, PartTosaSize a,
                                PartTosaSize b);
PartTosaSize partTosaSubtractSizes(PartLowering *lowering, PartTosaSize a,
                                   PartTosaSize b);
PartTensor *partTosaSliceSymbolic(PartTensor *tensor, int axis,
                                  PartTosaSize start, PartTosaSize count);
// Reshapes to a shape with several dynamic sizes. Returns null unless they are
// those of `tensor`, in order, with the static sizes between only regrouped.
PartTensor *partTosaReshapeSymbolic(PartTensor *tensor, PartInts shape);

// Casts

// Returns the dtype that stores `dtype`. int64 becomes int32 if the target has
// no int64.
PartDtype partTosaStorage(const PartLowering *lowering, PartDtype dtype);
// Converts as PyTorch does, to the storage of `dtype`.
PartTensor *partTosaCast(PartTensor *tensor, PartDtype dtype);
// Builds a single tosa.cast, which rounds to the nearest integer and saturates.
PartTensor *partTosaRawCast(PartTensor *tensor, PartDtype dtype);

// These build elementwise ops, whose inputs must have the same dtype.

PartTensor *partTosaUnary(const char *name, PartTensor *x);
// Comparisons give bool. tosa.mul gets a shift of zero.
PartTensor *partTosaBinary(const char *name, PartTensor *a, PartTensor *b);
PartTensor *partTosaSelect(PartTensor *condition, PartTensor *a, PartTensor *b);
PartTensor *partTosaNegate(PartTensor *x);
// Rounds a float towards zero.
PartTensor *partTosaTruncate(PartTensor *x);
// Builds a tosa.clamp, which takes no int32. The bounds must fit the dtype.
PartTensor *partTosaClamp(PartTensor *x, double low, double high);

#endif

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

// Layout. Here and below, any dtype will do that the TOSA op takes.

// Builds what is pending. Null after a failure.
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

// Replaces `tensors`, which have one rank, by their forms in the layout that
// needs the fewest transposes. Axis i is then at result.items[i], and
// partTosaPermute by the result goes back. `dtype` is that of the op's result.
PartInts partTosaChooseLayout(size_t count, PartTensor **tensors,
                              PartDtype dtype);
// `values`, given for each axis, in the order of such a layout.
PartInts partTosaInLayout(PartInts values, PartInts layout);
// Broadcasts `shape` with that of `tensor`.
void partTosaBroadcastShape(PartInts *shape, const PartTensor *tensor);
// `op` on up to three broadcast inputs, which come before its own operands.
PartTensor *partTosaElementwise(const PartTosaOp *op, PartDtype dtype,
                                size_t count, PartTensor *const *inputs);

// Movement

PartTensor *partTosaSlice(PartTensor *tensor, int axis, int64_t start,
                          int64_t size);
// `size` elements, `step` apart.
PartTensor *partTosaStride(PartTensor *tensor, int axis, int64_t start,
                           int64_t size, int64_t step);
// Skips empty tensors. There must be another.
PartTensor *partTosaConcat(size_t count, PartTensor *const *tensors, int axis);
// Negative amounts crop. `value` is a constant with one element.
PartTensor *partTosaPad(PartTensor *tensor, PartInts before, PartInts after,
                        PartTensor *value);
PartTensor *partTosaPadAxis(PartTensor *tensor, int axis, int64_t before,
                            int64_t after, PartTensor *value);
PartTensor *partTosaTile(PartTensor *tensor, PartInts multiples);
PartTensor *partTosaExpand(PartTensor *tensor, PartInts shape);
PartTensor *partTosaReverse(PartTensor *tensor, int axis);
// [N,K,C] by [N,W] gives [N,W,C].
PartTensor *partTosaGather(PartTensor *values, PartTensor *indices);
// Replaces `axis` by the dimensions of `indices`.
PartTensor *partTosaTake(PartTensor *tensor, int axis, PartTensor *indices);
// A matrix, built now, whose rows run along `axis`. Sizes must be static.
PartTensor *partTosaAsRows(PartTensor *tensor, int axis);
// A tosa.reduce_* over `axis`, which keeps size one.
PartTensor *partTosaReduce(const char *name, PartTensor *tensor, int axis);

// Sizes that may be dynamic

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
// For a shape with several dynamic sizes. Null unless they are those of
// `tensor`, in order, and the static sizes between them are only regrouped.
PartTensor *partTosaReshapeSymbolic(PartTensor *tensor, PartInts shape);

// Casts

// The dtype that holds `dtype`: int32 for int64 where the target has none.
PartDtype partTosaStorage(const PartLowering *lowering, PartDtype dtype);
// Converts as PyTorch does, to the storage of `dtype`.
PartTensor *partTosaCast(PartTensor *tensor, PartDtype dtype);
// One tosa.cast, which rounds to the nearest integer and saturates.
PartTensor *partTosaRawCast(PartTensor *tensor, PartDtype dtype);

// Elementwise ops on inputs of one dtype.

PartTensor *partTosaUnary(const char *name, PartTensor *x);
// Comparisons give bool. tosa.mul gets a shift of zero.
PartTensor *partTosaBinary(const char *name, PartTensor *a, PartTensor *b);
PartTensor *partTosaSelect(PartTensor *condition, PartTensor *a, PartTensor *b);
PartTensor *partTosaNegate(PartTensor *x);
// Rounds a float towards zero.
PartTensor *partTosaTruncate(PartTensor *x);
// tosa.clamp, so not for int32. The bounds must be in the dtype's range.
PartTensor *partTosaClamp(PartTensor *x, double low, double high);

#endif

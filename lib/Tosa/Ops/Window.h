// Builds convolutions, pooling, resizing and matrix products for any dtype.
// Tensors go in and come out in PyTorch's layout. The functions read only the
// geometry from `lowering->op`, and none of its tensors.
#ifndef PART_TOSA_OPS_WINDOW_H
#define PART_TOSA_OPS_WINDOW_H

#include "Torch/Ops/Windows.h"
#include "Tosa/Read/Arguments.h"

// This callback turns an op's sums into its result, before anything moves them.
// Channels are last, and the first of them is channel `first` of the whole.
typedef struct PartFinish {
  PartTensor *(*run)(PartTensor *sums, int64_t first,
                     void *userData); // or null
  void *userData;
} PartFinish;

typedef struct PartConvolution {
  PartTensor *input, *weight;
  PartTensor *bias; // of dtype `sums`; may be null
  PartDtype sums;   // the dtype of the TOSA op's result
  int64_t inputZeroPoint, weightZeroPoint;
  PartFinish finish;
  // The reader fills in the rest.
  PartWindow window;
  int64_t groups;
  bool isTransposed;
} PartConvolution;

// Reads `convolution`, `conv1d` to `conv3d`, or `conv_transpose1d` to `3d`.
// `input` and `weight` must be set. Returns whether all is well.
bool partTosaReadConvolution(PartConvolution *convolution);
PartTensor *partTosaConvolve(const PartConvolution *convolution);
// Spreads the input out and flips the kernel, which leaves a plain convolution.
void partTosaUntranspose(PartConvolution *convolution);

// These lower the 1-D to 3-D forms of `avg_pool` and of the adaptive pools,
// with `input` in place of the op's own. An op on integers must have no
// `divisor_override`.
PartTensor *partTosaAveragePool(PartTensor *input, int64_t zeroPoint);
PartTensor *partTosaAdaptivePool(PartTensor *input, bool takesMax,
                                 int64_t zeroPoint);

// Lowers an `upsample` op, with `input` in place of the op's own. A bilinear
// resize of integers gives int32 or i48 sums that are too large by a factor,
// which is stored in `*outFactor` before `finish` runs.
PartTensor *partTosaResize(PartTensor *input, PartFinish finish,
                           int64_t *outFactor);

typedef struct PartProduct {
  PartTensor *a, *b; // as for `matmul`
  PartDtype sums;
  int64_t aZeroPoint, bZeroPoint;
  PartFinish finish; // gets a tensor of rank 3
} PartProduct;

PartTensor *partTosaMatMul(const PartProduct *product);

// These convert between [N,C,...] and [N,...,C].
static inline PartTensor *partTosaChannelsLast(PartTensor *x) {
  return partTosaMoveAxis(x, 1, x->rank - 1);
}

static inline PartTensor *partTosaChannelsFirst(PartTensor *x) {
  return partTosaMoveAxis(x, x->rank - 1, 1);
}

static inline PartTensor *partTosaFinish(PartFinish finish, PartTensor *sums,
                                         int64_t first) {
  return finish.run && !PART_FAILED(sums->lowering)
             ? finish.run(sums, first, finish.userData)
             : sums;
}

// These add or remove a dimension of size one.
PartTensor *partTosaUnsqueeze(PartTensor *x, int axis);
PartTensor *partTosaSqueeze(PartTensor *x, int axis);
// Puts `step - 1` copies of `value` between neighbouring elements along `axis`.
PartTensor *partTosaSpread(PartTensor *x, int axis, int64_t step,
                           PartTensor *value);

// Refuses a sum that could go up to `reach` if the dtype `sums`, int32 or i48,
// cannot hold that. TOSA leaves an overflow undefined.
void partTosaNeedRoom(PartLowering *lowering, PartDtype sums, double reach);
// Returns the `acc_type` attribute for inputs of `dtype`.
MlirAttribute partTosaAccumulator(PartLowering *lowering, PartDtype dtype);
// Returns the `pad` attribute of a window.
MlirAttribute partTosaPadding(PartLowering *lowering, const PartWindow *window);
// Moves the padding from `window` into `x`, which is [N,H,W,C].
PartTensor *partTosaPadWindow(PartTensor *x, PartWindow *window, double value);
// TOSA's windows must end exactly at the edge. This takes the excess off the
// padding of `window`, and then off `x`, whose channels are last. `*outShape`
// gets the shape of the result, with the channels of `x`.
PartTensor *partTosaFitWindow(PartTensor *x, PartWindow *window,
                              PartInts *outShape);

#endif

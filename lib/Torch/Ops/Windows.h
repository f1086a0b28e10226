// Decodes the geometry of convolutions and pools, and fails as in Call.h.
#ifndef PART_TORCH_OPS_WINDOWS_H
#define PART_TORCH_OPS_WINDOWS_H

#include "Torch/Ops/Call.h"

// Each list has one item for each spatial dimension.
typedef struct PartWindow {
  PartInts kernel, stride, dilation, before, after;
} PartWindow;

// Gives the distance from the window's first element to its last, inclusive.
static inline int64_t partWindowReach(const PartWindow *window, int axis) {
  return ((window->kernel.items[axis] - 1) * window->dilation.items[axis]) + 1;
}

typedef struct PartConv {
  // In a transposed convolution, the padding is cut from the result, and
  // `after` is reduced by `output_padding`.
  PartWindow window;
  int64_t groups;
  bool isTransposed;
} PartConv;

// Reads any convolution whose weight has the static shape `weight`.
PartConv partReadConv(PartCall *call, const PartInts *weight);
// Gives the result's size along `axis`, from the input's.
int64_t partConvSize(PartCall *call, const PartConv *conv, int axis,
                     int64_t size);

typedef struct PartPool {
  PartWindow window;
  bool roundsUp, countsPadding;
  int64_t divisor; // zero unless it overrides the count
} PartPool;

// Reads a max or average pool that is not adaptive.
PartPool partReadPool(PartCall *call);
int64_t partPoolSize(PartCall *call, const PartPool *pool, int axis,
                     int64_t size);

// Returns the number of spatial dimensions, such as 2 for avg_pool2d.
int partSpatialRank(PartTorch *torch, MlirOperation op);

// PyTorch has another kernel for nearest resizing where the result's height and
// width add up to at most this.
enum { PartSmallImage = 128 };

#endif

#include "Torch/Ops/Windows.h"

#include <inttypes.h>

int partSpatialRank(PartTorch *torch, MlirOperation op) {
  const char *key = partOpInfo(torch, op)->key;
  return strstr(key, "1d") ? 1 : strstr(key, "3d") ? 3 : 2;
}

PartConv partReadConv(PartCall *call, const PartInts *weight) {
  PartConv conv = {
      .groups = partGivenIntsFor(call, "groups", 1, 1, 1).items[0],
      .isTransposed =
          partGivenFlag(call, "transposed") ||
          strstr(partOpInfo(call->torch, call->op)->key, "conv_transpose")};
  PartWindow *w = &conv.window;
  for (int dim = 2; dim < weight->count; ++dim)
    partIntsPush(&w->kernel, weight->items[dim]);
  int count = w->kernel.count;
  MlirStringRef mode = partConstantString(partGiven(call, "padding"));
  w->stride = partGivenIntsFor(call, "stride", count, 1, 1);
  w->dilation = partGivenIntsFor(call, "dilation", count, 1, 1);
  w->before = w->after =
      partGivenIntsFor(call, mode.data ? "" : "padding", count, 0, 0);
  PartInts extra = partGivenIntsFor(call, "output_padding", count, 0, 0);
  for (int i = 0; i < count; ++i) {
    if (!PART_NEEDS(call,
                    w->kernel.items[i] > 0 && w->kernel.items[i] <= INT32_MAX,
                    PartReasonArgument,
                    "the kernel's size is not a constant from 1 to 2^31"))
      break;
    PART_NEEDS(call, !extra.items[i] || conv.isTransposed, PartReasonArgument,
               "`output_padding` is %" PRId64 ", and must be 0",
               extra.items[i]);
    w->after.items[i] -= extra.items[i];
    if (mode.data && partEquals(mode, "same")) {
      w->before.items[i] = (partWindowReach(w, i) - 1) / 2;
      w->after.items[i] = partWindowReach(w, i) / 2;
    }
  }
  return conv;
}

// Gives how far the window can move within the padded input.
static int64_t roomFor(PartCall *call, const PartWindow *w, int axis,
                       int64_t size, int64_t spare) {
  int64_t room = size + w->before.items[axis] + w->after.items[axis] -
                 partWindowReach(w, axis) + spare;
  return PART_NEEDS(call, room >= 0, PartReasonArgument,
                    "a window of %" PRId64 " with padding %" PRId64
                    " does not fit an input of %" PRId64,
                    partWindowReach(w, axis), w->before.items[axis], size)
             ? room
             : 0;
}

int64_t partConvSize(PartCall *call, const PartConv *conv, int axis,
                     int64_t size) {
  const PartWindow *w = &conv->window;
  int64_t stride = w->stride.items[axis];
  if (!PART_NEEDS(call, size <= INT32_MAX, PartReasonHardwareLimit,
                  "a size is 2^31 or more"))
    return 0;
  if (conv->isTransposed)
    return ((size - 1) * stride) + partWindowReach(w, axis) -
           w->before.items[axis] - w->after.items[axis];
  return (roomFor(call, w, axis, size, 0) / stride) + 1;
}

PartPool partReadPool(PartCall *call) {
  int count = partSpatialRank(call->torch, call->op);
  PartPool pool = {
      {.kernel = partGivenIntsFor(call, "kernel_size", count, 0, 1)},
      partGivenFlag(call, "ceil_mode"),
      partGivenFlag(call, "count_include_pad"),
      partGivenIntOr(call, "divisor_override", 0)};
  PartWindow *w = &pool.window;
  w->stride = partGivenInts(call, "stride").count
                  ? partGivenIntsFor(call, "stride", count, 1, 1)
                  : w->kernel;
  w->dilation = partGivenIntsFor(call, "dilation", count, 1, 1);
  w->before = w->after = partGivenIntsFor(call, "padding", count, 0, 0);
  return pool;
}

int64_t partPoolSize(PartCall *call, const PartPool *pool, int axis,
                     int64_t size) {
  const PartWindow *w = &pool->window;
  int64_t stride = w->stride.items[axis], padding = w->before.items[axis];
  int64_t last =
      roomFor(call, w, axis, size, pool->roundsUp ? stride - 1 : 0) / stride;
  PART_NEEDS(call, 2 * padding <= partWindowReach(w, axis), PartReasonArgument,
             "the padding of %" PRId64 " is more than half of the window",
             padding);
  // No window may start in the padding at the end.
  return last + (last * stride < size + padding);
}

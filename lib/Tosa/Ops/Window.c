// What convolution and pooling share.
#include "Tosa/Ops/Window.h"

#include "Tosa/Ops/Formula.h"

#include <inttypes.h>
#include <math.h>

PartTensor *partTosaUnsqueeze(PartTensor *x, int axis) {
  return partTosaReshape(
      x, partSplice(partTosaShape(x), axis, axis, PART_INTS(1)));
}

PartTensor *partTosaSqueeze(PartTensor *x, int axis) {
  return partTosaReshape(
      x, partSplice(partTosaShape(x), axis, axis + 1, (PartInts){0}));
}

PartTensor *partTosaSpread(PartTensor *x, int axis, int64_t step,
                           PartTensor *value) {
  PartInts shape = partTosaShape(x);
  if (step == 1 || PART_FAILED(x->lowering) || shape.items[axis] == 1)
    return x;
  x = partTosaReshape(
      x, PART_INTS(partProduct(shape.items, 0, axis + 1), 1,
                   partProduct(shape.items, axis + 1, shape.count)));
  shape.items[axis] *= step;
  x = partTosaReshape(partTosaPadAxis(x, 1, 0, step - 1, value), shape);
  return partTosaSlice(x, axis, 0, shape.items[axis] - step + 1);
}

void partTosaNeedRoom(PartLowering *l, PartDtype sums, double reach) {
  int bits = sums == PartInt48 ? 48 : 32;
  if (reach >= ldexp(1, bits - 1))
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "a sum could reach %.3g, and its accumulator has %d bits",
                   reach, bits);
}

MlirAttribute partTosaAccumulator(PartLowering *l, PartDtype dtype) {
  PartDtype sums = partIsFloat(dtype) ? PartFloat32 : PartInt32;
  if (dtype == PartInt48)
    sums = dtype;
  return mlirTypeAttrGet(partTosaElementType(l, sums));
}

MlirAttribute partTosaPadding(PartLowering *l, const PartWindow *window) {
  PartInts padding = {0};
  for (int i = 0; i < window->before.count; ++i) {
    partIntsPush(&padding, window->before.items[i]);
    partIntsPush(&padding, window->after.items[i]);
  }
  return partTosaArray(l, padding);
}

PartTensor *partTosaPadWindow(PartTensor *x, PartWindow *window, double value) {
  const int64_t *before = window->before.items, *after = window->after.items;
  x = partTosaPad(x, PART_INTS(0, before[0], before[1], 0),
                  PART_INTS(0, after[0], after[1], 0),
                  partTosaScalar(x->lowering, x->dtype, value));
  window->before = window->after = PART_INTS(0, 0);
  return x;
}

PartTensor *partTosaFitWindow(PartTensor *x, PartWindow *window,
                              PartInts *outShape) {
  PartLowering *l = x->lowering;
  *outShape = partTosaShape(x);
  for (int i = 0; i < window->kernel.count && !PART_FAILED(l); ++i) {
    int64_t size = x->sizes[i + 1], *after = &window->after.items[i];
    int64_t padded = window->before.items[i] + size + *after;
    int64_t reach =
        ((window->kernel.items[i] - 1) * window->dilation.items[i]) + 1;
    if (size < 0)
      return partTosaRefuse(l, PartReasonDynamicShape,
                            "only the batch size may be dynamic");
    if (padded < reach)
      return partTosaRefuse(l, PartReasonArgument,
                            "a window of %" PRId64
                            " does not fit an input of %" PRId64,
                            reach, padded);
    outShape->items[i + 1] = ((padded - reach) / window->stride.items[i]) + 1;
    *after -= (padded - reach) % window->stride.items[i];
    if (*after <= -size)
      return partTosaRefuse(l, PartReasonArgument,
                            "every window lies in the padding");
    if (*after < 0) {
      x = partTosaSlice(x, i + 1, 0, size + *after);
      *after = 0;
    }
  }
  return x;
}

void partTosaUntranspose(PartConvolution *c) {
  PartWindow *w = &c->window;
  PartTensor *zero = like(c->input, (double)c->inputZeroPoint);
  for (int i = 0; i < w->kernel.count; ++i) {
    int64_t reach = (w->kernel.items[i] - 1) * w->dilation.items[i];
    c->weight = partTosaReverse(c->weight, i + 2);
    c->input = partTosaSpread(c->input, i + 2, w->stride.items[i], zero);
    c->input = partTosaPadAxis(c->input, i + 2, reach, reach, zero);
    c->input = partTosaPadAxis(c->input, i + 2, -w->before.items[i],
                               -w->after.items[i], zero);
    w->stride.items[i] = 1;
    w->before.items[i] = w->after.items[i] = 0;
  }
  c->isTransposed = false;
}

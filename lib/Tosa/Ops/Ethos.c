// Here, unlike in the arguments of a PartConvolution, channels are last.
#include "Tosa/Ops/Ethos.h"

#include "Tosa/Ops/Formula.h"

enum { Height, Width };
// Past this dilation Vela splits a convolution, and it reads so many channels
// at once.
enum { NativeDilation = 2, ChannelBlock = 16 };

typedef PartTensor *(*Plain)(PartConvolution *c);

static PartTensor *inputOf(const PartConvolution *c) {
  return partTosaChannelsLast(c->input);
}

// If the input is padded with zeros, has the convolution do that.
static void absorbPadding(PartConvolution *c) {
  PartLowering *l = c->input->lowering;
  PartTensor *x = inputOf(c);
  MlirOperation pad = partDefiningOp(partTosaValue(x));
  if (partOpIs(pad, "tosa.reshape"))
    pad = partDefiningOp(partOperand(pad, 0));
  PartConstant value;
  if (!partOpIs(pad, "tosa.pad") ||
      !partTosaReadBuilt(l, partOperand(pad, 2), &value) ||
      partLoadInteger(value.dtype, value.bytes) != c->inputZeroPoint)
    return;
  PartTensor *inner = partTosaRaise(partTosaWrap(l, partOperand(pad, 0)), 4);
  PartInts amounts = partTosaReadShape(partOperand(pad, 1));
  while (amounts.count < 8)
    amounts = partSplice(amounts, 0, 0, PART_INTS(0, 0));
  for (intptr_t i = 0; i < 4; ++i) {
    int64_t added = amounts.items[2 * i] + amounts.items[(2 * i) + 1];
    if (inner->rank != 4 || inner->sizes[i] + added != x->sizes[i] ||
        (added && (i == 0 || i == 3)))
      return;
  }
  // Vela takes no window that lies wholly in the padding.
  PartWindow w = c->window;
  for (int i = 0; i < 2; ++i) {
    int64_t reach = (w.kernel.items[i] - 1) * w.dilation.items[i];
    w.before.items[i] += amounts.items[(2 * i) + 2];
    w.after.items[i] += amounts.items[(2 * i) + 3];
    if (w.before.items[i] > reach || w.after.items[i] > reach)
      return;
  }
  c->window = w;
  c->input = partTosaChannelsFirst(inner);
}

// A line of step d is an image of width d, with a step of one down its columns.
static PartTensor *undilate(PartConvolution *c, Plain plain) {
  PartWindow *w = &c->window;
  PartTensor *x = inputOf(c);
  int64_t step = w->dilation.items[Width], before = w->before.items[Width],
          after = w->after.items[Width];
  if (step <= NativeDilation || x->sizes[1] != 1 ||
      w->kernel.items[Height] != 1 || w->before.items[Height] ||
      w->after.items[Height] || w->stride.items[Width] != 1 ||
      x->sizes[2] % step || before % step || after % step)
    return NULL;
  c->input = partTosaChannelsFirst(partTosaReshape(
      x, PART_INTS(x->sizes[0], x->sizes[2] / step, step, x->sizes[3])));
  c->weight = partTosaMoveAxis(c->weight, 3, 2);
  *w = (PartWindow){PART_INTS(w->kernel.items[Width], 1), PART_INTS(1, 1),
                    PART_INTS(1, 1), PART_INTS(before / step, 0),
                    PART_INTS(after / step, 0)};
  PartTensor *y = plain(c);
  return partTosaReshape(
      y, PART_INTS(y->sizes[0], 1, y->sizes[1] * step, y->sizes[3]));
}

// With few channels, the pixels of one stride become the channels of one.
static void foldStride(PartConvolution *c) {
  PartWindow *w = &c->window;
  PartTensor *x = inputOf(c);
  int64_t step = w->stride.items[Width], width = x->sizes[2],
          depth = x->sizes[3], kernel = w->kernel.items[Width];
  if (c->groups > 1 || step == 1 || kernel == 1 ||
      step * depth > ChannelBlock || width % step ||
      w->dilation.items[Width] > 1 || !partTosaIsConstant(c->weight))
    return;
  int64_t before = (w->before.items[Width] + step - 1) / step,
          lead = (before * step) - w->before.items[Width];
  int64_t taps = (lead + kernel + step - 1) / step;
  int64_t count =
      ((w->before.items[Width] + width + w->after.items[Width] - kernel) /
       step) +
      1;
  PartTensor *old = partTosaChannelsLast(c->weight);
  PartTensor *weight = partTosaNewConstant(
      x->lowering, old->dtype,
      PART_INTS(old->sizes[0], old->sizes[1], taps, step * depth));
  for (int64_t i = 0, n = partTosaElements(weight), row = taps * step * depth;
       i < n; ++i) {
    int64_t at = (i % row) - (lead * depth);
    partTosaSetInteger(
        weight, i,
        at < 0 || at >= kernel * depth
            ? c->weightZeroPoint
            : partTosaIntegerAt(old, (i / row * kernel * depth) + at));
  }
  c->weight = partTosaChannelsFirst(weight);
  c->input = partTosaChannelsFirst(partTosaReshape(
      x, PART_INTS(x->sizes[0], x->sizes[1], width / step, step * depth)));
  w->kernel.items[Width] = taps;
  w->stride.items[Width] = 1;
  w->before.items[Width] = before;
  w->after.items[Width] = count - 1 + taps - before - (width / step);
}

// Windows that do not overlap: each pixel of the kernel is a product of its
// own.
static PartTensor *transposeByPixels(PartConvolution *c, Plain plain) {
  enum { MostPixels = 16 };
  const PartWindow *w = &c->window;
  const int64_t *kernel = w->kernel.items, *in = c->input->sizes;
  for (int i = 0; i < 2; ++i)
    if (kernel[i] != w->stride.items[i] || w->dilation.items[i] != 1 ||
        w->before.items[i] || w->after.items[i])
      return NULL;
  if (kernel[0] * kernel[1] > MostPixels)
    return NULL;
  PartTensor *rows[MostPixels], *pixels[MostPixels];
  for (int64_t i = 0; i < kernel[0]; ++i) {
    for (int64_t j = 0; j < kernel[1]; ++j) {
      PartConvolution one = *c;
      one.isTransposed = false;
      one.window.kernel = one.window.stride = PART_INTS(1, 1);
      one.weight = partTosaSlice(partTosaSlice(c->weight, 2, i, 1), 3, j, 1);
      pixels[j] = plain(&one);
    }
    rows[i] = partTosaConcat((size_t)kernel[1], pixels, 3);
  }
  return partTosaReshape(partTosaConcat((size_t)kernel[0], rows, 2),
                         PART_INTS(in[0], in[2] * kernel[0], in[3] * kernel[1],
                                   c->weight->sizes[0]));
}

// The U55 has strides of up to 3. Vela gets round that only for a plain,
// unpadded convolution.
static PartTensor *withSmallStride(PartConvolution *c, Plain plain) {
  PartWindow *w = &c->window;
  if (w->stride.items[Height] <= PartU55Stride &&
      w->stride.items[Width] <= PartU55Stride)
    return NULL;
  if (c->groups == 1 && partProduct(w->dilation.items, 0, 2) == 1 &&
      c->sums != PartInt48) {
    c->input = partTosaChannelsFirst(
        partTosaPadWindow(inputOf(c), w, (double)c->inputZeroPoint));
    return NULL;
  }
  PartInts skips = w->stride;
  for (int i = 0; i < 2; ++i) {
    for (w->stride.items[i] = PartU55Stride;
         skips.items[i] % w->stride.items[i];)
      --w->stride.items[i];
    skips.items[i] /= w->stride.items[i];
  }
  PartTensor *y = plain(c);
  for (int i = 0; i < 2 && !PART_FAILED(y->lowering); ++i)
    y = partTosaStride(y, i + 1, 0,
                       ((y->sizes[i + 1] - 1) / skips.items[i]) + 1,
                       skips.items[i]);
  return y;
}

static bool canTranspose(const PartConvolution *c) {
  const int64_t *stride = c->window.stride.items;
  return !partTosaAims(c->input->lowering, PartTosaU55) ||
         (stride[0] == stride[1] && stride[0] <= 2 && c->sums != PartInt48);
}

PartTensor *partTosaConvolveForEthos(PartConvolution *c, Plain plain) {
  PartLowering *l = c->input->lowering;
  bool tunes = partTosaAims(l, PartTosaEthos);
  PartTensor *y = NULL;
  if (PART_FAILED(l) || c->weight->rank != 4 || partIsFloat(c->sums) ||
      partTosaElements(c->input) <= 0)
    return NULL;
  if (c->isTransposed) {
    y = tunes ? transposeByPixels(c, plain) : NULL;
    if (y)
      return y;
    if (canTranspose(c) &&
        !(tunes && c->groups > 1 && c->weight->sizes[1] == 1))
      return NULL;
    partTosaUntranspose(c);
  } else if (tunes) {
    absorbPadding(c);
    y = undilate(c, plain);
    if (y)
      return y;
    foldStride(c);
  }
  return partTosaAims(l, PartTosaU55) && !PART_FAILED(l)
             ? withSmallStride(c, plain)
             : NULL;
}

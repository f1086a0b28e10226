// Pools and resizing.
#include "Xnnpack/Rows/Windows.h"

#include <math.h>

enum { AlignsCorners = 8 };

PartXnnTensor *partXnnImages(PartXnn *x, PartXnnTensor *tensor,
                             bool takesSequences) {
  if (takesSequences && tensor->shape.count == 3)
    return partXnnReshape(x, tensor,
                          partSplice(tensor->shape, 2, 2, PART_INTS(1)));
  PART_XNN_NEEDS(x, tensor->shape.count == 4, PartReasonRank,
                 "a tensor has rank %d, and XNNPACK takes a batch of images",
                 tensor->shape.count);
  return tensor;
}

PartXnnWindow partXnnWindowOf(const PartWindow *given) {
  PartXnnWindow window = {{1, 1}, {1, 1}, {1, 1}, {0}, {0}, {0}};
  for (int from = given->kernel.count - 1, i = Width; from >= 0 && i >= 0;
       --from, --i) {
    window.kernel[i] = given->kernel.items[from];
    window.stride[i] = given->stride.items[from];
    window.dilation[i] = given->dilation.items[from];
    window.before[i] = given->before.items[from];
    window.after[i] = given->after.items[from];
  }
  return window;
}

PartXnnNode partXnnWindowNode(PartXnnKind kind, const PartXnnWindow *w) {
  return PART_XNN_NODE(
      kind, PART_XNN_INT(w->before[Height]), PART_XNN_INT(w->after[Width]),
      PART_XNN_INT(w->after[Height]), PART_XNN_INT(w->before[Width]),
      PART_XNN_INT(w->kernel[Height]), PART_XNN_INT(w->kernel[Width]),
      PART_XNN_INT(w->stride[Height]), PART_XNN_INT(w->stride[Width]),
      PART_XNN_INT(w->dilation[Height]), PART_XNN_INT(w->dilation[Width]));
}

void partXnnAppendFields(PartXnnNode *node, PartXnnNode more) {
  for (size_t i = 0; i < more.count; ++i)
    node->fields[node->count++] = more.fields[i];
}

// Pools

// XNNPACK leaves its own padding out of an average, and misplaces it in a
// dilated window.
static PartXnnTensor *padFirst(PartXnn *x, PartXnnTensor *self,
                               PartXnnWindow *window, double fill) {
  PartPadding padding = {
      PART_INTS(0, 0, window->before[Height], window->before[Width]),
      PART_INTS(0, 0, window->after[Height], window->after[Width])};
  memset(window->before, 0, sizeof(window->before));
  memset(window->after, 0, sizeof(window->after));
  return partXnnPad(x, self, padding, fill);
}

static PartXnnTensor *pool(PartXnn *x) {
  PartXnnTensor *self = partXnnImages(x, partXnnOperand(x, 0), false);
  PartInts shape = partXnnResultShape(x);
  PartPool given = partReadPool(&x->call);
  PartXnnWindow window = partXnnWindowOf(&given.window);
  if (!PART_XNN_NEEDS(x, !given.divisor, PartReasonArgument,
                      "XNNPACK has no `divisor_override`"))
    return self;
  int64_t area = window.kernel[Height] * window.kernel[Width];
  bool isExact =
      !(area & (area - 1)) && !given.roundsUp &&
      (given.countsPadding || !(window.before[Height] || window.before[Width]));
  PART_XNN_NEEDS(
      x,
      x->detail != PartXnnAvgPool || isExact || !x->isTrial ||
          !partXnnMeetsFate(x, x->op, PartFateRounded),
      PartReasonArgument,
      "its result is rounded or compared later, and XNNPACK's average is "
      "exact only for a power of two");
  if (x->detail == PartXnnAvgPool ||
      (self->dtype == PartFloat16 && !self->quant))
    self = partXnnAsFloat(x, self, partXnnSumDtype(x, self->dtype));
  else if (!self->value)
    self = partXnnAsFloat(x, self, self->dtype);
  if (given.countsPadding && (window.before[Height] || window.before[Width]))
    self = padFirst(x, self, &window, 0);
  for (int i = 0; i < 2 && given.roundsUp; ++i) {
    if (self->shape.items[2 + i] < 1 || shape.items[2 + i] < 1) {
      // Otherwise PyTorch drops the last window for some sizes.
      PART_XNN_NEEDS(x,
                     given.window.before.items[i] + window.stride[i] <=
                         partWindowReach(&given.window, i),
                     PartReasonDynamicShape,
                     "`ceil_mode` needs a static height and width where the "
                     "stride and padding add up to more than the window");
      window.after[i] += window.stride[i] - 1;
      continue;
    }
    int64_t reach = ((shape.items[2 + i] - 1) * window.stride[i]) +
                    partWindowReach(&given.window, i);
    int64_t after = reach - self->shape.items[2 + i] - window.before[i];
    window.after[i] = after > 0 ? after : 0;
  }
  for (int i = 0; i < 2; ++i)
    if (window.dilation[i] > 1 && (window.before[i] || window.after[i]))
      self = padFirst(x, self, &window, -INFINITY);
  PartXnnNode node = partXnnWindowNode(x->detail, &window);
  partXnnAppendFields(
      &node, PART_XNN_NODE(
                 PartXnnNoKind,
                 PART_XNN_ID(partXnnValueIn(x, self, PART_XNN_CHANNELS_LAST))));
  return partXnnEmit(x, node,
                     (PartXnnOutput){self->dtype, .quant = self->quant}, shape,
                     PART_XNN_CHANNELS_LAST);
}

// Resizing

// Refuses unless the sizes alone say how the op samples.
static PartXnnTensor *resized(PartXnn *x, const PartInts *shape,
                              bool usesScales) {
  PartXnnTensor *self = partXnnImages(x, partXnnOperand(x, 0), false);
  MlirOperation scales =
      partListOp(partArgument(x->torch, x->op, "scale_factors"));
  for (int i = 0; i < 2 && !PART_FAILED(x); ++i) {
    double from = (double)self->shape.items[2 + i],
           to = (double)shape->items[2 + i], scale = to / from;
    PART_XNN_NEEDS(x, from > 0 && to > 0, PartReasonDynamicShape,
                   "it needs a static height and width");
    if (scales.ptr && usesScales)
      partConstantNumber(partOperand(scales, i), &scale);
    PART_XNN_NEEDS(x, scale * from == to || scale == to / from,
                   PartReasonArgument,
                   "a scale factor does not give a whole size");
  }
  return self;
}

static PartXnnTensor *bilinear(PartXnn *x) {
  PartInts shape = partXnnResultShape(x);
  bool aligns = partGivenNumber(&x->call, "align_corners", 0) != 0;
  PartXnnTensor *self =
      partXnnAsFloat(x, resized(x, &shape, !aligns),
                     partXnnSumDtype(x, partXnnResultDtype(x)));
  if (!PART_XNN_NEEDS(x, !aligns || (shape.items[2] > 1 && shape.items[3] > 1),
                      PartReasonArgument,
                      "XNNPACK aligns no corners of one row or column"))
    return self;
  PartXnnValue *input = partXnnValueIn(x, self, PART_XNN_CHANNELS_LAST);
  PartXnnNode node =
      PART_XNN_NODE(PartXnnResizeBilinear, PART_XNN_INT(shape.items[2]),
                    PART_XNN_INT(shape.items[3]), PART_XNN_ID(input));
  node.flags = aligns ? AlignsCorners : 0;
  return partXnnEmit(x, node, (PartXnnOutput){.dtype = self->dtype}, shape,
                     PART_XNN_CHANNELS_LAST);
}

// By whole factors, it is a broadcast.
static PartXnnTensor *nearest(PartXnn *x) {
  PartInts shape = partXnnResultShape(x);
  PartXnnTensor *self = resized(x, &shape, true);
  const int64_t *from = self->shape.items, *to = shape.items;
  if (PART_FAILED(x) ||
      !PART_XNN_NEEDS(x, to[2] % from[2] == 0 && to[3] % from[3] == 0,
                      PartReasonArgument,
                      "XNNPACK repeats elements only a whole number of times"))
    return self;
  PartXnnTensor *apart =
      partXnnReshape(x, partXnnPermute(x, self, PART_XNN_CHANNELS_LAST),
                     PART_INTS(from[0], from[2], 1, from[3], 1, from[1]));
  PartInts factors = PART_INTS(1, 1, to[2] / from[2], 1, to[3] / from[3], 1);
  apart = partXnnBinary(x, PartXnnMul, apart,
                        partXnnFilled(x, self->dtype, factors, 1));
  return partXnnPermute(
      x,
      partXnnReshape(x, apart,
                     partXnnPermuted(&shape, &PART_XNN_CHANNELS_LAST)),
      PART_INTS(0, 3, 1, 2));
}

const PartXnnRow partXnnWindowRows[] = {
    {"max_pool2d max_pool2d_with_indices", pool, PartXnnMaxPool},
    {"avg_pool2d", pool, PartXnnAvgPool},
    {"upsample_bilinear2d.vec", bilinear, 0},
    {"upsample_nearest2d.vec", nearest, 0},
    {0},
};

// Convolutions, pools and resizing, which work with the channels last.
#include "Torch/Ops/Windows.h"
#include "Xnnpack/Rows/Filters.h"

#define CHANNELS_LAST PART_INTS(0, 2, 3, 1)

enum { Height, Width, AlignsCorners = 8 };

typedef struct Window {
  int64_t kernel[2], stride[2], dilation[2], before[2], after[2];
  int64_t extra[2]; // at the end of a transposed convolution's result
} Window;

// A batch of images. One of sequences has a height of one.
static PartXnnTensor *images(PartXnn *x, PartXnnTensor *tensor,
                             bool takesSequences) {
  if (takesSequences && tensor->shape.count == 3)
    return partXnnReshape(x, tensor,
                          partSplice(tensor->shape, 2, 2, PART_INTS(1)));
  PART_XNN_NEEDS(x, tensor->shape.count == 4, PartReasonRank,
                 "a tensor has rank %d, and XNNPACK takes a batch of images",
                 tensor->shape.count);
  return tensor;
}

// A window over a sequence gets a height of one.
static Window onImages(const PartWindow *given) {
  Window window = {{1, 1}, {1, 1}, {1, 1}, {0}, {0}, {0}};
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

static PartXnnNode windowNode(PartXnnKind kind, const Window *w) {
  return PART_XNN_NODE(
      kind, PART_XNN_INT(w->before[Height]), PART_XNN_INT(w->after[Width]),
      PART_XNN_INT(w->after[Height]), PART_XNN_INT(w->before[Width]),
      PART_XNN_INT(w->kernel[Height]), PART_XNN_INT(w->kernel[Width]),
      PART_XNN_INT(w->stride[Height]), PART_XNN_INT(w->stride[Width]),
      PART_XNN_INT(w->dilation[Height]), PART_XNN_INT(w->dilation[Width]));
}

static void append(PartXnnNode *node, PartXnnNode more) {
  for (size_t i = 0; i < more.count; ++i)
    node->fields[node->count++] = more.fields[i];
}

// Convolutions

// From [in, out / groups, height, width] to [out, height, width, in / groups].
static PartXnnTensor *transposedFilter(PartXnn *x, PartXnnTensor *filter,
                                       int64_t groups) {
  const int64_t *sizes = filter->shape.items;
  if (groups == 1)
    return partXnnPermute(x, filter, PART_INTS(1, 2, 3, 0));
  PartInts apart =
      PART_INTS(groups, sizes[0] / groups, sizes[1], sizes[2], sizes[3]);
  PartInts shape =
      PART_INTS(groups * sizes[1], sizes[2], sizes[3], sizes[0] / groups);
  return partXnnReshape(x,
                        partXnnPermute(x, partXnnReshape(x, filter, apart),
                                       PART_INTS(0, 2, 3, 4, 1)),
                        shape);
}

// Adds one node, and sets `*outTail` to what that has taken in.
static PartXnnTensor *convolve(PartXnn *x, const PartXnnLayer *layer,
                               const Window *window, int64_t groups,
                               PartInts shape, PartXnnTail *outTail) {
  PartXnnLayerValues values = partXnnPrepareLayer(x, layer);
  PartXnnValue *input = partXnnLayerInput(
      x, &values, partXnnValueIn(x, values.input, CHANNELS_LAST));
  PartXnnNode node = windowNode(layer->kind, window);
  append(&node,
         PART_XNN_NODE(
             PartXnnNoKind, PART_XNN_INT(layer->input->shape.items[1] / groups),
             PART_XNN_INT(shape.items[1] / groups), PART_XNN_INT(groups),
             PART_XNN_INT(window->extra[Height]),
             PART_XNN_INT(window->extra[Width])));
  *outTail = values.tail;
  return partXnnEmit(x,
                     partXnnLayerNode(node, input, values.filter, values.bias),
                     values.tail.output, shape, CHANNELS_LAST);
}

static int64_t dividedUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Keeps every `step`-th tap along `axis`, from `first` on. Such taps reach to
// near both ends of the window, so less padding is mostly all that they need.
static void keepTaps(PartXnn *x, PartXnnLayer *layer, Window *w, int axis,
                     int64_t first, int64_t step) {
  int64_t count = dividedUp(w->kernel[axis] - first, step);
  w->before[axis] -= first * w->dilation[axis];
  w->after[axis] -=
      (w->kernel[axis] - 1 - first - ((count - 1) * step)) * w->dilation[axis];
  w->kernel[axis] = count;
  w->dilation[axis] *= step;
  PartPadding cuts = {{.count = 4}, {.count = 4}};
  cuts.before.items[2 + axis] = w->before[axis] < 0 ? w->before[axis] : 0;
  cuts.after.items[2 + axis] = w->after[axis] < 0 ? w->after[axis] : 0;
  w->before[axis] -= cuts.before.items[2 + axis];
  w->after[axis] -= cuts.after.items[2 + axis];
  layer->input = partXnnPad(x, layer->input, cuts, 0);
  layer->filter =
      partXnnStridedConstant(x, layer->filter, 1 + axis, first, step, count);
}

// The depthwise kernels of x86 and of Arm take at most 25 taps. With more,
// each channel would be a product with one column, so the taps are shared out.
static PartXnnTensor *depthwise(PartXnn *x, PartXnnLayer layer,
                                const Window *window, PartInts shape,
                                PartXnnTail *outTail) {
  enum { MostTaps = 25, MostPieces = 64, FewChannels = 4 };
  PartInts from = layer.input->shape;
  int64_t groups = from.items[1];
  int64_t steps[2] = {MostPieces + 1, 1};
  for (int64_t rows = MostTaps; rows; --rows) {
    int64_t down = dividedUp(window->kernel[Height], rows),
            across = dividedUp(window->kernel[Width], MostTaps / rows);
    if (down * across < steps[Height] * steps[Width])
      steps[Height] = down, steps[Width] = across;
  }
  int64_t count = steps[Height] * steps[Width];
  bool fits = count > 1 && count <= MostPieces && groups > FewChannels &&
              groups == shape.items[1];
  for (int i = 0; i < 2; ++i) { // nothing can be cut off a dynamic size
    int64_t cut = (steps[i] - 1) * window->dilation[i];
    fits &= from.items[2 + i] != PartDynamic ||
            (cut <= window->before[i] && cut <= window->after[i]);
  }
  if (!fits)
    return convolve(x, &layer, window, groups, shape, outTail);
  // The pieces are summed in floats.
  layer.mayFuse = false;
  layer.input =
      partXnnAsFloat(x, layer.input, partXnnSumDtype(x, layer.input->dtype));
  PartXnnTensor *sum = NULL;
  for (int64_t i = 0; i < count && !PART_FAILED(x); ++i, layer.bias = NULL) {
    PartXnnLayer piece = layer;
    Window part = *window;
    keepTaps(x, &piece, &part, Height, i / steps[Width], steps[Height]);
    keepTaps(x, &piece, &part, Width, i % steps[Width], steps[Width]);
    PartXnnTensor *term = convolve(x, &piece, &part, groups, shape, outTail);
    sum = sum ? partXnnBinary(x, PartXnnAdd, sum, term) : term;
  }
  return sum ? sum : layer.input;
}

static PartXnnTensor *convolution(PartXnn *x) {
  PartInts shape = partXnnResultShape(x);
  PartXnnTensor *filter = partXnnWeight(x, "weight");
  if (!PART_XNN_NEEDS(x, filter && filter->shape.count == shape.count,
                      PartReasonRank, "its input has no batch"))
    return NULL;
  PartConv conv = partReadConv(&x->call, &filter->shape);
  bool isSequence = shape.count == 3, isTransposed = conv.isTransposed;
  filter = images(x, filter, true);
  PartXnnLayer layer = {PartXnnConv, images(x, partXnnOperand(x, 0), true),
                        .bias = partXnnWeight(x, "bias"),
                        .result = partResult(x->op, 0), .mayFuse = true};
  Window window = onImages(&conv.window);
  int64_t groups = conv.groups;
  int64_t inputs = layer.input->shape.items[1], outputs = shape.items[1];
  const int64_t *sizes = filter->shape.items;
  if (!PART_XNN_NEEDS(
          x,
          inputs > 0 && sizes[0] % groups == 0 &&
              sizes[0] == (isTransposed ? inputs : outputs) &&
              sizes[1] * groups == (isTransposed ? outputs : inputs) &&
              (!layer.bias ||
               partSameShape(&layer.bias->shape, &PART_INTS(outputs))),
          PartReasonArgument, "its channels are not known to fit its weights"))
    return NULL;
  for (int i = isSequence; i < 2 && isTransposed; ++i) {
    window.extra[i] = window.before[i] - window.after[i];
    window.after[i] = window.before[i];
    PART_XNN_NEEDS(x, window.extra[i] < window.stride[i], PartReasonArgument,
                   "`output_padding` is not below the stride");
  }
  if (isTransposed) {
    layer.kind = PartXnnConvTranspose;
    layer.filter = transposedFilter(x, filter, groups);
  } else if (groups == inputs && groups > 1 &&
             !layer.input->isQuantizedAtRunTime) {
    layer.kind = PartXnnDepthwiseConv;
    layer.channelAxis = 3;
    layer.filter = partXnnPermute(x, filter, PART_INTS(1, 2, 3, 0));
  } else {
    layer.filter = partXnnPermute(x, filter, CHANNELS_LAST);
  }

  PartInts image = isSequence ? partSplice(shape, 2, 2, PART_INTS(1)) : shape;
  PartXnnTail tail = {.last = layer.result};
  PartXnnTensor *result =
      layer.kind == PartXnnDepthwiseConv
          ? depthwise(x, layer, &window, image, &tail)
          : convolve(x, &layer, &window, groups, image, &tail);
  return partXnnFinish(x, &tail,
                       isSequence ? partXnnReshape(x, result, shape) : result);
}

// Pools

// XNNPACK leaves its own padding out of an average, so zeros that count are
// added first.
static PartXnnTensor *padWithZeros(PartXnn *x, PartXnnTensor *self,
                                   Window *window) {
  PartPadding padding = {
      PART_INTS(0, 0, window->before[Height], window->before[Width]),
      PART_INTS(0, 0, window->after[Height], window->after[Width])};
  memset(window->before, 0, sizeof(window->before));
  memset(window->after, 0, sizeof(window->after));
  return partXnnPad(x, self, padding, 0);
}

static PartXnnTensor *pool(PartXnn *x) {
  PartXnnTensor *self = images(x, partXnnOperand(x, 0), false);
  PartInts shape = partXnnResultShape(x);
  PartPool given = partReadPool(&x->call);
  Window window = onImages(&given.window);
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
    self = padWithZeros(x, self, &window);
  for (int i = 0; i < 2 && given.roundsUp; ++i) {
    PART_XNN_NEEDS(x, self->shape.items[2 + i] > 0 && shape.items[2 + i] > 0,
                   PartReasonDynamicShape,
                   "`ceil_mode` needs a static height and width");
    int64_t reach = ((shape.items[2 + i] - 1) * window.stride[i]) +
                    partWindowReach(&given.window, i);
    int64_t after = reach - self->shape.items[2 + i] - window.before[i];
    window.after[i] = after > 0 ? after : 0;
  }
  for (int i = 0; i < 2; ++i)
    PART_XNN_NEEDS(
        x, window.dilation[i] == 1 || !(window.before[i] || window.after[i]),
        PartReasonArgument,
        "XNNPACK reads the wrong elements where a pool is both dilated and "
        "padded");
  PartXnnNode node = windowNode(x->detail, &window);
  append(&node,
         PART_XNN_NODE(PartXnnNoKind,
                       PART_XNN_ID(partXnnValueIn(x, self, CHANNELS_LAST))));
  return partXnnEmit(x, node,
                     (PartXnnOutput){self->dtype, .quant = self->quant}, shape,
                     CHANNELS_LAST);
}

// Resizing

// Refuses unless the sizes alone say how the op samples.
static PartXnnTensor *resized(PartXnn *x, const PartInts *shape,
                              bool usesScales) {
  PartXnnTensor *self = images(x, partXnnOperand(x, 0), false);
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
  PartXnnValue *input = partXnnValueIn(x, self, CHANNELS_LAST);
  PartXnnNode node =
      PART_XNN_NODE(PartXnnResizeBilinear, PART_XNN_INT(shape.items[2]),
                    PART_XNN_INT(shape.items[3]), PART_XNN_ID(input));
  node.flags = aligns ? AlignsCorners : 0;
  return partXnnEmit(x, node, (PartXnnOutput){.dtype = self->dtype}, shape,
                     CHANNELS_LAST);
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
      partXnnReshape(x, partXnnPermute(x, self, CHANNELS_LAST),
                     PART_INTS(from[0], from[2], 1, from[3], 1, from[1]));
  PartInts factors = PART_INTS(1, 1, to[2] / from[2], 1, to[3] / from[3], 1);
  apart = partXnnBinary(x, PartXnnMul, apart,
                        partXnnFilled(x, self->dtype, factors, 1));
  return partXnnPermute(
      x, partXnnReshape(x, apart, partXnnPermuted(&shape, &CHANNELS_LAST)),
      PART_INTS(0, 3, 1, 2));
}

const PartXnnRow partXnnWindowRows[] = {
    {"convolution conv1d conv2d", convolution, 0},
    {"max_pool2d max_pool2d_with_indices", pool, PartXnnMaxPool},
    {"avg_pool2d", pool, PartXnnAvgPool},
    {"upsample_bilinear2d.vec", bilinear, 0},
    {"upsample_nearest2d.vec", nearest, 0},
    {0},
};

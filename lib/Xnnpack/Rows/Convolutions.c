// Convolutions, in the forms that XNNPACK has fast kernels for.
#include "Xnnpack/Rows/Filters.h"
#include "Xnnpack/Rows/Windows.h"

// Up to this many, the depthwise kernels are no faster than the others.
enum { FewChannels = 4 };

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
                               const PartXnnWindow *window, int64_t groups,
                               PartInts shape, PartXnnTail *outTail) {
  PartXnnLayerValues values = partXnnPrepareLayer(x, layer);
  PartXnnValue *input = partXnnLayerInput(
      x, &values, partXnnValueIn(x, values.input, PART_XNN_CHANNELS_LAST));
  PartXnnNode node = partXnnWindowNode(layer->kind, window);
  partXnnAppendFields(
      &node,
      PART_XNN_NODE(PartXnnNoKind,
                    PART_XNN_INT(layer->input->shape.items[1] / groups),
                    PART_XNN_INT(shape.items[1] / groups), PART_XNN_INT(groups),
                    PART_XNN_INT(window->extra[Height]),
                    PART_XNN_INT(window->extra[Width])));
  *outTail = values.tail;
  return partXnnEmit(x,
                     partXnnLayerNode(node, input, values.filter, values.bias),
                     values.tail.output, shape, PART_XNN_CHANNELS_LAST);
}

static int64_t dividedUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Keeps every `step`-th tap along `axis`, from `first` on. Such taps reach to
// near both ends of the window, so less padding is mostly all that they need.
static void keepTaps(PartXnn *x, PartXnnLayer *layer, PartXnnWindow *w,
                     int axis, int64_t first, int64_t step) {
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
                                const PartXnnWindow *window, PartInts shape,
                                PartXnnTail *outTail) {
  enum { MostTaps = 25, MostPieces = 64 };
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
    PartXnnWindow part = *window;
    keepTaps(x, &piece, &part, Height, i / steps[Width], steps[Height]);
    keepTaps(x, &piece, &part, Width, i % steps[Width], steps[Width]);
    PartXnnTensor *term = convolve(x, &piece, &part, groups, shape, outTail);
    sum = sum ? partXnnBinary(x, PartXnnAdd, sum, term) : term;
  }
  return sum ? sum : layer.input;
}

// XNNPACK has no depthwise kernel for a transposed convolution. With zeros
// between the pixels, it is a plain one whose filter is turned round. Returns
// false, and changes nothing, where that does not pay.
static bool spreadOut(PartXnn *x, PartXnnLayer *layer, PartXnnWindow *w,
                      PartXnnTensor *filter) {
  enum { MostTaps = 64 };
  const int64_t *from = layer->input->shape.items;
  int64_t taps = w->kernel[Height] * w->kernel[Width], channels = from[1];
  PartXnnWindow plain = *w;
  bool fits = taps <= MostTaps && channels > FewChannels && !filter->quant &&
              !layer->input->quant && !layer->input->isQuantizedAtRunTime &&
              filter->shape.items[0] * filter->shape.items[1] == channels &&
              partXnnDynamicCount(&layer->input->shape) <= 1;
  for (int i = 0; i < 2; ++i) {
    plain.before[i] = ((w->kernel[i] - 1) * w->dilation[i]) - w->before[i];
    plain.after[i] = plain.before[i] + w->extra[i] - (w->stride[i] - 1);
    plain.stride[i] = 1, plain.extra[i] = 0;
    fits &= plain.after[i] >= 0;
  }
  if (!fits)
    return false;
  PartXnnTensor *apart =
      partXnnReshape(x, partXnnPermute(x, layer->input, PART_XNN_CHANNELS_LAST),
                     PART_INTS(from[0], from[2], 1, from[3], 1, channels));
  PartPadding zeros = {
      {.count = 6},
      PART_INTS(0, 0, w->stride[Height] - 1, 0, w->stride[Width] - 1, 0)};
  PartInts shape = PART_INTS(from[0], 0, 0, channels);
  for (int i = 0; i < 2; ++i)
    shape.items[1 + i] =
        from[2 + i] == PartDynamic ? PartDynamic : from[2 + i] * w->stride[i];
  layer->input = partXnnPermute(
      x, partXnnReshape(x, partXnnPad(x, apart, zeros, 0), shape),
      PART_INTS(0, 3, 1, 2));
  const float *given = partXnnFloatsOf(x, filter);
  float *turned =
      given ? PART_NEW(&x->arena, float, (size_t)(taps * channels)) : NULL;
  for (int64_t i = 0; given && i < taps * channels; ++i)
    turned[i] = given[(i - (i % taps)) + (taps - 1 - (i % taps))];
  layer->filter = partXnnFromFloats(x, filter->dtype, filter->shape, turned);
  *w = plain;
  return true;
}

static PartXnnTensor *convolution(PartXnn *x) {
  PartInts shape = partXnnResultShape(x);
  PartXnnTensor *filter = partXnnWeight(x, "weight");
  if (!PART_XNN_NEEDS(x, filter && filter->shape.count == shape.count,
                      PartReasonRank, "its input has no batch"))
    return NULL;
  PartConv conv = partReadConv(&x->call, &filter->shape);
  bool isSequence = shape.count == 3, isTransposed = conv.isTransposed;
  filter = partXnnImages(x, filter, true);
  PartXnnLayer layer = {PartXnnConv,
                        partXnnImages(x, partXnnOperand(x, 0), true),
                        .bias = partXnnWeight(x, "bias"),
                        .result = partResult(x->op, 0), .mayFuse = true};
  PartXnnWindow window = partXnnWindowOf(&conv.window);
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
  if (isTransposed && groups == inputs &&
      spreadOut(x, &layer, &window, filter)) {
    isTransposed = false;
    filter = layer.filter;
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
    layer.filter = partXnnPermute(x, filter, PART_XNN_CHANNELS_LAST);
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

const PartXnnRow partXnnConvolutionRows[] = {
    {"convolution conv1d conv2d", convolution, 0},
    {0},
};

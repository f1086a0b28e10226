// Convolutions, with the batch norm that follows one folded in.
#include "Tosa/Ops/Ethos.h"
#include "Tosa/Ops/Formula.h"

// Each group becomes an op of its own.
enum { MaxGroups = 4096 };

bool partTosaReadConvolution(PartConvolution *c) {
  PartLowering *l = c->input->lowering;
  const PartTensor *weight = c->weight;
  if (!partTosaNeedRank(weight, 3, 5) ||
      !partTosaNeedRank(c->input, weight->rank - 1, weight->rank))
    return false;
  int count = weight->rank - 2;
  PartInts shape = partTosaShape(weight);
  PartConv conv = partReadConv(&l->call, &shape);
  c->window = conv.window;
  c->groups = conv.groups;
  c->isTransposed = conv.isTransposed;
  int64_t channels = c->input->sizes[c->input->rank - count - 1];
  if (partTosaElements(weight) < 0 || weight->sizes[0] % c->groups ||
      channels !=
          (c->isTransposed ? weight->sizes[0] : weight->sizes[1] * c->groups))
    partTosaRefuse(l, PartReasonArgument,
                   "a weight of shape %s does not fit %" PRId64
                   " channels in %" PRId64 " groups",
                   partTosaIntsText(l, partTosaShape(weight)), channels,
                   c->groups);
  return !PART_FAILED(l);
}

static int64_t outputChannels(const PartConvolution *c) {
  return c->isTransposed ? c->weight->sizes[1] * c->groups
                         : c->weight->sizes[0];
}

static void prepend(PartInts *ints, int64_t item) {
  memmove(ints->items + 1, ints->items, ints->count++ * sizeof item);
  ints->items[0] = item;
}

// A 1-D convolution is a 2-D one of height one.
static void addHeight(PartConvolution *c) {
  c->input = partTosaUnsqueeze(c->input, 2);
  c->weight = partTosaUnsqueeze(c->weight, 2);
  prepend(&c->window.kernel, 1);
  prepend(&c->window.stride, 1);
  prepend(&c->window.dilation, 1);
  prepend(&c->window.before, 0);
  prepend(&c->window.after, 0);
}

// From [in, out / groups, ...] to [out, in / groups, ...].
static PartTensor *swapChannels(PartTensor *weight, int64_t groups) {
  PartInts shape = partTosaShape(weight);
  int64_t in = shape.items[0] / groups, out = shape.items[1];
  weight = partTosaReshape(
      weight,
      PART_INTS(groups, in, out, partProduct(shape.items, 2, shape.count)));
  shape.items[0] = groups * out;
  shape.items[1] = in;
  return partTosaReshape(partTosaMoveAxis(weight, 2, 1), shape);
}

// Turns the padding into TOSA's, which is added to the result.
static PartInts fitTransposed(const PartTensor *x, PartWindow *w) {
  PartLowering *l = x->lowering;
  PartInts shape = partTosaShape(x);
  if (w->kernel.count != 2)
    partTosaRefuse(l, PartReasonRank,
                   "a transposed weight has rank 5, and TOSA allows at most 4");
  for (int i = 0; i < w->kernel.count; ++i) {
    if (w->dilation.items[i] != 1)
      partTosaRefuse(l, PartReasonArgument,
                     "`dilation` is %" PRId64 ", and must be 1 if transposed",
                     w->dilation.items[i]);
    if (w->before.items[i] >= w->kernel.items[i])
      partTosaRefuse(l, PartReasonArgument,
                     "`padding` is %" PRId64
                     ", and must be below the kernel size %" PRId64,
                     w->before.items[i], w->kernel.items[i]);
    if (shape.items[i + 1] < 0)
      partTosaRefuse(l, PartReasonDynamicShape,
                     "only the batch size may be dynamic");
    w->before.items[i] = -w->before.items[i];
    w->after.items[i] = -w->after.items[i];
    shape.items[i + 1] = ((shape.items[i + 1] - 1) * w->stride.items[i]) +
                         w->kernel.items[i] + w->before.items[i] +
                         w->after.items[i];
  }
  return shape;
}

// One TOSA op, for `count` output channels from `first` on. `x` and `weight`
// are in TOSA's layouts.
static PartTensor *convolveGroup(const PartConvolution *c, const char *name,
                                 PartTensor *x, PartTensor *weight,
                                 PartInts shape, int64_t first) {
  PartLowering *l = x->lowering;
  int64_t count = shape.items[shape.count - 1];
  PartTosaOp op = {
      name, .attributes = {{"acc_type", partTosaAccumulator(l, c->sums)},
                           {c->isTransposed ? "out_pad" : "pad",
                            partTosaPadding(l, &c->window)},
                           {"stride", partTosaArray(l, c->window.stride)},
                           {c->isTransposed ? NULL : "dilation",
                            partTosaArray(l, c->window.dilation)}}};
  op.operands[0] = partTosaValue(x);
  op.operands[1] = partTosaValue(weight);
  if (c->bias)
    op.operands[2] = partTosaValue(partTosaSlice(c->bias, 0, first, count));
  else if (c->sums == PartInt48)
    op.operands[2] = partTosaZeroPoint(l, c->sums, 0);
  else
    op.operands[2] =
        partTosaValue(partTosaSplat(l, c->sums, PART_INTS(count), 0));
  op.operands[3] = partTosaZeroPoint(l, x->dtype, c->inputZeroPoint);
  op.operands[4] = partTosaZeroPoint(l, weight->dtype, c->weightZeroPoint);
  return partTosaFinish(c->finish, partTosaEmit(l, c->sums, shape, &op), first);
}

// The input has a batch and two or three spatial dimensions, and the weight is
// [out, in / groups, ...].
static PartTensor *convolveGroups(PartConvolution *c) {
  PartLowering *l = c->input->lowering;
  PartTensor *x = partTosaChannelsLast(c->input);
  PartInts shape = {0};
  if (c->isTransposed)
    shape = fitTransposed(x, &c->window);
  else
    x = partTosaFitWindow(x, &c->window, &shape);
  if (PART_FAILED(l))
    return x;
  int last = shape.count - 1;
  const int64_t *sizes = c->weight->sizes;
  int64_t out = sizes[0] / c->groups, in = sizes[1];
  if (c->groups > 1 && in == 1 && last == 3 && !c->isTransposed) {
    PartTensor *weight = partTosaReshape(
        c->weight, PART_INTS(c->groups, out, sizes[2], sizes[3]));
    shape.items[last] = sizes[0];
    return convolveGroup(c, "tosa.depthwise_conv2d", x,
                         partTosaPermute(weight, PART_INTS(2, 3, 0, 1)), shape,
                         0);
  }
  if (c->groups > MaxGroups)
    return partTosaRefuse(l, PartReasonHardwareLimit,
                          "it has %" PRId64
                          " groups, and at most %d are lowered",
                          c->groups, MaxGroups);
  const char *name = c->isTransposed ? "tosa.transpose_conv2d"
                     : last == 3     ? "tosa.conv2d"
                                     : "tosa.conv3d";
  PartTensor *weight = partTosaChannelsLast(c->weight);
  PartTensor **parts = PART_NEW(&l->arena, PartTensor *, (size_t)c->groups);
  shape.items[last] = out;
  for (int64_t i = 0; i < c->groups; ++i) {
    PartTensor *part = c->groups > 1 ? partTosaSlice(x, last, i * in, in) : x;
    parts[i] = convolveGroup(
        c, name, part, partTosaSlice(weight, 0, i * out, out), shape, i * out);
  }
  return partTosaConcat((size_t)c->groups, parts, last);
}

PartTensor *partTosaConvolve(const PartConvolution *convolution) {
  PartConvolution c = *convolution;
  PartLowering *l = c.input->lowering;
  if (c.bias && partTosaElements(c.bias) != outputChannels(&c))
    partTosaRefuse(l, PartReasonArgument,
                   "a bias of %" PRId64 " does not fit %" PRId64 " channels",
                   partTosaElements(c.bias), outputChannels(&c));
  if (PART_FAILED(l) || (c.bias && !partTosaNeedRank(c.bias, 1, 1)))
    return partTosaPlaceholder(l);
  bool hasBatch = c.input->rank == c.weight->rank;
  bool hasHeight = c.weight->rank > 3;
  c.input = partTosaRaise(c.input, c.weight->rank);
  if (!hasHeight)
    addHeight(&c);
  if (c.isTransposed && !PART_FAILED(l))
    c.weight = swapChannels(c.weight, c.groups);
  PartTensor *y = partTosaAims(l, PartTosaU55 | PartTosaEthos)
                      ? partTosaConvolveForEthos(&c, convolveGroups)
                      : NULL;
  y = partTosaChannelsFirst(y ? y : convolveGroups(&c));
  y = hasHeight ? y : partTosaSqueeze(y, 2);
  return hasBatch ? y : partTosaSqueeze(y, 0);
}

static PartTensor *lowerConvolution(PartLowering *l) {
  PartConvolution c = {.input = partTosaInput(l, 0)};
  c.weight = partTosaInput(l, 1);
  c.bias = partGiven(&l->call, "bias").ptr ? partTosaInput(l, 2) : NULL;
  c.sums = c.input->dtype;
  if (!partIsFloat(c.sums) || c.weight->dtype != c.sums ||
      (c.bias && c.bias->dtype != c.sums))
    return partTosaRefuse(l, PartReasonDtype,
                          "the input is %s and the weight is %s; they and the "
                          "bias must be floats of one dtype",
                          partDtypeInfo(c.sums)->name,
                          partDtypeInfo(c.weight->dtype)->name);
  return partTosaReadConvolution(&c) ? partTosaConvolve(&c) : c.input;
}

const PartTosaRow partConvolutionRows[] = {
    {"convolution _convolution", PartRowFloat | PartRowDynamic,
     lowerConvolution,
     .condition = "no output padding unless transposed; if transposed, as for "
                  "`conv_transpose2d`"},
    {"conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding",
     PartRowFloat | PartRowDynamic, .lower = lowerConvolution},
    {"conv_transpose1d conv_transpose2d.input", PartRowFloat | PartRowDynamic,
     lowerConvolution,
     .condition = "dilation 1; padding below the kernel size"},
    {0},
};

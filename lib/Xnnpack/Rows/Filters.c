#include "Xnnpack/Rows/Filters.h"

#include "Torch/Semantics/Gather.h"

#include <math.h>

enum { GroupMultiple = 32, Int4Zero = 8 };

static int64_t channelsOf(const PartXnnLayer *layer) {
  return layer->filter->shape.items[layer->channelAxis];
}

static bool isInt4(const PartXnnTensor *filter) {
  return filter->quant->low >= -Int4Zero && filter->quant->high < Int4Zero;
}

// Whether the filter has symmetric integers, with scales by output channel.
static bool isIntegerFilter(const PartXnnLayer *layer) {
  const PartXnnTensor *filter = layer->filter;
  const PartQuantization *quant = filter->quant;
  if (!quant || quant->dtype != PartInt8 || quant->zeroPoint ||
      quant->channelZeroPoints ||
      (quant->channelScales && quant->axis != layer->channelAxis))
    return false;
  int64_t count = quant->channelScales ? channelsOf(layer) : 1;
  if (filter->groupSize)
    count *= filter->shape.items[1] / filter->groupSize;
  for (int64_t i = 0; i < count; ++i)
    if (!isnormal((float)partScaleAt(quant, i)) || partScaleAt(quant, i) < 0)
      return false;
  return !filter->groupSize ||
         (isInt4(filter) && filter->groupSize % GroupMultiple == 0);
}

// One scale for each output channel, times `factor`.
static PartQuantization *byChannel(PartXnn *x, const PartXnnLayer *layer,
                                   double factor) {
  PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
  double *scales = PART_NEW(&x->arena, double, (size_t)channelsOf(layer));
  for (int64_t i = 0; i < channelsOf(layer); ++i)
    scales[i] = partScaleAt(layer->filter->quant, i) * factor;
  *quant = (PartQuantization){PartInt8, 1, .channelScales = scales,
                              .axis = layer->channelAxis};
  return quant;
}

static PartXnnValue *addConstant(PartXnn *x, const PartXnnTensor *tensor,
                                 PartXnnValue value) {
  return partXnnAddValue(x, partXnnConstantValue(x, tensor, value));
}

// Two to a byte, the first in the low half.
static PartXnnValue *packedFilter(PartXnn *x, const PartXnnLayer *layer) {
  const PartXnnTensor *filter = layer->filter;
  int64_t count = partProduct(filter->shape.items, 0, 2);
  char *bytes = NULL;
  PartXnnTensor *packed =
      partXnnNewConstant(x, PartUInt8, PART_INTS(count / 2), &bytes);
  if (bytes) {
    PartArena scratch = {0};
    int8_t *items = PART_NEW(&scratch, int8_t, (size_t)count);
    partGatherElements(&filter->constant, (char *)items);
    for (int64_t i = 0; i < count; i += 2)
      bytes[i / 2] = (char)(((items[i] + Int4Zero) & 0xF) |
                            (((items[i + 1] + Int4Zero) & 0xF) << 4));
    partArenaRelease(&scratch);
  }
  return addConstant(
      x, packed,
      (PartXnnValue){
          .type = filter->groupSize ? PartXnnGroupInt4 : PartXnnChannelInt4,
          .dims = filter->shape,
          .groupSize = filter->groupSize,
          .quant = filter->groupSize ? filter->quant : byChannel(x, layer, 1)});
}

static PartXnnValue *int8Filter(PartXnn *x, const PartXnnLayer *layer) {
  return addConstant(x, layer->filter,
                     (PartXnnValue){.type = PartXnnChannelInt8,
                                    .dims = layer->filter->shape,
                                    .quant = byChannel(x, layer, 1)});
}

static PartXnnValue *int32Bias(PartXnn *x, const PartXnnLayer *layer) {
  PartQuantization *quant = byChannel(x, layer, layer->input->quant->scale);
  quant->axis = 0;
  const float *items = partXnnFloatsOf(x, layer->bias);
  char *bytes = NULL;
  PartXnnTensor *bias =
      partXnnNewConstant(x, PartInt32, layer->bias->shape, &bytes);
  for (int64_t i = 0; items && bytes && i < channelsOf(layer); ++i)
    partStoreNumber(
        PartInt32, bytes + (i * sizeof(int32_t)),
        fmin(fmax(rint(items[i] / quant->channelScales[i]), INT32_MIN),
             INT32_MAX));
  return addConstant(x, bias,
                     (PartXnnValue){.type = PartXnnChannelInt32,
                                    .dims = bias->shape,
                                    .quant = quant});
}

// XNNPACK scales a sum by less than 256, and adds the bias to it in 32 bits.
static bool fitsIntegers(PartXnn *x, const PartXnnLayer *layer,
                         double outputScale) {
  const float *bias = layer->bias ? partXnnFloatsOf(x, layer->bias) : NULL;
  double terms = (double)partProduct(layer->filter->shape.items, 0,
                                     layer->filter->shape.count) /
                 (double)channelsOf(layer);
  for (int64_t i = 0; i < channelsOf(layer); ++i) {
    double step =
        layer->input->quant->scale * partScaleAt(layer->filter->quant, i);
    if (step / outputScale >= 0x1p7 || step / outputScale < 0x1p-31 ||
        (bias ? fabs(bias[i] / step) : 0) + (terms * 0x1p15) >= 0x1p31)
      return false;
  }
  return true;
}

PartXnnLayerValues partXnnPrepareLayer(PartXnn *x, const PartXnnLayer *layer) {
  bool isMatrix = layer->kind == PartXnnFullyConnected;
  bool hasIntegers = !PART_FAILED(x) && isIntegerFilter(layer);
  PartXnnLayerValues out = {
      layer->input,
      .tail = partXnnTailOf(x, layer->result, layer->mayFuse,
                            layer->mayFuse && hasIntegers &&
                                !layer->filter->groupSize &&
                                layer->input->value && layer->input->quant)};
  PartXnnOutput *output = &out.tail.output;
  if (output->quant && fitsIntegers(x, layer, output->quant->scale)) {
    out.filter = int8Filter(x, layer);
    out.bias = layer->bias ? int32Bias(x, layer) : NULL;
    return out;
  }
  output->quant = NULL;
  if (hasIntegers && layer->input->isQuantizedAtRunTime &&
      layer->kind != PartXnnDepthwiseConv)
    out.dynamicDims = isMatrix ? 1 : 3;
  // Weights in f16 are widened as they are packed, except by a transposed
  // convolution.
  PartDtype weights =
      layer->kind == PartXnnConvTranspose ? PartFloat32 : output->dtype;
  // Not every CPU has kernels from integers to f16.
  output->dtype =
      out.dynamicDims ? PartFloat32 : partXnnSumDtype(x, output->dtype);
  out.input = partXnnAsFloat(x, layer->input, output->dtype);
  if (out.dynamicDims && isMatrix && isInt4(layer->filter) &&
      layer->filter->shape.items[1] % 2 == 0)
    out.filter = packedFilter(x, layer);
  else if (out.dynamicDims ||
           (hasIntegers && isMatrix && !layer->filter->groupSize &&
            output->dtype == PartFloat32))
    out.filter = int8Filter(x, layer);
  else
    out.filter = partXnnPackedFloats(x, layer->filter, weights);
  // The kernel for floats and int8 weights would scale the bias too.
  if (out.filter->quant && !out.dynamicDims && layer->bias) {
    out.lateBias = layer->bias;
    out.tail = (PartXnnTail){{.dtype = PartFloat32}, layer->result};
    return out;
  }
  out.bias = partXnnPackedFloats(x, layer->bias,
                                 out.filter->quant ? PartFloat32 : weights);
  return out;
}

PartXnnValue *partXnnLayerInput(PartXnn *x, const PartXnnLayerValues *values,
                                PartXnnValue *input) {
  if (!values->dynamicDims)
    return input;
  return partXnnConverted(x, input,
                          (PartXnnValue){.type = PartXnnDynamicInt8,
                                         .dynamicDims = values->dynamicDims});
}

PartXnnNode partXnnLayerNode(PartXnnNode node, PartXnnValue *input,
                             PartXnnValue *filter, PartXnnValue *bias) {
  node.input = input;
  node.filter = filter;
  node.bias = bias;
  node.fields[node.count++] = (PartXnnField)PART_XNN_ID(input);
  node.fields[node.count++] = (PartXnnField)PART_XNN_ID(filter);
  node.fields[node.count++] = (PartXnnField)PART_XNN_ID(bias);
  return node;
}

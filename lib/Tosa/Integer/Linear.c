// Convolutions and matrix products.
#include "Tosa/Integer/Rows.h"

#include "Tosa/Ops/Formula.h"

static PartQuantized optional(PartUnitLowering *u, MlirValue value) {
  return partIsNone(value) ? (PartQuantized){0} : partUnitValue(u, value);
}

PartQuantization partSumQuantization(const PartQuantization *input,
                                     double scale, double reach) {
  PartQuantization quant = partPlainQuantization(
      input->dtype == PartInt8 ? PartInt32 : PartInt48, scale);
  quant.high = (int64_t)fmin(reach, (double)quant.high);
  quant.low = -quant.high;
  return quant;
}

// What an op accumulates, and where that is to go.
typedef struct Sums {
  PartQuantization quant;
  const PartQuantization *target;
  int64_t channels;
  int64_t *biases; // one for each channel
} Sums;

static PartTensor *finishSums(PartTensor *tensor, int64_t first,
                              void *userData) {
  const Sums *sums = userData;
  PartQuantized value = {tensor, sums->quant};
  value.quant.axis = tensor->rank - 1;
  if (value.quant.channelScales)
    value.quant.channelScales += first;
  return partRequantize(value, sums->target).data;
}

// Coarsens the weights of each channel whose bias would not fit. The bias
// dwarfs them, so the result hardly changes.
static void makeRoomForBias(PartQuantized *weight, int axis,
                            const PartQuantized *bias, double room) {
  PartLowering *l = weight->data->lowering;
  int64_t channels = partTosaElements(bias->data);
  double *scales = PART_NEW(&l->arena, double, (size_t)channels);
  double *factors = PART_NEW(&l->arena, double, (size_t)channels);
  bool fits = true;
  for (int64_t i = 0; i < channels; ++i) {
    double scale = partScaleAt(&weight->quant, i);
    scales[i] = fmax(scale, fabs(partRealAt(bias, i)) / room);
    factors[i] = scale / scales[i];
    fits = fits && factors[i] == 1;
  }
  if (fits)
    return;
  if (!partTosaIsConstant(weight->data) || weight->quant.zeroPoint ||
      weight->data->sizes[axis] != channels) {
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "a bias does not fit the accumulator at the scales of the "
                   "input and the weight");
    return;
  }
  weight->data = partTosaScaleConstant(weight->data, axis, factors);
  weight->quant.scale = 1;
  weight->quant.channelScales = scales;
}

// The sum of the sizes of each channel's weights, along `axis`. Null if they
// are not known, as in a trial on weights that are yet to be quantized.
static double *sumWeights(const PartQuantized *weight, int axis) {
  const PartTensor *data = weight->data;
  if (!partTosaIsConstant(data) || partTosaIsSplat(data))
    return NULL;
  double *totals =
      PART_NEW(&data->lowering->arena, double, (size_t)data->sizes[axis]);
  int64_t run = partProduct(data->sizes, axis + 1, data->rank);
  for (int64_t i = 0, n = partTosaElements(data); i < n; ++i)
    totals[i / run % data->sizes[axis]] +=
        fabs(partTosaNumberAt(data, i) - (double)weight->quant.zeroPoint);
  return totals;
}

// `products` is the most that any weights could give. Few layers are so wide
// that their own must be looked at.
static void checkRoom(const Sums *sums, const PartQuantization *input,
                      const PartQuantized *weight, int axis, double products) {
  double room = (double)partSumQuantization(input, 1, INFINITY).high;
  const double *totals = products > room / 2 ? sumWeights(weight, axis) : NULL;
  for (int64_t i = 0; i < sums->channels; ++i) {
    double own = totals
                     ? totals[i % weight->data->sizes[axis]] * partReach(input)
                     : products;
    partTosaNeedRoom(weight->data->lowering, sums->quant.dtype,
                     fmin(own, products) + fabs((double)sums->biases[i]));
  }
}

// Fills in `sums`, which has its channels. They run along `axis` of the weight.
static void planSums(const PartQuantization *input, PartQuantized *weight,
                     int axis, PartQuantized bias, Sums *sums) {
  PartLowering *l = weight->data->lowering;
  if (weight->quant.dtype != PartInt8)
    partTosaRefuse(l, PartReasonDtype, "the weight is %s, and must have 8 bits",
                   partDtypeInfo(weight->quant.dtype)->name);
  if (weight->quant.channelScales && weight->quant.axis != axis)
    partTosaRefuse(l, PartReasonArgument,
                   "the weight's scales are not those of the output channels");
  if (bias.data && (!partTosaIsConstant(bias.data) || bias.data->rank > 1))
    partTosaRefuse(l, PartReasonArgument, "the bias is not a constant vector");
  if (bias.data)
    bias.data = partTosaExpand(bias.data, PART_INTS(sums->channels));
  if (PART_FAILED(l))
    return;
  double room = (double)partSumQuantization(input, 1, INFINITY).high / 2;
  if (bias.data)
    makeRoomForBias(weight, axis, &bias, room * input->scale);
  sums->biases = PART_NEW(&l->arena, int64_t, (size_t)sums->channels);
  double products = (double)partTosaElements(weight->data) /
                    (double)sums->channels * partReach(input) *
                    partReach(&weight->quant);
  // The reach is counted in the steps of the coarsest channel.
  double extent = 0, coarsest = 0;
  for (int64_t i = 0; i < sums->channels && !PART_FAILED(l); ++i) {
    double scale = partScaleAt(&weight->quant, i);
    double steps = bias.data ? partRealAt(&bias, i) / input->scale / scale : 0;
    sums->biases[i] = llrint(steps);
    if (fabs(steps - rint(steps)) * input->scale * scale > sums->target->scale)
      partTosaRefuse(
          l, PartReasonHardwareLimit,
          "its result has finer steps than its sum, to whose steps the bias is "
          "rounded; quantize the bias, or give the result a wider range");
    extent = fmax(extent, (products + fabs(steps)) * scale);
    coarsest = fmax(coarsest, scale);
  }
  sums->quant = partSumQuantization(input, input->scale * weight->quant.scale,
                                    extent / coarsest);
  sums->quant.channelScales = weight->quant.channelScales;
  checkRoom(sums, input, weight, axis, products);
}

static PartTensor *buildBias(PartLowering *l, const Sums *sums) {
  enum { Int48Bytes = 6 };
  int64_t count = sums->channels;
  if (sums->quant.dtype == PartInt32) {
    PartTensor *bias = partTosaNewConstant(l, PartInt32, PART_INTS(count));
    for (int64_t i = 0; i < count; ++i)
      partTosaSetInteger(bias, i, sums->biases[i]);
    return bias;
  }
  char *bytes = PART_NEW(&l->arena, char, (size_t)count *Int48Bytes);
  for (int64_t i = 0; i < count * Int48Bytes; ++i)
    bytes[i] =
        (char)((uint64_t)sums->biases[i / Int48Bytes] >> 8 * (i % Int48Bytes));
  MlirAttribute values = mlirDenseElementsAttrRawBufferGet(
      partTosaType(l, PartInt48, 1, &count), (size_t)count * Int48Bytes, bytes);
  return partTosaEmit(
      l, PartInt48, PART_INTS(count),
      &(PartTosaOp){"tosa.const", .attributes = {{"values", values}}});
}

// TOSA cannot slice a 48-bit bias, so each group gets its own.
static PartTensor *convolveEachGroup(const PartConvolution *whole,
                                     const Sums *sums) {
  enum { MostGroups = 4096 };
  PartLowering *l = whole->input->lowering;
  int axis = whole->input->rank - whole->weight->rank + 1;
  int64_t inputs = whole->input->sizes[axis] / whole->groups;
  int64_t rows = whole->weight->sizes[0] / whole->groups;
  if (whole->groups > MostGroups)
    return partTosaRefuse(l, PartReasonHardwareLimit,
                          "it has %" PRId64
                          " groups, and at most %d are lowered",
                          whole->groups, MostGroups);
  PartTensors parts = {0};
  Sums some = *sums;
  some.channels /= whole->groups;
  for (int64_t i = 0; i < whole->groups; ++i) {
    PartConvolution group = *whole;
    group.groups = 1;
    group.input = partTosaSlice(whole->input, axis, i * inputs, inputs);
    group.weight = partTosaSlice(whole->weight, 0, i * rows, rows);
    group.bias = buildBias(l, &some);
    group.finish.userData = &some;
    PART_PUSH(&l->arena, &parts, partTosaConvolve(&group));
    some.biases += some.channels;
    if (some.quant.channelScales)
      some.quant.channelScales += some.channels;
  }
  return partTosaConcat(parts.count, parts.items, axis);
}

// `c` has its input and its geometry.
static PartQuantized convolve(PartUnitLowering *u, PartConvolution c,
                              const PartQuantization *input,
                              PartQuantized weight, PartQuantized bias) {
  PartLowering *l = u->lowering;
  const int64_t *sizes = weight.data->sizes;
  Sums sums = {.target = partUnitTarget(u),
               .channels = c.isTransposed ? sizes[1] * c.groups : sizes[0]};
  // A transposed weight is [in, out / groups, ...].
  int axis = c.isTransposed && (sizes[0] != c.groups || sizes[1] != 1);
  if (weight.quant.channelScales && c.isTransposed && weight.quant.axis == 1) {
    double *scales = PART_NEW(&l->arena, double, (size_t)sums.channels);
    for (int64_t i = 0; i < sums.channels; ++i)
      scales[i] = weight.quant.channelScales[i % sizes[1]];
    weight.quant.channelScales = scales;
    weight.quant.axis = axis;
  }
  planSums(input, &weight, axis, bias, &sums);
  if (PART_FAILED(l))
    return weight;
  c.weight = weight.data;
  c.sums = sums.quant.dtype;
  c.inputZeroPoint = input->zeroPoint;
  c.weightZeroPoint = weight.quant.zeroPoint;
  c.finish = (PartFinish){finishSums, &sums};
  bool isDepthwise = sizes[1] == 1 && !c.isTransposed && c.weight->rank <= 4;
  if (c.sums == PartInt48 && c.groups > 1 && !isDepthwise)
    return (PartQuantized){convolveEachGroup(&c, &sums), *sums.target};
  c.bias = buildBias(l, &sums);
  return (PartQuantized){partTosaConvolve(&c), *sums.target};
}

static PartQuantized lowerConvolution(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  PartQuantized x = partUnitActivation(u, 0);
  PartQuantized weight = partUnitValue(u, partOperand(l->op, 1));
  PartConvolution c = {.input = x.data, .weight = weight.data};
  return partTosaReadConvolution(&c)
             ? convolve(u, c, &x.quant, weight,
                        optional(u, partGiven(&l->call, "bias")))
             : x;
}

// As for the first step of a recurrent layer, whose state starts as zeros.
static PartQuantized foldLinear(PartUnitLowering *u, const PartQuantized *x,
                                const PartQuantized *weight,
                                const PartQuantized *bias) {
  PartLowering *l = u->lowering;
  int64_t outputs = weight->data->sizes[0], depth = weight->data->sizes[1];
  PartTensor *reals = partTosaNewConstant(
      l, PartFloat32, partStaticShape(l, partResult(l->op, 0)));
  for (int64_t i = 0, n = partTosaElements(reals); i < n && !PART_FAILED(l);
       ++i) {
    double sum =
        bias->data
            ? partRealAt(bias, i % outputs % partTosaElements(bias->data))
            : 0;
    for (int64_t k = 0; k < depth; ++k)
      sum += partRealAt(x, (i / outputs * depth) + k) *
             partRealAt(weight, (i % outputs * depth) + k);
    partTosaSetNumber(reals, i, sum);
  }
  return (PartQuantized){partQuantizeConstant(reals, partUnitTarget(u)),
                         u->target};
}

// A convolution of size one, which unlike tosa.matmul has a bias. `weight` is
// [out, in].
static PartQuantized applyLinear(PartUnitLowering *u, PartQuantized x,
                                 PartQuantized weight, PartQuantized bias) {
  enum { MostFolded = 1 << 24 };
  PartLowering *l = u->lowering;
  if (!partTosaNeedRank(weight.data, 2, 2) ||
      !partTosaNeedRank(x.data, 1, PartMaxRank))
    return x;
  int64_t rows = partProduct(x.data->sizes, 0, x.data->rank - 1);
  int64_t outputs = weight.data->sizes[0], inputs = weight.data->sizes[1];
  if (partTosaAims(l, PartTosaEthos) && !l->isTrial &&
      partTosaIsConstant(x.data) && partTosaIsConstant(weight.data) &&
      rows * outputs * inputs <= MostFolded)
    return foldLinear(u, &x, &weight, &bias);
  weight.data = partTosaReshape(weight.data, PART_INTS(outputs, inputs, 1, 1));
  PartInts ones = PART_INTS(1, 1), zeros = PART_INTS(0, 0);
  PartConvolution c = {.input = partTosaChannelsFirst(partTosaReshape(
                           x.data, PART_INTS(1, rows, 1, inputs))),
                       .window = {ones, ones, ones, zeros, zeros},
                       .groups = 1};
  if (PART_FAILED(l))
    return x;
  x = convolve(u, c, &x.quant, weight, bias);
  x.data = partTosaReshape(partTosaChannelsLast(x.data),
                           partStaticShape(l, partResult(l->op, 0)));
  return x;
}

static PartQuantized lowerLinear(PartUnitLowering *u) {
  MlirOperation op = u->unit->op;
  PartQuantized x = partUnitActivation(u, 0);
  PartQuantized weight = partUnitValue(u, partOperand(op, 1));
  return applyLinear(u, x, weight, optional(u, partOperand(op, 2)));
}

static PartQuantized asInt16(PartQuantized value) {
  if (value.quant.dtype == PartInt16)
    return value;
  PartQuantization quant = partPlainQuantization(PartInt16, value.quant.scale);
  PartQuantized wide = partRequantize(value, &quant);
  wide.quant.high = (int64_t)partReach(&value.quant);
  wide.quant.low = -wide.quant.high;
  return wide;
}

static PartQuantized multiplyMatrices(PartQuantized a, PartQuantized b,
                                      const PartQuantization *target) {
  partNeedActivation(a.data->lowering, &b.quant);
  if (!partTosaNeedRank(a.data, 1, PartMaxRank))
    return a;
  if (a.quant.dtype != b.quant.dtype) {
    a = asInt16(a);
    b = asInt16(b);
  }
  double reach = (double)a.data->sizes[a.data->rank - 1] * partReach(&a.quant) *
                 partReach(&b.quant);
  Sums sums = {
      partSumQuantization(&a.quant, a.quant.scale * b.quant.scale, reach),
      .target = target};
  partTosaNeedRoom(a.data->lowering, sums.quant.dtype, reach);
  PartProduct product = {a.data,
                         b.data,
                         sums.quant.dtype,
                         a.quant.zeroPoint,
                         b.quant.zeroPoint,
                         {target ? finishSums : NULL, &sums}};
  return (PartQuantized){partTosaMatMul(&product),
                         target ? *target : sums.quant};
}

static PartQuantized lowerMatmul(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  int first = u->row->detail != NULL;
  MlirOperation biasAdd = u->unit->biasAdd;
  PartQuantized a = partUnitActivation(u, first);
  PartQuantized b = partUnitValue(u, partOperand(l->op, first + 1));
  PartQuantized term = optional(u, first         ? partOperand(l->op, 0)
                                   : biasAdd.ptr ? partOperand(biasAdd, 1)
                                                 : (MlirValue){0});
  double alpha = partGivenNumber(&l->call, "alpha", 1),
         beta = partGivenNumber(&l->call, "beta", 1);
  bool isBias =
      !term.data || (partTosaIsConstant(term.data) && term.data->rank <= 1);
  if (partTosaIsConstant(b.data) && b.data->rank == 2 &&
      b.quant.dtype == PartInt8 && isBias && alpha == 1 && beta == 1) {
    b.data = partTosaMoveAxis(b.data, 1, 0);
    b.quant.axis = !b.quant.axis;
    return applyLinear(u, a, b, term);
  }
  if (!term.data)
    return multiplyMatrices(a, b, partUnitTarget(u));
  return partAddQuantized(multiplyMatrices(a, b, NULL), term, alpha, beta);
}

const PartIntegerRow partIntegerLinearRows[] = {
    {"convolution conv1d conv2d conv3d conv1d.padding conv2d.padding "
     "conv3d.padding conv_transpose1d conv_transpose2d.input",
     lowerConvolution, NULL},
    {"linear", lowerLinear, NULL},
    {"mm bmm matmul", lowerMatmul, NULL},
    {"addmm baddbmm", lowerMatmul, "adds"},
    {0},
};

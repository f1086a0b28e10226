// Batch, layer, group and RMS norm.
#include "Tosa/Ops/Formula.h"

static PartTensor *lowerBatchNorm(PartLowering *l);

// Null unless the argument is a constant with one value for each channel.
static const PartTensor *channelConstant(PartLowering *l, MlirOperation op,
                                         const char *name, int64_t channels) {
  MlirValue value = partArgument(l->torch, op, name);
  if (partIsNone(value))
    return strstr(name, "running")
               ? NULL
               : partTosaSplat(l, PartFloat64, PART_INTS(channels),
                               strcmp(name, "weight") == 0);
  // What is defined later may still hold its tensor from an earlier inlining.
  if (op.ptr != l->op.ptr &&
      !partIsTensorConstant(l->torch, partDefiningOp(value)))
    return NULL;
  const PartTensor *tensor = partTosaFind(l, value);
  return tensor && partTosaIsConstant(tensor) &&
                 partTosaElements(tensor) == channels
             ? tensor
             : NULL;
}

bool partTosaReadBatchNorm(PartLowering *l, MlirOperation op, int64_t channels,
                           PartAffine *out) {
  const PartTosaRow *row = l->driver.findRow(l, op);
  if (!row || row->lower != lowerBatchNorm)
    return false;
  MlirValue training = partArgument(l->torch, op, "training");
  double epsilon = 0;
  if ((training.ptr && partArgumentFlag(l->torch, op, "training", true)) ||
      !partConstantNumber(partArgument(l->torch, op, "eps"), &epsilon))
    return false;
  for (intptr_t i = 1; partResult(op, i).ptr; ++i)
    if (mlirValueGetFirstUse(partResult(op, i)).ptr)
      return false;
  const PartTensor *weight = channelConstant(l, op, "weight", channels);
  const PartTensor *bias = channelConstant(l, op, "bias", channels);
  const PartTensor *mean = channelConstant(l, op, "running_mean", channels);
  const PartTensor *variance = channelConstant(l, op, "running_var", channels);
  if (!weight || !bias || !mean || !variance || channels > UINT16_MAX)
    return false;
  out->factors = PART_NEW(&l->arena, double, (size_t)channels);
  out->terms = PART_NEW(&l->arena, double, (size_t)channels);
  for (int64_t i = 0; i < channels; ++i) {
    out->factors[i] = partTosaNumberAt(weight, i) /
                      sqrt(partTosaNumberAt(variance, i) + epsilon);
    out->terms[i] = partTosaNumberAt(bias, i) -
                    (partTosaNumberAt(mean, i) * out->factors[i]);
  }
  return true;
}

static PartInts channelShape(const PartTensor *x) {
  return partShapeAlong(x->rank, 1, x->rank > 1 ? x->sizes[1] : 1);
}

static PartTensor *parameter(const PartTensor *x, const char *name,
                             PartInts shape) {
  return partTosaReshape(
      partTosaCast(partTosaArgument(x->lowering, name), x->dtype), shape);
}

static PartTensor *scaleAndShift(PartTensor *x, PartInts shape) {
  if (partGiven(&x->lowering->call, "weight").ptr)
    x = multiply(x, parameter(x, "weight", shape));
  if (partGiven(&x->lowering->call, "bias").ptr)
    x = add(x, parameter(x, "bias", shape));
  return x;
}

// Also gives the op's other results, the mean and the reciprocal deviation, in
// `shape`, or as they are if that is null.
static PartTensor *standardize(PartTensor *x, uint64_t axes,
                               const PartInts *shape) {
  PartLowering *l = x->lowering;
  PartTensor *mean = partTosaMean(x, axes), *centred = subtract(x, mean);
  PartTensor *variance = partTosaMean(multiply(centred, centred), axes);
  PartTensor *scale =
      reciprocalRoot(plus(variance, partGivenNumber(&l->call, "eps", 1e-5)));
  for (int i = 1; i <= 2; ++i) {
    PartTensor *result = i == 1 ? mean : scale;
    if (partTosaResultIsUsed(l, i))
      partTosaSetResult(l, i, shape ? partTosaReshape(result, *shape) : result);
  }
  return multiply(centred, scale);
}

static PartTensor *lowerBatchNorm(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  if (!partTosaNeedRank(x, 2, PartMaxRank))
    return x;
  PartInts shape = channelShape(x);
  PartAffine affine;
  if (x->sizes[1] > 0 &&
      partTosaReadBatchNorm(l, l->op, x->sizes[1], &affine)) {
    PartTensor *factors = partTosaNewConstant(l, x->dtype, shape);
    PartTensor *terms = partTosaNewConstant(l, x->dtype, shape);
    for (int64_t i = 0; i < shape.items[1]; ++i) {
      partTosaSetNumber(factors, i, affine.factors[i]);
      partTosaSetNumber(terms, i, affine.terms[i]);
    }
    return add(multiply(x, factors), terms);
  }
  if (partGivenFlag(&l->call, "training")) {
    if (partGiven(&l->call, "running_mean").ptr ||
        partGiven(&l->call, "running_var").ptr)
      return partTosaRefuse(l, PartReasonArgument,
                            "`training` is true, so it updates its statistics");
    return scaleAndShift(standardize(x, ~(uint64_t)2, &PART_INTS(x->sizes[1])),
                         shape);
  }
  PartTensor *scale =
      reciprocalRoot(plus(parameter(x, "running_var", shape),
                          partGivenNumber(&l->call, "eps", 1e-5)));
  x = subtract(x, parameter(x, "running_mean", shape));
  return scaleAndShift(multiply(x, scale), shape);
}

static PartTensor *lowerLayerNorm(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  PartInts shape = partGivenInts(&l->call, "normalized_shape");
  if (!partTosaNeedRank(x, shape.count, PartMaxRank))
    return x;
  uint64_t axes = UINT64_MAX << (x->rank - shape.count);
  return scaleAndShift(standardize(x, axes, NULL), shape);
}

static PartTensor *lowerGroupNorm(PartLowering *l) {
  PartTensor *x = wideInput(l, 0);
  int64_t groups =
      partGivenIntsFor(&l->call, "group", 1,
                       partGivenIntOr(&l->call, "num_groups", 0), 1)
          .items[0];
  if (!partTosaNeedRank(x, 2, PartMaxRank))
    return x;
  PartTensor *grouped =
      partTosaReshape(x, PART_INTS(x->sizes[0], groups, x->sizes[1] / groups,
                                   partProduct(x->sizes, 2, x->rank)));
  grouped =
      standardize(grouped, UINT64_MAX << 2, &PART_INTS(x->sizes[0], groups));
  return scaleAndShift(partTosaReshape(grouped, partTosaShape(x)),
                       channelShape(x));
}

const PartTosaRow partNormalizationRows[] = {
    {"batch_norm native_batch_norm _native_batch_norm_legit_no_training",
     PointwiseFloat, lowerBatchNorm,
     .condition = "does not update its statistics"},
    {"_native_batch_norm_legit.no_stats", PointwiseFloat,
     .lower = lowerBatchNorm},
    {"native_layer_norm layer_norm", PointwiseFloat, .lower = lowerLayerNorm},
    {"rms_norm", .flags = PointwiseFloat},
    {"native_group_norm group_norm", PartRowFloat, .lower = lowerGroupNorm},
    {0},
};

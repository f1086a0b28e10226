// Batch, layer and group norm.
#include "Tosa/Ops/Formula.h"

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
  PartTensor *mean = partTosaMean(x, axes),
             *centred = partTosaCentre(subtract(x, mean), axes);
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
  if (partGivenFlag(&l->call, "training")) {
    if (partGiven(&l->call, "running_mean").ptr ||
        partGiven(&l->call, "running_var").ptr)
      return partTosaRefuse(l, PartReasonArgument,
                            "`training` is true, so it updates its statistics");
    return scaleAndShift(standardize(x, ~(uint64_t)2, &PART_INTS(x->sizes[1])),
                         shape);
  }
  // With constant parameters, only the last product and sum are left to run.
  PartTensor *factors =
      reciprocalRoot(plus(parameter(x, "running_var", shape),
                          partGivenNumber(&l->call, "eps", 1e-5)));
  if (partGiven(&l->call, "weight").ptr)
    factors = multiply(factors, parameter(x, "weight", shape));
  PartTensor *terms = multiply(parameter(x, "running_mean", shape), factors);
  terms = partGiven(&l->call, "bias").ptr
              ? subtract(parameter(x, "bias", shape), terms)
              : partTosaNegate(terms);
  return add(multiply(x, factors), terms);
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

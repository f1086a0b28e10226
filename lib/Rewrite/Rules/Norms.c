// Normalization layers.
#include "Rewrite/Rules/Rules.h"

#include <float.h>

// A core norm, whose second and third results are statistics of `shape`.
static MlirOperation normOp(PartRewrite *r, const char *name,
                            const PartExtents *shape, size_t count,
                            const MlirValue *operands) {
  const PartType *input = partRewriteTensor(r, operands[0]);
  // On the CPU they are as wide as the parameters.
  PartDtype dtype = input->dtype;
  for (size_t i = 1; i < count; ++i)
    if (partIsTensor(partTypeOf(r->torch, operands[i])))
      dtype = partPromote(dtype, partAtenDtype(r, operands[i]));
  MlirType statistic = partExtentsType(r, shape, dtype);
  MlirType types[] = {input->type, statistic, statistic};
  return partAtenOp(r, name, 3, types, count, operands);
}

static MlirValue normalized(MlirOperation op) {
  return op.ptr ? partResult(op, 0) : (MlirValue){0};
}

static MlirValue withRunningStatistics(PartRewrite *r) {
  return normalized(normOp(
      r, "aten._native_batch_norm_legit_no_training.default",
      PART_EXTENTS(partKnown(0)),
      PART_VALUES(
          r->self, partGiven(&r->call, "weight"), partGiven(&r->call, "bias"),
          partGiven(&r->call, "running_mean"),
          partGiven(&r->call, "running_var"), partGiven(&r->call, "momentum"),
          partGiven(&r->call, "eps"))));
}

// Updating the running statistics is a write, which no core op here can do.
static void needsNoUpdate(PartRewrite *r) {
  partRewriteNeeds(r, !partGiven(&r->call, "running_mean").ptr &&
                          !partGiven(&r->call, "running_var").ptr);
}

static MlirValue batchNorm(PartRewrite *r) {
  if (!partGivenFlag(&r->call, "training"))
    return withRunningStatistics(r);
  needsNoUpdate(r);
  MlirOperation op = normOp(
      r, "aten._native_batch_norm_legit.no_stats",
      PART_EXTENTS(partExtentAt(r, r->self, 1)),
      PART_VALUES(r->self, partGiven(&r->call, "weight"),
                  partGiven(&r->call, "bias"), partGiven(&r->call, "training"),
                  partGiven(&r->call, "momentum"), partGiven(&r->call, "eps")));
  return partRewriteGiveAll(r, op);
}

// Over the dimensions from `first` on.
static MlirValue layerNormOf(PartRewrite *r, int first, MlirValue weight,
                             MlirValue bias) {
  PartExtents shape = partExtentsOf(r, r->self);
  PartExtents inner = partExtentsBetween(r, &shape, first, shape.rank);
  for (int dim = first; dim < shape.rank && !PART_FAILED(r); ++dim)
    shape.at[dim] = partKnown(1);
  return normalized(
      normOp(r, "aten.native_layer_norm.default", &shape,
             PART_VALUES(r->self, partExtentsValue(r, &inner), weight, bias,
                         partGiven(&r->call, "eps"))));
}

static int firstNormalizedDim(PartRewrite *r) {
  return partAtenRank(r, r->self) -
         partGivenExtents(r, "normalized_shape").rank;
}

static MlirValue layerNorm(PartRewrite *r) {
  return layerNormOf(r, firstNormalizedDim(r), partGiven(&r->call, "weight"),
                     partGiven(&r->call, "bias"));
}

static MlirValue groupNorm(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  PartExtent groups = partGivenExtent(r, "num_groups");
  PartExtent area = partExtentsProduct(r, &shape, partDimRange(2, shape.rank));
  return normalized(normOp(
      r, "aten.native_group_norm.default", PART_EXTENTS(shape.at[0], groups),
      PART_VALUES(r->self, partGiven(&r->call, "weight"),
                  partGiven(&r->call, "bias"), partExtentValue(r, shape.at[0]),
                  partExtentValue(r, partExtentAt(r, r->self, 1)),
                  partExtentValue(r, area), partExtentValue(r, groups),
                  partGiven(&r->call, "eps"))));
}

static MlirValue perChannel(PartRewrite *r, const char *name, MlirValue x,
                            MlirValue vector) {
  if (!vector.ptr)
    return x;
  PartExtents shape = partExtentsOf(r, vector);
  for (int dim = 2; dim < partAtenRank(r, x); ++dim)
    partExtentsAppend(r, &shape, partKnown(1));
  return partAtenBinary(r, name, x, partAtenView(r, vector, &shape));
}

// PyTorch goes through a batch norm in training mode, which no backend lists.
static MlirValue instanceNorm(PartRewrite *r) {
  if (!partGivenFlag(&r->call, "use_input_stats"))
    return withRunningStatistics(r);
  needsNoUpdate(r);
  MlirValue value = layerNormOf(r, 2, (MlirValue){0}, (MlirValue){0});
  value = perChannel(r, "mul", value, partGiven(&r->call, "weight"));
  return perChannel(r, "add", value, partGiven(&r->call, "bias"));
}

static MlirValue rmsNorm(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self),
            weight = partGiven(&r->call, "weight");
  int first = firstNormalizedDim(r);
  PartDtype dtype = partAtenDtype(r, x);
  partRewriteNeeds(r, first >= 0 && partIsFloat(dtype));
  double eps = partGivenNumber(
      &r->call, "eps", dtype == PartFloat64 ? DBL_EPSILON : FLT_EPSILON);
  MlirValue power =
      partAtenReduce(r, "mean", partAtenMul(r, x, x),
                     partDimRange(first, partAtenRank(r, x)), true);
  MlirValue scale =
      partAtenUnary(r, "rsqrt", partAtenWith(r, "add", power, eps));
  partRewriteGive(r, 1, scale);
  MlirValue value = partAtenMul(r, x, scale);
  return weight.ptr ? partAtenMul(r, value, weight) : value;
}

// The norm over all dimensions but `dim`, of which -1 is none.
static MlirValue normExcept(PartRewrite *r, MlirValue x) {
  int rank = partAtenRank(r, x);
  PartDims dims = partDimRange(0, rank);
  bool keepsOne = !partGivenIs(&r->call, "dim", -1);
  if (keepsOne)
    dims &= ~partDimBit(partGivenDim(&r->call, "dim", rank));
  return partAtenUnary(
      r, "sqrt",
      partAtenReduce(r, "sum", partAtenMul(r, x, x), dims, keepsOne));
}

static MlirValue weightNorm(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self), norm = normExcept(r, x);
  partRewriteGive(r, 1, norm);
  return partAtenMul(r, x, partAtenDiv(r, partGiven(&r->call, "g"), norm));
}

static MlirValue normExceptDim(PartRewrite *r) {
  partRewriteNeeds(r, partGivenIs(&r->call, "pow", 2));
  return normExcept(r, partAtenWiden(r, r->self));
}

const PartRule partNormRules[] = {
    {"batch_norm native_batch_norm _batch_norm_no_update "
     "_native_batch_norm_legit_functional",
     batchNorm, NULL},
    {"layer_norm", layerNorm, NULL},
    {"group_norm", groupNorm, NULL},
    {"instance_norm", instanceNorm, NULL},
    {"rms_norm _fused_rms_norm", rmsNorm, NULL},
    {"_weight_norm _weight_norm_interface", weightNorm, NULL},
    {"norm_except_dim", normExceptDim, NULL},
    {0},
};

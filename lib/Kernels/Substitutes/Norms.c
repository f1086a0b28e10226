// Norms that measure their input. The kernels sum in f32 and subtract the
// squared mean from the mean square, which loses the variance of any input that
// is far from zero.
#include "Kernels/Substitutes/Families.h"

// The kernel sums in its result's dtype, so this needs no wide copy of `x`.
static MlirValue meanOf(PartRewrite *r, MlirValue x, PartDims dims) {
  MlirValue wide = PART_ATEN(r, "aten.mean.dim",
                             partAtenReducedType(r, x, dims, true, PartFloat64),
                             x, partAtenDims(r, dims), partAtenBool(r, true),
                             partAtenScalarType(r, PartFloat64));
  return partAtenCast(r, wide, partAtenDtype(r, x));
}

// Also gives the op's second and third results, in the shape `statistics`.
static MlirValue normalize(PartRewrite *r, MlirValue x, PartDims dims,
                           const PartExtents *statistics) {
  x = partAtenWiden(r, x);
  MlirValue mean = meanOf(r, x, dims), centered = partAtenSub(r, x, mean);
  MlirValue variance = meanOf(r, partAtenMul(r, centered, centered), dims);
  MlirValue factor = partAtenUnary(
      r, "rsqrt",
      partAtenWith(r, "add", variance, partGivenNumber(&r->call, "eps", 0)));
  partRewriteGive(r, 1, partAtenView(r, mean, statistics));
  partRewriteGive(r, 2, partAtenView(r, factor, statistics));
  return partAtenMul(r, centered, factor);
}

// The weight and the bias take `shape`, unless that is null.
static MlirValue scaleAndShift(PartRewrite *r, MlirValue x,
                               const PartExtents *shape) {
  static const char *const Steps[][2] = {{"weight", "mul"}, {"bias", "add"}};
  for (size_t i = 0; i < PART_COUNT(Steps); ++i) {
    MlirValue given = partGiven(&r->call, Steps[i][0]);
    if (given.ptr)
      x = partAtenBinary(r, Steps[i][1], x,
                         shape ? partAtenView(r, given, shape) : given);
  }
  return x;
}

static MlirValue byChannel(PartRewrite *r, MlirValue x) {
  PartExtents shape = *PART_EXTENTS(partExtentAt(r, r->self, 1));
  for (int dim = 2; dim < partAtenRank(r, r->self); ++dim)
    partExtentsAppend(r, &shape, partKnown(1));
  return scaleAndShift(r, x, &shape);
}

static MlirValue layerNorm(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  int first = shape.rank - partGivenExtents(r, "normalized_shape").rank;
  if (!partRewriteNeeds(r, first >= 0 && first < shape.rank))
    return (MlirValue){0};
  for (int dim = first; dim < shape.rank; ++dim)
    shape.at[dim] = partKnown(1);
  return scaleAndShift(
      r, normalize(r, r->self, partDimRange(first, shape.rank), &shape), NULL);
}

static MlirValue groupNorm(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  PartExtent batch = partExtentAt(r, r->self, 0),
             groups = partGivenExtent(r, "group");
  PartExtent members = partExtentDiv(
      r, partExtentsProduct(r, &shape, partDimRange(1, shape.rank)), groups);
  MlirValue x = partAtenView(r, r->self, PART_EXTENTS(batch, groups, members));
  x = normalize(r, x, partDimBit(2), PART_EXTENTS(batch, groups));
  return byChannel(r, partAtenView(r, x, &shape));
}

static MlirValue batchNorm(PartRewrite *r) {
  PartDims dims = partDimRange(0, partAtenRank(r, r->self)) & ~partDimBit(1);
  return byChannel(r, normalize(r, r->self, dims,
                                PART_EXTENTS(partExtentAt(r, r->self, 1))));
}

const PartRule partNormSubstitutes[] = {
    {"native_layer_norm", layerNorm, NULL},
    {"native_group_norm", groupNorm, NULL},
    {"_native_batch_norm_legit.no_stats", batchNorm, NULL},
    {0},
};

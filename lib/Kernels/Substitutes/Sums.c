// Ops that add many numbers. The kernels add them one by one in f32, so the
// error grows with their count, where PyTorch's hardly does.
#include "Kernels/Substitutes/Families.h"

enum { LongSum = 64, LongSoftmax = 512 };

static PartDims reducedDims(PartRewrite *r) {
  return partGivenDims(&r->call, "dim", partAtenRank(r, r->self));
}

static PartExtent countOf(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  return partExtentsProduct(r, &shape, reducedDims(r));
}

// Builds the op again, with `value` as its argument `name` and a result of f64.
static MlirValue inF64(PartRewrite *r, const char *name, MlirValue value) {
  PartOperands operands = partOperandsOf(r);
  operands.at[partPlaceOf(r, name)] = value;
  return partRebuild(r, operands.at, PartFloat32, PartFloat64);
}

// `detail` is not null for the op with an optimized kernel.
// The kernels sum in their result's dtype, so this needs no wide copy. They
// take no tensor of rank zero.
static MlirValue sum(PartRewrite *r) {
  if (!partAtenRank(r, r->self))
    return r->self;
  PartExtent count = countOf(r);
  if (r->result->dtype == PartFloat32 &&
      (count.value.ptr || count.known > LongSum))
    return inF64(r, "dtype", partAtenScalarType(r, PartFloat64));
  // The optimized kernel adds any dtype in f32, if it has one dimension to sum
  // and nothing to cast. So it gets a second.
  const PartType *self = partRewriteTensor(r, r->self);
  PartDims dims = reducedDims(r), added = partDimBit(self->rank);
  if (!partRewriteNeeds(
          r, r->detail && __builtin_popcountll(dims) == 1 &&
                 self->dtype == r->result->dtype && self->dtype != PartBool &&
                 (self->dtype == PartFloat64 || !partIsFloat(self->dtype))))
    return (MlirValue){0};
  MlirValue total = partAtenReduce(
      r, "sum", partAtenUnsqueeze(r, r->self, self->rank), dims | added, true);
  return partAtenSqueeze(
      r, total, added | (partGivenFlag(&r->call, "keepdim") ? 0 : dims));
}

// The kernel aborts on a tensor that is empty, does not give zero for a flat
// row, and gives NaN where there is no degree of freedom and PyTorch divides by
// zero.
static MlirValue variance(PartRewrite *r) {
  double correction = partGivenNumber(&r->call, "correction", 1);
  if (!partRewriteNeeds(r, partAtenRank(r, r->self) || correction > 1))
    return (MlirValue){0};
  MlirValue x = partAtenWiden(r, r->self);
  // It takes a second time to leave nothing of a flat row.
  for (int round = 0; round < 2; ++round)
    x = partAtenSub(r, x, partAtenReduce(r, "mean", x, reducedDims(r), true));
  x = partAtenReduce(r, "sum", partAtenMul(r, x, x), reducedDims(r),
                     partGivenFlag(&r->call, "keepdim"));
  MlirValue count =
      partAtenAsTensor(r, partExtentValue(r, countOf(r)), partAtenDtype(r, x));
  return partAtenDiv(
      r, x,
      partAtenUnary(r, "relu", partAtenWith(r, "sub", count, correction)));
}

// `detail` is not null for the logarithm, whose optimized kernel takes no f64,
// and divides by zero on a tensor that is empty at run time. At rank zero the
// kernels do not read their input, and so lose a NaN.
static MlirValue softmax(PartRewrite *r) {
  if (!partAtenRank(r, r->self)) {
    MlirValue zero = partAtenSub(r, r->self, r->self);
    return r->detail ? zero : partAtenUnary(r, "exp", zero);
  }
  bool isLarge = countOf(r).known > LongSoftmax;
  if (!partRewriteNeeds(
          r, isLarge || (r->detail && (r->result->dtype == PartFloat64 ||
                                       r->result->elements == PartDynamic))))
    return (MlirValue){0};
  PartDims dims = reducedDims(r);
  MlirValue x = partAtenWiden(r, r->self);
  x = partAtenSub(r, x, partAtenReduce(r, "amax", x, dims, true));
  MlirValue powers = partAtenUnary(r, "exp", x);
  MlirValue total = partAtenReduce(r, "sum", powers, dims, true);
  return r->detail ? partAtenSub(r, x, partAtenUnary(r, "log", total))
                   : partAtenDiv(r, powers, total);
}

static MlirValue averagePool(PartRewrite *r) {
  enum { LongWindow = 256 };
  const PartType *self = partRewriteTensor(r, r->self);
  if (!partRewriteNeeds(r,
                        self->dtype == PartFloat32 && r->result->elements > 0 &&
                            self->elements / r->result->elements > LongWindow))
    return (MlirValue){0};
  return inF64(r, "self", partAtenCast(r, r->self, PartFloat64));
}

const PartRule partSumSubstitutes[] = {
    {"sum.dim_IntList", sum, "is optimized"},
    {"cumsum mean mean.dim", sum, NULL},
    {"var.correction", variance, NULL},
    {"_softmax", softmax, NULL},
    {"_log_softmax", softmax, "logarithm"},
    {"avg_pool2d _adaptive_avg_pool2d", averagePool, NULL},
    {0},
};

// Sums, extremes, statistics and vector norms.
#include "Rewrite/Rules/Rules.h"

#include <math.h>

static PartDims reducedDims(PartRewrite *r) {
  return partGivenDims(&r->call,
                       partGiven(&r->call, "dims").ptr ? "dims" : "dim",
                       partAtenRank(r, r->self));
}

static MlirValue reduce(PartRewrite *r, const char *name, MlirValue x) {
  return partAtenReduce(r, name, x, reducedDims(r),
                        partGivenFlag(&r->call, "keepdim"));
}

static MlirValue inResultDtype(PartRewrite *r) {
  return partAtenCast(r, r->self, r->result->dtype);
}

static MlirValue wideSelf(PartRewrite *r) {
  partRewriteNeeds(r, partAtenDtype(r, r->self) < PartComplex32);
  return partAtenWiden(r, inResultDtype(r));
}

static MlirValue reduceAll(PartRewrite *r) {
  return reduce(r, r->detail, inResultDtype(r));
}

static MlirValue minAndMax(PartRewrite *r) {
  partRewriteGive(r, 1, reduce(r, "amax", r->self));
  return reduce(r, "amin", r->self);
}

static MlirValue all(PartRewrite *r) {
  MlirValue isFalse = partAtenUnary(r, "logical_not", r->self);
  // Unlike other reductions, this one takes an empty list at its word.
  MlirOperation list = partListOp(partGiven(&r->call, "dim"));
  if (!list.ptr || mlirOperationGetNumOperands(list))
    isFalse = reduce(r, "any", isFalse);
  return partAtenUnary(r, "logical_not", isFalse);
}

static MlirValue countNonzero(PartRewrite *r) {
  return reduce(r, "sum",
                partAtenCast(r, partAtenWith(r, "ne", r->self, 0), PartInt64));
}

static MlirValue nanSum(PartRewrite *r) {
  MlirValue x = r->self;
  if (partIsFloat(partAtenDtype(r, x)))
    x = partAtenWhere(r, partAtenUnary(r, "isnan", x), partAtenInt(r, 0), x);
  return reduce(r, "sum", partAtenCast(r, x, r->result->dtype));
}

// `detail` is "sqrt" for a standard deviation. The mean is the second result.
static MlirValue variance(PartRewrite *r) {
  MlirValue x = wideSelf(r), correction = partGiven(&r->call, "correction");
  if (!correction.ptr)
    correction = partAtenInt(r, !partGiven(&r->call, "unbiased").ptr ||
                                    partGivenFlag(&r->call, "unbiased"));
  PartDims dims = reducedDims(r);
  bool keepsDims = partGivenFlag(&r->call, "keepdim");
  MlirValue value = PART_ATEN(
      r, "aten.var.correction",
      partAtenReducedType(r, x, dims, keepsDims, partAtenDtype(r, x)), x,
      partAtenDims(r, dims), correction, partAtenBool(r, keepsDims));
  partRewriteGive(r, 1, reduce(r, "mean", x));
  return r->detail ? partAtenUnary(r, r->detail, value) : value;
}

static MlirValue logSumExp(PartRewrite *r) {
  MlirValue x = wideSelf(r);
  PartDims dims = reducedDims(r);
  if (partRewriteTensor(r, x)->elements == 0)
    return partAtenUnary(r, "log", reduce(r, "sum", x));
  MlirValue peak = partAtenReduce(r, "amax", x, dims, true);
  peak = partAtenWhere(
      r, partAtenWith(r, "eq", partAtenUnary(r, "abs", peak), INFINITY),
      partAtenInt(r, 0), peak);
  MlirValue sum = partAtenReduce(
      r, "sum", partAtenUnary(r, "exp", partAtenSub(r, x, peak)), dims, true);
  return partAtenSqueeze(r, partAtenAdd(r, partAtenUnary(r, "log", sum), peak),
                         partGivenFlag(&r->call, "keepdim") ? 0 : dims);
}

static MlirValue normOf(PartRewrite *r, MlirValue x, double order,
                        PartDims dims, bool keepsDims) {
  partRewriteNeeds(r, partAtenDtype(r, x) < PartComplex32);
  if (order == 2)
    return partAtenUnary(
        r, "sqrt",
        partAtenReduce(r, "sum", partAtenMul(r, x, x), dims, keepsDims));
  MlirValue size = partAtenUnary(r, "abs", x);
  if (isinf(order))
    return partAtenReduce(r, order > 0 ? "amax" : "amin", size, dims,
                          keepsDims);
  if (order == 0)
    size = partAtenCast(r, partAtenWith(r, "ne", x, 0), partAtenDtype(r, x));
  if (order == 0 || order == 1)
    return partAtenReduce(r, "sum", size, dims, keepsDims);
  MlirValue sum = partAtenReduce(r, "sum", partAtenWith(r, "pow", size, order),
                                 dims, keepsDims);
  return partAtenWith(r, "pow", sum, 1 / order);
}

// `detail` names the order.
static MlirValue vectorNorm(PartRewrite *r) {
  return normOf(r, wideSelf(r), partGivenNumber(&r->call, r->detail, 2),
                reducedDims(r), partGivenFlag(&r->call, "keepdim"));
}

// Over two dimensions, an order names a norm of matrices.
static MlirValue linalgNorm(PartRewrite *r) {
  MlirValue order = partGiven(&r->call, "ord");
  if (partEquals(partConstantString(order), "fro"))
    r->detail = "";
  else
    partRewriteNeeds(r,
                     !order.ptr || __builtin_popcountll(reducedDims(r)) == 1);
  return vectorNorm(r);
}

static MlirValue cosineSimilarity(PartRewrite *r) {
  MlirValue units[] = {r->self, partGiven(&r->call, "x2")};
  PartExtents shape = partExtentsOf(r, units[0]);
  PartExtents other = partExtentsOf(r, units[1]);
  partExtentsBroadcast(r, &shape, &other);
  PartDims dims = partGivenDims(&r->call, "dim", shape.rank);
  for (size_t i = 0; i < PART_COUNT(units); ++i) {
    MlirValue x = partAtenWiden(r, partAtenExpand(r, units[i], &shape));
    MlirValue norm = partAtenClamp(r, normOf(r, x, 2, dims, true),
                                   partGiven(&r->call, "eps"), (MlirValue){0});
    units[i] = partAtenDiv(r, x, norm);
  }
  return partAtenReduce(r, "sum", partAtenMul(r, units[0], units[1]), dims,
                        false);
}

static MlirValue pairwiseDistance(PartRewrite *r) {
  MlirValue gap =
      partAtenAdd(r, partAtenSub(r, r->self, partGiven(&r->call, "x2")),
                  partGiven(&r->call, "eps"));
  return normOf(r, partAtenWiden(r, gap), partGivenNumber(&r->call, "p", 2),
                partDimBit(partAtenRank(r, gap) - 1),
                partGivenFlag(&r->call, "keepdim"));
}

static MlirValue argsort(PartRewrite *r) {
  MlirType types[] = {partRewriteTensor(r, r->self)->type, r->result->type};
  MlirOperation op = partAtenOp(r, "aten.sort.default", 2, types,
                                PART_VALUES(r->self, partGiven(&r->call, "dim"),
                                            partGiven(&r->call, "descending")));
  return op.ptr ? partResult(op, 1) : (MlirValue){0};
}

const PartRule partReductionRules[] = {
    {"sum prims.sum", reduceAll, "sum"},
    {"mean", reduceAll, "mean"},
    {"max", reduceAll, "amax"},
    {"min", reduceAll, "amin"},
    {"aminmax", minAndMax, NULL},
    {"all all.dim all.dims", all, NULL},
    {"count_nonzero count_nonzero.dim_IntList", countNonzero, NULL},
    {"nansum", nanSum, NULL},
    {"var var.dim prims.var var_mean var_mean.dim var_mean.correction",
     variance, NULL},
    {"std std.dim std.correction std_mean std_mean.dim std_mean.correction",
     variance, "sqrt"},
    {"logsumexp special_logsumexp", logSumExp, NULL},
    {"linalg_vector_norm", vectorNorm, "ord"},
    {"norm.Scalar norm.ScalarOpt_dim norm.ScalarOpt_dtype "
     "norm.ScalarOpt_dim_dtype frobenius_norm.dim",
     vectorNorm, "p"},
    {"linalg_norm linalg_norm.ord_str", linalgNorm, "ord"},
    {"cosine_similarity", cosineSimilarity, NULL},
    {"pairwise_distance", pairwiseDistance, NULL},
    {"cdist", partRuleSynonym, "aten._cdist_forward.default"},
    {"argsort", argsort, NULL},
    {0},
};

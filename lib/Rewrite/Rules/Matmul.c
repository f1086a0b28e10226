// Products of vectors, matrices and batches of them.
#include "Rewrite/Rules/Rules.h"

// The product of two matrices or two batches, plus `bias` if that is not null.
static MlirValue multiply(PartRewrite *r, MlirValue a, MlirValue b,
                          MlirValue bias) {
  PartExtents shape = partExtentsOf(r, a);
  PartExtent inner = partExtentAt(r, a, -1), rows = partExtentAt(r, b, -2);
  if (!partRewriteNeeds(r, inner.value.ptr || rows.value.ptr ||
                               inner.known == rows.known))
    return (MlirValue){0};
  shape.at[shape.rank - 1] = partExtentAt(r, b, -1);
  MlirType type = partExtentsType(r, &shape, partAtenDtype(r, a));
  if (bias.ptr)
    return PART_ATEN(r, "aten.addmm.default", type, bias, a, b);
  return PART_ATEN(r, shape.rank == 2 ? "aten.mm.default" : "aten.bmm.default",
                   type, a, b);
}

// With a single matrix on the right, every batch on the left is more rows.
static MlirValue multiplyRows(PartRewrite *r, MlirValue a, MlirValue matrix,
                              MlirValue bias) {
  PartExtents shape = partExtentsOf(r, a);
  if (!partRewriteNeeds(r, shape.rank > 0 && partAtenRank(r, matrix) == 2))
    return (MlirValue){0};
  MlirValue product =
      multiply(r, partAtenFlatten(r, a, 0, shape.rank - 1), matrix, bias);
  shape.at[shape.rank - 1] = partExtentAt(r, matrix, 1);
  return shape.rank == 2 ? product : partAtenView(r, product, &shape);
}

static MlirValue asBatch(PartRewrite *r, MlirValue x,
                         const PartExtents *batch) {
  PartExtents shape = *batch;
  partExtentsAppend(r, &shape, partExtentAt(r, x, -2));
  partExtentsAppend(r, &shape, partExtentAt(r, x, -1));
  return partAtenFlatten(r, partAtenExpand(r, x, &shape), 0, batch->rank);
}

static MlirValue multiplyBatches(PartRewrite *r, MlirValue a, MlirValue b) {
  PartExtents left = partExtentsOf(r, a), right = partExtentsOf(r, b);
  PartExtents shape = partExtentsBetween(r, &left, 0, left.rank - 2);
  PartExtents batch = partExtentsBetween(r, &right, 0, right.rank - 2);
  partExtentsBroadcast(r, &shape, &batch);
  MlirValue product =
      multiply(r, asBatch(r, a, &shape), asBatch(r, b, &shape), (MlirValue){0});
  partExtentsAppend(r, &shape, partExtentAt(r, a, -2));
  partExtentsAppend(r, &shape, partExtentAt(r, b, -1));
  return shape.rank == 3 ? product : partAtenView(r, product, &shape);
}

static MlirValue product(PartRewrite *r, MlirValue a, MlirValue b) {
  int left = partAtenRank(r, a), right = partAtenRank(r, b);
  MlirValue none = {0};
  if (right == 2)
    return multiplyRows(r, a, b, none);
  if (right == 1)
    return partAtenSqueeze(r,
                           multiplyRows(r, a, partAtenUnsqueeze(r, b, 1), none),
                           partDimBit(left - 1));
  if (left == 1)
    return partAtenSqueeze(r, multiplyBatches(r, partAtenUnsqueeze(r, a, 0), b),
                           partDimBit(right - 2));
  return multiplyBatches(r, a, b);
}

static MlirValue matmul(PartRewrite *r) {
  return product(r, r->self, partOperand(r->op, 1));
}

static MlirValue linear(PartRewrite *r) {
  MlirValue weight = partGiven(&r->call, "weight"),
            bias = partGiven(&r->call, "bias");
  if (partAtenRank(r, weight) == 2) {
    weight = partAtenTranspose(r, weight, 0, 1);
    if (!bias.ptr || partAtenRank(r, bias) <= 1)
      return multiplyRows(r, r->self, weight, bias);
  }
  MlirValue value = product(r, r->self, weight);
  return bias.ptr ? partAtenAdd(r, value, bias) : value;
}

static MlirValue outerOf(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenMul(r, partAtenUnsqueeze(r, a, 1), b);
}

static MlirValue outer(PartRewrite *r) {
  return outerOf(r, r->self, partOperand(r->op, 1));
}

static MlirValue inner(PartRewrite *r) {
  MlirValue other = partGiven(&r->call, "other");
  int rank = partAtenRank(r, other);
  if (!rank || !partAtenRank(r, r->self))
    return partAtenMul(r, r->self, other);
  PartExtents left = partExtentsOf(r, r->self), right = partExtentsOf(r, other);
  PartExtents shape = partExtentsBetween(r, &left, 0, left.rank - 1);
  for (int dim = 0; dim < rank - 1; ++dim)
    partExtentsAppend(r, &shape, right.at[dim]);
  MlirValue rows = partAtenFlatten(r, other, 0, rank - 1);
  return partAtenView(r, partAtenLinear(r, r->self, rows, (MlirValue){0}),
                      &shape);
}

// A factor is truncated for tensors that are not floats.
// beta * self + alpha * term, where a beta of zero hides even a NaN.
static MlirValue accumulate(PartRewrite *r, MlirValue term) {
  term = partAtenScaled(r, term, "alpha");
  if (!partGivenFlag(&r->call, "beta"))
    return term;
  return partAtenAdd(r, term, partAtenScaled(r, r->self, "beta"));
}

// `detail` is not null if the batches are summed.
static MlirValue addProduct(PartRewrite *r) {
  MlirValue term = product(r, partOperand(r->op, 1), partOperand(r->op, 2));
  return accumulate(
      r, partAtenReduce(r, "sum", term, r->detail ? partDimBit(0) : 0, false));
}

static MlirValue addOuter(PartRewrite *r) {
  return accumulate(
      r, outerOf(r, partGiven(&r->call, "vec1"), partGiven(&r->call, "vec2")));
}

static MlirValue bilinear(PartRewrite *r) {
  MlirValue weight = partGiven(&r->call, "weight"),
            bias = partGiven(&r->call, "bias");
  PartExtents shape = partExtentsOf(r, r->self);
  int last = partCheckDim(&r->call, -1, shape.rank);
  partExtentsInsert(r, &shape, last, partExtentAt(r, weight, 0));
  MlirValue half =
      partAtenLinear(r, partGiven(&r->call, "input2"),
                     partAtenFlatten(r, weight, 0, 2), (MlirValue){0});
  MlirValue terms = partAtenMul(r, partAtenView(r, half, &shape),
                                partAtenUnsqueeze(r, r->self, last));
  MlirValue value =
      partAtenReduce(r, "sum", terms, partDimBit(last + 1), false);
  return bias.ptr ? partAtenAdd(r, value, bias) : value;
}

static MlirValue vectorDot(PartRewrite *r) {
  MlirValue terms = partAtenMul(r, r->self, partGiven(&r->call, "y"));
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  return partAtenReduce(r, "sum", terms,
                        partGivenDims(&r->call, "dim", partAtenRank(r, terms)),
                        false);
}

// The three items along `dim`, starting with the one at `first`.
static MlirValue cycled(PartRewrite *r, MlirValue x, int dim, int first) {
  return partAtenCat(
      r, dim,
      PART_VALUES(partAtenTrim(r, x, dim, first, 0),
                  partAtenNarrow(r, x, dim, partKnown(0), partKnown(first))));
}

static MlirValue crossProduct(PartRewrite *r) {
  MlirValue a = r->self, b = partGiven(&r->call, "other");
  int dim = 0;
  if (partGiven(&r->call, "dim").ptr)
    dim = (int)partGivenInt(&r->call, "dim");
  else
    while (partExtentKnown(r, partExtentAt(r, a, dim)) != 3 && !PART_FAILED(r))
      ++dim;
  return partAtenSub(
      r, partAtenMul(r, cycled(r, a, dim, 1), cycled(r, b, dim, 2)),
      partAtenMul(r, cycled(r, a, dim, 2), cycled(r, b, dim, 1)));
}

static MlirValue dotOfReals(PartRewrite *r) {
  partRewriteNeeds(r, partDtypeInfo(r->result->dtype)->kind != PartKindComplex);
  return matmul(r);
}

const PartRule partMatmulRules[] = {
    {"matmul linalg_matmul mv dot", matmul, NULL},
    {"vdot", dotOfReals, NULL},
    {"linear", linear, NULL},
    {"outer ger", outer, NULL},
    {"inner", inner, NULL},
    {"baddbmm addmv", addProduct, NULL},
    {"addbmm", addProduct, "summed"},
    {"addr", addOuter, NULL},
    {"bilinear", bilinear, NULL},
    {"linalg_vecdot", vectorDot, NULL},
    {"cross linalg_cross", crossProduct, NULL},
    {0},
};

// Matrix products.
#include "Tosa/Ops/Formula.h"
#include "Tosa/Ops/Window.h"

static PartTensor *batchOf(const PartTensor *x) {
  return partTosaNewTensor(x->lowering, x->dtype, x->rank - 2, x->sizes);
}

// To [batch, rows, columns].
static PartTensor *stack(PartTensor *x, PartInts batch) {
  int64_t count = partProduct(batch.items, 0, batch.count);
  int64_t rows = x->sizes[x->rank - 2], columns = x->sizes[x->rank - 1];
  partIntsPush(&batch, rows);
  partIntsPush(&batch, columns);
  return partTosaReshape(partTosaExpand(x, batch),
                         PART_INTS(count, rows, columns));
}

static PartTensor *multiplyStacks(const PartProduct *product, PartTensor *a,
                                  PartTensor *b) {
  PartLowering *l = a->lowering;
  PartInts shape = PART_INTS(a->sizes[0], a->sizes[1], b->sizes[2]);
  PartTosaOp op = {.name = "tosa.matmul"};
  op.operands[0] = partTosaValue(a);
  op.operands[1] = partTosaValue(b);
  op.operands[2] = partTosaZeroPoint(l, a->dtype, product->aZeroPoint);
  op.operands[3] = partTosaZeroPoint(l, b->dtype, product->bZeroPoint);
  return partTosaEmit(l, product->sums, shape, &op);
}

// TOSA leaves the order of a sum open, and one by one its error grows with the
// depth. So a product deeper than any usual layer is added up in runs.
static PartTensor *multiplyInRuns(const PartProduct *product, PartTensor *a,
                                  PartTensor *b) {
  enum { LongDepth = 1 << 15, MaxRuns = 64 };
  int64_t depth = a->sizes[2], run = (depth + MaxRuns - 1) / MaxRuns;
  if (depth <= LongDepth || !partIsFloat(a->dtype) || partTosaElements(a) < 0 ||
      partTosaElements(b) < 0)
    return multiplyStacks(product, a, b);
  PartTensor *sums = NULL;
  for (int64_t start = 0; start < depth; start += run) {
    int64_t size = depth - start < run ? depth - start : run;
    PartTensor *left = partTosaSlice(a, 2, start, size);
    PartTensor *part =
        multiplyStacks(product, left, partTosaSlice(b, 1, start, size));
    sums = sums ? add(sums, part) : part;
  }
  return sums;
}

PartTensor *partTosaMatMul(const PartProduct *product) {
  PartTensor *a = product->a, *b = product->b;
  PartLowering *l = a->lowering;
  if (!partTosaNeedRank(a, 1, PartMaxRank) ||
      !partTosaNeedRank(b, 1, PartMaxRank))
    return a;
  a = partTosaRaise(a, 2);
  b = b->rank == 1 ? partTosaUnsqueeze(b, 1) : b;
  if (PART_FAILED(l))
    return a;
  int64_t rows = a->sizes[a->rank - 2], depth = a->sizes[a->rank - 1];
  int64_t columns = b->sizes[b->rank - 1];
  if (depth != b->sizes[b->rank - 2])
    return partTosaRefuse(l, PartReasonArgument,
                          "shapes %s and %s do not multiply",
                          partTosaIntsText(l, partTosaShape(product->a)),
                          partTosaIntsText(l, partTosaShape(product->b)));
  PartInts shape = partTosaShape(batchOf(a));
  partTosaBroadcastShape(&shape, batchOf(b));
  if (partTosaElements(batchOf(b)) == 1) {
    // All of `a` is one matrix, and `b` need not be repeated.
    a = partTosaReshape(
        a, PART_INTS(1, partProduct(a->sizes, 0, a->rank - 1), depth));
    b = partTosaReshape(b, PART_INTS(1, depth, columns));
  } else {
    a = stack(a, shape);
    b = stack(b, shape);
  }
  if (PART_FAILED(l))
    return a;
  PartTensor *sums = multiplyInRuns(product, a, b);
  if (product->a->rank > 1)
    partIntsPush(&shape, rows);
  if (product->b->rank > 1)
    partIntsPush(&shape, columns);
  return partTosaReshape(partTosaFinish(product->finish, sums, 0), shape);
}

// The result is in the wider dtype that the sums were made in.
static PartTensor *matrixProduct(PartTensor *a, PartTensor *b) {
  if (a->dtype != b->dtype)
    return partTosaRefuse(a->lowering, PartReasonDtype,
                          "the factors are %s and %s, and must have one dtype",
                          partDtypeInfo(a->dtype)->name,
                          partDtypeInfo(b->dtype)->name);
  if (partDtypeInfo(a->dtype)->bytes == 1 && a->rank)
    partTosaNeedRoom(a->lowering, PartInt32,
                     (double)a->sizes[a->rank - 1] * INT8_MIN * INT8_MIN);
  return partTosaMatMul(&(PartProduct){a, b, .sums = widened(a->dtype)});
}

static PartTensor *lowerProduct(PartLowering *l) {
  PartTensor *a = partTosaInput(l, 0);
  return matrixProduct(a, partTosaInput(l, 1));
}

static PartTensor *lowerAddProduct(PartLowering *l) {
  PartTensor *a = partTosaInput(l, 1);
  PartTensor *sums = matrixProduct(a, partTosaInput(l, 2));
  double beta = partGivenNumber(&l->call, "beta", 1);
  sums = times(sums, partGivenNumber(&l->call, "alpha", 1));
  // With a beta of zero, even a NaN in the term is ignored.
  return beta == 0 ? sums : add(sums, times(wideInput(l, 0), beta));
}

static PartTensor *lowerLinear(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0), *weight = partTosaInput(l, 1);
  if (!partTosaNeedRank(weight, 1, 2))
    return x;
  PartTensor *sums =
      matrixProduct(x, partTosaMoveAxis(weight, weight->rank - 1, 0));
  return partGiven(&l->call, "bias").ptr ? add(sums, wideInput(l, 2)) : sums;
}

const PartTosaRow partMatMulRows[] = {
    {"mm bmm matmul mv dot", Pointwise, lowerProduct,
     .condition = "integers: 8 bits"},
    {"addmm baddbmm addmv", PointwiseFloat, .lower = lowerAddProduct},
    {"linear", Pointwise, lowerLinear, .condition = "integers: 8 bits"},
    {0},
};

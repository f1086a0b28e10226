// Reductions, scans and normalizations. All of them compute in f64 or int64.
#include "Eval/Ops/Ops.h"

#include <float.h>
#include <math.h>

// PyTorch converts the elements to the result's dtype first.
static PartView summands(PartEvalCall *c) {
  return partEvalCast(c, partEvalOperand(c, 0), partEvalResultDtype(c));
}

static void giveReduced(PartEvalCall *c, PartView x) {
  partEvalGive(c, 0, partEvalReshape(c, x, partEvalShape(c, 0)));
}

static double spanOf(const PartView *x, PartDims dims) {
  double span = 1;
  for (int dim = 0; dim < x->shape.count; ++dim)
    span *= dims & partDimBit(dim) ? (double)x->shape.items[dim] : 1;
  return span;
}

static PartView sumOver(PartEvalCall *c, PartView x, PartDims dims,
                        double divisor) {
  return PART_APPLY(c, Divide, PartFloat64,
                    partEvalReduce(c, PartFormulaSum, x, dims, 0),
                    partEvalNumber(c, divisor));
}

// `detail` is the function.
static void reduce(PartEvalCall *c) {
  PartView x = summands(c);
  PartDims dims = partGivenDims(&c->call, "dim", x.shape.count);
  bool isExtreme =
      c->detail == PartFormulaMaximum || c->detail == PartFormulaMinimum;
  PART_EVAL_NEEDS(c, !isExtreme || spanOf(&x, dims) > 0,
                  "it has no elements to choose from");
  giveReduced(c, partEvalReduce(c, (PartFormula)c->detail, x, dims,
                                c->detail == PartFormulaMultiply));
}

// `detail` is the function.
static void test(PartEvalCall *c) {
  PartView x = partEvalCast(c, partEvalOperand(c, 0), PartBool);
  giveReduced(c, partEvalReduce(c, (PartFormula)c->detail, x,
                                partGivenDims(&c->call, "dim", x.shape.count),
                                c->detail == PartFormulaAnd));
}

static void mean(PartEvalCall *c) {
  PartView x = summands(c);
  PartDims dims = partGivenDims(&c->call, "dim", x.shape.count);
  giveReduced(c, sumOver(c, x, dims, spanOf(&x, dims)));
}

static void variance(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  PartDims dims = partGivenDims(&c->call, "dim", x.shape.count);
  double span = spanOf(&x, dims);
  x = PART_APPLY(c, Subtract, PartFloat64, x, sumOver(c, x, dims, span),
                 partEvalInteger(c, 1));
  giveReduced(
      c, sumOver(c, PART_APPLY(c, Multiply, PartFloat64, x, x), dims,
                 fmax(span - partGivenNumber(&c->call, "correction", 1), 0)));
}

// `detail` is the function.
static void scan(PartEvalCall *c) {
  PartView x = summands(c);
  x = partEvalCopy(c, x, partIsFloat(x.dtype) ? PartFloat64 : PartInt64,
                   x.shape);
  int rank = x.shape.count, dim = partGivenDim(&c->call, "dim", rank);
  int64_t count = PART_FAILED(c) || !rank ? 0 : partViewCount(&x),
          run = x.strides.items[dim];
  PartLoop *loop = partFormulaLoop((PartFormula)c->detail, x.dtype);
  for (int64_t at = 0; at < count; at += run)
    if (at / run % x.shape.items[dim])
      loop(partViewAt(&x, at),
           (const void *[]){partViewAt(&x, at - run), partViewAt(&x, at)}, run);
  partEvalGive(c, 0, x);
}

// A safe softmax gives zeros for a row that is all -inf.
enum { Plain, Logarithmic, Safe };

static void softmax(PartEvalCall *c) {
  PartView self = summands(c), x = partViewLift(self);
  int rank = x.shape.count;
  PartInts order =
      partSwapOrder(rank, partGivenDim(&c->call, "dim", rank), rank - 1);
  x = partViewPermute(x, order);
  x = partEvalCopy(c, x, PartFloat64, x.shape);
  int64_t length = x.shape.items[rank - 1],
          count = PART_FAILED(c) ? 0 : partViewCount(&x);
  for (double *row = (double *)x.bytes, *end = row + count; row < end;
       row += length) {
    double most = -INFINITY, sum = 0;
    for (int64_t i = 0; i < length; ++i)
      most = row[i] > most || isnan(row[i]) ? row[i] : most;
    for (int64_t i = 0; i < length; ++i) {
      // `exp` is slow to underflow, as it does for all that a mask hides.
      double power = row[i] - most < DBL_MIN_EXP ? 0 : exp(row[i] - most);
      sum += power;
      row[i] = c->detail == Logarithmic ? row[i] - most : power;
    }
    double logarithm = log(sum);
    for (int64_t i = 0; i < length; ++i)
      row[i] = c->detail == Logarithmic                 ? row[i] - logarithm
               : c->detail == Safe && most == -INFINITY ? 0
                                                        : row[i] / sum;
  }
  partEvalGive(c, 0, partEvalReshape(c, partViewPermute(x, order), self.shape));
}

// Gives each of `rows` equal runs of `x` a mean of 0 and a variance of 1. The
// op's second and third results are the means and the factors that did so.
static PartView standardize(PartEvalCall *c, PartView x, PartInts rows) {
  double epsilon = partGivenNumber(&c->call, "eps", 0);
  x = partEvalCopy(c, x, PartFloat64, x.shape);
  PartView means = partEvalNew(c, PartFloat64, rows),
           factors = partEvalNew(c, PartFloat64, rows);
  int64_t count = partViewCount(&means),
          length = count ? partViewCount(&x) / count : 0;
  PART_EVAL_FITS(c, count * length == partViewCount(&x));
  for (int64_t i = 0; i < count && !PART_FAILED(c); ++i) {
    double *row = (double *)x.bytes + (i * length), sum = 0, squares = 0;
    for (int64_t j = 0; j < length; ++j)
      sum += row[j];
    double middle = length ? sum / (double)length : 0;
    for (int64_t j = 0; j < length; ++j)
      squares += (row[j] - middle) * (row[j] - middle);
    double factor = 1 / sqrt((squares / (double)length) + epsilon);
    for (int64_t j = 0; j < length; ++j)
      row[j] = (row[j] - middle) * factor;
    ((double *)means.bytes)[i] = middle;
    ((double *)factors.bytes)[i] = factor;
  }
  partEvalGive(c, 1, means);
  partEvalGive(c, 2, factors);
  return x;
}

// Gives the argument the shape of the channels of a tensor of `rank`, if that
// is positive.
static PartView parameter(PartEvalCall *c, const char *name, int64_t otherwise,
                          int rank) {
  PartView x = partEvalArgumentOr(c, name, otherwise);
  return rank > 1
             ? partEvalReshape(c, x, partShapeAlong(rank, 1, partViewCount(&x)))
             : x;
}

static void giveAffine(PartEvalCall *c, PartView x, int rank) {
  PartView inputs[] = {x, parameter(c, "weight", 1, rank),
                       parameter(c, "bias", 0, rank)};
  partEvalGive(c, 0,
               partEvalApply(c, PartFormulaMultiplyAdd, PartFloat64,
                             partEvalResultDtype(c), inputs));
}

static void layerNorm(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  PartInts rows = x.shape, inner = partGivenInts(&c->call, "normalized_shape");
  for (int i = 1; i <= inner.count && PART_EVAL_FITS(c, i <= rows.count); ++i)
    rows.items[rows.count - i] = 1;
  giveAffine(c, standardize(c, x, rows), 0);
}

static void groupNorm(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  int64_t groups =
      partGivenIntOr(&c->call, "group", partGivenInt(&c->call, "num_groups"));
  if (PART_EVAL_FITS(c, x.shape.count >= 2))
    giveAffine(c, standardize(c, x, PART_INTS(x.shape.items[0], groups)),
               x.shape.count);
}

static void batchNorm(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  int rank = x.shape.count;
  if (!PART_EVAL_FITS(c, rank >= 2 || !partViewCount(&x)))
    return;
  if (partGivenFlag(&c->call, "training")) {
    PartInts order = partSwapOrder(rank, 0, rank > 1);
    PART_EVAL_NEEDS(c, !partGiven(&c->call, "running_mean").ptr,
                    "`training` is true, so it would update its statistics");
    x = standardize(c, partViewPermute(x, order), PART_INTS(x.shape.items[1]));
    giveAffine(c, partViewPermute(x, order), rank);
    return;
  }
  PartDtype work = partWorkDtype(x.dtype);
  PartView factors =
      PART_APPLY(c, Sum, PartFloat64, parameter(c, "running_var", 1, rank),
                 partEvalArgument(c, "eps"));
  factors = PART_APPLY(c, Divide, PartFloat64, parameter(c, "weight", 1, rank),
                       PART_APPLY(c, Root, PartFloat64, factors));
  PartView terms =
      PART_APPLY(c, Subtract, PartFloat64, parameter(c, "bias", 0, rank),
                 parameter(c, "running_mean", 0, rank), factors);
  partEvalGive(c, 0, PART_APPLY(c, MultiplyAdd, work, x, factors, terms));
  for (int i = 1; i < 3; ++i)
    partEvalGive(c, i, partEvalNew(c, work, PART_INTS(0)));
}

const PartEvalRow partEvalReductionRows[] = {
    {"sum sum.dim_IntList", reduce, PartFormulaSum},
    {"prod prod.dim_int", reduce, PartFormulaMultiply},
    {"amax", reduce, PartFormulaMaximum},
    {"amin", reduce, PartFormulaMinimum},
    {"any any.dim any.dims", test, PartFormulaOr},
    {"all all.dim all.dims", test, PartFormulaAnd},
    {"mean mean.dim", mean, 0},
    {"var.correction", variance, 0},
    {"cumsum", scan, PartFormulaSum},
    {"cumprod", scan, PartFormulaMultiply},
    {"_softmax softmax.int", softmax, Plain},
    {"_log_softmax log_softmax.int", softmax, Logarithmic},
    {"_safe_softmax", softmax, Safe},
    {"layer_norm native_layer_norm", layerNorm, 0},
    {"group_norm native_group_norm", groupNorm, 0},
    {"batch_norm native_batch_norm _native_batch_norm_legit_no_training "
     "_native_batch_norm_legit.no_stats",
     batchNorm, 0},
    {0},
};

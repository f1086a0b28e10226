#include "Transforms/LargestShapes.h"

#include "Torch/Semantics/Arguments.h"

// A rule finds `shape` set to that of the first operand, and changes it.
typedef struct Query {
  PartTorch *torch;
  MlirOperation op;
  intptr_t index;
  PartInts shape, second;
} Query;

static int64_t elements(const Query *q) {
  return partProduct(q->shape.items, 0, q->shape.count);
}

static int64_t number(const Query *q, const char *name, int64_t otherwise) {
  partConstantInt(partArgument(q->torch, q->op, name), &otherwise);
  return otherwise;
}

static bool nonzero(Query *q) {
  q->shape = PART_INTS(elements(q), q->shape.count);
  return true;
}

static bool maskedSelect(Query *q) {
  bool fits = partBroadcast(&q->shape, &q->second);
  q->shape = PART_INTS(elements(q));
  return fits;
}

static bool repeats(Query *q) {
  q->shape = PART_INTS(number(q, "output_size", PartDynamic));
  return true;
}

static bool fromSize(Query *q) {
  return partConstantInts(partOperand(q->op, 0), &q->shape);
}

static bool diagonal(Query *q) {
  PartInts input = q->shape;
  int a = 0, b = 0;
  if (!partArgumentDim(q->torch, q->op, "dim1", input.count, &a) ||
      !partArgumentDim(q->torch, q->op, "dim2", input.count, &b))
    return false;
  int64_t offset = number(q, "offset", 0);
  int64_t rows = input.items[a] + (offset < 0 ? offset : 0);
  int64_t columns = input.items[b] - (offset > 0 ? offset : 0);
  q->shape.count = 0;
  for (int i = 0; i < input.count; ++i)
    if (i != a && i != b)
      partIntsPush(&q->shape, input.items[i]);
  int64_t length = rows < columns ? rows : columns;
  return partIntsPush(&q->shape, length < 0 ? 0 : length);
}

static bool crossDistances(Query *q) {
  if (q->shape.count < 2 || q->second.count < 2)
    return false;
  int64_t columns = q->second.items[q->second.count - 2];
  q->second.items[q->second.count - 2] = q->second.items[q->second.count - 1] =
      1;
  q->shape.items[q->shape.count - 1] = columns;
  return partBroadcast(&q->shape, &q->second);
}

static bool pairDistances(Query *q) {
  int64_t rows = q->shape.items[0];
  q->shape = PART_INTS(rows > INT32_MAX ? rows : rows * (rows - 1) / 2);
  return true;
}

static bool sampled(Query *q) {
  q->shape.items[2] = q->second.items[1];
  q->shape.items[3] = q->second.items[2];
  return true;
}

static bool batchStatistics(Query *q) {
  if (q->index)
    q->shape = PART_INTS(q->shape.items[1]);
  return true;
}

static bool perToken(Query *q) {
  return q->shape.count-- && partIntsPush(&q->shape, 1);
}

static bool asReal(Query *q) { return partIntsPush(&q->shape, 2); }

static bool transformed(Query *q) {
  PartInts dims;
  int dim = 0;
  if (!partConstantInts(partArgument(q->torch, q->op, "dim"), &dims) ||
      !dims.count ||
      !partWrapDim(dims.items[dims.count - 1], q->shape.count, &dim))
    return false;
  int64_t *size = &q->shape.items[dim];
  *size = partArgumentFlag(q->torch, q->op, "onesided", false)
              ? (*size / 2) + 1
              : number(q, "last_dim_size", *size);
  return true;
}

static const struct {
  const char *keys;
  bool (*rule)(Query *q);
} Rules[] = {
    {"aten.nonzero.default", nonzero},
    {"aten.masked_select.default", maskedSelect},
    {"aten.repeat_interleave.Tensor", repeats},
    {"aten.rand.default aten.randn.default", fromSize},
    {"aten.diagonal.default", diagonal},
    {"aten._cdist_forward.default", crossDistances},
    {"aten._pdist_forward.default", pairDistances},
    {"aten.grid_sampler_2d.default", sampled},
    {"aten._native_batch_norm_legit.no_stats", batchStatistics},
    {"quantized_decomposed.choose_qparams_per_token_asymmetric.default",
     perToken},
    {"aten.view_as_real.default", asReal},
    {"aten._fft_r2c.default aten._fft_c2r.default", transformed},
};

bool partLargestShape(PartTorch *torch, MlirOperation op, intptr_t index,
                      PartInts *out) {
  size_t row = 0;
  while (row < PART_COUNT(Rules) && !partOpIsOneOf(torch, op, Rules[row].keys))
    ++row;
  if (row == PART_COUNT(Rules))
    return false;
  Query q = {torch, op, index,
             partShapeOf(partTypeOf(torch, partOperand(op, 0))),
             partShapeOf(partTypeOf(torch, partOperand(op, 1)))};
  if (elements(&q) == PartDynamic ||
      partProduct(q.second.items, 0, q.second.count) == PartDynamic ||
      !Rules[row].rule(&q))
    return false;
  *out = q.shape;
  for (int i = 0; i < out->count; ++i)
    if (out->items[i] < 0)
      return false;
  return partAdmitsShape(partTypeOf(torch, partResult(op, index)), out->count,
                         out->items);
}

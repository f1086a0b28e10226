// A rule fills in the result of one op. Like a decomposition, it reads its
// arguments through a PartRewrite, whose failure is sticky.
#include "Transforms/Optimize/Evaluate.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Quantization.h"
#include "Transforms/Optimize/Pointwise.h"

#include <math.h>

// A result may be as large as the op's operands, or else FreeBytes.
enum { FreeBytes = 1 << 20, MostSteps = 1 << 26, MostDepth = 8 };

typedef struct Work {
  PartCalculator *evaluator;
  PartRewrite *r;
  const PartConstant *result;
  int64_t count;
} Work;

const PartConstant *partValueOf(PartCalculator *evaluator, MlirValue value) {
  if (!value.ptr)
    return NULL;
  if (partOpIs(partDefiningOp(value), "torch.prim.NumToTensor.Scalar"))
    value = partOperand(partDefiningOp(value), 0);
  const PartConstant *known =
      partPointerMapGet(&evaluator->values, value.ptr).constant;
  PartConstant read;
  if (known ||
      !partReadConstant(evaluator->torch, &evaluator->arena, value, &read) ||
      !partHasArithmetic(read.dtype))
    return known;
  return memcpy(PART_NEW(&evaluator->arena, PartConstant, 1), &read,
                sizeof read);
}

static const PartConstant *need(Work *w, MlirValue value) {
  static const char Zero[sizeof(double)] = {0};
  static const PartConstant Harmless = {PartFloat64, .bytes = Zero};
  const PartConstant *known = partValueOf(w->evaluator, value);
  return partRewriteNeeds(
             w->r, known && partProduct(known->sizes, 0, known->rank) > 0)
             ? known
             : &Harmless;
}

static bool spend(Work *w, double steps) {
  return partRewriteNeeds(w->r, w->evaluator->steps + steps <= MostSteps) &&
         (w->evaluator->steps += steps) >= 0;
}

// The loop ends early if the rule fails.
// NOLINTBEGIN(bugprone-macro-parentheses): the second argument is declared.
#define FOR_ELEMENTS(w, i)                                                     \
  for (int64_t i = 0; i < (w)->count && !PART_FAILED((w)->r); ++(i))
// NOLINTEND(bugprone-macro-parentheses)

static PartNumber load(PartDtype dtype, const char *bytes) {
  return partIsFloat(dtype) ? (PartNumber)partLoadNumber(dtype, bytes)
                            : (PartNumber)partLoadInteger(dtype, bytes);
}

static void locate(const PartConstant *x, int64_t index, int64_t *position) {
  for (int dim = x->rank - 1; dim >= 0; index /= x->sizes[dim--])
    position[dim] = index % x->sizes[dim];
}

// `position` has `rank` items. Sizes of one are broadcast.
static PartNumber at(Work *w, const PartConstant *x, int rank,
                     const int64_t *position) {
  int64_t offset = 0;
  for (int dim = 0; dim < x->rank && partRewriteNeeds(w->r, x->rank <= rank);
       ++dim) {
    int64_t index = x->sizes[dim] == 1 ? 0 : position[rank - x->rank + dim];
    partRewriteNeeds(w->r, index >= 0 && index < x->sizes[dim]);
    offset += index * x->strides[dim];
  }
  return PART_FAILED(w->r)
             ? 0
             : load(x->dtype,
                    x->bytes + (offset * partDtypeInfo(x->dtype)->bytes));
}

static PartNumber broadcastAt(Work *w, const PartConstant *x, int64_t index) {
  int64_t position[PartMaxRank];
  locate(w->result, index, position);
  return at(w, x, w->result->rank, position);
}

static void store(Work *w, PartDtype dtype, char *bytes, PartNumber value) {
  if (partIsFloat(dtype) || dtype == PartBool)
    partStoreNumber(dtype, bytes, (double)value);
  else if (dtype == PartInt64 && value == -INFINITY) // as T5 makes of log(0)
    partStoreInteger(dtype, bytes, INT64_MIN);
  else if (partRewriteNeeds(w->r, value >= partLowest(dtype) &&
                                      value <= partHighest(dtype) &&
                                      value < 0x1p63L))
    partStoreInteger(dtype, bytes, (int64_t)value);
}

static void give(Work *w, int64_t index, PartNumber value) {
  PartDtype dtype = w->result->dtype;
  store(w, dtype,
        (char *)w->result->bytes + (index * partDtypeInfo(dtype)->bytes),
        value);
}

static PartNumber roundedTo(Work *w, PartDtype dtype, PartNumber value) {
  char bytes[sizeof(double)] = {0};
  store(w, dtype, bytes, value);
  return load(dtype, bytes);
}

static MlirStringRef nameOf(PartTorch *torch, MlirOperation op) {
  MlirStringRef name = partRef(partOpInfo(torch, op)->key);
  return partConsume(&name, "aten.") ? partSplit(&name, '.') : partRef("");
}

// Arithmetic

static void pointwise(Work *w) {
  PartRewrite *r = w->r;
  MlirStringRef mode = partConstantString(partGiven(&r->call, "rounding_mode"));
  const PartPointwise *f = partFindPointwise(
      !mode.data ? nameOf(r->torch, r->op)
                 : partRef(partEquals(mode, "floor") ? "floor_divide"
                                                     : "trunc_divide"));
  MlirValue other = f->unary ? r->self : partOperand(r->op, 1);
  const PartConstant *a = need(w, r->self), *b = need(w, other);
  PartDtype dtype = w->result->dtype == PartBool
                        ? partAtenPromoted(r, r->self, other)
                        : w->result->dtype;
  PartNumber alpha = partGivenNumber(&r->call, "alpha", 1);
  // PyTorch has ways of its own to round in these cases.
  partRewriteNeeds(r, dtype != PartFloat16 && dtype != PartBFloat16 &&
                          !(mode.data && partIsFloat(dtype)) &&
                          (partIsFloat(dtype) || f->binary != powl));
  FOR_ELEMENTS(w, i) {
    PartNumber x = roundedTo(w, dtype, broadcastAt(w, a, i));
    give(w, i,
         f->unary
             ? f->unary(x)
             : f->binary(x, roundedTo(w, dtype, broadcastAt(w, b, i)) * alpha));
  }
}

static void where(Work *w) {
  const PartConstant *condition = need(w, w->r->self),
                     *a = need(w, partOperand(w->r->op, 1)),
                     *b = need(w, partOperand(w->r->op, 2));
  FOR_ELEMENTS(w, i)
  give(w, i, broadcastAt(w, broadcastAt(w, condition, i) != 0 ? a : b, i));
}

static void clamp(Work *w) {
  const PartConstant *x = need(w, w->r->self);
  double low = partGivenNumber(&w->r->call, "min", -INFINITY),
         high = partGivenNumber(&w->r->call, "max", INFINITY);
  partRewriteNeeds(w->r, low <= high);
  FOR_ELEMENTS(w, i) {
    PartNumber value = broadcastAt(w, x, i);
    give(w, i, value < low ? low : value > high ? high : value);
  }
}

static void quantize(Work *w) {
  const PartConstant *x = need(w, w->r->self);
  PartInts shape = partShapeOf(w->r->result);
  PartQuantization quant;
  if (!partRewriteNeeds(
          w->r,
          x->dtype == PartFloat32 &&
              !partReadQuantization(w->r->torch, &w->evaluator->arena, w->r->op,
                                    &shape, (PartConstantSource){0}, &quant)))
    return;
  int64_t run = partProduct(shape.items, quant.axis + 1, shape.count);
  FOR_ELEMENTS(w, i) {
    int64_t channel =
        quant.channelScales ? i / run % shape.items[quant.axis] : 0;
    PartQuantization own = quant;
    own.scale = partScaleAt(&quant, channel);
    own.zeroPoint = quant.channelZeroPoints ? quant.channelZeroPoints[channel]
                                            : quant.zeroPoint;
    give(w, i, partQuantizeNumber(&own, (double)broadcastAt(w, x, i)));
  }
}

// Also `cumsum`, whose span ends at the element itself.
static void reduce(Work *w) {
  PartRewrite *r = w->r;
  MlirStringRef name = nameOf(r->torch, r->op);
  const PartPointwise *f = partFindPointwise(name);
  const PartConstant *x = need(w, r->self);
  PartDims dims = partGivenDims(&r->call, "dim", x->rank);
  PartInts outer = partShapeOf(partTypeOf(r->torch, r->self)), inner = outer;
  for (int dim = 0; dim < x->rank; ++dim)
    (dims & partDimBit(dim) ? &outer : &inner)->items[dim] = 1;
  int64_t span = partProduct(inner.items, 0, x->rank), from[PartMaxRank],
          by[PartMaxRank];
  bool runs = partEquals(name, "cumsum");
  partRewriteNeeds(
      r, span > 0 &&
             (runs || w->count == partProduct(outer.items, 0, x->rank)) &&
             !partEquals(name, "any") == (w->result->dtype != PartBool) &&
             (x->dtype == w->result->dtype || !partIsFloat(x->dtype)));
  spend(w, (double)span * (double)w->count);
  FOR_ELEMENTS(w, i) {
    locate(runs ? x : &(PartConstant){.rank = x->rank, .sizes = outer.items}, i,
           from);
    int64_t length =
        runs && dims && x->rank ? from[__builtin_ctzll(dims)] + 1 : span;
    PartNumber total = 0;
    for (int64_t j = 0; j < length; ++j) {
      locate(&(PartConstant){.rank = x->rank, .sizes = inner.items}, j, by);
      for (int dim = 0; dim < x->rank; ++dim)
        by[dim] = dims & partDimBit(dim) ? by[dim] : from[dim];
      total =
          j ? f->binary(total, at(w, x, x->rank, by)) : at(w, x, x->rank, by);
    }
    give(w, i, partEquals(name, "mean") ? total / span : total);
  }
}

static void product(Work *w) {
  const PartConstant *a = need(w, w->r->self),
                     *b = need(w, partOperand(w->r->op, 1));
  int rank = w->result->rank;
  if (!partRewriteNeeds(w->r, rank >= 2 && a->rank == rank))
    return;
  int64_t depth = a->sizes[rank - 1], left[PartMaxRank], right[PartMaxRank];
  spend(w, (double)depth * (double)w->count);
  FOR_ELEMENTS(w, i) {
    locate(w->result, i, left);
    locate(w->result, i, right);
    PartNumber total = 0;
    for (int64_t j = 0; j < depth; ++j) {
      left[rank - 1] = right[rank - 2] = j;
      total += at(w, a, rank, left) * at(w, b, rank, right);
    }
    give(w, i, total);
  }
}

// Making and moving elements

// Of the argument that the row names.
static void broadcast(Work *w) {
  const PartConstant *x = need(w, partGiven(&w->r->call, w->r->detail));
  FOR_ELEMENTS(w, i)
  give(w, i, broadcastAt(w, x, i));
}

static void arange(Work *w) {
  PartNumber start = at(w, need(w, partGiven(&w->r->call, "start")), 0, NULL);
  PartNumber step = at(w, need(w, partGiven(&w->r->call, "step")), 0, NULL);
  double end = 0;
  if (partConstantNumber(partGiven(&w->r->call, "end"), &end))
    partRewriteNeeds(w->r, ceil((end - (double)start) / (double)step) ==
                               (double)w->count);
  partRewriteNeeds(w->r, partIsFloat(w->result->dtype) ||
                             (start == truncl(start) && step == truncl(step)));
  FOR_ELEMENTS(w, i)
  give(w, i, start + (step * i));
}

static void reshape(Work *w) {
  const PartConstant *x = need(w, w->r->self);
  partRewriteNeeds(w->r, partProduct(x->sizes, 0, x->rank) == w->count);
  FOR_ELEMENTS(w, i)
  give(w, i, load(x->dtype, partElementAt(x, i)));
}

// `permute`, `flip`, `repeat` and `gather`, which keep the rank.
static void rearrange(Work *w) {
  PartRewrite *r = w->r;
  const PartConstant *x = need(w, r->self);
  int rank = w->result->rank, lead = rank - x->rank;
  char kind = r->detail[0];
  PartInts order = kind == 'p' || kind == 'f' ? partGivenInts(&r->call, "dims")
                                              : (PartInts){0};
  const PartConstant *index =
      kind == 'g' ? need(w, partGiven(&r->call, "index")) : NULL;
  int axis = index ? partGivenDim(&r->call, "dim", rank) : 0;
  partRewriteNeeds(r, rank && x->rank && (kind == 'r' ? lead >= 0 : !lead) &&
                          (kind != 'p' || order.count == rank));
  int64_t to[PartMaxRank], from[PartMaxRank];
  FOR_ELEMENTS(w, i) {
    locate(w->result, i, to);
    for (int dim = 0; dim < x->rank; ++dim)
      from[dim] = to[lead + dim] % x->sizes[dim];
    for (int k = 0; k < order.count; ++k) {
      int dim = partCheckDim(&r->call, order.items[k], rank);
      from[dim] = kind == 'p' ? to[k] : x->sizes[dim] - 1 - to[dim];
    }
    if (index)
      from[axis] = (int64_t)at(w, index, rank, to);
    give(w, i, at(w, x, x->rank, from));
  }
}

// `slice`, `select`, `index_select` and `embedding` pick along one dimension.
static void pick(Work *w) {
  PartRewrite *r = w->r;
  const PartConstant *x = need(w, r->self);
  if (!partRewriteNeeds(r, x->rank > 0))
    return;
  int dim = partGiven(&r->call, "dim").ptr
                ? partGivenDim(&r->call, "dim", x->rank)
                : 0;
  int64_t size = x->sizes[dim], start = 0, step = 1, count = 0;
  const PartConstant *index =
      r->detail ? need(w, partGiven(&r->call, r->detail)) : NULL;
  if (index)
    count = partProduct(index->sizes, 0, index->rank);
  else
    partRewriteNeeds(
        r, partReadSlice(r->torch, r->op, size, &start, &step, &count));
  int64_t inner = partProduct(x->sizes, dim + 1, x->rank);
  bool wraps =
      !partIsTensor(partTypeOf(r->torch, partOperand(r->op, index ? 2 : 0))) &&
      partGiven(&r->call, "dim").ptr;
  partRewriteNeeds(r,
                   partProduct(x->sizes, 0, dim) * count * inner == w->count);
  FOR_ELEMENTS(w, i) {
    int64_t k = i / inner % count;
    k = index ? partLoadInteger(index->dtype, partElementAt(index, k))
              : start + (k * step);
    k += k < 0 && wraps ? size : 0;
    if (partRewriteNeeds(r, k >= 0 && k < size))
      give(w, i,
           load(x->dtype,
                partElementAt(x, (((i / inner / count * size) + k) * inner) +
                                     (i % inner))));
  }
}

static void indexBy(Work *w) {
  const PartConstant *x = need(w, w->r->self), *indices[PartMaxRank];
  PartIndexing read;
  if (!partRewriteNeeds(w->r, partReadIndexing(w->r->torch, w->r->op, &read) &&
                                  read.shape.count == w->result->rank))
    return;
  for (int dim = 0; dim < x->rank; ++dim)
    indices[dim] = read.indices[dim].ptr ? need(w, read.indices[dim]) : NULL;
  int64_t to[PartMaxRank], from[PartMaxRank];
  FOR_ELEMENTS(w, i) {
    locate(w->result, i, to);
    for (int dim = 0, whole = 0; dim < x->rank; ++dim) {
      whole += whole == read.first ? read.count : 0;
      from[dim] = indices[dim] ? (int64_t)at(w, indices[dim], read.count,
                                             to + read.first)
                               : to[whole++];
      from[dim] += from[dim] < 0 ? x->sizes[dim] : 0;
    }
    give(w, i, at(w, x, x->rank, from));
  }
}

// Writes `part` into the result, from `start` on along `dim`.
static void place(Work *w, const PartConstant *part, int dim, int64_t start,
                  int64_t step) {
  int64_t position[PartMaxRank],
      count = partProduct(part->sizes, 0, part->rank);
  for (int64_t i = 0;
       i < count &&
       partRewriteNeeds(w->r, part->rank == w->result->rank && part->rank);
       ++i) {
    locate(part, i, position);
    position[dim] = start + (position[dim] * step);
    int64_t offset = 0;
    for (int k = 0; k < part->rank &&
                    partRewriteNeeds(w->r, position[k] < w->result->sizes[k]);
         ++k)
      offset += position[k] * w->result->strides[k];
    give(w, offset, load(part->dtype, partElementAt(part, i)));
  }
}

static void cat(Work *w) {
  PartValues parts = partGivenList(w->r, "tensors");
  int dim = partGivenDim(&w->r->call, "dim", w->result->rank);
  for (size_t i = 0, start = 0; i < parts.count && !PART_FAILED(w->r); ++i) {
    const PartConstant *part = need(w, parts.items[i]);
    place(w, part, dim, (int64_t)start, 1);
    start += part->rank == w->result->rank && part->rank
                 ? (size_t)part->sizes[dim]
                 : 0;
  }
}

static void scatterSlice(Work *w) {
  int dim = partGivenDim(&w->r->call, "dim", w->result->rank);
  int64_t start = 0, step = 1, count = 0;
  reshape(w);
  if (partRewriteNeeds(w->r,
                       w->result->rank && partReadSlice(w->r->torch, w->r->op,
                                                        w->result->sizes[dim],
                                                        &start, &step, &count)))
    place(w, need(w, partGiven(&w->r->call, "src")), dim, start, step);
}

typedef struct Rule {
  const char *keys;
  void (*fill)(Work *w);
  const char *detail;
} Rule;

static const Rule Rules[] = {
    {"", pointwise, NULL},
    {"aten.where.self", where, NULL},
    {"aten.clamp.default", clamp, NULL},
    {"quantized_decomposed.quantize_per_tensor.default "
     "quantized_decomposed.quantize_per_channel.default",
     quantize, NULL},
    {"aten.sum.dim_IntList aten.mean.dim aten.amax.default aten.amin.default "
     "aten.any.dim aten.any.dims aten.cumsum.default",
     reduce, NULL},
    {"aten.mm.default aten.bmm.default", product, NULL},
    {"aten._to_copy.default aten.expand.default", broadcast, "self"},
    {"aten.copy.default", broadcast, "src"},
    {"aten.full.default aten.full_like.default", broadcast, "fill_value"},
    {"aten.scalar_tensor.default", broadcast, "s"},
    {"aten.arange.start_step", arange, NULL},
    {"aten.view.default aten.clone.default aten.alias.default "
     "aten.unsqueeze.default aten.squeeze.dim aten.squeeze.dims",
     reshape, NULL},
    {"aten.permute.default", rearrange, "permute"},
    {"aten.flip.default", rearrange, "flip"},
    {"aten.repeat.default", rearrange, "repeat"},
    {"aten.gather.default", rearrange, "gather"},
    {"aten.slice.Tensor", pick, NULL},
    {"aten.select.int aten.index_select.default", pick, "index"},
    {"aten.embedding.default", pick, "indices"},
    {"aten.index.Tensor", indexBy, NULL},
    {"aten.cat.default", cat, NULL},
    {"aten.slice_scatter.default", scatterSlice, NULL},
};

static const Rule *ruleFor(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  size_t *known = partKindMemo(torch, Rules, info);
  for (size_t i = 1; !*known && i < PART_COUNT(Rules); ++i)
    *known = partIsOneOf(partRef(info->key), Rules[i].keys) ? i + 1 : 0;
  if (!*known) {
    MlirStringRef name = nameOf(torch, op);
    bool reduces = partIsOneOf(name, "sum mean cumsum amax amin any");
    *known = !reduces && partFindPointwise(name) ? 1 : PART_COUNT(Rules) + 1;
  }
  return *known <= PART_COUNT(Rules) && info->schema ? &Rules[*known - 1]
                                                     : NULL;
}

bool partMayEvaluate(PartTorch *torch, MlirOperation op) {
  return mlirOperationGetNumResults(op) == 1 &&
         (ruleFor(torch, op) || partHasDecomposition(torch, op));
}

// The bytes of the tensors that `op` reads, or -1 if one has quantized weights.
static int64_t bytesRead(PartTorch *torch, MlirOperation op) {
  int64_t bytes = 0;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    const PartType *type = partTypeOf(torch, partOperand(op, i));
    if (partIsTensor(type) &&
        (type->dtype == PartInt8 || type->dtype == PartUInt8) &&
        type->elements > 1)
      return -1;
    bytes += partIsTensor(type) && type->elements < MostSteps
                 ? partTypeBytes(type)
                 : 0;
  }
  return bytes;
}

static const PartConstant *applyRule(PartCalculator *e, MlirOperation op,
                                     const Rule *rule) {
  const PartType *type = partTypeOf(e->torch, partResult(op, 0));
  int64_t read = bytesRead(e->torch, op);
  if (!partIsTensor(type) || type->elements <= 0 ||
      !partHasArithmetic(type->dtype) || read < 0 ||
      partTypeBytes(type) > (read > FreeBytes ? read : FreeBytes))
    return NULL;
  PartRewrite r = {.call = partCallOf(e->torch, op),
                   .detail = rule->detail,
                   .self = partOperand(op, 0),
                   .result = type};
  PartConstant *result = PART_NEW(&e->arena, PartConstant, 1);
  Work w = {e, &r, result, type->elements};
  if (!spend(&w, (double)w.count))
    return NULL;
  *result = partConstantOver(
      &e->arena, type->dtype, type->rank, type->sizes,
      PART_NEW(&e->arena, char, (size_t)partTypeBytes(type)), false);
  rule->fill(&w);
  return PART_FAILED(&r) ? NULL : result;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MostDepth.
static const PartConstant *evaluate(PartCalculator *e, MlirOperation op,
                                    int depth) {
  const Rule *rule = ruleFor(e->torch, op);
  const PartConstant *result = NULL;
  PartOps pieces = {0};
  PartValues replacements = {0};
  if (rule) {
    result = applyRule(e, op, rule);
  } else if (depth < MostDepth &&
             partDecomposeOnce(e->torch, op, &pieces, &replacements)) {
    for (size_t i = 0; i < pieces.count; ++i)
      if (partMayEvaluate(e->torch, pieces.items[i]))
        evaluate(e, pieces.items[i], depth + 1);
    result = partIsTensor(partTypeOf(e->torch, partResult(op, 0)))
                 ? partValueOf(e, replacements.items[0])
                 : NULL;
  }
  while (pieces.count) {
    partPointerMapAt(&e->arena, &e->values,
                     partResult(PART_LAST(&pieces), 0).ptr)
        ->constant = NULL;
    mlirOperationDestroy(PART_POP(&pieces));
  }
  partPointerMapAt(&e->arena, &e->values, partResult(op, 0).ptr)->constant =
      result;
  return result;
}

bool partEvaluate(PartCalculator *evaluator, MlirOperation op) {
  return evaluate(evaluator, op, 0);
}

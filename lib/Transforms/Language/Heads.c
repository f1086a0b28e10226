// Builds attention anew, as products that repeat no head, copy no cache and
// hold few scores at once.
#include "Bridge/Bridge.h"
#include "Rewrite/Decompose.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Erase.h"
#include "Transforms/Language/Language.h"
#include "Transforms/Language/Masks.h"
#include "Transforms/Optimize/Pattern.h"
#include "Transforms/Optimize/Simplify.h"

#include <sys/param.h>

// Finding the visible keys takes longer than reading a shorter cache whole.
enum { ShortestCache = 64, MostHeads = 256 };
// Fewer scores than this stay in a processor's cache, and gain nothing if
// split.
enum { MostScores = 1 << 21, MostRuns = 16 };

// With no cache, a product broadcasts each head's keys over its group.

static MlirValue withGroupDim(PartRewrite *r, MlirValue x, int64_t batch,
                              int64_t heads, int64_t group) {
  return partAtenView(
      r, x,
      PART_EXTENTS(partKnown(batch), partKnown(heads), partKnown(group),
                   partAtenRank(r, x) > 1 ? partExtentAt(r, x, -2)
                                          : partKnown(1),
                   partExtentAt(r, x, -1)));
}

static MlirValue asResult(PartRewrite *r, MlirValue x) {
  PartExtents shape = {.rank = r->result->rank};
  for (int dim = 0; dim < shape.rank; ++dim)
    shape.at[dim] = dim < shape.rank - 2 ? partKnown(r->result->sizes[dim])
                                         : partExtentAt(r, x, dim - shape.rank);
  return partAtenView(r, x, &shape);
}

static MlirValue broadcastHeads(PartRewrite *r) {
  const PartAttention *a = (const void *)r->detail;
  int64_t heads = a->heads / a->batch;
  PartDtype dtype = r->result->dtype;
  MlirValue query = withGroupDim(r, partAtenCast(r, a->query, dtype), a->batch,
                                 heads, a->group),
            mask = partGiven(&r->call, "attn_mask");
  if (mask.ptr) {
    partRewriteNeeds(r, partMatrixCount(r->torch, mask) == a->batch);
    if (a->batch > 1 || partAtenRank(r, mask) > partAtenRank(r, query))
      mask = withGroupDim(r, mask, a->batch, 1, 1);
  }
  PartExtents shape = partExtentsOf(r, query);
  shape.at[4] = partExtentAt(r, a->value, -1);
  return asResult(r, PART_ATEN(r, "aten.scaled_dot_product_attention.default",
                               partExtentsType(r, &shape, dtype), query,
                               withGroupDim(r, partAtenCast(r, a->key, dtype),
                                            a->batch, heads, 1),
                               withGroupDim(r, partAtenCast(r, a->value, dtype),
                                            a->batch, heads, 1),
                               mask, {0}, partGiven(&r->call, "is_causal"),
                               partAtenFloat(r, a->scale)));
}

// Large scores are computed piece by piece, so that few are in memory at once.

// Gives the part of `x` that serves the `part`-th of `parts` along `dim`. A
// size of one serves them all, and one head of keys may serve several.
static MlirValue shareOf(PartRewrite *r, MlirValue x, int dim, int64_t part,
                         int64_t parts) {
  if (partTypeOf(r->torch, x)->rank < -dim)
    return x;
  int64_t size = partExtentKnown(r, partExtentAt(r, x, dim)),
          start = part * size / parts, end = (part + 1) * size / parts;
  return partAtenNarrow(r, x, dim, partKnown(start),
                        partKnown(MAX(end - start, 1)));
}

static MlirValue attendInPiece(PartRewrite *r, int64_t head, int64_t run,
                               int64_t runs) {
  enum { Query, Mask = 3 };
  MlirValue operands[PartMaxArguments] = {0};
  PartExtents shape = partExtentsOf(r, partResult(r->op, 0));
  for (intptr_t i = 0; partOperand(r->op, i).ptr; ++i) {
    operands[i] = shareOf(r, partOperand(r->op, i), -3, head,
                          shape.at[shape.rank - 3].known);
    if (i == Query || i == Mask)
      operands[i] = shareOf(r, operands[i], -2, run, runs);
  }
  shape.at[shape.rank - 3] = partKnown(1);
  shape.at[shape.rank - 2] = partExtentAt(r, operands[Query], -2);
  return partAten(r, partOpInfo(r->torch, r->op)->name,
                  partExtentsType(r, &shape, r->result->dtype),
                  PartMaxArguments, operands);
}

// `is_causal` counts from a piece's first query, so then a head stays whole.
static MlirValue attendInPieces(PartRewrite *r) {
  const int64_t *sizes = r->result->sizes + r->result->rank;
  int64_t count = sizes[-3],
          rows = partProduct(r->result->sizes, 0, r->result->rank - 1) / count,
          keys = partExtentKnown(r, partExtentAt(r, partOperand(r->op, 1), -2)),
          wanted = ((rows - 1) / MAX(MostScores / MAX(keys, 1), 1)) + 1,
          runs = partGivenFlag(&r->call, "is_causal")
                     ? 1
                     : MIN(MIN(wanted, sizes[-2]), MostRuns);
  MlirValue heads[MostHeads], pieces[MostRuns];
  for (int64_t head = 0; head < count && !PART_FAILED(r); ++head) {
    for (int64_t run = 0; run < runs; ++run)
      pieces[run] = attendInPiece(r, head, run, runs);
    heads[head] = partAtenCat(r, -2, (size_t)runs, pieces);
  }
  partRewriteNeeds(r, count * runs > 1);
  return partAtenCat(r, -3, (size_t)count, heads);
}

// With a cache, each head's keys meet the queries of its whole group at once.

// Gives the visible keys, or values, of one head. The start of a head is one
// block, which a program reads where it lies. Any other part is copied.
static MlirValue visiblePart(PartRewrite *r, MlirValue whole,
                             const PartVisible *visible, int64_t head) {
  PartCache cache = partCacheOf(r->torch, whole);
  PartExtent length = partExtentAt(r, whole, -2),
             width = partExtentAt(r, whole, -1);
  if (cache.permute.ptr) {
    PartCall call = partCallOf(r->torch, cache.permute);
    PartInts order = partReadOrder(&call, partAtenRank(r, whole));
    MlirValue x = partAtenNarrow(r, cache.tensor, cache.dim, visible->start,
                                 visible->count);
    x = partAtenView(r, partAtenPermute(r, x, &order),
                     PART_EXTENTS(partKnown(partMatrixCount(r->torch, whole)),
                                  visible->count, width));
    return partAtenSelect(r, x, 0, head);
  }
  bool isWindow = visible->start.value.ptr;
  const PartExtents *shape =
      PART_EXTENTS(isWindow ? length : visible->count, width);
  MlirValue x = PART_ATEN(r, "aten.as_strided.default",
                          partExtentsType(r, shape, partAtenDtype(r, whole)),
                          whole, partExtentsValue(r, shape),
                          partAtenInts(r, &PART_INTS(width.known, 1)),
                          partAtenInt(r, head * length.known * width.known));
  return isWindow ? partAtenNarrow(r, x, 0, visible->start, visible->count) : x;
}

static MlirValue attend(PartRewrite *r, const PartAttention *a,
                        MlirValue queries, const PartVisible *visible,
                        int64_t head) {
  MlirValue keys = partAtenWiden(r, visiblePart(r, a->key, visible, head)),
            values = partAtenWiden(r, visiblePart(r, a->value, visible, head));
  MlirValue bias = partAtenNarrow(
      r, visible->bias, 0, partKnown(head * a->batch / a->heads), partKnown(1));
  MlirValue scores =
      partAtenMatmul(r, queries, partAtenTranspose(r, keys, 0, 1));
  if (a->cap != 0)
    scores = partAtenWith(r, "mul", partAtenUnary(r, "tanh", scores), a->cap);
  scores = partAtenAdd(r, scores, bias);
  MlirType type = partRewriteTensor(r, scores)->type;
  MlirValue weights =
      a->mask.zeroesEmptyRows && !visible->isFromPositions
          ? PART_ATEN(r, "aten._safe_softmax.default", type, scores,
                      partAtenInt(r, -1))
          : PART_ATEN(r, "aten._softmax.default", type, scores,
                      partAtenInt(r, -1), partAtenBool(r, false));
  return partAtenMatmul(r, weights, values);
}

// Queries are [1, n, heads, width] here, as a linear layer gives and takes
// them.
static MlirValue attendToVisible(PartRewrite *r, const PartAttention *a,
                                 const PartVisible *visible) {
  MlirValue x = partAtenWith(r, "mul", partAtenWiden(r, a->query), a->scale);
  x = partAtenView(r, x,
                   PART_EXTENTS(partKnown(1), partKnown(a->heads * a->group),
                                partExtentAt(r, x, -2),
                                partExtentAt(r, x, -1)));
  x = partAtenTranspose(r, x, 1, 2);
  MlirValue heads[MostHeads];
  for (int64_t i = 0; i < a->heads; ++i)
    heads[i] = attend(
        r, a,
        partAtenNarrow(r, x, 2, partKnown(i * a->group), partKnown(a->group)),
        visible, i);
  x = partAtenCat(r, 2, (size_t)a->heads, heads);
  x = visible->hasKeys.ptr ? partAtenMul(r, x, visible->hasKeys) : x;
  return partAtenCast(r, asResult(r, partAtenTranspose(r, x, 1, 2)),
                      r->result->dtype);
}

// All layers with one mask share the pieces that are built for the first.
static PartVisible *slotFor(PartTorch *torch, PartStringMap *known,
                            const PartAttention *a) {
  const char *key =
      partFormat(&torch->arena, "%p %p %d %d %a",
                 mlirOperationGetBlock(a->op).ptr, a->mask.value.ptr,
                 a->mask.isNegated, a->mask.zeroesEmptyRows, a->mask.fill);
  return partMapObject(&torch->arena,
                       partStringMapAt(&torch->arena, known, partRef(key)),
                       sizeof(PartVisible));
}

static void narrow(const PartAdvisor *advisor, const PartAttention *a,
                   PartStringMap *masks) {
  PartTorch *torch = advisor->torch;
  PartRewrite r = {.call = partCallOf(torch, a->op),
                   .builder = partBuilderBefore(torch, a->op),
                   .result = partTypeOf(torch, partResult(a->op, 0))};
  PartVisible *visible = slotFor(torch, masks, a);
  if (!visible->bias.ptr)
    *visible = partBuildVisible(&r, a);
  MlirValue result = attendToVisible(&r, a, visible);
  if (PART_FAILED(&r) ||
      !mlirTypeEqual(mlirValueGetType(result), r.result->type)) {
    advisor->note(a->op, "kept: the sizes of its operands do not fit",
                  advisor->userData);
    return;
  }
  advisor->note(a->op,
                visible->isFromPositions
                    ? "shortened"
                    : "shortened: its mask does not just compare positions, so "
                      "each call computes and searches all of it",
                advisor->userData);
  mlirValueReplaceAllUsesOfWith(partResult(a->op, 0), result);
}

static bool hasLongCache(PartTorch *torch, const PartAttention *a) {
  PartCache cache = partCacheOf(torch, a->value);
  return cache.tensor.ptr &&
         partTypeOf(torch, cache.tensor)->sizes[cache.dim] >= ShortestCache;
}

static const char *obstacleOf(PartTorch *torch, const PartAttention *a) {
  if (a->obstacle)
    return a->obstacle;
  if (partTypeOf(torch, partResult(a->op, 0))->dtype == PartFloat64)
    return "it computes in f64";
  if (a->heads > MostHeads)
    return "it has more than 256 heads of keys in all";
  if (!partCacheOf(torch, a->key).tensor.ptr)
    return "its keys are changed after they are read from the cache";
  return partArgumentFlag(torch, a->op, "is_causal", false)
             ? "is_causal counts from the start of the cache; give it a mask"
             : NULL;
}

static bool mayDrop(MlirOperation op, void *userData) {
  const PartAdvisor *advisor = userData;
  return !advisor->keeps(op, advisor->userData);
}

// Lists the ops for which `wanted` holds.
static PartOps findAttention(const PartAdvisor *advisor, MlirOperation function,
                             bool (*wanted)(PartTorch *,
                                            const PartAttention *)) {
  PartOps ops = {0};
  PartAttention a;
  PART_FOR_NESTED_OPS (op, function)
    if (partReadAttention(advisor->torch, op, &a) &&
        wanted(advisor->torch, &a) && mayDrop(op, (void *)advisor))
      PART_PUSH(&advisor->torch->arena, &ops, op);
  return ops;
}

static bool repeatsHeads(PartTorch *torch, const PartAttention *a) {
  return !a->obstacle && a->group > 1 &&
         partArgument(torch, a->op, "is_causal").ptr &&
         mlirValueGetFirstUse(partResult(a->op, 0)).ptr;
}

// Gives a tensor that has every element of `value`.
static MlirValue elementsOf(PartTorch *torch, MlirValue value) {
  enum { MostViews = 16 };
  for (int i = 0; i < MostViews; ++i) {
    PartMatch match = {.torch = torch};
    if (!partMatch(&match, "expand|unsqueeze|view|reshape|slice.Tensor(x)",
                   value) &&
        !partMatch(&match, "add.Scalar(x,0)", value))
      break;
    value = partMatched(&match, 'x');
  }
  return value;
}

// Hugging Face's encoders test whether a position is at least zero.
static bool hasIdleMask(PartTorch *torch, const PartAttention *a) {
  MlirValue mask = partArgument(torch, a->op, "attn_mask");
  if (partIsNone(mask) || partTypeOf(torch, mask)->dtype != PartBool)
    return false;
  mask = elementsOf(torch, mask);
  PartMatch match = {.torch = torch};
  double fill = 0;
  if (!partMatch(&match, "ge.Scalar(x,0)", mask))
    return partFilledWith(torch, mask, &fill) && fill != 0;
  MlirValue places = elementsOf(torch, partMatched(&match, 'x'));
  return partMatch(&match, "arange(_)", places) &&
         partTypeOf(torch, places)->dtype == PartInt64;
}

static bool hasLargeScores(PartTorch *torch, const PartAttention *a) {
  const PartType *result = partTypeOf(torch, partResult(a->op, 0));
  if (a->obstacle || !partArgument(torch, a->op, "is_causal").ptr ||
      !mlirValueGetFirstUse(partResult(a->op, 0)).ptr || result->rank < 3 ||
      result->elements < 1)
    return false;
  const PartType *keys = partTypeOf(torch, a->key);
  int64_t heads = result->sizes[result->rank - 3],
          rows = partProduct(result->sizes, 0, result->rank - 1);
  return heads <= MostHeads && keys->sizes[keys->rank - 2] > MostScores / rows;
}

void partRewriteAttention(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  PartAttention a;
  PartStringMap masks = {0};
  PartOps cached = findAttention(advisor, function, hasLongCache);
  // The positions of the keys become a literal, and equal masks become one.
  if (cached.count) {
    partFoldConstants(advisor, function);
    partMergeEqualOps(function);
    cached = findAttention(advisor, function, hasLongCache);
  }
  for (size_t i = 0; i < cached.count; ++i) {
    partReadAttention(torch, cached.items[i], &a);
    const char *obstacle = obstacleOf(torch, &a);
    if (obstacle)
      advisor->note(a.op, partFormat(&torch->arena, "kept: %s", obstacle),
                    advisor->userData);
    else if (a.mask.value.ptr)
      narrow(advisor, &a, &masks);
  }
  PartOps idle = findAttention(advisor, function, hasIdleMask);
  for (size_t i = 0; i < idle.count; ++i) {
    enum { Mask = 3 };
    PartBuilder builder = partBuilderBefore(torch, idle.items[i]);
    mlirOperationSetOperand(idle.items[i], Mask, partBuildNone(&builder));
    advisor->note(idle.items[i], "unmasked", advisor->userData);
  }
  PartOps large = findAttention(advisor, function, hasLargeScores);
  for (size_t i = 0; i < large.count; ++i)
    partApplyAndNote(advisor, large.items[i],
                     &(PartRule){.apply = attendInPieces}, "split");
  PartOps grouped = findAttention(advisor, function, repeatsHeads);
  for (size_t i = 0; i < grouped.count; ++i) {
    partReadAttention(torch, grouped.items[i], &a);
    partApplyAndNote(advisor, a.op,
                     &(PartRule){.apply = broadcastHeads, (const char *)&a},
                     "regrouped");
  }
  if (cached.count || idle.count || large.count || grouped.count)
    partEraseDeadOps(torch, function, mayDrop, (void *)advisor);
}

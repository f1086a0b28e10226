#include "Transforms/Language/Attention.h"

#include "Torch/Ops/Indexing.h"
#include "Torch/Ops/Table.h"
#include "Transforms/Optimize/Pattern.h"

#include <math.h>
#include <stdio.h>

enum { MostSteps = 16 };

// A tensor of a lower rank is one matrix, as it is when it is broadcast.
static int64_t sizeFromEnd(const PartType *type, int place) {
  return type->rank < place ? 1 : type->sizes[type->rank - place];
}

int64_t partMatrixCount(PartTorch *torch, MlirValue tensor) {
  const PartType *type = partTypeOf(torch, tensor);
  return type->rank < 0 ? PartDynamic
                        : partProduct(type->sizes, 0, type->rank - 2);
}

MlirValue partSameMatrices(PartTorch *torch, MlirOperation op) {
  bool moves =
      partOpHasTrait(torch, op,
                     PartTraitKeepsElements | PartTraitKeepsIfSameType) ||
      partOpIsOneOf(torch, op, "aten.unsqueeze.default");
  if (!moves || partOpIsOneOf(torch, op, "aten.as_strided.default") ||
      partArgumentFlag(torch, op, "train", false))
    return (MlirValue){0};
  const PartType *from = partTypeOf(torch, partOperand(op, 0)),
                 *to = partTypeOf(torch, partResult(op, 0));
  bool isSame = partIsTensor(from) && from->rank >= 0 && to->rank >= 0 &&
                sizeFromEnd(from, 1) == sizeFromEnd(to, 1) &&
                sizeFromEnd(from, 2) == sizeFromEnd(to, 2);
  // A view could trade one dynamic size for another.
  if (partListOp(partOperand(op, 1)).ptr &&
      partOpHasTrait(torch, op, PartTraitKeepsElements))
    isSame &= sizeFromEnd(to, 1) > 0 || sizeFromEnd(to, 2) > 0;
  return isSame ? partOperand(op, 0) : (MlirValue){0};
}

// Operands

typedef enum Step {
  Scales = 1 << 0,
  Repeats = 1 << 1,
  Transposes = 1 << 2,
  Rounds = 1 << 3,   // to a narrower float
  IsPrivate = 1 << 4 // nothing else reads the values on the way
} Step;

// `value` becomes the operand once it is scaled, and each matrix is repeated.
typedef struct Source {
  MlirValue value;
  double scale;
  bool isTransposed;
} Source;

// Whether each matrix of `from` comes several times in a row in `to`.
static bool repeatsInARow(const PartType *from, const PartType *to) {
  bool hasGrown = false;
  for (int place = to->rank; place > 2; --place) {
    if (hasGrown && sizeFromEnd(from, place) != 1)
      return false;
    hasGrown |= sizeFromEnd(from, place) != sizeFromEnd(to, place);
  }
  return true;
}

static bool keepsNumbers(PartTorch *torch, MlirValue from, MlirValue to,
                         unsigned steps) {
  const PartType *a = partTypeOf(torch, from), *b = partTypeOf(torch, to);
  int64_t count = partMatrixCount(torch, from);
  return count > 0 && partIsFloat(a->dtype) && a->rank >= 2 &&
         ((steps & Rounds) || partPromote(a->dtype, b->dtype) == b->dtype) &&
         (count == partMatrixCount(torch, to) ||
          ((steps & Repeats) && repeatsInARow(a, b)));
}

static PartInts orderOf(PartTorch *torch, MlirOperation op) {
  PartCall call = partCallOf(torch, op);
  int rank = partTypeOf(torch, partResult(op, 0))->rank;
  if (rank < 2 || !partOpHasTrait(torch, op, PartTraitPermutes))
    return (PartInts){0};
  PartInts order = partReadOrder(&call, rank);
  return PART_FAILED(&call) ? (PartInts){0} : order;
}

static bool stepBack(PartTorch *torch, Source *source, unsigned steps) {
  MlirOperation op = partDefiningOp(source->value);
  if (!op.ptr || ((steps & IsPrivate) && !partHasOneReader(source->value)))
    return false;
  MlirValue operand = partOperand(op, 0);
  int rank = partTypeOf(torch, source->value)->rank, dim = 0;
  PartInts order = orderOf(torch, op);
  double factor = 0;
  if (partSameMatrices(torch, op).ptr) {
    if (!keepsNumbers(torch, operand, source->value, steps))
      return false;
  } else if (order.count) {
    PartInts swap = partSwapOrder(rank, rank - 2, rank - 1);
    if (!(steps & Transposes) || source->isTransposed ||
        !partSameShape(&order, &swap))
      return false;
    source->isTransposed = true;
  } else if (partOpIsOneOf(torch, op, "aten.repeat_interleave.self_int")) {
    if (!(steps & Repeats) || !partArgumentDim(torch, op, "dim", rank, &dim) ||
        dim != rank - 3)
      return false;
  } else if ((steps & Scales) &&
             partOpIsOneOf(torch, op,
                           "aten.mul.Scalar aten.mul.Tensor aten.div.Scalar "
                           "aten.div.Tensor") &&
             mlirTypeEqual(mlirValueGetType(operand),
                           mlirValueGetType(source->value)) &&
             partFilledWith(torch, partOperand(op, 1), &factor) &&
             isnormal(factor)) {
    source->scale *=
        strstr(partOpInfo(torch, op)->key, "div") ? 1 / factor : factor;
  } else {
    return false;
  }
  source->value = operand;
  return true;
}

static Source trace(PartTorch *torch, MlirValue value, unsigned steps) {
  Source source = {value, .scale = 1};
  for (int i = 0; i < MostSteps && stepBack(torch, &source, steps);)
    ++i;
  return source;
}

// A product broadcasts one matrix, or else the heads of a batch of equal size.
static bool servesInRuns(PartTorch *torch, MlirValue operand, MlirValue query) {
  const PartType *a = partTypeOf(torch, operand), *b = partTypeOf(torch, query);
  for (int place = 4; place <= a->rank || place <= b->rank; ++place)
    if (sizeFromEnd(a, place) != sizeFromEnd(b, place))
      return false;
  return a->rank >= 2 && a->rank <= b->rank;
}

// Products

typedef struct Product {
  MlirValue left, right; // both null if the op is none
  bool readsRows;        // of `right`, as if that were transposed
  bool servesInRuns;
} Product;

// Takes the likes of "bgrqd,bgkd->bgrqk", where the letters before the right
// operand's matrices are the first of those before the left one's.
static Product readEinsum(PartTorch *torch, MlirOperation op) {
  MlirStringRef given = partConstantString(partOperand(op, 0));
  MlirOperation list = partListOp(partOperand(op, 1));
  char text[64] = "", a[16], b[16], out[16];
  for (size_t i = 0, n = 0; i < given.length && n + 1 < sizeof(text); ++i)
    if (given.data[i] != ' ')
      text[n++] = given.data[i];
  if (!list.ptr || mlirOperationGetNumOperands(list) != 2 ||
      sscanf(text, "%15[^,],%15[^-]->%15s", a, b, out) != 3)
    return (Product){0};
  Product p = {partOperand(list, 0), partOperand(list, 1),
               .servesInRuns = true};
  const PartType *left = partTypeOf(torch, p.left),
                 *right = partTypeOf(torch, p.right);
  size_t n = strlen(a), m = strlen(b);
  if (m < 2 || m > n || strlen(out) != n || right->rank < 2 ||
      left->rank - right->rank != (int)(n - m) || strncmp(a, b, m - 2) != 0 ||
      strncmp(a, out, n - 1) != 0 || strchr(out, a[n - 1]) ||
      memchr(a + m - 2, '.', n - m + 2))
    return (Product){0};
  p.readsRows = b[m - 1] == a[n - 1];
  bool fits = b[m - 2 + p.readsRows] == a[n - 1] &&
              b[m - 1 - p.readsRows] == out[n - 1] &&
              sizeFromEnd(left, 1) == sizeFromEnd(right, 2 - p.readsRows);
  for (int dim = 0; dim < right->rank - 2; ++dim)
    fits &= left->sizes[dim] == right->sizes[dim];
  return fits ? p : (Product){0};
}

static Product readProduct(PartTorch *torch, MlirOperation op) {
  if (partOpIsOneOf(torch, op, "aten.einsum.default"))
    return readEinsum(torch, op);
  if (!partOpIsOneOf(torch, op, "aten.matmul.default aten.bmm.default"))
    return (Product){0};
  MlirValue left = partOperand(op, 0), right = partOperand(op, 1);
  return (Product){left, right, false, servesInRuns(torch, right, left)};
}

// Masks

// Finds the bools behind floats that are either zero or one other number.
static void readMask(PartTorch *torch, MlirValue value, PartMask *mask) {
  mask->value = value;
  if (!partIsFloatTensor(torch, value))
    return;
  PartMatch match = {.torch = torch};
  PartInts shape = partShapeOf(partTypeOf(torch, value));
  value = trace(torch, value, Rounds | Repeats).value;
  bool keeps = partMatch(&match, "where.*(m,0,f)", value);
  if (!keeps && !partMatch(&match, "where.*(m,f,0)", value))
    return;
  const PartType *bools = partTypeOf(torch, partMatched(&match, 'm'));
  if ((partMatrixCount(torch, partMatched(&match, 'm')) == 1 ||
       partAdmitsShape(bools, shape.count, shape.items)) &&
      partFilledWith(torch, partMatched(&match, 'f'), &mask->fill)) {
    mask->value = partMatched(&match, 'm');
    mask->isNegated = !keeps;
  }
}

// Gives the scores before the mask.
static MlirValue takeOffMask(PartTorch *torch, MlirValue scores,
                             PartMask *mask) {
  static const struct {
    const char *pattern;
    bool isNegated;
  } Forms[] = {{"add.Tensor(s,m,1)", false},
               {"masked_fill.*(s,m,f)", true},
               {"where.*(m,s,f)", false},
               {"where.*(m,f,s)", true}};
  for (size_t i = 0; i < PART_COUNT(Forms); ++i) {
    PartMatch match = {.torch = torch};
    if (!partMatch(&match, Forms[i].pattern, scores) ||
        (i && !partFilledWith(torch, partMatched(&match, 'f'), &mask->fill)) ||
        (!i && !partIsFloatTensor(torch, partMatched(&match, 'm'))))
      continue;
    mask->isNegated = Forms[i].isNegated;
    readMask(torch, partMatched(&match, 'm'), mask);
    return partMatched(&match, 's');
  }
  return scores;
}

// `scores` has the rank and the leading sizes that the mask is broadcast to.
static const char *checkMask(PartTorch *torch, PartAttention *a,
                             MlirValue scores) {
  enum { LowestHalf = -65504 };
  static const double Hides = -1e30;
  PartMask *mask = &a->mask;
  MlirValue value = mask->value;
  a->batch = 1;
  if (!value.ptr)
    return NULL;
  // A mask is often expanded to the whole batch, or to every head.
  while (partMatrixCount(torch, value) != 1 &&
         partOpIsOneOf(torch, partDefiningOp(value), "aten.expand.default") &&
         partSameMatrices(torch, partDefiningOp(value)).ptr)
    mask->value = value = partOperand(partDefiningOp(value), 0);
  const PartType *type = partTypeOf(torch, value);
  a->batch = partMatrixCount(torch, value);
  if (a->batch != 1 && (a->batch != a->heads || a->group > 1) &&
      (a->batch < 1 || type->rank != partTypeOf(torch, scores)->rank ||
       type->sizes[0] != a->batch || a->heads % a->batch))
    return "its mask differs between heads that share their keys";
  if (sizeFromEnd(type, 1) != sizeFromEnd(partTypeOf(torch, a->key), 2))
    return "its mask is the same for every key";
  bool isLowestHalf = mask->fill == LowestHalf &&
                      partTypeOf(torch, a->key)->dtype == PartFloat16;
  return type->dtype == PartBool && !(mask->fill <= Hides) && !isLowestHalf
             ? "its mask leaves some weight to hidden keys; fill with -inf"
             : NULL;
}

// Whole forms

static const char *readOperands(PartTorch *torch, PartAttention *a,
                                Product scores) {
  bool isTransposed = !scores.readsRows;
  Source q = trace(torch, scores.left, Scales),
         k = trace(torch, scores.right,
                   Scales | Repeats | (isTransposed ? Transposes : 0));
  a->query = q.value;
  a->key = k.value;
  a->scale *= q.scale * k.scale;
  a->heads = partMatrixCount(torch, a->key);
  int64_t count = partMatrixCount(torch, scores.left);
  if (k.isTransposed != isTransposed)
    return "its keys are not stored as rows";
  if (a->heads < 1 || count < 1 || count % a->heads ||
      a->heads != partMatrixCount(torch, a->value) ||
      count != partMatrixCount(torch, partResult(a->op, 0)) ||
      !scores.servesInRuns)
    return "its batch is dynamic, or its operands are broadcast unevenly";
  a->group = count / a->heads;
  return NULL;
}

static const char *readWhole(PartTorch *torch, PartAttention *a) {
  PartCall call = partCallOf(torch, a->op);
  MlirValue query = partOperand(a->op, 0), key = partOperand(a->op, 1);
  int64_t width = sizeFromEnd(partTypeOf(torch, query), 1);
  a->scale = partGivenNumber(&call, "scale", 1 / sqrt((double)width));
  a->mask = (PartMask){.fill = -INFINITY, .zeroesEmptyRows = true};
  readMask(torch, partGiven(&call, "attn_mask"), &a->mask);
  const char *obstacle = readOperands(
      torch, a, (Product){query, key, true, servesInRuns(torch, key, query)});
  if (!obstacle &&
      (PART_FAILED(&call) || width < 1 || !partGivenIs(&call, "dropout_p", 0)))
    return "it has dropout, or a scale that is not constant";
  return obstacle ? obstacle : checkMask(torch, a, query);
}

// Gives what the softmax behind `weights` reads, or null if there is none.
static MlirValue scoresOf(PartTorch *torch, MlirValue weights, PartMask *mask) {
  PartMatch match = {.torch = torch};
  int64_t dim = 0;
  mask->zeroesEmptyRows = partMatch(&match, PART_GUARDED_SOFTMAX, weights) ||
                          partMatch(&match, "_safe_softmax(x,d)", weights);
  bool isSoftmax = (mask->zeroesEmptyRows ||
                    partMatch(&match, "softmax.int|_softmax(x,d)", weights)) &&
                   partConstantInt(partMatched(&match, 'd'), &dim) &&
                   (dim == -1 || dim == partTypeOf(torch, weights)->rank - 1);
  return isSoftmax ? partMatched(&match, 'x') : (MlirValue){0};
}

static const char *readPieces(PartTorch *torch, PartAttention *a,
                              MlirValue first, MlirValue weights,
                              MlirValue scores) {
  if (!partHasOneReader(weights) ||
      trace(torch, first, Rounds | IsPrivate).value.ptr != weights.ptr)
    return "its weights are read by other ops too";
  scores = trace(torch, scores, Rounds).value;
  MlirValue bare = takeOffMask(torch, scores, &a->mask);
  Source product = trace(torch, bare, Scales | Rounds);
  MlirOperation op = partDefiningOp(product.value);
  if (partOpIsOneOf(torch, op, "aten.tanh.default") && product.scale != 0) {
    a->cap = product.scale;
    product = trace(torch, partOperand(op, 0), Scales | Rounds);
    op = partDefiningOp(product.value);
  }
  Product operands = readProduct(torch, op);
  if (!operands.left.ptr)
    return "its scores are more than a scaled product and one mask";
  a->scale = product.scale;
  const char *obstacle = readOperands(torch, a, operands);
  return obstacle ? obstacle : checkMask(torch, a, scores);
}

bool partReadAttention(PartTorch *torch, MlirOperation op, PartAttention *out) {
  bool isWhole =
      partOpIsOneOf(torch, op, "aten.scaled_dot_product_attention.default");
  Product last = readProduct(torch, op);
  if (isWhole)
    last =
        (Product){partOperand(op, 0), partOperand(op, 2), false,
                  servesInRuns(torch, partOperand(op, 2), partOperand(op, 0))};
  if (!last.servesInRuns || last.readsRows)
    return false;
  *out = (PartAttention){op, .value = trace(torch, last.right, Repeats).value};
  if (isWhole) {
    out->obstacle = readWhole(torch, out);
    return true;
  }
  MlirValue weights = trace(torch, last.left, Rounds).value,
            scores = scoresOf(torch, weights, &out->mask);
  if (scores.ptr)
    out->obstacle = readPieces(torch, out, last.left, weights, scores);
  return scores.ptr;
}

// Caches

PartCache partCacheOf(PartTorch *torch, MlirValue keysOrValues) {
  MlirOperation op = partDefiningOp(keysOrValues);
  PartCache cache = {keysOrValues,
                     .dim = partTypeOf(torch, keysOrValues)->rank - 2};
  PartInts order = op.ptr ? orderOf(torch, op) : (PartInts){0};
  if (order.count)
    cache = (PartCache){trace(torch, partOperand(op, 0), 0).value, op,
                        (int)order.items[cache.dim]};
  op = partDefiningOp(cache.tensor);
  bool isCache = (partOpIs(op, "torch.copy.to_vtensor") ||
                  partOpHasTrait(torch, op, PartTraitScatters)) &&
                 partTypeOf(torch, cache.tensor)->elements > 0 &&
                 partTypeOf(torch, cache.tensor)->rank ==
                     partTypeOf(torch, keysOrValues)->rank;
  return isCache ? cache : (PartCache){0};
}

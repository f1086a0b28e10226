#include "Transforms/Language/Masks.h"

#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Constants.h"
#include "Transforms/Optimize/Pattern.h"

#include <float.h>
#include <math.h>

// An f32 holds every position up to the last of these.
enum { MostTerms = 32, MostBounds = 4, LongestCache = 1 << 24 };

// A query sees the keys up to, or from, its item of `rows` plus `shift`.
typedef struct Bound {
  MlirValue rows;
  int64_t shift;
  bool isUpper;
} Bound;

typedef struct Reader {
  PartTorch *torch;
  int64_t length; // of the cache
  int budget, count;
  Bound bounds[MostBounds];
} Reader;

// Reading

static bool isIntegers(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && partMatrixCount(torch, value) == 1 &&
         (type->dtype == PartInt64 || type->dtype == PartInt32);
}

// Skips the ops that only broadcast `value`, or leave it as it is.
static MlirValue bare(Reader *r, MlirValue value) {
  for (MlirOperation op; r->budget > 0 && (op = partDefiningOp(value)).ptr;
       --r->budget) {
    MlirValue operand = partOpIsOneOf(r->torch, op, "aten.expand.default")
                            ? partOperand(op, 0)
                            : partSameMatrices(r->torch, op);
    if (!operand.ptr || partTypeOf(r->torch, operand)->dtype !=
                            partTypeOf(r->torch, value)->dtype)
      break;
    value = operand;
  }
  return value;
}

static bool readShift(MlirValue value, int64_t *out) {
  return partConstantInt(value, out) && *out > INT32_MIN && *out < INT32_MAX;
}

// Whether `value` is the constant row `*outFirst`, one more, and so on.
static bool isColumns(Reader *r, MlirValue value, int64_t *outFirst) {
  PartConstant row;
  if (!isIntegers(r->torch, value) ||
      !partReadConstant(r->torch, &r->torch->arena, value, &row) || !row.rank ||
      row.sizes[row.rank - 1] != r->length ||
      partTypeOf(r->torch, value)->elements != r->length)
    return false;
  *outFirst = partLoadInteger(row.dtype, row.bytes);
  bool counts = *outFirst > INT32_MIN && *outFirst < INT32_MAX;
  for (int64_t i = 1; counts && i < r->length; ++i)
    counts =
        partLoadInteger(row.dtype, partElementAt(&row, i)) == *outFirst + i;
  return counts;
}

// Takes `low <= high + shift`.
static bool addBound(Reader *r, MlirValue low, MlirValue high, int64_t shift) {
  int64_t first = 0, added = 0;
  low = bare(r, low);
  high = bare(r, high);
  Bound bound = {high, .isUpper = isColumns(r, low, &first)};
  if (!bound.isUpper && !isColumns(r, high, &first))
    return false;
  bound.rows = bound.isUpper ? high : low;
  bound.shift = (bound.isUpper ? shift : -shift) - first;
  PartMatch match = {.torch = r->torch};
  if (partMatch(&match, "sub.*(p,c,1)", bound.rows) &&
      readShift(partMatched(&match, 'c'), &added)) {
    bound.rows = partMatched(&match, 'p');
    bound.shift -= added;
  }
  const PartType *type = partTypeOf(r->torch, bound.rows);
  if (r->count == MostBounds || !isIntegers(r->torch, bound.rows) ||
      (type->rank && type->sizes[type->rank - 1] != 1))
    return false;
  r->bounds[r->count++] = bound;
  return true;
}

static bool readComparison(Reader *r, MlirValue value, bool isNegated) {
  static const struct {
    const char *pattern;
    bool isLess, isStrict;
  } Forms[] = {{"le.*(a,b)", true, false},
               {"lt.*(a,b)", true, true},
               {"ge.*(a,b)", false, false},
               {"gt.*(a,b)", false, true}};
  for (size_t i = 0; i < PART_COUNT(Forms); ++i) {
    PartMatch match = {.torch = r->torch}, difference = match;
    if (!partMatch(&match, Forms[i].pattern, value))
      continue;
    int64_t shift = 0;
    if (readShift(partMatched(&match, 'b'), &shift) &&
        partMatch(&difference, "sub.Tensor(a,b,1)",
                  bare(r, partMatched(&match, 'a'))))
      match = difference;
    MlirValue a = partMatched(&match, 'a'), b = partMatched(&match, 'b');
    bool isStrict = Forms[i].isStrict != isNegated;
    return Forms[i].isLess != isNegated ? addBound(r, a, b, shift - isStrict)
                                        : addBound(r, b, a, -shift - isStrict);
  }
  return false;
}

// Whether the bools `value` are true just within some bounds, which it adds.
// NOLINTNEXTLINE(misc-no-recursion): the budget bounds the depth.
static bool readBounds(Reader *r, MlirValue value, bool isNegated) {
  PartMatch match = {.torch = r->torch};
  double filling = 0;
  value = bare(r, value);
  if (--r->budget < 0 || partTypeOf(r->torch, value)->dtype != PartBool)
    return false;
  if (partMatch(&match, "new_ones|ones(_)", value))
    return !isNegated;
  if (partFilledWith(r->torch, value, &filling))
    return (filling != 0) != isNegated;
  if (partMatch(&match, "logical_not|bitwise_not(a)", value))
    return readBounds(r, partMatched(&match, 'a'), !isNegated);
  if (partMatch(&match,
                isNegated ? "__or__.*|bitwise_or.*|logical_or(a,b)"
                          : "__and__.*|bitwise_and.*|logical_and|mul.*(a,b)",
                value))
    return readBounds(r, partMatched(&match, 'a'), isNegated) &&
           readBounds(r, partMatched(&match, 'b'), isNegated);
  return readComparison(r, value, isNegated);
}

// Building

static MlirValue within(PartRewrite *r, MlirValue x, int64_t least,
                        int64_t most) {
  return partAtenClamp(r, x, partAtenInt(r, least), partAtenInt(r, most));
}

static MlirValue overRows(PartRewrite *r, const char *name, MlirValue x) {
  return partAtenReduce(r, name, x, partDimRange(0, partAtenRank(r, x)), false);
}

// The range is stated so that memory can be planned.
static PartExtent asExtent(PartRewrite *r, MlirValue scalar, int64_t least,
                           int64_t most) {
  MlirValue number = PART_ATEN(
      r, "aten.item.default", partTypeFromText(r->torch, "!torch.int"), scalar);
  partAtenOp(r, "aten.sym_constrain_range.default", 0, NULL,
             PART_VALUES(number, partAtenInt(r, least), partAtenInt(r, most)));
  return (PartExtent){.value = number};
}

// Gives a column with the tightest bound of one side, or null if there is none.
static MlirValue tightest(PartRewrite *r, const Reader *reader, bool isUpper) {
  MlirValue result = {0};
  for (const Bound *b = reader->bounds; b < reader->bounds + reader->count;
       ++b) {
    if (b->isUpper != isUpper)
      continue;
    PartExtent count = partAtenRank(r, b->rows) > 1
                           ? partExtentAt(r, b->rows, -2)
                           : partKnown(1);
    MlirValue x = partAtenCast(r, b->rows, PartInt64);
    x = partAtenView(
        r, x, PART_EXTENTS(partKnown(1), count, partKnown(1), partKnown(1)));
    x = b->shift ? partAtenWith(r, "add", x, (double)b->shift) : x;
    result = result.ptr
                 ? partAtenBinary(r, isUpper ? "minimum" : "maximum", result, x)
                 : x;
  }
  return result.ptr ? within(r, result, -isUpper, reader->length - isUpper)
                    : result;
}

// A window has to be copied out of the cache, which a long one does not repay.
static bool hasShortWindow(const Reader *reader) {
  for (const Bound *b = reader->bounds; b < reader->bounds + reader->count; ++b)
    if (!b->isUpper && -b->shift < reader->length / 2)
      return true;
  return false;
}

// Whether each query sees the place that it writes in the cache. A call fails
// if that is out of range, so then no query is left without a key.
static bool seesItself(const Reader *reader, const PartAttention *a) {
  PartMatch match = {.torch = reader->torch};
  PartCache cache = partCacheOf(reader->torch, a->key);
  bool holds = partMatch(&match, "index_copy(_,_,i)", cache.tensor);
  MlirValue places = partMatched(&match, 'i');
  int dim = 0;
  holds =
      holds &&
      partArgumentDim(reader->torch, partDefiningOp(cache.tensor), "dim",
                      partTypeOf(reader->torch, cache.tensor)->rank, &dim) &&
      dim == cache.dim;
  for (const Bound *b = reader->bounds;
       holds && b < reader->bounds + reader->count; ++b) {
    MlirValue rows = b->rows;
    for (int i = 0; i < MostTerms && rows.ptr != places.ptr &&
                    partOpIsOneOf(reader->torch, partDefiningOp(rows),
                                  "aten.unsqueeze.default aten.view.default");
         ++i)
      rows = partOperand(partDefiningOp(rows), 0);
    holds =
        rows.ptr == places.ptr && (b->isUpper ? b->shift >= 0 : b->shift <= 0);
  }
  return holds;
}

// A query that sees no key is given all of them, as a softmax would weigh all.
static PartVisible fromBounds(PartRewrite *r, const PartAttention *a,
                              const Reader *reader, MlirValue last) {
  int64_t length = reader->length;
  MlirValue first = tightest(r, reader, false);
  MlirValue hasKeys =
      partAtenBinary(r, "ge", last, first.ptr ? first : partAtenInt(r, 0));
  MlirValue end = partAtenWith(
      r, "add",
      overRows(r, "amax",
               partAtenWhere(r, hasKeys, last, partAtenInt(r, length - 1))),
      1);
  PartVisible visible = {.isFromPositions = true};
  if (hasShortWindow(reader)) {
    MlirValue start = overRows(
        r, "amin", partAtenWhere(r, hasKeys, first, partAtenInt(r, 0)));
    visible.start = asExtent(r, start, 0, length - 1);
    end = partAtenSub(r, end, start);
    first = partAtenSub(r, first, start);
    last = partAtenSub(r, last, start);
  }
  visible.count = asExtent(r, end, 1, length);

  // How far a key lies within the bounds is negative just if it is hidden.
  MlirValue keys = partAtenIota(r, visible.count, PartFloat32);
  MlirValue depth = partAtenSub(r, partAtenCast(r, last, PartFloat32), keys);
  if (first.ptr)
    depth = partAtenBinary(
        r, "minimum", depth,
        partAtenSub(r, keys, partAtenCast(r, first, PartFloat32)));
  visible.bias = partAtenWith(r, "mul", within(r, depth, -1, 0),
                              fmin(-a->mask.fill, FLT_MAX));
  if (seesItself(reader, a))
    return visible;
  if (isinf(a->mask.fill) && a->mask.zeroesEmptyRows)
    visible.hasKeys = partAtenCast(r, hasKeys, PartFloat32);
  else if (isinf(a->mask.fill))
    visible.bias = partAtenAdd(r, visible.bias, visible.bias);
  return visible;
}

// Any other mask is searched for the last key that it lets through.
static PartVisible fromElements(PartRewrite *r, const PartAttention *a,
                                int64_t length) {
  static const double Hides = -1e30;
  MlirValue mask = a->mask.value, none = partAtenInt(r, 0);
  bool isBools = partAtenDtype(r, mask) == PartBool;
  PartExtent rows =
      partAtenRank(r, mask) > 1 ? partExtentAt(r, mask, -2) : partKnown(1);
  mask = partAtenView(
      r, isBools ? mask : partAtenWiden(r, mask),
      PART_EXTENTS(partKnown(a->batch), rows, partKnown(1), partKnown(length)));
  MlirValue isHidden = !isBools ? partAtenWith(r, "le", mask, Hides)
                       : a->mask.isNegated
                           ? mask
                           : partAtenUnary(r, "logical_not", mask);
  MlirValue counts =
      partAtenWith(r, "add", partAtenIota(r, partKnown(length), PartInt32), 1);
  counts = partAtenReduce(r, "amax", partAtenWhere(r, isHidden, none, counts),
                          partDimBit(3), false);
  counts = partAtenWhere(r, partAtenWith(r, "eq", counts, 0),
                         partAtenInt(r, length), counts);
  PartVisible visible = {
      .count = asExtent(r, overRows(r, "amax", counts), 1, length)};
  mask = partAtenNarrow(r, isBools ? isHidden : mask, -1, partKnown(0),
                        visible.count);
  if (isBools)
    mask = partAtenWhere(r, mask, partAtenFloat(r, a->mask.fill),
                         partAtenFloat(r, 0));
  visible.bias = mask;
  return visible;
}

PartVisible partBuildVisible(PartRewrite *r, const PartAttention *attention) {
  int64_t length = partExtentKnown(r, partExtentAt(r, attention->key, -2));
  Reader reader = {r->torch, length, .budget = MostTerms};
  MlirValue last = {0};
  if (length <= LongestCache &&
      readBounds(&reader, attention->mask.value, attention->mask.isNegated))
    last = tightest(r, &reader, true);
  return last.ptr ? fromBounds(r, attention, &reader, last)
                  : fromElements(r, attention, length);
}

// Checks a condition. A truth is the number 0 or 1, or else it cannot be told.
#include "Backends/Declared/Condition.h"

#include <math.h>

// NOLINTBEGIN(misc-no-recursion): bounded by the length of a condition.

static bool isNumber(const PartDatum *datum) {
  return datum->kind == PartDatumNumber;
}

static bool isTrue(PartDatum truth) { return isNumber(&truth) && truth.number; }

static PartDatum untold(const PartDatum *a, const PartDatum *b) {
  bool isDynamic = a->kind == PartDatumDynamic || b->kind == PartDatumDynamic;
  return (PartDatum){.kind = isDynamic ? PartDatumDynamic : PartDatumUnknown};
}

static PartDatum negate(PartDatum truth) {
  return isNumber(&truth) ? partNumberDatum(!truth.number)
                          : untold(&truth, &truth);
}

static PartDatum either(PartDatum a, PartDatum b) {
  if (isTrue(a) || isTrue(b))
    return partNumberDatum(1);
  return isNumber(&a) && isNumber(&b) ? a : untold(&a, &b);
}

static PartDatum both(PartDatum a, PartDatum b) {
  return negate(either(negate(a), negate(b)));
}

static double wrapped(const PartDatum *datum, int rank) {
  return datum->number < 0 ? datum->number + rank : datum->number;
}

static PartDatum applyToNumbers(PartTermKind kind, const PartDatum *left,
                                const PartDatum *right) {
  int rank = left->dimOfRank ? left->dimOfRank : right->dimOfRank;
  bool compares = kind >= PartTermEqual;
  double a = wrapped(left, compares ? rank : left->dimOfRank);
  double b = wrapped(right, compares ? rank : right->dimOfRank);
  if (b == 0 && (kind == PartTermDivide || kind == PartTermRemainder))
    return (PartDatum){0};
  const double results[] = {[PartTermAdd] = a + b,
                            [PartTermSubtract] = a - b,
                            [PartTermMultiply] = a * b,
                            [PartTermDivide] = b != 0 ? a / b : 0,
                            [PartTermRemainder] =
                                b != 0 ? a - (b * floor(a / b)) : 0,
                            [PartTermEqual] = a == b,
                            [PartTermUnequal] = a != b,
                            [PartTermAtMost] = a <= b,
                            [PartTermAtLeast] = a >= b,
                            [PartTermLess] = (a < b),
                            [PartTermGreater] = (a > b)};
  return partNumberDatum(results[kind]);
}

// Anything that is known differs from None. Other unlike things, such as a
// tensor and a number, or a dtype and a text that names none, cannot be
// compared.
static PartDatum applyToItems(PartTermKind kind, const PartDatum *a,
                              const PartDatum *b) {
  if (isNumber(a) && isNumber(b))
    return applyToNumbers(kind, a, b);
  bool hasNone = a->kind == PartDatumNone || b->kind == PartDatumNone;
  bool hasDtype = a->isDtype || b->isDtype;
  bool areAlike = hasDtype
                      ? a->dtype && b->dtype
                      : a->kind == PartDatumText && b->kind == PartDatumText;
  if ((kind != PartTermEqual && kind != PartTermUnequal) || !a->kind ||
      !b->kind || !(hasNone || areAlike))
    return untold(a, b);
  bool isSame = a->kind == b->kind &&
                (hasNone || (hasDtype ? a->dtype == b->dtype
                                      : partSame(a->text, b->text)));
  return partNumberDatum(isSame == (kind == PartTermEqual));
}

// A list stands for each of its items, and two lists go item by item.
static PartDatum apply(PartArena *arena, PartTermKind kind, const PartDatum *a,
                       const PartDatum *b) {
  bool spreadsA =
      a->kind == PartDatumList && (a->isPerTensor || !b->isPerTensor);
  bool spreadsB =
      b->kind == PartDatumList && (b->isPerTensor || !a->isPerTensor);
  if ((!spreadsA && !spreadsB) || a->kind == PartDatumNone ||
      b->kind == PartDatumNone)
    return applyToItems(kind, a, b);
  if (spreadsA && spreadsB && kind == PartTermUnequal)
    return negate(apply(arena, PartTermEqual, a, b));
  if (spreadsA && spreadsB && a->count != b->count)
    return kind == PartTermEqual ? partNumberDatum(0) : (PartDatum){0};
  PartDatum list = spreadsA ? *a : *b, all = partNumberDatum(1);
  PartDatum *items = PART_NEW(arena, PartDatum, list.count + 1);
  for (size_t i = 0; i < list.count; ++i) {
    items[i] = apply(arena, kind, spreadsA ? &a->items[i] : a,
                     spreadsB ? &b->items[i] : b);
    all = both(all, items[i]);
  }
  list.items = items;
  return kind >= PartTermEqual ? all : list;
}

// Each item of `a` must be among `choices`, or else none may be. Choices that
// are lists are for `a` as a whole.
static PartDatum isAmong(PartArena *arena, const PartDatum *a,
                         const PartDatum *choices, bool isWanted) {
  if (choices->kind != PartDatumList)
    return untold(a, choices);
  bool isWhole = choices->count && choices->items[0].kind == PartDatumList;
  if (a->kind == PartDatumList && (!isWhole || a->isPerTensor)) {
    PartDatum all = partNumberDatum(1);
    for (size_t i = 0; i < a->count; ++i)
      all = both(all, isAmong(arena, &a->items[i], choices, isWanted));
    return all;
  }
  PartDatum any = partNumberDatum(0);
  for (size_t i = 0; i < choices->count; ++i)
    any = either(any, apply(arena, PartTermEqual, a, &choices->items[i]));
  return isWanted ? any : negate(any);
}

// `to` is null for an index.
static PartDatum subscript(PartArena *arena, PartDatum list,
                           const PartDatum *from, const PartDatum *to) {
  if (list.kind != PartDatumList || !isNumber(from) || (to && !isNumber(to)))
    return untold(&list, from);
  if (list.isPerTensor && list.count && list.items[0].kind == PartDatumList) {
    PartDatum *items = PART_NEW(arena, PartDatum, list.count);
    for (size_t i = 0; i < list.count; ++i)
      items[i] = subscript(arena, list.items[i], from, to);
    list.items = items;
    return list;
  }
  double count = (double)list.count, first = wrapped(from, (int)list.count);
  if (!to)
    return first >= 0 && first < count ? list.items[(size_t)first]
                                       : (PartDatum){0};
  first = fmin(fmax(first, 0), count);
  double end = fmin(fmax(wrapped(to, (int)list.count), first), count);
  list.items = list.count ? list.items + (size_t)first : NULL;
  list.count = (size_t)end - (size_t)first;
  return list;
}

static PartDatum evaluate(const PartSubject *subject, const PartTerm *term) {
  PartArena *arena = subject->arena;
  PartDatum *parts = PART_NEW(arena, PartDatum, term->parts.count + 1);
  for (size_t i = 0; i < term->parts.count; ++i)
    parts[i] = term->parts.items[i] ? evaluate(subject, term->parts.items[i])
                                    : partNumberDatum(i == 1 ? 0 : INFINITY);
  switch (term->kind) {
  case PartTermLiteral:
    return term->literal;
  case PartTermList:
    return (PartDatum){PartDatumList, .items = parts,
                       .count = term->parts.count};
  case PartTermName:
    return partDatumNamed(subject, term->text);
  case PartTermProperty:
    return partPropertyOf(subject, parts, term->property);
  case PartTermIndex:
  case PartTermSlice:
    return subscript(arena, parts[0], &parts[1],
                     term->kind == PartTermSlice ? &parts[2] : NULL);
  case PartTermLength:
    return parts->kind == PartDatumList ? partNumberDatum((double)parts->count)
                                        : untold(parts, parts);
  case PartTermIn:
  case PartTermNotIn:
    return isAmong(arena, &parts[0], &parts[1], term->kind == PartTermIn);
  case PartTermNot:
    return negate(parts[0]);
  case PartTermAnd:
    return both(parts[0], parts[1]);
  case PartTermOr:
    return either(parts[0], parts[1]);
  default:
    return apply(arena, term->kind, &parts[0], &parts[1]);
  }
}

static void describeValues(const PartSubject *subject, const PartTerm *term,
                           PartStringMap *isShown, PartText *out) {
  if (term->kind < PartTermName || term->kind > PartTermLength) {
    for (size_t i = 0; i < term->parts.count; ++i)
      describeValues(subject, term->parts.items[i], isShown, out);
  } else if (!partStringMapAt(subject->arena, isShown, term->text)->index++) {
    PartDatum value = evaluate(subject, term);
    partTextPrintf(out, "%s%.*s is ", out->length ? ", " : "",
                   PART_SLICE(term->text));
    partDescribeDatum(subject, &value, out);
  }
}
// NOLINTEND(misc-no-recursion)

bool partCheckCondition(const PartCondition *condition,
                        const PartSubject *subject, PartRefusal *refusal) {
  PartDatum truth = evaluate(subject, condition->root);
  if (truth.kind == PartDatumList)
    truth = apply(subject->arena, PartTermUnequal, &truth,
                  &(PartDatum){.kind = PartDatumNumber});
  if (isTrue(truth))
    return true;
  PartText values = {.arena = subject->arena};
  describeValues(subject, condition->root, &(PartStringMap){0}, &values);
  return partRefuse(refusal,
                    truth.kind == PartDatumDynamic ? PartReasonDynamicShape
                                                   : condition->reason,
                    "%s requires %.*s, and %s", condition->place,
                    PART_SLICE(condition->root->text),
                    partTextRef(&values).data);
}

#include "Transforms/Optimize/Intervals.h"

#include "Torch/Ops/Call.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Constants.h"

#include <math.h>

enum { LargestSize = 1 << 30, MostElementsRead = 1 << 24 };

typedef struct Interval {
  double low, high;
} Interval;

static const Interval Anything = {-INFINITY, INFINITY},
                      Nothing = {INFINITY, -INFINITY};

static Interval hull(Interval a, Interval b) {
  return (Interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static double reach(Interval a) { return fmax(fabs(a.low), fabs(a.high)); }

static bool fitsInt32(Interval a) {
  return a.low >= INT32_MIN && a.high <= INT32_MAX;
}

static Interval atFirstSight(PartIntervals *all, MlirValue value) {
  const PartType *type = partTypeOf(all->torch, value);
  PartConstant constant;
  if (partIsTensor(type) && (type->dtype < PartBool || type->dtype > PartInt64))
    return Anything;
  if (type->elements <= MostElementsRead &&
      partReadConstant(all->torch, &all->arena, value, &constant)) {
    Interval seen = Nothing;
    for (int64_t i = partProduct(constant.sizes, 0, constant.rank); i--;) {
      double item = partLoadNumber(constant.dtype, partElementAt(&constant, i));
      seen = hull(seen, (Interval){item, item});
    }
    return seen.low <= seen.high ? seen : (Interval){0, 0};
  }
  return partIsTensor(type)
             ? (Interval){partLowest(type->dtype), partHighest(type->dtype)}
             : Anything;
}

static Interval intervalOf(PartIntervals *all, MlirValue value) {
  if (!value.ptr)
    return Anything;
  PartMapValue *known = partPointerMapAt(&all->arena, &all->byValue, value.ptr);
  if (!known->pointer)
    *(Interval *)partMapObject(&all->arena, known, sizeof(Interval)) =
        atFirstSight(all, value);
  return *(Interval *)known->pointer;
}

static void confine(PartIntervals *all, MlirValue value, Interval bounds) {
  Interval old = intervalOf(all, value);
  if (value.ptr)
    *(Interval *)partPointerMapGet(&all->byValue, value.ptr).pointer =
        (Interval){fmax(old.low, bounds.low), fmin(old.high, bounds.high)};
}

bool partFitsInt32(PartIntervals *intervals, MlirValue value) {
  return fitsInt32(intervalOf(intervals, value));
}

void partShareInterval(PartIntervals *intervals, MlirValue value,
                       MlirValue copy) {
  confine(intervals, copy, intervalOf(intervals, value));
}

typedef enum Kind {
  Other,
  Keeps, // gives every element of its operand
  Picks, // gives some of them
  Joins, // gives elements of the arguments that `Sources` names
  Adds,
  Subtracts,
  Multiplies,
  Shrinks, // to no more than the size of its first operand, or one more
  Wraps,   // to less than the size of the second
  Sums,
  Counts,
  Locates, // gives a size or a position
  Tests,
} Kind;

static const struct Row {
  const char *ops;
  Kind kind;
} Rows[] = {
    {"view _unsafe_view reshape flatten.using_ints unflatten.int unsqueeze "
     "squeeze squeeze.dim squeeze.dims permute transpose.int t expand repeat "
     "flip roll clone contiguous alias detach _to_copy to.dtype "
     "to.dtype_layout to.device",
     Keeps},
    {"slice.Tensor select.int narrow index.Tensor index_select gather "
     "embedding amax amin tril triu",
     Picks},
    {"cat stack where.self maximum minimum max.other min.other clamp "
     "masked_fill.Scalar full full_like scalar_tensor zeros_like ones_like "
     "index_put index_copy",
     Joins},
    {"add.Tensor add.Scalar add.int", Adds},
    {"sub.Tensor sub.Scalar sub.int", Subtracts},
    {"mul.Tensor mul.Scalar mul.int", Multiplies},
    {"div.Tensor div.Scalar div.Tensor_mode floordiv.int floor_divide neg abs",
     Shrinks},
    {"remainder.Tensor remainder.Scalar remainder.int fmod.Tensor fmod.Scalar",
     Wraps},
    {"sum sum.dim_IntList cumsum", Sums},
    {PART_ARANGES, Counts},
    {"sym_size.int argmax argmin", Locates},
    {"eq.Tensor eq.Scalar ne.Tensor ne.Scalar lt.Tensor lt.Scalar le.Tensor "
     "le.Scalar gt.Tensor gt.Scalar ge.Tensor ge.Scalar logical_not",
     Tests},
    {0},
};

static Kind kindOf(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {Rows, NULL};
  const struct Row *row = partFindRow(torch, op, Tables, sizeof *row);
  return row && mlirOperationGetNumResults(op) == 1 ? row->kind : Other;
}

bool partIgnoresWidth(PartTorch *torch, MlirOperation op) {
  Kind kind = kindOf(torch, op);
  return kind != Other && kind != Locates;
}

static Interval hullOfSources(PartIntervals *all, MlirOperation op) {
  static const char *const Sources[] = {
      "self",   "other",  "tensors",    "min", "max",   "value",
      "values", "source", "fill_value", "s",   "start", "end"};
  Interval result = {0, 1};
  for (size_t i = 0; i < PART_COUNT(Sources); ++i) {
    MlirValue source = partArgument(all->torch, op, Sources[i]);
    MlirOperation list = partListOp(source);
    for (intptr_t j = 0; list.ptr && partOperand(list, j).ptr; ++j)
      result = hull(result, intervalOf(all, partOperand(list, j)));
    if (!list.ptr && !partIsNone(source))
      result = hull(result, intervalOf(all, source));
  }
  return partArgumentFlag(all->torch, op, "accumulate", false) ? Anything
                                                               : result;
}

static Interval around(double distance) {
  return isnan(distance) ? Anything : (Interval){-distance, distance};
}

static Interval resultOf(PartIntervals *all, MlirOperation op, Kind kind) {
  Interval a = intervalOf(all, partOperand(op, 0));
  int64_t count = partTypeOf(all->torch, partOperand(op, 0))->elements;
  MlirValue alpha = partArgument(all->torch, op, "alpha");
  switch (kind) {
  case Keeps:
  case Picks:
    return hull(a, (Interval){0, 0});
  case Joins:
  case Counts:
    return hullOfSources(all, op);
  case Adds:
  case Subtracts:
    return around(reach(a) + (reach(intervalOf(all, partOperand(op, 1))) *
                              (alpha.ptr ? reach(intervalOf(all, alpha)) : 1)));
  case Multiplies:
    return around(reach(a) * reach(intervalOf(all, partOperand(op, 1))));
  case Shrinks:
    return around(reach(a) + 1);
  case Wraps:
    return around(reach(intervalOf(all, partOperand(op, 1))));
  case Sums:
    return around(reach(a) * (count < 0 ? LargestSize : (double)count));
  case Locates:
    return (Interval){0, count < 0 ? LargestSize : (double)count};
  default:
    return Anything;
  }
}

static void boundIndices(PartIntervals *all, MlirOperation op) {
  static const char *const Names[] = {"index", "indices"};
  int64_t count = partTypeOf(all->torch, partOperand(op, 0))->elements;
  for (size_t i = 0; i < PART_COUNT(Names); ++i) {
    MlirValue given = partArgument(all->torch, op, Names[i]);
    MlirOperation list = partListOp(given);
    for (intptr_t j = 0; list.ptr ? partOperand(list, j).ptr != NULL : !j;
         ++j) {
      MlirValue index = list.ptr ? partOperand(list, j) : given;
      if (index.ptr &&
          partDefiningBlock(index).ptr == mlirOperationGetBlock(op).ptr)
        confine(all, index,
                around(count < 0 || count > LargestSize ? LargestSize
                                                        : (double)count));
    }
  }
}

// What holds for a result says something of the operands that it needs in full.
static void boundOperands(PartIntervals *all, MlirOperation op, Kind kind) {
  const PartType *type = partTypeOf(all->torch, partResult(op, 0));
  if (!type->elements)
    return;
  if (kind == Picks || kind == Joins)
    boundIndices(all, op);
  Interval result = intervalOf(all, partResult(op, 0));
  bool isSum =
      (kind == Adds || kind == Subtracts) &&
      reach(intervalOf(all, partArgument(all->torch, op, "alpha"))) == 1;
  for (intptr_t i = 0; type->dtype == PartInt64 && i <= isSum; ++i) {
    MlirValue operand = partOperand(op, i);
    const PartType *own = partTypeOf(all->torch, operand);
    if (own->dtype != PartInt64 ||
        partDefiningBlock(operand).ptr != mlirOperationGetBlock(op).ptr)
      continue;
    if (isSum)
      confine(all, operand,
              around(reach(result) +
                     reach(intervalOf(all, partOperand(op, 1 - i)))));
    else if (kind == Keeps ||
             (partOpIsOneOf(all->torch, op,
                            "aten.select.int aten.slice.Tensor") &&
              own->elements == type->elements && own->elements > 0))
      confine(all, operand, result);
  }
}

static void goForward(PartIntervals *all, const PartOps *ops) {
  for (size_t i = 0; i < ops->count; ++i) {
    MlirOperation op = ops->items[i];
    const PartType *type = partTypeOf(all->torch, partResult(op, 0));
    if (type->kind != PartTypeInt && type->dtype != PartInt64 &&
        type->dtype != PartInt32)
      continue;
    Interval result = resultOf(all, op, kindOf(all->torch, op));
    // Beyond that, it may have wrapped around.
    if (fitsInt32(result))
      confine(all, partResult(op, 0), result);
  }
}

void partFindIntervals(PartIntervals *intervals, MlirOperation function) {
  PartOps ops = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (kindOf(intervals->torch, op) != Other)
      PART_PUSH(&intervals->arena, &ops, op);
  goForward(intervals, &ops);
  for (size_t i = ops.count; i--;)
    boundOperands(intervals, ops.items[i],
                  kindOf(intervals->torch, ops.items[i]));
  goForward(intervals, &ops);
}

bool partIsWide(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->dtype == PartInt64 && type->rank >= 0;
}

int partCountWide(PartIntervals *intervals, MlirOperation op) {
  int count = 0;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirOperation list = partListOp(partOperand(op, i));
    for (intptr_t j = 0; list.ptr ? partOperand(list, j).ptr != NULL : !j;
         ++j) {
      MlirValue value = list.ptr ? partOperand(list, j) : partOperand(op, i);
      bool isNumber =
          partTypeOf(intervals->torch, value)->kind == PartTypeInt &&
          value.ptr == partArgument(intervals->torch, op, "other").ptr;
      if ((partIsWide(intervals->torch, value) || isNumber) &&
          !partFitsInt32(intervals, value))
        return -1;
      count += partIsWide(intervals->torch, value);
    }
  }
  return count;
}

// Comparisons, logic and selection.
#include "Torch/Semantics/Elements.h"
#include "Tosa/Ops/Formula.h"

// PyTorch lets a tensor outrank one of rank zero, and that a number, unless the
// lesser is of a higher kind.
static PartDtype commonDtype(PartLowering *l) {
  PartPromotion all = {0};
  PartDtype common = PartDtypeUnknown;
  for (int i = 0; i < 2; ++i) {
    MlirValue value = partOperand(l->op, i);
    common = partPromoteWith(&all, partTosaDtypeOf(l, value),
                             partIsTensor(partTypeOf(l->torch, value))
                                 ? partTosaInput(l, i)->rank
                                 : -1);
  }
  return common;
}

static PartTensor *compareTruths(const char *relation, PartTensor *a,
                                 PartTensor *b) {
  if (relation[0] == '>')
    return (relation[1] ? either : both)(a, isNot(b));
  return relation[0] == '!' ? differ(a, b) : isNot(differ(a, b));
}

static PartTensor *lowerCompare(PartLowering *l) {
  PartDtype dtype = commonDtype(l);
  const char *relation = l->row->detail;
  int first = relation[0] == '<';
  relation = !first ? relation : relation[1] ? ">=" : ">";
  PartTensor *a = partTosaCast(partTosaInput(l, first), dtype);
  PartTensor *b = partTosaCast(partTosaInput(l, !first), dtype);
  if (dtype == PartBool)
    return compareTruths(relation, a, b);
  a = partTosaCast(a, computable(dtype));
  b = partTosaCast(b, computable(dtype));
  if (relation[0] == '>')
    return (relation[1] ? isAtLeast : isGreater)(a, b);
  return relation[0] == '!' ? isNot(isEqual(a, b)) : isEqual(a, b);
}

static PartTensor *truthOf(PartLowering *l, int position) {
  return partTosaCast(partTosaInput(l, position), PartBool);
}

static PartTensor *lowerLogical(PartLowering *l) {
  PartTensor *a = truthOf(l, 0);
  return l->row->detail ? partTosaBinary(l->row->detail, a, truthOf(l, 1))
                        : isNot(a);
}

static PartTensor *choose(PartLowering *l, int condition, int then,
                          int otherwise) {
  PartTensor *mask = partTosaInput(l, condition);
  if (mask->dtype != PartBool)
    return partTosaRefuse(l, PartReasonDtype,
                          "the condition is %s, and must be bool",
                          partDtypeInfo(mask->dtype)->name);
  PartTensor *first = inputAs(l, then, partTosaResultDtype(l));
  return partTosaSelect(mask, first,
                        inputAs(l, otherwise, partTosaResultDtype(l)));
}

static PartTensor *lowerWhere(PartLowering *l) { return choose(l, 0, 1, 2); }

static PartTensor *lowerMaskedFill(PartLowering *l) {
  return choose(l, 1, 2, 0);
}

static PartTensor *isNotANumber(PartTensor *x) { return isNot(isEqual(x, x)); }

static PartTensor *isInfinite(PartTensor *x) {
  return isEqual(absolute(x), like(x, INFINITY));
}

static PartTensor *lowerClassify(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  return partIsFloat(x->dtype)
             ? l->row->formula(x)
             : partTosaSplat(l, PartBool, partTosaShape(x), false);
}

static PartTensor *lowerTriangle(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  if (!partTosaNeedRank(x, 2, PartMaxRank))
    return x;
  int64_t rows = x->sizes[x->rank - 2], columns = x->sizes[x->rank - 1];
  int64_t diagonal = partGivenIndex(&l->call, "diagonal", 0);
  PartTensor *keeps =
      partTosaNewConstant(l, PartBool, PART_INTS(rows, columns));
  for (int64_t i = 0; i < rows * columns && !PART_FAILED(l); ++i) {
    int64_t above = (i % columns) - (i / columns) - diagonal;
    partTosaSetInteger(keeps, i, l->row->detail ? above >= 0 : above <= 0);
  }
  return partTosaSelect(keeps, x, like(x, 0));
}

const PartTosaRow partComparisonRows[] = {
    {"eq.Tensor eq.Scalar", Pointwise, lowerCompare, .detail = "=="},
    {"ne.Tensor ne.Scalar", Pointwise, lowerCompare, .detail = "!="},
    {"gt.Tensor gt.Scalar", Pointwise, lowerCompare, .detail = ">"},
    {"ge.Tensor ge.Scalar", Pointwise, lowerCompare, .detail = ">="},
    {"lt.Tensor lt.Scalar", Pointwise, lowerCompare, .detail = "<"},
    {"le.Tensor le.Scalar", Pointwise, lowerCompare, .detail = "<="},
    {"logical_and", Pointwise, lowerLogical, .detail = "tosa.logical_and"},
    {"logical_or", Pointwise, lowerLogical, .detail = "tosa.logical_or"},
    {"logical_xor", Pointwise, lowerLogical, .detail = "tosa.logical_xor"},
    {"logical_not", Pointwise, .lower = lowerLogical},
    {"where.self where.ScalarSelf where.ScalarOther where.Scalar",
     Pointwise | PartRowNarrows, lowerWhere, .condition = "a bool condition"},
    {"masked_fill.Scalar masked_fill.Tensor", Pointwise | PartRowNarrows,
     .lower = lowerMaskedFill},
    {"isnan", PointwiseFloat, lowerClassify, .formula = isNotANumber},
    {"isinf", PointwiseFloat, lowerClassify, .formula = isInfinite},
    {"isfinite", .flags = PointwiseFloat},
    {"nan_to_num", .flags = PointwiseFloat},
    {"tril", Moves, .lower = lowerTriangle},
    {"triu", Moves, lowerTriangle, .detail = "upper"},
    {0},
};

// Makes a view again from its parent, or the parent from the view.
#include "Import/Alias/View.h"

static MlirValue rebuild(PartBuilder *builder, MlirOperation op, MlirValue self,
                         MlirType type) {
  MlirOperation copy = mlirOperationClone(op);
  mlirOperationSetOperand(copy, 0, self);
  mlirValueSetType(partResult(copy, 0), type);
  partBuilderInsert(builder, copy);
  return partResult(copy, 0);
}

// Built one by one, since C leaves open the order of a call's arguments.
typedef struct Range {
  MlirValue dim, start, end;
} Range;

static Range rangeOf(PartBuilder *builder, const PartAliasView *view) {
  Range range;
  range.dim = partBuildInt(builder, view->dim);
  range.start = partBuildInt(builder, view->start);
  range.end = partBuildInt(builder, view->end);
  return range;
}

MlirValue partViewReplay(PartBuilder *builder, const PartAliasView *view,
                         MlirValue parent, MlirType type) {
  if (view->kind == PartViewUnknown)
    return (MlirValue){0};
  if (view->kind == PartViewSame)
    return parent;
  if (view->kind != PartViewPiece && view->kind != PartViewRow)
    return rebuild(builder, view->op, parent, type);
  Range range = rangeOf(builder, view);
  return PART_BUILD(builder,
                    view->kind == PartViewRow ? "aten.select.int"
                                              : "aten.slice.Tensor",
                    type, parent, range.dim, range.start, range.end);
}

static MlirValue unpermute(PartBuilder *builder, MlirOperation op,
                           MlirValue value, MlirType type) {
  PartInts order, inverse = {0};
  if (!partConstantInts(partOperand(op, 1), &order))
    return (MlirValue){0};
  for (int i = 0; i < order.count; ++i) {
    if (order.items[i] < -order.count || order.items[i] >= order.count)
      return (MlirValue){0};
    inverse.items[(order.items[i] + order.count) % order.count] = i;
  }
  return PART_BUILD(builder, "aten.permute.default", type, value,
                    partBuildInts(builder, (size_t)order.count, inverse.items));
}

static MlirValue moveBack(PartBuilder *builder, MlirOperation op,
                          MlirValue value, MlirType type) {
  MlirValue moved = rebuild(builder, op, value, type);
  mlirOperationSetOperand(partDefiningOp(moved), 1, partOperand(op, 2));
  mlirOperationSetOperand(partDefiningOp(moved), 2, partOperand(op, 1));
  return moved;
}

// Each takes the parent, the new elements and then the view's own arguments.
static MlirValue scatter(PartBuilder *builder, MlirOperation op,
                         MlirValue parent, MlirValue value) {
  static const struct {
    const char *views, *scatter;
  } Scatters[] = {
      {"aten.slice.Tensor", "aten.slice_scatter.default"},
      {"aten.select.int", "aten.select_scatter.default"},
      {"aten.diagonal.default aten.linalg_diagonal.default",
       "aten.diagonal_scatter.default"},
      {"aten.as_strided.default", "aten.as_strided_scatter.default"},
  };
  for (size_t i = 0; i < PART_COUNT(Scatters); ++i)
    if (partOpIsOneOf(builder->torch, op, Scatters[i].views))
      return PART_BUILD(builder, Scatters[i].scatter, mlirValueGetType(parent),
                        parent, value, partOperand(op, 1), partOperand(op, 2),
                        partOperand(op, 3), partOperand(op, 4));
  return (MlirValue){0};
}

// The size of the narrowed dimension if `start` counts from its end, or else 0.
static MlirValue wrapOf(PartBuilder *builder, MlirOperation op) {
  MlirValue start = partOperand(op, 2);
  MlirType type = mlirValueGetType(start);
  MlirValue size = PART_BUILD(builder, "aten.size.int", type,
                              partOperand(op, 0), partOperand(op, 1));
  MlirValue sign = PART_BUILD(builder, "aten.mul.int", type, start,
                              partBuildInt(builder, -1));
  sign =
      PART_BUILD(builder, "prim.max.int", type, sign, partBuildInt(builder, 0));
  sign =
      PART_BUILD(builder, "prim.min.int", type, sign, partBuildInt(builder, 1));
  return PART_BUILD(builder, "aten.mul.int", type, size, sign);
}

static MlirValue widen(PartBuilder *builder, MlirOperation op, MlirValue parent,
                       MlirValue value) {
  MlirValue start = partOperand(op, 2), length = partOperand(op, 3), end;
  MlirType type = mlirValueGetType(start);
  int64_t first = 0, count = 0;
  if (partTypeInfo(builder->torch, type)->kind != PartTypeInt)
    return (MlirValue){0};
  bool isKnown = partConstantInt(start, &first);
  if (isKnown && partConstantInt(length, &count) && count >= 0 &&
      !__builtin_add_overflow(first, count, &count)) {
    end = partBuildInt(builder, first < 0 && !count ? INT64_MAX : count);
  } else {
    end = PART_BUILD(builder, "aten.add.int", type, start, length);
    if (!isKnown || first < 0)
      end = PART_BUILD(builder, "aten.add.int", type, end, wrapOf(builder, op));
  }
  return PART_BUILD(builder, "aten.slice_scatter.default",
                    mlirValueGetType(parent), parent, value, partOperand(op, 1),
                    start, end);
}

MlirValue partViewWriteBack(PartBuilder *builder, const PartAliasView *view,
                            MlirValue parent, MlirValue value) {
  MlirType type = mlirValueGetType(parent);
  const PartDtypeInfo *dtype =
      partDtypeInfo(partTypeInfo(builder->torch, type)->dtype);
  switch (view->kind) {
  case PartViewSame:
    return value;
  case PartViewReshape:
    return PART_BUILD(builder, "aten.view.default", type, value,
                      partBuildSizes(builder, parent));
  case PartViewOwnInverse:
    return rebuild(builder, view->op, value, type);
  case PartViewPermute:
    return unpermute(builder, view->op, value, type);
  case PartViewMoveDims:
    return moveBack(builder, view->op, value, type);
  case PartViewScatter:
    return scatter(builder, view->op, parent, value);
  case PartViewNarrow:
    return widen(builder, view->op, parent, value);
  case PartViewComplex:
    return PART_BUILD(builder,
                      dtype->kind == PartKindComplex
                          ? "aten.view_as_complex.default"
                          : "aten.view_as_real.default",
                      type, value);
  case PartViewBitcast:
    return PART_BUILD(builder, "aten.view.dtype", type, value,
                      partBuildInt(builder, dtype->scalarType));
  case PartViewPiece:
  case PartViewRow: {
    Range range = rangeOf(builder, view);
    return PART_BUILD(builder,
                      view->kind == PartViewRow ? "aten.select_scatter.default"
                                                : "aten.slice_scatter.default",
                      type, parent, value, range.dim, range.start, range.end);
  }
  default:
    return (MlirValue){0};
  }
}

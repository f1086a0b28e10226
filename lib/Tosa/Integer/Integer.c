// Follows a unit from its dq ops, through its row, to its q ops.
#include "Tosa/Integer/Integer.h"

#include "Tosa/Build/Elements.h"
#include "Tosa/Integer/Rows.h"

#include <math.h>

static const PartIntegerRow *const Families[] = {
    partIntegerLinearRows, partIntegerArithmeticRows, partIntegerPoolingRows,
    partIntegerMovementRows};

static const PartIntegerRow *findRow(const char *key) {
  static const PartIntegerRow ByTable = {.lower = partLowerByTable},
                              ShapeOnly = {.lower = partLowerShapeOp};
  for (size_t i = 0; i < PART_COUNT(Families); ++i)
    for (const PartIntegerRow *row = Families[i]; row->ops; ++row)
      if (partIsOneOf(partRef(key), row->ops))
        return row;
  if (partTraitsOfKey(key) & PartTraitRearranges)
    return &ShapeOnly;
  return partIsFunction(key) ? &ByTable : NULL;
}

bool partIntegerHas(const char *key) { return findRow(key); }

PartUnits partIntegerFindUnits(PartLowering *l, MlirBlock block) {
  PartUnits units = {0};
  // The host computes what PyTorch does, in floats.
  if (!l->spec || !partTosaHas(l->spec, PartTosaInt))
    return units;
  bool isQuantized = false;
  PART_FOR_OPS (op, block) {
    isQuantized = isQuantized || partIsQuantize(l->torch, op) ||
                  partIsDequantize(l->torch, op);
  }
  PART_FOR_OPS (op, block) {
    PartUnit unit;
    if (isQuantized && !partFindUnit(l->torch, op, &unit))
      PART_PUSH(&l->arena, &units, unit);
  }
  return units;
}

// Operands

const PartGrid *partBracketTarget(PartBracket *bracket) {
  bracket->dependsOnTarget = true;
  return &bracket->target;
}

// A float constant as int32, in steps much finer than any result's.
static PartQuantized fromConstant(PartTensor *constant) {
  enum { Bits = 27 };
  PartLowering *l = constant->lowering;
  double largest = 0;
  int64_t count = partTosaIsSplat(constant) ? 1 : partTosaElements(constant);
  for (int64_t i = 0; i < count; ++i) {
    double size = fabs(partTosaNumberAt(constant, i));
    if (!isfinite((float)size))
      partTosaRefuse(l, PartReasonArgument,
                     "a constant is %g, which no integer stands for", size);
    largest = fmax(largest, size);
  }
  PartGrid grid = partPlainGrid(PartInt32, fmax(largest, 0x1p-90));
  if (count > 1)
    grid.scale = ldexp(1, ilogb(grid.scale) + 1 - Bits);
  grid.high = count > 1 ? 1 << Bits : 1;
  grid.low = -grid.high;
  return (PartQuantized){partQuantizeConstant(constant, &grid), grid};
}

PartQuantized partBracketValue(PartBracket *bracket, MlirValue value) {
  PartLowering *l = bracket->lowering;
  const PartQuantized *known =
      value.ptr ? partPointerMapGet(&bracket->inputs, value.ptr).constant
                : NULL;
  if (known)
    return *known;
  // Whether a bias fits depends on its values.
  PartTensor *tensor = partReadWithValues(l, value, 0);
  if (partTosaIsConstant(tensor) && !partTosaFailed(l))
    return fromConstant(tensor);
  if (partIsFloat(tensor->dtype) || tensor->dtype == PartInt64)
    tensor =
        partTosaRefuse(l, PartReasonDtype,
                       "an input is %s, and neither constant nor from a dq",
                       partDtypeInfo(tensor->dtype)->name);
  if (tensor->dtype == PartBool || tensor->dtype == PartUInt8)
    tensor =
        partTosaCast(tensor, tensor->dtype == PartBool ? PartInt8 : PartInt16);
  return (PartQuantized){
      tensor, partPlainGrid(partTosaFailed(l) ? PartInt8 : tensor->dtype, 1)};
}

void partNeedActivation(PartLowering *l, const PartGrid *grid) {
  if (grid->channelScales)
    partTosaRefuse(
        l, PartReasonArgument,
        "a tensor has a scale for each channel, which only the weight "
        "of a convolution or a linear may have");
  if (grid->dtype != PartInt8 && grid->dtype != PartInt16)
    partTosaRefuse(l, PartReasonDtype,
                   "a quantized tensor is %s, and must have 8 or 16 bits",
                   partDtypeInfo(grid->dtype)->name);
}

PartQuantized partBracketActivation(PartBracket *bracket, int position) {
  PartQuantized value =
      partBracketValue(bracket, partOperand(bracket->unit->op, position));
  partNeedActivation(bracket->lowering, &value.grid);
  return value;
}

void partBoundByActivation(PartLowering *l, MlirOperation op, PartGrid *grid) {
  double bounds[] = {-INFINITY, INFINITY};
  if (partOpIsOneOf(l->torch, op, "aten.relu.default aten.relu6.default"))
    bounds[0] = 0;
  if (partOpIsOneOf(l->torch, op, "aten.relu6.default"))
    bounds[1] = 6;
  for (int i = 0; i < 2; ++i)
    if (!partIsNone(partOperand(op, i + 1)) &&
        (!partConstantNumber(partOperand(op, i + 1), &bounds[i]) ||
         isnan(bounds[i])))
      partTosaRefuse(l, PartReasonArgument,
                     "a bound of %s is not a constant number",
                     partOpInfo(l->torch, op)->name);
  int64_t low = partQuantizeNumber(grid, fmin(bounds[0], bounds[1]));
  grid->high = partQuantizeNumber(grid, bounds[1]);
  grid->low = low;
}

// The way in

static void setInput(PartBracket *bracket, MlirOperation op,
                     PartQuantized value) {
  PartArena *arena = &bracket->lowering->arena;
  PartQuantized *kept = PART_NEW(arena, PartQuantized, 1);
  *kept = value;
  partPointerMapAt(arena, &bracket->inputs, partResult(op, 0).ptr)->pointer =
      kept;
}

static void readMember(PartBracket *bracket, MlirOperation op) {
  PartLowering *l = bracket->lowering;
  MlirValue operand = partOperand(op, 0);
  const PartQuantized *known =
      partPointerMapGet(&bracket->inputs, operand.ptr).constant;
  if (partIsShapeOnly(l->torch, op)) {
    if (known)
      setInput(bracket, op, partApplyShapeOp(l, op, *known));
    return;
  }
  bool isWeight = partIsQuantize(l->torch, op) &&
                  partIsTensorConstant(l->torch, partDefiningOp(operand));
  if (!isWeight && !partIsDequantize(l->torch, op))
    return;
  partStaticShape(l, operand);
  PartTensor *data = known ? known->data : partReadWeight(l, operand);
  PartGrid grid = partReadGrid(l, op, data);
  if (isWeight)
    data = partQuantizeConstant(data, &grid);
  else if (data->dtype == PartUInt8)
    data = partShiftSign(data);
  setInput(bracket, op, (PartQuantized){data, grid});
}

// The way out

// Which item of the op's list `value` is, or -1 if it is the op's first result.
static int64_t itemOf(PartBracket *bracket, MlirValue value) {
  PartLowering *l = bracket->lowering;
  MlirOperation source = partDefiningOp(value);
  int64_t position = mlirOpResultGetResultNumber(value);
  if (source.ptr == bracket->unit->op.ptr) {
    if (position)
      partTosaRefuse(l, PartReasonArgument,
                     "result %d is used, and TOSA does not compute it",
                     (int)position);
    return -1;
  }
  if (partConstantInt(partOperand(source, 1), &position) && position < 0)
    partTosaRefuse(l, PartReasonArgument, "a list is read from its end");
  return position;
}

static PartQuantized runRow(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  l->op = bracket->unit->op;
  l->location = mlirOperationGetLocation(l->op);
  return partTosaFailed(l)
             ? (PartQuantized){partTosaPlaceholder(l), bracket->target}
             : bracket->row->lower(bracket);
}

// `*computed` holds what the row gave for an earlier q, if that will do.
static void defineQuantize(PartBracket *bracket, MlirOperation q,
                           PartQuantized *computed) {
  PartLowering *l = bracket->lowering;
  const PartUnit *unit = bracket->unit;
  PartInts shape = partStaticShape(l, partOperand(q, 0));
  PartGrid grid = partReadGrid(
      l, q, partTosaNewTensor(l, PartInt8, shape.count, shape.items));
  partNeedActivation(l, &grid);
  PartOps shapeOps = {0};
  MlirValue value = partOperand(q, 0);
  for (MlirOperation op;
       q.ptr != unit->op.ptr &&
       (op = partDefiningOp(value)).ptr != unit->op.ptr &&
       partOpInfo(l->torch, op)->role != PartRoleFollowsProducer;
       value = partOperand(op, 0)) {
    if (op.ptr == unit->activation.ptr)
      partBoundByActivation(l, op, &grid);
    else if (op.ptr != unit->biasAdd.ptr)
      PART_PUSH(&l->arena, &shapeOps, op);
  }
  bracket->target = grid;
  if (!computed->data || bracket->dependsOnTarget)
    *computed = runRow(bracket);
  PartQuantized result = *computed;
  int64_t item = q.ptr == unit->op.ptr ? -1 : itemOf(bracket, value);
  if (item >= (int64_t)result.data->items.count)
    partTosaRefuse(l, PartReasonArgument, "it reads past the end of a list");
  if (partTosaFailed(l))
    return;
  if (item >= 0)
    result.data = result.data->items.items[item];
  result = partRequantize(result, &bracket->target);
  while (shapeOps.count)
    result = partApplyShapeOp(l, PART_POP(&shapeOps), result);
  if (partTosaDtypeOf(l, partResult(q, 0)) == PartUInt8)
    result.data = partShiftSign(result.data);
  partTosaDefine(l, partResult(q, 0), result.data);
}

static void lowerBracket(PartBracket *bracket) {
  PartLowering *l = bracket->lowering;
  const PartUnit *unit = bracket->unit;
  const PartOps *members = &unit->members;
  for (size_t i = 0; i < members->count && !partTosaFailed(l); ++i)
    if (members->items[i].ptr != unit->op.ptr)
      readMember(bracket, members->items[i]);
  PartQuantized computed = {0};
  for (size_t i = 0; i < members->count && !partTosaFailed(l); ++i) {
    MlirOperation op = members->items[i];
    if (partIsQuantize(l->torch, op) &&
        !partPointerMapGet(&bracket->inputs, partResult(op, 0).ptr).constant)
      defineQuantize(bracket, op, &computed);
  }
  for (int i = 0;
       partResult(unit->op, i).ptr && !partIsQuantize(l->torch, unit->op);
       ++i) {
    const PartType *type = partTypeOf(l->torch, partResult(unit->op, i));
    if (!partIsTensor(type) || partIsFloat(type->dtype))
      continue;
    if (!i)
      partTosaSetResult(l, 0, runRow(bracket).data);
    else if (mlirValueGetFirstUse(partResult(unit->op, i)).ptr)
      partTosaRefuse(l, PartReasonArgument,
                     "result %d is used, and TOSA does not compute it", i);
  }
}

// Where the target has floats, a unit with no integer lowering is lowered op by
// op, as the partitioner judged it.
static void lowerAsFloats(PartLowering *l, const PartUnit *unit) {
  partTosaForgive(l);
  for (size_t i = 0; i < unit->members.count && !partTosaFailed(l); ++i) {
    MlirOperation op = unit->members.items[i];
    MlirValue result = partResult(op, 0);
    if (!partTosaLowerOp(l, op) || partIsTensor(partTypeOf(l->torch, result)))
      continue;
    PART_FOR_USES (use, result) {
      partTosaLowerOp(l, mlirOpOperandGetOwner(use));
    }
  }
}

void partIntegerLowerUnit(PartLowering *l, const PartUnit *unit) {
  const PartOpInfo *info = partOpInfo(l->torch, unit->op);
  PartBracket bracket = {
      .lowering = l, .unit = unit, .row = findRow(info->key)};
  if (partTosaFailed(l))
    return;
  if (!bracket.row)
    partTosaRefuse(l, PartReasonUnsupportedOp, "%s has no integer lowering",
                   info->name);
  else if (!partTosaAllows(l, PartTosaInt))
    partTosaRefuse(l, PartReasonUnsupportedOp,
                   "a quantized %s needs INT, which %s lacks", info->name,
                   l->spec->text);
  else
    lowerBracket(&bracket);
  l->op = unit->op;
  if (partTosaFailed(l) && !l->isTrial && partTosaAllows(l, PartTosaFloat))
    lowerAsFloats(l, unit);
}

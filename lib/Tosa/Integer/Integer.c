// Follows a unit from its dq ops, through its row, to its q ops.
#include "Tosa/Integer/Integer.h"

#include "Tosa/Integer/Rows.h"

static const void *const Families[] = {
    partIntegerLinearRows,   partIntegerArithmeticRows, partIntegerPoolingRows,
    partIntegerMovementRows, partIntegerNormRows,       NULL};

static const PartIntegerRow *findRow(const char *key) {
  static const PartIntegerRow ByTable = {.lower = partLowerByTable},
                              ShapeOnly = {.lower = partLowerShapeOp};
  const PartIntegerRow *row = partRowOfKey(key, Families, sizeof *row);
  if (row || (partTraitsOfKey(key) & PartTraitRearranges))
    return row ? row : &ShapeOnly;
  return partIsFunction(key) ? &ByTable : NULL;
}

bool partIntegerHas(const char *key) { return findRow(key); }

// The search is made once for each kind of op.
static const PartIntegerRow *rowOf(PartTorch *torch, MlirOperation op) {
  static const PartIntegerRow None = {0};
  const PartOpInfo *info = partOpInfo(torch, op);
  size_t *memo = partKindMemo(torch, (const void *)Families, info);
  if (!*memo) {
    const PartIntegerRow *row = findRow(info->key);
    *memo = (PartMapValue){.constant = row ? row : &None}.index;
  }
  const PartIntegerRow *row = (PartMapValue){*memo}.constant;
  return row == &None ? NULL : row;
}

bool partIntegerTakes(PartTorch *torch, MlirOperation op) {
  return rowOf(torch, op);
}

PartUnits partIntegerFindUnits(PartLowering *l, MlirBlock block) {
  PartUnits units = {0};
  if (!partTosaHas(l->spec, PartTosaInt))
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

// The way in

static void setInput(PartUnitLowering *u, MlirOperation op,
                     PartQuantized value) {
  PartArena *arena = &u->lowering->arena;
  PartQuantized *kept = PART_NEW(arena, PartQuantized, 1);
  *kept = value;
  partPointerMapAt(arena, &u->inputs, partResult(op, 0).ptr)->pointer = kept;
}

static void readMember(PartUnitLowering *u, MlirOperation op) {
  PartLowering *l = u->lowering;
  MlirValue operand = partOperand(op, 0);
  const PartQuantized *known =
      partPointerMapGet(&u->inputs, operand.ptr).constant;
  if (partIsShapeOnly(l->torch, op)) {
    if (known)
      setInput(u, op, partApplyShapeOp(l, op, *known));
    return;
  }
  bool isWeight = partIsQuantize(l->torch, op) &&
                  partIsTensorConstant(l->torch, partDefiningOp(operand));
  if (!isWeight && !partIsDequantize(l->torch, op))
    return;
  partStaticShape(l, operand);
  // A trial takes a weight for a splat, with which other ops would need less.
  bool needsValues = isWeight && !u->unit->isLinear &&
                     !partArgument(l->torch, u->unit->op, "weight").ptr;
  PartTensor *data = known         ? known->data
                     : needsValues ? partReadWithValues(l, operand, 1)
                                   : partReadWeight(l, operand);
  PartQuantization quant = partTosaQuantization(l, op, data);
  if (isWeight)
    data = partQuantizeConstant(data, &quant);
  else if (data->dtype == PartUInt8)
    data = partShiftSign(data);
  setInput(u, op, (PartQuantized){data, quant});
}

// The way out

// Which item of the op's list `value` is, or -1 if it is the op's first result.
static int64_t itemOf(PartUnitLowering *u, MlirValue value) {
  PartLowering *l = u->lowering;
  MlirOperation source = partDefiningOp(value);
  int64_t position = mlirOpResultGetResultNumber(value);
  if (source.ptr == u->unit->op.ptr) {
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

static PartQuantized runRow(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  l->op = u->unit->op;
  l->location = mlirOperationGetLocation(l->op);
  return PART_FAILED(l) ? (PartQuantized){partTosaPlaceholder(l), u->target}
                        : u->row->lower(u);
}

// `*computed` holds what the row gave for an earlier q, if that will do.
static void defineQuantize(PartUnitLowering *u, MlirOperation q,
                           PartQuantized *computed) {
  PartLowering *l = u->lowering;
  const PartUnit *unit = u->unit;
  PartInts shape = partStaticShape(l, partOperand(q, 0));
  PartQuantization quant = partTosaQuantization(
      l, q, partTosaNewTensor(l, PartInt8, shape.count, shape.items));
  partNeedActivation(l, &quant);
  PartOps shapeOps = {0};
  MlirValue value = partOperand(q, 0);
  for (MlirOperation op;
       q.ptr != unit->op.ptr &&
       (op = partDefiningOp(value)).ptr != unit->op.ptr &&
       partOpInfo(l->torch, op)->role != PartRoleFollowsProducer;
       value = partOperand(op, 0)) {
    if (op.ptr == unit->activation.ptr)
      partBoundByActivation(l, op, &quant);
    else if (op.ptr != unit->biasAdd.ptr)
      PART_PUSH(&l->arena, &shapeOps, op);
  }
  u->target = quant;
  if (!computed->data || u->dependsOnTarget)
    *computed = runRow(u);
  PartQuantized result = *computed;
  int64_t item = q.ptr == unit->op.ptr ? -1 : itemOf(u, value);
  if (item >= (int64_t)result.data->items.count)
    partTosaRefuse(l, PartReasonArgument, "it reads past the end of a list");
  if (PART_FAILED(l))
    return;
  if (item >= 0)
    result.data = result.data->items.items[item];
  result = partRequantize(result, &u->target);
  while (shapeOps.count)
    result = partApplyShapeOp(l, PART_POP(&shapeOps), result);
  if (partTosaDtypeOf(l, partResult(q, 0)) == PartUInt8)
    result.data = partShiftSign(result.data);
  partTosaDefine(l, partResult(q, 0), result.data);
}

static void lowerUnit(PartUnitLowering *u) {
  PartLowering *l = u->lowering;
  const PartUnit *unit = u->unit;
  const PartOps *members = &unit->members;
  for (size_t i = 0; i < members->count && !PART_FAILED(l); ++i)
    if (members->items[i].ptr != unit->op.ptr)
      readMember(u, members->items[i]);
  PartQuantized computed = {0};
  for (size_t i = 0; i < members->count && !PART_FAILED(l); ++i) {
    MlirOperation op = members->items[i];
    if (partIsQuantize(l->torch, op) &&
        !partPointerMapGet(&u->inputs, partResult(op, 0).ptr).constant)
      defineQuantize(u, op, &computed);
  }
  for (int i = 0;
       partResult(unit->op, i).ptr && !partIsQuantize(l->torch, unit->op);
       ++i) {
    const PartType *type = partTypeOf(l->torch, partResult(unit->op, i));
    if (!partIsTensor(type) || partIsFloat(type->dtype))
      continue;
    if (!i)
      partTosaSetResult(l, 0, runRow(u).data);
    else if (mlirValueGetFirstUse(partResult(unit->op, i)).ptr)
      partTosaRefuse(l, PartReasonArgument,
                     "result %d is used, and TOSA does not compute it", i);
  }
}

// Where the target has floats, a unit with no integer lowering is lowered op by
// op, as the partitioner checked it.
static void lowerAsFloats(PartLowering *l, const PartUnit *unit) {
  partTosaClearRefusal(l);
  for (size_t i = 0; i < unit->members.count && !PART_FAILED(l); ++i) {
    MlirOperation op = unit->members.items[i];
    MlirValue result = partResult(op, 0);
    if (!l->driver.lowerOp(l, op) || partIsTensor(partTypeOf(l->torch, result)))
      continue;
    PART_FOR_USES (use, result) {
      l->driver.lowerOp(l, mlirOpOperandGetOwner(use));
    }
  }
}

void partIntegerLowerUnit(PartLowering *l, const PartUnit *unit) {
  const PartOpInfo *info = partOpInfo(l->torch, unit->op);
  PartUnitLowering u = {
      .lowering = l, .unit = unit, .row = rowOf(l->torch, unit->op)};
  if (PART_FAILED(l))
    return;
  if (!u.row)
    partTosaRefuse(l, PartReasonUnsupportedOp, "%s has no integer lowering",
                   info->name);
  else if (!partTosaHas(l->spec, PartTosaInt))
    partTosaRefuse(l, PartReasonUnsupportedOp,
                   "a quantized %s needs INT, which %s lacks", info->name,
                   l->spec->text);
  else
    lowerUnit(&u);
  l->op = unit->op;
  if (PART_FAILED(l) && !l->isTrial && partTosaHas(l->spec, PartTosaFloat))
    lowerAsFloats(l, unit);
}

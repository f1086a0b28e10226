// Passes objects between the IR's values and the kernels.
#include "Eval/Ops/Ops.h"

#include "Arrays/Array.h"

static PartObject *hold(PartEvalCall *c, PartObject *object) {
  PART_PUSH(&c->scratch, &c->held, object);
  return object;
}

PartObject *partEvalWrap(PartEvalCall *c, PartTypeKind kind, PartView x) {
  PartConstant data = partViewData(&x);
  return hold(c, partObjectOver(c->eval, kind, &data, x.storage));
}

PartObject *partEvalNewList(PartEvalCall *c, size_t count) {
  return hold(c, partObjectCreate(c->eval, PartTypeContainer, count, 0));
}

static PartTypeKind kindOfNumber(PartDtype dtype) {
  return dtype == PartBool    ? PartTypeBool
         : partIsFloat(dtype) ? PartTypeFloat
                              : PartTypeInt;
}

// A constant that holds no numbers, such as None, is known only by its op.
static PartObject *readConstant(PartEvalCall *c, MlirValue value) {
  PartConstant data;
  bool isTensor = partIsTensor(partTypeOf(c->torch, value));
  if (!partReadConstant(c->torch, &c->scratch, value, &data)) {
    PART_EVAL_NEEDS(c, !isTensor, "a weight has no values");
    hold(c, partObjectCreate(c->eval, PartTypeNone, 0, 0))->source =
        partDefiningOp(value);
    return PART_LAST(&c->held);
  }
  PartView x = partEvalImport(c, &data);
  // A number's bytes lie in the call's arena.
  x = isTensor ? x : partEvalCopy(c, x, x.dtype, x.shape);
  return partEvalWrap(c, isTensor ? PartTypeTensor : kindOfNumber(x.dtype), x);
}

PartObject *partEvalObject(PartEvalCall *c, MlirValue value) {
  if (partEvalIsConstant(c->torch, partDefiningOp(value)))
    return readConstant(c, value);
  PartObject *known =
      value.ptr ? partPointerMapGet(&c->eval->objects, value.ptr).pointer
                : NULL;
  PART_EVAL_NEEDS(c, known, "an operand is missing, or has no value");
  return known ? hold(c, partObjectHold(known)) : partEvalNewList(c, 0);
}

const PartObject *partEvalList(PartEvalCall *c, MlirValue value) {
  const PartObject *list = partEvalObject(c, value);
  return PART_EVAL_NEEDS(c, list->kind == PartTypeContainer,
                         "an operand is not a list")
             ? list
             : partEvalNewList(c, 0);
}

PartView partEvalView(PartEvalCall *c, const PartObject *object) {
  return PART_EVAL_NEEDS(c, object->data.dtype,
                         "an operand is not a tensor or a number")
             ? partViewOf(object)
             : partEvalNew(c, PartFloat32, PART_INTS(0));
}

PartInts partEvalShape(PartEvalCall *c, int64_t index) {
  PartInts shape;
  return PART_EVAL_NEEDS(c, partInferShape(c->torch, c->op, index, &shape),
                         "its operands and arguments do not fit")
             ? shape
             : PART_INTS(0);
}

void partEvalBind(PartEvalCall *c, MlirValue value, PartObject *object) {
  const PartType *type = partTypeOf(c->torch, value);
  const PartConstant *data = &object->data;
  bool fits =
      !partIsTensor(type) || (object->kind == PartTypeTensor &&
                              (!type->dtype || type->dtype == data->dtype) &&
                              partAdmitsShape(type, data->rank, data->sizes));
  if (!PART_EVAL_NEEDS(
          c, fits, "it gives %s for these inputs, and its type is %s",
          partShapeText(&c->scratch, data->dtype, data->rank, data->sizes),
          partTypeText(&c->scratch, type->type)))
    return;
  PART_FOR_USES (use, value)
    partObjectHold(object);
  // What nothing reads is kept only for a caller that runs a single op.
  object->holders += !c->eval->depth;
  partPointerMapAt(&c->eval->arena, &c->eval->objects, value.ptr)->pointer =
      object;
  if (c->eval->observe && c->eval->depth == 1)
    c->eval->observe(c->eval, value, object);
}

void partEvalGive(PartEvalCall *c, intptr_t index, PartView x) {
  static const PartDtype Numbers[] = {[PartTypeInt] = PartInt64,
                                      [PartTypeFloat] = PartFloat64,
                                      [PartTypeBool] = PartBool};
  if (index ? !partEvalIsUsed(c, index) : !partResult(c->op, 0).ptr)
    return;
  const PartType *type = partTypeOf(c->torch, partResult(c->op, index));
  PartTypeKind kind =
      type->kind == PartTypeNumber ? kindOfNumber(x.dtype) : type->kind;
  if (kind >= PartTypeInt && kind <= PartTypeBool)
    x = partEvalCast(c, partEvalReshape(c, x, (PartInts){0}), Numbers[kind]);
  else if (PART_EVAL_NEEDS(c, kind == PartTypeTensor,
                           "its result is not a value tensor"))
    x = partEvalCast(c, x, type->dtype);
  partEvalBind(c, partResult(c->op, index), partEvalWrap(c, kind, x));
}

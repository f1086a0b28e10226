#include "Tosa/Read/Values.h"

// Below these, no product of sizes that a lowering forms can overflow.
enum { MaxOperandRank = 16, MaxLog2Elements = 44 };

PartDtype partTosaDtypeOf(PartLowering *l, MlirValue value) {
  const PartType *type = partTypeOf(l->torch, value);
  const PartTensor *known = NULL;
  switch (type->kind) {
  case PartTypeInt:
    return PartInt64;
  case PartTypeFloat:
    return PartFloat64;
  case PartTypeBool:
    return PartBool;
  case PartTypeTensor:
  case PartTypeMutableTensor:
    return type->dtype;
  default:
    known = partTosaFind(l, value);
    return known ? known->dtype : PartDtypeUnknown;
  }
}

static bool isTensor(const PartType *type) {
  return type->kind == PartTypeTensor || type->kind == PartTypeMutableTensor;
}

static PartTensor *checked(PartTensor *tensor) {
  PartLowering *l = tensor->lowering;
  if (tensor->rank > MaxOperandRank)
    return partTosaRefuse(l, PartReasonRank,
                          "a tensor has rank %d, and at most %d is lowered",
                          tensor->rank, MaxOperandRank);
  double elements = 1;
  for (int i = 0; i < tensor->rank; ++i) {
    elements *= tensor->sizes[i] > 1 ? (double)tensor->sizes[i] : 1;
    if (tensor->sizes[i] > INT32_MAX ||
        elements > (double)((int64_t)1 << MaxLog2Elements))
      return partTosaRefuse(l, PartReasonHardwareLimit,
                            "a tensor has shape %s, and the limits are 2^31-1 "
                            "for a size and 2^%d for their product",
                            partTosaIntsText(l, partTosaShape(tensor)),
                            MaxLog2Elements);
  }
  return tensor;
}

static PartTensor *readConstant(PartLowering *l, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  if (partOpIs(op, "torch.vtensor.literal") ||
      (partOpIs(op, "arith.constant") &&
       partIsTensor(partTypeOf(l->torch, value)))) {
    MlirAttribute attribute = partGetAttribute(op, "value");
    PartDtype dtype = partTypeOf(l->torch, value)->dtype;
    PartTensor *tensor = checked(partTosaLiteral(l, attribute, dtype));
    return partTosaCast(tensor, dtype);
  }
  PartConstant number;
  return partReadConstant(l->torch, &l->arena, value, &number)
             ? partTosaConstant(l, number)
             : NULL;
}

PartTensor *partTosaFind(PartLowering *l, MlirValue value) {
  if (!value.ptr)
    return NULL;
  PartTensor *known = partPointerMapGet(&l->values, value.ptr).pointer;
  if (known)
    return known;
  known = readConstant(l, value);
  if (known && known->form == PartFormConstant && !PART_FAILED(l))
    partTosaBind(l, value, known);
  return known;
}

static PartTensor *newArgument(PartLowering *l, MlirBlock block,
                               MlirValue value, const PartTensor *like) {
  const PartType *type = partTypeOf(l->torch, value);
  bool isNumber = type->kind == PartTypeInt || type->kind == PartTypeFloat ||
                  type->kind == PartTypeBool;
  if (!like && !isNumber && !isTensor(type))
    return partTosaRefuse(l, PartReasonArgument, "a %s is not a tensor",
                          partTypeText(&l->arena, type->type));
  if (!like && !isNumber && type->rank < 0)
    return partTosaRefuse(l, PartReasonRank, "the rank of a tensor is unknown");
  PartDtype dtype =
      like ? like->dtype : partTosaStorage(l, partTosaDtypeOf(l, value));
  if (partDtypeInfo(dtype)->kind == PartKindNone)
    return partTosaRefuse(l, PartReasonDtype, "a tensor is %s",
                          partDtypeInfo(dtype)->name);
  PartTensor *tensor =
      like
          ? partTosaNewTensor(l, dtype, like->rank, like->sizes)
          : partTosaNewTensor(l, dtype, isNumber ? 0 : type->rank, type->sizes);
  tensor->value = mlirBlockAddArgument(
      block, partTosaType(l, dtype, tensor->rank, tensor->sizes),
      mlirValueGetLocation(value));
  return checked(tensor);
}

PartTensor *partTosaAddArgument(PartLowering *l, MlirBlock block,
                                MlirValue value, const PartTensor *like) {
  PartTensor *tensor = newArgument(l, block, value, like);
  partTosaDefine(l, value, tensor);
  return tensor;
}

// Such a cast will be cloned into the partition, so a trial includes it.
static void lowerCast(PartLowering *l, MlirOperation cast) {
  enum { MaxChain = 32 };
  if (!partOpIs(cast, "torch.aten.Bool.Tensor") &&
      !partOpIs(cast, "torch.prim.NumToTensor.Scalar") &&
      !partOpIs(cast, "torch.tensor_static_info_cast"))
    return;
  MlirOperation op = l->op;
  if (++l->castDepth > MaxChain)
    partTosaRefuse(l, PartReasonArgument,
                   "an operand passes through more than %d casts", MaxChain);
  else
    l->driver.lowerOp(l, cast);
  --l->castDepth;
  l->op = op;
}

PartTensor *partTosaOperand(PartLowering *l, MlirValue value) {
  if (partIsNone(value))
    return partTosaRefuse(l, PartReasonArgument, "a needed operand is missing");
  if (l->isTrial && !partTosaFind(l, value))
    lowerCast(l, partDefiningOp(value));
  PartTensor *known = partTosaFind(l, value);
  if (known && known->form != PartFormList)
    return known;
  // In a trial, whatever is not constant comes from outside.
  if (!known && l->isTrial && isTensor(partTypeOf(l->torch, value)))
    return partTosaAddArgument(l, l->scope.block, value, NULL);
  return partTosaRefuse(
      l, PartReasonArgument,
      "an operand of type %s is neither a tensor nor a constant",
      partTypeText(&l->arena, mlirValueGetType(value)));
}

PartTensors partTosaOperands(PartLowering *l, MlirValue list) {
  PartTensor *known = partTosaFind(l, list);
  if (known && known->form == PartFormList)
    return known->items;
  PartTensors items = {0};
  MlirOperation op = partListOp(list);
  if (!op.ptr && partOpIs(partDefiningOp(list), "torch.prim.TupleConstruct"))
    op = partDefiningOp(list);
  if (!op.ptr)
    partTosaRefuse(l, PartReasonArgument, "the items of a list are not known");
  for (intptr_t i = 0; op.ptr && i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue item = mlirOperationGetOperand(op, i);
    PART_PUSH(&l->arena, &items,
              partIsNone(item) ? NULL : partTosaOperand(l, item));
  }
  return items;
}

PartTensor *partTosaList(PartLowering *l, PartTensors items) {
  PartTensor *list = partTosaNewTensor(l, PartDtypeUnknown, 0, NULL);
  list->form = PartFormList;
  list->items = items;
  return list;
}

static bool fits(const PartTensor *tensor, const PartType *type) {
  PartLowering *l = tensor->lowering;
  if (tensor->form == PartFormList ||
      (type->dtype != PartDtypeUnknown &&
       tensor->dtype != partTosaStorage(l, type->dtype) &&
       !(tensor->dtype == PartInt48 && type->dtype == PartDtypeOther)))
    return false;
  return partAdmitsShape(type, tensor->rank, tensor->sizes);
}

void partTosaBind(PartLowering *l, MlirValue value, PartTensor *tensor) {
  partPointerMapAt(&l->arena, &l->values, value.ptr)->pointer = tensor;
}

PartTensor *partTosaConform(PartTensor *tensor, MlirValue value) {
  PartLowering *l = tensor->lowering;
  const PartType *type = partTypeOf(l->torch, value);
  PartInts shape = {0};
  for (int i = 0; i < type->rank; ++i)
    partIntsPush(&shape, type->sizes[i]);
  if (type->rank != tensor->rank ||
      partSameSizes(type->sizes, tensor->sizes, type->rank))
    return tensor;
  return partTosaEmit(
      l, tensor->dtype, shape,
      &(PartTosaOp){"tosa.identity", .operands = {partTosaValue(tensor)}});
}

void partTosaDefine(PartLowering *l, MlirValue value, PartTensor *tensor) {
  const PartType *type = partTypeOf(l->torch, value);
  if (isTensor(type) && !fits(tensor, type))
    partTosaRefuse(l, PartReasonArgument,
                   "it gives %s of shape %s, but its type says %s",
                   partDtypeInfo(tensor->dtype)->name,
                   partTosaIntsText(l, partTosaShape(tensor)),
                   partTypeText(&l->arena, type->type));
  if (value.ptr && !PART_FAILED(checked(tensor)->lowering))
    partTosaBind(l, value, tensor);
}

void partTosaSkip(PartLowering *l, MlirOperation op) {
  partPointerMapAt(&l->arena, &l->skipped, op.ptr)->index = 1;
}

void partTosaIndexFunctions(PartLowering *l, MlirOperation module) {
  PartStringMap *functions = PART_NEW(&l->torch->arena, PartStringMap, 1);
  *functions = partFunctionsByName(&l->torch->arena, module);
  l->functions = functions;
}

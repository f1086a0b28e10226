// The ranks, shapes and dtypes that any op may have, and that may cross.
#include "Backends/Arm/Arm.h"
#include "Backends/Declared/Target.h"

enum { MaxRank = 6 };

// Returns whether `value` is a list, whose items the caller adds.
static bool addIfTensor(PartArm *arm, MlirValue value) {
  const PartType *type = partTypeOf(arm->torch, value);
  // A number that is wrapped in a tensor takes the dtype of the other operand.
  bool isTensor =
      type->kind == PartTypeMutableTensor || type->kind == PartTypeTensor;
  if (isTensor &&
      (type->rank > 0 ||
       !partOpIs(partDefiningOp(value), "torch.prim.NumToTensor.Scalar")))
    PART_PUSH(&arm->torch->arena, &arm->tensors, (PartArmTensor){value, type});
  return type->kind == PartTypeContainer;
}

static void addInput(PartArm *arm, MlirValue operand) {
  if (!addIfTensor(arm, operand))
    return;
  MlirOperation list = partListOp(operand);
  intptr_t count = list.ptr ? mlirOperationGetNumOperands(list) : 0;
  for (intptr_t i = 0; i < count; ++i)
    addIfTensor(arm, mlirOperationGetOperand(list, i));
}

static void addResult(PartArm *arm, MlirValue result) {
  if (!addIfTensor(arm, result))
    return;
  PART_FOR_USES (use, result) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    for (intptr_t i = 0;
         partOpRole(arm->torch, user) == PartRoleFollowsProducer &&
         partResult(user, i).ptr;
         ++i)
      addIfTensor(arm, partResult(user, i));
  }
}

PartArmTensors partArmTensorsOf(PartArm *arm, MlirOperation op) {
  // The scales and zero points of q and dq never become tensors of TOSA's.
  bool hasParameters = partIsQuantizeOrDequantize(arm->torch, op);
  arm->tensors.count = 0;
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op);
       i < n && !(i && hasParameters); ++i)
    addInput(arm, mlirOperationGetOperand(op, i));
  size_t inputCount = arm->tensors.count;
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
    if (!i || mlirValueGetFirstUse(partResult(op, i)).ptr)
      addResult(arm, partResult(op, i));
  return (PartArmTensors){op, arm->tensors.items, arm->tensors.count,
                          inputCount};
}

static const char *nameOf(const PartArmTensors *tensors, size_t i,
                          PartRefusal *refusal) {
  return i < tensors->inputCount ? partFormat(refusal->arena, "input %zu", i)
                                 : partFormat(refusal->arena, "result %d",
                                              (int)mlirOpResultGetResultNumber(
                                                  tensors->items[i].value));
}

bool partArmCheckShapes(const PartArm *arm, const PartArmTensors *tensors,
                        PartRefusal *refusal) {
  for (size_t i = 0; i < tensors->count; ++i) {
    const PartType *type = tensors->items[i].type;
    if (type->kind == PartTypeMutableTensor)
      return partRefuse(refusal, PartReasonSideEffect,
                        "%s is a mutable tensor, and TOSA has only values",
                        nameOf(tensors, i, refusal));
    if (type->rank == PartUnknownRank)
      return partRefuse(refusal, PartReasonRank,
                        "%s has an unknown rank, and TOSA allows up to %d",
                        nameOf(tensors, i, refusal), MaxRank);
    if (type->rank > MaxRank)
      return partRefuse(refusal, PartReasonRank,
                        "%s has rank %d, and TOSA allows up to %d",
                        nameOf(tensors, i, refusal), type->rank, MaxRank);
    if (type->elements == PartDynamic &&
        !partTosaHas(&arm->spec, PartTosaShape))
      return partRefuse(refusal, PartReasonDynamicShape,
                        "%s is %s, and %s needs static sizes; --set-sizes "
                        "fixes those of the inputs",
                        nameOf(tensors, i, refusal),
                        partTypeText(refusal->arena, type->type),
                        arm->spec.text);
  }
  return true;
}

PartDtype partArmFirstFloat(const PartArmTensors *tensors) {
  for (size_t i = 0; i < tensors->count; ++i) {
    PartDtype dtype = tensors->items[i].type->dtype;
    if (partIsFloat(dtype))
      return dtype;
  }
  return PartDtypeUnknown;
}

static bool hasDtype(const PartTosaSpec *spec, PartDtype dtype) {
  static const struct {
    PartDtype dtype;
    unsigned anyOf; // zero if every spec has it
  } Dtypes[] = {
      {PartBool, 0},
      {PartUInt8, 0},
      {PartInt8, 0},
      {PartInt16, 0},
      {PartInt32, 0},
      {PartInt64, PartTosaInt64},
      {PartFloat16, 0},
      {PartFloat32, 0},
      {PartBFloat16, PartTosaBFloat16},
      {PartFloat8E4M3FN, PartTosaFloat8E4M3 | PartTosaMxfp},
      {PartFloat8E5M2, PartTosaFloat8E5M2 | PartTosaMxfp},
  };
  if (dtype == PartBool && partTosaHas(spec, PartTosaU55))
    return false;
  for (size_t i = 0; i < PART_COUNT(Dtypes); ++i)
    if (Dtypes[i].dtype == dtype)
      return !Dtypes[i].anyOf || (spec->features & Dtypes[i].anyOf);
  return false;
}

static bool makesSmallConstant(PartTorch *torch, MlirOperation op) {
  if (!partOpHasTrait(torch, op, PartTraitFromNumbers))
    return false;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    double number = 0;
    if (partConstantNumber(partOperand(op, i), &number) &&
        !(number >= INT32_MIN && number <= INT32_MAX))
      return false;
  }
  return true;
}

static bool isCastToInt32Only(PartTorch *torch, MlirValue value) {
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!partOpIsOneOf(torch, user, "aten._to_copy.default aten.to.dtype") ||
        partTypeOf(torch, partResult(user, 0))->dtype != PartInt32)
      return false;
  }
  return mlirValueGetFirstUse(value).ptr;
}

// Whether an int64 is known to fit an int32, which the lowering makes of it.
// That it then stays inside the partition is the boundary's business.
static bool canBeNarrowed(PartTorch *torch, MlirValue value, bool isResult) {
  MlirOperation source = partDefiningOp(value);
  if (partOpIsOneOf(torch, source, "aten.argmax.default"))
    return !isResult || isCastToInt32Only(torch, value);
  return partIsTensorConstant(torch, source) ||
         makesSmallConstant(torch, source);
}

static bool checkDtype(const PartArm *arm, const PartArmTensors *tensors,
                       size_t i, PartRefusal *refusal) {
  PartDtype dtype = tensors->items[i].type->dtype;
  if (hasDtype(&arm->spec, dtype) ||
      (dtype == PartInt64 && canBeNarrowed(arm->torch, tensors->items[i].value,
                                           i >= tensors->inputCount)))
    return true;
  if (dtype == PartDtypeUnknown)
    return partRefuse(refusal, PartReasonDtype, "%s has an unknown dtype",
                      nameOf(tensors, i, refusal));
  return partRefuse(refusal, PartReasonDtype, "%s is %s, which %s lacks",
                    nameOf(tensors, i, refusal), partDtypeInfo(dtype)->name,
                    arm->spec.text);
}

static bool checkInputsAgree(const PartArm *arm, const PartArmTensors *tensors,
                             PartRefusal *refusal) {
  PartDtype first = PartDtypeUnknown;
  for (size_t i = 0; i < tensors->inputCount; ++i) {
    PartDtype dtype = tensors->items[i].type->dtype;
    if (dtype == PartInt32 && !partTosaHas(&arm->spec, PartTosaInt) &&
        partOpIsOneOf(arm->torch, tensors->op,
                      "aten.eq.Tensor aten.eq.Scalar aten.ge.Tensor "
                      "aten.ge.Scalar aten.gt.Tensor aten.gt.Scalar "
                      "aten.le.Tensor aten.le.Scalar aten.lt.Tensor "
                      "aten.lt.Scalar"))
      return partRefuse(refusal, PartReasonDtype,
                        "input %zu is %s, and %s compares only floats", i,
                        partDtypeInfo(dtype)->name, arm->spec.text);
    if (!partIsFloat(dtype))
      continue;
    if (first != PartDtypeUnknown && first != dtype &&
        !mlirOperationGetNumRegions(tensors->op))
      return partRefuse(
          refusal, PartReasonDtype,
          "the inputs mix %s and %s, and TOSA needs one float type",
          partDtypeInfo(first)->name, partDtypeInfo(dtype)->name);
    first = dtype;
  }
  return true;
}

bool partArmCheckDtypes(const PartArm *arm, const PartArmTensors *tensors,
                        PartRefusal *refusal) {
  if (!checkInputsAgree(arm, tensors, refusal))
    return false;
  for (size_t i = 0; i < tensors->count; ++i) {
    if (!checkDtype(arm, tensors, i, refusal))
      return false;
    if (i >= tensors->inputCount &&
        tensors->items[i].type->dtype == PartUInt8 &&
        !partIsQuantize(arm->torch, tensors->op))
      return partRefuse(refusal, PartReasonDtype,
                        "%s is %s, which only a quantize op may give",
                        nameOf(tensors, i, refusal),
                        partDtypeInfo(PartUInt8)->name);
  }
  return true;
}

static bool mayCross(const PartArm *arm, MlirValue value, bool leaves,
                     PartRefusal *refusal) {
  if (!partRefuseUnlessTensor(arm->torch, value, leaves, refusal))
    return false;
  PartDtype dtype = partTypeOf(arm->torch, value)->dtype;
  bool isLacking = partIsFloat(dtype)
                       ? !partTosaHas(&arm->spec, PartTosaFloat)
                       : dtype == PartInt64 && !hasDtype(&arm->spec, dtype);
  return !isLacking ||
         partRefuse(refusal, PartReasonBoundary,
                    "a tensor of %s would %s the partition, which %s forbids",
                    partDtypeInfo(dtype)->name, leaves ? "leave" : "enter",
                    arm->spec.text);
}

bool partArmMayEnter(MlirValue value, MlirOperation user, PartRefusal *refusal,
                     void *userData) {
  const PartArm *arm = userData;
  return mayCross(arm, value, false, refusal) &&
         (!arm->quantizesIo || !partIsQuantize(arm->torch, user) ||
          partRefuse(refusal, PartReasonBoundary,
                     "with quantize-io, the host quantizes what enters"));
}

bool partArmMayLeave(MlirValue value, PartRefusal *refusal, void *userData) {
  const PartArm *arm = userData;
  return mayCross(arm, value, true, refusal) &&
         (!arm->quantizesIo ||
          !partIsDequantize(arm->torch, partDefiningOp(value)) ||
          partRefuse(refusal, PartReasonBoundary,
                     "with quantize-io, the host dequantizes what leaves"));
}

// Arm's verdict on an op or a unit. The checks run from the one that says the
// most to the user, to the one that says the least.
#include "Attributes/Attributes.h"
#include "Backends/Arm/Arm.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Ops/Call.h"

static bool isForced(PartArm *arm, MlirOperation op) {
  return arm->forced.count &&
         partStringMapGet(&arm->forced, partNodeName(&arm->torch->arena, op))
             .index;
}

static PartTosaSupport *supportFor(PartArm *arm, MlirOperation op) {
  return isForced(arm, op) ? arm->forcedSupport : arm->support;
}

static bool isOn2024List(PartArm *arm, MlirOperation op, PartRefusal *refusal) {
  const PartOpInfo *info = partOpInfo(arm->torch, op);
  if (!partOpSetHas(arm->torch, &arm->ops, info))
    return partRefuse(refusal, PartReasonUnsupportedOp,
                      "%s is not in the op list of %s", info->name,
                      arm->spec.text);
  return partArgumentFlag(arm->torch, op, "keepdim", false) ||
         !partOpIsOneOf(arm->torch, op, "aten.mean.dim aten.var.correction") ||
         partRefuse(refusal, PartReasonArgument,
                    "keepdim is false, and %s needs it true", arm->spec.text);
}

static bool isKnown(PartArm *arm, MlirOperation op, PartRefusal *refusal) {
  if (!arm->spec.major && !arm->takesExtraOps && !isForced(arm, op))
    return isOn2024List(arm, op, refusal);
  // A size has no row, as the slice that uses it reads it.
  return partOpIsOneOf(arm->torch, op, "aten.sym_size.int") ||
         partTosaLists(arm->anySupport, op, false) ||
         partTosaLists(arm->anySupport, op, true) ||
         partRefuse(refusal, PartReasonUnsupportedOp,
                    "%s is not in the op list of %s",
                    partOpInfo(arm->torch, op)->name, arm->spec.text);
}

static bool isUnbarred(MlirOperation op, PartRefusal *refusal) {
  return !partGetAttribute(op, PART_ATTR_IO_QUANT).ptr ||
         partRefuse(refusal, PartReasonBoundary,
                    "it converts an input or an output of the model, and "
                    "has " PART_ATTR_IO_QUANT);
}

static bool isIntegerIfItMustBe(const PartArm *arm,
                                const PartArmTensors *tensors,
                                PartRefusal *refusal) {
  if (partTosaHas(&arm->spec, PartTosaFloat))
    return true;
  if (partIsQuantizeOrDequantize(arm->torch, tensors->op))
    return partRefuse(refusal, PartReasonBoundary,
                      "its float side is on the host, and only integers cross "
                      "under %s",
                      arm->spec.text);
  PartDtype dtype = partArmFirstFloat(tensors);
  if (dtype == PartDtypeUnknown)
    return true;
  if (!partIsBracketed(arm->torch, tensors->op))
    return partRefuse(
        refusal, PartReasonNotQuantized,
        "it computes in %s, and %s has only integers; quantize the "
        "model so that this op stands between dq and q",
        partDtypeInfo(dtype)->name, arm->spec.text);
  if (!partTosaLists(arm->support, tensors->op, true))
    return partRefuse(refusal, PartReasonUnsupportedOp,
                      "%s has no integer lowering",
                      partOpInfo(arm->torch, tensors->op)->name);
  return partRefuse(refusal, PartReasonNotQuantized,
                    "it reads a constant of %s, and %s has only integers; "
                    "quantize its constants too",
                    partDtypeInfo(dtype)->name, arm->spec.text);
}

bool partArmAccepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  PartArm *arm = userData;
  PartArmTensors tensors = partArmTensorsOf(arm, op);
  if (partStartsWith(partOpName(op), "tosa."))
    return partArmCheckShapes(arm, &tensors, refusal) &&
           partTosaSupportsOp(arm->support, op, refusal);
  return isKnown(arm, op, refusal) && isUnbarred(op, refusal) &&
         partArmCheckShapes(arm, &tensors, refusal) &&
         isIntegerIfItMustBe(arm, &tensors, refusal) &&
         partArmCheckDtypes(arm, &tensors, refusal) &&
         partTosaSupportsOp(supportFor(arm, op), op, refusal);
}

bool partArmAcceptsUnit(MlirOperation op, intptr_t memberCount,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *userData) {
  PartArm *arm = userData;
  PartUnit unit;
  if (partFindUnit(arm->torch, op, &unit))
    return false;
  for (intptr_t i = 0; i < memberCount; ++i) {
    MlirOperation member = members[i];
    PartArmTensors tensors = partArmTensorsOf(arm, member);
    bool isLinear = unit.isLinear && member.ptr == op.ptr;
    bool isNamed =
        member.ptr == op.ptr || partIsQuantizeOrDequantize(arm->torch, member);
    if ((isNamed && !isLinear && !isKnown(arm, member, refusal)) ||
        !isUnbarred(member, refusal) ||
        !partArmCheckShapes(arm, &tensors, refusal) ||
        !partArmCheckDtypes(arm, &tensors, refusal))
      return false;
  }
  return partTosaSupportsUnit(supportFor(arm, op), &unit, refusal);
}

bool partArmComputes(MlirOperation op, void *userData) {
  const PartArm *arm = userData;
  PartTorch *torch = arm->torch;
  PartInts dims;
  if (partOpIsOneOf(torch, op, "aten.flip.default"))
    return !partConstantInts(partOperand(op, 1), &dims) || dims.count;
  if (partOpHasTrait(torch, op, PartTraitKeepsIfSameType))
    return partTypeOf(torch, partOperand(op, 0)) !=
           partTypeOf(torch, partResult(op, 0));
  return !partIsQuantizeOrDequantize(arm->torch, op) &&
         !partOpHasTrait(torch, op, PartTraitKeepsElements);
}

// Arm's verdict on an op or a unit. The checks run from the one that says the
// most to the user, to the one that says the least.
#include "Backends/Arm/Arm.h"
#include "Backends/Backends.h"

const char partArm2024Ops[] =
    "aten._log_softmax.default "
    "aten._native_batch_norm_legit_no_training.default aten._softmax.default "
    "aten.add.Tensor aten.avg_pool2d.default aten.bmm.default "
    "aten.cat.default aten.clone.default aten.convolution.default "
    "aten.div.Tensor aten.exp.default aten.expand.default aten.full.default "
    "aten.hardtanh.default aten.linear.default aten.log.default "
    "aten.max_pool2d_with_indices.default aten.mean.dim aten.mm.default "
    "aten.mul.Tensor aten.native_layer_norm.default aten.permute.default "
    "aten.reciprocal.default aten.relu.default aten.repeat.default "
    "aten.rsqrt.default aten.select.int aten.sigmoid.default "
    "aten.slice.Tensor aten.split_with_sizes.default aten.squeeze.dims "
    "aten.sub.Tensor aten.sum.dim_IntList aten.tanh.default "
    "aten.unsqueeze.default aten.upsample_nearest2d.vec aten.var.correction "
    "aten.view.default quantized_decomposed.dequantize_per_tensor.default "
    "quantized_decomposed.quantize_per_tensor.default";

static bool isQuantizeOrDequantize(const PartArm *arm, MlirOperation op) {
  return partIsQuantize(arm->torch, op) || partIsDequantize(arm->torch, op);
}

static bool isOn2024List(PartArm *arm, MlirOperation op, PartRefusal *refusal) {
  const PartOpInfo *info = partOpInfo(arm->torch, op);
  if (!partOpSetHas(arm->torch, &arm->ops2024, info))
    return partRefuse(refusal, PartReasonUnsupportedOp,
                      "%s is not in the op list of %s", info->name,
                      arm->spec.text);
  bool keepsDims = false;
  partConstantBool(partArgument(arm->torch, op, "keepdim"), &keepsDims);
  return keepsDims ||
         !partOpIsOneOf(arm->torch, op, "aten.mean.dim aten.var.correction") ||
         partRefuse(refusal, PartReasonArgument,
                    "keepdim is false, and %s needs it true", arm->spec.text);
}

static bool isKnown(PartArm *arm, MlirOperation op, PartRefusal *refusal) {
  if (!arm->spec.major)
    return isOn2024List(arm, op, refusal);
  return partTosaLists(arm->anySupport, op, false) ||
         partTosaLists(arm->anySupport, op, true) ||
         partRefuse(refusal, PartReasonUnsupportedOp,
                    "%s is not in the op list of %s",
                    partOpInfo(arm->torch, op)->name, arm->spec.text);
}

static bool isUnbarred(MlirOperation op, PartRefusal *refusal) {
  return !partGetAttribute(op, "part.io_quant").ptr ||
         partRefuse(refusal, PartReasonBoundary,
                    "it converts an input or an output of the model, and has "
                    "part.io_quant");
}

static bool fitsHardware(const PartArm *arm, MlirOperation op,
                         PartRefusal *refusal) {
  return !partTosaHas(&arm->spec, PartTosaU55) ||
         partFitsEthosU55(arm->torch, op, refusal);
}

static bool isIntegerIfItMustBe(PartArm *arm, MlirOperation op,
                                PartRefusal *refusal) {
  if (partTosaHas(&arm->spec, PartTosaFloat) || isQuantizeOrDequantize(arm, op))
    return true;
  PartDtype dtype = partArmFirstFloat(arm, op);
  return dtype == PartDtypeUnknown ||
         partRefuse(refusal, PartReasonNotQuantized,
                    "it computes in %s, and %s has only integers; quantize the "
                    "model so that this op stands between dq and q",
                    partDtypeInfo(dtype)->name, arm->spec.text);
}

bool partArmAccepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  PartArm *arm = userData;
  if (partStartsWith(partOpName(op), "tosa."))
    return partArmCheckShapes(arm, op, refusal) &&
           partTosaSupportsOp(arm->support, op, refusal);
  return isKnown(arm, op, refusal) && isUnbarred(op, refusal) &&
         partArmCheckShapes(arm, op, refusal) &&
         fitsHardware(arm, op, refusal) &&
         isIntegerIfItMustBe(arm, op, refusal) &&
         partArmCheckDtypes(arm, op, refusal) &&
         partTosaSupportsOp(arm->support, op, refusal);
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
    bool isLinear = unit.isLinear && member.ptr == op.ptr;
    bool isNamed = member.ptr == op.ptr || isQuantizeOrDequantize(arm, member);
    if ((isNamed && !isLinear && !isKnown(arm, member, refusal)) ||
        !isUnbarred(member, refusal) ||
        !partArmCheckShapes(arm, member, refusal) ||
        (!isLinear && !fitsHardware(arm, member, refusal)) ||
        !partArmCheckDtypes(arm, member, refusal))
      return false;
  }
  return partTosaSupportsUnit(arm->support, &unit, refusal);
}

bool partArmComputes(MlirOperation op, void *userData) {
  const PartArm *arm = userData;
  PartTorch *torch = arm->torch;
  PartInts dims;
  if (partOpIsOneOf(torch, op, "aten.flip.default"))
    return !partConstantInts(partOperand(op, 1), &dims) || dims.count;
  if (partOpIsOneOf(torch, op,
                    "aten.expand.default aten.squeeze.dims "
                    "aten.as_strided.default aten._to_copy.default"))
    return partTypeOf(torch, partOperand(op, 0)) !=
           partTypeOf(torch, partResult(op, 0));
  return !isQuantizeOrDequantize(arm, op) &&
         !partOpIsOneOf(torch, op,
                        "aten.view.default aten.reshape.default "
                        "aten._unsafe_view.default aten.clone.default "
                        "aten.alias.default aten.detach.default "
                        "aten.contiguous.default tosa.identity");
}

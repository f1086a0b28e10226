#include "Torch/Dialect/Effects.h"

// Dropout, attention and recurrent layers are random only while training.
static bool drawsRandomNumbers(PartTorch *torch, MlirOperation op) {
  static const char *const Switches[] = {"train", "training", "dropout_p",
                                         "dropout"};
  for (size_t i = 0; i < PART_COUNT(Switches); ++i) {
    double value = 0;
    if (partConstantNumber(partArgument(torch, op, Switches[i]), &value) &&
        value == 0)
      return false;
  }
  return true;
}

static bool touchesMutableTensor(PartTorch *torch, MlirOperation op) {
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i) {
    MlirType type = mlirValueGetType(mlirOperationGetOperand(op, i));
    if (partTypeInfo(torch, type)->kind == PartTypeMutableTensor)
      return true;
  }
  return partTypeOf(torch, partResult(op, 0))->kind == PartTypeMutableTensor;
}

PartEffect partOpEffect(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  if (info->role == PartRoleCall || info->role == PartRoleConstant ||
      info->isPure)
    return PartEffectNone;
  if (!info->isTorch)
    return partBridgeEffect(op);
  if (partOpIs(op, "torch.copy.to_vtensor"))
    return PartEffectRead;
  if ((info->role != PartRoleNode && info->role != PartRoleStateAccess) ||
      partOpIs(op, "torch.prim.If") || partOpIs(op, "torch.prim.Loop") ||
      partOpRole(torch, op) == PartRoleTerminator)
    return PartEffectNone;
  const PartSchema *schema = info->schema;
  bool isPure =
      schema && schema->results && !(schema->flags & PartSchemaMutates) &&
      !touchesMutableTensor(torch, op) &&
      !((schema->flags & PartSchemaRandom) && drawsRandomNumbers(torch, op));
  return isPure ? PartEffectNone : PartEffectAny;
}

// In doubt, and with too many uses to look at, a list may change.
static bool mayChange(PartTorch *torch, MlirValue list) {
  enum { MostUses = 256 };
  if (partTypeOf(torch, list)->kind != PartTypeContainer)
    return false;
  int count = 0;
  PART_FOR_USES (use, list) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    const PartOpInfo *info = partOpInfo(torch, user);
    if (++count > MostUses ||
        (info->schema ? info->schema->flags & PartSchemaMutates
                      : info->role != PartRoleFollowsProducer))
      return true;
  }
  return !partDefiningOp(list).ptr;
}

PartEffect partStandInEffect(MlirOperation op) {
  // A binding has no result to keep it alive.
  if (partOpIs(op, "torch.bind_symbolic_shape"))
    return PartEffectAny;
  if (partStartsWith(partOpName(op), "torch_c."))
    return partOpIs(op, "torch_c.get_next_seed") ? PartEffectAny
                                                 : PartEffectNone;
  PartTorch torch = partTorchCreate(op);
  PartEffect effect = partOpEffect(&torch, op);
  for (intptr_t i = 0; !effect && partOperand(op, i).ptr; ++i)
    effect = mayChange(&torch, partOperand(op, i)) ? PartEffectRead : effect;
  // MLIR would not look for effects in the regions of an op that it cannot
  // know.
  if (partOpIs(op, "torch.operator") && mlirOperationGetNumRegions(op))
    effect = PartEffectAny;
  // Two lists that change must stay two.
  if (mayChange(&torch, partResult(op, 0)))
    effect = PartEffectAny;
  partTorchDestroy(&torch);
  return effect;
}

bool partIsAssertion(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  MlirStringRef name = partRef(info->mlirName);
  return !mlirOperationGetNumResults(op) &&
         (partContains(name, partRef("assert")) ||
          partContains(name, partRef("sym_constrain_range")) ||
          partEquals(name, "torch.prim.RaiseException"));
}

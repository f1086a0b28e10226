#include "Torch/Semantics/Erase.h"

#include "Torch/Dialect/Effects.h"
#include "Torch/Ops/Sizes.h"

void partEraseUnused(PartOps *ops,
                     bool (*mayErase)(MlirOperation op, void *userData),
                     void *userData) {
  for (size_t i = ops->count; i--;) {
    MlirOperation *op = &ops->items[i];
    if (partIsUnused(*op) && (!mayErase || mayErase(*op, userData))) {
      mlirOperationDestroy(*op);
      op->ptr = NULL;
    }
  }
}

static bool isDeadOperand(PartTorch *torch, MlirOperation op) {
  if (!op.ptr || !partIsUnused(op))
    return false;
  PartRole role = partOpRole(torch, op);
  return role == PartRoleFollowsUsers ||
         (role == PartRoleConstant && !partOpIs(op, "torch.symbolic_int"));
}

void partEraseWithOperands(PartTorch *torch, MlirOperation op) {
  PartArena scratch = {0};
  PartOps dead = {0};
  PART_PUSH(&scratch, &dead, op);
  while (dead.count) {
    op = PART_POP(&dead);
    // Letting go of one use at a time finds each dead op exactly once.
    for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i) {
      MlirOperation source = partDefiningOp(partOperand(op, i));
      mlirOperationSetOperand(op, i, partResult(op, 0));
      if (isDeadOperand(torch, source))
        PART_PUSH(&scratch, &dead, source);
    }
    mlirOperationSetOperands(op, 0, NULL);
    mlirOperationDestroy(op);
  }
  partArenaRelease(&scratch);
}

bool partIsProvedByType(PartTorch *torch, MlirOperation op) {
  if (mlirOperationGetNumResults(op) ||
      !partOpIsOneOf(torch, op, "aten._assert_tensor_metadata.default"))
    return false;
  const PartType *type = partTypeOf(torch, partOperand(op, 0));
  MlirValue size = partArgument(torch, op, "size"),
            dtype = partArgument(torch, op, "dtype");
  PartInts shape = partShapeOf(type), given;
  int64_t code = 0;
  return (partIsNone(dtype) ||
          (partConstantInt(dtype, &code) &&
           code == partDtypeInfo(type->dtype)->scalarType)) &&
         (partIsNone(size) ||
          (partConstantInts(size, &given) && partSameShape(&shape, &given)));
}

static bool isDead(PartTorch *torch, MlirOperation op) {
  intptr_t count = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < count; ++i)
    PART_FOR_USES (use, partResult(op, i))
      if (mlirOpOperandGetOperandNumber(use) ||
          !partOpIs(mlirOpOperandGetOwner(use), "torch.bind_symbolic_shape"))
        return false;
  return count &&
         (partOpInfo(torch, op)->isTorch ||
          partStartsWith(partOpName(op), "tosa.")) &&
         !mlirOperationGetNumRegions(op) &&
         !partOpIs(op, "torch.symbolic_int") &&
         partOpEffect(torch, op) == PartEffectNone;
}

void partEraseDeadOps(PartTorch *torch, MlirOperation root,
                      bool (*mayErase)(MlirOperation op, void *userData),
                      void *userData) {
  PartArena scratch = {0};
  PartOps ops = {0};
  partCollectOps(&scratch, root, &ops);
  while (ops.count) {
    MlirOperation op = PART_POP(&ops);
    if (!isDead(torch, op) || (mayErase && !mayErase(op, userData)))
      continue;
    for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
      for (MlirOpOperand use;
           (use = mlirValueGetFirstUse(partResult(op, i))).ptr;)
        mlirOperationDestroy(mlirOpOperandGetOwner(use));
    mlirOperationDestroy(op);
  }
  partArenaRelease(&scratch);
}

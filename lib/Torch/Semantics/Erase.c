#include "Torch/Semantics/Erase.h"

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

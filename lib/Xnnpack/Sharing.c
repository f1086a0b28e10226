// Scales that are chosen at run time cannot leave their partition. So each
// layer gets its own copy of the ops that choose and apply them, and layers
// that read one tensor may then lie on both sides of a host op.
#include "Xnnpack/Xnnpack.h"

#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Erase.h"
#include "Xnnpack/Rows/RunTimeScales.h"

static bool isOnWay(PartTorch *torch, MlirValue value) {
  return partXnnIsChosenScale(torch, value) ||
         partXnnIsQuantizedByLayer(torch, value);
}

// Lists the ops from the chooser to `value`, each after those that it reads.
// NOLINTNEXTLINE(misc-no-recursion): `room` bounds it.
static void listWay(PartTorch *torch, MlirValue value, PartOps *way, int room) {
  MlirOperation op = partDefiningOp(value);
  for (size_t i = 0; i < way->count; ++i)
    if (way->items[i].ptr == op.ptr)
      return;
  for (intptr_t i = 0; room && partOperand(op, i).ptr; ++i)
    if (isOnWay(torch, partOperand(op, i)))
      listWay(torch, partOperand(op, i), way, room - 1);
  PART_PUSH(&torch->arena, way, op);
}

static void copyWay(MlirOperation user, intptr_t index, const PartOps *way) {
  MlirOperation copy = {0}, first = {0};
  for (size_t i = 0; i < way->count; ++i) {
    copy = mlirOperationClone(way->items[i]);
    mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(user), user,
                                        copy);
    first = i ? first : copy;
    MlirOperation twin = first;
    for (size_t j = 0; j < i; ++j, twin = mlirOperationGetNextInBlock(twin))
      for (intptr_t k = 0; partOperand(copy, k).ptr; ++k)
        if (partDefiningOp(partOperand(copy, k)).ptr == way->items[j].ptr)
          mlirOperationSetOperand(copy, k,
                                  partResult(twin, mlirOpResultGetResultNumber(
                                                       partOperand(copy, k))));
  }
  mlirOperationSetOperand(user, index, partResult(copy, 0));
}

void partXnnUnshareScales(PartTorch *torch, MlirOperation function) {
  enum { LongestWay = 8 };
  PartPointerMap isClaimed = {0};
  PART_FOR_OPS (op, partFirstBlock(function)) {
    intptr_t index = partOpIsOneOf(torch, op, "aten.addmm.default");
    if (partOpRole(torch, op) != PartRoleNode || !partOperand(op, index).ptr ||
        !partXnnIsQuantizedByLayer(torch, partOperand(op, index)) ||
        isOnWay(torch, partResult(op, 0)))
      continue;
    PartOps way = {0};
    listWay(torch, partOperand(op, index), &way, LongestWay);
    if (!partPointerMapAt(&torch->arena, &isClaimed, way.items[0].ptr)->index++)
      continue;
    copyWay(op, index, &way);
    partEraseUnused(&way, NULL, NULL);
  }
}

// Replaces ops on constants by literals.
#include "Bridge/Resources.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Gather.h"
#include "Transforms/Optimize/Folding.h"
#include "Transforms/Optimize/Simplify.h"

static bool isConstant(PartTorch *torch, const PartPointerMap *found,
                       MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return op.ptr && (partPointerMapGet(found, op.ptr).index ||
                    (partOpInfo(torch, op)->role == PartRoleConstant &&
                     !partOpIs(op, "torch.symbolic_int")));
}

// The ops that have only constants to work on, by address.
static PartPointerMap findConstantOps(PartTorch *torch, PartArena *arena,
                                      MlirOperation function) {
  PartPointerMap found = {0};
  PART_FOR_NESTED_OPS (op, function) {
    bool holds = partOpInfo(torch, op)->role != PartRoleConstant;
    for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); holds && i < n;
         ++i)
      holds = isConstant(torch, &found, mlirOperationGetOperand(op, i));
    if (holds &&
        (partIsWrapper(op) ||
         (partMayFold(torch, op) && partOpEffect(torch, op) == PartEffectNone)))
      partPointerMapAt(arena, &found, op.ptr)->index = true;
  }
  return found;
}

// To fold an op that only moves floats would copy a weight, and to fold one
// that repeats elements would store them all.
static bool isWorthFolding(const PartAdvisor *advisor, MlirOperation op) {
  enum { FewElements = 1 << 14 };
  PartTorch *torch = advisor->torch;
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  const PartType *input = partTypeOf(torch, partOperand(op, 0));
  bool grows = partIsTensor(input) && result->elements > input->elements;
  if (!partIsTensor(result) || partIsWrapper(op) ||
      advisor->keeps(op, advisor->userData))
    return false;
  return !partOnlyMovesData(torch, op) ||
         !(partIsFloat(result->dtype) || grows) ||
         (result->elements <= FewElements &&
          !advisor->takes(op, advisor->userData));
}

// The lowest bit marks an op on constants.
enum { Needed = 2, Wanted = 4 };

static void markNeeds(const PartAdvisor *advisor, const PartOps *ops,
                      PartArena *arena, PartPointerMap *marks) {
  for (size_t i = ops->count; i--;) {
    MlirOperation op = ops->items[i];
    if (isWorthFolding(advisor, op))
      partPointerMapAt(arena, marks, op.ptr)->index |= Wanted | Needed;
    bool isNeeded = partPointerMapGet(marks, op.ptr).index & Needed;
    for (intptr_t j = 0; isNeeded && partOperand(op, j).ptr; ++j)
      partPointerMapAt(arena, marks, partDefiningOp(partOperand(op, j)).ptr)
          ->index |= Needed;
  }
}

// Each layer of a model may work out the same mask, which is then stored once.
static void replaceByLiteral(PartEval *folder, PartStringMap *stored,
                             MlirOperation op, const PartConstant *constant) {
  MlirValue result = partResult(op, 0);
  PartHash key = {{(uintptr_t)mlirValueGetType(result).ptr}};
  partHashAdd(partStorageOf(constant), &key);
  PartMapValue *known = partStringMapAt(&folder->arena, stored, PART_KEY(key));
  PartBuilder builder = partBuilderBefore(folder->torch, op);
  if (known->pointer) {
    MlirOperation copy = mlirOperationClone((MlirOperation){known->pointer});
    partBuilderInsert(&builder, copy);
    known->pointer = copy.ptr;
  } else {
    known->pointer = partDefiningOp(partBuildLiteral(&builder, constant)).ptr;
  }
  mlirValueReplaceAllUsesOfWith(result,
                                partResult((MlirOperation){known->pointer}, 0));
}

void partFoldConstants(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  PartEval folder = partFolderCreate(torch);
  PartPointerMap marks = findConstantOps(torch, &folder.arena, function);
  PartOps ops = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partPointerMapGet(&marks, op.ptr).index)
      PART_PUSH(&folder.arena, &ops, op);
  markNeeds(advisor, &ops, &folder.arena, &marks);
  const PartConstant **values =
      PART_NEW(&folder.arena, const PartConstant *, ops.count);
  for (size_t i = 0; i < ops.count; ++i)
    if ((partPointerMapGet(&marks, ops.items[i].ptr).index & Needed) &&
        !partIsWrapper(ops.items[i]))
      values[i] = partFold(&folder, ops.items[i]);
  // Only the last of a chain is stored.
  PartStringMap stored = {0};
  while (ops.count) {
    MlirOperation op = PART_POP(&ops);
    if (values[ops.count] &&
        (partPointerMapGet(&marks, op.ptr).index & Wanted) && !partIsUnused(op))
      replaceByLiteral(&folder, &stored, op, values[ops.count]);
    if (!partIsUnused(op) || advisor->keeps(op, advisor->userData))
      continue;
    advisor->note(op, "folded", advisor->userData);
    mlirOperationDestroy(op);
  }
  partEvalRelease(&folder);
}

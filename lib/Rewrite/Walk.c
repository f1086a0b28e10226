#include "Rewrite/Walk.h"

#include "Torch/Dialect/Builder.h"

enum { MostRepeatedOps = 1 << 20 };

bool partWalkBlock(PartTorch *torch, MlirBlock block,
                   PartOutcome (*visit)(MlirOperation op, void *userData),
                   void *userData) {
  // Stands before the op at hand, since a rewrite may erase any constant there.
  PartBuilder builder = {.torch = torch,
                         .block = block,
                         .before = mlirBlockGetFirstOperation(block),
                         .location = mlirLocationUnknownGet(torch->context)};
  MlirOperation cursor = partDefiningOp(partBuildNone(&builder));
  PartOutcome outcome = PartKept;
  for (MlirOperation op; outcome != PartFailed &&
                         (op = mlirOperationGetNextInBlock(cursor)).ptr &&
                         mlirOperationGetNextInBlock(op).ptr;) {
    outcome = visit(op, userData);
    if (outcome == PartKept)
      mlirOperationMoveAfter(cursor, op);
  }
  mlirOperationDestroy(cursor);
  return outcome != PartFailed;
}

PartOutcome partReplaceOp(MlirOperation op, MlirValue value) {
  if (value.ptr)
    mlirValueReplaceAllUsesOfWith(partResult(op, 0), value);
  mlirOperationDestroy(op);
  return PartRewritten;
}

// Appends the calls in `root` to `calls`. Returns how many ops it holds.
static size_t findCalls(PartArena *arena, MlirOperation root, PartOps *calls) {
  size_t count = 0;
  PART_FOR_NESTED_OPS (op, root) {
    ++count;
    if (partOpIs(op, "func.call"))
      PART_PUSH(arena, calls, op);
  }
  return count;
}

// Moves the ops of `callee` to the place of `call`, and erases both.
static void splice(MlirOperation call, MlirOperation callee) {
  MlirBlock body = partFirstBlock(callee);
  MlirOperation end = mlirBlockGetTerminator(body);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i),
                                  partOperand(call, i));
  for (MlirOperation op;
       (op = mlirBlockGetFirstOperation(body)).ptr != end.ptr;)
    mlirOperationMoveBefore(op, call);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(call); ++i)
    mlirValueReplaceAllUsesOfWith(partResult(call, i), partOperand(end, i));
  mlirOperationDestroy(call);
  mlirOperationDestroy(callee);
}

MlirOperation partInlineCalls(MlirOperation function,
                              const PartStringMap *functions) {
  PartArena arena = {0};
  PartOps calls = {0};
  PartPointerMap seen = {0};
  MlirOperation culprit = {0};
  findCalls(&arena, function, &calls);
  for (size_t repeated = 0; calls.count && !culprit.ptr;) {
    MlirOperation call = PART_POP(&calls);
    MlirOperation callee = {
        partStringMapGet(functions, partCalleeName(call)).pointer};
    if (!callee.ptr || !partFirstBlock(callee).ptr ||
        partNextBlock(partFirstBlock(callee)).ptr)
      continue;
    if (repeated > MostRepeatedOps || callee.ptr == function.ptr) {
      culprit = call;
      continue;
    }
    MlirOperation copy = mlirOperationClone(callee);
    size_t count = findCalls(&arena, copy, &calls);
    repeated +=
        partPointerMapAt(&arena, &seen, callee.ptr)->index++ ? count : 0;
    splice(call, copy);
  }
  partArenaRelease(&arena);
  return culprit;
}

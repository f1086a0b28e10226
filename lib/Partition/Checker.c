#include "Partition/Checker.h"

#include "Torch/Dialect/Effects.h"
#include "Torch/Dialect/Location.h"

void partExplain(PartChecker *checker, MlirOperation op, const char *fate) {
  PartTorch *torch = checker->program->torch;
  if (checker->job->explainsDecisions)
    PART_PUSH(&torch->arena, &checker->decisions,
              (PartDecision){mlirOperationGetLocation(op),
                             partFormat(&torch->arena, "%s %s",
                                        partOpInfo(torch, op)->name, fate)});
}

bool partCheckAlone(PartChecker *checker, MlirOperation op,
                    PartRefusal *refusal) {
  const PartBackend *backend = &checker->job->backend;
  refusal->message = NULL;
  if (!partMayLeaveHost(checker->program->torch, checker->skips, op, refusal))
    return false;
  if (backend->accepts(op, refusal, backend->userData))
    return true;
  return !refusal->message &&
         partRefuse(refusal, PartReasonUnsupportedOp, "%s does not take %s",
                    backend->name,
                    partOpInfo(checker->program->torch, op)->name);
}

static bool checkNode(PartChecker *checker, MlirOperation op,
                      PartRefusal *refusal) {
  PartTorch *torch = checker->program->torch;
  const PartCheckedUnit *unit = partUnitOf(checker, op);
  if ((unit && unit->isAccepted) ||
      partPointerMapGet(&checker->isKnownAccepted, op.ptr).index ||
      partCheckAlone(checker, op, refusal))
    return true;
  const PartRefusal *better =
      partPointerMapGet(&checker->betterReasons, op.ptr).constant;
  if (!better && unit && unit->op.ptr == op.ptr && unit->refusal.message)
    better = &unit->refusal;
  if (better && refusal->reason != PartReasonSkipped)
    *refusal = (PartRefusal){refusal->arena, better->reason, better->message};
  bool isNotQuantized = refusal->reason == PartReasonNotQuantized;
  if (unit && unit->op.ptr != op.ptr &&
      (isNotQuantized || refusal->reason == PartReasonBoundary))
    return partRefuse(refusal, PartReasonBoundary,
                      "a quantized unit moves whole, and its %s stays",
                      partOpInfo(torch, unit->op)->name);
  // A backend that has only integers says this of every float op alone.
  if (isNotQuantized && partIsQuantizeOrDequantize(torch, op))
    return partRefuse(refusal, PartReasonBoundary,
                      "its float side is on the host");
  if (isNotQuantized && unit && !better)
    return partRefuse(refusal, PartReasonUnsupportedOp,
                      "%s does not take %s between dq and q",
                      checker->job->backend.name, partOpInfo(torch, op)->name);
  return false;
}

// Checks an op inside a region or a callee, leaving aside what it holds. A call
// of an ordinary function passes if `trustsCalls`.
static bool checkHeld(PartChecker *checker, MlirOperation op, bool trustsCalls,
                      PartRefusal *refusal) {
  bool nests = checker->job->backend.nestsPartitions;
  PartRole role = partRoleIn(checker->program, op);
  const PartFunction *callee = partCallee(checker->program, op);
  if (partTagOf(checker->table, op) ||
      (!nests &&
       (role == PartRoleConversion || (callee && callee->isPartition))))
    return partRefuse(refusal, PartReasonRegion, "it is in another partition");
  if (role == PartRoleStateAccess)
    return partRefuse(refusal, PartReasonSideEffect,
                      "it touches mutable state");
  if (role == PartRoleCall)
    return (callee && (callee->isPartition || trustsCalls ||
                       checker->functions[callee->index].isWhole)) ||
           partRefuse(refusal, PartReasonRegion,
                      "not all of @%.*s can be delegated",
                      PART_SLICE(partCalleeName(op)));
  return role != PartRoleNode || checkNode(checker, op, refusal);
}

static bool checkContents(PartChecker *checker, MlirOperation holder,
                          bool trustsCalls, PartRefusal *refusal) {
  PartArena scratch = {0};
  PartOps ops = {0};
  partCollectVisibleOps(&scratch, holder, &ops);
  size_t i = 0;
  while (i < ops.count &&
         checkHeld(checker, ops.items[i], trustsCalls, refusal))
    ++i;
  if (i < ops.count)
    partRefuse(
        refusal, PartReasonRegion, "it holds %s at %s (%s: %s)",
        partOpInfo(checker->program->torch, ops.items[i])->name,
        partPrintable(&scratch, partNodeName(&scratch, ops.items[i]), false),
        partReasonCode(refusal->reason), refusal->message);
  partArenaRelease(&scratch);
  return i == ops.count;
}

// A function is whole once all of its callees are, so a recursive one never is.
static void findWholeFunctions(PartChecker *checker, PartArena *scratch) {
  const PartFunctions *functions = &checker->program->functions;
  size_t *waitingFor = PART_NEW(scratch, size_t, functions->count);
  PartFunctions ready = {0};
  for (size_t i = 0; i < functions->count; ++i) {
    PartFunction *function = functions->items[i];
    for (size_t j = 0; j < function->callees.count; ++j)
      waitingFor[i] += !function->callees.items[j]->isPartition;
    if (!waitingFor[i])
      PART_PUSH(scratch, &ready, function);
  }
  while (ready.count) {
    PartFunction *function = PART_POP(&ready);
    PartRefusal refusal = {.arena = scratch};
    if (function->isPartition || !function->callers.count ||
        !partFirstBlock(function->op).ptr ||
        !checkContents(checker, function->op, true, &refusal))
      continue;
    checker->functions[function->index].isWhole = true;
    for (size_t i = 0; i < function->callers.count; ++i)
      if (!--waitingFor[function->callers.items[i]->index])
        PART_PUSH(scratch, &ready, function->callers.items[i]);
  }
}

static void findBounds(PartChecker *checker) {
  const PartProgram *program = checker->program;
  PartOps functions = {0};
  for (size_t i = 0; i < program->functions.count; ++i)
    if (!program->functions.items[i]->isPartition)
      PART_PUSH(&program->torch->arena, &functions,
                program->functions.items[i]->op);
  checker->bounds =
      checker->job->findBounds(program->torch, program->module, &functions);
}

void partCheckerPrepare(PartChecker *checker) {
  const PartFunctions *functions = &checker->program->functions;
  checker->functions = PART_NEW(&checker->program->torch->arena,
                                PartFunctionState, functions->count);
  if (checker->job->memory)
    findBounds(checker);
  for (size_t i = 0; i < functions->count; ++i)
    if (!functions->items[i]->isPartition &&
        partHasUnits(checker, functions->items[i]))
      partFindUnits(checker, functions->items[i]->op);
  PartArena scratch = {0};
  findWholeFunctions(checker, &scratch);
  partArenaRelease(&scratch);
}

static bool checkWithContents(PartChecker *checker, MlirOperation op,
                              PartRefusal *refusal) {
  return checkNode(checker, op, refusal) &&
         (!partHoldsOps(op) || checkContents(checker, op, false, refusal));
}

static bool checkCall(PartChecker *checker, MlirOperation op,
                      PartRefusal *refusal) {
  const PartFunction *callee = partCallee(checker->program, op);
  if (callee && callee->isPartition)
    return checker->job->backend.nestsPartitions;
  if (!callee || !checker->functions[callee->index].isWhole)
    return false;
  MlirOperation loop = partLoopTestedBy(op);
  return loop.ptr ? checkWithContents(checker, loop, refusal)
                  : partCheckAlone(checker, op, refusal);
}

bool partCheckOp(PartChecker *checker, MlirOperation op, PartRole role,
                 PartRefusal *refusal) {
  if (role != PartRoleNode) {
    PartRefusal unreported = {.arena = refusal->arena};
    return role == PartRoleCall ? checkCall(checker, op, &unreported)
                                : role == PartRoleConversion &&
                                      checker->job->backend.nestsPartitions;
  }
  if (!checkWithContents(checker, op, refusal))
    return false;
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!partOpInfo(checker->program->torch, op)->isTorch &&
      !partOpIs(parent, "func.func") && partBridgeNeedsItsParent(op))
    return partRefuse(refusal, PartReasonRegion,
                      "it is valid only inside its %.*s",
                      PART_SLICE(partOpName(parent)));
  return true;
}

bool partCheckerComputes(const PartChecker *checker, MlirOperation op) {
  const PartBackend *backend = &checker->job->backend;
  if (!backend->computes || partHoldsOps(op) || partOpIs(op, "func.call"))
    return true;
  // To move a weight about is no reason for a call.
  PartTorch *torch = checker->program->torch;
  return backend->computes(op, backend->userData) &&
         !(partIsShapeOnly(torch, op) &&
           partIsWeight(torch, partOperand(op, 0)));
}

void partCheckerOpen(PartChecker *checker, PartFunction *function) {
  PartArena scratch = {0};
  PartFunctions pending = {0};
  checker->functions[function->index].isOpened = true;
  PART_PUSH(&scratch, &pending, function);
  while (pending.count) {
    const PartFunction *next = PART_POP(&pending);
    if (!checker->functions[next->index].isWhole)
      continue;
    checker->functions[next->index].isWhole = false;
    for (size_t i = 0; i < next->callers.count; ++i)
      PART_PUSH(&scratch, &pending, next->callers.items[i]);
  }
  partArenaRelease(&scratch);
}

void partCheckerClaimCallees(PartChecker *checker, MlirOperation op) {
  if (!mlirOperationGetNumRegions(op) && !partOpIs(op, "func.call"))
    return;
  PartArena scratch = {0};
  PartFunctions pending = {0};
  for (MlirOperation at = op; at.ptr; at = partNextOp(op, at))
    PART_PUSH(&scratch, &pending, partCallee(checker->program, at));
  while (pending.count) {
    const PartFunction *next = PART_POP(&pending);
    if (!next || checker->functions[next->index].isClaimed)
      continue;
    checker->functions[next->index].isClaimed = true;
    for (size_t i = 0; i < next->callees.count; ++i)
      PART_PUSH(&scratch, &pending, next->callees.items[i]);
  }
  partArenaRelease(&scratch);
}

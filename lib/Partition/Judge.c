#include "Partition/Judge.h"

#include "Torch/Dialect/Effects.h"
#include "Torch/Dialect/Location.h"

// What holds whatever the backend says.
static bool mayLeaveHost(PartJudge *judge, MlirOperation op,
                         PartRefusal *refusal) {
  PartTorch *torch = judge->program->torch;
  if (!partSkipsAllow(judge->skips, op, refusal))
    return false;
  if (partIsAssertion(torch, op))
    return partRefuse(refusal, PartReasonSideEffect,
                      "an assertion stays on the host");
  if (!partOpInfo(torch, op)->isTorch &&
      partBridgeEffect(op) == PartEffectStackAllocation)
    return partRefuse(refusal, PartReasonSideEffect,
                      "its memory would end with the partition's function");
  return true;
}

bool partJudgeAlone(PartJudge *judge, MlirOperation op, PartRefusal *refusal) {
  const PartBackend *backend = &judge->job->backend;
  refusal->message = NULL;
  if (!mayLeaveHost(judge, op, refusal))
    return false;
  if (backend->accepts(op, refusal, backend->userData))
    return true;
  return !refusal->message &&
         partRefuse(refusal, PartReasonUnsupportedOp, "%s does not take %s",
                    backend->name, partOpInfo(judge->program->torch, op)->name);
}

bool partJudgeUnit(PartJudge *judge, MlirOperation op, PartUnit *out,
                   PartRefusal *refusal) {
  const PartBackend *backend = &judge->job->backend;
  refusal->message = NULL;
  bool isFound =
      backend->acceptsUnit && !partFindUnit(judge->program->torch, op, out);
  for (size_t i = 0; isFound && i < out->members.count; ++i) {
    MlirOperation member = out->members.items[i];
    isFound =
        !partTagOf(judge->table, member) &&
        mlirOperationGetBlock(member).ptr == mlirOperationGetBlock(op).ptr;
  }
  if (!isFound) {
    *out = (PartUnit){0};
    return false;
  }
  PartRefusal ofMember = {.arena = refusal->arena};
  for (size_t i = 0; i < out->members.count; ++i)
    if (!mayLeaveHost(judge, out->members.items[i], &ofMember))
      return partRefuse(refusal, ofMember.reason, "%s", ofMember.message);
  return backend->acceptsUnit(op, (intptr_t)out->members.count,
                              out->members.items, refusal, backend->userData);
}

const PartJudgedUnit *partUnitOf(const PartJudge *judge, MlirOperation op) {
  return judge->units.count && op.ptr
             ? partPointerMapGet(&judge->units, op.ptr).constant
             : NULL;
}

static void findUnits(PartJudge *judge, const PartOps *ops) {
  PartTorch *torch = judge->program->torch;
  for (size_t i = 0; i < ops->count; ++i) {
    MlirOperation op = ops->items[i];
    if (partUnitOf(judge, op) || partOpRole(torch, op) != PartRoleNode)
      continue;
    PartUnit unit;
    PartJudgedUnit judged = {op, .refusal = {.arena = &torch->arena}};
    judged.isAccepted = partJudgeUnit(judge, op, &unit, &judged.refusal);
    if (!unit.members.count)
      continue;
    PartJudgedUnit *kept = PART_NEW(&torch->arena, PartJudgedUnit, 1);
    *kept = judged;
    for (size_t j = 0; j < unit.members.count; ++j)
      partPointerMapAt(&torch->arena, &judge->units, unit.members.items[j].ptr)
          ->constant = kept;
  }
}

static bool judgeNode(PartJudge *judge, MlirOperation op,
                      PartRefusal *refusal) {
  const PartJudgedUnit *unit = partUnitOf(judge, op);
  if ((unit && unit->isAccepted) ||
      partPointerMapGet(&judge->isKnownAccepted, op.ptr).index ||
      partJudgeAlone(judge, op, refusal))
    return true;
  const PartRefusal *better =
      partPointerMapGet(&judge->betterReasons, op.ptr).constant;
  if (!better && unit && unit->op.ptr == op.ptr && unit->refusal.message)
    better = &unit->refusal;
  if (better && refusal->reason != PartReasonSkipped)
    *refusal = (PartRefusal){refusal->arena, better->reason, better->message};
  if (unit && unit->op.ptr != op.ptr &&
      (refusal->reason == PartReasonNotQuantized ||
       refusal->reason == PartReasonBoundary))
    partRefuse(refusal, PartReasonBoundary,
               "a quantized unit moves whole, and its %s stays",
               partOpInfo(judge->program->torch, unit->op)->name);
  return false;
}

// Judges an op inside a region or a callee, leaving aside what it holds. A call
// of an ordinary function passes if `trustsCalls`.
static bool judgeHeld(PartJudge *judge, MlirOperation op, bool trustsCalls,
                      PartRefusal *refusal) {
  bool nests = judge->job->backend.nestsPartitions;
  PartRole role = partRoleIn(judge->program, op);
  const PartFunction *callee = partCallee(judge->program, op);
  if (partTagOf(judge->table, op) ||
      (!nests &&
       (role == PartRoleConversion || (callee && callee->isPartition))))
    return partRefuse(refusal, PartReasonRegion, "it is in another partition");
  if (role == PartRoleStateAccess)
    return partRefuse(refusal, PartReasonSideEffect,
                      "it touches mutable state");
  if (role == PartRoleCall)
    return (callee && (callee->isPartition || trustsCalls ||
                       judge->functions[callee->index].isWhole)) ||
           partRefuse(
               refusal, PartReasonRegion, "not all of @%.*s can be delegated",
               PART_SLICE(partStringValue(partGetAttribute(op, "callee"))));
  return role != PartRoleNode || judgeNode(judge, op, refusal);
}

static bool judgeContents(PartJudge *judge, MlirOperation holder,
                          bool trustsCalls, PartRefusal *refusal) {
  PartArena scratch = {0};
  PartOps ops = {0};
  partCollectVisibleOps(&scratch, holder, &ops);
  size_t i = 0;
  while (i < ops.count && judgeHeld(judge, ops.items[i], trustsCalls, refusal))
    ++i;
  if (i < ops.count)
    partRefuse(refusal, PartReasonRegion, "it holds %s at %.*s (%s: %s)",
               partOpInfo(judge->program->torch, ops.items[i])->name,
               PART_SLICE(partNodeName(&scratch, ops.items[i])),
               partReasonCode(refusal->reason), refusal->message);
  partArenaRelease(&scratch);
  return i == ops.count;
}

// A function is whole once all of its callees are, so a recursive one never is.
static void findWholeFunctions(PartJudge *judge, PartArena *scratch) {
  const PartFunctions *functions = &judge->program->functions;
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
        !judgeContents(judge, function->op, true, &refusal))
      continue;
    judge->functions[function->index].isWhole = true;
    for (size_t i = 0; i < function->callers.count; ++i)
      if (!--waitingFor[function->callers.items[i]->index])
        PART_PUSH(scratch, &ready, function->callers.items[i]);
  }
}

void partJudgePrepare(PartJudge *judge) {
  const PartFunctions *functions = &judge->program->functions;
  judge->functions = PART_NEW(&judge->program->torch->arena, PartFunctionState,
                              functions->count);
  PartArena scratch = {0};
  PartOps ops = {0};
  for (size_t i = 0; judge->job->backend.acceptsUnit && i < functions->count;
       ++i) {
    ops.count = 0;
    if (!functions->items[i]->isPartition && functions->items[i]->isQuantized)
      partCollectOps(&scratch, functions->items[i]->op, &ops);
    findUnits(judge, &ops);
  }
  findWholeFunctions(judge, &scratch);
  partArenaRelease(&scratch);
}

static bool judgeWithContents(PartJudge *judge, MlirOperation op,
                              PartRefusal *refusal) {
  return judgeNode(judge, op, refusal) &&
         (!partHoldsOps(op) || judgeContents(judge, op, false, refusal));
}

static bool judgeCall(PartJudge *judge, MlirOperation op,
                      PartRefusal *refusal) {
  const PartFunction *callee = partCallee(judge->program, op);
  if (callee && callee->isPartition)
    return judge->job->backend.nestsPartitions;
  if (!callee || !judge->functions[callee->index].isWhole)
    return false;
  MlirOperation loop = partLoopTestedBy(op);
  return loop.ptr ? judgeWithContents(judge, loop, refusal)
                  : partJudgeAlone(judge, op, refusal);
}

bool partJudgeOp(PartJudge *judge, MlirOperation op, PartRole role,
                 PartRefusal *refusal) {
  if (role != PartRoleNode) {
    PartRefusal unreported = {.arena = refusal->arena};
    return role == PartRoleCall ? judgeCall(judge, op, &unreported)
                                : role == PartRoleConversion &&
                                      judge->job->backend.nestsPartitions;
  }
  if (!judgeWithContents(judge, op, refusal))
    return false;
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!partOpInfo(judge->program->torch, op)->isTorch &&
      !partOpIs(parent, "func.func") && partBridgeNeedsItsParent(op))
    return partRefuse(refusal, PartReasonRegion,
                      "it is valid only inside its %.*s",
                      PART_SLICE(partOpName(parent)));
  return true;
}

bool partJudgeComputes(const PartJudge *judge, MlirOperation op) {
  const PartBackend *backend = &judge->job->backend;
  return !backend->computes || partHoldsOps(op) || partOpIs(op, "func.call") ||
         backend->computes(op, backend->userData);
}

void partJudgeOpen(PartJudge *judge, PartFunction *function) {
  PartArena scratch = {0};
  PartFunctions pending = {0};
  judge->functions[function->index].isOpened = true;
  PART_PUSH(&scratch, &pending, function);
  while (pending.count) {
    const PartFunction *next = PART_POP(&pending);
    if (!judge->functions[next->index].isWhole)
      continue;
    judge->functions[next->index].isWhole = false;
    for (size_t i = 0; i < next->callers.count; ++i)
      PART_PUSH(&scratch, &pending, next->callers.items[i]);
  }
  partArenaRelease(&scratch);
}

void partJudgeClaimCallees(PartJudge *judge, MlirOperation op) {
  if (!mlirOperationGetNumRegions(op) && !partOpIs(op, "func.call"))
    return;
  PartArena scratch = {0};
  PartOps ops = {0};
  PartFunctions pending = {0};
  PART_PUSH(&scratch, &ops, op);
  partCollectOps(&scratch, op, &ops);
  for (size_t i = 0; i < ops.count; ++i)
    PART_PUSH(&scratch, &pending, partCallee(judge->program, ops.items[i]));
  while (pending.count) {
    const PartFunction *next = PART_POP(&pending);
    if (!next || judge->functions[next->index].isClaimed)
      continue;
    judge->functions[next->index].isClaimed = true;
    for (size_t i = 0; i < next->callees.count; ++i)
      PART_PUSH(&scratch, &pending, next->callees.items[i]);
  }
  partArenaRelease(&scratch);
}

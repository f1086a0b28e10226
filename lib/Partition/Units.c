// Units: the ops that a backend fuses, and `dq, op, q` brackets.
#include "Partition/Checker.h"

// How far behind its op a fused op is looked for. It keeps trials linear.
enum { LongestFusion = 8 };

struct PartFusion {
  PartChecker *checker;
  PartOps ops; // the unit's op comes first
  PartPointerMap isMember;
};

void partFuse(PartFusion *fusion, MlirOperation member) {
  const PartProgram *program = fusion->checker->program;
  PartArena *arena = &program->torch->arena;
  // Glue follows its nodes anyway.
  if (member.ptr && member.ptr != fusion->ops.items[0].ptr &&
      partRoleIn(program, member) == PartRoleNode &&
      !partPointerMapAt(arena, &fusion->isMember, member.ptr)->index++)
    PART_PUSH(arena, &fusion->ops, member);
}

static bool isFree(const PartChecker *checker, const PartUnit *unit) {
  for (size_t i = 0; i < unit->members.count; ++i)
    if (partTagOf(checker->table, unit->members.items[i]) ||
        mlirOperationGetBlock(unit->members.items[i]).ptr !=
            mlirOperationGetBlock(unit->op).ptr)
      return false;
  return true;
}

static bool isAccepted(PartChecker *checker, const PartUnit *unit,
                       PartRefusal *refusal) {
  const PartBackend *backend = &checker->job->backend;
  PartRefusal ofMember = {.arena = refusal->arena};
  for (size_t i = 0; i < unit->members.count; ++i)
    if (!partMayLeaveHost(checker->program->torch, checker->skips,
                          unit->members.items[i], &ofMember))
      return partRefuse(refusal, ofMember.reason, "%s", ofMember.message);
  if (!backend->acceptsUnit)
    return backend->accepts(unit->op, refusal, backend->userData);
  return backend->acceptsUnit(unit->op, (intptr_t)unit->members.count,
                              unit->members.items, refusal, backend->userData);
}

// Whether the backend declares a unit for `op`, and takes it.
static bool takesDeclared(PartChecker *checker, MlirOperation op,
                          PartUnit *out) {
  const PartBackend *backend = &checker->job->backend;
  PartTorch *torch = checker->program->torch;
  PartFusion fusion = {checker, .ops = {&op, 1, 1}};
  if (backend->fuse)
    backend->fuse(op, &fusion, backend->userData);
  if (fusion.ops.count == 1)
    return false;
  if (!backend->acceptsUnit || !partFindUnitAround(torch, &fusion.ops, out))
    *out = (PartUnit){op, .members = fusion.ops};
  for (size_t i = 0; i < out->members.count; ++i)
    if (partUnitOf(checker, out->members.items[i]))
      return false;
  PartRefusal unreported = {.arena = &torch->arena};
  return isFree(checker, out) && isAccepted(checker, out, &unreported);
}

static bool checkBracket(PartChecker *checker, MlirOperation op, PartUnit *out,
                         PartRefusal *refusal) {
  if (checker->job->backend.acceptsUnit &&
      !partFindUnit(checker->program->torch, op, out) && isFree(checker, out))
    return isAccepted(checker, out, refusal);
  *out = (PartUnit){0};
  return false;
}

static bool holds(const PartUnit *unit, MlirOperation op) {
  for (size_t i = 0; i < unit->members.count; ++i)
    if (unit->members.items[i].ptr == op.ptr)
      return true;
  return false;
}

// Whether `op` is in a unit that it heads, or that an op before it does.
static bool isFused(PartChecker *checker, MlirOperation op, PartUnit *out) {
  if (takesDeclared(checker, op, out))
    return true;
  // A residual may be the second operand of a fused sum.
  for (intptr_t operand = 0; operand < 2; ++operand) {
    MlirOperation head = partDefiningOp(partOperand(op, operand));
    for (int i = 0; i < LongestFusion && head.ptr &&
                    partRoleIn(checker->program, head) == PartRoleNode;
         ++i, head = partDefiningOp(partOperand(head, 0)))
      if (takesDeclared(checker, head, out) && holds(out, op))
        return true;
  }
  return false;
}

bool partCheckUnit(PartChecker *checker, MlirOperation op, PartUnit *out,
                   PartRefusal *refusal) {
  refusal->message = NULL;
  return (checker->job->backend.fuse && isFused(checker, op, out)) ||
         checkBracket(checker, op, out, refusal);
}

const PartCheckedUnit *partUnitOf(const PartChecker *checker,
                                  MlirOperation op) {
  return checker->units.count && op.ptr
             ? partPointerMapGet(&checker->units, op.ptr).constant
             : NULL;
}

static bool staysInUnit(const PartChecker *checker, MlirOperation op) {
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_FOR_USES (use, partResult(op, i)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (partUnitOf(checker, user) != partUnitOf(checker, op) &&
          !partOpIs(user, "torch.bind_symbolic_shape"))
        return false;
    }
  return !partIsUnused(op);
}

void partFindUnits(PartChecker *checker, MlirOperation function) {
  PartTorch *torch = checker->program->torch;
  PART_FOR_NESTED_OPS (op, function) {
    if (partUnitOf(checker, op) || partOpRole(torch, op) != PartRoleNode)
      continue;
    PartUnit unit;
    PartCheckedUnit checked = {op, .refusal = {.arena = &torch->arena}};
    checked.isDeclared = takesDeclared(checker, op, &unit);
    checked.isAccepted = checked.isDeclared ||
                         checkBracket(checker, op, &unit, &checked.refusal);
    if (!unit.members.count)
      continue;
    PartCheckedUnit *kept = PART_NEW(&torch->arena, PartCheckedUnit, 1);
    *kept = checked;
    for (size_t i = 0; i < unit.members.count; ++i)
      partPointerMapAt(&torch->arena, &checker->units,
                       unit.members.items[i].ptr)
          ->constant = kept;
    for (size_t i = 0; checked.isDeclared && i < unit.members.count; ++i)
      if (staysInUnit(checker, unit.members.items[i]))
        partSetAttribute(unit.members.items[i], PART_ATTR_FUSED,
                         mlirUnitAttrGet(torch->context));
  }
}

#include "Partition/Program.h"

#include "Attributes/Attributes.h"
#include "Torch/Dialect/Effects.h"

static void addFunction(PartProgram *program, MlirOperation module,
                        MlirOperation op) {
  PartArena *arena = &program->torch->arena;
  PartFunction *function = PART_NEW(arena, PartFunction, 1);
  *function = (PartFunction){.op = op,
                             .index = program->functions.count,
                             .isPartition = partIsPartition(op),
                             .isPrivate = partIsPrivate(op)};
  PART_PUSH(arena, &program->functions, function);
  PartMapValue *modules = partPointerMapAt(
      arena, &program->functionsBySymbol, partGetAttribute(op, "sym_name").ptr);
  partPointerMapAt(arena, partMapObject(arena, modules, sizeof(PartPointerMap)),
                   module.ptr)
      ->pointer = function;
}

static void findFunctions(PartProgram *program) {
  PartOps modules = {0};
  PART_PUSH(&program->torch->arena, &modules, program->module);
  for (size_t i = 0; i < modules.count; ++i)
    PART_FOR_OPS (op, partFirstBlock(modules.items[i])) {
      if (partOpIs(op, "func.func"))
        addFunction(program, modules.items[i], op);
      else if (partOpIs(op, "builtin.module"))
        PART_PUSH(&program->torch->arena, &modules, op);
    }
}

static void survey(PartProgram *program, PartFunction *function) {
  PartTorch *torch = program->torch;
  PART_FOR_NESTED_OPS (op, function->op) {
    const PartOpInfo *info = partOpInfo(torch, op);
    PartFunction *callee =
        info->role == PartRoleCall ? partCallee(program, op) : NULL;
    if (callee) {
      PART_PUSH(&torch->arena, &function->callees, callee);
      PART_PUSH(&torch->arena, &callee->callers, function);
    }
    function->isQuantized |= partStartsWith(partRef(info->key), "quantized_");
    program->nodeCount += info->role == PartRoleNode;
    function->hasTags |= partGetAttribute(op, PART_ATTR_TAG).ptr != NULL;
    if (!info->schema || !(info->schema->flags & PartSchemaMutates))
      continue;
    MlirOperation list = partListOp(partOperand(op, 0));
    if (list.ptr)
      partPointerMapAt(&torch->arena, &program->mutatedLists, list.ptr)->index =
          true;
  }
}

static bool mayHaveEffects(const PartProgram *program, MlirOperation function) {
  PART_FOR_NESTED_OPS (op, function)
    if (partHasEffects(program, op))
      return true;
  return !partFirstBlock(function).ptr; // a declaration could do anything
}

static void findEffects(PartProgram *program, PartArena *scratch) {
  PartFunctions affected = {0};
  for (size_t i = 0; i < program->functions.count; ++i) {
    PartFunction *function = program->functions.items[i];
    if (!function->callers.count)
      continue;
    function->hasEffects = mayHaveEffects(program, function->op);
    if (function->hasEffects)
      PART_PUSH(scratch, &affected, function);
  }
  while (affected.count) {
    const PartFunctions *callers = &PART_POP(&affected)->callers;
    for (size_t i = 0; i < callers->count; ++i)
      if (!callers->items[i]->hasEffects) {
        callers->items[i]->hasEffects = true;
        PART_PUSH(scratch, &affected, callers->items[i]);
      }
  }
}

PartProgram partProgramCreate(PartTorch *torch, MlirOperation module) {
  PartProgram program = {.torch = torch, .module = module};
  partDeclareOps(torch, partGetAttribute(module, PART_ATTR_PURE_OPS),
                 partGetAttribute(module, PART_ATTR_CONSTANT_OPS));
  findFunctions(&program);
  for (size_t i = 0; i < program.functions.count; ++i)
    survey(&program, program.functions.items[i]);
  PartArena scratch = {0};
  findEffects(&program, &scratch);
  partArenaRelease(&scratch);
  return program;
}

PartFunction *partCallee(const PartProgram *program, MlirOperation op) {
  if (!partOpIs(op, "func.call"))
    return NULL;
  MlirAttribute name =
      mlirStringAttrGet(program->torch->context, partCalleeName(op));
  const PartPointerMap *modules =
      partPointerMapGet(&program->functionsBySymbol, name.ptr).pointer;
  while (op.ptr && !partBridgeIsSymbolTable(op))
    op = mlirOperationGetParentOperation(op);
  return modules && op.ptr ? partPointerMapGet(modules, op.ptr).pointer : NULL;
}

// Like an access to state, it stays on the host and is not counted.
static bool isGuard(PartTorch *torch, MlirOperation op) {
  return !partIsTensor(partTypeOf(torch, partResult(op, 0))) &&
         partGetAttribute(op, PART_ATTR_GUARD).ptr;
}

PartRole partRoleIn(const PartProgram *program, MlirOperation op) {
  PartRole role = partOpRole(program->torch, op);
  if (role == PartRoleFollowsUsers &&
      partPointerMapGet(&program->mutatedLists, op.ptr).index)
    return PartRoleStateAccess;
  if (role == PartRoleNode && isGuard(program->torch, op))
    return PartRoleStateAccess;
  if (role != PartRoleFollowsProducer || !mlirOperationGetNumResults(op))
    return role;
  MlirOperation list = partDefiningOp(partOperand(op, 0));
  if (!list.ptr)
    return role;
  if (partPointerMapGet(&program->mutatedLists, list.ptr).index)
    return PartRoleStateAccess;
  // What unpacks a copied list is copied with it.
  return partIsCopied(partOpRole(program->torch, list)) ? PartRoleFollowsUsers
                                                        : role;
}

bool partHoldsOps(MlirOperation op) {
  if (!mlirOperationGetNumRegions(op) || !partFirstBlock(op).ptr)
    return false;
  MlirStringRef name = partOpName(op);
  return !partConsume(&name, "linalg.") ||
         partIsOneOf(name, "generic map reduce");
}

void partCollectVisibleOps(PartArena *arena, MlirOperation root, PartOps *ops) {
  PART_FOR_NESTED_OPS (op, root)
    if (partHoldsOps(mlirOperationGetParentOperation(op)))
      PART_PUSH(arena, ops, op);
}

static MlirOperation soleUser(MlirOperation op) {
  MlirValue result = partResult(op, 0);
  MlirOpOperand use =
      result.ptr ? mlirValueGetFirstUse(result) : (MlirOpOperand){0};
  return use.ptr && !mlirOpOperandGetNextUse(use).ptr
             ? mlirOpOperandGetOwner(use)
             : (MlirOperation){0};
}

MlirOperation partLoopTestedBy(MlirOperation call) {
  MlirOperation test = call, user = soleUser(call);
  if (partOpIs(user, "torch.aten.Bool.Tensor"))
    user = soleUser(test = user);
  return partOpIs(user, "torch.prim.Loop") &&
                 partDefiningOp(partOperand(user, 1)).ptr == test.ptr
             ? user
             : (MlirOperation){0};
}

bool partHasEffects(const PartProgram *program, MlirOperation op) {
  PartRole role = partOpRole(program->torch, op);
  if (role == PartRoleTerminator)
    return false;
  for (intptr_t i = 0; program->mutatedLists.count && partOperand(op, i).ptr;
       ++i)
    if (partListOp(partOperand(op, i)).ptr &&
        partPointerMapGet(&program->mutatedLists,
                          partListOp(partOperand(op, i)).ptr)
            .index)
      return true;
  if (role != PartRoleCall)
    return partOpEffect(program->torch, op) != PartEffectNone;
  const PartFunction *callee = partCallee(program, op);
  return !callee || callee->hasEffects;
}

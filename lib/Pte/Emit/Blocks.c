#include "Pte/Emit/Blocks.h"

#include "Pte/Emit/Calls.h"
#include "Pte/Emit/Checks.h"
#include "Torch/Dialect/Effects.h"

static PartPteValue *operand(PartEmitter *e, MlirOperation op, intptr_t index) {
  return partEmitted(e, partOperand(op, index));
}

// Has the branch compute the result in its place, from a copy if need be.
// `firstBuffer` is the first that the branch made.
static void yield(PartEmitter *e, PartPteValue *value, MlirValue given,
                  size_t firstBuffer) {
  PartPteValue *result = partEmitted(e, given);
  if (!result->buffer) {
    partEmitCopy(e, value, result);
    return;
  }
  if (value->buffer && value->buffer->state) {
    PartPteValue *kept = value;
    partEmitCopyInPlace(e, kept, value = partEmitVariable(e, given));
  } else if (!value->buffer ||
             partRootBuffer(value->buffer)->index < firstBuffer) {
    value = partEmitClone(e, value, given);
  }
  PartBuffer *buffer = partRootBuffer(value->buffer);
  buffer->owner = result->buffer;
  if (result->buffer->bytes < buffer->bytes)
    result->buffer->bytes = buffer->bytes;
  // The bytes are there, but only the branch's value knows their sizes.
  if (result->isDynamic)
    partEmitStep(e, PartStepMove, PART_PTE_VALUES(e, value, result), 1);
}

// NOLINTBEGIN(misc-no-recursion): as deep as the regions nest.
static void emitIf(PartEmitter *e, MlirOperation op) {
  intptr_t count = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < count; ++i)
    partEmitDefine(e, partResult(op, i),
                   partEmitVariable(e, partResult(op, i)));
  PartPteStep *jump = partEmitJumpUnless(e, operand(e, op, 0));
  PART_FOR_BLOCKS (block, op) {
    size_t firstBuffer = e->method->buffers.count;
    partEmitBlock(e, block);
    for (intptr_t i = 0; i < count && !e->source->failure.message; ++i) {
      yield(e, operand(e, e->op, i), partResult(op, i), firstBuffer);
    }
    PartPteStep *skip =
        partNextBlock(block).ptr ? partEmitJumpUnless(e, NULL) : NULL;
    if (jump)
      jump->target = partEmitLabel(e);
    jump = skip;
  }
}

static bool isCarried(const PartPteValue *value, const PartPteValues *carried,
                      size_t firstBuffer) {
  return !value->buffer
             ? value->kind != PartPteTensor
             : value->buffer->index >= firstBuffer &&
                   value->buffer->index < firstBuffer + carried->count;
}

// Sets each of `carried` from the operands of `op` that start at `first`, as if
// all at once.
static void carry(PartEmitter *e, MlirOperation op, intptr_t first,
                  const PartPteValues *carried, size_t firstBuffer) {
  PartPteValues next = {0};
  for (size_t i = 0; i < carried->count; ++i) {
    MlirValue given = partOperand(op, first + (intptr_t)i);
    PartPteValue *value = partEmitted(e, given);
    if (i && value != carried->items[i] &&
        isCarried(value, carried, firstBuffer))
      value = partEmitClone(e, value, given);
    PART_PUSH(&e->torch->arena, &next, value);
  }
  for (size_t i = 0; i < carried->count; ++i)
    if (next.items[i] != carried->items[i])
      partEmitCopy(e, next.items[i], carried->items[i])->isPinned = true;
    else if (next.items[i]->producer)
      next.items[i]->producer->isPinned = true;
}

// Lets a round write its row into the stack that the loop carries. A copy of
// the stack in each round would take quadratic time.
static void stackInPlace(PartEmitter *e, MlirBlock body, intptr_t index) {
  MlirValue stack = mlirBlockGetArgument(body, index),
            next = partOperand(mlirBlockGetTerminator(body), index);
  MlirOperation op = partDefiningOp(next);
  size_t readers = 0;
  PART_FOR_USES (use, stack)
    readers += !partOpIsOneOf(e->torch, mlirOpOperandGetOwner(use),
                              "aten.sym_size.int");
  if (partOpIsOneOf(e->torch, op, "aten.index_copy.default") &&
      mlirOperationGetBlock(op).ptr == body.ptr &&
      partOperand(op, 0).ptr == stack.ptr && readers == 1)
    partEmitDefine(e, next, partEmitted(e, stack));
}

// The operands are the most rounds, whether to start, and the first values.
static void emitLoop(PartEmitter *e, MlirOperation op) {
  MlirBlock body = partFirstBlock(op);
  size_t firstBuffer = e->method->buffers.count;
  PartPteValues carried =
      PART_PTE_VALUES(e, partEmitVariable(e, partOperand(op, 1)));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    PART_PUSH(&e->torch->arena, &carried,
              partEmitVariable(e, partResult(op, i)));
    partEmitDefine(e, partResult(op, i), PART_LAST(&carried));
    partEmitDefine(e, mlirBlockGetArgument(body, i + 1), PART_LAST(&carried));
    stackInPlace(e, body, i + 1);
  }
  carry(e, op, 1, &carried, firstBuffer);
  MlirValue counter = mlirBlockGetArgument(body, 0);
  PartPteValue *most = operand(e, op, 0), *round = partEmitVariable(e, counter);
  bool counts = mlirValueGetFirstUse(counter).ptr || most->bits != INT64_MAX;
  partEmitDefine(e, counter, round);
  if (counts)
    partEmitCopy(e, partEmitConstant(e, PartPteInt, 0), round);

  PartPteStep *start = partEmitLabel(e),
              *exits[2] = {partEmitJumpUnless(e, carried.items[0])};
  if (counts) {
    PartPteValue *goesOn = partEmitVariable(e, partOperand(op, 1));
    partEmitKernel(e, "executorch_prim::lt.Scalar",
                   PART_PTE_VALUES(e, round, most), goesOn);
    exits[1] = partEmitJumpUnless(e, goesOn);
  }
  partEmitBlock(e, body);
  if (!e->source->failure.message)
    carry(e, e->op, 0, &carried, firstBuffer);
  if (counts)
    partEmitKernel(
        e, "executorch_prim::add.Scalar",
        PART_PTE_VALUES(e, round, partEmitConstant(e, PartPteInt, 1)), round)
        ->isPinned = true;
  start->target = partEmitJumpUnless(e, NULL);
  start->target->target = start;
  exits[0]->target = exits[counts]->target = partEmitLabel(e);
}

// A cast between kinds of tensor changes nothing, but TOSA's i8 may be a uint8.
static void emitCast(PartEmitter *e, MlirOperation op) {
  PartPteValue *value = operand(e, op, 0);
  const PartType *type = partTypeOf(e->torch, partResult(op, 0));
  if (type->dtype == PartUInt8 && value->dtype == PartInt8 && !value->isDynamic)
    value = partEmitView(e, value, partResult(op, 0));
  partEmitDefine(e, partResult(op, 0), value);
}

static void emitOverwrite(PartEmitter *e, MlirOperation op) {
  MlirValue target = partOperand(op, 1);
  if (!mlirValueIsABlockArgument(target) ||
      !mlirBlockEqual(mlirBlockArgumentGetOwner(target),
                      mlirOperationGetBlock(op)))
    partEmitFail(
        e, "only an argument can be written, and not in a branch or a loop");
  partEmitDefine(e, target, operand(e, op, 0));
}

static void emitOp(PartEmitter *e, MlirOperation op) {
  MlirStringRef name = partOpName(op);
  PartRole role = partOpInfo(e->torch, op)->role;
  if (role == PartRoleConstant ||
      partEquals(name, "torch.prim.ListConstruct") ||
      (partEquals(name, "torch.derefine") && partListOp(partResult(op, 0)).ptr))
    return;
  if (partEquals(name, "torch.prim.If"))
    emitIf(e, op);
  else if (partEquals(name, "torch.prim.Loop"))
    emitLoop(e, op);
  else if (partEquals(name, "torch.bind_symbolic_shape"))
    partEmitShapeCheck(e);
  else if (partIsAssertion(e->torch, op))
    partEmitAssertion(e);
  else if (role == PartRoleCall)
    partEmitDelegateCall(e);
  else if (partEquals(name, "torch.overwrite.tensor.contents"))
    emitOverwrite(e, op);
  else if (role == PartRoleConversion ||
           partIsOneOf(name,
                       "torch.copy.to_vtensor torch.tensor_static_info_cast "
                       "torch.derefine tensor.cast"))
    emitCast(e, op);
  else
    partEmitKernelOp(e);
}

void partEmitBlock(PartEmitter *e, MlirBlock block) {
  PART_FOR_OPS (op, block) {
    e->op = op;
    if (mlirOperationGetNextInBlock(op).ptr && !e->source->failure.message)
      emitOp(e, op);
  }
}
// NOLINTEND(misc-no-recursion)

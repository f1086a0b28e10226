#include "Runner/Steps.h"

#include "Bridge/Bridge.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Constants.h"

#include <stdlib.h>

typedef struct PartBuffer {
  char *data;
  size_t bytes, lastStep;
  bool isBorrowed; // from an array or a constant
} Buffer;

// A step that calls nothing fills its output with a row of each input in turn.
// That joins tensors, copies one, or repeats an element.
typedef struct PartStep {
  bool isCall;
  size_t function, rows, inputCount;
  PART_VECTOR(Buffer *) buffers; // the inputs, and then the outputs
  void **arrays;                 // room for their addresses
} Step;

typedef struct Planner {
  PartTorch *torch;
  MlirBlock body, moduleBody;
  PartPointerMap buffers, positions;
  PartStringMap functionNumbers;
  PartSteps plan;
} Planner;

static bool fitsBuffer(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->elements > 0;
}

static Buffer *newBuffer(Planner *p, size_t bytes, const char *borrowed) {
  Buffer *buffer = PART_NEW(&p->torch->arena, Buffer, 1);
  *buffer = (Buffer){(char *)borrowed, bytes, .isBorrowed = borrowed != NULL};
  PART_PUSH(&p->torch->arena, &p->plan.buffers, buffer);
  return buffer;
}

static Buffer *define(Planner *p, MlirValue value, const char *borrowed) {
  // An i48 and its like, whose width is not in the table, take no more.
  enum { WidestElement = 16 };
  const PartType *type = partTypeOf(p->torch, value);
  unsigned width = partDtypeInfo(type->dtype)->bytes;
  int64_t factors[] = {type->elements, width ? width : WidestElement};
  Buffer *buffer = newBuffer(p, (size_t)partProduct(factors, 0, 2), borrowed);
  partPointerMapAt(&p->torch->arena, &p->buffers, value.ptr)->pointer = buffer;
  return buffer;
}

// The caller of the steps brings the memory of this buffer.
static Buffer *borrow(Planner *p, Buffer *buffer) {
  buffer->isBorrowed = true;
  PART_PUSH(&p->torch->arena, &p->plan.borrowed, buffer);
  return buffer;
}

// Null for a value that has none.
static Buffer *bufferOf(const Planner *p, MlirValue value) {
  return partPointerMapGet(&p->buffers, value.ptr).pointer;
}

static void addStep(Planner *p, Step step) {
  for (size_t i = 0; i < step.buffers.count; ++i)
    step.buffers.items[i]->lastStep = p->plan.steps.count;
  step.arrays = PART_NEW(&p->torch->arena, void *, step.buffers.count);
  PART_PUSH(&p->torch->arena, &p->plan.steps, step);
}

static void addCopy(Planner *p, Buffer *from, Buffer *to) {
  Step step = {.rows = 1, .inputCount = 1};
  PART_PUSH(&p->torch->arena, &step.buffers, from);
  PART_PUSH(&p->torch->arena, &step.buffers, to);
  addStep(p, step);
}

static size_t numberOf(Planner *p, MlirStringRef function) {
  PartArena *arena = &p->torch->arena;
  PartMapValue *known = partStringMapAt(arena, &p->functionNumbers, function);
  if (!known->index) {
    PART_PUSH(arena, &p->plan.functions, partCopy(arena, function));
    known->index = p->plan.functions.count;
  }
  return known->index - 1;
}

static bool planConstant(Planner *p, MlirOperation op) {
  MlirAttribute values = partGetAttribute(op, "values");
  MlirValue result = partResult(op, 0);
  size_t width = partDtypeInfo(partTypeOf(p->torch, result)->dtype)->bytes;
  if (partIsUnused(op))
    return true;
  if (!width || !partIsReadable(p->torch, values))
    return false;
  const char *bytes = partReadLiteral(p->torch, &p->torch->arena, values).bytes;
  if (mlirAttributeIsADenseElements(values) &&
      mlirDenseElementsAttrIsSplat(values))
    addCopy(p, newBuffer(p, width, bytes), define(p, result, NULL));
  else
    define(p, result, bytes);
  return true;
}

// False if `op` needs a function of its own.
static bool planDirectly(Planner *p, MlirOperation op) {
  PartArena *arena = &p->torch->arena;
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    if (!fitsBuffer(p->torch, partResult(op, i)))
      return false;
  if (partOpIs(op, "tosa.const"))
    return planConstant(p, op);
  bool isCall = partOpIs(op, "func.call");
  if (!isCall &&
      !partIsOneOf(partOpName(op), "tosa.concat tosa.identity tosa.reshape"))
    return false;
  Step step = {isCall, .rows = 1};
  step.inputCount = partOpIs(op, "tosa.reshape")
                        ? 1
                        : (size_t)mlirOperationGetNumOperands(op);
  for (size_t i = 0; i < step.inputCount; ++i) {
    PART_PUSH(arena, &step.buffers, bufferOf(p, partOperand(op, (intptr_t)i)));
    if (!PART_LAST(&step.buffers))
      return false;
  }
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_PUSH(arena, &step.buffers, define(p, partResult(op, i), NULL));
  if (isCall)
    step.function = numberOf(p, partCalleeName(op));
  if (partOpIs(op, "tosa.concat"))
    step.rows = (size_t)partProduct(
        partTypeOf(p->torch, partResult(op, 0))->sizes, 0,
        (int)mlirIntegerAttrGetValueInt(partGetAttribute(op, "axis")));
  addStep(p, step);
  return true;
}

// A shape or a number, of which each function gets a copy.
static bool isCopied(const Planner *p, MlirOperation op) {
  return op.ptr && mlirOperationGetBlock(op).ptr == p->body.ptr &&
         mlirOperationGetNumResults(op) == 1 && !partOperand(op, 0).ptr &&
         !mlirOperationGetNumRegions(op) &&
         partBridgeEffect(op) == PartEffectNone &&
         !fitsBuffer(p->torch, partResult(op, 0));
}

// The position of the last op that reads a result of `op` which fits no buffer.
static size_t lastTiedTo(const Planner *p, MlirOperation op) {
  size_t last = 0;
  for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
    if (fitsBuffer(p->torch, partResult(op, i)))
      continue;
    PART_FOR_USES (use, partResult(op, i)) {
      MlirOperation user = partAncestorIn(p->body, mlirOpOperandGetOwner(use));
      size_t position = partPointerMapGet(&p->positions, user.ptr).index;
      last = position > last ? position : last;
    }
  }
  return last;
}

// Has the ops of `function` read arguments and copies, not the entry's values.
static void passInputs(Planner *p, MlirOperation function, Step *step) {
  PartArena *arena = &p->torch->arena;
  MlirBlock block = partFirstBlock(function);
  PartPointerMap own = {0};
  PART_FOR_NESTED_OPS (op, function)
    for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
      MlirValue value = partOperand(op, i);
      if (!bufferOf(p, value) && !isCopied(p, partDefiningOp(value)))
        continue;
      PartMapValue *known = partPointerMapAt(arena, &own, value.ptr);
      if (!known->constant && bufferOf(p, value)) {
        PART_PUSH(arena, &step->buffers, bufferOf(p, value));
        known->constant = mlirBlockAddArgument(block, mlirValueGetType(value),
                                               mlirValueGetLocation(value))
                              .ptr;
      } else if (!known->constant) {
        MlirOperation copy = mlirOperationClone(partDefiningOp(value));
        mlirBlockInsertOwnedOperation(block, 0, copy);
        known->constant = partResult(copy, 0).ptr;
      }
      mlirOperationSetOperand(op, i, (MlirValue){known->constant});
    }
  step->inputCount = step->buffers.count;
}

static bool isReadOutside(MlirBlock block, MlirValue value) {
  PART_FOR_USES (use, value) {
    if (!partAncestorIn(block, mlirOpOperandGetOwner(use)).ptr)
      return true;
  }
  return false;
}

// Moves the op at `first`, and those tied to it, to a new function. Returns the
// position of the last.
static size_t planFunction(Planner *p, const PartOps *ops, size_t first) {
  PartArena *arena = &p->torch->arena;
  MlirLocation location = mlirOperationGetLocation(ops->items[first]);
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  MlirStringRef name = partRef(partFormat(arena, "part_step_%zu", first));
  MlirOperation function = partFunctionCreate(location, name, true, block);
  mlirBlockAppendOwnedOperation(p->moduleBody, function);
  size_t last = first;
  for (size_t i = first; i <= last; ++i) {
    if (isCopied(p, ops->items[i]))
      continue;
    size_t tied = lastTiedTo(p, ops->items[i]);
    last = tied > last ? tied : last;
    mlirOperationRemoveFromParent(ops->items[i]);
    mlirBlockAppendOwnedOperation(block, ops->items[i]);
  }
  Step step = {.isCall = true, .function = numberOf(p, name)};
  passInputs(p, function, &step);
  PartValues results = {0};
  PART_FOR_OPS (op, block) {
    for (intptr_t i = 0; partResult(op, i).ptr; ++i)
      if (isReadOutside(block, partResult(op, i))) {
        PART_PUSH(arena, &results, partResult(op, i));
        PART_PUSH(arena, &step.buffers, define(p, partResult(op, i), NULL));
      }
  }
  mlirBlockAppendOwnedOperation(block, partReturnCreate(location, &results));
  partFunctionUpdateType(arena, function);
  addStep(p, step);
  return last;
}

// Later steps may read the same buffers.
static void protectArguments(PartTorch *torch, MlirOperation function) {
  MlirAttribute readOnly = mlirAttributeParseGet(
      torch->context, partRef("{bufferization.writable = false}"));
  PartAttributes all = {0};
  for (intptr_t i = mlirBlockGetNumArguments(partFirstBlock(function)); i; --i)
    PART_PUSH(&torch->arena, &all, readOnly);
  partSetAttribute(
      function, "arg_attrs",
      mlirArrayAttrGet(torch->context, (intptr_t)all.count, all.items));
}

PartSteps partPlanSteps(PartTorch *torch, MlirOperation entry) {
  Planner p = {torch, partFirstBlock(entry),
               .moduleBody = mlirOperationGetBlock(entry)};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(p.body); ++i)
    borrow(&p, define(&p, mlirBlockGetArgument(p.body, i), NULL));
  PartOps ops = {0};
  PART_FOR_OPS (op, p.body) {
    partPointerMapAt(&torch->arena, &p.positions, op.ptr)->index = ops.count;
    PART_PUSH(&torch->arena, &ops, op);
  }
  for (size_t i = 0; i + 1 < ops.count; ++i)
    if (!isCopied(&p, ops.items[i]) && !planDirectly(&p, ops.items[i]))
      i = planFunction(&p, &ops, i);
  MlirOperation end = mlirBlockGetTerminator(p.body);
  for (intptr_t i = 0; partOperand(end, i).ptr; ++i) {
    Buffer *result = bufferOf(&p, partOperand(end, i));
    addCopy(&p, result, borrow(&p, newBuffer(&p, result->bytes, NULL)));
  }
  mlirOperationDestroy(entry);
  PART_FOR_OPS (op, p.moduleBody) {
    if (partIsDefinition(op))
      protectArguments(torch, op);
  }
  return p.plan;
}

// Running

static void copy(const Step *step) {
  const Buffer *output = step->buffers.items[step->inputCount];
  for (char *to = output->data, *end = to + output->bytes; to < end;)
    for (size_t row = 0; row < step->rows; ++row)
      for (size_t i = 0; i < step->inputCount; ++i) {
        const Buffer *input = step->buffers.items[i];
        size_t bytes = input->bytes / step->rows;
        memcpy(to, input->data + (row * bytes), bytes);
        to += bytes;
      }
}

static void release(Buffer *buffer) {
  if (buffer->isBorrowed)
    return;
  free(buffer->data);
  buffer->data = NULL;
}

static bool runStep(const Step *step, PartStepCall call, void *userData) {
  for (size_t i = 0; i < step->buffers.count; ++i) {
    Buffer *buffer = step->buffers.items[i];
    if (!buffer->data)
      buffer->data = malloc(buffer->bytes);
    if (!buffer->data)
      return false;
    step->arrays[i] = buffer->data;
  }
  if (step->isCall)
    return call(step->function, step->arrays, userData);
  copy(step);
  return true;
}

bool partRunSteps(const PartSteps *steps, void **arrays, PartStepCall call,
                  void *userData) {
  for (size_t i = 0; i < steps->borrowed.count; ++i)
    steps->borrowed.items[i]->data = arrays[i];
  bool succeeded = true;
  for (size_t i = 0; i < steps->steps.count && succeeded; ++i) {
    const Step *step = &steps->steps.items[i];
    succeeded = runStep(step, call, userData);
    for (size_t j = 0; j < step->buffers.count; ++j)
      if (step->buffers.items[j]->lastStep == i)
        release(step->buffers.items[j]);
  }
  for (size_t i = 0; i < steps->buffers.count; ++i)
    release(steps->buffers.items[i]);
  return succeeded;
}

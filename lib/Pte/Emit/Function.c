#include "Pte/Emit/Function.h"

#include "Attributes/Attributes.h"
#include "Pte/Emit/Blocks.h"
#include "Pte/Emit/Calls.h"
#include "Pte/Emit/State.h"

// An argument that the function may write.
typedef struct Mutable {
  MlirValue argument;
  PartPteValue *first, *last;
} Mutable;
typedef PART_VECTOR(Mutable) Mutables;

// Inputs

// The runtime checks that callers pass the value that export saw.
static PartPteValue *fixedInput(PartEmitter *e, MlirAttribute held) {
  MlirAttribute value = mlirArrayAttrGetNumElements(held)
                            ? mlirArrayAttrGetElement(held, 0)
                            : held;
  if (mlirAttributeIsABool(value))
    return partEmitConstant(e, PartPteBool, mlirBoolAttrGetValue(value));
  if (mlirAttributeIsAInteger(value))
    return partEmitConstant(e, PartPteInt,
                            (uint64_t)mlirIntegerAttrGetValueInt(value));
  if (mlirAttributeIsAFloat(value))
    return partEmitDouble(e, mlirFloatAttrGetValueDouble(value));
  return mlirAttributeIsAString(value)
             ? partEmitString(e, partStringValue(value))
             : partEmitConstant(e, PartPteNone, 0);
}

// Appends the fixed inputs that come before the next argument.
static void addFixedInputs(PartEmitter *e, MlirOperation function) {
  MlirAttribute all = partGetAttribute(function, PART_ATTR_FIXED_INPUTS);
  PartPteValues *inputs = &e->method->inputs;
  while (all.ptr && mlirAttributeIsAArray(all) &&
         (intptr_t)inputs->count < mlirArrayAttrGetNumElements(all)) {
    MlirAttribute entry = mlirArrayAttrGetElement(all, (intptr_t)inputs->count);
    if (!mlirAttributeIsAArray(entry))
      break;
    PartPteValue *input = fixedInput(e, entry);
    PART_PUSH(&e->torch->arena, inputs, input);
  }
}

// Sizes are bound to what is read from a mutable argument.
static MlirValue contentsOf(MlirValue argument) {
  PART_FOR_USES (use, argument)
    if (partOpIs(mlirOpOperandGetOwner(use), "torch.copy.to_vtensor"))
      return partResult(mlirOpOperandGetOwner(use), 0);
  return argument;
}

static bool readsChannelsLast(PartEmitter *e, MlirOpOperand use) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  return partOpIsOneOf(e->torch, user, "aten.sym_size.int aten.size.int") ||
         partOpIs(user, "torch.bind_symbolic_shape") ||
         partCallTakesChannelsLast(e, user, mlirOpOperandGetOperandNumber(use));
}

// Kernels are given only contiguous tensors.
static PartPteValue *forReaders(PartEmitter *e, PartPteValue *input,
                                MlirValue argument) {
  PART_FOR_USES (use, argument) {
    if (!input->isChannelsLast || readsChannelsLast(e, use))
      continue;
    PartPteValue *copy = partEmitReordered(e, input, contentsOf(argument));
    copy->asGiven = input;
    return copy;
  }
  return input;
}

static bool isUnplanned(MlirOperation function, const char *side) {
  return partContains(partStringValue(partGetAttribute(
                          mlirOperationGetParentOperation(function),
                          PART_ATTR_UNPLANNED)),
                      partRef(side)) &&
         !partIsPartition(function);
}

// The runtime gives the caller's address to one tensor, and not to its views.
static PartPteValue *leaveToCaller(PartEmitter *e, PartPteValue *input,
                                   PartPteValue *read, MlirValue argument) {
  input->buffer->isCallers = true;
  PART_FOR_USES (use, argument) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool onlyReads = partOpIs(user, "func.call") || readsChannelsLast(e, use) ||
                     (partOpRole(e->torch, user) == PartRoleNode &&
                      !mlirOperationGetNumRegions(user) &&
                      !partOnlyMovesData(e->torch, user));
    if (!onlyReads && read == input)
      return partEmitClone(e, input, argument);
  }
  return read;
}

static PartPteValue *addInput(PartEmitter *e, MlirOperation function,
                              MlirValue argument) {
  PartPteValue *input = partEmitVariable(e, contentsOf(argument));
  if (!input->buffer) {
    partEmitFail(e,
                 "an input is a %s, and ExecuTorch takes a number only if it "
                 "never changes; pass it in a tensor",
                 partTypeText(&e->torch->arena, mlirValueGetType(argument)));
    return input;
  }
  input->buffer->origin = mlirValueGetLocation(argument);
  input->buffer->isInput = true;
  input->isChannelsLast = partIsChannelsLast(e->torch, argument);
  PART_PUSH(&e->torch->arena, &e->method->inputs, input);
  addFixedInputs(e, function);
  PartPteValue *read = forReaders(e, input, argument);
  return isUnplanned(function, "inputs") &&
                 partIsTensor(partTypeOf(e->torch, argument))
             ? leaveToCaller(e, input, read, argument)
             : read;
}

static Mutables addArguments(PartEmitter *e, MlirOperation function) {
  MlirBlock body = partFirstBlock(function);
  Mutables mutables = {0};
  addFixedInputs(e, function);
  for (intptr_t i = 0;
       i < mlirBlockGetNumArguments(body) && !e->source->failure.message; ++i) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    PartPteValue *value = partEmitState(e, function, i);
    value = value ? value : addInput(e, function, argument);
    partEmitDefine(e, argument, value);
    if (partTypeOf(e->torch, argument)->kind == PartTypeMutableTensor)
      PART_PUSH(&e->torch->arena, &mutables, (Mutable){argument, value, NULL});
    if (e->source->failure.message &&
        mlirLocationIsAName(mlirValueGetLocation(argument)))
      e->source->failure.location = mlirValueGetLocation(argument);
  }
  return mutables;
}

// Outputs

// `value`, or a copy if it is a state's old contents, which are about to go.
static PartPteValue *detach(PartEmitter *e, PartPteValue *value,
                            MlirValue type) {
  return value->buffer && value->buffer->state ? partEmitClone(e, value, type)
                                               : value;
}

static void addOutput(PartEmitter *e, PartPteValue *value, MlirValue type) {
  if (value->kind == PartPteTensor && !value->buffer)
    value = partEmitClone(e, value, type);
  value = detach(e, value, type);
  PART_PUSH(&e->torch->arena, &e->method->outputs, value);
}

// An output gets a copy unless no other tensor has its buffer.
static void leaveOutputsToCaller(PartEmitter *e, size_t first) {
  PartPteValues *outputs = &e->method->outputs;
  PartPointerMap holders = {0};
  for (size_t i = 0; i < e->method->values.count; ++i)
    if (e->method->values.items[i]->buffer)
      ++partPointerMapAt(&e->torch->arena, &holders,
                         partRootBuffer(e->method->values.items[i]->buffer))
            ->index;
  for (size_t i = first; i < outputs->count; ++i) {
    PartBuffer *buffer = partRootBuffer(outputs->items[i]->buffer);
    if (!buffer)
      continue;
    if (buffer->isInput || buffer->isCallers ||
        partPointerMapGet(&holders, buffer).index > 1)
      outputs->items[i] = partEmitClone(
          e, outputs->items[i], partOperand(e->op, (intptr_t)(i - first)));
    outputs->items[i]->buffer->isCallers = true;
  }
}

// As in ExecuTorch's own files, the inputs that were written come first among
// the outputs.
static void finish(PartEmitter *e, Mutables *mutables) {
  for (Mutable *m = mutables->items; m && m < mutables->items + mutables->count;
       ++m) {
    m->last = partEmitted(e, m->argument);
    if (!m->first->buffer->state)
      addOutput(e, m->last, contentsOf(m->argument));
    else if (m->last->buffer != m->first->buffer)
      m->last = detach(e, m->last, m->argument);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(e->op); ++i)
    addOutput(e, partEmitted(e, partOperand(e->op, i)), partOperand(e->op, i));
  if (isUnplanned(mlirOperationGetParentOperation(e->op), "outputs"))
    leaveOutputsToCaller(e, e->method->outputs.count -
                                (size_t)mlirOperationGetNumOperands(e->op));
  for (Mutable *m = mutables->items; m && m < mutables->items + mutables->count;
       ++m) {
    if (!m->first->buffer->state || m->last->buffer == m->first->buffer)
      continue;
    PartPteStep *step = partEmitCopy(e, m->last, m->first);
    step->isPinned = step->updatesState = step->isIdleInPlace = true;
    m->first->buffer->update = m->last->buffer;
  }
}

// Leaves one buffer of those that branches share.
static void mergeBuffers(PartMethod *method) {
  for (size_t i = 0; i < method->values.count; ++i)
    method->values.items[i]->buffer =
        partRootBuffer(method->values.items[i]->buffer);
  size_t count = 0;
  for (size_t i = 0; i < method->buffers.count; ++i) {
    PartBuffer *buffer = method->buffers.items[i];
    buffer->update = partRootBuffer(buffer->update);
    buffer->bytes = buffer->isCallers ? 0 : buffer->bytes;
    if (buffer->owner == buffer)
      method->buffers.items[buffer->index = count++] = buffer;
  }
  method->buffers.count = count;
  for (size_t i = 0; i < method->outputs.count; ++i)
    if (method->outputs.items[i]->buffer)
      method->outputs.items[i]->buffer->isOutput = true;
}

// The runtime refuses contents of no bytes.
static void dropEmptyContents(PartMethod *method) {
  for (size_t i = 0; i < method->values.count; ++i) {
    PartPteValue *value = method->values.items[i];
    if (!partProduct(value->sizes, 0, value->rank))
      value->contents = NULL;
  }
}

// Tree specs, in PyTorch's JSON

#define LEAF "{\"type\": null, \"context\": null, \"children_spec\": []}"
#define TUPLE                                                                  \
  "{\"type\": \"builtins.tuple\", \"context\": \"null\", \"children_spec\": ["
#define NO_KEYWORDS                                                            \
  "{\"type\": \"builtins.dict\", \"context\": \"[]\", \"children_spec\": []}"

static const char *flatTuple(PartArena *arena, size_t count) {
  PartText text = {.arena = arena};
  partTextAppend(&text, partRef(TUPLE));
  for (size_t i = 0; i < count; ++i)
    partTextAppend(&text, partRef(i ? ", " LEAF : LEAF));
  partTextAppend(&text, partRef("]}"));
  return partTextRef(&text).data;
}

static void setTrees(PartArena *arena, PartMethod *method,
                     MlirOperation function, size_t results) {
  method->inputTree =
      partStringValue(partGetAttribute(function, PART_ATTR_INPUT_TREE));
  method->outputTree =
      partStringValue(partGetAttribute(function, PART_ATTR_OUTPUT_TREE));
  if (!method->inputTree.data)
    method->inputTree =
        partRef(partFormat(arena, "[1, " TUPLE "%s, " NO_KEYWORDS "]}]",
                           flatTuple(arena, method->inputs.count)));
  if (!method->outputTree.data)
    method->outputTree = partRef(partFormat(
        arena, "[1, %s]", results == 1 ? LEAF : flatTuple(arena, results)));
}

PartMethod *partEmitFunction(PartPteSource *source, MlirOperation function) {
  PartMethod *method = PART_NEW(&source->torch->arena, PartMethod, 1);
  PartEmitter e = {source, source->torch, method, .op = function};
  if (partNextBlock(partFirstBlock(function)).ptr)
    partEmitFail(&e, "a function of several blocks cannot become a method");
  partEmitStateSetup(&e, function);
  Mutables mutables = addArguments(&e, function);
  partEmitBlock(&e, partFirstBlock(function));
  if (source->failure.message)
    return method;
  finish(&e, &mutables);
  mergeBuffers(method);
  dropEmptyContents(method);
  setTrees(&e.torch->arena, method, function,
           (size_t)mlirOperationGetNumOperands(e.op));
  return method;
}

#include "Runner/Entry.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Runner/Host/Host.h"
#include "Runner/Pipeline.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Sizes.h"

// Choosing the function

static MlirOperation findFunction(MlirOperation module, const char *name) {
  PartNearest nearest = {.wanted = partRef(name ? name : "main")};
  MlirOperation last = {0}, lastPublic = {0};
  size_t count = 0, publicCount = 0;
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (!partIsDefinition(op))
      continue;
    if (partSame(partSymbolName(op), nearest.wanted))
      return op;
    partNearestConsider(&nearest, partSymbolName(op));
    last = op;
    ++count;
    if (!partGetAttribute(op, "sym_visibility").ptr) {
      lastPublic = op;
      ++publicCount;
    }
  }
  MlirLocation location = mlirOperationGetLocation(module);
  if (!name && (count == 1 || publicCount == 1))
    return count == 1 ? last : lastPublic;
  if (!count)
    partError(location, "there is no function to run");
  else if (name)
    partError(location, "there is no function '%s'; did you mean '%.*s'?", name,
              PART_SLICE(nearest.best));
  else
    partError(location,
              "there is no 'main' among the %zu functions; choose one, as in "
              "--function=%.*s",
              count, PART_SLICE(nearest.best));
  return (MlirOperation){0};
}

static MlirOperation firstCall(MlirOperation function) {
  PART_FOR_NESTED_OPS (op, function)
    if (partOpIs(op, "func.call"))
      return op;
  return (MlirOperation){0};
}

MlirOperation partIsolateFunction(MlirOperation module, const char *name) {
  MlirOperation function = findFunction(module, name);
  if (!function.ptr)
    return function;
  MlirContext context = mlirOperationGetContext(module);
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (partOpIs(op, "func.func")) {
      partSetAttribute(op, "sym_visibility",
                       mlirStringAttrGet(context, partRef("private")));
      mlirOperationSetInherentAttributeByName(op, partRef("no_inline"),
                                              mlirAttributeGetNull());
    }
  }
  partSetAttribute(function, "sym_visibility",
                   mlirStringAttrGet(context, partRef("public")));
  if (!partRunPasses(module, firstCall(function).ptr
                                 ? "symbol-dce,inline{default-pipeline=''}"
                                 : "symbol-dce"))
    return (MlirOperation){0};
  MlirOperation call = firstCall(function);
  if (call.ptr)
    partError(
        mlirOperationGetLocation(call),
        "cannot run the call of '%.*s', which is recursive or has no body",
        PART_SLICE(partCalleeName(call)));
  else if (partNextBlock(partFirstBlock(function)).ptr)
    partError(mlirOperationGetLocation(function),
              "cannot run a function of several blocks");
  else
    return function;
  return (MlirOperation){0};
}

// Arguments

static MlirValue buildCast(PartBuilder *builder, const char *name,
                           MlirValue value, MlirType type) {
  return partResult(partBuildRaw(builder, name, 1, &value, 1, &type, 0), 0);
}

static bool fits(const PartType *type, const PartArray *array) {
  return (type->dtype == PartDtypeUnknown || type->dtype == array->dtype) &&
         partAdmitsShape(type, array->rank, array->sizes);
}

// Null if the array is not one number of the right kind.
static MlirValue buildScalar(PartBuilder *builder, const PartType *type,
                             const PartArray *array) {
  PartDtypeKind kind = partDtypeInfo(array->dtype)->kind;
  if (array->rank)
    return (MlirValue){0};
  long double value = partArrayAt(array, 0);
  if (type->kind == PartTypeBool && kind == PartKindBool)
    return partBuildBool(builder, value != 0);
  if (type->kind == PartTypeInt && kind == PartKindInteger &&
      value <= INT64_MAX)
    return partBuildInt(builder, (int64_t)value);
  if (type->kind == PartTypeFloat && kind != PartKindBool)
    return partBuildFloat(builder, (double)value);
  return (MlirValue){0};
}

// The value that stands for `array` in place of `argument`; null on failure.
static MlirValue bindArray(PartEntry *entry, PartBuilder *builder,
                           MlirValue argument, const PartArray *array) {
  PartTorch *torch = entry->torch;
  const PartType *type = partTypeOf(torch, argument);
  bool isTensor = partIsTensor(type) || type->kind == PartTypeMutableTensor;
  MlirValue value =
      isTensor ? (MlirValue){0} : buildScalar(builder, type, array);
  if (isTensor && fits(type, array)) {
    MlirType torchType =
        partTensorType(torch, array->rank, array->sizes, array->dtype);
    bool isBuiltin = mlirTypeIsATensor(type->type);
    MlirType builtin =
        isBuiltin
            ? mlirRankedTensorTypeGet(array->rank, array->sizes,
                                      mlirShapedTypeGetElementType(type->type),
                                      mlirAttributeGetNull())
            : partHostTensorType(torch, partTypeInfo(torch, torchType));
    // An empty memref cannot be passed as a pointer.
    if (array->count) {
      value = mlirBlockAddArgument(builder->block, builtin, builder->location);
      PART_PUSH(&torch->arena, &entry->arguments, array);
    } else {
      value = partResult(
          partBuildRaw(builder, "tensor.empty", 0, NULL, 1, &builtin, 0), 0);
    }
    return isBuiltin ? value
                     : buildCast(builder, "torch_c.from_builtin_tensor", value,
                                 torchType);
  }
  if (!value.ptr)
    partError(mlirOperationGetLocation(entry->function),
              "array '%s' is %s, but the function takes %s", array->name,
              partArrayShapeText(&torch->arena, array),
              isTensor ? partShapeText(&torch->arena, type->dtype, type->rank,
                                       type->sizes)
                       : partTypeText(&torch->arena, type->type));
  return value;
}

// A mutable argument, and what it holds at some point of the function.
typedef struct State {
  MlirValue value;
  const char *name;
} State;

// Replaces the reads and writes of mutable tensors by the values that they
// hold.
static void followStates(PartEntry *entry, PartPointerMap *states) {
  MlirOperation op =
      mlirBlockGetFirstOperation(partFirstBlock(entry->function));
  for (MlirOperation next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    bool writes = partOpIs(op, "torch.overwrite.tensor.contents");
    if (!writes && !partOpIs(op, "torch.copy.to_vtensor"))
      continue;
    State *state =
        partPointerMapGet(states, partOperand(op, writes).ptr).pointer;
    if (!state)
      continue;
    if (writes)
      state->value = partOperand(op, 0);
    else
      mlirValueReplaceAllUsesOfWith(partResult(op, 0), state->value);
    mlirOperationDestroy(op);
  }
}

// `*inputs` counts the arguments that are not buffers.
static State bindArgument(PartEntry *entry, PartBuilder *builder,
                          intptr_t index, size_t *inputs) {
  PartTorch *torch = entry->torch;
  MlirValue argument = mlirBlockGetArgument(builder->block, index);
  MlirStringRef buffer = partStringValue(
      partArgumentAttribute(entry->function, index, PART_ATTR_BUFFER));
  MlirAttribute initial =
      partArgumentAttribute(entry->function, index, PART_ATTR_INITIAL);
  State state = {.name = buffer.data ? partCopy(&torch->arena, buffer)
                                     : partFormat(&torch->arena, "input_%zu",
                                                  (*inputs)++)};
  const char *name = partFormat(&torch->arena, "%s%s%s", entry->prefix,
                                buffer.data ? "initial_" : "", state.name);
  const PartArray *array = partArrayFind(entry->inputs, name);
  const PartType *type = partTypeOf(torch, argument);
  if (array) {
    state.value = bindArray(entry, builder, argument, array);
  } else if (initial.ptr && mlirAttributeIsAElements(initial)) {
    const PartType *held = partTypeInfo(torch, mlirAttributeGetType(initial));
    MlirType result =
        partTensorType(torch, held->rank, held->sizes, held->dtype);
    MlirOperation literal =
        partBuildRaw(builder, "torch.vtensor.literal", 0, NULL, 1, &result, 0);
    partSetAttribute(literal, "value", initial);
    state.value = partResult(literal, 0);
  } else {
    partError(mlirOperationGetLocation(entry->function),
              "the input has no array '%s', for the argument of type %s", name,
              partTypeText(&torch->arena, type->type));
  }
  return state;
}

static bool checkNoSpareInput(PartEntry *entry, size_t inputs) {
  const char *name =
      partFormat(&entry->torch->arena, "%sinput_%zu", entry->prefix, inputs);
  return !partArrayFind(entry->inputs, name) ||
         partError(mlirOperationGetLocation(entry->function),
                   "there is an array '%s', but the function takes %zu input%s",
                   name, inputs, inputs == 1 ? "" : "s");
}

static void returnStates(PartEntry *entry, intptr_t count,
                         const PartPointerMap *states) {
  PartArena *arena = &entry->torch->arena;
  MlirBlock body = partFirstBlock(entry->function);
  MlirOperation end = mlirBlockGetTerminator(body);
  PartValues results = {0};
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(end); i < n; ++i) {
    if (partTypeOf(entry->torch, partOperand(end, i))->kind == PartTypeNone)
      continue;
    PART_PUSH(arena, &results, partOperand(end, i));
    PART_PUSH(arena, &entry->resultNames,
              partFormat(arena, "%soutput_%zu", entry->prefix, (size_t)i));
  }
  for (intptr_t i = 0; i < count; ++i) {
    const State *state =
        partPointerMapGet(states, mlirBlockGetArgument(body, i).ptr).pointer;
    if (!state)
      continue;
    PART_PUSH(arena, &results, state->value);
    PART_PUSH(arena, &entry->resultNames,
              partFormat(arena, "%sstate_%s", entry->prefix, state->name));
  }
  mlirOperationSetOperands(end, (intptr_t)results.count, results.items);
}

bool partBindArguments(PartEntry *entry) {
  PartTorch *torch = entry->torch;
  MlirBlock body = partFirstBlock(entry->function);
  PartBuilder builder =
      partBuilderBefore(torch, mlirBlockGetFirstOperation(body));
  builder.location = mlirOperationGetLocation(entry->function);
  intptr_t count = mlirBlockGetNumArguments(body);
  State *bound = PART_NEW(&torch->arena, State, (size_t)count);
  PartPointerMap states = {0};
  size_t inputs = 0;
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    bound[i] = bindArgument(entry, &builder, i, &inputs);
    if (!bound[i].value.ptr)
      return false;
    if (partTypeOf(torch, argument)->kind == PartTypeMutableTensor)
      partPointerMapAt(&torch->arena, &states, argument.ptr)->pointer =
          &bound[i];
    else
      mlirValueReplaceAllUsesOfWith(argument, bound[i].value);
  }
  if (!checkNoSpareInput(entry, inputs))
    return false;
  followStates(entry, &states);
  returnStates(entry, count, &states);
  while (count--) {
    MlirOpOperand use = mlirValueGetFirstUse(mlirBlockGetArgument(body, count));
    if (use.ptr)
      return partError(mlirOperationGetLocation(mlirOpOperandGetOwner(use)),
                       "cannot run '%s' on a mutable tensor here: one may only "
                       "be read or overwritten whole, outside any region",
                       partOpInfo(torch, mlirOpOperandGetOwner(use))->name);
    mlirBlockEraseArgument(body, (unsigned)count);
  }
  mlirOperationSetInherentAttributeByName(entry->function, partRef("arg_attrs"),
                                          mlirAttributeGetNull());
  mlirOperationSetInherentAttributeByName(entry->function, partRef("res_attrs"),
                                          mlirAttributeGetNull());
  partFunctionUpdateType(&torch->arena, entry->function);
  return true;
}

// Results

static MlirValue asTensor(PartBuilder *builder, MlirValue value) {
  static const PartDtype Dtypes[PartTypeContainer + 1] = {
      [PartTypeInt] = PartInt64,
      [PartTypeFloat] = PartFloat64,
      [PartTypeBool] = PartBool};
  PartTorch *torch = builder->torch;

  PartDtype dtype = Dtypes[partTypeOf(torch, value)->kind];
  return dtype ? buildCast(builder, "torch.prim.NumToTensor.Scalar", value,
                           partTensorType(torch, 0, NULL, dtype))
               : value;
}

bool partBindResults(PartEntry *entry, PartArena *arena, PartArrays *outputs) {
  PartTorch *torch = entry->torch;
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(entry->function));
  PartBuilder builder = partBuilderBefore(torch, end);
  PartValues results = {0};
  for (size_t i = 0; i < entry->resultNames.count; ++i) {
    MlirValue value = asTensor(&builder, partOperand(end, (intptr_t)i));
    const PartType *type = partTypeOf(torch, value);
    PartArray array = {
        .name = partCopy(arena, partRef(entry->resultNames.items[i])),
        .dtype = type->dtype,
        .rank = type->rank,
        .sizes = type->sizes};
    if (!partIsTensor(type) || !partArrayHolds(type->dtype) ||
        type->elements == PartDynamic || !partArrayCount(&array))
      return partError(builder.location, "no array can hold '%s', of type %s",
                       array.name, partTypeText(arena, type->type));
    int64_t *sizes = PART_NEW(arena, int64_t, (size_t)type->rank + 1);
    for (int dim = 0; dim < type->rank; ++dim)
      sizes[dim] = type->sizes[dim];
    array.sizes = sizes;
    array.data = partArenaAlloc(arena, partArrayBytes(&array) + 1, 1);
    PART_PUSH(arena, outputs, array);
    if (!mlirTypeIsATensor(type->type))
      value = buildCast(&builder, "torch_c.to_builtin_tensor", value,
                        partHostTensorType(torch, type));
    if (array.count)
      PART_PUSH(&torch->arena, &results, value);
  }
  mlirOperationSetOperands(end, (intptr_t)results.count, results.items);
  partFunctionUpdateType(&torch->arena, entry->function);
  return true;
}

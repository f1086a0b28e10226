#include "Runner/Run.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Runner/Entry.h"

#include <math.h>

typedef struct Run {
  PartEvalCall call; // of the function
  const char *prefix;
  const PartArrays *inputs;
  size_t inputCount; // of the arguments so far that are not buffers
  PartObjects arguments;
  PART_VECTOR(const char *) names; // of the arguments
} Run;

static bool takes(const PartType *type, const PartConstant *data) {
  PartDtypeKind kind = partDtypeInfo(data->dtype)->kind;
  if (partIsTensor(type) || type->kind == PartTypeMutableTensor)
    return (!type->dtype || type->dtype == data->dtype) &&
           partAdmitsShape(type, data->rank, data->sizes);
  return !data->rank &&
         ((type->kind == PartTypeBool && kind == PartKindBool) ||
          (type->kind == PartTypeInt && kind == PartKindInteger) ||
          (type->kind == PartTypeFloat && kind != PartKindBool));
}

static PartObject *objectFor(PartEvalCall *c, const PartType *type,
                             const PartConstant *data) {
  PartView x = partEvalImport(c, data);
  if (type->kind != PartTypeMutableTensor)
    return partEvalWrap(
        c, type->kind,
        type->kind == PartTypeFloat ? partEvalCast(c, x, PartFloat64) : x);
  PartObject *state = partEvalNewList(c, 1);
  state->kind = PartTypeMutableTensor;
  state->items[0] = partObjectHold(partEvalWrap(c, PartTypeTensor, x));
  return state;
}

static bool readArgument(Run *run, intptr_t index) {
  PartEvalCall *c = &run->call;
  PartArena *arena = &c->scratch;
  MlirLocation location = mlirOperationGetLocation(c->op);
  MlirStringRef buffer =
      partStringValue(partArgumentAttribute(c->op, index, PART_ATTR_BUFFER));
  MlirAttribute initial =
      partArgumentAttribute(c->op, index, PART_ATTR_INITIAL);
  PART_PUSH(arena, &run->names,
            buffer.data ? partCopy(arena, buffer)
                        : partFormat(arena, "input_%zu", run->inputCount++));
  const char *name =
      partFormat(arena, "%s%s%s", run->prefix, buffer.data ? "initial_" : "",
                 PART_LAST(&run->names));
  const PartArray *array = partArrayFind(run->inputs, name);
  const PartType *type =
      partTypeOf(c->torch, mlirBlockGetArgument(partFirstBlock(c->op), index));
  if (!array && !(initial.ptr && mlirAttributeIsAElements(initial) &&
                  partIsReadable(c->torch, initial)))
    return partError(location,
                     "the input has no array '%s', for the argument of type %s",
                     name, partTypeText(arena, type->type));
  PartConstant data = array ? partConstantOver(arena, array->dtype, array->rank,
                                               array->sizes, array->data, false)
                            : partReadLiteral(c->torch, arena, initial);
  if (!takes(type, &data))
    return partError(
        location, "array '%s' is %s, but the function takes %s", name,
        partShapeText(arena, data.dtype, data.rank, data.sizes),
        type->dtype ? partShapeText(arena, type->dtype, type->rank, type->sizes)
                    : partTypeText(arena, type->type));
  PART_PUSH(arena, &run->arguments, objectFor(c, type, &data));
  return true;
}

static bool readArguments(Run *run) {
  PartEvalCall *c = &run->call;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(partFirstBlock(c->op)); ++i)
    if (!readArgument(run, i))
      return false;
  const char *spare =
      partFormat(&c->scratch, "%sinput_%zu", run->prefix, run->inputCount);
  return !partArrayFind(run->inputs, spare) ||
         partError(mlirOperationGetLocation(c->op),
                   "there is an array '%s', but the function takes %zu input%s",
                   spare, run->inputCount, run->inputCount == 1 ? "" : "s");
}

static void addOutput(PartEvalCall *c, const char *name,
                      const PartObject *object, PartArena *arena,
                      PartArrays *outputs) {
  const PartConstant *data = &object->data;
  PartArray array = {name, data->dtype, data->rank, .sizes = data->sizes};
  if (!PART_EVAL_NEEDS(c, partArrayHolds(data->dtype) && partArrayCount(&array),
                       "no array can hold '%s'", name))
    return;
  size_t sizeBytes = (size_t)data->rank * sizeof(*data->sizes);
  array.sizes =
      memcpy(partArenaAlloc(arena, sizeBytes + 1, 1), data->sizes, sizeBytes);
  array.data = partArenaAlloc(arena, partArrayBytes(&array) + 1, 1);
  PartView x = partEvalPacked(c, partViewOf(object), data->dtype);
  if (!PART_FAILED(c))
    memcpy(array.data, x.bytes, partArrayBytes(&array));
  PART_PUSH(arena, outputs, array);
}

static void callFunction(Run *run, PartArena *arena, PartArrays *outputs) {
  PartEvalCall *c = &run->call;
  PartObjects results = {0};
  if (!partEvalBlock(c, partFirstBlock(c->op), run->arguments, &results))
    return;
  for (size_t i = 0; i < results.count; ++i)
    if (!partOpIs(results.items[i]->source, "torch.constant.none"))
      addOutput(c, partFormat(arena, "%soutput_%zu", run->prefix, i),
                results.items[i], arena, outputs);
  for (size_t i = 0; i < run->arguments.count; ++i)
    if (run->arguments.items[i]->kind == PartTypeMutableTensor)
      addOutput(
          c, partFormat(arena, "%sstate_%s", run->prefix, run->names.items[i]),
          run->arguments.items[i]->items[0], arena, outputs);
}

bool partRun(MlirOperation module, const PartRunOptions *options,
             const PartArrays *inputs, PartArena *arena, PartArrays *outputs) {
  MlirOperation copy = mlirOperationClone(module);
  PartTorch torch = partTorchCreate(copy);
  PartEval eval = {&torch, .budget = INFINITY};
  if (options->foreign)
    options->foreign->attach(&eval, options->optLevel);
  Run run = {.prefix = options->prefix, inputs};
  partEvalBegin(&run.call, &eval, partChooseFunction(copy, options->function));
  bool succeeded = run.call.op.ptr && readArguments(&run);
  if (succeeded)
    callFunction(&run, arena, outputs);
  bool isReported = !succeeded;
  succeeded &= partEvalEnd(&run.call);
  if (eval.failure && !isReported)
    partError(eval.location, "%s", eval.failure);
  if (options->foreign)
    options->foreign->detach(&eval);
  partEvalRelease(&eval);
  partTorchDestroy(&torch);
  mlirOperationDestroy(copy);
  return succeeded;
}

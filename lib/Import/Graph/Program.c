#include "Import/Graph/Program.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Import/Alias/Alias.h"
#include "Import/Graph/Arguments.h"
#include "Import/Graph/Buffers.h"
#include "Import/Graph/Dispatch.h"
#include "Import/Graph/Guards.h"
#include "Import/Graph/Signature.h"
#include "Import/Graph/Symbols.h"

#include <inttypes.h>

enum { OldestSchema = 7, NewestSchema = 8, FreeViewSteps = 100000 };

typedef struct Program {
  PartScope scope;
  PartBuilder builder;
  PartStringMap constants;
  const PartJson *signature;
  PartSlots inputs;
  PartStringMap weightsByName, inputsByName;
} Program;

static bool checkVersion(PartImporter *importer, const PartJson *program) {
  const PartJson *version = partJsonGet(program, "schema_version");
  int64_t major = 0;
  if (!partJsonInteger(partJsonGet(version, "major"), &major) &&
      !partJsonInteger(version, &major))
    return partImportFail(importer, "the program has no schema version");
  if (major > NewestSchema)
    return partImportFail(
        importer,
        "the program has schema version %" PRId64 ", which is newer than the "
        "%d that this release reads; call torch.export.save with PyTorch 2.16, "
        "or get a newer part-opt",
        major, NewestSchema);
  if (major < OldestSchema)
    return partImportFail(importer,
                          "the program has schema version %" PRId64
                          ", which is too old; export it again and call "
                          "torch.export.save with PyTorch 2.5 or later",
                          major);
  return true;
}

// The name under which the archive keeps the value of an input, or empty.
static MlirStringRef stateName(const PartJson *spec) {
  static const char *const Keys[] = {"parameter_name", "buffer_name",
                                     "tensor_constant_name"};
  for (size_t i = 0; i < PART_COUNT(Keys); ++i)
    if (partJsonGet(spec, Keys[i]))
      return partJsonText(partJsonGet(spec, Keys[i]));
  return partRef("");
}

static bool importInput(Program *program, const PartJson *spec,
                        const PartJson *reference) {
  PartImporter *importer = program->scope.importer;
  MlirStringRef name = partReferenceName(reference), state = stateName(spec);
  // The graph has the value of a constant input wherever it is used.
  if (!name.length)
    return true;
  PartSlot *slot = partScopeDefine(&program->scope, reference);
  if (!slot)
    return false;
  // It only orders side effects, and no caller of the model gives or gets one.
  if (partJsonKeyIs(spec, "token")) {
    PartBuilder *builder = &program->builder;
    MlirValue size = partBuildInts(builder, 1, (int64_t[]){0});
    slot->value = PART_BUILD(builder, "aten.zeros.default", slot->type, size);
    return true;
  }
  slot->isInput = true;
  PART_PUSH(importer->arena, &program->inputs, slot);
  if (state.length && slot->meta) {
    slot->weight = partStringMapGet(&importer->weights, state).pointer;
    if (!slot->weight) {
      slot->weight = PART_NEW(importer->arena, PartWeight, 1);
      slot->weight->name = state;
    }
    partStringMapAt(importer->arena, &program->weightsByName, state)->pointer =
        slot;
    return true;
  }
  if (!partIsOneOf(partJsonKey(spec), "user_input custom_obj"))
    return partImportFail(importer, "the input '%.*s' is of an unknown kind",
                          PART_SLICE(name));
  slot->first = slot->value = mlirBlockAddArgument(
      program->builder.block, slot->type,
      mlirLocationNameGet(importer->torch.context, name, (MlirLocation){0}));
  partStringMapAt(importer->arena, &program->inputsByName, name)->pointer =
      slot;
  return true;
}

static bool importInputs(Program *program) {
  const PartJson *specs = partJsonGet(program->signature, "input_specs");
  const PartJson *inputs = partJsonGet(program->scope.graph, "inputs");
  if (!specs || !inputs || partJsonCount(specs) != partJsonCount(inputs))
    return partImportFail(program->scope.importer,
                          "the signature does not match the graph's inputs");
  for (size_t i = 0; i < partJsonCount(inputs); ++i)
    if (!importInput(program, partJsonChoice(partJsonAt(specs, i)),
                     partJsonChoice(partJsonAt(inputs, i))))
      return false;
  return true;
}

static PartSlot *mutatedBy(Program *program, const PartJson *spec) {
  MlirStringRef name = stateName(spec);
  PartSlot *slot = partStringMapGet(&program->weightsByName, name).pointer;
  if (!name.length) {
    name = partJsonText(partJsonGet(spec, "user_input_name"));
    slot = partStringMapGet(&program->inputsByName, name).pointer;
  }
  if (slot && slot->meta)
    return slot;
  partImportFail(program->scope.importer,
                 "an output is written to '%.*s', which is not an input",
                 PART_SLICE(name));
  return NULL;
}

// A functional program may return a value that has yet to be broadcast or cast.
static MlirValue fitTo(Program *program, PartSlot *target, MlirValue value) {
  if (mlirTypeEqual(mlirValueGetType(value), target->type))
    return value;
  if (partIsTensor(partTypeOf(program->builder.torch, value)))
    return PART_BUILD(&program->builder, "aten.copy.default", target->type,
                      target->first, value);
  partImportFail(program->scope.importer, "a mutation is not a tensor");
  return (MlirValue){0};
}

// Sets `finals[i]` to what `inputs.items[i]` holds at the end.
static bool importOutputs(Program *program, PartValues *results,
                          MlirValue *finals) {
  PartScope *scope = &program->scope;
  PartImporter *importer = scope->importer;
  const PartJson *specs = partJsonGet(program->signature, "output_specs");
  const PartJson *outputs = partJsonGet(scope->graph, "outputs");
  if (!specs || !outputs || partJsonCount(specs) != partJsonCount(outputs))
    return partImportFail(importer,
                          "the signature does not match the graph's outputs");
  PartPointerMap mutations = {0}, fitted = {0};
  for (size_t i = 0; i < partJsonCount(outputs); ++i) {
    const PartJson *spec = partJsonChoice(partJsonAt(specs, i));
    if (partJsonKeyIs(spec, "token"))
      continue;
    MlirValue value =
        partImportArgument(scope, partJsonAt(outputs, i), partRef(""));
    if (!value.ptr)
      return false;
    if (!partEndsWith(partJsonKey(spec), "_mutation")) {
      // PyTorch returns the tensor that a value was written to in its place.
      MlirValue written = {partPointerMapGet(&fitted, value.ptr).constant};
      PART_PUSH(importer->arena, results, written.ptr ? written : value);
      continue;
    }
    PartSlot *target = mutatedBy(program, spec);
    if (!partSlotRead(scope, target).ptr)
      return false;
    MlirValue last = fitTo(program, target, value);
    partPointerMapAt(importer->arena, &mutations, target)->constant = last.ptr;
    partPointerMapAt(importer->arena, &fitted, value.ptr)->constant = last.ptr;
  }
  for (size_t i = 0; i < program->inputs.count; ++i) {
    PartSlot *input = program->inputs.items[i];
    finals[i].ptr = partPointerMapGet(&mutations, input).constant;
    if (!finals[i].ptr && input->first.ptr)
      finals[i] = partSlotRead(scope, input);
  }
  return !importer->hasFailed;
}

// Makes `input` a mutable argument that is read first and written last. Returns
// the attributes of the argument that this adds for a buffer, or null.
static MlirAttribute makeMutable(Program *program, const PartSlot *input,
                                 MlirOperation end, intptr_t last) {
  PartBuilder *builder = &program->builder;
  PartMutable made = input->weight
                         ? partLiteralToMutable(builder->torch, builder->block,
                                                partDefiningOp(input->first),
                                                input->weight->name)
                         : partInputToMutable(builder->torch, input->first);
  MlirValue operands[] = {partOperand(end, last), made.argument};
  partBuildRaw(builder, "torch.overwrite.tensor.contents", 2, operands, 0, NULL,
               0);
  return made.attributes;
}

static bool isMutated(const PartSlot *input, MlirValue last) {
  return last.ptr != input->first.ptr;
}

// Two arguments cannot say that they are one piece of memory.
static bool checkSharedState(Program *program, const MlirValue *finals) {
  PartImporter *importer = program->scope.importer;
  PartPointerMap firstUsers = {0};
  for (size_t i = 0; i < program->inputs.count; ++i) {
    const PartSlot *input = program->inputs.items[i];
    if (!input->weight || !input->first.ptr || !input->weight->storage.length)
      continue;
    PartMapValue *known = partPointerMapAt(importer->arena, &firstUsers,
                                           input->weight->storage.data);
    if (!known->index) {
      known->index = i + 1;
      continue;
    }
    const PartSlot *other = program->inputs.items[known->index - 1];
    if (isMutated(input, finals[i]) ||
        isMutated(other, finals[known->index - 1]))
      return partImportFail(importer,
                            "'%.*s' and '%.*s' share memory, and the model "
                            "writes to it; give each its own with clone()",
                            PART_SLICE(other->weight->name),
                            PART_SLICE(input->weight->name));
  }
  return true;
}

// The runtime copies an input's bytes as they lie, whatever its strides. Of the
// other orders it knows only channels-last.
static void markChannelsLast(Program *program, PartAttributes *arguments) {
  PartImporter *importer = program->scope.importer;
  for (size_t i = 0; i < program->inputs.count; ++i) {
    const PartSlot *input = program->inputs.items[i];
    PartLayout layout;
    if (input->weight || !input->meta ||
        partLayoutRead(input->meta, true, &layout) ||
        !partLayoutIsKnown(&layout) || partLayoutIsContiguous(&layout))
      continue;
    MlirAttribute *own =
        &arguments->items[mlirBlockArgumentGetArgNumber(input->first)];
    if (partLayoutIsChannelsLast(&layout))
      *own = partDictionaryWith(*own, PART_ATTR_CHANNELS_LAST,
                                mlirUnitAttrGet(importer->torch.context));
    else if (importer->isForProgram)
      partWarning(mlirValueGetLocation(input->first),
                  "the example for this input is neither contiguous nor "
                  "channels-last, and the program takes it contiguous; call "
                  "contiguous() on it before each run");
  }
}

static void finishFunction(Program *program, MlirOperation function,
                           const PartValues *results, const MlirValue *finals) {
  PartArena *arena = program->scope.importer->arena;
  PartBuilder *builder = &program->builder;
  // As operands of the return, these follow the values that are replaced.
  PartValues held = {0};
  for (size_t i = 0; i < results->count; ++i)
    PART_PUSH(arena, &held, results->items[i]);
  for (size_t i = 0; i < program->inputs.count; ++i)
    if (isMutated(program->inputs.items[i], finals[i]))
      PART_PUSH(arena, &held, finals[i]);
  MlirOperation end = partReturnCreate(builder->location, &held);
  partBuilderInsert(builder, end);
  builder->before = end;
  PartAttributes attributes = partArgumentAttributes(arena, function);
  markChannelsLast(program, &attributes);
  intptr_t next = (intptr_t)results->count;
  for (size_t i = 0; i < program->inputs.count; ++i) {
    const PartSlot *input = program->inputs.items[i];
    if (!isMutated(input, finals[i]))
      continue;
    MlirAttribute added = makeMutable(program, input, end, next++);
    if (added.ptr)
      PART_PUSH(arena, &attributes, added);
  }
  for (size_t i = 0; i < results->count; ++i)
    held.items[i] = partOperand(end, (intptr_t)i);
  mlirOperationSetOperands(end, (intptr_t)results->count, held.items);
  partFunctionUpdateType(arena, function);
  partSetArgumentAttributes(function, &attributes);
}

bool partImportProgram(PartImporter *importer, const PartJson *json,
                       MlirStringRef functionName) {
  if (!checkVersion(importer, json))
    return false;
  const PartJson *module = partJsonGet(json, "graph_module");
  Program program = {
      .builder = {.torch = &importer->torch,
                  .block = mlirBlockCreate(0, NULL, NULL),
                  .location = mlirLocationUnknownGet(importer->torch.context),
                  .constants = &program.constants},
      .signature = partJsonGet(module, "signature")};
  program.scope =
      partScopeCreate(importer, partJsonGet(module, "graph"), &program.builder);
  MlirOperation function = partFunctionCreate(
      program.builder.location, functionName, false, program.builder.block);
  PART_PUSH(importer->arena, &importer->functions, function);
  importer->viewSteps = FreeViewSteps;
  importer->isFunctional = partEquals(
      partJsonText(partJsonAt(partJsonGet(json, "verifiers"), 0)), "ATEN");
  if (!importInputs(&program))
    return false;
  importer->ranges = (PartStringMap){0};
  PART_FOR_JSON(range, partJsonGet(json, "range_constraints")) {
    partStringMapAt(importer->arena, &importer->ranges, partJsonKey(range))
        ->constant = range;
  }
  partBindShapes(&program.scope, &program.inputs);
  partImportGuards(&program.scope, partJsonGet(json, "guards_code"),
                   &program.inputsByName);
  PartValues results = {0};
  MlirValue *finals =
      PART_NEW(importer->arena, MlirValue, program.inputs.count);
  if (!partImportNodes(&program.scope) ||
      !importOutputs(&program, &results, finals) ||
      !checkSharedState(&program, finals))
    return false;
  finishFunction(&program, function, &results, finals);
  partEraseSpareViews(importer, function);
  partImportSignature(importer, module, function);
  return true;
}

// --lower-to-tosa. Every new body is built aside before any is put in place.
#include "Tosa/Partitions.h"

#include "Attributes/Attributes.h"
#include "Torch/Dialect/Builder.h"
#include "Tosa/Integer/Integer.h"
#include "Tosa/Lowering.h"

typedef struct Lowered {
  MlirOperation function;
  MlirBlock body;
} Lowered;

typedef struct Job {
  PartTorch torch;
  MlirOperation module;
  PartStringMap loweringsBySpec, loweredByName;
  PART_VECTOR(PartLowering *) lowerings;
  PART_VECTOR(Lowered) lowered;
} Job;

bool partIsLowered(MlirOperation function) {
  MlirBlock body = partFirstBlock(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    if (!mlirTypeIsATensor(mlirValueGetType(mlirBlockGetArgument(body, i))))
      return false;
  PART_FOR_NESTED_OPS (op, function)
    if (!partStartsWith(partOpName(op), "tosa.") &&
        !partOpIs(op, "func.return"))
      return false;
  return true;
}

bool partTosaSpecOf(PartArena *arena, MlirOperation function,
                    PartTosaSpec *out) {
  MlirStringRef text = partTosaSpecTextOf(function);
  const char *own = partGetAttribute(function, PART_ATTR_COMPILE_SPECS).ptr
                        ? NULL
                        : partTosaSpecAround(arena, function);
  text = own ? partRef(own) : text;
  const char *problem = partTosaSpecParse(arena, text, out);
  if (!problem)
    partTosaSpecAim(out, partCompileSpecOf(function, "target"));
  return !problem ||
         partError(mlirOperationGetLocation(function), "bad TOSA spec '%s': %s",
                   partPrintable(arena, text, false), problem);
}

static PartLowering *loweringFor(Job *job, MlirOperation function) {
  PartArena *arena = &job->torch.arena;
  MlirStringRef target = partCompileSpecOf(function, "target");
  PartMapValue *known = partStringMapAt(
      arena, &job->loweringsBySpec,
      partRef(partFormat(arena, "%.*s %.*s",
                         PART_SLICE(partTosaSpecTextOf(function)),
                         PART_SLICE(target))));
  if (known->pointer)
    return known->pointer;
  PartTosaSpec *spec = PART_NEW(arena, PartTosaSpec, 1);
  if (!partTosaSpecOf(arena, function, spec))
    return NULL;
  PartLowering *l = partLoweringCreate(&job->torch, spec);
  partTosaIndexFunctions(l, job->module);
  PART_PUSH(arena, &job->lowerings, l);
  known->pointer = l;
  return l;
}

// The caller must go on seeing the type that it saw.
static void checkBoundary(PartLowering *l, MlirValue value) {
  const PartType *type = partTypeOf(l->torch, value);
  if (!partIsTensor(type) || type->rank < 0 ||
      partTosaStorage(l, type->dtype) != type->dtype)
    partTosaRefuse(l, PartReasonBoundary,
                   "%s cannot cross the boundary of a partition for %s",
                   partTypeText(&l->arena, type->type), l->spec->text);
}

// Consumers of TOSA, such as Vela, want each result to have an op of its own.
static PartTensor *ownResult(PartTensor *tensor, PartPointerMap *returned) {
  PartLowering *l = tensor->lowering;
  MlirValue value = partTosaValue(tensor);
  if (!value.ptr ||
      (mlirValueIsAOpResult(value) &&
       !partPointerMapAt(&l->arena, returned, value.ptr)->index++))
    return tensor;
  return partTosaEmit(l, tensor->dtype, partTosaShape(tensor),
                      &(PartTosaOp){"tosa.identity", .operands = {value}});
}

static bool lowerFunction(Job *job, MlirOperation function) {
  PartLowering *l = loweringFor(job, function);
  if (!l)
    return false;
  MlirBlock source = partFirstBlock(function);
  MlirOperation terminator = mlirBlockGetTerminator(source);
  l->scope = (PartTosaScope){.block = mlirBlockCreate(0, NULL, NULL)};
  l->op = function;
  PART_PUSH(&job->torch.arena, &job->lowered,
            (Lowered){function, l->scope.block});
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(source); ++i) {
    checkBoundary(l, mlirBlockGetArgument(source, i));
    partTosaAddArgument(l, l->scope.block, mlirBlockGetArgument(source, i),
                        NULL);
  }
  PartTensors results = {0};
  PartPointerMap returned = {0};
  if (partTosaLowerBlock(l, source, &results)) {
    for (size_t i = 0; i < results.count; ++i) {
      MlirValue result = partOperand(terminator, (intptr_t)i);
      checkBoundary(l, result);
      results.items[i] =
          ownResult(partTosaConform(results.items[i], result), &returned);
    }
    partTosaTerminate(l, "func.return", results);
  }
  if (PART_FAILED(l))
    return partTosaReportFailure(l);
  mlirOperationSetLocation(mlirBlockGetTerminator(l->scope.block),
                           mlirOperationGetLocation(terminator));
  partTosaEraseUnused(l, l->scope.block);
  if (partTosaAims(l, PartTosaEthos)) {
    partIntegerMergeTables(l);
    partTosaEraseUnused(l, l->scope.block);
  }
  l->values = l->skipped = (PartPointerMap){0};
  partArenaRelease(&l->arena);
  return true;
}

static MlirValue convert(PartBuilder *builder, MlirValue value, MlirType type) {
  MlirType from = mlirValueGetType(value);
  if (mlirTypeEqual(from, type))
    return value;
  MlirOperation source = partDefiningOp(value);
  if (partOpIs(source, "torch_c.from_builtin_tensor") &&
      mlirTypeEqual(mlirValueGetType(partOperand(source, 0)), type))
    return partOperand(source, 0);
  const char *name = !mlirTypeIsATensor(type)   ? "torch_c.from_builtin_tensor"
                     : !mlirTypeIsATensor(from) ? "torch_c.to_builtin_tensor"
                                                : "tensor.cast";
  mlirContextGetOrLoadDialect(
      builder->torch->context,
      partSplit(&(MlirStringRef){name, strlen(name)}, '.'));
  return partResult(partBuildRaw(builder, name, 1, &value, 1, &type, 0), 0);
}

static void rewriteCall(PartTorch *torch, MlirOperation call,
                        MlirOperation function) {
  PartBuilder builder = partBuilderBefore(torch, call);
  MlirBlock body = partFirstBlock(function);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i)
    mlirOperationSetOperand(
        call, i,
        convert(&builder, mlirOperationGetOperand(call, i),
                mlirValueGetType(mlirBlockGetArgument(body, i))));
  builder.before = mlirOperationGetNextInBlock(call);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(call); ++i) {
    MlirValue result = mlirOperationGetResult(call, i);
    MlirType old = mlirValueGetType(result);
    mlirValueSetType(result, mlirValueGetType(mlirOperationGetOperand(
                                 mlirBlockGetTerminator(body), i)));
    MlirValue converted = convert(&builder, result, old);
    MlirOperation cast = partDefiningOp(converted);
    if (converted.ptr != result.ptr)
      mlirValueReplaceAllUsesExcept(result, converted, 1, &cast);
  }
}

static void commit(Job *job) {
  PartArena *arena = &job->torch.arena;
  for (size_t i = 0; i < job->lowered.count; ++i) {
    MlirOperation function = job->lowered.items[i].function;
    MlirRegion region = mlirRegionCreate();
    mlirRegionAppendOwnedBlock(region, job->lowered.items[i].body);
    mlirRegionTakeBody(mlirOperationGetRegion(function, 0), region);
    mlirRegionDestroy(region);
    partFunctionUpdateType(arena, function);
    partStringMapAt(arena, &job->loweredByName, partSymbolName(function))
        ->pointer = function.ptr;
  }
  PartOps ops = {0};
  PART_FOR_OPS (op, partFirstBlock(job->module)) {
    PART_PUSH(arena, &ops, op);
    if (!partBridgeIsSymbolTable(op))
      partCollectOps(arena, op, &ops);
  }
  for (size_t i = 0; i < ops.count; ++i) {
    if (!partOpIs(ops.items[i], "func.call"))
      continue;
    MlirOperation callee = {
        partStringMapGet(&job->loweredByName, partCalleeName(ops.items[i]))
            .pointer};
    if (callee.ptr)
      rewriteCall(&job->torch, ops.items[i], callee);
  }
}

// Adds `change` to the count of calls of each function that `root` calls, and
// appends those calls to `calls`.
static void countCalls(Job *job, MlirOperation root, int change,
                       PartStringMap *counts, PartOps *calls) {
  PART_FOR_NESTED_OPS (op, root) {
    MlirAttribute callee = partGetAttribute(
        op, partOpIs(op, "func.constant") ? "value" : "callee");
    if (!partStringValue(callee).data)
      continue;
    partStringMapAt(&job->torch.arena, counts, partStringValue(callee))
        ->index += (size_t)change;
    if (calls)
      PART_PUSH(&job->torch.arena, calls, op);
  }
}

// The private functions, such as the bodies of loops, that only partitions
// call, and that are therefore unused once they have been inlined.
static PartOps findInlined(Job *job) {
  PartStringMap counts = {0}, found = {0};
  PartOps calls = {0}, inlined = {0};
  for (size_t i = 0; i < job->lowered.count; ++i)
    countCalls(job, job->lowered.items[i].function, -1, &counts, &calls);
  if (calls.count)
    countCalls(job, job->module, 1, &counts, NULL);
  while (calls.count) {
    MlirStringRef name = partCalleeName(PART_POP(&calls));
    MlirOperation callee = {
        partStringMapGet(job->lowerings.items[0]->functions, name).pointer};
    if (!callee.ptr || partStringMapGet(&counts, name).index ||
        partIsPartition(callee) || !partIsPrivate(callee) ||
        partStringMapAt(&job->torch.arena, &found, name)->index++)
      continue;
    PART_PUSH(&job->torch.arena, &inlined, callee);
    countCalls(job, callee, -1, &counts, &calls);
  }
  return inlined;
}

static bool lowerModule(MlirOperation module, bool (*isChosen)(MlirOperation)) {
  Job job = {.torch = partTorchCreate(module), .module = module};
  bool succeeded = true;
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (succeeded && partIsDefinition(op) && isChosen(op) && !partIsLowered(op))
      succeeded = lowerFunction(&job, op);
  }
  if (succeeded && job.lowered.count) {
    PartOps inlined = findInlined(&job);
    commit(&job);
    while (inlined.count)
      mlirOperationDestroy(PART_POP(&inlined));
  }
  for (size_t i = 0; !succeeded && i < job.lowered.count; ++i)
    mlirBlockDestroy(job.lowered.items[i].body);
  for (size_t i = 0; i < job.lowerings.count; ++i)
    partLoweringDestroy(job.lowerings.items[i]);
  partTorchDestroy(&job.torch);
  return succeeded;
}

PartOps partSymbolTables(PartArena *arena, MlirOperation module) {
  PartOps tables = {0};
  PART_PUSH(arena, &tables, module);
  for (size_t i = 0; i < tables.count; ++i)
    PART_FOR_OPS (op, partFirstBlock(tables.items[i])) {
      if (partBridgeIsSymbolTable(op) && partFirstBlock(op).ptr)
        PART_PUSH(arena, &tables, op);
    }
  return tables;
}

bool partLowerToTosa(MlirOperation module, bool (*isChosen)(MlirOperation)) {
  PartArena arena = {0};
  PartOps tables = partSymbolTables(&arena, module);
  bool succeeded = true;
  for (size_t i = 0; i < tables.count && succeeded; ++i)
    succeeded = lowerModule(tables.items[i], isChosen);
  partArenaRelease(&arena);
  return succeeded;
}

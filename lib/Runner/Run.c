#include "Runner/Run.h"

#include "Runner/Entry.h"
#include "Runner/Host/Host.h"
#include "Runner/Kernels.h"
#include "Runner/Pipeline.h"
#include "Runner/Specialize.h"
#include "Torch/Semantics/Erase.h"

// Below this many steps, optimizing takes longer than it saves.
static const double WorkWorthOptimizing = 3e8;

typedef struct Run {
  PartEntry entry;
  int optLevel;
} Run;

static void **arraysFor(const PartEntry *entry, const PartArrays *results) {
  PartArena *arena = &entry->torch->arena;
  PART_VECTOR(void *) arrays = {0};
  for (size_t i = 0; i < entry->arguments.count; ++i)
    PART_PUSH(arena, &arrays, entry->arguments.items[i]->data);
  for (size_t i = 0; i < results->count; ++i)
    if (results->items[i].count)
      PART_PUSH(arena, &arrays, results->items[i].data);
  return arrays.items;
}

// Consumes the function of `entry`, which is static by now.
static bool compileAndCall(PartEntry *entry, int optLevel, PartArena *arena,
                           PartArrays *results) {
  PartTorch *torch = entry->torch;
  MlirOperation module = mlirOperationGetParentOperation(entry->function);
  partSetAttribute(entry->function, "sym_name",
                   mlirStringAttrGet(torch->context, partRef("part_entry")));
  if (!partBindResults(entry, arena, results) ||
      !partLowerForHost(torch, entry->function) || !mlirOperationVerify(module))
    return false;
  double work = partOutlineKernels(torch, module);
  if (optLevel == PartOptLevelBySize)
    optLevel = work < WorkWorthOptimizing ? 0 : 2;
  PartSteps steps =
      partPlanSteps(torch, entry->function, arraysFor(entry, results));
  PartChecks checks = {0};
  if (!partLowerToLlvm(torch, module, &checks) ||
      !partJitRun(module, (unsigned)optLevel, &checks, &steps))
    return false;
  // LLVM defines only the lowest bit of a stored bool.
  for (size_t i = 0; i < results->count; ++i) {
    PartArray *array = &results->items[i];
    for (size_t j = 0; array->dtype == PartBool && j < array->count; ++j)
      array->data[j] &= 1;
  }
  return true;
}

// A copy of `function` that computes `tensor` and nothing else.
static MlirOperation sliceFunction(PartArena *arena, MlirOperation function,
                                   MlirValue tensor) {
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(function));
  PartValues results = {0};
  for (intptr_t i = 0; partOperand(end, i).ptr; ++i)
    PART_PUSH(arena, &results, partOperand(end, i));
  mlirOperationSetOperands(end, 1, &tensor);
  MlirOperation copy = mlirOperationClone(function);
  mlirOperationSetOperands(end, (intptr_t)results.count, results.items);
  PartOps ops = {0};
  PART_FOR_OPS (op, partFirstBlock(copy)) {
    PART_PUSH(arena, &ops, op);
  }
  --ops.count; // the terminator
  partEraseUnused(&ops, NULL, NULL);
  return copy;
}

static bool evaluate(MlirValue tensor, PartArray *out, void *userData) {
  const Run *run = userData;
  PartArena *arena = &run->entry.torch->arena;
  MlirModule module =
      mlirModuleCreateEmpty(mlirOperationGetLocation(run->entry.function));
  PartTorch torch = partTorchCreate(run->entry.function);
  PartEntry slice = {
      .torch = &torch,
      .function = sliceFunction(&torch.arena, run->entry.function, tensor),
      .arguments = run->entry.arguments};
  PART_PUSH(&torch.arena, &slice.resultNames, "a value that decides a size");
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(module), slice.function);
  PartArrays results = {0};
  bool succeeded = compileAndCall(&slice, run->optLevel, arena, &results);
  if (succeeded)
    *out = results.items[0];
  partTorchDestroy(&torch);
  mlirModuleDestroy(module);
  return succeeded;
}

bool partRun(MlirOperation module, const PartRunOptions *options,
             const PartArrays *inputs, PartArena *arena, PartArrays *outputs) {
  MlirOperation copy = mlirOperationClone(module);
  PartTorch torch = partTorchCreate(copy);
  Run run = {.entry = {.torch = &torch,
                       .function = partIsolateFunction(copy, options->function),
                       .prefix = options->prefix,
                       .inputs = inputs},
             .optLevel = options->optLevel};
  PartArrays results = {0};
  bool succeeded = run.entry.function.ptr && partBindArguments(&run.entry) &&
                   partSpecialize(&torch, run.entry.function,
                                  (PartEvaluator){evaluate, &run}) &&
                   compileAndCall(&run.entry, run.optLevel, arena, &results);
  for (size_t i = 0; succeeded && i < results.count; ++i)
    PART_PUSH(arena, outputs, results.items[i]);
  partTorchDestroy(&torch);
  mlirOperationDestroy(copy);
  return succeeded;
}

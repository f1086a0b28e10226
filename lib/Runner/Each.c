#include "Runner/Each.h"

#include "Arrays/Samples.h"
#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Runner/Entry.h"

bool partHasSampleAxis(MlirOperation module, const PartRunOptions *options,
                       const PartArrays *inputs) {
  const PartArray *first = partArrayFind(inputs, "input_0");
  MlirOperation function = partFindFunction(module, options->function, NULL);
  if (!first || !function.ptr)
    return false;
  intptr_t index = 0,
           count = mlirBlockGetNumArguments(partFirstBlock(function));
  while (index < count &&
         partArgumentAttribute(function, index, PART_ATTR_BUFFER).ptr)
    ++index;
  if (index == count)
    return false;
  PartTorch torch = partTorchCreate(module);
  const PartType *type =
      partTypeOf(&torch, mlirBlockGetArgument(partFirstBlock(function), index));
  bool hasAxis = type->dtype && type->rank >= 0 &&
                 first->rank == type->rank + 1 && first->rank < PartMaxRank &&
                 partAdmitsShape(type, type->rank, first->sizes + 1);
  partTorchDestroy(&torch);
  return hasAxis;
}

// Returns false if `one` has not the shape of the others in `all`.
static bool stack(PartArena *arena, const PartArray *one, size_t index,
                  size_t count, PartArray *all) {
  if (!index) {
    int64_t *sizes = PART_NEW(arena, int64_t, (size_t)one->rank + 1);
    *sizes = (int64_t)count;
    memcpy(sizes + 1, one->sizes, (size_t)one->rank * sizeof *sizes);
    *all = (PartArray){partCopy(arena, partRef(one->name)), one->dtype,
                       one->rank + 1, .sizes = sizes};
    if (!partArrayCount(all))
      return false;
    all->data = partArenaAlloc(arena, partArrayBytes(all) + 1, 1);
  }
  if (all->rank != one->rank + 1 ||
      !partSameSizes(all->sizes + 1, one->sizes, one->rank))
    return false;
  memcpy(all->data + (index * partArrayBytes(one)), one->data,
         partArrayBytes(one));
  return true;
}

static void passStatesOn(PartArena *arena, const PartArrays *results,
                         PartArrays *inputs) {
  for (size_t i = 0; i < results->count; ++i) {
    PartArray state = results->items[i];
    MlirStringRef name = partRef(state.name);
    if (!partConsume(&name, "state_"))
      continue;
    state.name = partFormat(arena, "initial_%s", name.data);
    PART_PUSH(arena, inputs, state);
  }
}

bool partRunEach(MlirOperation module, const PartRunOptions *options,
                 const char *path, PartArena *arena, PartArrays *outputs) {
  MlirLocation location = mlirOperationGetLocation(module);
  PartSamples samples;
  const char *error = partSamplesOpen(&samples, path);
  bool succeeded = !error || partError(location, "'%s': %s", path, error);
  PartArena arenas[2] = {0};
  PartArrays results = {0};
  for (size_t i = 0; succeeded && i < samples.count; ++i) {
    PartArena *own = &arenas[i % 2];
    PartArrays inputs = {0};
    partArenaRelease(own);
    passStatesOn(own, &results, &inputs);
    results = (PartArrays){0};
    error = partSamplesRead(&samples, i, own, &inputs);
    succeeded = !error && partRun(module, options, &inputs, own, &results);
    for (size_t j = 0; succeeded && !error && j < results.count; ++j) {
      if (!i)
        PART_PUSH(arena, outputs, (PartArray){0});
      if (!stack(arena, &results.items[j], i, samples.count,
                 &outputs->items[j]))
        error = partFormat(own,
                           "'%s' is %s, which does not stack with the others; "
                           "run that sample alone",
                           results.items[j].name,
                           partArrayShapeText(own, &results.items[j]));
    }
    if (error)
      succeeded = partError(location, "'%s': in %s, %s", path,
                            partSampleName(&samples, i, own), error);
  }
  partArenaRelease(&arenas[0]);
  partArenaRelease(&arenas[1]);
  partSamplesClose(&samples);
  return succeeded;
}

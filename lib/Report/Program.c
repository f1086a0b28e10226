// Plans the ExecuTorch program as writing it would, and sums it up.
#include "Attributes/Compiled.h"
#include "Bridge/Resources.h"
#include "Kernels/Libraries/Kernels.h"
#include "Pte/Pte.h"
#include "Report/Model.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Gather.h"

#include <math.h>

static int compareTensors(const void *left, const void *right) {
  const PartPeakTensor *a = left, *b = right;
  if (a->bytes != b->bytes)
    return a->bytes > b->bytes ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

static int compareKernels(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// By buffer: a name for those that no node makes.
static const char **nameBuffers(PartArena *arena, const PartMethod *method) {
  const char **names = PART_NEW(arena, const char *, method->buffers.count);
  for (size_t i = 0; i < method->steps.count; ++i) {
    const PartPteStep *step = method->steps.items[i];
    for (size_t j = 0; step->kind == PartStepDelegate && j < step->writes.count;
         ++j)
      if (step->writes.items[j]->buffer)
        names[step->writes.items[j]->buffer->index] =
            partFormat(arena, "result %zu of %.*s", j,
                       PART_SLICE(partSymbolName(step->delegate)));
  }
  for (size_t i = 0; i < method->inputs.count; ++i)
    if (method->inputs.items[i]->buffer)
      names[method->inputs.items[i]->buffer->index] =
          partFormat(arena, "input %zu", i);
  return names;
}

static void findPeak(PartArena *arena, const PartMethod *method,
                     PartMethodSummary *out) {
  const char **names = nameBuffers(arena, method);
  for (size_t i = 0; i < method->buffers.count; ++i) {
    const PartBuffer *buffer = method->buffers.items[i];
    if (buffer->owner != buffer || buffer->isCallers ||
        buffer->first > method->peakTime || buffer->last < method->peakTime)
      continue;
    PartOrigin origin = partOriginAt(buffer->origin);
    PartPeakTensor tensor = {origin.node, "", buffer->bytes, i};
    if (names[i] || !origin.node.length)
      tensor.name = partRef(names[i]        ? names[i]
                            : buffer->state ? "state"
                                            : "unnamed");
    if (origin.file.length)
      tensor.location =
          partFormat(arena, "%.*s:%u", PART_SLICE(origin.file), origin.line);
    PART_PUSH(arena, &out->peak, tensor);
  }
  PART_SORT(&out->peak, compareTensors);
}

static PartStepSummary summarizeStep(PartArena *arena,
                                     const PartPteStep *step) {
  PartStepSummary summary = {0};
  if (step->kind == PartStepKernel)
    summary.kernel = partCopy(arena, partRef(step->kernel));
  if (step->delegate.ptr)
    summary.function = partSymbolName(step->delegate);
  if (step->op.ptr)
    summary.location = mlirOperationGetLocation(step->op);
  return summary;
}

// Counts `bytes` only the first time that it meets `key`.
static double once(PartArena *arena, PartStringMap *seen, MlirStringRef key,
                   double bytes) {
  return partStringMapAt(arena, seen, key)->index++ ? 0 : bytes;
}

// XNNPACK frees its blob, packs its weights, and has one workspace for the
// tensors within all calls. Any other delegate is taken to keep its blob.
static void estimateMemory(const PartReport *report, const PartMethods *methods,
                           PartProgramSummary *program) {
  PartArena arena = {0};
  PartStringMap seen = {0};
  double held = 0, workspace = 0, packed = 0, cached = 0;
  for (size_t i = 0; i < methods->count; ++i) {
    const PartMethod *method = methods->items[i];
    held += (double)(method->arenaBytes + method->stateArenaBytes);
    for (size_t j = 0; j < method->values.count; ++j) {
      const PartConstant *contents = method->values.items[j]->contents;
      if (contents)
        held += once(&arena, &seen, PART_KEY(contents->bytes),
                     (double)partConstantBytes(contents));
    }
  }
  for (size_t i = 0; i < report->partitions.count; ++i) {
    const PartPartition *partition = &report->partitions.items[i];
    MlirOperation function = mlirBlockGetParentOperation(partition->body);
    MlirAttribute named = partGetAttribute(function, PART_ATTR_NAMED_DATA);
    PartEstimate estimate;
    if (!partEstimateAt(function, 0, &estimate) ||
        !partEquals(estimate.name, "packed_bytes") || !named.ptr ||
        !partHasNamedData(function)) {
      held += (double)partBlobOf(function).length;
      continue;
    }
    intptr_t count = mlirDictionaryAttrGetNumElements(named);
    *(count ? &packed : &held) += (double)estimate.value;
    for (intptr_t j = 0; j < count; ++j) {
      MlirNamedAttribute entry = mlirDictionaryAttrGetElement(named, j);
      cached += once(&arena, &seen, mlirIdentifierStr(entry.name),
                     (double)partResourceBytes(entry.attribute).length);
    }
    if (partEstimateAt(function, 1, &estimate))
      held += (double)estimate.value;
    workspace = fmax(workspace,
                     partition->peakBytes - (double)partition->constantBytes);
  }
  program->loadedBytes = held + workspace + packed;
  program->loadedBytesWithCache = held + workspace + cached;
  partArenaRelease(&arena);
}

static void addMethod(PartArena *arena, const PartMethod *method,
                      PartStringMap *isListed, PartProgramSummary *program) {
  PartMethodSummary summary = {partRef(partCopy(arena, method->name)),
                               method->arenaBytes + method->stateArenaBytes,
                               .lowerBoundBytes = method->peakBytes,
                               .stateArenaBytes = method->stateArenaBytes};
  for (size_t i = 0; i < method->inputs.count; ++i)
    if (method->inputs.items[i]->isChannelsLast)
      PART_PUSH(arena, &summary.channelsLastInputs, i);
  for (size_t i = 0; i < method->steps.count; ++i) {
    const PartPteStep *step = method->steps.items[i];
    if (partStepRuns(step))
      PART_PUSH(arena, &summary.steps, summarizeStep(arena, step));
    summary.delegateCalls += step->kind == PartStepDelegate;
    if (step->kind != PartStepKernel || !partStepRuns(step))
      continue;
    summary.kernelCalls += !step->isCheck;
    if (!partStringMapAt(arena, isListed, partRef(step->kernel))->index++)
      PART_PUSH(arena, &program->kernels,
                partCopy(arena, partRef(step->kernel)));
  }
  findPeak(arena, method, &summary);
  PART_PUSH(arena, &program->methods, summary);
}

static void findLibraries(PartArena *arena, PartProgramSummary *program) {
  PartNamedLists *libraries = &program->libraries;
  for (size_t i = 0; i < program->kernels.count; ++i) {
    const char *name = partKernelLibrary(program->kernels.items[i]);
    if (!name)
      continue;
    size_t at = 0;
    while (at < libraries->count &&
           strcmp(libraries->items[at].name, name) != 0)
      ++at;
    if (at == libraries->count)
      PART_PUSH(arena, libraries, (PartNamedList){.name = name});
    PART_PUSH(arena, &libraries->items[at].items, program->kernels.items[i]);
  }
}

static void findSharedStates(PartArena *arena, const PartPte *pte,
                             PartProgramSummary *program) {
  const PartStates *states = &pte->source.states;
  for (size_t i = 0; i < states->count; ++i) {
    const PartState *state = states->items[i];
    if (!partIsShared(state))
      continue;
    PartNamedList shared = {.name = partCopy(arena, state->name)};
    for (size_t k = 0; k < state->users.count; ++k)
      PART_PUSH(arena, &shared.items,
                partCopy(arena, partPteMethodName(pte, state->users.items[k])));
    PART_PUSH(arena, &program->sharedStates, shared);
  }
}

static const char *describeFailure(PartArena *arena,
                                   const PartPteFailure *failure) {
  MlirStringRef node = partOriginAt(failure->location).node;
  return node.length ? partFormat(arena, "node '%.*s': %s", PART_SLICE(node),
                                  failure->message)
                     : partCopy(arena, partRef(failure->message));
}

void partReportPlanProgram(PartReport *report, MlirOperation module) {
  if (!partGetAttribute(module, PART_ATTR_COMPILED).ptr ||
      !partNeedTorchDialect(module))
    return;
  PartArena *arena = &report->torch->arena;
  PartProgramSummary *program = PART_NEW(arena, PartProgramSummary, 1);
  PartOps entries = partHostFunctions(arena, module);
  PartStringMap isListed = {0};
  PartPte pte;
  partPteOpen(&pte, module, &entries);
  PartMethods methods = partPtePlan(&pte, &entries);
  for (size_t i = 0; i < methods.count; ++i)
    addMethod(arena, methods.items[i], &isListed, program);
  estimateMemory(report, &methods, program);
  if (pte.source.failure.message)
    program->failure = describeFailure(arena, &pte.source.failure);
  else
    findSharedStates(arena, &pte, program);
  partPteClose(&pte);
  if (!entries.count)
    program->failure = "the module has no public function";
  PART_SORT(&program->kernels, compareKernels);
  findLibraries(arena, program);
  report->program = program;
}

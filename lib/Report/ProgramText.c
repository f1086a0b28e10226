// The section of the text report that describes the ExecuTorch program.
#include "Attributes/Compiled.h"
#include "Report/Text.h"

#include <inttypes.h>

enum { MostPartitions = 12, MostPeakTensors = 6, MostStates = 6 };

static void showMethod(PartPage *page, const PartMethodSummary *method) {
  partParagraph(page, 2, 6,
                "%s: an arena of %" PRId64 " bytes (lower bound %" PRId64
                "); %zu kernel call%s, %zu delegate call%s",
                partSafeText(page, method->name), method->arenaBytes,
                method->lowerBoundBytes, method->kernelCalls,
                partPlural(method->kernelCalls), method->delegateCalls,
                partPlural(method->delegateCalls));
  if (method->stateArenaBytes)
    partParagraph(page, 4, 4,
                  "%" PRId64 " of those bytes are a second arena, for state.",
                  method->stateArenaBytes);
  for (size_t i = 0; i < method->channelsLastInputs.count; ++i)
    partParagraph(page, 4, 4,
                  "Input %zu must be channels-last, as its example was.",
                  method->channelsLastInputs.items[i]);
  if (method->peak.count)
    partParagraph(page, 4, 4, "Alive at the peak");
  for (size_t i = 0; i < method->peak.count && i < MostPeakTensors; ++i) {
    const PartPeakTensor *tensor = &method->peak.items[i];
    partParagraph(
        page, 4, 16, "%10s  %s%s%s", partBytesText(page, (double)tensor->bytes),
        partFitted(page, tensor->name, 40), *tensor->location ? ", " : "",
        partFitted(page, partRef(partShortPath(tensor->location)), 60));
  }
  partNoteRest(page, method->peak.count, MostPeakTensors);
}

// Returns whether the delegate needs scratch memory of its own.
static bool showCompiled(PartPage *page, MlirOperation function) {
  PartText text = {.arena = page->arena};
  bool hasScratch = false;
  PartEstimate estimate;
  for (intptr_t i = 0; partEstimateAt(function, i, &estimate); ++i) {
    partTextPrintf(&text, "%s%s %" PRId64, i ? ", " : "; estimated ",
                   partSafeText(page, estimate.name), estimate.value);
    hasScratch = hasScratch || partEquals(estimate.name, "scratch_bytes");
  }
  partParagraph(page, 2, 6, "%s: %s, a blob of %zu bytes%s",
                partSafeText(page, partSymbolName(function)),
                partSafeText(page, partDelegateOf(function)),
                partBlobOf(function).length, partTextRef(&text).data);
  return hasScratch;
}

static const char *joined(PartPage *page, const PartNames *names) {
  PartText text = {.arena = page->arena};
  for (size_t i = 0; i < names->count; ++i)
    partTextPrintf(&text, "%s%s", i ? ", " : "", names->items[i]);
  return text.length ? text.data : "none";
}

static void showSharedStates(PartPage *page, const PartNamedLists *states) {
  if (!states->count)
    return;
  partParagraph(
      page, 2, 2,
      "These methods share state, so give them the same arenas: construct "
      "Module with share_memory_arenas=true, or use Python's "
      "Runtime.load_program. Otherwise each keeps a copy of its own.");
  for (size_t i = 0; i < states->count && i < MostStates; ++i)
    partParagraph(page, 4, 6, "%s: %s", states->items[i].name,
                  joined(page, &states->items[i].items));
  partNoteRest(page, states->count, MostStates);
}

static void showKernels(PartPage *page, const PartProgramSummary *program) {
  PartNames libraries = {0};
  for (size_t i = 0; i < program->libraries.count; ++i) {
    const PartNamedList *library = &program->libraries.items[i];
    PART_PUSH(page->arena, &libraries,
              strcmp(library->name, "portable") == 0
                  ? library->name
                  : partFormat(page->arena, "%s (for %s)", library->name,
                               joined(page, &library->items)));
  }
  partParagraph(page, 2, 6, "Kernel libraries: %s", joined(page, &libraries));
  partParagraph(page, 2, 6, "Kernels to link: %s",
                joined(page, &program->kernels));
}

void partShowProgram(PartPage *page) {
  const PartReport *report = page->report;
  const PartProgramSummary *program = report->program;
  if (!program)
    return;
  partTextPrintf(&page->text, "\nExecuTorch program\n");
  if (program->failure)
    partParagraph(page, 2, 6, "There is none: %s", program->failure);
  PartNames constants = {0};
  for (size_t i = 0; i < program->methods.count; ++i) {
    const PartMethodSummary *method = &program->methods.items[i];
    if (method->arenaBytes || method->kernelCalls || method->delegateCalls)
      showMethod(page, method);
    else
      PART_PUSH(page->arena, &constants, partSafeText(page, method->name));
  }
  if (constants.count)
    partParagraph(page, 2, 6, "Methods that return constants: %s",
                  joined(page, &constants));
  showSharedStates(page, &program->sharedStates);
  size_t compiled = 0;
  bool hasScratch = false;
  for (size_t i = 0; i < report->partitions.count; ++i) {
    MlirOperation function =
        mlirBlockGetParentOperation(report->partitions.items[i].body);
    if (partIsCompiled(function) && compiled++ < MostPartitions)
      hasScratch |= showCompiled(page, function);
  }
  partNoteRest(page, compiled, MostPartitions);
  if (hasScratch)
    partParagraph(page, 2, 2, "The NPU's scratch is not part of the arena.");
  if (program->failure)
    return;
  const char *all = partBytesText(page, program->loadedBytes),
             *cached = partBytesText(page, program->loadedBytesWithCache);
  partParagraph(page, 2, 6, "Memory once loaded: about %s%s", all,
                strcmp(all, cached) == 0
                    ? ""
                    : partFormat(page->arena,
                                 ", or %s with XNNPACK's weight cache",
                                 cached));
  showKernels(page, program);
}

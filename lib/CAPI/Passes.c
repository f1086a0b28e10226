#include "CAPI/Passes.h"

#include "Backends/Targets.h"

extern const PartPassSpec partTagIoQuantPass, partReportPass,
    partLowerToTosaPass, partExportPartitionsPass, partDecomposePass,
    partPermuteFormatsPass, partMergeFormatsPass, partTagConstantsPass,
    partOutlinePass, partSetSizesPass, partChannelsLastIoPass, partCompilePass,
    partExportProgramPass, partLowerToKernelsPass, partPrintXnnpackPass,
    partStripQuantizedPass, partIntegerIoPass, partLanguageModelPass;

const PartPassSpec *partPassAt(size_t index) {
  static const PartPassSpec *const Others[] = {
      &partTagIoQuantPass,     &partReportPass,
      &partLowerToTosaPass,    &partCompilePass,
      &partExportProgramPass,  &partExportPartitionsPass,
      &partDecomposePass,      &partPermuteFormatsPass,
      &partMergeFormatsPass,   &partTagConstantsPass,
      &partOutlinePass,        &partSetSizesPass,
      &partChannelsLastIoPass, &partLowerToKernelsPass,
      &partPrintXnnpackPass,   &partStripQuantizedPass,
      &partIntegerIoPass,      &partLanguageModelPass,
  };
  size_t targets = 0;
  while (partTargetAt(targets))
    ++targets;
  if (index < targets)
    return partTargetAt(index)->pass;
  return index - targets < PART_COUNT(Others) ? Others[index - targets] : NULL;
}

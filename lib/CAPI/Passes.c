#include "CAPI/Passes.h"

#include "Backends/Backends.h"

extern const PartPassSpec partReportPass, partLowerToTosaPass,
    partExportPartitionsPass, partDecomposePass, partPermuteFormatsPass,
    partMergeFormatsPass, partTagConstantsPass, partOutlinePass;

const PartPassSpec *partPassAt(size_t index) {
  static const PartPassSpec *const Passes[] = {
      &partArmPass,          &partNeuropilotPass,     &partMpsPass,
      &partExecutorPass,     &partCustomPass,         &partTagIoQuantPass,
      &partReportPass,       &partLowerToTosaPass,    &partExportPartitionsPass,
      &partDecomposePass,    &partPermuteFormatsPass, &partMergeFormatsPass,
      &partTagConstantsPass, &partOutlinePass,
  };
  return index < PART_COUNT(Passes) ? Passes[index] : NULL;
}

#include "Passes/Passes.h"

#include "Backends/Passes.h"
#include "Partition/Passes.h"
#include "Report/Passes.h"
#include "TorchToTosa/Passes.h"
#include "Transforms/Passes.h"

const PartPassSpec *partPassAt(size_t index) {
  static const PartPassSpec *const *const Lists[] = {
      partBackendPasses, partReportPasses, partTosaPasses, partTransformPasses,
      partStepPasses};
  for (size_t i = 0; i < PART_COUNT(Lists); ++i)
    for (const PartPassSpec *const *pass = Lists[i]; *pass; ++pass)
      if (!index--)
        return *pass;
  return NULL;
}

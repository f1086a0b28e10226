// Describes what is known of a built-in backend after its partition pass.
#ifndef PART_BACKENDS_TARGETS_H
#define PART_BACKENDS_TARGETS_H

#include "Backends/Compile/Compiler.h"
#include "Bridge/Bridge.h"

typedef struct PartTarget {
  const char *backend; // as partitions name it; null if the user chooses
  const PartPassSpec *pass;
  bool lowersToTosa;
  const char *delegate; // its name in ExecuTorch's runtime, if it has only one
  // A target has at most one of these, and both emit an error on failure. The
  // first sets up the run of another program. The second stores blobs itself.
  bool (*chooseCompiler)(PartCompilerRun *run);
  bool (*compile)(MlirOperation module, const PartOps *partitions,
                  const char *delegate);
  const char *blobIdentifier; // from the fifth byte of what `compile` stores
} PartTarget;

// Returns the targets in the order of the help text, and null past the last.
const PartTarget *partTargetAt(size_t index);
// Never returns null: a backend that is not built in gets an empty target.
const PartTarget *partTargetOf(MlirOperation partition);

static inline const PartFormat *partMlirFormatOf(const PartTarget *target) {
  return target->lowersToTosa ? &partTosaMlirFormat : &partMlirFormat;
}

// Emits an error if the module lists a partition that it no longer holds.
PART_MUST_USE bool partHasAllPartitions(MlirOperation module);

// Warns that `pass` found no partition, unless a partition pass has run and
// taken nothing.
void partWarnOfNoPartitions(MlirOperation module, const char *pass);

#endif

// Modules that an earlier release compiled. The blobs that it made itself hold
// faults that only a device shows, so they are made again.
#ifndef PART_EXPORT_UPGRADE_H
#define PART_EXPORT_UPGRADE_H

#include "Support/IR.h"

bool partNeedsUpgrade(MlirOperation module);

// Compiles those partitions again, under the delegates' names that they had.
// Does nothing to any other module. On failure emits an error.
PART_MUST_USE bool partUpgradeCompiled(MlirOperation module);

// Records that `module` has been compiled by this release.
void partMarkCompiled(MlirOperation module);

#endif

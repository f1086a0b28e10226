// Upgrades modules that an earlier release compiled. The blobs which that
// release made itself have faults that only a device shows, so they are remade.
#ifndef PART_EXPORT_UPGRADE_H
#define PART_EXPORT_UPGRADE_H

#include "Support/IR.h"

bool partNeedsUpgrade(MlirOperation module);

// Compiles such a module's partitions again, and keeps their delegates' names.
// Does nothing to any other module. On failure it emits an error.
PART_MUST_USE bool partUpgradeCompiled(MlirOperation module);

// Records that `module` has been compiled by this release.
void partMarkCompiled(MlirOperation module);

#endif

// What is known of a built-in backend after its partition pass has run.
#ifndef PART_BACKENDS_TARGETS_H
#define PART_BACKENDS_TARGETS_H

#include "Bridge/Bridge.h"

typedef struct PartTarget {
  const char *backend; // as partitions name it; null if the user chooses
  const PartPassSpec *pass;
  bool lowersToTosa;
} PartTarget;

// In the order of the help text; null past the last.
const PartTarget *partTargetAt(size_t index);
// Never null: a backend that is not built in has a target with nothing set.
const PartTarget *partTargetOf(MlirOperation partition);

#endif

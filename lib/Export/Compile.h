#ifndef PART_EXPORT_COMPILE_H
#define PART_EXPORT_COMPILE_H

#include "Backends/Compile/Compiler.h"

// Gives a blob to each partition of `module` that has none. On failure it emits
// an error, and some partitions may already have their blobs.
PART_MUST_USE bool partCompilePartitions(MlirOperation module,
                                         const PartCompileSettings *settings);

#endif

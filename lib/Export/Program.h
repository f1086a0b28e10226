#ifndef PART_EXPORT_PROGRAM_H
#define PART_EXPORT_PROGRAM_H

#include "Support/IR.h"

// Passes to `write` the ExecuTorch program of `module`, whose partitions must
// be compiled. On failure it emits an error and writes nothing.
PART_MUST_USE bool partExportProgram(MlirOperation module,
                                     MlirStringCallback write, void *userData);

#endif

// --export-program.
#ifndef PART_EXPORT_PROGRAM_H
#define PART_EXPORT_PROGRAM_H

#include "Support/IR.h"

// Gives `write` the ExecuTorch program of `module`, whose partitions must be
// compiled. On failure emits an error, and has written nothing.
PART_MUST_USE bool partExportProgram(MlirOperation module,
                                     MlirStringCallback write, void *userData);

#endif

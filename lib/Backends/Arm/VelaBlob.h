// Packs Vela's raw output as ExecuTorch's EthosUBackend reads it.
#ifndef PART_BACKENDS_ARM_VELABLOB_H
#define PART_BACKENDS_ARM_VELABLOB_H

#include "Backends/Compile/Compiler.h"

// Stores the blob and Vela's estimates. Returns null or an error message.
const char *partCollectVelaBlob(const PartCompilerRun *run);

#endif

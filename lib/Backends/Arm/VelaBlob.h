// Packs Vela's raw output as ExecuTorch's EthosUBackend reads it.
#ifndef PART_BACKENDS_ARM_VELABLOB_H
#define PART_BACKENDS_ARM_VELABLOB_H

#include "Backends/Compile/Compiler.h"

// Also stores Vela's estimates. Returns null, or what is wrong.
const char *partCollectVelaBlob(const PartCompilerRun *run);

#endif

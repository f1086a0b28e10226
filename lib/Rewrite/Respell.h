// torch-mlir cannot lower a few Core ATen ops that rewrites lead to. Each has a
// twin that it can, and whose decomposition is that op again.
#ifndef PART_REWRITE_RESPELL_H
#define PART_REWRITE_RESPELL_H

#include "Torch/Dialect/Torch.h"

// Returns whether `root` holds none of these ops, and no other that torch-mlir
// does not define.
bool partIsInTorchMlirOps(PartTorch *torch, MlirOperation root);

// Replaces each of these ops under `root` by its twin.
void partSpellInTorchMlirOps(PartTorch *torch, MlirOperation root);

#endif

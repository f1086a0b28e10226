#ifndef PART_TORCH_SEMANTICS_ERASE_H
#define PART_TORCH_SEMANTICS_ERASE_H

#include "Torch/Dialect/Torch.h"

// Walks `ops` backwards; in it, users must come after what they use. Erases
// each unused op that `mayErase` accepts, and sets its item to null. `mayErase`
// is asked only about unused ops, and if it is null, all are accepted.
void partEraseUnused(PartOps *ops,
                     bool (*mayErase)(MlirOperation op, void *userData),
                     void *userData);

// Erases `op`, and the constants, lists and casts that only it used. It must
// have results, none of them used.
void partEraseWithOperands(PartTorch *torch, MlirOperation op);

// Returns whether `op` asserts of a tensor only what its type says.
bool partIsProvedByType(PartTorch *torch, MlirOperation op);

// Erases the torch and TOSA ops under `root` that have no effect and that
// nothing needs, with the shapes that are bound to them. `mayErase` is asked
// only about those, and may be null.
void partEraseDeadOps(PartTorch *torch, MlirOperation root,
                      bool (*mayErase)(MlirOperation op, void *userData),
                      void *userData);

#endif

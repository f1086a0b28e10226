// Erasing dead ops.
#ifndef PART_TORCH_SEMANTICS_ERASE_H
#define PART_TORCH_SEMANTICS_ERASE_H

#include "Torch/Dialect/Torch.h"

// Goes through `ops`, in which users come after what they use, from the last to
// the first. Erases each whose results are unused and that `mayErase`, and
// makes its item null. A null `mayErase` accepts every op. It is asked only
// about unused ops.
void partEraseUnused(PartOps *ops,
                     bool (*mayErase)(MlirOperation op, void *userData),
                     void *userData);

// Erases `op`, and the constants, lists and casts that only it used. It must
// have results, none of them used.
void partEraseWithOperands(PartTorch *torch, MlirOperation op);

// Erases the torch ops under `root` that have no effect and that nothing needs,
// with the shapes that are bound to them. `mayErase` is asked only about those.
void partEraseDeadOps(PartTorch *torch, MlirOperation root,
                      bool (*mayErase)(MlirOperation op, void *userData),
                      void *userData);

#endif

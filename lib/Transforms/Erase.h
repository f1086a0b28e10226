// Removes an op together with the constants and lists that only it used.
#ifndef PART_TRANSFORMS_ERASE_H
#define PART_TRANSFORMS_ERASE_H

#include "Torch/Dialect/Torch.h"

// `op` must have results, none of them used.
void partEraseWithGlue(PartTorch *torch, MlirOperation op);

#endif

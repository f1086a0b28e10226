// Reads a batch norm in evaluation mode as a factor and a term per channel.
#ifndef PART_TRANSFORMS_OPTIMIZE_FOLDNORMS_H
#define PART_TRANSFORMS_OPTIMIZE_FOLDNORMS_H

#include "Rewrite/Pieces/Rewrite.h"

#define PART_BATCH_NORMS                                                       \
  "aten.batch_norm.default aten._native_batch_norm_legit_no_training.default"

typedef struct PartChannelMap {
  int64_t count;
  double *factors, *terms; // in the arena of the PartTorch
} PartChannelMap;

// Reads the op of `r`. The rewrite fails unless the op's parameters are
// constants and only its first result is used.
PartChannelMap partReadBatchNorm(PartRewrite *r);

#endif

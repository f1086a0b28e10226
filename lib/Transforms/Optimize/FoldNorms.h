// A batch norm in evaluation, as a factor and a term for each channel.
#ifndef PART_TRANSFORMS_OPTIMIZE_FOLDNORMS_H
#define PART_TRANSFORMS_OPTIMIZE_FOLDNORMS_H

#include "Rewrite/Pieces/Rewrite.h"

#define PART_BATCH_NORMS                                                       \
  "aten.batch_norm.default aten._native_batch_norm_legit_no_training.default"

typedef struct PartChannelMap {
  int64_t count;
  double *factors, *terms; // in the arena of the PartTorch
} PartChannelMap;

// Of the op of `r`, which fails unless its parameters are constants and only
// its first result is used.
PartChannelMap partReadBatchNorm(PartRewrite *r);

#endif

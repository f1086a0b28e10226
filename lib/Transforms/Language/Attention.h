// Finds attention by what it computes, however the graph spells it.
#ifndef PART_TRANSFORMS_LANGUAGE_ATTENTION_H
#define PART_TRANSFORMS_LANGUAGE_ATTENTION_H

#include "Torch/Dialect/Torch.h"

// A mask is either bools, or floats that are added to the scores.
typedef struct PartMask {
  MlirValue value;      // null if there is none
  bool isNegated;       // true hides a key
  double fill;          // the score of a hidden key, for a mask of bools
  bool zeroesEmptyRows; // where a plain softmax would not
} PartMask;

// This stands for softmax(scale * query @ key.T + mask) @ value. Each operand
// is a stack of matrices, and one of the key's serves `group` of the query's.
typedef struct PartAttention {
  MlirOperation op; // that gives the result
  MlirValue query, key, value;
  int64_t heads, group; // the key's matrices, over the whole batch
  int64_t batch;        // how many runs of them have a mask of their own
  double scale;
  double cap; // if not zero, the scaled product goes through cap * tanh
  PartMask mask;
  const char *obstacle; // if not null, why only `op` and `value` are known
} PartAttention;

// Returns whether `op` gives the result of attention.
bool partReadAttention(PartTorch *torch, MlirOperation op, PartAttention *out);

// A cache is a tensor that earlier calls have filled.
typedef struct PartCache {
  MlirValue tensor;      // null if there is none
  MlirOperation permute; // that makes the keys or values of it, or null
  int dim;               // of the positions
} PartCache;

PartCache partCacheOf(PartTorch *torch, MlirValue keysOrValues);

// Returns how many matrices `tensor` holds, or PartDynamic.
int64_t partMatrixCount(PartTorch *torch, MlirValue tensor);
// Returns the operand of `op` if that is the same stack of matrices, perhaps in
// another dtype or with some repeated. Otherwise returns null.
MlirValue partSameMatrices(PartTorch *torch, MlirOperation op);

#endif

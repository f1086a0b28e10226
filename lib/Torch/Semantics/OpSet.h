// Sets of ops that users and backends name in any of the accepted spellings.
#ifndef PART_TORCH_SEMANTICS_OPSET_H
#define PART_TORCH_SEMANTICS_OPSET_H

#include "Torch/Dialect/Torch.h"

// Zeroed, it is empty. It lives in the arena of the PartTorch given to it.
typedef struct PartOpSet {
  PartStringMap names;
  PART_VECTOR(const char *) wildcards;
  PART_VECTOR(char) answers; // by kind of op
} PartOpSet;

// Add all entries before the first query.
void partOpSetAdd(PartTorch *torch, PartOpSet *set, MlirStringRef entry);
// Adds each of the space-separated `entries`.
void partOpSetAddAll(PartTorch *torch, PartOpSet *set, const char *entries);
// Adds a file's entries: one a line, with `#` comments. On failure emits an
// error, at `location` if the file cannot be read.
PART_MUST_USE bool partOpSetAddFile(PartTorch *torch, PartOpSet *set,
                                    const char *path, MlirLocation location);

bool partOpSetHas(PartTorch *torch, PartOpSet *set, const PartOpInfo *op);

// For the `.Scalar` overload of add, sub, mul or div, which is how torch-mlir
// writes a number operand: the `.Tensor` overload. Otherwise null.
const char *partTensorOverload(const char *key);

#endif

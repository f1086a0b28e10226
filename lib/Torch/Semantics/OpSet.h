// Sets of ops that users and backends name in any of the accepted spellings.
#ifndef PART_TORCH_SEMANTICS_OPSET_H
#define PART_TORCH_SEMANTICS_OPSET_H

#include "Torch/Dialect/Torch.h"

typedef struct PartOpEntry {
  MlirStringRef text;
  MlirLocation location;
} PartOpEntry;

// Zeroed, it is empty. It lives in the arena of the PartTorch given to it.
typedef struct PartOpSet {
  PartStringMap names;
  PART_VECTOR(const char *) wildcards;
  PART_VECTOR(char) answers;        // by kind of op
  PART_VECTOR(PartOpEntry) written; // by the user
} PartOpSet;

// Add all entries before the first query.
void partOpSetAdd(PartTorch *torch, PartOpSet *set, MlirStringRef entry);
// The same for one that the user wrote at `location`.
void partOpSetAddWritten(PartTorch *torch, PartOpSet *set, MlirStringRef entry,
                         MlirLocation location);
// Adds each of the space-separated `entries`.
void partOpSetAddAll(PartTorch *torch, PartOpSet *set, const char *entries);
// Adds a file's entries: one a line, with `#` comments. On failure emits an
// error, at `location` if the file cannot be read. Warns if it has none.
PART_MUST_USE bool partOpSetAddFile(PartTorch *torch, PartOpSet *set,
                                    const char *path, MlirLocation location);

bool partOpSetHas(PartTorch *torch, PartOpSet *set, const PartOpInfo *op);

// Warns of each written entry that seems to be a mistake, with the nearest
// name. An op that `module` merely lacks is none, as a list describes a
// backend.
void partOpSetWarnOfMistakes(PartTorch *torch, PartOpSet *set,
                             MlirOperation module);

// For the `.Scalar` overload of add, sub, mul or div, which is how torch-mlir
// writes a number operand: the `.Tensor` overload. Otherwise null.
const char *partTensorOverload(const char *key);

#endif

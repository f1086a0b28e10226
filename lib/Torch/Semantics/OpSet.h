// Users and backends name the ops of a set in any of the accepted spellings.
#ifndef PART_TORCH_SEMANTICS_OPSET_H
#define PART_TORCH_SEMANTICS_OPSET_H

#include "Torch/Dialect/Torch.h"

typedef struct PartOpEntry {
  MlirStringRef text;
  MlirLocation location;
} PartOpEntry;

// A zeroed set is empty. It lives in the arena of the PartTorch given to it.
typedef struct PartOpSet {
  PartStringMap names;
  PART_VECTOR(const char *) wildcards;
  PART_VECTOR(char) answers;        // by kind of op
  PART_VECTOR(PartOpEntry) written; // by the user
} PartOpSet;

// Add all entries before the first query.
void partOpSetAdd(PartTorch *torch, PartOpSet *set, MlirStringRef entry);
// Adds an entry that the user wrote at `location`.
void partOpSetAddWritten(PartTorch *torch, PartOpSet *set, MlirStringRef entry,
                         MlirLocation location);
// Adds each of the space-separated `entries`.
void partOpSetAddAll(PartTorch *torch, PartOpSet *set, const char *entries);
// Adds a file's entries, one per line, with `#` comments, and warns if it has
// none. On failure emits an error, at `location` if the file cannot be read.
PART_MUST_USE bool partOpSetAddFile(PartTorch *torch, PartOpSet *set,
                                    const char *path, MlirLocation location);

bool partOpSetHas(PartTorch *torch, PartOpSet *set, const PartOpInfo *op);

// Warns of each written entry that looks wrong, and suggests the nearest name.
// A list describes a backend, so it may name ops that `module` lacks.
void partOpSetWarnOfMistakes(PartTorch *torch, PartOpSet *set,
                             MlirOperation module);

// Returns the `.Tensor` overload for the `.Scalar` one of add, sub, mul or div,
// which torch-mlir writes for a number operand. Returns null for other keys.
const char *partTensorOverload(const char *key);

#endif

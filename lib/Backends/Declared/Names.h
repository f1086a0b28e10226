// Checks the names in a target file against PyTorch's schemas, MLIR's dialects
// and the module's own ops.
#ifndef PART_BACKENDS_DECLARED_NAMES_H
#define PART_BACKENDS_DECLARED_NAMES_H

#include "Torch/Semantics/OpSet.h"

typedef struct PartKnownOp {
  const char *name;
  const PartSchema *schema; // or null
  MlirOperation sample;     // or null
} PartKnownOp;
typedef PART_VECTOR(PartKnownOp) PartKnownOps;

// A catalogue lives in the arena of `torch`.
typedef struct PartCatalogue {
  PartTorch *torch;
  PartKnownOps ops;
  PartStringMap spaces; // whether all ops of a namespace are known
  PartStringMap families;
} PartCatalogue;

// A family holds the ops that one entry of a file stands for.
typedef struct PartOpFamily {
  const char *text;
  PartKnownOps ops;      // empty if nothing is known of it
  PartStringMap isNamed; // the arguments of any of them
  PART_VECTOR(MlirStringRef) arguments;
} PartOpFamily;

PartCatalogue partCatalogueCreate(PartTorch *torch, MlirOperation module);

// Emits an error and returns null if no op can have this name. Warns if it can
// only be a custom op and is not in the module.
PartOpFamily *partFindFamily(PartCatalogue *catalogue, const char *text,
                             MlirLocation location);
// An entry with no overload stands for all of them.
void partAddFamily(PartTorch *torch, PartOpSet *set,
                   const PartOpFamily *family);
// Emits an error unless some op of the family has an argument of this name.
PART_MUST_USE bool partCheckArgumentName(PartTorch *torch, PartOpFamily *family,
                                         MlirStringRef name,
                                         MlirLocation location);

#endif

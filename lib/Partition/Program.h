// Lists a module's functions, and the calls between them.
#ifndef PART_PARTITION_PROGRAM_H
#define PART_PARTITION_PROGRAM_H

#include "Attributes/Attributes.h"
#include "Torch/Dialect/Torch.h"

typedef struct PartFunction PartFunction;
typedef PART_VECTOR(PartFunction *) PartFunctions;

struct PartFunction {
  MlirOperation op;
  size_t index;                   // in the program's list
  PartFunctions callers, callees; // one entry for each call
  bool isPartition;
  bool isPrivate;
  bool isQuantized; // it has a q or a dq, or another op of their family
  bool hasTags;     // one of its ops has a part.tag
  bool hasEffects;  // its callees' included; known only if it has callers
};

// Describes the functions as they were when it was created, those of nested
// modules included. It lives in the arena of `torch`.
typedef struct PartProgram {
  PartTorch *torch;
  MlirOperation module;
  PartFunctions functions;
  PartPointerMap functionsBySymbol; // to a map from their module
  PartPointerMap mutatedLists;
  size_t nodeCount; // near enough to make room by
} PartProgram;

PartProgram partProgramCreate(PartTorch *torch, MlirOperation module);

// Tells whether the function can run other than by a call within the module.
static inline bool partIsEntryPoint(const PartFunction *function) {
  return !function->isPrivate || !function->callers.count;
}

// Returns null unless `op` is a `func.call` of one of the program's functions.
PartFunction *partCallee(const PartProgram *program, MlirOperation op);

// Returns partOpRole, corrected for what only the op's neighbours can tell.
PartRole partRoleIn(const PartProgram *program, MlirOperation op);

// Returns whether ops of this role are copied to each place that uses them.
static inline bool partIsCopied(PartRole role) {
  return role == PartRoleConstant || role == PartRoleFollowsUsers;
}

// Returns whether `op` has regions that a user would see as ops of their own.
// The body of a named linalg op does not count, as it only defines the op.
bool partHoldsOps(MlirOperation op);
// Appends the ops nested in `root` that a user would see, in the text's order.
void partCollectVisibleOps(PartArena *arena, MlirOperation root, PartOps *ops);

// Returns the loop whose first test `call` makes, or null. They stay together.
MlirOperation partLoopTestedBy(MlirOperation call);

// Returns whether `op` itself, or what it calls, may have a side effect.
bool partHasEffects(const PartProgram *program, MlirOperation op);

#endif

// Models the memory that a group of ops needs as it runs in its block's order.
//
// Constants are alive throughout. An argument is alive from the start to its
// last use, and a result from its op to the end. A value that stays inside a
// unit is never stored: its op is folded into the steps that read it.
#ifndef PART_PARTITION_MEMORY_H
#define PART_PARTITION_MEMORY_H

#include "Partition/Order.h"

// Set the fields down to `isLowered`, and zero the rest.
typedef struct PartMemoryModel {
  const PartProgram *program;
  const PartGraph *graph;
  PartArena *arena;
  const PartIndex *groupOf;     // by vertex, or PART_NO_INDEX
  const PartPointerMap *bounds; // the largest sizes of dynamic tensors
  PartPointerMap isConstant;    // values from outside that count as such
  bool seesBrackets;
  bool isLowered; // so the ops of one node are a unit

  bool *isFolded; // by vertex
  PartPointerMap escapes;
  PartIndex *visits, visitCount;
} PartMemoryModel;

void partMemoryModelPrepare(PartMemoryModel *model);

// Bytes are doubles, as sums of sizes from a file could overflow an integer.
typedef struct PartLiveTensor {
  double bytes;
  PartIndex first, last; // the steps that use it
  bool isMade;           // by its first step
  bool isConstant, escapes;
} PartLiveTensor;

typedef struct PartMemoryStep {
  PartIndex vertex;
  PartIndex endOfUses;       // in `uses`, where the next step's start
  double scratch, constants; // all that its regions and callees hold
  bool isDynamic;            // a size with no bound counted as zero
} PartMemoryStep;

typedef struct PartLiveness {
  PART_VECTOR(PartMemoryStep) steps;
  PART_VECTOR(PartLiveTensor) tensors;
  PartIndices uses; // the tensors that each step reads or makes, each once
  double constants, peak; // `peak` includes `constants`
  double *alive;          // by step, without constants
} PartLiveness;

// `members` lists one group's vertices in order. The result lives in `arena`.
PartLiveness partFindLiveness(PartMemoryModel *model, PartArena *arena,
                              const PartIndices *members);

static inline PartIndex partFirstUse(const PartLiveness *liveness,
                                     size_t step) {
  return step ? liveness->steps.items[step - 1].endOfUses : 0;
}

// Returns the vertex that a user would name for a step, rather than a unit's q.
PartIndex partLeadOfStep(const PartMemoryModel *model, PartIndex vertex);

#endif

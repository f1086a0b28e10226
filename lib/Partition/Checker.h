// Whether a backend takes an op, with all that the op holds or calls.
#ifndef PART_PARTITION_CHECKER_H
#define PART_PARTITION_CHECKER_H

#include "Partition/Skips.h"
#include "Partition/Tags.h"
#include "Torch/Semantics/Quantized.h"

// A unit, and what the backend said of it.
typedef struct PartCheckedUnit {
  MlirOperation op;
  bool isAccepted, isDeclared;
  PartRefusal refusal;
} PartCheckedUnit;

typedef struct PartFunctionState {
  bool isWhole;   // a partition could take a call of it
  bool isOpened;  // its blocks are partitioned on their own
  bool isClaimed; // a partition calls it, so it must stay as it is
} PartFunctionState;

// Set the first four fields and zero the rest. It uses the arena of the
// program.
typedef struct PartChecker {
  const PartProgram *program;
  const PartJob *job;
  const PartTagTable *table;
  PartSkips *skips;
  PartPointerMap units;           // by member
  PartPointerMap isKnownAccepted; // saves asking the backend twice
  PartPointerMap betterReasons;   // for a composite op: why its pieces failed
  PartPointerMap bounds;          // of dynamic tensors, if there is a budget
  PartFunctionState *functions;   // by index
} PartChecker;

static inline bool partHasBrackets(const PartChecker *checker,
                                   const PartFunction *function) {
  return checker->job->backend.acceptsUnit && function->isQuantized;
}

static inline bool partHasUnits(const PartChecker *checker,
                                const PartFunction *function) {
  return checker->job->backend.fuse || partHasBrackets(checker, function);
}

// Checks `op` as if it were in no unit and held nothing.
bool partCheckAlone(PartChecker *checker, MlirOperation op,
                    PartRefusal *refusal);

// Finds the unit around `op`, or that it is fused into, and checks it. Without
// one, `out` has no members, and there is no refusal.
bool partCheckUnit(PartChecker *checker, MlirOperation op, PartUnit *out,
                   PartRefusal *refusal);
// Notes the units of `function`, and gives `part.fused` to each op of a
// declared one whose results stay inside it.
void partFindUnits(PartChecker *checker, MlirOperation function);

// Call this once the ops have stopped changing, and before all that follows.
void partCheckerPrepare(PartChecker *checker);

// Null if `op` is in no unit.
const PartCheckedUnit *partUnitOf(const PartChecker *checker, MlirOperation op);

// Checks any op that is not glue. Only a node gets a refusal with a message.
bool partCheckOp(PartChecker *checker, MlirOperation op, PartRole role,
                 PartRefusal *refusal);

// Whether an accepted op, or anything in it, does any work.
bool partCheckerComputes(const PartChecker *checker, MlirOperation op);

// From now on, no partition takes a call that leads to `function`.
void partCheckerOpen(PartChecker *checker, PartFunction *function);
// Marks the functions that `op`, which is in a partition, leads to.
void partCheckerClaimCallees(PartChecker *checker, MlirOperation op);

#endif

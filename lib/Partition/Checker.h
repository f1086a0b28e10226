// Checks whether a backend takes an op, with all that the op holds or calls.
#ifndef PART_PARTITION_CHECKER_H
#define PART_PARTITION_CHECKER_H

#include "Partition/Skips.h"
#include "Partition/Tags.h"
#include "Torch/Semantics/Quantized.h"

// Holds the backend's verdict on a unit, a set of ops that run as one.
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

// Set the first four fields and zero the rest. It uses the program's arena.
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
  PartDecisions decisions;
} PartChecker;

// Records what happens to `op`, if the job explains its decisions.
void partExplain(PartChecker *checker, MlirOperation op, const char *fate);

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

// Finds and checks the unit that surrounds `op`, or that `op` is fused into. If
// there is none, `out` has no members and no refusal is recorded.
bool partCheckUnit(PartChecker *checker, MlirOperation op, PartUnit *out,
                   PartRefusal *refusal);
// Records the units of `function`. In a unit that the backend declared, it
// marks with `part.fused` each op whose results stay inside the unit.
void partFindUnits(PartChecker *checker, MlirOperation function);

// Call this once the ops have stopped changing, before any function below.
void partCheckerPrepare(PartChecker *checker);

// Returns null if `op` is in no unit.
const PartCheckedUnit *partUnitOf(const PartChecker *checker, MlirOperation op);

// Checks any op that is not glue. Only a node gets a refusal with a message.
bool partCheckOp(PartChecker *checker, MlirOperation op, PartRole role,
                 PartRefusal *refusal);

// Returns whether an accepted op, or anything in it, does any work.
bool partCheckerComputes(const PartChecker *checker, MlirOperation op);

// From now on, no partition takes a call that leads to `function`.
void partCheckerOpen(PartChecker *checker, PartFunction *function);
// Marks as claimed the functions reached from `op`, which is in a partition.
void partCheckerClaimCallees(PartChecker *checker, MlirOperation op);

#endif

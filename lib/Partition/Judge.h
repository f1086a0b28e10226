// Whether a backend takes an op, with all that the op holds or calls.
#ifndef PART_PARTITION_JUDGE_H
#define PART_PARTITION_JUDGE_H

#include "Partition/Skips.h"
#include "Partition/Tags.h"
#include "Torch/Semantics/Quantized.h"

// A `dq, op, q` bracket, and what the backend said of it.
typedef struct PartJudgedUnit {
  MlirOperation op;
  bool isAccepted;
  PartRefusal refusal;
} PartJudgedUnit;

typedef struct PartFunctionState {
  bool isWhole;   // a partition could take a call of it
  bool isOpened;  // its blocks are partitioned on their own
  bool isClaimed; // a partition calls it, so it must stay as it is
} PartFunctionState;

// Set the first four fields and zero the rest. It uses the arena of the
// program.
typedef struct PartJudge {
  const PartProgram *program;
  const PartJob *job;
  const PartTagTable *table;
  PartSkips *skips;
  PartPointerMap units;           // by member
  PartPointerMap isKnownAccepted; // saves asking the backend twice
  PartPointerMap betterReasons;   // for a composite op: why its pieces failed
  PartFunctionState *functions;   // by index
} PartJudge;

// Judges `op` as if it were in no bracket and held nothing.
bool partJudgeAlone(PartJudge *judge, MlirOperation op, PartRefusal *refusal);
// Finds the bracket around `op` and judges it. Without one, `out` has no
// members, and there is no refusal.
bool partJudgeUnit(PartJudge *judge, MlirOperation op, PartUnit *out,
                   PartRefusal *refusal);

// Call this once the ops have stopped changing, and before all that follows.
void partJudgePrepare(PartJudge *judge);

// Null if `op` is in no bracket.
const PartJudgedUnit *partUnitOf(const PartJudge *judge, MlirOperation op);

// Judges any op that is not glue. Only a node gets a refusal with a message.
bool partJudgeOp(PartJudge *judge, MlirOperation op, PartRole role,
                 PartRefusal *refusal);

// Whether an accepted op, or anything in it, does any work.
bool partJudgeComputes(const PartJudge *judge, MlirOperation op);

// From now on, no partition takes a call that leads to `function`.
void partJudgeOpen(PartJudge *judge, PartFunction *function);
// Marks the functions that `op`, which is in a partition, leads to.
void partJudgeClaimCallees(PartJudge *judge, MlirOperation op);

#endif

// A declared backend is described by a target file or a list of op names, and
// has no code of its own. docs/target-files.md has the format.
#ifndef PART_BACKENDS_DECLARED_TARGET_H
#define PART_BACKENDS_DECLARED_TARGET_H

#include "Backends/Declared/Condition.h"
#include "Bridge/Bridge.h"
#include "Partition/Job.h"
#include "Torch/Semantics/OpSet.h"

typedef enum PartBrackets {
  PartBracketsNone,     // q and dq are ops like any other
  PartBracketsTogether, // likewise, but a bracket moves as one
  PartBracketsInteger,  // a bracket is one integer op
} PartBrackets;

typedef struct PartLimits {
  unsigned dtypes; // a set; empty for any
  int64_t maxRank; // zero for any
  bool needsStaticShapes;
} PartLimits;

// A chain lists ops that may follow another op, each straight after the last.
typedef PART_VECTOR(PartOpSet) PartChain;

typedef struct PartDeclaredRow {
  PartOpSet ops;
  PartLimits limits;
  PART_VECTOR(PartCondition) conditions;
  PART_VECTOR(PartChain) fusions;
} PartDeclaredRow;

// A target lives in the arena of `torch`. Zero the rest before reading into it.
typedef struct PartDeclared {
  PartTorch *torch;
  const char *name;
  const char *title; // completes "the op is not in ..."
  PART_VECTOR(PartDeclaredRow *) rows;
  PartOpSet fusedOps; // of all rows
  PartLimits limits;  // unless a row has its own
  PartBrackets brackets;
  PartStrings pureOps, constantOps; // patterns
  int64_t memory;                   // zero for no budget
  bool passesOnlyTensors, optimizes, hasFusions;
  // If this is set, an op that it refuses is refused whatever the rows say.
  bool (*allows)(PartTorch *torch, MlirOperation op, PartRefusal *refusal);
} PartDeclared;

// Each of these three readers emits one error on failure.

// Reads what a pass's options give: `target-file`, or else `ops` and
// `ops-file`. `module` is what the target is for, and tells of custom ops.
PART_MUST_USE bool partReadDeclared(PartDeclared *target, MlirOperation module,
                                    const PartOptions *options);
PART_MUST_USE bool partReadTargetFile(PartDeclared *target, const char *path,
                                      MlirOperation module);
// Reads the text of a built-in file, without checking the names in it.
PART_MUST_USE bool partReadTargetText(PartDeclared *target, const char *title,
                                      MlirStringRef text);

// Returns a job without the shared options. `target` must outlive the job.
PartJob partDeclaredJob(PartDeclared *target);

// This is the boundary check for a runtime that passes nothing but tensors.
bool partRefuseUnlessTensor(PartTorch *torch, MlirValue value, bool leaves,
                            PartRefusal *refusal);

#endif

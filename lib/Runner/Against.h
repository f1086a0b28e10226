// Finds the nodes at which a lowered module parts from its model.
//
// Both are run with every node's value as a result. Then the model is run
// again, with each node reading what the lowered nodes before it gave. What
// still differs is the node's own error, and the rest it inherits.
#ifndef PART_RUNNER_AGAINST_H
#define PART_RUNNER_AGAINST_H

#include "Runner/Compare.h"
#include "Runner/Run.h"

typedef struct PartAgainst {
  MlirOperation lowered, model;
  PartRunOptions run;
  PartTolerance tolerance;
  const PartArrays *inputs;
  bool *isRunningModel; // kept up to date, for whoever prints an error
} PartAgainst;

// Appends its findings to `report`, and sets whether no node's own error is
// past its limit. On failure emits an error.
PART_MUST_USE bool partRunAgainst(const PartAgainst *job, PartText *report,
                                  bool *outAgrees);

#endif

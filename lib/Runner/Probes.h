// A copy of a function that also gives the values of its nodes.
#ifndef PART_RUNNER_PROBES_H
#define PART_RUNNER_PROBES_H

#include "Runner/Run.h"

typedef struct PartProbe {
  MlirValue value;
  MlirOperation op; // that a user would name for it; null for an output
  PartOps makers;   // `op`, and what follows it in its bracket
  double step;      // of its integers, in the value's own units; or zero
  double scale;     // what that step stands for
  size_t output;    // its place among the results
} PartProbe;

// It lives in the arena of `torch`.
typedef struct PartProbed {
  PartTorch *torch;
  MlirOperation module, function;
  PART_VECTOR(PartProbe) probes; // in execution order, and the outputs last
  size_t inputCount;
} PartProbed;

// Probes each tensor that depends on an input and that a node hands to another.
// With `joinsBrackets`, a bracket is one node. The caller destroys
// `out->module`, also after an error.
PART_MUST_USE bool partProbe(PartTorch *torch, MlirOperation module,
                             const char *function, bool joinsBrackets,
                             PartProbed *out);

// Gives an array for each probe, in `arena`, or null after an error. If
// `forced` is not null, each of its arrays that has data is what later nodes
// read in the place of that probe. `outStates` gets the buffers and the written
// inputs, as the call leaves them.
const PartArray *partRunProbed(const PartProbed *probed,
                               const PartRunOptions *options,
                               const PartArrays *inputs,
                               const PartArray *forced, PartArena *arena,
                               PartArrays *outStates);

// The node's name, or else its line and column, which lowering keeps too.
MlirStringRef partProbeKey(PartArena *arena, MlirOperation op);

#endif

// Reads and writes `part.accuracy`, which records what quantizing cost a
// module.
#ifndef PART_ATTRIBUTES_ACCURACY_H
#define PART_ATTRIBUTES_ACCURACY_H

#include "Support/IR.h"

// One row stands for an output, a step of the recipe or a layer. The texts are
// never null, and the fields that a kind does not use are empty or zero.
typedef struct PartAccuracyRow {
  const char *name;  // of an output's method, of a step, or of a layer's node
  const char *state; // "kept" or "undone", or a layer's precision
  const char *op, *module;
  const char *raisedTo; // the next precision that a layer could have
  double decibels;      // an output's SQNR; what a step gains, or raising would
  double share;         // of the error, which a layer causes
  double count;         // an output's index; a layer's multiply-accumulates
  double bytes;         // that raising a layer would add to its tensors
} PartAccuracyRow;
typedef PART_VECTOR(PartAccuracyRow) PartAccuracyRows;

typedef struct PartAccuracyRecord {
  const char *backend, *scheme;
  double minSqnr, samples, setAside;
  double tensors, wideTensors; // that are rounded statically, and to int16
  PartAccuracyRows outputs, steps, layers;
} PartAccuracyRecord;

void partAccuracyWrite(PartArena *arena, const PartAccuracyRecord *record,
                       MlirOperation module);
// Returns null if the module has none. What is not well formed reads as empty.
const PartAccuracyRecord *partAccuracyRead(PartArena *arena,
                                           MlirOperation module);

#endif

// Works out ATen ops on constants, as PyTorch would.
#ifndef PART_TRANSFORMS_OPTIMIZE_EVALUATE_H
#define PART_TRANSFORMS_OPTIMIZE_EVALUATE_H

#include "Torch/Semantics/Constants.h"

// Set `torch`, zero the rest, and release `arena` afterwards.
typedef struct PartCalculator {
  PartTorch *torch;
  PartArena arena;
  PartPointerMap values;
  double steps; // so far; past a bound, nothing more is worked out
} PartCalculator;

// Whether there is a rule for this kind of op, or perhaps for its pieces.
bool partMayEvaluate(PartTorch *torch, MlirOperation op);
// Works out `op` from literals and from what was worked out before. Declines
// what would overflow, grow much or undo a weight's quantization.
bool partEvaluate(PartCalculator *evaluator, MlirOperation op);
// Null unless `value` is a constant tensor or number, or was worked out.
const PartConstant *partValueOf(PartCalculator *evaluator, MlirValue value);

#endif

#ifndef PART_PARTITION_WORK_H
#define PART_PARTITION_WORK_H

#include "Torch/Ops/Table.h"

// Counts the multiply-accumulates of a convolution, a contraction, attention or
// a recurrent layer, in the torch, tosa or linalg dialect. Any other op has
// zero. A size that is not known counts as one.
double partMultiplyAccumulates(PartTorch *torch, MlirOperation op);

// Returns that count, or else the number of elements that the op computes.
double partWork(PartTorch *torch, MlirOperation op);

// Works like partWork, but each dynamic size of the result counts as 32. With
// `countsMoves`, an op that only moves data has the work of its result.
double partLikelyWork(PartTorch *torch, MlirOperation op, bool countsMoves);

#endif

// How much an op computes.
#ifndef PART_PARTITION_WORK_H
#define PART_PARTITION_WORK_H

#include "Torch/Ops/Table.h"

// The multiply-accumulates of a convolution, a contraction, attention or a
// recurrent layer, in the torch, tosa or linalg dialect; zero for any other op.
// A size that is not known counts as one.
double partMultiplyAccumulates(PartTorch *torch, MlirOperation op);

// Those, or else the number of elements that the op computes.
double partWork(PartTorch *torch, MlirOperation op);

#endif

// Keeps the NaNs of an op whose result the model tests for them. Which kernels
// lose a NaN depends on the CPU: any that clamps may.
#ifndef PART_XNNPACK_ROWS_NANS_H
#define PART_XNNPACK_ROWS_NANS_H

#include "Xnnpack/Rows/Rows.h"

// Lowers the op at hand by `row`, and defines its results. A trial refuses an
// op for which that cannot be done.
void partXnnLowerKeepingNans(PartXnn *x, const PartXnnRow *row);

#endif

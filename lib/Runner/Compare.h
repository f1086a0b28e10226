// Comparing the arrays that a run gave with those that were expected.
#ifndef PART_RUNNER_COMPARE_H
#define PART_RUNNER_COMPARE_H

#include "Arrays/Array.h"

// An element may be off by the larger of the two.
typedef struct PartTolerance {
  // A share of the array's largest finite expected value, for floats only. If
  // negative: 1e-2 for 16-bit floats, and 1e-4 for the others.
  double relative;
  double absolute;
} PartTolerance;

#define PART_HALF_TOLERANCE 1e-2

// Infinite unless an infinity or a NaN is matched by the same.
long double partDistance(long double got, long double want);
// How far an element may be from that of `want`.
long double partErrorLimit(const PartArray *want, PartTolerance tolerance);

// Appends a line to `report` for each output or state of either side, and
// returns whether all agree. A state that is not expected is not compared.
bool partCompareArrays(const PartArrays *got, const PartArrays *expected,
                       PartTolerance tolerance, PartText *report);

#endif

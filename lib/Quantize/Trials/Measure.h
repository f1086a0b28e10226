// Measures the quantized model on the calls that were set aside. A function
// that returns false has emitted an error.
#ifndef PART_QUANTIZE_TRIALS_MEASURE_H
#define PART_QUANTIZE_TRIALS_MEASURE_H

#include "Quantize/Trials/Run.h"

// Both sums have an item for each output of each method.
typedef struct PartAccuracy {
  double *signals, *errors;
  double least;   // the SQNR of the worst output, in dB
  double typical; // the mean of that over every other call, each taken alone
} PartAccuracy;

// An exact output gets PartExactSqnr.
enum { PartExactSqnr = 200 };
double partSqnr(double signal, double error);

// Measures the model as it stands. The arrays live in the arena of the torch.
// If `isQuick`, only `typical` is of use.
PART_MUST_USE bool partMeasure(PartQuantizer *q, bool isQuick,
                               PartAccuracy *out);

// Sets the `error` of each site that is used, by rounding only there, on at
// most `calls` calls of each method. If there are more sites than `trials`,
// then neighbours are rounded together and share the error by their `noise`.
PART_MUST_USE bool partRankSites(PartQuantizer *q, size_t trials, size_t calls);

#endif

// Finds the scheme, the steps and the precisions that meet the request.
#ifndef PART_QUANTIZE_SEARCH_H
#define PART_QUANTIZE_SEARCH_H

#include "Quantize/Trials/Measure.h"

typedef struct PartSearchResult {
  PartAccuracy accuracy; // without arrays if there are no samples
  bool wasTried[PartStepCount];
  double gains[PartStepCount]; // in dB; a step that lost was undone
} PartSearchResult;

// Leaves the quantizer ready to write, with the `error` of each site as it then
// stands. On failure emits an error.
PART_MUST_USE bool partSearch(PartQuantizer *q, PartSearchResult *out);

// Records the result in the module. If it misses the accuracy that was asked
// for, this emits a warning, or an error and then returns false.
PART_MUST_USE bool partSummarize(PartQuantizer *q,
                                 const PartSearchResult *result);

#endif

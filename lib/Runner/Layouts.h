// Reading an array that a lowering has transposed, reshaped or narrowed as the
// model's own. The IR does not say how, so the numbers do.
#ifndef PART_RUNNER_LAYOUTS_H
#define PART_RUNNER_LAYOUTS_H

#include "Arrays/Array.h"

enum { PartMostPermutedDims = 6 };

// `source` holds the model's dimensions, less those of size 1, in `order`.
typedef struct PartPairing {
  const PartArray *source; // null if there is none
  int order[PartMostPermutedDims];
  bool isShifted;      // a uint8 is held as an int8, less 128
  double error;        // the mean, over a sample of the elements
  double misfit;       // one less the size of the correlation
  MlirOperation maker; // for the caller: the node that `source` is named after
} PartPairing;

// Makes `best` the layout of `source` that is nearest to `want`, if there is
// one, and it is clearly nearer than `best`. Returns whether it did.
bool partTryLayouts(const PartArray *source, const PartArray *want,
                    bool isQuantized, PartPairing *best);

// The source in the shape and the dtype of `like`, in `arena`.
PartArray partApplyLayout(PartArena *arena, const PartPairing *layout,
                          const PartArray *like);

#endif

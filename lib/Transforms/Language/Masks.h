// Works out, as the program runs, which keys a mask lets through.
#ifndef PART_TRANSFORMS_LANGUAGE_MASKS_H
#define PART_TRANSFORMS_LANGUAGE_MASKS_H

#include "Rewrite/Pieces/Pieces.h"
#include "Transforms/Language/Attention.h"

// No query gives any weight to a key outside these.
typedef struct PartVisible {
  PartExtent start, count;
  // This is added to their scores, as [batch, queries, 1, keys].
  MlirValue bias;
  // If not null, the result of each query is multiplied by its row of this.
  MlirValue hasKeys;
  bool isFromPositions; // otherwise the whole mask is computed and searched
} PartVisible;

// Builds the pieces for the mask of `attention`, whose keys are a cache. Fails
// as a rule does.
PartVisible partBuildVisible(PartRewrite *r, const PartAttention *attention);

#endif

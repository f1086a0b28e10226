// Cuts a run of steps into the fewest pieces that fit a budget, and among such
// cuts picks those that the fewest bytes cross. It takes O(n log n) time.
#ifndef PART_PARTITION_CUTS_H
#define PART_PARTITION_CUTS_H

#include "Partition/Memory.h"

// The steps from `first` up to `end` cannot be separated, and do not fit.
typedef struct PartOverflow {
  PartIndex first, end;
  double bytes;
} PartOverflow;

typedef struct PartCuts {
  PART_VECTOR(PartOverflow) overflows; // if there is one, there are no pieces
  PartIndex *pieceOf;                  // by step
  PartIndex pieceCount;
} PartCuts;

// `isJoined[i]` forbids a cut just before step i. The result lives in `arena`.
PartCuts partFindCuts(PartArena *arena, const PartLiveness *liveness,
                      const bool *isJoined, double budget);

#endif

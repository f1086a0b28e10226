// Cuts a run of steps into the fewest pieces that fit a budget, and among such
// cuts takes those that the fewest bytes cross. It takes n log n.
#ifndef PART_PARTITION_CUTS_H
#define PART_PARTITION_CUTS_H

#include "Partition/Memory.h"

// Steps from `first` up to `end`, which cannot be parted and do not fit.
typedef struct PartOverflow {
  PartIndex first, end;
  double bytes;
} PartOverflow;

typedef struct PartCuts {
  PART_VECTOR(PartOverflow) overflows; // if there is one, there are no pieces
  PartIndex *pieceOf;                  // by step
  PartIndex pieceCount;
} PartCuts;

// `isJoined[i]` forbids a cut just before step i. It lives in `arena`.
PartCuts partFindCuts(PartArena *arena, const PartLiveness *liveness,
                      const bool *isJoined, double budget);

#endif

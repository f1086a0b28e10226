// Sorts a graph so that the members of each group stand together.
#ifndef PART_PARTITION_ORDER_H
#define PART_PARTITION_ORDER_H

#include "Partition/Graph.h"

typedef PART_VECTOR(PartIndex) PartIndices;

typedef struct PartStep {
  PartIndex vertex;
  // Marks a copy of a list for the next group. The list has its own step too.
  bool isCopy;
} PartStep;

typedef struct PartOrder {
  const PartIndex *groups; // as given
  PART_VECTOR(PartStep) steps;
  // If not empty, there is no order: each of these vertices needs the one
  // before it or shares its group, and the first and the last share a group.
  PartIndices cycle;
} PartOrder;

// `groups` gives each vertex a number below `groupCount`, or PART_NO_INDEX, as
// for every copied vertex. Vertices keep their order unless a group needs them
// sooner. The result lives in the graph's arena.
PartOrder partOrderGroups(PartGraph *graph, const PartIndex *groups,
                          size_t groupCount);

#endif

// Groups vertices by level. Each user of a vertex demands its own level, plus
// one if it is accepted and the vertex is refused; the largest demand wins.
// Accepted vertices of one level form a partition, and higher levels run first.
// No grouping has fewer partitions, since some chain passes through them all.
#ifndef PART_PARTITION_LEVELS_H
#define PART_PARTITION_LEVELS_H

#include "Partition/Order.h"

// Holds the level that a vertex would get from its users.
typedef struct PartDemand {
  PartIndex ifAccepted, ifRefused;
} PartDemand;

typedef struct PartLevels {
  const PartGraph *graph;
  const PartOrder *order; // its groups, all refused, each count as one vertex
  bool *isAccepted;       // for the caller to set
  PartIndex *levels;
  PartDemand *demands;
} PartLevels;

// Nothing is accepted at first. The arrays live in the graph's arena.
PartLevels partLevelsCreate(PartGraph *graph, const PartOrder *order);

// Fills `levels`, and returns the number of levels with an accepted vertex.
PartIndex partAssignLevels(PartLevels *levels);

// Glue (constants, lists, casts and unpacking ops) only passes on what its
// users demand, unless it is accepted.
static inline bool partIsSeenThrough(const PartLevels *levels,
                                     PartIndex vertex) {
  PartRole role = levels->graph->vertices.items[vertex].role;
  return !levels->isAccepted[vertex] &&
         levels->order->groups[vertex] == PART_NO_INDEX &&
         (partIsCopied(role) || role == PartRoleFollowsProducer);
}

#endif

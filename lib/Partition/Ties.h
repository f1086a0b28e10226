// A tie is an edge that must not cross a partition's boundary: a value of a
// type that the backend cannot pass, a list, or a link within a unit.
#ifndef PART_PARTITION_TIES_H
#define PART_PARTITION_TIES_H

#include "Partition/Group.h"

typedef struct PartTie {
  const PartEdge *edge;
  PartIndex user;
  bool cannotEnter, cannotLeave;
  PartIndex nextOfSource; // the next tie from the same vertex
} PartTie;

typedef struct PartTies {
  PartGrouping *grouping;
  PART_VECTOR(PartTie) ties; // in the order of their users
  PartIndex *firstOfSource, *firstOfUser;
  PartIndices turnedBack; // whose ties are yet to be followed
} PartTies;

// Finds the ties among the accepted vertices and their neighbours, accepts the
// glue that a tie binds, and turns back each vertex that is tied to the host.
PartTies partTiesCreate(PartGrouping *grouping);

// Refuses an accepted vertex, and all that is tied to it.
void partTurnBack(PartTies *ties, PartIndex vertex, PartRefusal refusal);

// Moves the user of each tie up to its source's level, if its other inputs are
// ready by then.
void partHoistTiedUsers(PartTies *ties);

// Turns back one end of each tie between two groups or, with `turnsBackAll`, of
// each tie that could come to cross. Returns whether it found any.
bool partTurnBackCrossings(PartTies *ties, bool turnsBackAll);

#endif

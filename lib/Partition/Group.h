// Forms the partitions of one block.
#ifndef PART_PARTITION_GROUP_H
#define PART_PARTITION_GROUP_H

#include "Partition/Checker.h"
#include "Partition/Levels.h"

// A group holds the ops that are to become one function.
typedef struct PartGroup {
  PartIndex piece; // within its level
  size_t opCount;
  bool computes, standsAlone;
} PartGroup;
typedef PART_VECTOR(PartGroup) PartGroups;

typedef struct PartGrouping {
  PartGraph *graph;
  PartChecker *checker;
  PartLevels levels;
  PartRefusal *refusals; // by vertex; only a refused node's has a message
  PartIndex *groupOf;    // by vertex, or PART_NO_INDEX
  PartGroups groups;     // in execution order; some may be empty
} PartGrouping;

// `earlier` holds the tags that the block has already. The result lives in the
// graph's arena.
PartGrouping partGroupBlock(PartChecker *checker, PartGraph *graph,
                            const PartTagGroups *earlier);

#endif

// Keeps the number of values that enter and leave a group within the job's
// limit.
#ifndef PART_PARTITION_BORDERS_H
#define PART_PARTITION_BORDERS_H

#include "Partition/Ties.h"

// Returns, by vertex, whether a new piece of its level must start there. Only a
// level that passes the limit is cut, and no tie is. The result lives in the
// graph's arena.
bool *partFindBorderCuts(const PartTies *ties, PartIndex levelCount);

#endif

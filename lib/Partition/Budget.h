// Keeps each group within the job's memory.
#ifndef PART_PARTITION_BUDGET_H
#define PART_PARTITION_BUDGET_H

#include "Partition/Ties.h"

// Cuts each group that is too large into pieces, which become groups with
// nothing counted yet. If some ops fit no piece, it turns them back and returns
// false, and the block must be grouped again. Of ops that cannot be parted, it
// turns back only the first, unless `turnsBackAll`.
bool partFitBudget(PartTies *ties, bool turnsBackAll);

#endif

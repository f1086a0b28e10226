// Keeps each group within the job's memory budget.
#ifndef PART_PARTITION_BUDGET_H
#define PART_PARTITION_BUDGET_H

#include "Partition/Ties.h"

// Cuts each group that is too large into new groups, whose ops are not counted
// yet. If some ops fit no piece, it turns them back to the host and returns
// false, and the block must be grouped again. Among ops that cannot be
// separated, it turns back only the first, unless `turnsBackAll` is set.
bool partFitBudget(PartTies *ties, bool turnsBackAll);

#endif

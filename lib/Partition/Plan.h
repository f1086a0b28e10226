// Plans the partitions that a job will make, in every block that it reaches.
#ifndef PART_PARTITION_PLAN_H
#define PART_PARTITION_PLAN_H

#include "Partition/Group.h"

typedef struct PartPlanned {
  PartOps ops;     // without glue
  PartIndex piece; // see PartGroup
  bool standsAlone;
  const void *level; // the same for the pieces of one level
} PartPlanned;

typedef struct PartPlan {
  PartArena arena;
  PART_VECTOR(PartPlanned *) partitions; // in execution order
  PartOps refused; // the nodes left on the host, which have their reasons
} PartPlan;

// Groups the blocks of every function, and of each region or callee that is not
// taken whole, and writes `part.refused`. The caller releases the plan's arena,
// also after an error.
PART_MUST_USE bool partPlanPartitions(PartChecker *checker, PartPlan *out);

// Leaves `op`, and all that it holds or calls, on the host.
void partPlanRefuse(PartPlan *plan, PartChecker *checker, MlirOperation op,
                    const PartRefusal *refusal);

#endif

#include "Partition/Plan.h"

// One thing that runs: a partition, or a block of a host op or of a callee.
typedef struct Item {
  PartPlanned *partition;
  MlirBlock block;
  PartFunction *callee;
} Item;

typedef struct Planner {
  PartChecker *checker;
  PartPlan *plan;
  MlirIdentifier backend;
  PART_VECTOR(Item) pending; // a stack; what is pushed in order is turned over
  bool *isPlanned;           // by function
} Planner;

static MlirIdentifier backendName(const PartChecker *checker) {
  return mlirIdentifierGet(checker->program->torch->context,
                           partRef(checker->job->backend.name));
}

void partPlanRefuse(PartPlan *plan, PartChecker *checker, MlirOperation op,
                    const PartRefusal *refusal) {
  PartArena scratch = {0};
  PartOps ops = {0};
  PartPointerMap isSeen = {0};
  PART_PUSH(&scratch, &ops, op);
  if (mlirOperationGetNumRegions(op))
    partCollectVisibleOps(&scratch, op, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    const PartFunction *callee = partCallee(checker->program, ops.items[i]);
    if (callee && !callee->isPartition &&
        !partPointerMapAt(&scratch, &isSeen, callee)->index++)
      partCollectVisibleOps(&scratch, callee->op, &ops);
    if (partOpIs(ops.items[i], "func.func") ||
        partRoleIn(checker->program, ops.items[i]) != PartRoleNode)
      continue;
    partRecordRefusal(&scratch, ops.items[i], backendName(checker), refusal);
    PART_PUSH(&plan->arena, &plan->refused, ops.items[i]);
  }
  partArenaRelease(&scratch);
}

static void pushBlocks(Planner *planner, MlirOperation op) {
  PART_FOR_BLOCKS (block, op)
    PART_PUSH(&planner->plan->arena, &planner->pending, (Item){.block = block});
}

static void pushHostOp(Planner *planner, const PartVertex *vertex,
                       const PartRefusal *refusal) {
  PartPlan *plan = planner->plan;
  if (vertex->role == PartRoleNode) {
    partRecordRefusal(refusal->arena, vertex->op, planner->backend, refusal);
    PART_PUSH(&plan->arena, &plan->refused, vertex->op);
  }
  if (partHoldsOps(vertex->op))
    pushBlocks(planner, vertex->op);
  PartFunction *callee = partCallee(planner->checker->program, vertex->op);
  if (callee)
    PART_PUSH(&plan->arena, &planner->pending, (Item){.callee = callee});
}

// Copies the groups out of the graph's arena. Glue leaves its group.
static PartPlanned *keepGroups(Planner *planner, PartGrouping *grouping) {
  PartArena *arena = &planner->plan->arena;
  const PartGraph *graph = grouping->graph;
  PartPlanned *kept = PART_NEW(arena, PartPlanned, grouping->groups.count);
  for (size_t i = 0; i < grouping->groups.count; ++i) {
    const PartGroup *group = &grouping->groups.items[i];
    kept[i] = (PartPlanned){
        {PART_NEW(arena, MlirOperation, group->opCount), 0, group->opCount},
        group->piece,
        group->standsAlone,
        &kept[i - group->piece]};
  }
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    const PartVertex *vertex = &graph->vertices.items[i];
    if (partIsCopied(vertex->role))
      grouping->groupOf[i] = PART_NO_INDEX;
    if (grouping->groupOf[i] == PART_NO_INDEX ||
        vertex->role == PartRoleFollowsProducer)
      continue;
    PART_PUSH(arena, &kept[grouping->groupOf[i]].ops, vertex->op);
    partCheckerClaimCallees(planner->checker, vertex->op);
  }
  return kept;
}

static void pushGrouping(Planner *planner, PartGrouping *grouping,
                         const PartTagGroups *earlier) {
  PartGraph *graph = grouping->graph;
  PartPlanned *kept = keepGroups(planner, grouping);
  PartIndex *groupOf = grouping->groupOf;
  PartIndex count = (PartIndex)grouping->groups.count;
  for (PartIndex i = 0; i < graph->vertices.count; ++i)
    if (earlier->order.groups[i] != PART_NO_INDEX)
      groupOf[i] = count + earlier->order.groups[i];
  PartOrder order =
      partOrderGroups(graph, groupOf, count + earlier->tags.count);
  size_t first = planner->pending.count;
  PartIndex previous = PART_NO_INDEX;
  for (size_t i = 0; i < order.steps.count; ++i) {
    PartIndex index = order.steps.items[i].vertex, group = groupOf[index];
    const PartVertex *vertex = &graph->vertices.items[index];
    if (group == PART_NO_INDEX && vertex->op.ptr && !partIsCopied(vertex->role))
      pushHostOp(planner, vertex, &grouping->refusals[index]);
    else if (group < count && group != previous)
      PART_PUSH(&planner->plan->arena, &planner->pending,
                (Item){.partition = &kept[group]});
    previous = group;
  }
  PART_REVERSE(&planner->pending, first);
}

static bool planBlock(Planner *planner, MlirBlock block) {
  PartGraph graph = partGraphCreate(planner->checker->program, block);
  PartTagGroups earlier;
  bool isValid = partGroupByTag(planner->checker->table, &graph, &earlier);
  if (isValid) {
    PartGrouping grouping = partGroupBlock(planner->checker, &graph, &earlier);
    pushGrouping(planner, &grouping, &earlier);
  }
  partArenaRelease(&graph.arena);
  return isValid;
}

static void planCallee(Planner *planner, PartFunction *function) {
  PartChecker *checker = planner->checker;
  if (function->isPartition || planner->isPlanned[function->index])
    return;
  planner->isPlanned[function->index] = true;
  if (checker->functions[function->index].isClaimed) {
    PartRefusal refusal = {.arena = &planner->plan->arena};
    partRefuse(&refusal, PartReasonRegion,
               "a partition calls @%.*s too, so it stays whole",
               PART_SLICE(partSymbolName(function->op)));
    partPlanRefuse(planner->plan, checker, function->op, &refusal);
    return;
  }
  partCheckerOpen(checker, function);
  size_t first = planner->pending.count;
  pushBlocks(planner, function->op);
  PART_REVERSE(&planner->pending, first);
}

static void claimCalleesOfEarlierPartitions(PartChecker *checker) {
  const PartFunctions *functions = &checker->program->functions;
  for (size_t i = 0; i < functions->count; ++i) {
    const PartFunction *function = functions->items[i];
    if (function->callees.count && function->isPartition)
      partCheckerClaimCallees(checker, function->op);
    else if (function->callees.count && checker->table->tags.count)
      PART_FOR_NESTED_OPS (op, function->op)
        if (partTagOf(checker->table, op))
          partCheckerClaimCallees(checker, op);
  }
}

bool partPlanPartitions(PartChecker *checker, PartPlan *out) {
  const PartFunctions *functions = &checker->program->functions;
  *out = (PartPlan){0};
  Planner planner = {checker, out, backendName(checker),
                     .isPlanned =
                         PART_NEW(&out->arena, bool, functions->count)};
  claimCalleesOfEarlierPartitions(checker);
  for (size_t i = functions->count; i--;)
    if (partIsEntryPoint(functions->items[i])) {
      partCheckerOpen(checker, functions->items[i]);
      PART_PUSH(&out->arena, &planner.pending,
                (Item){.callee = functions->items[i]});
    }
  while (planner.pending.count) {
    Item item = PART_POP(&planner.pending);
    if (item.partition)
      PART_PUSH(&out->arena, &out->partitions, item.partition);
    else if (item.callee)
      planCallee(&planner, item.callee);
    else if (!planBlock(&planner, item.block))
      return false;
  }
  return true;
}

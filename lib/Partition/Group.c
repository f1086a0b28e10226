#include "Partition/Group.h"

#include "Bridge/Bridge.h"
#include "Partition/Borders.h"
#include "Partition/Budget.h"

// Each round turns something back and groups again. Models need two or three;
// the limit keeps the time linear for any graph.
enum { MaxRounds = 16 };

static void checkVertices(PartGrouping *grouping,
                          const PartTagGroups *earlier) {
  PartGraph *graph = grouping->graph;
  MlirOperation holder = mlirBlockGetParentOperation(graph->block);
  bool canOutline =
      !graph->usesBeforeDefining && partBridgeCanHoldCalls(holder);
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    const PartVertex *vertex = &graph->vertices.items[i];
    PartRefusal *refusal = &grouping->refusals[i];
    refusal->arena = &graph->arena;
    if (!vertex->op.ptr || earlier->order.groups[i] != PART_NO_INDEX)
      continue;
    if (canOutline)
      grouping->levels.isAccepted[i] =
          partCheckOp(grouping->checker, vertex->op, vertex->role, refusal);
    else if (vertex->role == PartRoleNode)
      partRefuse(refusal, PartReasonRegion,
                 "nothing can be outlined from this block of %.*s",
                 PART_SLICE(partOpName(holder)));
  }
}

static size_t countOps(PartGrouping *grouping, const PartVertex *vertex) {
  size_t count = vertex->role == PartRoleNode || vertex->role == PartRoleCall;
  if (!grouping->checker->job->minOps || !count || !partHoldsOps(vertex->op))
    return count;
  PartArena scratch = {0};
  PartOps ops = {0};
  partCollectVisibleOps(&scratch, vertex->op, &ops);
  for (size_t i = 0; i < ops.count; ++i)
    count +=
        partRoleIn(grouping->checker->program, ops.items[i]) == PartRoleNode;
  partArenaRelease(&scratch);
  return count;
}

// Sets `groupOf` to each vertex's piece of its level, and returns the number of
// pieces of each level; the odd ones stand alone. Cutting in graph order cannot
// make a cycle.
static PartIndex *cutIntoPieces(const PartTies *ties, PartIndex levelCount) {
  PartGrouping *grouping = ties->grouping;
  const bool *cuts = partFindBorderCuts(ties, levelCount);
  const PartBackend *backend = &grouping->checker->job->backend;
  const PartGraph *graph = grouping->graph;
  PartIndex *current = PART_NEW(&grouping->graph->arena, PartIndex, levelCount);
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    const PartVertex *vertex = &graph->vertices.items[i];
    grouping->groupOf[i] = PART_NO_INDEX;
    if (!grouping->levels.isAccepted[i])
      continue;
    PartIndex *piece = &current[grouping->levels.levels[i]];
    *piece += cuts[i] ? 2 : 0;
    grouping->groupOf[i] = *piece;
    if (vertex->role == PartRoleFollowsProducer) {
      grouping->groupOf[i] = grouping->groupOf[partProducerOf(graph, i)];
    } else if (vertex->role == PartRoleNode && backend->standsAlone &&
               backend->standsAlone(vertex->op, backend->userData)) {
      grouping->groupOf[i] = *piece + 1;
      *piece += 2;
    }
  }
  for (PartIndex level = 0; level < levelCount; ++level)
    ++current[level];
  return current;
}

static void formGroups(PartGrouping *grouping, PartTies *ties) {
  PartGraph *graph = grouping->graph;
  PartIndex levelCount = partAssignLevels(&grouping->levels);
  partHoistTiedUsers(ties);
  PartIndex *firstGroups = cutIntoPieces(ties, levelCount);
  grouping->groups.count = 0;
  for (PartIndex level = levelCount; level--;) {
    PartIndex pieces = firstGroups[level];
    firstGroups[level] = (PartIndex)grouping->groups.count;
    for (PartIndex piece = 0; piece < pieces; ++piece)
      PART_PUSH(&graph->arena, &grouping->groups,
                (PartGroup){piece, .standsAlone = piece % 2});
  }
  for (PartIndex i = 0; i < graph->vertices.count; ++i)
    if (grouping->levels.isAccepted[i])
      grouping->groupOf[i] += firstGroups[grouping->levels.levels[i]];
}

static void countGroups(PartGrouping *grouping) {
  for (PartIndex i = 0; i < grouping->graph->vertices.count; ++i) {
    if (!grouping->levels.isAccepted[i])
      continue;
    const PartVertex *vertex = &grouping->graph->vertices.items[i];
    PartGroup *group = &grouping->groups.items[grouping->groupOf[i]];
    size_t count = countOps(grouping, vertex);
    group->opCount += count;
    group->computes =
        group->computes ||
        (count && partCheckerComputes(grouping->checker, vertex->op));
  }
}

static bool isWorthCalling(const PartGrouping *grouping, const PartGroup *group,
                           PartRefusal *refusal) {
  size_t minOps = grouping->checker->job->minOps;
  if (!group->computes)
    return partRefuse(refusal, PartReasonNoCompute,
                      "its partition would only pass data along");
  return group->opCount >= minOps ||
         partRefuse(refusal, PartReasonTooSmall,
                    "its partition has %zu op%s, and min-ops is %zu",
                    group->opCount, group->opCount == 1 ? "" : "s", minOps);
}

// No tie leaves a group by now, so this touches no other group.
static bool turnBackWorthlessGroups(PartGrouping *grouping, PartTies *ties) {
  bool hasFound = false;
  for (PartIndex i = 0; i < grouping->graph->vertices.count; ++i) {
    PartRefusal refusal = {.arena = &grouping->graph->arena};
    PartIndex group = grouping->groupOf[i];
    if (group == PART_NO_INDEX ||
        isWorthCalling(grouping, &grouping->groups.items[group], &refusal))
      continue;
    partTurnBack(ties, i, refusal);
    grouping->groupOf[i] = PART_NO_INDEX;
    hasFound = true;
  }
  return hasFound;
}

PartGrouping partGroupBlock(PartChecker *checker, PartGraph *graph,
                            const PartTagGroups *earlier) {
  size_t count = graph->vertices.count;
  PartGrouping grouping = {
      graph, checker, partLevelsCreate(graph, &earlier->order),
      PART_NEW(&graph->arena, PartRefusal, count),
      .groupOf = PART_NEW(&graph->arena, PartIndex, count)};
  checkVertices(&grouping, earlier);
  PartTies ties = partTiesCreate(&grouping);
  for (int round = 1;; ++round) {
    formGroups(&grouping, &ties);
    if (partTurnBackCrossings(&ties, round == MaxRounds) ||
        (checker->job->memory && !partFitBudget(&ties, round + 2 >= MaxRounds)))
      continue;
    countGroups(&grouping);
    // New cuts can make new worthless pieces, which must not cost the ties.
    if (!turnBackWorthlessGroups(&grouping, &ties) ||
        round >= (checker->job->memory ? MaxRounds / 2 : MaxRounds))
      return grouping;
  }
}

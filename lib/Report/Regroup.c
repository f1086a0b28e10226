#include "Report/Regroup.h"

#include "Torch/Semantics/OpSet.h"

// Marks the kinds that a list with the supported ones would match as well.
static bool *withTwins(const PartRegrouper *regrouper, PartArena *scratch) {
  const PartKind *kinds = regrouper->kinds.items;
  bool *isSupported = PART_NEW(scratch, bool, regrouper->kinds.count);
  for (size_t i = 0; i < regrouper->kinds.count; ++i) {
    const char *twin = partTensorOverload(kinds[i].op->key);
    isSupported[i] = kinds[i].isSupported;
    for (size_t j = 0; twin && j < regrouper->kinds.count; ++j)
      isSupported[i] |= kinds[j].isSupported && !strcmp(kinds[j].op->key, twin);
  }
  return isSupported;
}

// An op that stayed only because of a neighbour follows the newly taken one.
// One sweep each way covers the q and dq around a unit.
static void spreadToNeighbours(PartReportScope *scope, PartArena *scratch) {
  const PartGraph *graph = &scope->graph;
  PartIndex count = (PartIndex)graph->vertices.count;
  bool *isNew = PART_NEW(scratch, bool, count);
  for (PartIndex i = 0; i < count; ++i)
    isNew[i] =
        scope->levels.isAccepted[i] && scope->outcomes[i] != PartOutcomeTaken;
  for (PartIndex step = 0; step < 2 * count; ++step) {
    bool isBackwards = step < count;
    PartIndex user = isBackwards ? count - 1 - step : step - count;
    PART_FOR_EDGES (edge, graph, user) {
      if (edge->from == PART_NO_INDEX || !edge->value.ptr ||
          graph->vertices.items[edge->from].role == PartRoleConstant)
        continue;
      PartIndex to = isBackwards ? edge->from : user;
      bool follows = scope->outcomes[to] == PartOutcomeRefusedForNeighbours;
      if (isNew[isBackwards ? user : edge->from] &&
          (follows || scope->outcomes[to] == PartOutcomeGlue)) {
        isNew[to] = true;
        scope->levels.isAccepted[to] |= follows;
      }
    }
  }
}

// An op with regions is taken only with all that it holds. A call stays on the
// host, but for a loop's first test; it does not keep its region there.
static void settleNestings(PartReportScope *scope, bool *isHeldWhole) {
  bool *isAccepted = scope->levels.isAccepted;
  const PartVertex *vertices = scope->graph.vertices.items;
  for (size_t i = 0; i < scope->nestings.count; ++i) {
    PartIndex vertex = scope->nestings.items[i].vertex;
    isAccepted[vertex] |=
        scope->outcomes[vertex] == PartOutcomeRefusedForContents;
    isHeldWhole[vertex] = vertices[vertex].role == PartRoleCall;
  }
  for (size_t i = 0; i < scope->nestings.count; ++i) {
    const PartNesting *nesting = &scope->nestings.items[i];
    if (!nesting->scope->isWhole)
      isAccepted[nesting->vertex] = isHeldWhole[nesting->vertex] = false;
  }
  for (size_t i = 0; i < scope->nestings.count; ++i) {
    PartIndex vertex = scope->nestings.items[i].vertex;
    if (!isHeldWhole[vertex])
      continue;
    PartIndex loop =
        partVertexOf(&scope->graph, partLoopTestedBy(vertices[vertex].op));
    isAccepted[vertex] = loop != PART_NO_INDEX && isAccepted[loop];
  }
}

static void regroupScope(const PartRegrouper *regrouper, PartReportScope *scope,
                         const bool *isSupported) {
  PartArena scratch = {0};
  size_t count = scope->graph.vertices.count;
  bool *isAccepted = scope->levels.isAccepted, hasNew = false;
  for (size_t i = 0; i < count; ++i) {
    bool isNew =
        scope->kinds[i] != PART_NO_INDEX &&
        (isSupported[scope->kinds[i]] ||
         (regrouper->optimizes && scope->nodes[i] != PART_NO_INDEX &&
          regrouper->report->nodes.items[scope->nodes[i]].mayBeOptimized));
    isAccepted[i] = isNew || scope->outcomes[i] == PartOutcomeTaken;
    hasNew = hasNew || isNew;
  }
  if (hasNew && scope->hasNeighbourly)
    spreadToNeighbours(scope, &scratch);
  bool *isHeldWhole = PART_NEW(&scratch, bool, count);
  settleNestings(scope, isHeldWhole);
  scope->isWhole = true;
  for (size_t i = 0; i < count && scope->isWhole; ++i)
    scope->isWhole = isAccepted[i] || isHeldWhole[i] ||
                     scope->outcomes[i] == PartOutcomeGlue;
  scope->partitions = partAssignLevels(&scope->levels);
  partArenaRelease(&scratch);
}

size_t partRegroup(PartRegrouper *regrouper) {
  PartArena scratch = {0};
  const bool *isSupported = withTwins(regrouper, &scratch);
  PartReportScope **scopes = regrouper->scopes.items;
  for (size_t i = 0; i < regrouper->scopes.count; ++i) {
    scopes[i]->isWhole = false;
    scopes[i]->isReached = scopes[i]->isEntry;
  }
  for (size_t i = 0; i < regrouper->scopes.count; ++i)
    regroupScope(regrouper, scopes[i], isSupported);
  size_t partitions = 0;
  for (size_t i = regrouper->scopes.count; i--;) {
    const PartReportScope *scope = scopes[i];
    for (size_t j = 0; scope->isReached && j < scope->nestings.count; ++j)
      scope->nestings.items[j].scope->isReached |=
          !scope->levels.isAccepted[scope->nestings.items[j].vertex];
    partitions += scope->isReached ? scope->partitions : 0;
  }
  partArenaRelease(&scratch);
  return partitions;
}

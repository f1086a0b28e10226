#include "Partition/Ties.h"

static const PartVertex *vertexAt(const PartGrouping *grouping,
                                  PartIndex index) {
  static const PartVertex Outside = {.role = PartRoleTerminator};
  return index == PART_NO_INDEX ? &Outside
                                : &grouping->graph->vertices.items[index];
}

static bool isAccepted(const PartGrouping *grouping, PartIndex vertex) {
  return vertex != PART_NO_INDEX && grouping->levels.isAccepted[vertex];
}

static const char *describe(const PartGrouping *grouping, PartIndex vertex) {
  MlirOperation op = vertexAt(grouping, vertex)->op;
  return op.ptr ? partOpInfo(grouping->checker->program->torch, op)->name
                : "the code around it";
}

// An affine op takes as a dimension only what it can see to be one.
static bool isAffineIndex(const PartGrouping *grouping, MlirValue value,
                          MlirOperation user) {
  return user.ptr && mlirTypeIsAIndex(mlirValueGetType(value)) &&
         (mlirOperationGetNumRegions(user) ||
          partStartsWith(partOpName(user), "affine.")) &&
         partStartsWith(
             partOpName(mlirBlockGetParentOperation(grouping->graph->block)),
             "affine.");
}

// Whether the value on `edge` may leave a partition, or else enter one.
static bool mayCross(const PartGrouping *grouping, const PartEdge *edge,
                     PartIndex user, bool leaves, PartRefusal *refusal) {
  const PartBackend *backend = &grouping->checker->job->backend;
  const PartVertex *from = vertexAt(grouping, edge->from);
  const PartVertex *to = vertexAt(grouping, user);
  const PartCheckedUnit *unit = partUnitOf(grouping->checker, from->op);
  PartTypeKind kind =
      partTypeOf(grouping->checker->program->torch, edge->value)->kind;
  const char *problem = NULL;
  if (unit && unit == partUnitOf(grouping->checker, to->op))
    problem = unit->isDeclared
                  ? "a fused unit moves whole, and its %s stays"
                  : "a quantized unit moves whole, and its %s stays";
  else if (kind == PartTypeContainer || partIsCopied(from->role) ||
           (to->role == PartRoleFollowsProducer &&
            partProducerOf(grouping->graph, user) == edge->from))
    problem = "a list or a scalar would have to cross to or from %s";
  else if (leaves && isAffineIndex(grouping, edge->value, to->op))
    problem = "%s needs to see how its index is made";
  if (problem)
    return refusal &&
           partRefuse(refusal, PartReasonBoundary, problem,
                      describe(grouping, leaves ? user : edge->from));
  PartRefusal ignored = {.arena = &grouping->graph->arena};
  refusal = refusal ? refusal : &ignored;
  if (leaves)
    return !backend->mayLeave ||
           backend->mayLeave(edge->value, refusal, backend->userData);
  return !backend->mayEnter ||
         backend->mayEnter(edge->value, to->op, refusal, backend->userData);
}

static void turnBackAcross(PartTies *ties, const PartTie *tie, bool leaves) {
  PartGrouping *grouping = ties->grouping;
  PartIndex vertex = leaves ? tie->edge->from : tie->user;
  if (!isAccepted(grouping, vertex))
    return;
  PartIndex other = leaves ? tie->user : tie->edge->from;
  PartRefusal *refusal = &grouping->refusals[vertex];
  *refusal = (PartRefusal){&grouping->graph->arena, PartReasonBoundary,
                           "one of its values cannot cross a boundary"};
  PartRole role = vertexAt(grouping, other)->role;
  // Glue is never reported, so it hands on the reason that it got.
  if ((partIsCopied(role) || role == PartRoleFollowsProducer) &&
      grouping->refusals[other].message)
    *refusal = grouping->refusals[other];
  else
    mayCross(grouping, tie->edge, tie->user, leaves, refusal);
  grouping->levels.isAccepted[vertex] = false;
  PART_PUSH(&grouping->graph->arena, &ties->turnedBack, vertex);
}

static void followTies(PartTies *ties) {
  while (ties->turnedBack.count) {
    PartIndex vertex = PART_POP(&ties->turnedBack);
    for (PartIndex i = ties->firstOfSource[vertex]; i != PART_NO_INDEX;
         i = ties->ties.items[i].nextOfSource)
      if (ties->ties.items[i].cannotEnter)
        turnBackAcross(ties, &ties->ties.items[i], false);
    for (PartIndex i = ties->firstOfUser[vertex];
         i < ties->firstOfUser[vertex + 1]; ++i)
      if (ties->ties.items[i].cannotLeave)
        turnBackAcross(ties, &ties->ties.items[i], true);
  }
}

void partTurnBack(PartTies *ties, PartIndex vertex, PartRefusal refusal) {
  PartGrouping *grouping = ties->grouping;
  grouping->refusals[vertex] = refusal;
  if (!grouping->levels.isAccepted[vertex])
    return;
  grouping->levels.isAccepted[vertex] = false;
  PART_PUSH(&grouping->graph->arena, &ties->turnedBack, vertex);
  followTies(ties);
}

static void addTiesOf(PartTies *ties, PartIndex user) {
  PartGrouping *grouping = ties->grouping;
  PartRole role = vertexAt(grouping, user)->role;
  if (role == PartRoleFollowsProducer)
    grouping->levels.isAccepted[user] =
        isAccepted(grouping, partProducerOf(grouping->graph, user));
  PART_FOR_EDGES (edge, grouping->graph, user) {
    bool isSourceAccepted = isAccepted(grouping, edge->from);
    if (!edge->value.ptr ||
        (!isSourceAccepted &&
         partIsCopied(vertexAt(grouping, edge->from)->role)))
      continue;
    PartTie tie = {edge, user,
                   .cannotEnter =
                       (isAccepted(grouping, user) || partIsCopied(role)) &&
                       !mayCross(grouping, edge, user, false, NULL),
                   .cannotLeave = isSourceAccepted &&
                                  !mayCross(grouping, edge, user, true, NULL),
                   .nextOfSource = PART_NO_INDEX};
    if (!tie.cannotEnter && !tie.cannotLeave)
      continue;
    // A list with a tied item cannot be copied about, so it joins one
    // partition.
    grouping->levels.isAccepted[user] |= partIsCopied(role);
    if (edge->from != PART_NO_INDEX) {
      tie.nextOfSource = ties->firstOfSource[edge->from];
      ties->firstOfSource[edge->from] = (PartIndex)ties->ties.count;
    }
    PART_PUSH(&grouping->graph->arena, &ties->ties, tie);
  }
}

PartTies partTiesCreate(PartGrouping *grouping) {
  PartArena *arena = &grouping->graph->arena;
  size_t count = grouping->graph->vertices.count;
  PartTies ties = {grouping, .firstOfSource = PART_NEW(arena, PartIndex, count),
                   .firstOfUser = PART_NEW(arena, PartIndex, count + 1)};
  memset(ties.firstOfSource, 0xFF, count * sizeof(PartIndex));
  for (PartIndex user = 0; user < count; ++user) {
    addTiesOf(&ties, user);
    ties.firstOfUser[user + 1] = (PartIndex)ties.ties.count;
  }
  for (size_t i = 0; i < ties.ties.count; ++i) {
    const PartTie *tie = &ties.ties.items[i];
    if (tie->cannotEnter && !isAccepted(grouping, tie->edge->from))
      turnBackAcross(&ties, tie, false);
    if (tie->cannotLeave && !isAccepted(grouping, tie->user))
      turnBackAcross(&ties, tie, true);
  }
  followTies(&ties);
  return ties;
}

void partHoistTiedUsers(PartTies *ties) {
  PartLevels *levels = &ties->grouping->levels;
  // The demands are spent, and hold the highest level that a user may have.
  PartDemand *ceilings = levels->demands;
  for (size_t i = 0; ties->ties.count && i < levels->order->steps.count; ++i) {
    PartIndex vertex = levels->order->steps.items[i].vertex;
    PartIndex ceiling = PART_NO_INDEX, *level = &levels->levels[vertex];
    PART_FOR_EDGES (edge, levels->graph, vertex)
      if (edge->from != PART_NO_INDEX &&
          ceilings[edge->from].ifAccepted < ceiling)
        ceiling = ceilings[edge->from].ifAccepted;
    for (PartIndex j = ties->firstOfUser[vertex];
         levels->isAccepted[vertex] && j < ties->firstOfUser[vertex + 1]; ++j) {
      PartIndex source = ties->ties.items[j].edge->from;
      if (isAccepted(ties->grouping, source) &&
          levels->levels[source] + 1 == ceiling)
        *level = levels->levels[source];
    }
    // Counted from one, so that zero can mean that no user may be accepted.
    ceilings[vertex].ifAccepted = partIsSeenThrough(levels, vertex)
                                      ? ceiling
                                      : *level + levels->isAccepted[vertex];
  }
}

bool partTurnBackCrossings(PartTies *ties, bool turnsBackAll) {
  const PartGrouping *grouping = ties->grouping;
  bool hasFound = false;
  for (size_t i = 0; i < ties->ties.count; ++i) {
    const PartTie *tie = &ties->ties.items[i];
    PartIndex source = tie->edge->from;
    if (!isAccepted(grouping, source) || !isAccepted(grouping, tie->user))
      continue;
    if (grouping->groupOf[source] == grouping->groupOf[tie->user] &&
        (!turnsBackAll ||
         vertexAt(grouping, tie->user)->role == PartRoleFollowsProducer))
      continue;
    turnBackAcross(ties, tie, tie->cannotLeave);
    followTies(ties);
    hasFound = true;
  }
  return hasFound;
}

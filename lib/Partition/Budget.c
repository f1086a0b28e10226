#include "Partition/Budget.h"

#include "Partition/Cuts.h"

#include <inttypes.h>

// The steps that a vertex is, or is folded into.
typedef struct Span {
  PartIndex first, end; // `end` is zero if there are none
} Span;

typedef struct Fitter {
  PartTies *ties;
  PartGrouping *grouping;
  int64_t budget;
  bool turnsBackAll, hasTurnedBack;
  PartMemoryModel model;
  Span *spans;        // by vertex
  PartIndex *pieceOf; // by vertex, within its group
} Fitter;

static void turnBack(Fitter *fitter, PartIndex step, PartRefusal refusal) {
  PartGrouping *grouping = fitter->grouping;
  PartIndex lead = partLeadOfStep(&fitter->model, step);
  const PartCheckedUnit *unit =
      partUnitOf(grouping->checker, grouping->graph->vertices.items[lead].op);
  if (unit && unit->isAccepted)
    lead = partVertexOf(grouping->graph, unit->op);
  if (grouping->levels.isAccepted[lead])
    partTurnBack(fitter->ties, lead, refusal);
  fitter->hasTurnedBack = true;
}

// Whether each step fits on its own.
static bool checkSteps(Fitter *fitter, const PartLiveness *liveness) {
  bool allFit = true;
  for (size_t i = 0; i < liveness->steps.count; ++i) {
    const PartMemoryStep *step = &liveness->steps.items[i];
    double constants = step->constants, others = step->scratch;
    for (PartIndex j = partFirstUse(liveness, i); j < step->endOfUses; ++j) {
      const PartLiveTensor *tensor =
          &liveness->tensors.items[liveness->uses.items[j]];
      *(tensor->isConstant ? &constants : &others) += tensor->bytes;
    }
    PartRefusal refusal = {.arena = &fitter->grouping->graph->arena};
    if (step->isDynamic)
      partRefuse(&refusal, PartReasonDynamicShape,
                 "a size has no upper bound, so it may not fit in the memory "
                 "of %" PRId64 " bytes",
                 fitter->budget);
    else if (constants + others > (double)fitter->budget)
      partRefuse(&refusal, PartReasonMemory,
                 "it needs %.0f bytes (%.0f of constants, %.0f of "
                 "activations), and memory is %" PRId64,
                 constants + others, constants, others, fitter->budget);
    if (refusal.message)
      turnBack(fitter, step->vertex, refusal);
    allFit = allFit && !refusal.message;
  }
  return allFit;
}

static void widen(Span *span, Span other) {
  if (other.end && (!span->end || other.first < span->first))
    span->first = other.first;
  if (other.end > span->end)
    span->end = other.end;
}

static bool isInGroup(const Fitter *fitter, PartIndex vertex, PartIndex other) {
  return other != PART_NO_INDEX &&
         fitter->grouping->groupOf[other] == fitter->grouping->groupOf[vertex];
}

// Lists that are no members pass their readers on, like folded ops.
static void findSpans(Fitter *fitter) {
  const PartGraph *graph = fitter->grouping->graph;
  for (PartIndex i = (PartIndex)graph->vertices.count; i--;)
    PART_FOR_EDGES (edge, graph, i)
      if (edge->from != PART_NO_INDEX &&
          (graph->vertices.items[edge->from].role == PartRoleFollowsUsers ||
           (fitter->model.isFolded[edge->from] &&
            (edge->value.ptr || isInGroup(fitter, i, edge->from)))))
        widen(&fitter->spans[edge->from], fitter->spans[i]);
}

// By step: whether a tie or a unit reaches to it from an earlier one.
static bool *findJoints(Fitter *fitter, PartArena *arena,
                        const PartIndices *members, size_t stepCount) {
  const PartTies *ties = fitter->ties;
  PartIndex *reach = PART_NEW(arena, PartIndex, stepCount);
  for (size_t i = 0; i < members->count; ++i) {
    PartIndex vertex = members->items[i];
    Span span = fitter->spans[vertex];
    for (PartIndex j = ties->firstOfUser[vertex];
         span.end && j < ties->firstOfUser[vertex + 1]; ++j)
      if (isInGroup(fitter, vertex, ties->ties.items[j].edge->from))
        widen(&span, fitter->spans[ties->ties.items[j].edge->from]);
    if (span.end && span.end > reach[span.first])
      reach[span.first] = span.end;
  }
  bool *isJoined = PART_NEW(arena, bool, stepCount);
  for (PartIndex step = 0, end = 0; step < stepCount; ++step) {
    isJoined[step] = step < end;
    end = reach[step] > end ? reach[step] : end;
  }
  return isJoined;
}

static void turnBackOverflow(Fitter *fitter, const PartLiveness *liveness,
                             const PartOverflow *overflow) {
  PartRefusal refusal = {.arena = &fitter->grouping->graph->arena};
  partRefuse(&refusal, PartReasonMemory,
             "it starts %u ops that no boundary may part, which need %.0f "
             "bytes, and memory is %" PRId64,
             overflow->end - overflow->first, overflow->bytes, fitter->budget);
  PartIndex end = fitter->turnsBackAll ? overflow->end : overflow->first + 1;
  for (PartIndex step = overflow->first; step < end; ++step)
    turnBack(fitter, liveness->steps.items[step].vertex, refusal);
}

// Returns the number of pieces.
static PartIndex cutGroup(Fitter *fitter, const PartIndices *members,
                          const PartLiveness *liveness) {
  PartArena scratch = {0};
  const PartGraph *graph = fitter->grouping->graph;
  PartCuts cuts =
      partFindCuts(&scratch, liveness,
                   findJoints(fitter, &scratch, members, liveness->steps.count),
                   (double)fitter->budget);
  for (size_t i = 0; i < cuts.overflows.count; ++i)
    turnBackOverflow(fitter, liveness, &cuts.overflows.items[i]);
  for (size_t i = 0; i < members->count; ++i) {
    PartIndex vertex = members->items[i];
    if (fitter->spans[vertex].end)
      fitter->pieceOf[vertex] = cuts.pieceOf[fitter->spans[vertex].first];
    else if (graph->vertices.items[vertex].role == PartRoleFollowsProducer)
      fitter->pieceOf[vertex] = fitter->pieceOf[partProducerOf(graph, vertex)];
  }
  partArenaRelease(&scratch);
  return cuts.pieceCount;
}

static void replaceGroups(Fitter *fitter, PartIndex *pieceCounts) {
  PartGrouping *grouping = fitter->grouping;
  const PartGroup *old = grouping->groups.items;
  size_t oldCount = grouping->groups.count;
  grouping->groups = (PartGroups){0};
  for (size_t i = 0, piece = 0; i < oldCount; ++i) {
    PartIndex count = pieceCounts[i];
    pieceCounts[i] = (PartIndex)grouping->groups.count;
    for (piece = old[i].piece ? piece : 0; count--; ++piece)
      PART_PUSH(
          &grouping->graph->arena, &grouping->groups,
          (PartGroup){(PartIndex)piece, .standsAlone = old[i].standsAlone});
  }
  for (PartIndex i = 0; i < grouping->graph->vertices.count; ++i)
    if (grouping->groupOf[i] != PART_NO_INDEX)
      grouping->groupOf[i] =
          pieceCounts[grouping->groupOf[i]] + fitter->pieceOf[i];
}

bool partFitBudget(PartTies *ties, bool turnsBackAll) {
  PartGrouping *grouping = ties->grouping;
  const PartChecker *checker = grouping->checker;
  size_t count = grouping->graph->vertices.count;
  size_t groupCount = grouping->groups.count;
  PartArena arena = {0};
  Fitter fitter = {
      ties,
      grouping,
      checker->job->memory,
      turnsBackAll,
      .model = {checker->program, grouping->graph, &arena, grouping->groupOf,
                &checker->bounds,
                .seesBrackets =
                    !checker->job->backend.takesConstantsAsArguments},
      PART_NEW(&arena, Span, count),
      PART_NEW(&arena, PartIndex, count)};
  partMemoryModelPrepare(&fitter.model);
  PartIndices *members = PART_NEW(&arena, PartIndices, groupCount);
  PartLiveness *lives = PART_NEW(&arena, PartLiveness, groupCount);
  PartIndex *pieceCounts = PART_NEW(&arena, PartIndex, groupCount);
  for (PartIndex i = 0; i < count; ++i)
    if (grouping->groupOf[i] != PART_NO_INDEX)
      PART_PUSH(&arena, &members[grouping->groupOf[i]], i);
  for (size_t i = 0; i < groupCount; ++i) {
    lives[i] = partFindLiveness(&fitter.model, &arena, &members[i]);
    for (PartIndex step = 0; step < lives[i].steps.count; ++step)
      fitter.spans[lives[i].steps.items[step].vertex] = (Span){step, step + 1};
  }
  findSpans(&fitter);
  for (size_t i = 0; i < groupCount; ++i)
    pieceCounts[i] =
        checkSteps(&fitter, &lives[i]) && lives[i].peak > (double)fitter.budget
            ? cutGroup(&fitter, &members[i], &lives[i])
            : 1;
  if (!fitter.hasTurnedBack)
    replaceGroups(&fitter, pieceCounts);
  partArenaRelease(&arena);
  return !fitter.hasTurnedBack;
}

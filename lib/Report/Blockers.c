// Ranks the refused kinds of op by the partitions that they cost.
#include "Report/Regroup.h"

// Each kind and each set costs one grouping, so these keep the time linear.
enum { MaxKinds = 256, MaxKindsInSets = 64, MaxSets = 8, MaxSetSize = 12 };

typedef uint64_t KindSet; // a bit for each of the first kinds by rank

typedef struct Ranker {
  PartReport *report;
  PartRegrouper *regrouper;
  PartIndex backend;
  int64_t partitions; // as things stand
  PartKind **ranked;  // the most frequent first
  size_t *rankOf;     // by kind
  int64_t *saved;     // by rank
} Ranker;

static int compareKinds(const void *left, const void *right) {
  const PartKind *a = *(PartKind *const *)left, *b = *(PartKind *const *)right;
  if (a->count != b->count)
    return a->count > b->count ? -1 : 1;
  return strcmp(a->op->name, b->op->name);
}

static void rankKinds(Ranker *ranker) {
  PartRegrouper *regrouper = ranker->regrouper;
  size_t count = regrouper->kinds.count;
  ranker->ranked = PART_NEW(&regrouper->arena, PartKind *, count);
  ranker->rankOf = PART_NEW(&regrouper->arena, size_t, count);
  ranker->saved = PART_NEW(&regrouper->arena, int64_t, count);
  for (size_t i = 0; i < count; ++i)
    ranker->ranked[i] = &regrouper->kinds.items[i];
  qsort((void *)ranker->ranked, count, sizeof(PartKind *), compareKinds);
  for (size_t rank = 0; rank < count; ++rank)
    ranker->rankOf[ranker->ranked[rank] - regrouper->kinds.items] = rank;
}

typedef struct Gap {
  KindSet kinds;
  size_t count; // of the gaps that have just these kinds
} Gap;
typedef PART_VECTOR(Gap) Gaps;

// Adds, for each two neighbouring partitions, the kinds on the paths between.
static void findGaps(const Ranker *ranker, const PartReportScope *scope,
                     PartStringMap *known, Gaps *gaps) {
  PartArena *arena = &ranker->regrouper->arena;
  const PartLevels *levels = &scope->levels;
  // One more than the lowest level of a partition that leads to the vertex.
  PartIndex *after = PART_NEW(arena, PartIndex, scope->graph.vertices.count);
  KindSet *sets = PART_NEW(arena, KindSet, scope->partitions);
  for (size_t i = 0; i < scope->order.steps.count; ++i) {
    PartIndex vertex = scope->order.steps.items[i].vertex;
    PartIndex level = levels->levels[vertex], kind = scope->kinds[vertex];
    after[vertex] = levels->isAccepted[vertex] ? level + 1 : PART_NO_INDEX;
    PART_FOR_EDGES (edge, &scope->graph, vertex)
      if (edge->from != PART_NO_INDEX && after[edge->from] &&
          after[edge->from] < after[vertex])
        after[vertex] = after[edge->from];
    if (kind != PART_NO_INDEX && level && after[vertex] == level + 1 &&
        ranker->rankOf[kind] < MaxKindsInSets)
      sets[level] |= (KindSet)1 << ranker->rankOf[kind];
  }
  for (PartIndex level = scope->partitions; level--;) {
    int size = __builtin_popcountll(sets[level]);
    if (size < 2 || size > MaxSetSize)
      continue;
    PartMapValue *entry = partStringMapAt(arena, known, PART_KEY(sets[level]));
    if (!entry->index || !gaps->count) {
      PART_PUSH(arena, gaps, (Gap){sets[level], 0});
      entry->index = gaps->count;
    }
    ++gaps->items[entry->index - 1].count;
  }
}

static int compareGaps(const void *left, const void *right) {
  const Gap *a = left, *b = right;
  if (a->count != b->count)
    return a->count > b->count ? -1 : 1;
  return a->kinds < b->kinds ? -1 : 1;
}

static int64_t savedBySet(Ranker *ranker, KindSet set) {
  size_t count = ranker->regrouper->kinds.count;
  for (size_t rank = 0; rank < count; ++rank)
    ranker->ranked[rank]->isSupported =
        rank < MaxKindsInSets && (set >> rank & 1);
  return ranker->partitions - (int64_t)partRegroup(ranker->regrouper);
}

// Returns the set less the kinds that it can do without, and adds it if that
// saves more than its kinds do one by one.
static KindSet addSet(Ranker *ranker, KindSet set, const Gaps *done) {
  PartBlocker blocker = {ranker->backend,
                         .partitionsSaved = savedBySet(ranker, set)};
  int64_t savedAlone = 0;
  for (size_t rank = MaxKindsInSets; rank--;) {
    KindSet smaller = set & ~((KindSet)1 << rank);
    if (smaller != set &&
        savedBySet(ranker, smaller) == blocker.partitionsSaved)
      set = smaller;
  }
  for (size_t i = 0; i < done->count; ++i)
    if (done->items[i].kinds == set)
      return set;
  PartArena *arena = &ranker->report->torch->arena;
  for (size_t rank = 0; rank < MaxKindsInSets; ++rank)
    if (set >> rank & 1) {
      PART_PUSH(arena, &blocker.ops, ranker->ranked[rank]->op->name);
      blocker.count += ranker->ranked[rank]->count;
      savedAlone += ranker->saved[rank] > 0 ? ranker->saved[rank] : 0;
    }
  if (blocker.partitionsSaved > savedAlone)
    PART_PUSH(arena, &ranker->report->blockerSets, blocker);
  return set;
}

static void rankBackend(PartReport *report, PartRegrouper *regrouper,
                        PartIndex backend) {
  partRegrouperChoose(regrouper, backend);
  Ranker ranker = {report, regrouper, backend,
                   .partitions = (int64_t)partRegroup(regrouper)};
  partAddProofs(report, regrouper, backend);
  rankKinds(&ranker);
  Gaps gaps = {0};
  PartStringMap knownGaps = {0};
  for (size_t i = 0; i < regrouper->scopes.count; ++i)
    findGaps(&ranker, regrouper->scopes.items[i], &knownGaps, &gaps);

  regrouper->optimizes = partHasSavings(&report->savings);
  int64_t saved = regrouper->optimizes
                      ? ranker.partitions - (int64_t)partRegroup(regrouper)
                      : 0;
  report->backends.items[backend].savedByOptimize = saved > 0 ? saved : 0;
  regrouper->optimizes = false;

  for (size_t rank = 0; rank < regrouper->kinds.count && rank < MaxKinds;
       ++rank) {
    PartKind *kind = ranker.ranked[rank];
    kind->isSupported = true;
    ranker.saved[rank] = ranker.partitions - (int64_t)partRegroup(regrouper);
    kind->isSupported = false;
    PartBlocker blocker = {backend, .count = kind->count,
                           .partitionsSaved = ranker.saved[rank]};
    PART_PUSH(&report->torch->arena, &blocker.ops, kind->op->name);
    PART_PUSH(&report->torch->arena, &report->blockers, blocker);
  }

  PART_SORT(&gaps, compareGaps);
  for (size_t i = 0; i < gaps.count && i < MaxSets; ++i)
    gaps.items[i].kinds =
        addSet(&ranker, gaps.items[i].kinds, &(Gaps){gaps.items, i, i});
}

static int compareBlockers(const void *left, const void *right) {
  const PartBlocker *a = left, *b = right;
  if (a->partitionsSaved != b->partitionsSaved)
    return a->partitionsSaved > b->partitionsSaved ? -1 : 1;
  if (a->ops.count != b->ops.count)
    return a->ops.count < b->ops.count ? -1 : 1;
  if (a->count != b->count)
    return a->count > b->count ? -1 : 1;
  if (a->backend != b->backend)
    return a->backend < b->backend ? -1 : 1;
  int order = 0;
  for (size_t i = 0; i < a->ops.count && !order; ++i)
    order = strcmp(a->ops.items[i], b->ops.items[i]);
  return order;
}

void partReportFindBlockers(PartReport *report, const PartProgram *program) {
  if (!report->backends.count)
    return;
  PartRegrouper regrouper = partRegrouperCreate(report, program);
  for (PartIndex backend = 0; backend < report->backends.count; ++backend)
    rankBackend(report, &regrouper, backend);
  partRegrouperDestroy(&regrouper);
  PART_SORT(&report->blockers, compareBlockers);
  PART_SORT(&report->blockerSets, compareBlockers);
}

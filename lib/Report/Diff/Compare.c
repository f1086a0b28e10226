// What changed between two plans, and whether it is for the worse.
#include "Attributes/Refusal.h"
#include "Report/Diff/Stored.h"

#include <inttypes.h>

typedef struct Comparer {
  PartArena *arena;
  PartDiff *diff;
  PartStringMap groups; // one more than the index
} Comparer;

static MlirStringRef placeOf(const PartStoredNode *node) {
  if (!node)
    return (MlirStringRef){0};
  return node->backend.length ? node->backend : partRef("host");
}

// That of the backend which has or had the node, or else of the first.
static const PartJson *refusalOf(PartArena *arena, const PartStoredNode *node) {
  if (!node)
    return NULL;
  const PartJson *own =
      node->twin
          ? partJsonGet(node->refused, partCopy(arena, node->twin->backend))
          : NULL;
  return own ? own : partJsonAt(node->refused, 0);
}

static MlirStringRef codeOf(const PartJson *refusal) {
  return partJsonText(partJsonGet(refusal, "code"));
}

// Either node may be null.
static void noteChange(Comparer *comparer, const PartStoredNode *old,
                       const PartStoredNode *new) {
  PartArena *arena = comparer->arena;
  const PartStoredNode *node = new ? new : old;
  bool hasMoved = !old || !new || !partSame(old->backend, new->backend);
  if (partIsOneOf(node->op, "input output") || (!hasMoved && !node->refused))
    return;
  const PartJson *was = refusalOf(arena, old), *is = refusalOf(arena, new);
  if (!hasMoved && partSame(codeOf(was), codeOf(is)))
    return;
  const PartJson *why = is ? is : was;
  PartChange change = {.op = !is && was ? old->op : node->op,
                       .from = placeOf(old),
                       .to = placeOf(new),
                       .name = node->name,
                       .oldName = old ? old->name : (MlirStringRef){0},
                       .location = node->location,
                       .code = why ? codeOf(why) : (MlirStringRef){0},
                       .message =
                           why ? partJsonText(partJsonGet(why, "message"))
                               : (MlirStringRef){0},
                       .isOnHost = new && !new->backend.length,
                       .order = comparer->diff->changes.count};
  const char *key =
      partFormat(arena, "%.*s %.*s>%.*s %.*s", PART_SLICE(change.op),
                 PART_SLICE(old ? change.from : partRef("")),
                 PART_SLICE(new ? change.to : partRef("")),
                 PART_SLICE(change.code.length ? change.code : partRef("")));
  size_t *known =
      &partStringMapAt(arena, &comparer->groups, partRef(key))->index;
  if (!*known) {
    PART_PUSH(arena, &comparer->diff->changes, change);
    *known = comparer->diff->changes.count;
  }
  PartChange *group = &comparer->diff->changes.items[*known - 1];
  ++group->count;
  if (new)
    PART_PUSH(arena, &group->nodes, new->index);
}

static bool isConversion(const PartStoredNode *node) {
  return partStartsWith(node->op, "quantized_decomposed.") &&
         partContains(node->op, partRef("quantize_per_"));
}

static void noteChanges(Comparer *comparer, const PartStoredPlan *before,
                        const PartStoredPlan *after, bool ofConversions) {
  for (size_t i = 0; i < after->nodes.count; ++i) {
    const PartStoredNode *node = after->nodes.items[i];
    if (isConversion(node) == ofConversions &&
        (!ofConversions || node->twin || node->refused))
      noteChange(comparer, node->twin, node);
  }
  for (size_t i = 0; i < before->nodes.count; ++i) {
    const PartStoredNode *node = before->nodes.items[i];
    if (isConversion(node) == ofConversions && !node->twin &&
        (!ofConversions || node->refused))
      noteChange(comparer, node, NULL);
  }
}

// What is new on the host comes first, and causes before their consequences.
static int rankOf(const PartChange *change) {
  if (change->isOnHost)
    return partIsConsequence(change->code) ||
           partSame(change->from, change->to);
  return change->code.data ? 2 : 3;
}

static int compareChanges(const void *left, const void *right) {
  const PartChange *a = left, *b = right;
  if (rankOf(a) != rankOf(b))
    return rankOf(a) - rankOf(b);
  return a->order < b->order ? -1 : 1;
}

// A budget holds until the baseline is renewed, though the command drops it.
static void checkBudgets(PartReport *report, const PartStoredPlan *before,
                         PartDiff *diff) {
  PartArena *arena = &report->torch->arena;
  PartStringMap budgets = {0};
  int64_t budget = 0;
  PART_FOR_JSON(partition, before->partitions)
  if (partJsonInteger(partJsonGet(partition, "budget_bytes"), &budget) &&
      budget > 0)
    partStringMapAt(arena, &budgets,
                    partJsonText(partJsonGet(partition, "backend")))
        ->index = (size_t)budget;
  for (size_t i = 0; i < report->partitions.count; ++i) {
    const PartPartition *partition = &report->partitions.items[i];
    int64_t old = (int64_t)partStringMapGet(
                      &budgets, report->backends.items[partition->backend].name)
                      .index;
    bool isOld =
        old && (!partition->budgetBytes || old < partition->budgetBytes);
    budget = isOld ? old : partition->budgetBytes;
    if (!budget || partition->peakBytes <= (double)budget)
      continue;
    PART_PUSH(arena, &diff->worse,
              partFormat(arena,
                         "%.*s needs %.0f bytes, and %s budget is %" PRId64,
                         PART_SLICE(partition->function), partition->peakBytes,
                         isOld ? "the baseline's" : "its", budget));
    return;
  }
}

static void checkFigure(PartArena *arena, PartDiff *diff, PartFigure figure,
                        const char *what) {
  if (diff->after[figure] > diff->before[figure])
    PART_PUSH(arena, &diff->worse,
              partFormat(arena, "%s rose from %" PRId64 " to %" PRId64, what,
                         diff->before[figure], diff->after[figure]));
}

// Whether the backend that had the node now leaves it to a later one. A node
// that an earlier backend has taken over carries no such refusal. XNNPACK is
// the CPU, so it is later than any backend, even one that has not run.
static bool hasFallen(const PartReport *report, const PartStoredNode *node) {
  return node->twin && node->backend.length && node->twin->backend.length &&
         !isConversion(node) && !partSame(node->backend, node->twin->backend) &&
         (partEquals(node->backend, "xnnpack") ||
          partRefusalText(report->nodes.items[node->index].op,
                          node->twin->backend)
              .length);
}

static void checkFallbacks(PartReport *report, const PartStoredPlan *after,
                           PartDiff *diff) {
  PartArena *arena = &report->torch->arena;
  const PartStoredNode *first = NULL;
  size_t count = 0;
  for (size_t i = 0; i < after->nodes.count; ++i)
    if (hasFallen(report, after->nodes.items[i]) && !count++)
      first = after->nodes.items[i];
  if (first)
    PART_PUSH(
        arena, &diff->worse,
        partFormat(
            arena, "%zu %s to a later backend, as %.*s did from %.*s to %.*s",
            count, count == 1 ? "op fell" : "ops fell", PART_SLICE(first->name),
            PART_SLICE(first->twin->backend), PART_SLICE(first->backend)));
}

void partReportCompare(PartReport *report, PartStoredPlan *baseline,
                       MlirStringRef ownJson) {
  PartArena *arena = &report->torch->arena;
  PartStoredPlan own;
  if (partReadStoredPlan(arena, ownJson, &own))
    abort(); // the JSON view wrote it
  PartDiff *diff = PART_NEW(arena, PartDiff, 1);
  diff->baseline = baseline->path;
  memcpy(diff->before, baseline->figures, sizeof(diff->before));
  memcpy(diff->after, own.figures, sizeof(diff->after));
  partMatchPlans(baseline, &own);
  Comparer comparer = {arena, .diff = diff};
  noteChanges(&comparer, baseline, &own, false);
  // A q or dq follows its op, and is news only if nothing else is.
  if (!diff->changes.count)
    noteChanges(&comparer, baseline, &own, true);
  PART_SORT(&diff->changes, compareChanges);
  checkFigure(arena, diff, PartFigurePartitions, "partitions");
  checkFigure(arena, diff, PartFigureHostWork,
              "multiply-accumulates on the host");
  if (diff->after[PartFigureHostWork] == diff->before[PartFigureHostWork])
    checkFigure(arena, diff, PartFigureHostOps, "ops on the host");
  checkFallbacks(report, &own, diff);
  checkBudgets(report, baseline, diff);
  report->diff = diff;
}

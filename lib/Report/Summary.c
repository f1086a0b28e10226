// Totals by backend, by kind of op and by reason.
#include "Partition/Work.h"
#include "Report/Model.h"

#include <ctype.h>

PartIndex partReportBackend(PartReport *report, MlirStringRef name) {
  PartArena *arena = &report->torch->arena;
  PartMapValue *known = partStringMapAt(arena, &report->backendIndices, name);
  if (!known->index) {
    PART_PUSH(arena, &report->backends, (PartBackendSummary){.name = name});
    known->index = report->backends.count;
  }
  return (PartIndex)known->index - 1;
}

typedef struct Summary {
  PartReport *report;
  PartArena scratch;
  PartStringMap groups, counts; // one more than the index
  PartText key;
} Summary;

// Ops that break one limit by different amounts have one reason. The 8 of int8
// is part of a word.
static void appendWithoutNumbers(PartText *text, MlirStringRef message) {
  bool isInWord = false;
  for (size_t i = 0; i < message.length; ++i) {
    unsigned char next = message.data[i];
    isInWord = isdigit(next) ? isInWord : isalpha(next) && next != 'x';
    if (isInWord || !isdigit(next))
      partTextAppend(text, mlirStringRefCreate(&message.data[i], 1));
  }
}

static void countRefusal(Summary *summary, PartIndex node, const char *op,
                         const PartRecordedRefusal *refusal) {
  PartReport *report = summary->report;
  PartIndex backend = partReportBackend(report, refusal->backend);
  if (report->nodes.items[node].partition != PART_NO_INDEX)
    return;
  PartConversion conversion = report->nodes.items[node].conversion;
  PartText *key = &summary->key;
  key->length = 0;
  partTextPrintf(key, "%u %d %s %.*s ", backend, conversion, op,
                 PART_SLICE(refusal->code));
  // A q or dq that follows a neighbour has no reason of its own to tell apart.
  if (!conversion)
    appendWithoutNumbers(key, refusal->message);
  PartMapValue *known =
      partStringMapAt(&summary->scratch, &summary->groups, partTextRef(key));
  if (!known->index) {
    const char *advice =
        conversion == PartConversionBorder &&
                partEquals(refusal->code, "boundary")
            ? "Nothing to fix: it converts an input or an output of the model."
            : partAdviceFor(refusal);
    PartRefusalGroup group = {
        backend,          node,       op, advice, refusal->code,
        refusal->message, conversion, 0};
    PART_PUSH(&report->torch->arena, &report->refusals, group);
    known->index = report->refusals.count;
  }
  ++report->refusals.items[known->index - 1].count;
}

// A view is free, and the host copies each element of any other move.
static double costOnHost(PartTorch *torch, MlirOperation op) {
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  if (!partIsTensor(result) || mlirOperationGetNumRegions(op) ||
      partOpHasTrait(torch, op, PartTraitKeepsElements))
    return 0;
  return partLikelyWork(torch, op, true);
}

static int compareCosts(const void *left, const void *right) {
  const PartHostCost *a = left, *b = right;
  if (a->cost != b->cost)
    return a->cost > b->cost ? -1 : 1;
  return a->node < b->node ? -1 : 1;
}

static void countNode(Summary *summary, PartIndex index) {
  PartReport *report = summary->report;
  const PartReportNode *node = &report->nodes.items[index];
  const char *op = partOpInfo(report->torch, node->op)->name;
  PartMapValue *known =
      partStringMapAt(&summary->scratch, &summary->counts, partRef(op));
  if (!known->index) {
    PART_PUSH(&report->torch->arena, &report->opCounts,
              (PartOpCount){.op = op});
    known->index = report->opCounts.count;
  }
  PartOpCount *count = &report->opCounts.items[known->index - 1];
  ++report->opCount;
  report->multiplyAccumulates += node->multiplyAccumulates;
  if (node->partition == PART_NO_INDEX) {
    ++count->host;
    ++report->hostOpCount;
    report->hostMultiplyAccumulates += node->multiplyAccumulates;
    double cost = costOnHost(report->torch, node->op);
    if (cost > 0 && !node->conversion)
      PART_PUSH(&report->torch->arena, &report->hostCosts,
                (PartHostCost){index, cost});
  } else {
    ++count->delegated;
    report->partitions.items[node->partition].multiplyAccumulates +=
        node->multiplyAccumulates;
  }
  PartRecordedRefusal refusal;
  for (intptr_t i = 0; partRecordedRefusal(node->op, i, &refusal); ++i)
    countRefusal(summary, index, count->op, &refusal);
}

static int compareOpCounts(const void *left, const void *right) {
  return strcmp(((const PartOpCount *)left)->op,
                ((const PartOpCount *)right)->op);
}

// Causes come before their consequences.
static int compareRefusals(const void *left, const void *right) {
  const PartRefusalGroup *a = left, *b = right;
  if (a->backend != b->backend)
    return a->backend < b->backend ? -1 : 1;
  int order = partIsConsequence(a->code) - partIsConsequence(b->code);
  order = order ? order : (int)a->conversion - (int)b->conversion;
  if (order)
    return order;
  if (a->count != b->count)
    return a->count > b->count ? -1 : 1;
  return a->firstNode < b->firstNode ? -1 : 1;
}

void partReportSummarize(PartReport *report) {
  Summary summary = {.report = report, .key = {.arena = &summary.scratch}};
  for (PartIndex i = 0; i < report->nodes.count; ++i)
    if (report->nodes.items[i].kind == PartNodeOp)
      countNode(&summary, i);
  partArenaRelease(&summary.scratch);
  for (size_t i = 0; i < report->partitions.count; ++i) {
    const PartPartition *partition = &report->partitions.items[i];
    PartBackendSummary *backend = &report->backends.items[partition->backend];
    ++backend->partitions;
    backend->ops += partition->nodes.count;
    backend->multiplyAccumulates += partition->multiplyAccumulates;
  }
  PART_SORT(&report->hostCosts, compareCosts);
  PART_SORT(&report->opCounts, compareOpCounts);
  PART_SORT(&report->refusals, compareRefusals);
}

// What `optimize` did, or could do for the ops on the host.
#include "Attributes/Attributes.h"
#include "Report/Model.h"
#include "Torch/Dialect/Effects.h"
#include "Transforms/Optimize/Equivalents.h"
#include "Transforms/Optimize/Folding.h"
#include "Transforms/Optimize/Intervals.h"

// Marks the nodes that cannot be folded. Links lead through partitions too.
static bool *findVaryingNodes(const PartReport *report, PartArena *arena) {
  bool *varies = PART_NEW(arena, bool, report->nodes.count);
  for (size_t i = 0; i < report->nodes.count; ++i)
    varies[i] = report->nodes.items[i].kind != PartNodeOp ||
                !partMayFold(report->torch, report->nodes.items[i].op);
  for (size_t i = 0; i < report->links.count; ++i)
    varies[report->links.items[i].to] |= varies[report->links.items[i].from];
  return varies;
}

static bool isKnownToABackend(const PartReport *report, MlirOperation op) {
  for (size_t i = 0; i < report->backends.count; ++i) {
    MlirStringRef reason = partRefusalText(op, report->backends.items[i].name);
    if (reason.data && !partStartsWith(reason, "unsupported-op"))
      return true;
  }
  return false;
}

// A cast of int64 to another type stays, as the border.
static bool isNarrowable(PartIntervals *intervals, MlirOperation op) {
  PartTorch *torch = intervals->torch;
  int count = partIgnoresWidth(torch, op) ? partCountWide(intervals, op) : -1;
  if (partIsWide(torch, partResult(op, 0)))
    return count >= 0 && partFitsInt32(intervals, partResult(op, 0));
  return count > 0 && !partArgument(torch, op, "dtype").ptr;
}

void partReportFindSavings(PartReport *report) {
  PartTorch *torch = report->torch;
  PartSavings savings = {0};
  report->rewrites = partRewriteLogRead(&torch->arena, report->module);
  if (!report->hostOpCount ||
      partGetAttribute(report->module, PART_ATTR_REWRITES).ptr)
    return;
  PartIntervals intervals = {.torch = torch};
  const bool *varies = findVaryingNodes(report, &intervals.arena);
  bool hasIntervals = false;
  for (size_t i = 0; i < report->nodes.count; ++i) {
    PartReportNode *node = &report->nodes.items[i];
    MlirOperation op = node->op;
    if (node->kind != PartNodeOp || node->partition != PART_NO_INDEX ||
        !partGetAttribute(op, PART_ATTR_REFUSED).ptr ||
        partOpEffect(torch, op) != PartEffectNone)
      continue;
    if (!hasIntervals && partIgnoresWidth(torch, op)) {
      partFindIntervals(&intervals, report->module);
      hasIntervals = true;
    }
    node->mayBeOptimized = true;
    if (!varies[i] || partIsUnused(op))
      ++savings.foldable;
    else if (hasIntervals && isKnownToABackend(report, op) &&
             isNarrowable(&intervals, op))
      ++savings.wide;
    else if (partHasEquivalent(torch, op) || partIsGuardedSoftmax(torch, op))
      ++savings.replaceable;
    else
      node->mayBeOptimized = false;
  }
  partArenaRelease(&intervals.arena);
  report->savings = savings;
}

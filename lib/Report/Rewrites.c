#include "Report/Rewrites.h"

#include "Attributes/Attributes.h"
#include "Torch/Dialect/Effects.h"
#include "Transforms/Equivalents.h"
#include "Transforms/Intervals.h"
#include "Transforms/Simplify.h"

PartRewriteLog partReportRewrites(const PartReport *report) {
  return partRewriteLogRead(&report->torch->arena, report->module);
}

static bool isNarrowable(PartIntervals *intervals, MlirOperation op) {
  bool isWide = false;
  MlirValue values[] = {partOperand(op, 0), partOperand(op, 1),
                        partResult(op, 0)};
  for (size_t i = 0; i < PART_COUNT(values); ++i) {
    if (partTypeOf(intervals->torch, values[i])->dtype != PartInt64)
      continue;
    if (!partFitsInt32(intervals, values[i]))
      return false;
    isWide = true;
  }
  return isWide && partIgnoresWidth(intervals->torch, op) &&
         !partArgument(intervals->torch, op, "dtype").ptr;
}

PartSavings partReportSavings(const PartReport *report) {
  PartTorch *torch = report->torch;
  PartSavings savings = {0};
  if (!report->hostOpCount ||
      partGetAttribute(report->module, PART_ATTR_REWRITES).ptr)
    return savings;
  PartIntervals intervals = {.torch = torch};
  PartPointerMap isConstant =
      partFindConstantOps(torch, &intervals.arena, report->module);
  bool hasIntervals = false;
  for (size_t i = 0; i < report->nodes.count; ++i) {
    const PartReportNode *node = &report->nodes.items[i];
    MlirOperation op = node->op;
    if (node->kind != PartNodeOp || node->partition != PART_NO_INDEX ||
        !partGetAttribute(op, PART_ATTR_REFUSED).ptr ||
        partOpEffect(torch, op) != PartEffectNone)
      continue;
    if (!hasIntervals && partIgnoresWidth(torch, op)) {
      partFindIntervals(&intervals, report->module);
      hasIntervals = true;
    }
    if (partPointerMapGet(&isConstant, op.ptr).index || partIsUnused(op))
      ++savings.foldable;
    else if (hasIntervals && isNarrowable(&intervals, op))
      ++savings.wide;
    else
      savings.replaceable += partHasEquivalent(torch, op);
  }
  partArenaRelease(&intervals.arena);
  return savings;
}

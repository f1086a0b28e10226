#include "Statistics.h"

#include "Attributes/Attributes.h"

#include <stdio.h>

enum { Ops, Partitions, Delegated, Refused };

static bool isDelegated(MlirOperation op) {
  while (op.ptr && !partGetAttribute(op, PART_ATTR_TAG).ptr)
    op = mlirOperationGetParentOperation(op);
  return op.ptr;
}

void countAfterPass(Statistics *statistics, MlirStringRef pass,
                    MlirOperation module) {
  static const char *const Names[] = {"ops", "partitions", "delegated-ops",
                                      "refused-ops"};
  PartTorch torch = partTorchCreate(module);
  long counts[CounterCount] = {0};
  PART_FOR_NESTED_OPS (op, module) {
    counts[Partitions] += partIsPartition(op);
    if (partSymbolName(op).data || partOpIs(op, "builtin.module") ||
        partOpRole(&torch, op) != PartRoleNode)
      continue;
    ++counts[Ops];
    if (isDelegated(op))
      ++counts[Delegated];
    else if (partGetAttribute(op, PART_ATTR_REFUSED).ptr)
      ++counts[Refused];
  }
  partTorchDestroy(&torch);
  statistics->text.arena = &statistics->arena;
  if (pass.length)
    partTextPrintf(&statistics->text, "%.*s\n", PART_SLICE(pass));
  for (int i = 0; i < CounterCount; ++i) {
    if (pass.length)
      partTextPrintf(&statistics->text, "  (S) %ld %s (%+ld)\n", counts[i],
                     Names[i], counts[i] - statistics->last[i]);
    statistics->last[i] = counts[i];
  }
}

void printStatistics(Statistics *statistics) {
  if (statistics->text.length)
    (void)fputs(partTextRef(&statistics->text).data, stderr);
  partArenaRelease(&statistics->arena);
  *statistics = (Statistics){0};
}

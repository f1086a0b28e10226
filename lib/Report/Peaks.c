// The memory of each partition, step by step.
#include "Partition/Memory.h"
#include "Report/Model.h"
#include "Transforms/Sizes/Bounds.h"

static bool isLowered(const PartGraph *graph) {
  for (size_t i = 0; i < graph->vertices.count; ++i)
    if (graph->vertices.items[i].role == PartRoleNode &&
        !partStartsWith(partOpName(graph->vertices.items[i].op), "tosa."))
      return false;
  return partCompileSpecOf(mlirBlockGetParentOperation(graph->block),
                           "tosa_spec tosa_version")
      .data;
}

static void measure(PartReport *report, const PartProgram *program,
                    const PartPointerMap *bounds, PartPartition *partition) {
  PartGraph graph = partGraphCreate(program, partition->body);
  PartArena *arena = &graph.arena;
  PartIndex *groupOf = PART_NEW(arena, PartIndex, graph.vertices.count);
  PartIndices members = {0};
  for (PartIndex i = 0; i < graph.vertices.count; ++i)
    if (graph.vertices.items[i].role == PartRoleTerminator)
      groupOf[i] = PART_NO_INDEX;
    else
      PART_PUSH(arena, &members, i);
  PartMemoryModel model = {program,          &graph, arena,
                           groupOf,          bounds, .seesBrackets = true,
                           isLowered(&graph)};
  for (size_t i = 0; i < partition->inputs.count; ++i)
    if (partIsTensorConstant(report->torch,
                             partDefiningOp(partition->inputs.items[i].value)))
      partPointerMapAt(arena, &model.isConstant,
                       mlirBlockGetArgument(partition->body, (intptr_t)i).ptr)
          ->index = true;
  partMemoryModelPrepare(&model);
  PartLiveness liveness = partFindLiveness(&model, arena, &members);
  partition->peakBytes = liveness.peak;
  PART_RESERVE(&report->torch->arena, &partition->memory, liveness.steps.count);
  for (size_t i = 0; i < liveness.steps.count; ++i) {
    const PartMemoryStep *step = &liveness.steps.items[i];
    MlirOperation op =
        graph.vertices.items[partLeadOfStep(&model, step->vertex)].op;
    PartMemoryPoint point = {
        (PartIndex)partPointerMapGet(&report->nodeIndices, op.ptr).index - 1,
        liveness.constants + liveness.alive[i]};
    PART_PUSH(&report->torch->arena, &partition->memory, point);
    partition->hasDynamicPeak |= step->isDynamic;
  }
  partArenaRelease(arena);
}

void partReportMeasure(PartReport *report, const PartProgram *program) {
  PartOps budgeted = {0};
  for (size_t i = 0; i < report->partitions.count; ++i) {
    PartPartition *partition = &report->partitions.items[i];
    MlirOperation function = mlirBlockGetParentOperation(partition->body);
    partition->budgetBytes =
        partInt64Value(partGetAttribute(function, PART_ATTR_MEMORY));
    report->backends.items[partition->backend].hasBudget |=
        !!partition->budgetBytes;
    if (partition->budgetBytes)
      PART_PUSH(&report->torch->arena, &budgeted, function);
  }
  PartPointerMap bounds = {0};
  if (budgeted.count)
    bounds = partFindBounds(report->torch, program->module, &budgeted);
  for (size_t i = 0; i < report->partitions.count; ++i)
    measure(report, program, &bounds, &report->partitions.items[i]);
}

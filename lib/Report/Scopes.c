// Builds the scopes of a PartRegrouper, and reads one backend's verdicts.
#include "Report/Regroup.h"

#include "Torch/Semantics/Quantized.h"

typedef struct Visit {
  PartReportScope *scope;
  size_t nextNesting;
} Visit;

typedef struct Finder {
  PartRegrouper *regrouper;
  PartPointerMap scopes; // by block
  PART_VECTOR(Visit) stack;
} Finder;

static PartReportScope *scopeOf(Finder *finder, MlirBlock block) {
  PartArena *arena = &finder->regrouper->arena;
  PartReportScope *scope =
      partMapObject(arena, partPointerMapAt(arena, &finder->scopes, block.ptr),
                    sizeof(*scope));
  scope->graph.block = block;
  return scope;
}

static bool isInsidePartition(const PartReportScope *scope, MlirOperation op) {
  return mlirOperationGetBlock(op).ptr != scope->graph.block.ptr;
}

static void openScope(Finder *finder, PartReportScope *scope) {
  PartRegrouper *regrouper = finder->regrouper;
  if (scope->nodes)
    return;
  PartGraph *graph = &scope->graph;
  *graph = partGraphCreateFlat(regrouper->program, graph->block);
  scope->nodes = PART_NEW(&graph->arena, PartIndex, graph->vertices.count);
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    MlirOperation op = graph->vertices.items[i].op;
    scope->nodes[i] = PART_NO_INDEX;
    if (!op.ptr)
      continue;
    scope->nodes[i] +=
        (PartIndex)partPointerMapGet(&regrouper->report->nodeIndices, op.ptr)
            .index;
    const PartFunction *callee = partCallee(regrouper->program, op);
    if (isInsidePartition(scope, op) || (callee && callee->isPartition) ||
        (!callee && !partHoldsOps(op)))
      continue;
    PART_FOR_BLOCKS (block, callee ? callee->op : op)
      PART_PUSH(&graph->arena, &scope->nestings,
                (PartNesting){i, scopeOf(finder, block)});
  }
  PART_PUSH(&regrouper->arena, &finder->stack, (Visit){scope, 0});
}

static void addEntry(Finder *finder, MlirBlock block) {
  PartReportScope *entry = scopeOf(finder, block);
  entry->isEntry = true;
  openScope(finder, entry);
  while (finder->stack.count) {
    Visit *visit = &PART_LAST(&finder->stack);
    if (visit->nextNesting < visit->scope->nestings.count)
      openScope(finder,
                visit->scope->nestings.items[visit->nextNesting++].scope);
    else
      PART_PUSH(&finder->regrouper->arena, &finder->regrouper->scopes,
                PART_POP(&finder->stack).scope);
  }
}

PartRegrouper partRegrouperCreate(const PartReport *report,
                                  const PartProgram *program) {
  PartRegrouper regrouper = {.report = report, .program = program};
  Finder finder = {.regrouper = &regrouper};
  for (size_t i = 0; i < program->functions.count; ++i) {
    const PartFunction *function = program->functions.items[i];
    if (partIsEntryPoint(function) && !function->isPartition)
      PART_FOR_BLOCKS (block, function->op)
        addEntry(&finder, block);
  }
  return regrouper;
}

void partRegrouperDestroy(PartRegrouper *regrouper) {
  for (size_t i = 0; i < regrouper->scopes.count; ++i)
    partArenaRelease(&regrouper->scopes.items[i]->graph.arena);
  partArenaRelease(&regrouper->arena);
}

typedef struct Chooser {
  PartRegrouper *regrouper;
  MlirStringRef backend;
  PartStringMap kinds;       // one more than the index
  PartPointerMap partitions; // likewise, by the body of their function
  bool *isTaken;             // by partition
  // The partition that was there before the backend ran, and that this one is
  // or lies in; PART_NO_INDEX if the backend saw its ops one by one.
  PartIndex *earlier;
  PartIndex *groupOf; // by earlier partition, within the scope that calls it
} Chooser;

static MlirStringRef codeOf(const Chooser *chooser, MlirOperation op) {
  MlirStringRef text = partRefusalText(op, chooser->backend);
  return text.data ? partSplit(&text, ':') : text;
}

static void classifyPartitions(Chooser *chooser, PartIndex backend) {
  const PartReport *report = chooser->regrouper->report;
  PartArena *arena = &chooser->regrouper->arena;
  size_t count = report->partitions.count;
  bool *isInvolved = PART_NEW(arena, bool, count);
  chooser->isTaken = PART_NEW(arena, bool, count);
  chooser->earlier = PART_NEW(arena, PartIndex, count);
  chooser->groupOf = PART_NEW(arena, PartIndex, count);
  for (size_t i = count; i--;) {
    const PartPartition *partition = &report->partitions.items[i];
    isInvolved[i] = isInvolved[i] || partition->backend == backend;
    for (size_t j = 0; j < partition->nodes.count && !isInvolved[i]; ++j)
      isInvolved[i] =
          codeOf(chooser, report->nodes.items[partition->nodes.items[j]].op)
              .data;
    if (isInvolved[i] && partition->outer != PART_NO_INDEX)
      isInvolved[partition->outer] = true;
  }
  for (PartIndex i = 0; i < count; ++i) {
    const PartPartition *partition = &report->partitions.items[i];
    PartIndex outer = partition->outer;
    bool isNested = outer != PART_NO_INDEX;
    chooser->isTaken[i] =
        partition->backend == backend || (isNested && chooser->isTaken[outer]);
    chooser->earlier[i] =
        isInvolved[i] || chooser->isTaken[i] ? PART_NO_INDEX : i;
    if (isNested && chooser->earlier[outer] != PART_NO_INDEX)
      chooser->earlier[i] = chooser->earlier[outer];
    chooser->groupOf[i] = PART_NO_INDEX;
    partPointerMapAt(arena, &chooser->partitions, partition->body.ptr)->index =
        i + 1;
  }
}

static PartIndex countKind(Chooser *chooser, MlirOperation op) {
  PartRegrouper *regrouper = chooser->regrouper;
  const PartOpInfo *info = partOpInfo(regrouper->report->torch, op);
  PartMapValue *known =
      partStringMapAt(&regrouper->arena, &chooser->kinds, partRef(info->key));
  if (!known->index) {
    PART_PUSH(&regrouper->arena, &regrouper->kinds, (PartKind){.op = info});
    known->index = regrouper->kinds.count;
  }
  ++regrouper->kinds.items[known->index - 1].count;
  return (PartIndex)known->index - 1;
}

static void readRefusal(Chooser *chooser, PartReportScope *scope,
                        PartIndex vertex) {
  MlirOperation op = scope->graph.vertices.items[vertex].op;
  MlirStringRef code = codeOf(chooser, op);
  PartTorch *torch = chooser->regrouper->report->torch;
  if (!code.data || partIsOneOf(code, "side-effect too-many"))
    return;
  PartOutcome outcome = PartOutcomeRefused;
  if (partIsOneOf(code, "boundary no-compute too-small"))
    outcome = PartOutcomeRefusedForNeighbours;
  else if (partEquals(code, "region"))
    outcome = PartOutcomeRefusedForContents;
  scope->outcomes[vertex] = outcome;
  scope->hasNeighbourly |= outcome == PartOutcomeRefusedForNeighbours;
  if (outcome == PartOutcomeRefused ||
      (partEquals(code, "boundary") && !partIsQuantizeOrDequantize(torch, op)))
    scope->kinds[vertex] = countKind(chooser, op);
}

static void chooseScope(Chooser *chooser, PartReportScope *scope) {
  PartGraph *graph = &scope->graph;
  size_t count = graph->vertices.count;
  PartIndex *groups = PART_NEW(&graph->arena, PartIndex, count), groupCount = 0;
  scope->outcomes = PART_NEW(&graph->arena, unsigned char, count);
  scope->kinds = PART_NEW(&graph->arena, PartIndex, count);
  scope->hasNeighbourly = false;
  for (PartIndex i = 0; i < count; ++i) {
    const PartVertex *vertex = &graph->vertices.items[i];
    groups[i] = scope->kinds[i] = PART_NO_INDEX;
    bool isGlue =
        partIsCopied(vertex->role) || vertex->role == PartRoleFollowsProducer;
    if (isGlue || vertex->role == PartRoleTerminator)
      scope->outcomes[i] = PartOutcomeGlue;
    if (!vertex->op.ptr || partIsCopied(vertex->role))
      continue;
    size_t partition = partPointerMapGet(&chooser->partitions,
                                         mlirOperationGetBlock(vertex->op).ptr)
                           .index;
    PartIndex earlier =
        partition ? chooser->earlier[partition - 1] : PART_NO_INDEX;
    if (earlier != PART_NO_INDEX) {
      if (chooser->groupOf[earlier] == PART_NO_INDEX)
        chooser->groupOf[earlier] = groupCount++;
      groups[i] = chooser->groupOf[earlier];
    } else if (partition && chooser->isTaken[partition - 1] && !isGlue) {
      scope->outcomes[i] = PartOutcomeTaken;
    } else if (vertex->role == PartRoleNode) {
      readRefusal(chooser, scope, i);
    }
  }
  scope->order = partOrderGroups(graph, groups, groupCount);
  scope->levels = partLevelsCreate(graph, &scope->order);
}

void partRegrouperChoose(PartRegrouper *regrouper, PartIndex backend) {
  Chooser chooser = {
      regrouper, .backend = regrouper->report->backends.items[backend].name};
  regrouper->kinds.count = 0;
  classifyPartitions(&chooser, backend);
  for (size_t i = 0; i < regrouper->scopes.count; ++i)
    chooseScope(&chooser, regrouper->scopes.items[i]);
}

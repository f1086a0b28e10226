#include "Partition/Graph.h"

typedef struct Builder {
  const PartProgram *program;
  PartGraph *graph;
  PartOps pending;
  PartValues inputs;
  PartIndex lastEffect;
  // In a flat graph: what each argument and result of a partition stands for.
  PartPointerMap aliases;
} Builder;

static void addVertex(PartGraph *graph, MlirOperation op, PartRole role) {
  PartVertex vertex = {op, (PartIndex)graph->edges.count, role};
  PART_PUSH(&graph->arena, &graph->vertices, vertex);
  if (op.ptr)
    partPointerMapAt(&graph->arena, &graph->indices, op.ptr)->index =
        graph->vertices.count;
}

static void addEdge(PartGraph *graph, MlirValue value) {
  MlirOperation source = partDefiningOp(value);
  PartIndex from = partVertexOf(graph, source);
  if (from == PART_NO_INDEX
          ? source.ptr && mlirOperationGetBlock(source).ptr == graph->block.ptr
          : from + 1 == graph->vertices.count)
    graph->usesBeforeDefining = true;
  else
    PART_PUSH(&graph->arena, &graph->edges, (PartEdge){value, from});
}

// The op that defines `value` if it is copied, in another block, and not seen.
static MlirOperation unseenOuterGlue(const Builder *builder, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  bool isUnseen = op.ptr &&
                  mlirOperationGetBlock(op).ptr != builder->graph->block.ptr &&
                  partVertexOf(builder->graph, op) == PART_NO_INDEX &&
                  partIsCopied(partRoleIn(builder->program, op));
  return isUnseen ? op : (MlirOperation){0};
}

// A list from an outer block is built anew inside a partition, so its items are
// what crosses the boundary.
static void addOuterGlue(Builder *builder, MlirValue value) {
  PartGraph *graph = builder->graph;
  MlirOperation first = unseenOuterGlue(builder, value);
  if (!first.ptr)
    return;
  PartPointerMap expanded = {0};
  PART_PUSH(&graph->arena, &builder->pending, first);
  while (builder->pending.count) {
    MlirOperation op = PART_LAST(&builder->pending);
    intptr_t count = mlirOperationGetNumOperands(op);
    if (count && !partPointerMapAt(&graph->arena, &expanded, op.ptr)->index++) {
      for (intptr_t i = 0; i < count; ++i) {
        MlirOperation item = unseenOuterGlue(builder, partOperand(op, i));
        if (item.ptr && !partPointerMapGet(&expanded, item.ptr).index)
          PART_PUSH(&graph->arena, &builder->pending, item);
      }
      continue;
    }
    --builder->pending.count;
    if (partVertexOf(graph, op) != PART_NO_INDEX)
      continue;
    addVertex(graph, op, partRoleIn(builder->program, op));
    for (intptr_t i = 0; i < count; ++i)
      addEdge(graph, partOperand(op, i));
  }
}

static bool isDefinedInside(MlirOperation holder, MlirValue value) {
  MlirOperation parent = mlirBlockGetParentOperation(partDefiningBlock(value));
  while (parent.ptr && parent.ptr != holder.ptr)
    parent = mlirOperationGetParentOperation(parent);
  return parent.ptr;
}

// Collects the operands of `op` and the values that its regions capture, and
// returns whether it has side effects.
static bool collectInputs(Builder *builder, MlirOperation op) {
  PartArena *arena = &builder->graph->arena;
  bool hasEffects = partHasEffects(builder->program, op);
  builder->inputs.count = 0;
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i)
    PART_PUSH(arena, &builder->inputs, mlirOperationGetOperand(op, i));
  PART_FOR_NESTED_OPS (inner, op) {
    hasEffects = hasEffects || partHasEffects(builder->program, inner);
    for (intptr_t j = 0, n = mlirOperationGetNumOperands(inner); j < n; ++j)
      if (!isDefinedInside(op, mlirOperationGetOperand(inner, j)))
        PART_PUSH(arena, &builder->inputs, mlirOperationGetOperand(inner, j));
  }
  return hasEffects;
}

static MlirValue resolve(const Builder *builder, MlirValue value) {
  MlirValue alias = {partPointerMapGet(&builder->aliases, value.ptr).constant};
  return alias.ptr ? alias : value;
}

static void addOp(Builder *builder, MlirOperation op) {
  PartGraph *graph = builder->graph;
  bool hasEffects = collectInputs(builder, op);
  for (size_t i = 0; i < builder->inputs.count; ++i) {
    builder->inputs.items[i] = resolve(builder, builder->inputs.items[i]);
    addOuterGlue(builder, builder->inputs.items[i]);
  }
  addVertex(graph, op, partRoleIn(builder->program, op));
  for (size_t i = 0; i < builder->inputs.count; ++i)
    addEdge(graph, builder->inputs.items[i]);
  if (!hasEffects)
    return;
  if (builder->lastEffect != PART_NO_INDEX)
    PART_PUSH(&graph->arena, &graph->edges,
              (PartEdge){.from = builder->lastEffect});
  builder->lastEffect = (PartIndex)graph->vertices.count - 1;
}

static bool isUsedByAnotherBlock(MlirBlock block, MlirValue value) {
  PART_FOR_USES (use, value)
    if (!partAncestorIn(block, mlirOpOperandGetOwner(use)).ptr)
      return true;
  return false;
}

static void addExit(PartGraph *graph) {
  addVertex(graph, (MlirOperation){0}, PartRoleTerminator);
  MlirRegion region = mlirBlockGetParentRegion(graph->block);
  if (!mlirBlockGetNextInRegion(mlirRegionGetFirstBlock(region)).ptr)
    return;
  PART_FOR_OPS (op, graph->block)
    for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
      if (isUsedByAnotherBlock(graph->block, partResult(op, i)))
        addEdge(graph, partResult(op, i));
}

static void reserve(PartGraph *graph) {
  size_t ops = 1, edges = 1;
  PART_FOR_OPS (op, graph->block) {
    ++ops;
    edges += (size_t)mlirOperationGetNumOperands(op);
  }
  PART_RESERVE(&graph->arena, &graph->vertices, ops);
  PART_RESERVE(&graph->arena, &graph->edges, edges);
  partPointerMapReserve(&graph->arena, &graph->indices, ops);
}

PartGraph partGraphCreate(const PartProgram *program, MlirBlock block) {
  PartGraph graph = {.block = block};
  Builder builder = {program, &graph, .lastEffect = PART_NO_INDEX};
  reserve(&graph);
  PART_FOR_OPS (op, block)
    addOp(&builder, op);
  addExit(&graph);
  return graph;
}

static void alias(Builder *builder, MlirValue value, MlirValue standsFor) {
  standsFor = resolve(builder, standsFor);
  partPointerMapAt(&builder->graph->arena, &builder->aliases, value.ptr)
      ->constant = standsFor.ptr;
}

// The body of the partition that `op` alone calls, or null.
static MlirBlock partitionBody(const PartProgram *program, MlirOperation op) {
  const PartFunction *callee = partCallee(program, op);
  if (!callee || !callee->isPartition || callee->callers.count != 1 ||
      callee->callers.items[0] == callee)
    return (MlirBlock){0};
  MlirBlock body = partFirstBlock(callee->op);
  return body.ptr && !partNextBlock(body).ptr &&
                 partOpIs(mlirBlockGetTerminator(body), "func.return")
             ? body
             : (MlirBlock){0};
}

PartGraph partGraphCreateFlat(const PartProgram *program, MlirBlock block) {
  PartGraph graph = {.block = block};
  Builder builder = {program, &graph, .lastEffect = PART_NO_INDEX};
  PartOps calls = {0};
  for (MlirOperation op = mlirBlockGetFirstOperation(block); op.ptr;) {
    MlirBlock body = partitionBody(program, op);
    if (body.ptr && body.ptr != block.ptr) {
      for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
        alias(&builder, mlirBlockGetArgument(body, i), partOperand(op, i));
      PART_PUSH(&graph.arena, &calls, op);
      op = mlirBlockGetFirstOperation(body);
      continue;
    }
    if (calls.count && !mlirOperationGetNextInBlock(op).ptr) {
      MlirOperation call = PART_POP(&calls);
      for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
        alias(&builder, partResult(call, i), partOperand(op, i));
      op = call;
    } else {
      addOp(&builder, op);
      if (PART_LAST(&graph.vertices).role == PartRoleConversion)
        PART_LAST(&graph.vertices).role = PartRoleFollowsUsers;
    }
    op = mlirOperationGetNextInBlock(op);
  }
  addExit(&graph);
  return graph;
}

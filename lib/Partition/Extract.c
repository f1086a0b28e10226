#include "Partition/Extract.h"

#include "Partition/Copies.h"

typedef struct Body {
  MlirBlock block; // null for a group that stays
  MlirLocation location;
  size_t firstArgument, argumentCount;
} Body;

// What the extraction knows of a value that some partition reads from outside.
typedef struct Source {
  const Body *body;  // the last partition that asked for it
  MlirValue inside;  // and what stands for it there
  MlirValue outside; // the call's result, if it moved into a partition
  bool isArgument;
} Source;

typedef struct Extraction {
  const PartProgram *program;
  const PartTagTable *table;
  PartGraph *graph;
  const PartTagGroups *groups;
  bool takesUntaggedWeights;
  PartCopies copies;
  Body *bodies;
  PartPointerMap sources;
  PartValues arguments; // of all bodies, one after another
  PartValues pending, results;
  // The group being moved.
  Body *body;
  const PartTag *tag;
} Extraction;

static Source *sourceOf(Extraction *extraction, MlirValue value) {
  PartArena *arena = &extraction->graph->arena;
  return partMapObject(arena,
                       partPointerMapAt(arena, &extraction->sources, value.ptr),
                       sizeof(Source));
}

// What stands for `value` in the current body; null if nothing does yet.
static MlirValue lookUp(Extraction *extraction, MlirValue value) {
  MlirBlock body = extraction->body->block, block = partDefiningBlock(value);
  if (block.ptr == body.ptr ||
      partAncestorIn(body, mlirBlockGetParentOperation(block)).ptr)
    return value;
  const Source *source = sourceOf(extraction, value);
  return source->body == extraction->body ? source->inside : (MlirValue){0};
}

static void bind(Extraction *extraction, MlirValue outside, MlirValue inside) {
  Source *source = sourceOf(extraction, outside);
  source->body = extraction->body;
  source->inside = inside;
}

static bool isCopiedIn(const Extraction *extraction, MlirOperation op) {
  PartIndex vertex = partVertexOf(extraction->graph, op);
  if (vertex == PART_NO_INDEX ||
      !partIsCopied(extraction->graph->vertices.items[vertex].role))
    return false;
  return !partIsTensorConstant(extraction->program->torch, op) ||
         (extraction->takesUntaggedWeights &&
          !extraction->tag->passesConstants) ||
         partTagOf(extraction->table, op) == extraction->tag;
}

static void addArgument(Extraction *extraction, MlirValue value) {
  Body *body = extraction->body;
  bind(extraction, value,
       mlirBlockAddArgument(
           body->block, mlirValueGetType(value),
           mlirLocationUnknownGet(extraction->program->torch->context)));
  sourceOf(extraction, value)->isArgument = true;
  partKeepOriginal(&extraction->copies, partDefiningOp(value));
  PART_PUSH(&extraction->graph->arena, &extraction->arguments, value);
  ++body->argumentCount;
}

// Copies `op` into the body, or returns false after asking for its operands.
static bool tryCopy(Extraction *extraction, MlirOperation op) {
  size_t waiting = extraction->pending.count;
  intptr_t count = mlirOperationGetNumOperands(op);
  for (intptr_t i = count; i--;)
    if (!lookUp(extraction, partOperand(op, i)).ptr)
      PART_PUSH(&extraction->graph->arena, &extraction->pending,
                partOperand(op, i));
  if (extraction->pending.count != waiting)
    return false;
  MlirOperation copy = partCopyGlue(&extraction->copies, op);
  for (intptr_t i = 0; i < count; ++i)
    mlirOperationSetOperand(copy, i, lookUp(extraction, partOperand(op, i)));
  mlirBlockAppendOwnedOperation(extraction->body->block, copy);
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
    bind(extraction, partResult(op, i), partResult(copy, i));
  return true;
}

static MlirValue bringIn(Extraction *extraction, MlirValue wanted) {
  MlirValue known = lookUp(extraction, wanted);
  if (known.ptr)
    return known;
  PART_PUSH(&extraction->graph->arena, &extraction->pending, wanted);
  while (extraction->pending.count) {
    MlirValue value = PART_LAST(&extraction->pending);
    if (lookUp(extraction, value).ptr)
      --extraction->pending.count;
    else if (isCopiedIn(extraction, partDefiningOp(value)))
      tryCopy(extraction, partDefiningOp(value));
    else
      addArgument(extraction, value);
  }
  return lookUp(extraction, wanted);
}

// Most weights and lists have one user, and can move in instead of being
// copied.
static bool tryMoveGlue(Extraction *extraction, const PartEdge *edge) {
  if (edge->from == PART_NO_INDEX)
    return false;
  const PartVertex *source = &extraction->graph->vertices.items[edge->from];
  if (!partIsCopied(source->role) ||
      mlirOperationGetNumResults(source->op) != 1 ||
      mlirOpOperandGetNextUse(mlirValueGetFirstUse(edge->value)).ptr ||
      partPointerMapGet(&extraction->sources, edge->value.ptr).pointer ||
      !isCopiedIn(extraction, source->op))
    return false;
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(source->op); i < n;
       ++i) {
    MlirValue operand = mlirOperationGetOperand(source->op, i);
    MlirValue inside = bringIn(extraction, operand);
    if (inside.ptr != operand.ptr)
      mlirOperationSetOperand(source->op, i, inside);
  }
  partRemoveAttribute(source->op, PART_ATTR_TAG);
  mlirOperationRemoveFromParent(source->op);
  mlirBlockAppendOwnedOperation(extraction->body->block, source->op);
  return true;
}

static void moveMember(Extraction *extraction, PartIndex vertex) {
  MlirOperation member = extraction->graph->vertices.items[vertex].op;
  PART_FOR_EDGES (edge, extraction->graph, vertex)
    if (edge->value.ptr && !tryMoveGlue(extraction, edge))
      bringIn(extraction, edge->value);
  mlirOperationRemoveFromParent(member);
  mlirBlockAppendOwnedOperation(extraction->body->block, member);

  for (MlirOperation op = member; op.ptr; op = partNextOp(member, op)) {
    if (op.ptr == member.ptr ||
        partTagOf(extraction->table, op) == extraction->tag)
      partRemoveAttribute(op, PART_ATTR_TAG);
    for (intptr_t j = 0, n = mlirOperationGetNumOperands(op); j < n; ++j) {
      MlirValue operand = mlirOperationGetOperand(op, j);
      MlirValue inside = lookUp(extraction, operand);
      if (inside.ptr != operand.ptr)
        mlirOperationSetOperand(op, j, inside);
    }
  }
}

// A dead list would keep its items as results of their partition.
static void eraseDeadLists(PartGraph *graph) {
  for (size_t i = graph->vertices.count; i--;) {
    PartVertex *vertex = &graph->vertices.items[i];
    if (vertex->role == PartRoleFollowsUsers && partIsUnused(vertex->op)) {
      mlirOperationDestroy(vertex->op);
      vertex->op.ptr = NULL;
    }
  }
}

static void moveMembers(Extraction *extraction, const PartOutlined *outlined) {
  const PartOrder *order = &extraction->groups->order;
  for (size_t i = 0; i < order->steps.count; ++i) {
    PartIndex vertex = order->steps.items[i].vertex;
    PartIndex group = order->groups[vertex];
    if (group == PART_NO_INDEX)
      continue;
    extraction->tag = extraction->groups->tags.items[group];
    extraction->body = &extraction->bodies[group];
    if (!outlined[extraction->tag->index].name)
      continue;
    MlirOperation op = extraction->graph->vertices.items[vertex].op;
    if (!extraction->body->block.ptr)
      *extraction->body =
          (Body){mlirBlockCreate(0, NULL, NULL), mlirOperationGetLocation(op),
                 extraction->arguments.count, 0};
    moveMember(extraction, vertex);
  }
}

static bool isOutsideUse(const Body *body, MlirOpOperand use) {
  return !partAncestorIn(body->block, mlirOpOperandGetOwner(use)).ptr;
}

static bool escapes(const Extraction *extraction, const Body *body,
                    MlirValue value) {
  const Source *source =
      partPointerMapGet(&extraction->sources, value.ptr).pointer;
  if (source && source->isArgument)
    return true;
  PART_FOR_USES (use, value)
    if (isOutsideUse(body, use))
      return true;
  return false;
}

static void redirectOutsideUses(Extraction *extraction, const Body *body,
                                MlirValue value, MlirValue result) {
  sourceOf(extraction, value)->outside = result;
  for (MlirOpOperand use = mlirValueGetFirstUse(value), next; use.ptr;
       use = next) {
    next = mlirOpOperandGetNextUse(use);
    if (isOutsideUse(body, use))
      mlirOperationSetOperand(mlirOpOperandGetOwner(use),
                              mlirOpOperandGetOperandNumber(use), result);
  }
}

// The location of the partition's first op, less its node name.
static MlirLocation withoutNames(MlirLocation location) {
  while (mlirLocationIsAName(location))
    location = mlirLocationNameGetChildLoc(location);
  return location;
}

static MlirOperation createFunction(Extraction *extraction, const Body *body,
                                    const PartTag *tag, const char *name) {
  PartArena *arena = &extraction->graph->arena;
  PartValues *results = &extraction->results;
  results->count = 0;
  PART_FOR_OPS (op, body->block)
    for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
      if (escapes(extraction, body, partResult(op, i)))
        PART_PUSH(arena, results, partResult(op, i));
  MlirLocation location = withoutNames(body->location);
  mlirBlockAppendOwnedOperation(body->block,
                                partReturnCreate(location, results));
  MlirOperation function =
      partFunctionCreate(location, partRef(name), true, body->block);
  partFunctionUpdateType(arena, function);
  partSetAttribute(function, PART_ATTR_BACKEND, tag->backend);
  partSetAttribute(function, PART_ATTR_COMPILE_SPECS, tag->compileSpecs);
  partSetAttribute(function, PART_ATTR_TAG, tag->name);
  if (tag->memory.ptr)
    partSetAttribute(function, PART_ATTR_MEMORY, tag->memory);
  return function;
}

static void appendCall(Extraction *extraction, const Body *body,
                       MlirOperation function) {
  PartValues arguments = {extraction->arguments.items + body->firstArgument,
                          body->argumentCount, body->argumentCount};
  for (size_t i = 0; i < arguments.count; ++i) {
    MlirValue moved = sourceOf(extraction, arguments.items[i])->outside;
    if (moved.ptr)
      arguments.items[i] = moved;
  }
  MlirOperation call =
      partCallCreate(mlirOperationGetLocation(function), function, &arguments);
  mlirBlockAppendOwnedOperation(extraction->graph->block, call);
  for (size_t i = 0; i < extraction->results.count; ++i)
    redirectOutsideUses(extraction, body, extraction->results.items[i],
                        partResult(call, (intptr_t)i));
}

// Appends what is left, and the calls, to the block in their new order.
static void rebuildBlock(Extraction *extraction, PartOutlined *outlined) {
  const PartGraph *graph = extraction->graph;
  const PartOrder *order = &extraction->groups->order;
  MlirOperation module = mlirBlockGetParentOperation(graph->block);
  while (!partOpIs(module, "builtin.module"))
    module = mlirOperationGetParentOperation(module);
  for (size_t i = 0; i < order->steps.count; ++i) {
    PartStep step = order->steps.items[i];
    MlirOperation op = graph->vertices.items[step.vertex].op;
    if (!op.ptr || step.isCopy)
      continue;
    if (mlirOperationGetBlock(op).ptr == graph->block.ptr) {
      mlirOperationRemoveFromParent(op);
      mlirBlockAppendOwnedOperation(graph->block, op);
      continue;
    }
    PartIndex group = order->groups[step.vertex];
    if (group == PART_NO_INDEX)
      continue;
    const PartTag *tag = extraction->groups->tags.items[group];
    PartOutlined *out = &outlined[tag->index];
    if (out->function.ptr)
      continue;
    const Body *body = &extraction->bodies[group];
    out->function = createFunction(extraction, body, tag, out->name);
    mlirBlockAppendOwnedOperation(partFirstBlock(module), out->function);
    appendCall(extraction, body, out->function);
  }
}

void partExtractGroups(const PartProgram *program, const PartTagTable *table,
                       PartGraph *graph, const PartTagGroups *groups,
                       bool takesUntaggedWeights, PartOutlined *outlined) {
  Extraction extraction = {
      program,
      table,
      graph,
      groups,
      takesUntaggedWeights,
      .copies = {.program = program},
      .bodies = PART_NEW(&graph->arena, Body, groups->tags.count)};
  eraseDeadLists(graph);
  moveMembers(&extraction, outlined);
  partCopiesFinish(&extraction.copies, graph);
  rebuildBlock(&extraction, outlined);
}

#include "Partition/Memory.h"

#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Quantized.h"

#include <math.h>

static const PartVertex *vertexAt(const PartMemoryModel *model, PartIndex i) {
  return &model->graph->vertices.items[i];
}

// What is folded

// Marks the values that leave their group, and returns by vertex whether all of
// its readers, of which there is one at least, are in its group.
static bool *findEscapes(PartMemoryModel *model) {
  enum { Unread = 0, Mixed = 1, Host = 2, FirstGroup = 3 };
  size_t count = model->graph->vertices.count;
  PartIndex *readers = PART_NEW(model->arena, PartIndex, count);
  bool *staysInside = PART_NEW(model->arena, bool, count);
  for (PartIndex i = (PartIndex)count; i--;) {
    PartIndex own = model->groupOf[i] == PART_NO_INDEX
                        ? Host
                        : model->groupOf[i] + FirstGroup;
    staysInside[i] = readers[i] == own;
    PartIndex reader =
        partIsCopied(vertexAt(model, i)->role) ? readers[i] : own;
    PART_FOR_EDGES (edge, model->graph, i) {
      if (reader == Unread || edge->from == PART_NO_INDEX || !edge->value.ptr)
        continue;
      PartIndex *known = &readers[edge->from];
      *known = *known == Unread || *known == reader ? reader : Mixed;
      if (model->groupOf[edge->from] != PART_NO_INDEX &&
          reader != model->groupOf[edge->from] + FirstGroup)
        partPointerMapAt(model->arena, &model->escapes, edge->value.ptr)
            ->index = true;
    }
  }
  return staysInside;
}

static bool hasOneReader(MlirOperation op) {
  MlirOpOperand first = mlirValueGetFirstUse(partResult(op, 0));
  PART_FOR_USES (use, partResult(op, 0))
    if (mlirOpOperandGetOwner(use).ptr != mlirOpOperandGetOwner(first).ptr)
      return false;
  return true;
}

// Its floats are a bracket's own, and a weight's q is done ahead of time.
static bool isInteriorOfBracket(PartTorch *torch, MlirOperation member) {
  if (partIsQuantizeOrDequantize(torch, member))
    return hasOneReader(member) &&
           (partIsDequantize(torch, member) ||
            partIsTensorConstant(torch,
                                 partDefiningOp(partOperand(member, 0))));
  for (intptr_t i = 0; partResult(member, i).ptr; ++i) {
    const PartType *type = partTypeOf(torch, partResult(member, i));
    if (partIsTensor(type) && !partIsFloat(type->dtype) &&
        mlirValueGetFirstUse(partResult(member, i)).ptr)
      return false;
  }
  return true;
}

static void foldBrackets(PartMemoryModel *model) {
  PartTorch *torch = model->program->torch;
  const PartGraph *graph = model->graph;
  bool hasDequantize = false;
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    const PartVertex *vertex = vertexAt(model, i);
    if (model->groupOf[i] == PART_NO_INDEX || vertex->role != PartRoleNode)
      continue;
    hasDequantize = hasDequantize || partIsDequantize(torch, vertex->op);
    PartUnit unit;
    bool isWhole = hasDequantize && !partFindUnit(torch, vertex->op, &unit);
    for (size_t j = 0; isWhole && j < unit.members.count; ++j)
      isWhole = model->groupOf[partVertexOf(graph, unit.members.items[j])] ==
                model->groupOf[i];
    for (size_t j = 0; isWhole && j < unit.members.count; ++j)
      model->isFolded[partVertexOf(graph, unit.members.items[j])] |=
          isInteriorOfBracket(torch, unit.members.items[j]);
  }
}

static bool servesOwnNode(MlirOperation op) {
  MlirStringRef node = partOriginOf(op).node;
  if (!node.length || mlirOperationGetNumResults(op) != 1)
    return false;
  PART_FOR_USES (use, partResult(op, 0))
    if (!partSame(partOriginOf(mlirOpOperandGetOwner(use)).node, node))
      return false;
  return true;
}

void partMemoryModelPrepare(PartMemoryModel *model) {
  PartTorch *torch = model->program->torch;
  size_t count = model->graph->vertices.count;
  model->isFolded = PART_NEW(model->arena, bool, count);
  model->visits = PART_NEW(model->arena, PartIndex, count);
  bool *isInUnit = PART_NEW(model->arena, bool, count);
  const bool *staysInside = findEscapes(model);
  if (model->seesBrackets)
    foldBrackets(model);
  for (PartIndex i = 0; i < count; ++i) {
    const PartVertex *vertex = vertexAt(model, i);
    if (model->groupOf[i] == PART_NO_INDEX || partIsCopied(vertex->role))
      continue;
    // A list is stored as the items that it is unpacked to.
    PartIndex source = vertex->role == PartRoleFollowsProducer
                           ? partProducerOf(model->graph, i)
                           : PART_NO_INDEX;
    isInUnit[i] = model->isFolded[i] ||
                  (source != PART_NO_INDEX && isInUnit[source] &&
                   partIsFloatTensor(torch, partResult(vertex->op, 0))) ||
                  partGetAttribute(vertex->op, PART_ATTR_FUSED).ptr ||
                  (model->isLowered && servesOwnNode(vertex->op));
    bool givesList =
        mlirOperationGetNumResults(vertex->op) == 1 &&
        partTypeOf(torch, partResult(vertex->op, 0))->kind == PartTypeContainer;
    model->isFolded[i] = (isInUnit[i] || givesList) && staysInside[i] &&
                         vertex->role != PartRoleCall &&
                         !partHoldsOps(vertex->op);
  }
}

PartIndex partLeadOfStep(const PartMemoryModel *model, PartIndex vertex) {
  PartTorch *torch = model->program->torch;
  PartIndex lead = vertex;
  for (;;) {
    MlirOperation op = vertexAt(model, vertex)->op;
    vertex = partVertexOf(model->graph, partDefiningOp(partOperand(op, 0)));
    if (vertex == PART_NO_INDEX || !model->isFolded[vertex])
      return lead;
    op = vertexAt(model, vertex)->op;
    if (partIsDequantize(torch, op))
      return lead;
    if (!partIsShapeOnly(torch, op) ||
        partIsQuantize(torch, vertexAt(model, lead)->op))
      lead = vertex;
  }
}

// What is alive

// A larger one comes from a symbol whose range has no end.
static const int64_t LargestBound = INT32_MAX;

typedef struct Finder {
  PartMemoryModel *model;
  PartArena *arena;
  PartLiveness liveness;
  PartPointerMap tensors; // one more than the index
  PartIndices pending;
  PartMemoryStep step;
} Finder;

static double bytesOf(Finder *finder, MlirValue value) {
  const PartType *type = partTypeOf(finder->model->program->torch, value);
  if (!partIsTensor(type) && type->rank < 0)
    return 0;
  const int64_t *sizes =
      type->elements == PartDynamic
          ? partPointerMapGet(finder->model->bounds, value.ptr).constant
          : type->sizes;
  for (int i = 0; sizes && sizes != type->sizes && i < type->rank; ++i)
    sizes = sizes[i] > LargestBound ? NULL : sizes;
  finder->step.isDynamic |= !sizes;
  // A dtype that is not known takes no more.
  unsigned width = partElementBytes(type);
  double bytes = width ? width : 8;
  for (int i = 0; sizes && i < type->rank; ++i)
    bytes = fmin(bytes * (double)sizes[i], (double)INT64_MAX);
  return sizes ? bytes : 0;
}

static void useTensor(Finder *finder, MlirValue value, bool isMade) {
  PartLiveness *liveness = &finder->liveness;
  double bytes = bytesOf(finder, value);
  if (!bytes)
    return;
  // Two literals of one resource are one weight.
  MlirOperation source = partDefiningOp(value);
  bool isLiteral = partIsTensorConstant(finder->model->program->torch, source);
  MlirAttribute data =
      isLiteral ? partGetAttribute(source, "value") : (MlirAttribute){0};
  const void *key = data.ptr && mlirAttributeIsADenseResourceElements(data)
                        ? data.ptr
                        : value.ptr;
  size_t *known =
      &partPointerMapAt(finder->arena, &finder->tensors, key)->index;
  PartIndex now = (PartIndex)liveness->steps.count;
  if (!*known) {
    PartLiveTensor tensor = {
        bytes,
        now,
        now,
        isMade,
        isLiteral || partPointerMapGet(&finder->model->isConstant, key).index,
        isMade && partPointerMapGet(&finder->model->escapes, key).index};
    PART_PUSH(finder->arena, &liveness->tensors, tensor);
    *known = liveness->tensors.count;
  } else if (liveness->tensors.items[*known - 1].last == now) {
    return;
  }
  liveness->tensors.items[*known - 1].last = now;
  PART_PUSH(finder->arena, &liveness->uses, (PartIndex)*known - 1);
}

static void useOperands(Finder *finder, PartIndex vertex) {
  PartMemoryModel *model = finder->model;
  PartIndex visit = ++model->visitCount;
  PART_PUSH(finder->arena, &finder->pending, vertex);
  while (finder->pending.count) {
    PartIndex reader = PART_POP(&finder->pending);
    PART_FOR_EDGES (edge, model->graph, reader) {
      if (!edge->value.ptr)
        continue;
      if (edge->from == PART_NO_INDEX ||
          (!model->isFolded[edge->from] &&
           vertexAt(model, edge->from)->role != PartRoleFollowsUsers)) {
        useTensor(finder, edge->value, false);
      } else if (model->visits[edge->from] != visit) {
        model->visits[edge->from] = visit;
        PART_PUSH(finder->arena, &finder->pending, edge->from);
      }
    }
  }
}

// No order is assumed inside a region or a callee: all of it counts at once.
static void addContents(Finder *finder, MlirOperation holder) {
  const PartProgram *program = finder->model->program;
  PartOps ops = {&holder, 1, 1};
  PartPointerMap isSeen = {0};
  partCollectVisibleOps(finder->arena, holder, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    const PartFunction *callee = partCallee(program, op);
    if (callee && !callee->isPartition &&
        !partPointerMapAt(finder->arena, &isSeen, callee)->index++)
      partCollectVisibleOps(finder->arena, callee->op, &ops);
    double *sum = partIsTensorConstant(program->torch, op)
                      ? &finder->step.constants
                      : &finder->step.scratch;
    for (intptr_t j = 0; i && partResult(op, j).ptr; ++j)
      *sum += bytesOf(finder, partResult(op, j));
  }
}

static void addStep(Finder *finder, PartIndex vertex) {
  MlirOperation op = vertexAt(finder->model, vertex)->op;
  finder->step = (PartMemoryStep){.vertex = vertex};
  useOperands(finder, vertex);
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    if (!i || mlirValueGetFirstUse(partResult(op, i)).ptr)
      useTensor(finder, partResult(op, i), true);
  if (partHoldsOps(op) || partOpIs(op, "func.call"))
    addContents(finder, op);
  finder->step.endOfUses = (PartIndex)finder->liveness.uses.count;
  PART_PUSH(finder->arena, &finder->liveness.steps, finder->step);
}

static void sumUp(PartArena *arena, PartLiveness *liveness) {
  size_t count = liveness->steps.count;
  double *alive = liveness->alive = PART_NEW(arena, double, count + 1);
  for (size_t i = 0; i < liveness->tensors.count; ++i) {
    const PartLiveTensor *tensor = &liveness->tensors.items[i];
    if (tensor->isConstant) {
      liveness->constants += tensor->bytes;
      continue;
    }
    alive[tensor->isMade ? tensor->first : 0] += tensor->bytes;
    alive[tensor->escapes ? count : tensor->last + 1] -= tensor->bytes;
  }
  double sum = 0;
  for (size_t i = 0; i < count; ++i) {
    sum += alive[i];
    alive[i] = sum + liveness->steps.items[i].scratch;
    liveness->constants += liveness->steps.items[i].constants;
    liveness->peak = fmax(liveness->peak, alive[i]);
  }
  liveness->peak += liveness->constants;
}

PartLiveness partFindLiveness(PartMemoryModel *model, PartArena *arena,
                              const PartIndices *members) {
  Finder finder = {model, .arena = arena};
  PART_RESERVE(arena, &finder.liveness.steps, members->count);
  for (size_t i = 0; i < members->count; ++i) {
    PartIndex index = members->items[i];
    const PartVertex *vertex = vertexAt(model, index);
    bool onlyAnnotates = vertex->role == PartRoleFollowsProducer &&
                         !partResult(vertex->op, 0).ptr;
    if (!model->isFolded[index] && !partIsCopied(vertex->role) &&
        !onlyAnnotates)
      addStep(&finder, index);
  }
  sumUp(arena, &finder.liveness);
  return finder.liveness;
}

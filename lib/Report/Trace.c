// Follows the program from its entry points, through calls and regions, and
// notes each op, each partition and what flows between them.
#include "Attributes/Border.h"
#include "Partition/Work.h"
#include "Report/Model.h"
#include "Torch/Semantics/Quantized.h"

// Where a value comes from, seen through calls, casts and unpacking.
typedef struct Origin {
  MlirValue value;
  PartIndex node;
  PartReportWeight *weight;
} Origin;

typedef struct Frame {
  MlirOperation next;
  MlirOperation call; // whose results the block's terminator gives, or null
  PartIndex partition;
  bool isRoot, endsPartition;
} Frame;

typedef struct Tracer {
  PartReport *report;
  const PartProgram *program;
  PartArena scratch;
  PART_VECTOR(Frame) stack;
  PartPointerMap origins, modelOutputs;
  PartStringMap weights;
  // By function: one more than the last partition that traced it, and whether
  // the host did.
  PartIndex *tracedIn;
  bool *isTracedOnHost;
} Tracer;

static int64_t addBytes(int64_t a, int64_t b) {
  return __builtin_add_overflow(a, b, &a) ? INT64_MAX : a;
}

static bool isDynamic(const PartType *type) {
  return type->elements == PartDynamic &&
         (partIsTensor(type) || type->rank > 0);
}

bool partReadBorder(const PartReport *report, const PartReportNode *node,
                    PartQuantization *out) {
  return node->kind != PartNodeOp &&
         partGetAttribute(node->op, PART_ATTR_INTEGER_IO).ptr &&
         partBorderScale(node->op,
                         partPortName(&report->torch->arena,
                                      node->kind == PartNodeOutput,
                                      node->position),
                         out);
}

bool partReadScale(const PartReport *report, MlirOperation op,
                   PartQuantization *out) {
  PartTorch *torch = report->torch;
  PartInts shape = op.ptr ? partShapeOf(partTypeOf(torch, partOperand(op, 0)))
                          : (PartInts){0};
  return op.ptr &&
         !partReadQuantization(torch, &torch->arena, op, &shape,
                               (PartConstantSource){0}, out) &&
         !out->channelScales;
}

static PartConversion conversionOf(PartTorch *torch, MlirOperation op) {
  PartRecordedRefusal refusal;
  for (intptr_t i = 0; partIsQuantizeOrDequantize(torch, op) &&
                       partRecordedRefusal(op, i, &refusal);
       ++i)
    if (partEquals(refusal.code, "boundary"))
      return partIsAtBorder(torch, op) ? PartConversionBorder
                                       : PartConversionInner;
  return PartConversionNone;
}

// Small tensors of equal values are one attribute, and yet not one weight.
static PartReportWeight *weightOf(Tracer *tracer, MlirOperation op) {
  PartTorch *torch = tracer->report->torch;
  MlirAttribute value = partGetAttribute(op, "value");
  value = value.ptr ? value : partGetAttribute(op, "values");
  bool isResource = value.ptr && mlirAttributeIsADenseResourceElements(value);
  const void *key[] = {value.ptr,
                       isResource ? NULL : mlirOperationGetLocation(op).ptr};
  PartMapValue *entry =
      partStringMapAt(&tracer->scratch, &tracer->weights, PART_KEY(key));
  if (!entry->pointer) {
    PartReportWeight *weight = entry->pointer =
        PART_NEW(&torch->arena, PartReportWeight, 1);
    *weight = (PartReportWeight){
        op, partTypeBytes(partTypeOf(torch, partResult(op, 0))),
        .lastReader = PART_NO_INDEX - 1};
  }
  return entry->pointer;
}

static Origin originOf(Tracer *tracer, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  size_t node =
      op.ptr ? partPointerMapGet(&tracer->report->nodeIndices, op.ptr).index
             : 0;
  if (node)
    return (Origin){value, (PartIndex)node - 1, NULL};
  const Origin *known = partPointerMapGet(&tracer->origins, value.ptr).constant;
  if (known)
    return *known;
  bool isWeight = partIsTensorConstant(tracer->report->torch, op);
  return (Origin){value, PART_NO_INDEX, isWeight ? weightOf(tracer, op) : NULL};
}

static void setOrigin(Tracer *tracer, MlirValue value, Origin origin) {
  PartArena *arena = &tracer->scratch;
  *(Origin *)partMapObject(arena,
                           partPointerMapAt(arena, &tracer->origins, value.ptr),
                           sizeof(Origin)) = origin;
}

static PartIndex addNode(PartReport *report, PartReportNode node) {
  PART_PUSH(&report->torch->arena, &report->nodes, node);
  return (PartIndex)report->nodes.count - 1;
}

static void noteRead(PartReport *report, PartReportWeight *weight,
                     PartIndex reader) {
  if (weight->lastReader == reader)
    return;
  weight->isShared =
      weight->isShared || weight->lastReader != PART_NO_INDEX - 1;
  weight->lastReader = reader;
  if (reader != PART_NO_INDEX)
    PART_PUSH(&report->torch->arena, &report->partitions.items[reader].weights,
              weight);
}

static void linkValue(Tracer *tracer, MlirValue value, PartIndex to) {
  PartReport *report = tracer->report;
  Origin origin = originOf(tracer, value);
  if (origin.weight)
    noteRead(report, origin.weight, report->nodes.items[to].partition);
  if (origin.node == PART_NO_INDEX)
    return;
  const PartType *type = partTypeOf(report->torch, value);
  PartLink link = {origin.node, to, partTypeBytes(type), isDynamic(type)};
  PART_PUSH(&report->torch->arena, &report->links, link);
}

static void traceNode(Tracer *tracer, MlirOperation op, PartIndex partition) {
  PartReport *report = tracer->report;
  PartTorch *torch = report->torch;
  double work = partMultiplyAccumulates(torch, op);
  PartIndex node =
      addNode(report, (PartReportNode){op, PartNodeOp, 0, partition,
                                       partition == PART_NO_INDEX
                                           ? conversionOf(torch, op)
                                           : PartConversionNone,
                                       .multiplyAccumulates = work});
  report->hasDynamicWork |=
      work > 0 && (isDynamic(partTypeOf(torch, partOperand(op, 0))) ||
                   isDynamic(partTypeOf(torch, partResult(op, 0))));
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    MlirOperation list = partTypeOf(torch, operand)->kind == PartTypeContainer
                             ? partListOp(operand)
                             : (MlirOperation){0};
    if (!list.ptr)
      linkValue(tracer, operand, node);
    for (intptr_t j = 0; list.ptr && partOperand(list, j).ptr; ++j)
      linkValue(tracer, partOperand(list, j), node);
  }
  partPointerMapAt(&torch->arena, &report->nodeIndices, op.ptr)->index =
      node + 1;
  if (partition != PART_NO_INDEX)
    PART_PUSH(&torch->arena, &report->partitions.items[partition].nodes, node);
}

static PartPort portOf(Tracer *tracer, MlirValue value) {
  Origin origin = originOf(tracer, value);
  const PartType *type = partTypeOf(tracer->report->torch, value);
  return (PartPort){origin.value,
                    origin.node,
                    PART_NO_INDEX,
                    PART_NO_INDEX,
                    .bytes = partTypeBytes(type),
                    .isDynamic = isDynamic(type)};
}

static void findModelInput(Tracer *tracer, PartPort *port) {
  const PartReportNode *nodes = tracer->report->nodes.items;
  PartIndex node = port->node;
  MlirOperation op = partDefiningOp(port->value);
  bool isQuantized = partIsQuantize(tracer->report->torch, op);
  if (isQuantized)
    node = originOf(tracer, partOperand(op, 0)).node;
  if (node == PART_NO_INDEX || nodes[node].kind != PartNodeInput)
    return;
  port->modelInput = nodes[node].position;
  port->conversion.ptr = isQuantized ? op.ptr : NULL;
}

// The first output that a value is comes before any that it is dequantized to.
static void noteModelOutput(Tracer *tracer, MlirValue value, PartIndex output,
                            MlirOperation dequantize) {
  PartArena *arena = &tracer->scratch;
  PartMapValue *entry =
      partPointerMapAt(arena, &tracer->modelOutputs, value.ptr);
  const PartPort *known = entry->pointer;
  if (!known || (known->conversion.ptr && !dequantize.ptr))
    *(PartPort *)partMapObject(arena, entry, sizeof(PartPort)) =
        (PartPort){.modelOutput = output, .conversion = dequantize};
}

static MlirStringRef textOf(MlirOperation op, const char *attribute) {
  MlirStringRef text = partStringValue(partGetAttribute(op, attribute));
  return text.data ? text : partRef("");
}

// The origins of the function's arguments are known by now.
static PartIndex addPartition(Tracer *tracer, MlirOperation function,
                              MlirOperation call, PartIndex outer) {
  PartReport *report = tracer->report;
  PartArena *arena = &report->torch->arena;
  PartPartition partition = {
      partFirstBlock(function), partSymbolName(function),
      textOf(function, PART_ATTR_TAG),
      .backend = partReportBackend(report, textOf(function, PART_ATTR_BACKEND)),
      .outer = outer};
  while (call.ptr && !partOpIs(call, "func.func"))
    call = mlirOperationGetParentOperation(call);
  if (call.ptr)
    partition.parent = partSymbolName(call);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(partition.body); ++i) {
    MlirValue argument = mlirBlockGetArgument(partition.body, i);
    PartPort port = portOf(tracer, argument);
    findModelInput(tracer, &port);
    PART_PUSH(arena, &partition.inputs, port);
    if (!originOf(tracer, argument).weight)
      partition.inputBytes = addBytes(partition.inputBytes, port.bytes);
  }
  PART_PUSH(arena, &report->partitions, partition);
  return (PartIndex)report->partitions.count - 1;
}

// Pushes the blocks of `holder` so that the first runs first.
static void pushBlocks(Tracer *tracer, MlirOperation holder, Frame frame) {
  size_t first = tracer->stack.count;
  PART_FOR_BLOCKS (block, holder) {
    frame.next = mlirBlockGetFirstOperation(block);
    PART_PUSH(&tracer->scratch, &tracer->stack, frame);
  }
  PART_REVERSE(&tracer->stack, first);
}

// A function is traced once on the host and once in each partition that calls
// it. `call` is null for an entry point.
static void traceFunction(Tracer *tracer, const PartFunction *function,
                          MlirOperation call, PartIndex partition) {
  MlirBlock body = partFirstBlock(function->op);
  bool isOnce = partition == PART_NO_INDEX || function->isPartition;
  if (!body.ptr || (isOnce ? tracer->isTracedOnHost[function->index]
                           : tracer->tracedIn[function->index] > partition))
    return;
  if (isOnce)
    tracer->isTracedOnHost[function->index] = true;
  else
    tracer->tracedIn[function->index] = partition + 1;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    PartReportNode input = {function->op, PartNodeInput, (PartIndex)i,
                            .partition = PART_NO_INDEX};
    setOrigin(tracer, argument,
              call.ptr
                  ? originOf(tracer, partOperand(call, i))
                  : (Origin){argument, addNode(tracer->report, input), NULL});
  }
  if (function->isPartition)
    partition = addPartition(tracer, function->op, call, partition);
  pushBlocks(tracer, function->op,
             (Frame){.call = call,
                     .partition = partition,
                     .isRoot = !call.ptr,
                     .endsPartition = function->isPartition});
}

static void traceReturn(Tracer *tracer, MlirOperation op, const Frame *frame) {
  PartReport *report = tracer->report;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirValue value = partOperand(op, i);
    Origin origin = originOf(tracer, value);
    if (frame->endsPartition) {
      PartPartition *partition = &report->partitions.items[frame->partition];
      PartPort port = portOf(tracer, value);
      PART_PUSH(&report->torch->arena, &partition->outputs, port);
      partition->outputBytes = addBytes(partition->outputBytes, port.bytes);
    }
    if (frame->call.ptr)
      setOrigin(tracer, partResult(frame->call, i), origin);
    if (!frame->isRoot)
      continue;
    PartReportNode output = {mlirOperationGetParentOperation(op),
                             PartNodeOutput, (PartIndex)i,
                             .partition = PART_NO_INDEX};
    linkValue(tracer, value, addNode(report, output));
    noteModelOutput(tracer, origin.value, (PartIndex)i, (MlirOperation){0});
    MlirOperation source = partDefiningOp(origin.value);
    if (partIsDequantize(report->torch, source))
      noteModelOutput(tracer, originOf(tracer, partOperand(source, 0)).value,
                      (PartIndex)i, source);
  }
}

static void traceOp(Tracer *tracer, MlirOperation op, const Frame *frame) {
  PartRole role = partRoleIn(tracer->program, op);
  const PartFunction *callee = partCallee(tracer->program, op);
  if (role == PartRoleNode) {
    traceNode(tracer, op, frame->partition);
    if (partHoldsOps(op))
      pushBlocks(tracer, op, (Frame){.partition = frame->partition});
  } else if (callee) {
    traceFunction(tracer, callee, op, frame->partition);
  } else if (partOpIs(op, "func.return")) {
    traceReturn(tracer, op, frame);
  } else if (partOperand(op, 0).ptr &&
             !partOpIs(op, "torch.prim.ListConstruct")) {
    Origin origin = originOf(tracer, partOperand(op, 0));
    for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
      if (role == PartRoleFollowsProducer)
        origin.value = partResult(op, i);
      setOrigin(tracer, partResult(op, i), origin);
    }
  }
}

static void finishPartition(Tracer *tracer, PartPartition *partition) {
  for (size_t i = 0; i < partition->outputs.count; ++i) {
    PartPort *port = &partition->outputs.items[i];
    const PartPort *output =
        partPointerMapGet(&tracer->modelOutputs, port->value.ptr).constant;
    if (output) {
      port->modelOutput = output->modelOutput;
      port->conversion = output->conversion;
    }
    // A partition may hand an input on as it is.
    if (port->node != PART_NO_INDEX &&
        tracer->report->nodes.items[port->node].kind == PartNodeInput)
      port->modelInput = tracer->report->nodes.items[port->node].position;
  }
  // A nested partition that reads a weight in between makes it appear again.
  size_t kept = 0;
  for (size_t i = 0; i < partition->weights.count; ++i)
    partition->weights.items[i]->lastReader = 0;
  for (size_t i = 0; i < partition->weights.count; ++i) {
    PartReportWeight *weight = partition->weights.items[i];
    if (weight->lastReader++)
      continue;
    partition->weights.items[kept++] = weight;
    partition->constantBytes =
        addBytes(partition->constantBytes, weight->bytes);
    if (weight->isShared)
      partition->sharedBytes = addBytes(partition->sharedBytes, weight->bytes);
  }
  partition->weights.count = kept;
}

static void makeRoom(Tracer *tracer) {
  PartReport *report = tracer->report;
  PartArena *arena = &report->torch->arena;
  size_t nodes = tracer->program->nodeCount;
  size_t functions = tracer->program->functions.count;
  PART_RESERVE(arena, &report->nodes, nodes);
  PART_RESERVE(arena, &report->partitions, functions);
  partPointerMapReserve(arena, &report->nodeIndices, nodes);
  // Most functions have an argument and a result.
  partPointerMapReserve(&tracer->scratch, &tracer->origins, 2 * functions);
}

void partReportTrace(PartReport *report, const PartProgram *program) {
  const PartFunctions *functions = &program->functions;
  Tracer tracer = {report, program, .tracedIn = NULL};
  tracer.tracedIn = PART_NEW(&tracer.scratch, PartIndex, functions->count);
  tracer.isTracedOnHost = PART_NEW(&tracer.scratch, bool, functions->count);
  makeRoom(&tracer);
  for (size_t i = 0; i < functions->count; ++i) {
    if (partIsEntryPoint(functions->items[i]))
      traceFunction(&tracer, functions->items[i], (MlirOperation){0},
                    PART_NO_INDEX);
    while (tracer.stack.count) {
      Frame frame = PART_POP(&tracer.stack);
      MlirOperation op = frame.next;
      if (!op.ptr)
        continue;
      frame.next = mlirOperationGetNextInBlock(op);
      PART_PUSH(&tracer.scratch, &tracer.stack, frame);
      traceOp(&tracer, op, &frame);
    }
  }
  for (size_t i = 0; i < report->partitions.count; ++i)
    finishPartition(&tracer, &report->partitions.items[i]);
  partArenaRelease(&tracer.scratch);
}

#include "Runner/Host/Host.h"

#include "Runner/Host/Rows.h"
#include "Tosa/Lowering.h"

typedef struct Host {
  MlirBlock moduleBody;
  PartStringMap rows;
  size_t functions;
} Host;

static const struct {
  const PartHostRow *rows;
  // Loops check each index, and so come before TOSA's gather and scatter.
  bool comesFirst;
} Families[] = {
    {partHostGatherRows, true},     {partHostScatterRows, true},
    {partHostOrderRows, false},     {partHostWindowRows, false},
    {partHostPointwiseRows, false},
};

void partListHostLoops(void (*visit)(const char *ops)) {
  for (size_t i = 0; i < PART_COUNT(Families); ++i)
    for (const PartHostRow *row = Families[i].rows; row->ops; ++row)
      visit(row->ops);
}

typedef struct Entry {
  const PartHostRow *row;
  bool comesFirst;
} Entry;

static void indexRows(PartArena *arena, PartStringMap *index) {
  for (size_t i = 0; i < PART_COUNT(Families); ++i) {
    for (const PartHostRow *row = Families[i].rows; row->ops; ++row) {
      Entry *entry = PART_NEW(arena, Entry, 1);
      *entry = (Entry){row, Families[i].comesFirst};
      for (MlirStringRef keys = partRef(row->ops); keys.length;)
        partStringMapAt(arena, index, partSplit(&keys, ' '))->constant = entry;
    }
  }
}

MlirType partHostTensorType(PartTorch *torch, const PartType *type) {
  MlirType element = partTypeFromText(torch, partSignlessName(type->dtype));
  return mlirRankedTensorTypeGet(type->rank, type->sizes, element,
                                 mlirAttributeGetNull());
}

static void callLoops(PartLowering *l, const PartCode *code,
                      MlirOperation function) {
  PartValues arguments = {0};
  for (size_t i = 0; i < code->inputs.count; ++i)
    PART_PUSH(&l->arena, &arguments,
              partTosaValue(partTosaOperand(l, code->inputs.items[i])));
  if (PART_FAILED(l))
    return;
  MlirOperation call = partCallCreate(l->location, function, &arguments);
  mlirBlockAppendOwnedOperation(l->scope.block, call);
  intptr_t next = 0;
  for (size_t i = 0; i < code->results.count; ++i) {
    const PartStorage *storage = &code->results.items[i];
    PartTensor *result =
        partIsEmpty(storage)
            ? partTosaSplat(l, storage->dtype, storage->shape, 0)
            : partTosaWrap(l, partResult(call, next++));
    if (storage->dtype == PartUInt8)
      result = partTosaReinterpret(result, PartUInt8);
    partTosaDefine(l, partResult(code->op, (intptr_t)i), result);
  }
}

static bool lowerToLoops(PartLowering *l, MlirOperation op,
                         const PartHostRow *row) {
  Host *host = l->userData;
  PartArena *arena = &l->torch->arena;
  PartCode code = {
      .torch = l->torch, .op = op, .buffers.arena = arena, .body.arena = arena};
  MlirOperation function = {0};
  if (row->write(&code, row->detail))
    function = partCodeFinish(
        &code, partFormat(arena, "part_loops_%zu", host->functions++));
  if (!function.ptr)
    return false;
  mlirBlockAppendOwnedOperation(host->moduleBody, function);
  l->op = op;
  partTosaClearRefusal(l);
  callLoops(l, &code, function);
  return !PART_FAILED(l);
}

static bool lowerOp(PartLowering *l, MlirOperation op) {
  const Host *host = l->userData;
  const Entry *entry =
      partStringMapGet(&host->rows, partRef(partOpInfo(l->torch, op)->key))
          .constant;
  if (entry && entry->comesFirst && lowerToLoops(l, op, entry->row))
    return true;
  if (!PART_FAILED(l) && partTosaLowerOp(l, op))
    return true;
  if (entry && !entry->comesFirst && lowerToLoops(l, op, entry->row))
    return true;
  if (entry && l->refusal.reason == PartReasonUnsupportedOp) {
    partTosaClearRefusal(l);
    partTosaRefuse(l, PartReasonArgument,
                   "its operands are malformed, or not constant");
  }
  return false;
}

bool partLowerForHost(PartTorch *torch, MlirOperation function) {
  Host host = {.moduleBody = mlirOperationGetBlock(function)};
  indexRows(&torch->arena, &host.rows);
  PartLowering *l = partLoweringCreate(torch, NULL);
  l->lowerOp = lowerOp;
  l->userData = &host;
  l->op = function;
  partTosaEnterBlock(l);
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, l->scope.block);
  MlirBlock source = partFirstBlock(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(source); ++i)
    partTosaAddArgument(l, l->scope.block, mlirBlockGetArgument(source, i),
                        NULL);
  PartTensors results = {0};
  if (partTosaLowerBlock(l, source, &results))
    partTosaTerminate(l, "func.return", results);
  bool succeeded = !PART_FAILED(l) || partTosaReportFailure(l);
  if (succeeded) {
    partTosaEraseUnused(l, l->scope.block);
    mlirRegionTakeBody(mlirOperationGetRegion(function, 0), region);
    partFunctionUpdateType(&torch->arena, function);
  }
  mlirRegionDestroy(region);
  partLoweringDestroy(l);
  return succeeded;
}

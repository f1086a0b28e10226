#include "Xnnpack/Build/Graph.h"

#include "Attributes/Compiled.h"
#include "Bridge/FlatBuffer.h"
#include "Bridge/Resources.h"
#include "Bridge/Tasks.h"
#include "Support/File.h"
#include "Torch/Semantics/Gather.h"

#include <inttypes.h>

// The fields of the delegate's schema.fbs that are written, table by table.
enum {
  GraphVersion,
  GraphNodes,
  GraphValues,
  GraphExternals,
  GraphInputs,
  GraphOutputs,
  GraphData = 8
};
enum {
  TensorType,
  TensorRank,
  TensorDims,
  TensorData,
  TensorArgument,
  TensorFlags,
  TensorId
};
enum { QuantizedTensor, QuantizedKind, QuantizedParameters };
enum { NodeKind, NodeTable, NodeBounds = 3 };
enum {
  ChannelScales,
  ChannelDim,
  GroupSize,
  GroupScaleData = 4,
  GroupScaleCount
};
enum { DataBytes = 1, DataKey };
enum { First, Second };
enum { Plain = 1, Quantized };
enum { PerChannel = 1, PerTensor, PerToken, PerGroup };
enum { IsInput = 1, IsOutput = 2 };

// XNNPACK works every shape out anew for each call, but wants a first guess.
enum { AnySize = 2 };
// Its kernels may read this far past a tensor's end.
enum { ExtraBytes = 64 };

typedef PART_VECTOR(PartFlatRef) Refs;

typedef struct Data {
  const PartConstant *constant;
  MlirAttribute literal;
  MlirStringRef bytes; // of the literal
  char *copy;          // the same, if they are yet to be filled in
  uint64_t hash[2];
} Data;

typedef struct Writer {
  PartArena *arena;
  PartTasks tasks;
  MlirStringRef name; // of the partition
  PartFlat *flat;
  Refs data;
  PART_VECTOR(MlirNamedAttribute) named;
  PartStringMap keys;
  size_t copies;
} Writer;

static PartFlatRef uint32s(Writer *w, const PartInts *list) {
  uint32_t items[PartMaxRank];
  for (int i = 0; i < list->count; ++i)
    items[i] =
        list->items[i] == PartDynamic ? AnySize : (uint32_t)list->items[i];
  return partFlatScalars(w->flat, items, (size_t)list->count, sizeof(*items),
                         0);
}

static void addToHash(MlirStringRef bytes, void *hash) {
  uint64_t both[4];
  memcpy(both, hash, sizeof(both) / 2);
  partHashBytes(bytes, both + 2);
  partHashBytes((MlirStringRef){(const char *)both, sizeof(both)}, hash);
}

static void fillAndHash(void *userData) {
  Data *data = userData;
  if (data->copy)
    partGatherElements(data->constant, data->copy);
  partReadOnce(data->bytes, addToHash, data->hash);
}

// The runtime shares packed weights by their keys, even between programs, so a
// key stands for the bytes and for all that says how they are packed.
static Data *prepareData(Writer *w, const PartConstant *constant,
                         MlirAttribute literal, MlirStringRef meaning) {
  Data *data = PART_NEW(w->arena, Data, 1);
  *data = (Data){constant, .literal = literal};
  if (!literal.ptr)
    data->literal =
        partCreateBytes(w->tasks.context,
                        partRef(partFormat(w->arena, "%.*s_%zu",
                                           PART_SLICE(w->name), ++w->copies)),
                        (size_t)partConstantBytes(constant), &data->copy);
  data->bytes = partResourceBytes(data->literal);
  partHashBytes(meaning, data->hash);
  partTasksAdd(&w->tasks, data->bytes.length, fillAndHash, data);
  return data;
}

static size_t addData(Writer *w, const Data *data) {
  partTasksWait(&w->tasks);
  const char *key = partFormat(w->arena, "%016" PRIx64 "%016" PRIx64,
                               data->hash[0], data->hash[1]);
  PartMapValue *known = partStringMapAt(w->arena, &w->keys, partRef(key));
  if (!known->index) {
    PartFlatRef name = partFlatString(w->flat, partRef(key));
    known->index = w->data.count;
    PART_PUSH(w->arena, &w->data,
              PART_FLAT_TABLE(w->flat,
                              PART_FLAT_64(DataBytes, data->bytes.length),
                              PART_FLAT_REF(DataKey, name)));
    PART_PUSH(w->arena, &w->named, partNamed(key, data->literal));
  }
  return known->index;
}

static size_t scaleCount(const PartXnnValue *value) {
  if (!value->quant || !value->quant->channelScales)
    return 1;
  return (size_t)(value->groupSize
                      ? partProduct(value->dims.items, 0, 2) / value->groupSize
                      : value->dims.items[value->quant->axis]);
}

static MlirStringRef meaningOf(Writer *w, const PartXnnValue *value) {
  PartText text = {.arena = w->arena};
  partTextPrintf(&text, "%d %a ", value->type,
                 value->quant ? value->quant->scale : 0);
  partTextAppend(&text,
                 (MlirStringRef){(const char *)value->dims.items,
                                 (size_t)value->dims.count * sizeof(int64_t)});
  uint64_t hash[2] = {0};
  if (value->quant && value->quant->channelScales)
    partHashBytes((MlirStringRef){(const char *)value->quant->channelScales,
                                  scaleCount(value) * sizeof(double)},
                  hash);
  partTextAppend(&text, (MlirStringRef){(const char *)hash, sizeof(hash)});
  return partTextRef(&text);
}

static PartFlatRef scalesTable(Writer *w, const PartXnnValue *value) {
  PartArena arena = {0};
  int64_t count = (int64_t)scaleCount(value);
  PartDtype dtype = value->groupSize ? PartBFloat16 : PartFloat32;
  size_t width = partDtypeInfo(dtype)->bytes, data = 0;
  char *scales = partArenaAlloc(&arena, (size_t)count, width);
  for (int64_t i = 0; i < count; ++i)
    partStoreNumber(dtype, scales + (i * width), partScaleAt(value->quant, i));
  if (value->groupSize)
    data = addData(
        w,
        prepareData(w, &(PartConstant){dtype, 1, &count, &(int64_t){1}, scales},
                    (MlirAttribute){0}, partRef("scales")));
  PartFlatRef list = partFlatScalars(w->flat, scales, data ? 0 : (size_t)count,
                                     sizeof(float), 0);
  partArenaRelease(&arena);
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(ChannelScales, list),
                         PART_FLAT_32(ChannelDim, value->quant->axis),
                         PART_FLAT_32(GroupSize, value->groupSize),
                         PART_FLAT_32(GroupScaleData, data),
                         PART_FLAT_32(GroupScaleCount, data ? count : 0));
}

static PartFlatRef quantizedTable(Writer *w, const PartXnnValue *value,
                                  PartFlatRef tensor) {
  unsigned kind = PerToken;
  PartFlatRef parameters = 0;
  if (!value->quant) {
    parameters =
        PART_FLAT_TABLE(w->flat, PART_FLAT_32(First, value->dynamicDims));
  } else if (value->quant->channelScales) {
    kind = value->groupSize ? PerGroup : PerChannel;
    parameters = scalesTable(w, value);
  } else {
    kind = PerTensor;
    parameters = PART_FLAT_TABLE(
        w->flat, PART_FLAT_32(First, partFloatBits(value->quant->scale)),
        PART_FLAT_32(Second, value->quant->zeroPoint));
  }
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(QuantizedTensor, tensor),
                         PART_FLAT_REF(QuantizedParameters, parameters),
                         PART_FLAT_8(QuantizedKind, kind));
}

static PartFlatRef valueTable(Writer *w, const PartXnnValue *value,
                              const Data *held) {
  size_t data = held ? addData(w, held) : 0;
  unsigned flags = (value->isInput * IsInput) | (value->isOutput * IsOutput);
  PartFlatRef dims = uint32s(w, &value->dims);
  PartFlatRef table = PART_FLAT_TABLE(
      w->flat, PART_FLAT_32(TensorRank, value->dims.count),
      PART_FLAT_REF(TensorDims, dims), PART_FLAT_32(TensorData, data),
      PART_FLAT_32(TensorArgument, flags ? value->argument : UINT32_MAX),
      PART_FLAT_32(TensorFlags, flags), PART_FLAT_32(TensorId, value->id),
      PART_FLAT_FIELD(TensorType, 2, value->type));
  bool isFloat = value->type <= PartXnnFloat16;
  table = isFloat ? table : quantizedTable(w, value, table);
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(Second, table),
                         PART_FLAT_8(First, isFloat ? Plain : Quantized));
}

static PartFlatRef nodeTable(Writer *w, const PartXnnNode *node) {
  PartFlatField fields[PartXnnMaxFields + 2];
  unsigned count = 0;
  for (; count < node->count; ++count) {
    const PartXnnField *field = &node->fields[count];
    fields[count] =
        field->list
            ? (PartFlatField)PART_FLAT_REF(count, uint32s(w, field->list))
            : (PartFlatField)PART_FLAT_32(count, field->bits);
  }
  fields[count] = (PartFlatField)PART_FLAT_32(count, node->output->id);
  fields[count + 1] = (PartFlatField)PART_FLAT_32(count + 1, node->flags);
  PartFlatRef table = partFlatTable(w->flat, count + 2, fields), bounds = 0;
  if (node->isClamped)
    bounds =
        PART_FLAT_TABLE(w->flat, PART_FLAT_32(First, partFloatBits(node->low)),
                        PART_FLAT_32(Second, partFloatBits(node->high)));
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(NodeTable, table),
                         PART_FLAT_REF(NodeBounds, bounds),
                         PART_FLAT_8(NodeKind, node->kind));
}

static PartFlatRef graphTable(Writer *w, const PartXnnGraph *graph) {
  Refs values = {0}, nodes = {0};
  PART_VECTOR(uint32_t) ends[2] = {0}; // the ids of inputs, and of outputs
  PART_PUSH(w->arena, &w->data, partFlatTable(w->flat, 0, NULL));
  const Data **held = PART_NEW(w->arena, const Data *, graph->values.count);
  for (size_t i = 0; i < graph->values.count; ++i) {
    const PartXnnValue *value = graph->values.items[i];
    if (value->data)
      held[i] =
          prepareData(w, value->data, value->literal, meaningOf(w, value));
  }
  for (size_t i = 0; i < graph->values.count; ++i) {
    const PartXnnValue *value = graph->values.items[i];
    PART_PUSH(w->arena, &values, valueTable(w, value, held[i]));
    if (value->isInput || value->isOutput)
      PART_PUSH(w->arena, &ends[value->isOutput], value->id);
  }
  for (size_t i = 0; i < graph->nodes.count; ++i)
    PART_PUSH(w->arena, &nodes, nodeTable(w, graph->nodes.items[i]));
  PartFlatRef version = partFlatString(w->flat, partRef("0"));
  PartFlatRef nodeList = partFlatRefs(w->flat, nodes.items, nodes.count);
  PartFlatRef valueList = partFlatRefs(w->flat, values.items, values.count);
  PartFlatRef inputs = partFlatScalars(w->flat, ends[0].items, ends[0].count,
                                       sizeof(uint32_t), 0);
  PartFlatRef outputs = partFlatScalars(w->flat, ends[1].items, ends[1].count,
                                        sizeof(uint32_t), 0);
  PartFlatRef data = partFlatRefs(w->flat, w->data.items, w->data.count);
  return PART_FLAT_TABLE(w->flat, PART_FLAT_REF(GraphVersion, version),
                         PART_FLAT_REF(GraphNodes, nodeList),
                         PART_FLAT_REF(GraphValues, valueList),
                         PART_FLAT_32(GraphExternals, graph->arguments),
                         PART_FLAT_REF(GraphInputs, inputs),
                         PART_FLAT_REF(GraphOutputs, outputs),
                         PART_FLAT_REF(GraphData, data));
}

void partXnnStore(PartArena *arena, const PartXnnGraph *graph,
                  MlirOperation partition, const char *delegate) {
  MlirContext context = mlirOperationGetContext(partition);
  Writer w = {arena,
              {.context = context},
              partSymbolName(partition),
              .flat = partFlatCreate(0)};
  MlirStringRef tables = partFlatFinish(w.flat, graphTable(&w, graph), "XN01");
  struct __attribute__((packed)) {
    char zeros[4], magic[4];
    uint16_t length;
    uint32_t tableStart, tableBytes, dataStart;
    uint64_t dataBytes;
    char padding[2];
  } header = {.magic = {'X', 'H', '0', '0'},
              .length = sizeof(header) - sizeof(header.padding),
              .tableStart = sizeof(header),
              .tableBytes = (uint32_t)tables.length,
              .dataStart = (uint32_t)(sizeof(header) + tables.length)};
  PartText blob = {.arena = arena};
  partTextAppend(&blob, (MlirStringRef){(const char *)&header, sizeof(header)});
  partTextAppend(&blob, tables);
  partFlatDestroy(w.flat);
  partSetBlob(partition, delegate, partTextRef(&blob));
  partSetAttribute(
      partition, PART_ATTR_NAMED_DATA,
      mlirDictionaryAttrGet(context, (intptr_t)w.named.count, w.named.items));
  partSetAttribute(
      partition, PART_ATTR_EXTRA_BYTES,
      mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), ExtraBytes));
}

#include "Xnnpack/Build/Graph.h"

#include "Attributes/Compiled.h"
#include "Bridge/FlatBuffer.h"
#include "Bridge/Resources.h"
#include "Torch/Semantics/Gather.h"

#include <sys/param.h>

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
enum { DataOffset, DataBytes, DataKey };
enum { First, Second };
enum { Plain = 1, Quantized };
enum { PerChannel = 1, PerTensor, PerToken, PerGroup };
enum { IsInput = 1, IsOutput = 2 };

// XNNPACK works every shape out anew for each call, but wants a first guess.
enum { AnySize = 2 };
// Its kernels may read this far past a tensor's end.
enum { ExtraBytes = 64, Alignment = 16 };

typedef PART_VECTOR(PartFlatRef) Refs;

typedef struct Writer {
  PartArena *arena;
  PartFlat *flat;
  Refs data;
  PartStringMap keys;
  bool isDataInBlob;
  PART_VECTOR(MlirNamedAttribute) named;
  size_t dataBytes; // in the blob
} Writer;

// Where the CPU has no f16 arithmetic, XNNPACK widens an f16 filter and tells
// the weight cache so, through a pointer that ExecuTorch 1.5 never sets. A blob
// that holds its own data is loaded without the cache.
static bool packsHalves(const PartXnnGraph *graph) {
  for (size_t i = 0; i < graph->values.count; ++i)
    if (graph->values.items[i]->packed.key &&
        graph->values.items[i]->type == PartXnnFloat16)
      return true;
  return false;
}

static size_t aligned(size_t bytes) {
  return (bytes + Alignment - 1) / Alignment * Alignment;
}

static PartFlatRef uint32s(Writer *w, const PartInts *list) {
  uint32_t items[PartMaxRank];
  for (int i = 0; i < list->count; ++i)
    items[i] =
        list->items[i] == PartDynamic ? AnySize : (uint32_t)list->items[i];
  return partFlatScalars(w->flat, items, (size_t)list->count, sizeof(*items),
                         0);
}

// Its index in the graph's list of data, where zero stands for none.
static size_t dataIndex(Writer *w, const PartXnnNamedData *data) {
  if (!data->key)
    return 0;
  PartMapValue *known = partStringMapAt(w->arena, &w->keys, partRef(data->key));
  if (known->index)
    return known->index;
  known->index = w->data.count;
  size_t bytes = partResourceBytes(data->resource).length;
  PartFlatRef key =
      w->isDataInBlob ? 0 : partFlatString(w->flat, partRef(data->key));
  PART_PUSH(w->arena, &w->data,
            PART_FLAT_TABLE(w->flat, PART_FLAT_64(DataOffset, w->dataBytes),
                            PART_FLAT_64(DataBytes, bytes),
                            PART_FLAT_REF(DataKey, key)));
  PART_PUSH(w->arena, &w->named, partNamed(data->key, data->resource));
  w->dataBytes += w->isDataInBlob ? aligned(bytes) : 0;
  return known->index;
}

size_t partXnnScaleCount(const PartXnnValue *value) {
  if (!value->quant->channelScales)
    return 1;
  return (size_t)(value->groupSize
                      ? partProduct(value->dims.items, 0, 2) / value->groupSize
                      : value->dims.items[value->quant->axis]);
}

static PartFlatRef scalesTable(Writer *w, const PartXnnValue *value) {
  PartArena arena = {0};
  size_t data = dataIndex(w, &value->packedScales),
         count = partXnnScaleCount(value), listed = data ? 0 : count;
  float *scales = PART_NEW(&arena, float, listed);
  for (size_t i = 0; i < listed; ++i)
    scales[i] = (float)partScaleAt(value->quant, (int64_t)i);
  PartFlatRef list =
      partFlatScalars(w->flat, scales, listed, sizeof(*scales), 0);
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

static PartFlatRef valueTable(Writer *w, const PartXnnValue *value) {
  size_t data = dataIndex(w, &value->packed);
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
  for (size_t i = 0; i < graph->values.count; ++i) {
    const PartXnnValue *value = graph->values.items[i];
    PART_PUSH(w->arena, &values, valueTable(w, value));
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

static char *put(char *at, MlirStringRef bytes) {
  memcpy(at, bytes.data, bytes.length);
  memset(at + bytes.length, 0, aligned(bytes.length) - bytes.length);
  return at + aligned(bytes.length);
}

static void storeBlob(Writer *w, MlirStringRef tables, MlirOperation partition,
                      const char *delegate) {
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
              .dataStart = (uint32_t)(sizeof(header) + aligned(tables.length)),
              .dataBytes = w->isDataInBlob ? w->dataBytes + ExtraBytes : 0};
  char *at =
      partNewBlob(partition, delegate, header.dataStart + header.dataBytes);
  at = put(put(at, PART_KEY(header)), tables);
  if (!w->isDataInBlob)
    return;
  for (size_t i = 0; i < w->named.count; ++i)
    at = put(at, partResourceBytes(w->named.items[i].attribute));
  memset(at, 0, ExtraBytes);
  w->named.count = 0;
}

// XNNPACK keeps a pointer for each tap of each pixel of an image. A transposed
// convolution skips the taps between its strides, and the neighbours in a
// depthwise one share theirs. A dynamic size is not known here.
static int64_t pointerBytes(const PartXnnNode *node) {
  enum { Height = 4, Width, StrideDown, StrideAcross, DilationAcross = 9 };
  if (node->kind != PartXnnConv && node->kind != PartXnnConvTranspose &&
      node->kind != PartXnnDepthwiseConv)
    return 0;
  const PartXnnField *fields = node->fields;
  int64_t height = fields[Height].bits, width = fields[Width].bits,
          pixels = partProduct(node->output->dims.items, 1, 3),
          strides =
              (int64_t)fields[StrideDown].bits * fields[StrideAcross].bits;
  if (pixels < 0 || height * width * strides == 1)
    return 0;
  if (node->kind == PartXnnDepthwiseConv && fields[DilationAcross].bits == 1)
    width = MIN(width, fields[StrideAcross].bits);
  return (int64_t)sizeof(uint64_t) * pixels * height * width /
         (node->kind == PartXnnConvTranspose ? strides : 1);
}

// Leaves what a report needs to tell of time and memory.
static void describeProducts(PartArena *arena, const PartXnnGraph *graph,
                             MlirOperation partition) {
  PartAttributes places = {0};
  PartEstimate packed = {partRef("packed_bytes"), 0},
               pointers = {partRef("pointer_bytes"), 0};
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    const PartXnnNode *node = graph->nodes.items[i];
    if (!node->input)
      continue;
    PART_PUSH(arena, &places,
              mlirLocationGetAttribute(mlirOperationGetLocation(node->op)));
    int64_t bytes = (node->filter ? partConstantBytes(node->filter->data) : 0) +
                    (node->bias ? partConstantBytes(node->bias->data) : 0);
    bool widens = node->filter && node->filter->type == PartXnnFloat16 &&
                  node->output->type == PartXnnFloat32;
    packed.value += widens ? 2 * bytes : bytes;
    pointers.value += pointerBytes(node);
  }
  partSetEstimates(partition, 2, (PartEstimate[]){packed, pointers});
  partSetAttribute(partition, PART_ATTR_PRODUCTS,
                   mlirArrayAttrGet(mlirOperationGetContext(partition),
                                    (intptr_t)places.count, places.items));
}

void partXnnStore(PartArena *arena, const PartXnnGraph *graph,
                  MlirOperation partition, const char *delegate) {
  MlirContext context = mlirOperationGetContext(partition);
  Writer w = {arena, partFlatCreate(0), .isDataInBlob = packsHalves(graph)};
  storeBlob(&w, partFlatFinish(w.flat, graphTable(&w, graph), "XN01"),
            partition, delegate);
  partFlatDestroy(w.flat);
  describeProducts(arena, graph, partition);
  partSetAttribute(
      partition, PART_ATTR_NAMED_DATA,
      mlirDictionaryAttrGet(context, (intptr_t)w.named.count, w.named.items));
  partSetAttribute(
      partition, PART_ATTR_EXTRA_BYTES,
      mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), ExtraBytes));
}

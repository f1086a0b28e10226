#include "Xnnpack/Build/Weights.h"

#include "Bridge/Resources.h"
#include "Bridge/Tasks.h"
#include "Support/File.h"
#include "Torch/Semantics/Gather.h"

#include <inttypes.h>

typedef struct Data {
  const PartConstant *constant;
  MlirAttribute resource;
  MlirStringRef bytes; // of the resource
  char *copy;          // the same, if they are yet to be filled in
  PartHash hash;
} Data;

typedef struct Layer {
  PartXnnNode *node;
  Data *filter, *bias, *scales;
} Layer;

// The key that some bytes have throughout the partition.
typedef struct Owner {
  PartXnnNamedData data;
  PartHash packing;
} Owner;

typedef struct Namer {
  PartXnn *x;
  PartTasks tasks;
  PartStringMap *resources; // by the hash of a filter, or the key of a bias
  PartStringMap owners;     // by the hash of the bytes
  PartHash graph;
} Namer;

// Bytes

static void fillAndHash(void *userData) {
  Data *data = userData;
  if (data->copy)
    partGatherElements(data->constant, data->copy);
  partReadOnce(data->bytes, partHashAdd, &data->hash);
}

// It is ready once the tasks are waited for. A null `literal` makes a copy.
static Data *readData(Namer *n, const PartConstant *constant,
                      MlirAttribute literal) {
  Data *data = PART_NEW(&n->x->arena, Data, 1);
  *data = (Data){constant, .resource = literal};
  if (!literal.ptr)
    data->resource = partXnnNewResource(
        n->x, (size_t)partConstantBytes(constant), &data->copy);
  data->bytes = partResourceBytes(data->resource);
  partTasksAdd(&n->tasks, data->bytes.length, fillAndHash, data);
  return data;
}

static Data *readGroupScales(Namer *n, const PartXnnValue *filter) {
  int64_t count = (int64_t)partXnnScaleCount(filter);
  char *bytes = NULL;
  PartXnnTensor *scales =
      partXnnNewConstant(n->x, PartBFloat16, PART_INTS(count), &bytes);
  for (int64_t i = 0; i < count; ++i)
    partStoreNumber(PartBFloat16, bytes + (i * sizeof(uint16_t)),
                    partScaleAt(filter->quant, i));
  return readData(n, &scales->constant, scales->literal);
}

static Data *readBias(Namer *n, const PartXnnNode *node) {
  return node->bias ? readData(n, node->bias->data, (MlirAttribute){0}) : NULL;
}

// How a layer is packed

static void hashValue(const PartXnnValue *value, PartHash *hash) {
  const PartQuantization *quant = value->quant;
  double fields[] = {value->type, value->dynamicDims, (double)value->groupSize,
                     quant ? quant->scale : 0,
                     quant ? (double)quant->zeroPoint : 0};
  partHashAdd(PART_KEY(fields), hash);
  if (quant && quant->channelScales)
    partHashAdd((MlirStringRef){(const char *)quant->channelScales,
                                partXnnScaleCount(value) * sizeof(double)},
                hash);
}

static void hashInts(const PartInts *list, PartHash *hash) {
  partHashAdd((MlirStringRef){(const char *)list->items,
                              (size_t)list->count * sizeof(int64_t)},
              hash);
}

static void hashNode(const PartXnnNode *node, size_t fields, PartHash *hash) {
  uint32_t words[PartXnnMaxFields + 2] = {node->kind, node->flags};
  for (size_t i = 0; i < fields; ++i) {
    words[i + 2] = node->fields[i].bits;
    if (node->fields[i].list)
      hashInts(node->fields[i].list, hash);
  }
  partHashAdd(PART_KEY(words), hash);
}

// XNNPACK may fold a pad into the convolution after it, and may change the type
// of what is quantized for one at run time. Both depend on the other readers,
// and choose another kernel.
static bool dependsOnGraph(const PartXnnNode *node) {
  const PartXnnNode *before = node->input->producer;
  return node->kind != PartXnnFullyConnected &&
         node->kind != PartXnnBatchMatMul && before &&
         (before->kind == PartXnnPad || node->input->dynamicDims);
}

static PartHash hashGraph(const PartXnnGraph *graph) {
  PartHash hash = {0};
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    const PartXnnNode *node = graph->nodes.items[i];
    hashNode(node, node->count, &hash);
    partHashAdd(PART_KEY(node->output->isOutput), &hash);
  }
  return hash;
}

static PartHash packingOf(const Namer *n, const PartXnnNode *node) {
  PartHash hash = {0};
  hashNode(node, node->count - (node->kind == PartXnnBatchMatMul ? 2 : 3),
           &hash);
  hashInts(&node->filter->dims, &hash);
  hashValue(node->input, &hash);
  hashValue(node->filter, &hash);
  hashValue(node->output, &hash);
  if (dependsOnGraph(node)) {
    partHashAdd(PART_KEY(n->graph), &hash);
    partHashAdd(PART_KEY(node->input->id), &hash);
  }
  return hash;
}

// Keys

static const char *keyOf(Namer *n, const Data *data, PartHash packing) {
  partHashAdd(PART_KEY(data->hash), &packing);
  return partFormat(&n->x->arena, "%016" PRIx64 "%016" PRIx64, packing.words[0],
                    packing.words[1]);
}

// The file holds each resource once.
static MlirAttribute firstResource(Namer *n, MlirStringRef name,
                                   const Data *data) {
  PartMapValue *known =
      partStringMapAt(&n->x->torch->arena, n->resources, name);
  if (!known->constant)
    known->constant = data->resource.ptr;
  return (MlirAttribute){known->constant};
}

static const Owner *ownerOf(Namer *n, const Data *data, PartHash packing) {
  PartArena *arena = &n->x->arena;
  Owner *owner = partMapObject(
      arena, partStringMapAt(arena, &n->owners, PART_KEY(data->hash)),
      sizeof(Owner));
  if (!owner->data.key)
    *owner = (Owner){
        {keyOf(n, data, packing), firstResource(n, PART_KEY(data->hash), data)},
        packing};
  return owner;
}

static void addZeroBias(PartXnn *x, PartXnnNode *node) {
  const PartInts *dims = &node->output->dims;
  PartInts shape = PART_INTS(dims->items[dims->count - 1]);
  if (node->output->quant) {
    PartQuantization *quant = PART_NEW(&x->arena, PartQuantization, 1);
    *quant = *node->filter->quant;
    quant->axis = 0;
    quant->scale *= node->input->quant->scale;
    node->bias = partXnnAddValue(
        x, partXnnConstantValue(x, partXnnFilled(x, PartInt32, shape, 0),
                                (PartXnnValue){.type = PartXnnChannelInt32,
                                               .dims = shape,
                                               .quant = quant}));
  } else {
    PartDtype dtype =
        node->filter->type == PartXnnFloat16 ? PartFloat16 : PartFloat32;
    node->bias =
        partXnnPackedFloats(x, partXnnFilled(x, dtype, shape, 0), dtype);
  }
  node->fields[node->count - 1].bits = node->bias->id;
}

static void nameLayer(Namer *n, Layer *layer) {
  PartXnnNode *node = layer->node;
  PartHash packing = packingOf(n, node);
  const Owner *owner = ownerOf(n, layer->filter, packing);
  node->filter->packed = owner->data;
  if (layer->scales)
    node->filter->packedScales = ownerOf(n, layer->scales, (PartHash){0})->data;
  // A batch product is never cached.
  if (!node->bias && node->kind != PartXnnBatchMatMul &&
      !partSame(PART_KEY(owner->packing), PART_KEY(packing))) {
    addZeroBias(n->x, node);
    layer->bias = readBias(n, node);
    partTasksWait(&n->tasks);
  }
  if (!node->bias)
    return;
  partHashAdd(PART_KEY(node->bias->type), &packing);
  const char *key = keyOf(n, layer->bias, packing);
  node->bias->packed =
      (PartXnnNamedData){key, firstResource(n, partRef(key), layer->bias)};
}

void partXnnNameWeights(PartXnn *x, PartStringMap *resources) {
  Namer n = {x,
             {.context = x->torch->context},
             resources,
             .graph = hashGraph(&x->graph)};
  PART_VECTOR(Layer) layers = {0};
  for (size_t i = 0; i < x->graph.nodes.count; ++i) {
    PartXnnNode *node = x->graph.nodes.items[i];
    const PartXnnValue *filter = node->filter;
    if (filter)
      PART_PUSH(
          &x->arena, &layers,
          (Layer){node, readData(&n, filter->data, filter->literal),
                  readBias(&n, node),
                  filter->groupSize ? readGroupScales(&n, filter) : NULL});
  }
  partTasksWait(&n.tasks);
  for (size_t i = 0; i < layers.count; ++i)
    nameLayer(&n, &layers.items[i]);
}

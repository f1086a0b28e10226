// Defines an XNNPACK graph as ExecuTorch's delegate reads it.
#ifndef PART_XNNPACK_BUILD_GRAPH_H
#define PART_XNNPACK_BUILD_GRAPH_H

#include "Torch/Semantics/Quantization.h"

enum { PartXnnMaxRank = 6, PartXnnMaxExternals = 4096 };

// These two enums are numbered as in the delegate's schema.fbs.
typedef enum PartXnnType {
  PartXnnNoType,
  PartXnnFloat32,
  PartXnnFloat16,
  PartXnnInt8,
  PartXnnInt32 = 5,
  PartXnnChannelInt8,
  PartXnnChannelInt32,
  PartXnnChannelInt4,
  PartXnnDynamicInt8,
  PartXnnGroupInt4,
} PartXnnType;

typedef enum PartXnnKind {
  PartXnnNoKind,
  PartXnnAdd,
  PartXnnFullyConnected,
  PartXnnSoftmax,
  PartXnnSigmoid,
  PartXnnTranspose,
  PartXnnClamp,
  PartXnnConv,
  PartXnnDiv,
  PartXnnResizeBilinear,
  PartXnnPad,
  PartXnnAvgPool,
  PartXnnMinimum,
  PartXnnDepthwiseConv,
  PartXnnMaxPool,
  PartXnnMul,
  PartXnnSub,
  PartXnnFloor,
  PartXnnConvert,
  PartXnnGlobalAvgPool,
  PartXnnReshape,
  PartXnnSqrt = 22,
  PartXnnCeil,
  PartXnnHardswish,
  PartXnnLeakyRelu,
  PartXnnMaximum,
  PartXnnNegate,
  PartXnnSquare,
  PartXnnElu,
  PartXnnAbs,
  PartXnnPrelu,
  PartXnnConcat2,
  PartXnnConcat3,
  PartXnnConcat4,
  PartXnnSlice = 35,
  PartXnnBatchMatMul = 37,
  PartXnnConvTranspose = 39,
  PartXnnRsqrt,
  PartXnnLog,
  PartXnnGelu,
  PartXnnTanh,
  PartXnnExp,
  PartXnnSin,
  PartXnnCopy,
  PartXnnCos,
} PartXnnKind;

// The delegate looks these bytes up by their key, and packs them when it loads.
typedef struct PartXnnNamedData {
  const char *key;
  MlirAttribute resource;
} PartXnnNamedData;

typedef struct PartXnnValue {
  uint32_t id;
  PartXnnType type;
  PartInts dims;
  // An integer type has a quantization. Dynamic int8 has none, and keeps in
  // `dynamicDims` how many of its last dimensions share a scale.
  const PartQuantization *quant;
  int dynamicDims;
  int64_t groupSize;
  const PartConstant *data; // null unless it is a constant
  MlirAttribute literal;    // that holds just those bytes, or null
  // A packed constant finds its elements and the scales of its groups here. Any
  // other constant is an input.
  PartXnnNamedData packed, packedScales;
  const struct PartXnnNode *producer;
  bool isInput, isOutput;
  uint32_t argument; // its place in the delegate's call

  // These link the same elements in other forms, so that each is made once.
  struct PartXnnValue *nextForm;
  PartXnnKind formKind;
  PartInts formKey;
  struct PartXnnValue *forms;
} PartXnnValue;

// This is one field of a node's table. The output and flags follow the fields.
typedef struct PartXnnField {
  uint32_t bits;
  const PartInts *list;
  bool isId, isFloat;
} PartXnnField;

enum { PartXnnMaxFields = 18 };

typedef struct PartXnnNode {
  PartXnnKind kind;
  size_t count;
  PartXnnField fields[PartXnnMaxFields];
  uint32_t flags;
  bool isClamped;
  float low, high;
  const PartXnnValue *output;
  MlirOperation op; // that it helps to compute
  // These are set if the node packs a constant `filter`. Their ids are its last
  // fields, and a batch product has no field for a bias.
  PartXnnValue *input, *filter, *bias;
} PartXnnNode;

#define PART_XNN_NODE(kind, ...)                                               \
  ((PartXnnNode){kind,                                                         \
                 sizeof((PartXnnField[]){__VA_ARGS__}) / sizeof(PartXnnField), \
                 .fields = {__VA_ARGS__}})
#define PART_XNN_INT(value) {.bits = (uint32_t)(value)}
#define PART_XNN_ID(value) {.bits = partXnnId(value), .isId = true}
#define PART_XNN_FLOAT(value) {.bits = partFloatBits(value), .isFloat = true}

// A null value stands for an absent one, such as a missing bias.
static inline uint32_t partXnnId(const PartXnnValue *value) {
  return value ? value->id : UINT32_MAX;
}

static inline uint32_t partFloatBits(double number) {
  float narrow = (float)number;
  uint32_t bits = 0;
  memcpy(&bits, &narrow, sizeof(bits));
  return bits;
}

typedef struct PartXnnGraph {
  PART_VECTOR(PartXnnValue *) values;
  PART_VECTOR(PartXnnNode *) nodes;
  uint32_t arguments;
} PartXnnGraph;

// Returns how many scales an integer value has.
size_t partXnnScaleCount(const PartXnnValue *value);

// Stores `graph` on `partition`: its blob, and the named data that it packs.
// If any of that is f16, the blob holds all of it instead.
void partXnnStore(PartArena *arena, const PartXnnGraph *graph,
                  MlirOperation partition, const char *delegate);

// Appends a line for each input, weight and node of `graph`.
void partXnnPrint(const PartXnnGraph *graph, PartText *out);

#endif

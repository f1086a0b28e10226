// A tensor here only says how to read some XNNPACK value, so views, permutes
// and dq ops cost nothing until a node needs a certain form.
//
// Failure is sticky. Afterwards every function gives a harmless tensor, so a
// row need not check.
#ifndef PART_XNNPACK_BUILD_TENSOR_H
#define PART_XNNPACK_BUILD_TENSOR_H

#include "Attributes/Refusal.h"
#include "Torch/Semantics/ConstantSet.h"
#include "Torch/Semantics/Fates.h"
#include "Xnnpack/Build/Graph.h"

typedef struct PartXnnTensor {
  PartDtype dtype; // as PyTorch sees it
  PartInts shape;
  // The elements are either in `constant` or in `value`. A value holds
  // dimension `order[i]` in place `i`, whatever its own dims are.
  PartInts order;
  PartXnnValue *value;
  PartConstant constant;
  MlirAttribute literal; // that `constant` lies in, or null
  // If this is not null, the elements are integers. With a `groupSize`, a
  // matrix has a scale for that many elements of each slice along the `axis`.
  const PartQuantization *quant;
  int64_t groupSize;
  bool isQuantizedAtRunTime; // by the product that reads it
} PartXnnTensor;

// A pool joins constants of one float type into a single argument.
typedef struct PartXnnPool {
  PartXnnValue *value;
  PartText bytes;
} PartXnnPool;

// This tracks the constants that nodes read as they run. See Arguments.h.
typedef struct PartXnnArguments {
  int64_t room; // how many more the call can take
  PartConstantSet contents;
  PartStringMap values; // by their contents and quantization
  PartXnnPool pools[2]; // for f32, and for f16
} PartXnnArguments;

// This holds the state of one partition's lowering, or of one op's trial.
typedef struct PartXnn {
  PART_CALL;
  PartArena arena;
  bool isTrial;    // no constant is computed, and no op is fused
  bool sumsInF16;  // where PyTorch would sum in f32
  bool hasWindows; // a convolution or a pool
  int detail;      // of the row that is being lowered
  PartFates *fates;
  PartXnnGraph graph;
  PartXnnArguments arguments;
  PartPointerMap tensors;   // by MLIR's value
  MlirStringRef name;       // of the partition
  PartPointerMap resources; // of the constants that it computed, by their bytes
  // Lowers an op that gives a constant, when its result is first needed.
  void (*lowerConstant)(struct PartXnn *x, MlirOperation op);
} PartXnn;

// Refuses unless `condition` holds, and gives whether all is well so far.
#define PART_XNN_NEEDS(x, ...) PART_NEEDS(&(x)->call, __VA_ARGS__)

// Orders

static inline PartInts partXnnPlainOrder(int rank) {
  return partSwapOrder(rank, 0, 0);
}
PartInts partXnnPermuted(const PartInts *items, const PartInts *order);
int partXnnPlaceOf(const PartInts *order, int dim);
int partXnnDynamicCount(const PartInts *shape);

// Values

// Returns a copy that lives as long as the graph, for a node's field.
static inline const PartInts *partXnnList(PartXnn *x, PartInts list) {
  return memcpy(PART_NEW(&x->arena, PartInts, 1), &list, sizeof(list));
}

PartXnnValue *partXnnAddValue(PartXnn *x, PartXnnValue value);
// Describes a value that holds `dtype`, or integers of `quant` if that is set.
PartXnnValue partXnnValueFor(PartDtype dtype, const PartQuantization *quant,
                             PartInts dims);
PartXnnValue *partXnnAddNode(PartXnn *x, PartXnnNode node, PartXnnValue output);

// This says how a node clamps and stores its result.
typedef struct PartXnnOutput {
  PartDtype dtype;
  const PartQuantization *quant; // may be null
  bool isClamped;
  double low, high;
} PartXnnOutput;

// Adds a node whose result has `shape`, and is held in `order`.
PartXnnTensor *partXnnEmit(PartXnn *x, PartXnnNode node, PartXnnOutput output,
                           PartInts shape, PartInts order);

PartXnnTensor *partXnnCopyOf(PartXnn *x, const PartXnnTensor *tensor);

#endif

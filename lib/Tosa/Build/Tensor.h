// Defines the state of a lowering, its refusal, and its tensors and types.
#ifndef PART_TOSA_BUILD_TENSOR_H
#define PART_TOSA_BUILD_TENSOR_H

#include "Attributes/Refusal.h"
#include "Bridge/Bridge.h"
#include "Torch/Semantics/Constants.h"
#include "Torch/Semantics/Fates.h"
#include "Tosa/Build/Spec.h"

typedef struct PartLowering PartLowering;
typedef struct PartTensor PartTensor;
typedef PART_VECTOR(PartTensor *) PartTensors;

typedef enum PartTensorForm {
  PartFormValue,
  PartFormConstant,
  PartFormPermuted, // of a value or a reshaped value
  PartFormReshaped, // of a value
  PartFormList,
} PartTensorForm;

// A tensor lives in the arena of its lowering.
struct PartTensor {
  PartLowering *lowering;
  PartDtype dtype; // uint8 is stored as i8
  int rank;
  const int64_t *sizes;

  // The rest belongs to the builder.
  PartTensorForm form;
  size_t serial;
  MlirValue value; // once built
  size_t scope;    // the one that it was built in
  PartTensor *source;
  const int64_t *order;        // dimension i is order[i] of `source`
  PartTensor *views, *sibling; // the permutations of this tensor so far
  const char *bytes;
  const int64_t *strides; // in elements; all zero for a splat
  MlirAttribute resource; // that the bytes are, or were computed from
  PartTensors items;
};

// A scope is the block that new ops go into. It makes each constant once.
typedef struct PartTosaScope {
  MlirBlock block;
  PartPointerMap constants;
  size_t id;
  int depth;
} PartTosaScope;

// Rows call Driver/Driver.h through these pointers to lower other ops.
typedef struct PartTosaDriver {
  const struct PartTosaRow *(*findRow)(PartLowering *lowering,
                                       MlirOperation op);
  bool (*lowerOp)(PartLowering *lowering, MlirOperation op);
  bool (*lowerBlock)(PartLowering *lowering, MlirBlock block,
                     PartTensors *results);
  bool (*lowerPieces)(PartLowering *lowering, MlirOperation op);
} PartTosaDriver;

struct PartLowering {
  PART_CALL; // its op is the one that is being lowered
  const PartTosaSpec *spec;
  PartArena arena;
  PartTosaScope scope;
  MlirLocation location; // of the ops that are built
  const struct PartTosaRow *row;
  // In a trial, the ops are thrown away and weights are not read.
  bool isTrial;
  bool checksForVela; // only in a trial, as a user may know better

  // The rest is private to lib/Tosa.
  PartTosaDriver driver;
  PartTosaRules *rules;
  // These live in the arena of `torch`, so that they outlive a trial.
  PartStringMap allowed, resources, resourceNames;
  const PartStringMap *functions;
  PartFates fates;
  MlirOperation whole; // the source op that `op` is a piece of, or null
  PartPointerMap values, skipped;
  size_t serial, inlinedOps, foldedElements;
  int nesting, castDepth;
};

// Forgets the refusal, so that something else can be tried. The ops that were
// built on the way are left for partTosaEraseUnused.
static inline void partTosaClearRefusal(PartLowering *lowering) {
  lowering->refusal.message = NULL;
}
// Records a reason unless there is one already, and returns the placeholder.
PART_PRINTF(3)
PartTensor *partTosaRefuse(PartLowering *lowering, PartReason reason,
                           const char *format, ...);
PartTensor *partTosaPlaceholder(PartLowering *lowering);
// Returns whether the target has any of `features`.
static inline bool partTosaAims(const PartLowering *lowering,
                                unsigned features) {
  return lowering->spec->features & features;
}

PartInts partTosaShape(const PartTensor *tensor);
int64_t partTosaElements(const PartTensor *tensor);
const char *partTosaIntsText(PartLowering *lowering, PartInts ints);

MlirType partTosaElementType(PartLowering *lowering, PartDtype dtype);
MlirType partTosaType(PartLowering *lowering, PartDtype dtype, int rank,
                      const int64_t *sizes);

PartTensor *partTosaNewTensor(PartLowering *lowering, PartDtype dtype, int rank,
                              const int64_t *sizes);
// Wraps a value that has a builtin type and is visible in the current scope.
PartTensor *partTosaWrap(PartLowering *lowering, MlirValue value);
// Views the same bits as another dtype of that width, int8 or uint8.
PartTensor *partTosaReinterpret(PartTensor *tensor, PartDtype dtype);

// Makes a new block the current scope, and returns the scope to put back. The
// caller owns the block.
PartTosaScope partTosaEnterBlock(PartLowering *lowering);

#endif

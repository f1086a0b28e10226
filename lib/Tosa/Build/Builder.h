// Builds TOSA ops, and checks each against the target as it is built.
//
// Failure is sticky. After the first refusal every function here does nothing
// and returns a placeholder, never null, so a lowering can be written as one
// expression and be checked once, at the end.
//
// Constants, transposes and reshapes are not built until an op reads them.
// That is how weights are rearranged once, and how transposes cancel.
#ifndef PART_TOSA_BUILD_BUILDER_H
#define PART_TOSA_BUILD_BUILDER_H

#include "Attributes/Refusal.h"
#include "Bridge/Bridge.h"
#include "Torch/Dialect/Torch.h"
#include "Tosa/Spec.h"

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

// Lives in the arena of its lowering.
struct PartTensor {
  PartLowering *lowering;
  PartDtype dtype; // uint8 is stored as i8; PartDtypeOther is i48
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

// Where ops go. Constants are made once in each scope.
typedef struct PartTosaScope {
  MlirBlock block;
  PartPointerMap constants;
  size_t id;
  int depth;
} PartTosaScope;

struct PartLowering {
  PartTorch *torch;
  const PartTosaSpec *spec; // null on the host, which has no limits
  PartArena arena;
  PartRefusal refusal;
  PartTosaScope scope;
  MlirLocation location; // of the ops that are built
  MlirOperation op;      // that is being lowered
  const struct PartTosaRow *row;
  // In a trial, the ops are thrown away and weights are not read.
  bool isTrial;
  // If not null, is called instead of partTosaLowerOp for each torch op.
  bool (*lowerOp)(PartLowering *lowering, MlirOperation op);
  void *userData;

  // The rest is private to this folder.
  PartTosaRules *rules;
  // In the arena of `torch`, so that they outlive a trial.
  PartStringMap rows, allowed, resources, resourceNames;
  const PartStringMap *functions;
  PartPointerMap values, skipped;
  size_t serial, inlinedOps, foldedElements;
  int nesting, glueDepth;
};

#define PART_INTS(...)                                                         \
  ((PartInts){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),              \
              {__VA_ARGS__}})

static inline void partIntsPush(PartInts *ints, int64_t item) {
  if (ints->count < PartMaxRank)
    ints->items[ints->count++] = item;
}

// Emit.c

// `torch` and `spec` must outlive the result, which the caller destroys.
PartLowering *partLoweringCreate(PartTorch *torch, const PartTosaSpec *spec);
void partLoweringDestroy(PartLowering *lowering);

static inline bool partTosaFailed(const PartLowering *lowering) {
  return lowering->refusal.message != NULL;
}
// Records a reason unless there is one already, and returns the placeholder.
PART_PRINTF(3)
PartTensor *partTosaRefuse(PartLowering *lowering, PartReason reason,
                           const char *format, ...);
PartTensor *partTosaPlaceholder(PartLowering *lowering);
// Whether the target has all of `features`, as the host does.
bool partTosaAllows(const PartLowering *lowering, unsigned features);

PartInts partTosaShape(const PartTensor *tensor);
// The product of sizes[from] up to sizes[to - 1], or PartDynamic. Saturates.
int64_t partTosaProduct(const int64_t *sizes, int from, int to);
int64_t partTosaElements(const PartTensor *tensor);
const char *partTosaIntsText(PartLowering *lowering, PartInts ints);

MlirType partTosaElementType(PartLowering *lowering, PartDtype dtype);
MlirType partTosaType(PartLowering *lowering, PartDtype dtype, int rank,
                      const int64_t *sizes);

PartTensor *partTosaNewTensor(PartLowering *lowering, PartDtype dtype, int rank,
                              const int64_t *sizes);
// A value of a builtin type that is visible in the current scope.
PartTensor *partTosaWrap(PartLowering *lowering, MlirValue value);
// The same bits under another dtype of that width: int8 or uint8.
PartTensor *partTosaReinterpret(PartTensor *tensor, PartDtype dtype);

enum { PartTosaMaxOperands = 6, PartTosaMaxAttributes = 6 };

// Both arrays end at their first null.
typedef struct PartTosaOp {
  const char *name;
  MlirValue operands[PartTosaMaxOperands];
  struct {
    const char *name;
    MlirAttribute value;
  } attributes[PartTosaMaxAttributes];
} PartTosaOp;

// Builds an op, of any dialect, with one tensor result.
PartTensor *partTosaEmit(PartLowering *lowering, PartDtype dtype,
                         PartInts shape, const PartTosaOp *op);
void partTosaAddOperands(MlirOperationState *state, PartTensors tensors);
// Creates any op, appends it and checks it. Null after a failure, in which case
// the regions of `state` are destroyed.
MlirOperation partTosaCreate(PartLowering *lowering, MlirOperationState *state);

MlirAttribute partTosaI32(PartLowering *lowering, int64_t value);
MlirAttribute partTosaArray(PartLowering *lowering, PartInts values);
// `text` must be a valid attribute.
MlirAttribute partTosaAttribute(PartLowering *lowering, const char *text);

// Limits.c

// Refuses `op` unless it verifies and the target's profile and level have it.
bool partTosaCheck(PartLowering *lowering, MlirOperation op);
int partTosaMaxRank(const PartLowering *lowering);
int partTosaMaxListSize(const PartLowering *lowering);

// Constants.c

// A literal's attribute, as a tensor of `dtype`.
PartTensor *partTosaLiteral(PartLowering *lowering, MlirAttribute attribute,
                            PartDtype dtype);
// Whether a literal's attribute is dense, or a resource with all of its bytes.
bool partTosaIsReadable(PartTorch *torch, MlirAttribute attribute);
PartTensor *partTosaSplat(PartLowering *lowering, PartDtype dtype,
                          PartInts shape, double value);
// Of rank zero.
PartTensor *partTosaScalar(PartLowering *lowering, PartDtype dtype,
                           double value);
PartTensor *partTosaInteger(PartLowering *lowering, int64_t value);
// A constant of zeros, to be filled in before it is used. One too large to be
// worth storing is refused.
PartTensor *partTosaNewConstant(PartLowering *lowering, PartDtype dtype,
                                PartInts shape);
void partTosaSetNumber(PartTensor *constant, int64_t index, double value);
void partTosaSetInteger(PartTensor *constant, int64_t index, int64_t value);

// Whether the elements can be read.
bool partTosaIsConstant(const PartTensor *tensor);
bool partTosaIsSplat(const PartTensor *tensor);
// `index` counts in row-major order.
double partTosaNumberAt(const PartTensor *constant, int64_t index);
int64_t partTosaIntegerAt(const PartTensor *constant, int64_t index);
// A constant with the same elements, stored in row-major order.
PartTensor *partTosaPack(PartTensor *constant);
PartTensor *partTosaConvertConstant(PartTensor *constant, PartDtype dtype);
// Multiplies each slice along `axis` by its factor.
PartTensor *partTosaScaleConstant(PartTensor *constant, int axis,
                                  const double *factors);

// Operands: a tensor of one element, and a !tosa.shape.
MlirValue partTosaZeroPoint(PartLowering *lowering, PartDtype dtype,
                            int64_t value);
MlirValue partTosaShapeValue(PartLowering *lowering, PartInts values);
MlirValue partTosaBuildConstant(PartTensor *constant);

// Folding.c. Both give null unless the op can be worked out now.

// The inputs have the rank of `shape`.
PartTensor *partTosaFoldElementwise(const char *name, PartDtype dtype,
                                    PartInts shape, size_t count,
                                    PartTensor *const *inputs);
PartTensor *partTosaFoldReduction(const char *name, PartTensor *tensor,
                                  int axis);

// Layout.c. Here and below, any dtype will do that the TOSA op takes.

// Builds what is pending. Null after a failure.
MlirValue partTosaValue(PartTensor *tensor);
// Dimension i of the result is dimension order[i] of `tensor`.
PartTensor *partTosaPermute(PartTensor *tensor, PartInts order);
PartTensor *partTosaMoveAxis(PartTensor *tensor, int from, int to);
PartTensor *partTosaReshape(PartTensor *tensor, PartInts shape);
// Adds leading dimensions of size one.
PartTensor *partTosaRaise(PartTensor *tensor, int rank);

// Replaces `tensors`, which have one rank, by their forms in the layout that
// needs the fewest transposes. Axis i is then at result.items[i], and
// partTosaPermute by the result goes back. `dtype` is that of the op's result.
PartInts partTosaChooseLayout(size_t count, PartTensor **tensors,
                              PartDtype dtype);
// `values`, given for each axis, in the order of such a layout.
PartInts partTosaInLayout(PartInts values, PartInts layout);
// Broadcasts `shape` with that of `tensor`.
void partTosaBroadcastShape(PartInts *shape, const PartTensor *tensor);
// `op` on up to three broadcast inputs, which come before its own operands.
PartTensor *partTosaElementwise(const PartTosaOp *op, PartDtype dtype,
                                size_t count, PartTensor *const *inputs);

// Movement.c

PartTensor *partTosaSlice(PartTensor *tensor, int axis, int64_t start,
                          int64_t size);
// `size` elements, `step` apart.
PartTensor *partTosaStride(PartTensor *tensor, int axis, int64_t start,
                           int64_t size, int64_t step);
// Skips empty tensors. There must be another.
PartTensor *partTosaConcat(size_t count, PartTensor *const *tensors, int axis);
// Negative amounts crop. `value` is a constant with one element.
PartTensor *partTosaPad(PartTensor *tensor, PartInts before, PartInts after,
                        PartTensor *value);
PartTensor *partTosaPadAxis(PartTensor *tensor, int axis, int64_t before,
                            int64_t after, PartTensor *value);
PartTensor *partTosaTile(PartTensor *tensor, PartInts multiples);
PartTensor *partTosaExpand(PartTensor *tensor, PartInts shape);
PartTensor *partTosaReverse(PartTensor *tensor, int axis);
// [N,K,C] by [N,W] gives [N,W,C].
PartTensor *partTosaGather(PartTensor *values, PartTensor *indices);
// Replaces `axis` by the dimensions of `indices`.
PartTensor *partTosaTake(PartTensor *tensor, int axis, PartTensor *indices);
// A tosa.reduce_* over `axis`, which keeps size one.
PartTensor *partTosaReduce(const char *name, PartTensor *tensor, int axis);

// Cast.c

// The dtype that holds `dtype`: int32 for int64 where the target has none.
PartDtype partTosaStorage(const PartLowering *lowering, PartDtype dtype);
// Converts as PyTorch does, to the storage of `dtype`.
PartTensor *partTosaCast(PartTensor *tensor, PartDtype dtype);
// One tosa.cast, which rounds to the nearest integer and saturates.
PartTensor *partTosaRawCast(PartTensor *tensor, PartDtype dtype);

// Elementwise ops on inputs of one dtype.

PartTensor *partTosaUnary(const char *name, PartTensor *x);
// Comparisons give bool. tosa.mul gets a shift of zero.
PartTensor *partTosaBinary(const char *name, PartTensor *a, PartTensor *b);
PartTensor *partTosaSelect(PartTensor *condition, PartTensor *a, PartTensor *b);
PartTensor *partTosaNegate(PartTensor *x);
// Rounds a float towards zero.
PartTensor *partTosaTruncate(PartTensor *x);
// tosa.clamp, so not for int32. The bounds must be in the dtype's range.
PartTensor *partTosaClamp(PartTensor *x, double low, double high);

#endif

// Declares a row for each op that XNNPACK can run, and what the rows share.
#ifndef PART_XNNPACK_ROWS_ROWS_H
#define PART_XNNPACK_ROWS_ROWS_H

#include "Torch/Ops/Indexing.h"
#include "Xnnpack/Build/Forms.h"

typedef struct PartXnnRow {
  const char *ops; // as in Torch/Ops/Table.h
  // Returns the first result, or null if it has defined the results itself.
  PartXnnTensor *(*lower)(PartXnn *x);
  int detail;
} PartXnnRow;

extern const PartXnnRow partXnnElementwiseRows[], partXnnProductRows[],
    partXnnConvolutionRows[], partXnnWindowRows[], partXnnMovementRows[],
    partXnnReductionRows[], partXnnQuantizationRows[], partXnnFunctionRows[];

// Operands

// Returns whether `value` is a weight, or a few views, q and dq ops from one.
bool partXnnIsConstant(PartTorch *torch, MlirValue value);
// Refuses what XNNPACK cannot hold.
void partXnnCheckType(PartXnn *x, MlirValue value);
// Returns the tensor for `value`. A constant number becomes one of rank zero.
PartXnnTensor *partXnnTensorOf(PartXnn *x, MlirValue value);
void partXnnDefine(PartXnn *x, MlirValue value, PartXnnTensor *tensor);

static inline PartXnnTensor *partXnnOperand(PartXnn *x, intptr_t index) {
  return partXnnTensorOf(x, partOperand(x->op, index));
}

// Returns null if the argument is None, or if this overload lacks it.
PartXnnTensor *partXnnOptional(PartXnn *x, const char *name);
// Works like partXnnOptional, but refuses an argument that is not a constant.
PartXnnTensor *partXnnWeight(PartXnn *x, const char *name);

static inline PartInts partXnnResultShape(PartXnn *x) {
  return partShapeOf(partTypeOf(x->torch, partResult(x->op, 0)));
}

static inline PartDtype partXnnResultDtype(PartXnn *x) {
  return partTypeOf(x->torch, partResult(x->op, 0))->dtype;
}

// Returns the dtype in which a node sums for a result of `dtype`. XNNPACK's
// kernels for f16 also sum in f16 on most CPUs, while PyTorch's sum in f32.
static inline PartDtype partXnnSumDtype(const PartXnn *x, PartDtype dtype) {
  return x->sumsInF16 ? dtype : PartFloat32;
}

static inline bool partXnnMeetsFate(const PartXnn *x, MlirOperation op,
                                    PartFate fate) {
  return partMeetsFate(x->torch, x->fates, op, fate);
}

// Fusion

// Returns the op whose first operand is the only use of `value`. Returns null
// if there is none, in a trial, and if `value` must keep its NaNs.
MlirOperation partXnnSoleUser(const PartXnn *x, MlirValue value);
// Reads the bounds of a relu, hardtanh or clamp. Fails if not constant.
bool partXnnReadBounds(PartTorch *torch, MlirOperation op, double *outLow,
                       double *outHigh);
// Returns the constant quantization of a q or dq of int8 activations, or null.
const PartQuantization *partXnnActivationQuantization(PartXnn *x,
                                                      MlirOperation op);

// Compares the scales and zero points. Returns false if either is null.
bool partXnnHaveOneScale(const PartQuantization *a, const PartQuantization *b);

// A tail is the ops after a value that its node can absorb: a clamp, then a q.
typedef struct PartXnnTail {
  PartXnnOutput output;
  MlirValue last; // that the node's result stands for
} PartXnnTail;

PartXnnTail partXnnTailOf(PartXnn *x, MlirValue value, bool clamps,
                          bool quantizes);
// Defines the tail's last value, which is rounded to f16 if it was summed in
// f32. Returns null, for a row to return.
PartXnnTensor *partXnnFinish(PartXnn *x, const PartXnnTail *tail,
                             PartXnnTensor *tensor);

// These build float arithmetic for formulas, and broadcast their operands.

PartXnnTensor *partXnnBinary(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *a, const PartXnnTensor *b);
PartXnnTensor *partXnnWith(PartXnn *x, PartXnnKind kind, const PartXnnTensor *a,
                           double b);
PartXnnTensor *partXnnUnary(PartXnn *x, PartXnnKind kind,
                            const PartXnnTensor *tensor);
// Works like partXnnUnary in f32, and keeps the operand in the kernel's range.
PartXnnTensor *partXnnFunction(PartXnn *x, PartXnnKind kind,
                               const PartXnnTensor *self);
PartXnnTensor *partXnnClamp(PartXnn *x, const PartXnnTensor *tensor, double low,
                            double high);

// Takes `count` items that are `step` apart. Along the axis of its scales, a
// quantized constant must have a step of one.
PartXnnTensor *partXnnStridedConstant(PartXnn *x, PartXnnTensor *self, int dim,
                                      int64_t start, int64_t step,
                                      int64_t count);
PartXnnTensor *partXnnPad(PartXnn *x, PartXnnTensor *self, PartPadding padding,
                          double fill);

#endif

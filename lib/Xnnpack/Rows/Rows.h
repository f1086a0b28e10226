// One row for each op that XNNPACK can run, and what rows have in common.
#ifndef PART_XNNPACK_ROWS_ROWS_H
#define PART_XNNPACK_ROWS_ROWS_H

#include "Torch/Ops/Call.h"
#include "Xnnpack/Build/Forms.h"

typedef struct PartXnnRow {
  const char *ops; // keys, separated by spaces; null ends a table
  // Gives the first result, or null if it has defined what it gives itself.
  PartXnnTensor *(*lower)(PartXnn *x, int detail);
  int detail;
} PartXnnRow;

extern const PartXnnRow partXnnElementwiseRows[], partXnnProductRows[],
    partXnnWindowRows[], partXnnMovementRows[], partXnnReductionRows[],
    partXnnQuantizationRows[];

// Operands

// Whether `value` is a weight, or a few views, q and dq ops away from one.
bool partXnnIsConstant(PartTorch *torch, MlirValue value);
// Refuses what XNNPACK cannot hold.
void partXnnCheckType(PartXnn *x, MlirValue value);
// A tensor, or a constant number as one of rank zero.
PartXnnTensor *partXnnTensorOf(PartXnn *x, MlirValue value);
void partXnnDefine(PartXnn *x, MlirValue value, PartXnnTensor *tensor);

static inline PartXnnTensor *partXnnOperand(PartXnn *x, intptr_t index) {
  return partXnnTensorOf(x, partOperand(x->op, index));
}

// Null if the argument is None, or this overload has none.
PartXnnTensor *partXnnOptional(PartXnn *x, const char *name);
// The same for one that must be a constant.
PartXnnTensor *partXnnWeight(PartXnn *x, const char *name);

static inline PartInts partXnnResultShape(PartXnn *x) {
  return partShapeOf(partTypeOf(x->torch, partResult(x->op, 0)));
}

static inline PartDtype partXnnResultDtype(PartXnn *x) {
  return partTypeOf(x->torch, partResult(x->op, 0))->dtype;
}

// The dtype in which a node sums, for a result of `dtype`. XNNPACK's kernels
// for f16 also sum in f16 on most CPUs, and PyTorch's sum in f32.
static inline PartDtype partXnnSumDtype(const PartXnn *x, PartDtype dtype) {
  return x->sumsInF16 ? dtype : PartFloat32;
}

// Fusion

// Null unless one op of its block uses `value`, once, and it is no trial.
MlirOperation partXnnSoleUser(const PartXnn *x, MlirValue value);
// The bounds of a relu, hardtanh or clamp. False if they are not constants.
bool partXnnReadBounds(PartTorch *torch, MlirOperation op, double *outLow,
                       double *outHigh);
// Null unless `op` is a q or dq of an int8 activation with constant parameters.
const PartQuantization *partXnnActivationQuantization(PartXnn *x,
                                                      MlirOperation op);

// False if either is null.
bool partXnnHaveOneScale(const PartQuantization *a, const PartQuantization *b);

// What a node can do for the ops after `value`: a clamp, and then a q.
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

// Float arithmetic, for formulas. Operands are broadcast.

PartXnnTensor *partXnnBinary(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *a, const PartXnnTensor *b);
PartXnnTensor *partXnnWith(PartXnn *x, PartXnnKind kind, const PartXnnTensor *a,
                           double b);
PartXnnTensor *partXnnUnary(PartXnn *x, PartXnnKind kind,
                            const PartXnnTensor *tensor);
PartXnnTensor *partXnnClamp(PartXnn *x, const PartXnnTensor *tensor, double low,
                            double high);

// `amounts` are pairs, from the last dimension backwards.
PartXnnTensor *partXnnPad(PartXnn *x, PartXnnTensor *self,
                          const PartInts *amounts, double fill);

#endif

// The kernels of each family of ops, and how they reach their operands.
#ifndef PART_EVAL_OPS_OPS_H
#define PART_EVAL_OPS_OPS_H

#include "Eval/Tensors/Functions.h"
#include "Torch/Ops/Table.h"

#include <inttypes.h>

// A kernel finds the types of its operands static, and its numbers constant. It
// gives its results to partEvalGive.
typedef struct PartEvalRow {
  const char *ops;
  void (*run)(PartEvalCall *c);
  int detail;
} PartEvalRow;

extern const PartEvalRow partEvalPointwiseRows[], partEvalMovementRows[],
    partEvalIndexingRows[], partEvalReductionRows[], partEvalOrderRows[],
    partEvalProductRows[], partEvalWindowRows[], partEvalQuantizationRows[];

// A constant is not run, but is read anew by each op that uses it. `op` may be
// null.
static inline bool partEvalIsConstant(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = op.ptr ? partOpInfo(torch, op) : NULL;
  return info && info->isTorch && info->role == PartRoleConstant;
}

// These give the object of a value, which the call then holds. They fail, and
// give an empty tensor, if there is none or it is of another kind.
PartObject *partEvalObject(PartEvalCall *c, MlirValue value);
const PartObject *partEvalList(PartEvalCall *c, MlirValue value);
PartView partEvalView(PartEvalCall *c, const PartObject *object);

static inline PartView partEvalOperand(PartEvalCall *c, intptr_t index) {
  return partEvalView(c, partEvalObject(c, partOperand(c->op, index)));
}

static inline PartView partEvalArgument(PartEvalCall *c, const char *name) {
  return partEvalView(c, partEvalObject(c, partGiven(&c->call, name)));
}

static inline PartView partEvalArgumentOr(PartEvalCall *c, const char *name,
                                          int64_t otherwise) {
  return partGiven(&c->call, name).ptr ? partEvalArgument(c, name)
                                       : partEvalInteger(c, otherwise);
}

static inline PartDtype partEvalResultDtype(PartEvalCall *c) {
  return partTypeOf(c->torch, partResult(c->op, 0))->dtype;
}

static inline bool partEvalIsUsed(PartEvalCall *c, intptr_t index) {
  MlirValue result = partResult(c->op, index);
  return result.ptr && mlirValueGetFirstUse(result).ptr;
}

// Asks the op table for the shape of a result.
PartInts partEvalShape(PartEvalCall *c, int64_t index);

// Makes `value` stand for `object`, and holds that once for each use, or fails
// if the value's type does not admit it.
void partEvalBind(PartEvalCall *c, MlirValue value, PartObject *object);
// Makes a tensor, or a list of `count` items, that the call holds.
PartObject *partEvalWrap(PartEvalCall *c, PartTypeKind kind, PartView x);
PartObject *partEvalNewList(PartEvalCall *c, size_t count);
// Converts `x` to the type of a result, and binds it, if the op has that
// result.
void partEvalGive(PartEvalCall *c, intptr_t index, PartView x);

// Gives the offsets in `x` that `indices` name along `dim`, as gather does. The
// sizes of the other dimensions are those of `shape`.
PartView partEvalOffsetsAlong(PartEvalCall *c, const PartView *x, int dim,
                              PartView indices, PartInts shape, bool wraps);
// Gives the elements of `x` at these offsets.
PartView partEvalTake(PartEvalCall *c, const PartView *x, PartView offsets);
// Gives the slices of `x` that a vector of indices names along `dim`.
PartView partEvalSelect(PartEvalCall *c, const PartView *x, int dim,
                        PartView indices);

// Gives row-major integers that are ordered as the elements are, or in reverse.
// Either way a NaN is the largest.
PartView partEvalKeys(PartEvalCall *c, PartView x, bool reverses);

#endif

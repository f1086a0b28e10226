// The strided tensors that kernels work on.
//
// Failure is sticky, as in Call.h. After it a view still has a shape, but no
// function here touches its elements. So a kernel must check the call before it
// runs a loop of its own, and needs no other check.
#ifndef PART_EVAL_TENSORS_VIEW_H
#define PART_EVAL_TENSORS_VIEW_H

#include "Eval/Tensors/Object.h"
#include "Torch/Ops/Call.h"

// One op, while it is being computed.
typedef struct PartEvalCall {
  PART_CALL;
  PartEval *eval;
  int detail; // from the op's row
  PartArena scratch;
  PartObjects held; // until the op is done
} PartEvalCall;

// Fails unless `condition` holds, and gives whether all is well so far.
#define PART_EVAL_NEEDS(c, condition, ...)                                     \
  PART_NEEDS(&(c)->call, condition, PartReasonArgument, __VA_ARGS__)
#define PART_EVAL_FITS(c, condition)                                           \
  PART_EVAL_NEEDS(c, condition, "the shapes of its operands do not fit")

// Takes `steps` out of the budget, or fails.
static inline bool partEvalSpend(PartEvalCall *c, double steps) {
  return PART_EVAL_NEEDS(c, steps <= c->eval->budget, "it is too much work") &&
         (c->eval->budget -= steps) >= 0;
}

// A view is valid until its call is done.
typedef struct PartView {
  PartDtype dtype;
  PartInts shape, strides; // the strides count elements
  char *bytes;
  PartObject *storage; // null if the bytes are borrowed
  bool isNumber;       // and so counts least when dtypes are promoted
} PartView;

static inline int64_t partViewCount(const PartView *x) {
  return partProduct(x->shape.items, 0, x->shape.count);
}

static inline char *partViewAt(const PartView *x, int64_t offset) {
  return x->bytes + (offset * (int64_t)partDtypeInfo(x->dtype)->bytes);
}

static inline PartConstant partViewData(const PartView *x) {
  return (PartConstant){x->dtype, x->shape.count, x->shape.items,
                        x->strides.items, x->bytes};
}

// `object` must be a tensor or a number.
PartView partViewOf(const PartObject *object);
// Borrows the bytes of `data`. It copies them if they are not aligned, and also
// if they are truths or none, which partReadLiteral puts in its caller's arena.
PartView partEvalImport(PartEvalCall *c, const PartConstant *data);

// These make row-major tensors. The first leaves the elements unset.
PartView partEvalNew(PartEvalCall *c, PartDtype dtype, PartInts shape);
PartView partEvalNumber(PartEvalCall *c, double value);
PartView partEvalInteger(PartEvalCall *c, int64_t value);
// Counts up from zero along `dim`, with a size of one in the other dimensions.
PartView partEvalIota(PartEvalCall *c, int rank, int dim, int64_t size);
// Converts `x`, and broadcasts it to `shape`.
PartView partEvalCopy(PartEvalCall *c, PartView x, PartDtype dtype,
                      PartInts shape);

// These copy only if they must. The first gives row-major elements.
PartView partEvalPacked(PartEvalCall *c, PartView x, PartDtype dtype);
PartView partEvalCast(PartEvalCall *c, PartView x, PartDtype dtype);
PartView partEvalReshape(PartEvalCall *c, PartView x, PartInts shape);
// Adds or removes elements at the edges. The new ones are `fill`.
PartView partEvalPad(PartEvalCall *c, PartView x, const PartInts *before,
                     const PartInts *after, PartView fill);

// These never copy. Only the first checks its arguments.
PartView partEvalExpand(PartEvalCall *c, PartView x, PartInts shape);
PartView partViewPermute(PartView x, PartInts order);
PartView partViewSlice(PartView x, int dim, int64_t start, int64_t count,
                       int64_t step);
// Gives a scalar the one dimension that PyTorch lets ops name.
PartView partViewLift(PartView x);

// The dtypes that loops compute in are f32, f64 and int64.
PartDtype partWorkDtype(PartDtype dtype);

enum { PartMostInputs = 4 };
// Computes `count` elements. `out` may be one of the inputs.
typedef void PartLoop(void *out, const void *const *inputs, int64_t count);

// Broadcasts the inputs to the shape of `out`, converts them to `work`, and
// stores what `loop` gives. Without a loop, it stores the one input.
void partEvalMap(PartEvalCall *c, PartView out, PartLoop *loop, PartDtype work,
                 int count, const PartView *inputs);

static inline void partEvalAssign(PartEvalCall *c, PartView to, PartView from) {
  partEvalMap(c, to, NULL, partWorkDtype(from.dtype), 1, &from);
}

// A cast from a float to an integer, which is defined for every float.
static inline int64_t partWhole(double value) {
  return value >= 0x1p63   ? INT64_MAX
         : value > -0x1p63 ? (int64_t)value
                           : INT64_MIN;
}

#endif

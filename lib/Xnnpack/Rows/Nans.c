#include "Xnnpack/Rows/Nans.h"

#include "Torch/Ops/Table.h"

// Gives zero, or NaN where `witness` is one, by plain arithmetic alone.
static PartXnnTensor *nansOf(PartXnn *x, const PartXnnTensor *witness) {
  witness = partXnnAsFloat(x, witness, PartFloat32);
  PartXnnTensor *divisor =
      partXnnWith(x, PartXnnAdd, partXnnUnary(x, PartXnnAbs, witness), 1);
  return partXnnBinary(
      x, PartXnnDiv, partXnnFilled(x, PartFloat32, (PartInts){0}, 0), divisor);
}

static void addNans(PartXnn *x, const PartXnnTensor *witness) {
  MlirValue result = partResult(x->op, 0);
  PartXnnTensor *wide =
      partXnnAsFloat(x, partXnnTensorOf(x, result), PartFloat32);
  partXnnFinish(x, &(PartXnnTail){.last = result},
                partXnnBinary(x, PartXnnSub, wide, nansOf(x, witness)));
}

static void lower(PartXnn *x, const PartXnnRow *row) {
  PartXnnTensor *result = row->lower(x);
  if (result)
    partXnnFinish(x, &(PartXnnTail){.last = partResult(x->op, 0)}, result);
}

static void byOperands(PartXnn *x, const PartXnnRow *row) {
  lower(x, row);
  for (intptr_t i = 0; i < 2; ++i)
    if (partIsFloatTensor(x->torch, partOperand(x->op, i)))
      addNans(x, partXnnOperand(x, i));
}

static void refuse(PartXnn *x, const PartXnnRow *row) {
  PART_XNN_NEEDS(x, !x->isTrial, PartReasonArgument,
                 "XNNPACK would lose a NaN here, and a later op tests for one");
  lower(x, row);
}

// A linear op gives -inf in place of a NaN, also for its negated input. So the
// difference of the two is a NaN just there.
static void byNegation(PartXnn *x, const PartXnnRow *row) {
  bool hasAddend = partOpIsOneOf(x->torch, x->op, "aten.addmm.default");
  MlirValue input = partOperand(x->op, hasAddend),
            result = partResult(x->op, 0);
  PartXnnTensor *given = partXnnTensorOf(x, input);
  if (given->quant || given->isQuantizedAtRunTime) {
    lower(x, row);
    return;
  }
  if (input.ptr == partOperand(x->op, hasAddend + 1).ptr ||
      (hasAddend && !partXnnIsConstant(x->torch, partOperand(x->op, 0)))) {
    refuse(x, row);
    return;
  }
  partXnnDefine(x, input, partXnnUnary(x, PartXnnNegate, given));
  lower(x, row);
  PartXnnTensor *negated = partXnnTensorOf(x, result);
  partXnnDefine(x, input, given);
  lower(x, row);
  addNans(x, partXnnBinary(x, PartXnnSub, partXnnTensorOf(x, result), negated));
}

typedef struct Way {
  const char *ops;
  void (*lower)(PartXnn *x, const PartXnnRow *row);
} Way;

static const Way Ways[] = {
    {"relu relu6 hardtanh clamp minimum maximum exp log sigmoid tanh hardswish "
     "elu gelu erf log10 log1p log2 softplus",
     byOperands},
    {"linear addmm mm bmm matmul convolution conv1d conv2d avg_pool2d mean.dim "
     "mean sum.dim_IntList",
     byNegation},
    {"max_pool2d max_pool2d_with_indices amax max.dim max amin min.dim min sin "
     "cos _log_softmax",
     refuse},
    {0},
};

void partXnnLowerKeepingNans(PartXnn *x, const PartXnnRow *row) {
  static const void *const Tables[] = {Ways, NULL};
  const Way *way = partFindRow(x->torch, x->op, Tables, sizeof(Way));
  if (way && partXnnMeetsFate(x, x->op, PartFateTestedForNan))
    way->lower(x, row);
  else
    lower(x, row);
}

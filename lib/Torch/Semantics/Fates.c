// One walk backwards over the module, from every op that shows the fate.
#include "Torch/Semantics/Fates.h"

#include "Torch/Ops/Table.h"

// After an op that blurs, or that has a weight, the last bit is not PyTorch's
// anyway.
typedef enum Kind { Other, Jumps, Blurs, Tests, Compares, Quantizes } Kind;

typedef struct Row {
  const char *ops;
  Kind kind;
} Row;

static const Row Rows[] = {
    {"ceil floor floor_divide.* fmod.* frac remainder.* round.* sgn sign trunc",
     Jumps},
    {"_log_softmax _safe_softmax _softmax addmm baddbmm bmm cos einsum erf exp "
     "gelu log log_softmax.* matmul mm scaled_dot_product_attention sigmoid "
     "silu sin softmax.* tanh",
     Blurs},
    {"isnan isfinite nan_to_num nansum nanmean nanmedian.* nanquantile.* fmax "
     "fmin",
     Tests},
    {"eq.Tensor ne.Tensor not_equal.Tensor", Compares},
    {"*.quantize_per_* torchao.quantize_affine *.choose_qparams*", Quantizes},
    {0},
};

typedef struct Walk {
  PartTorch *torch;
  PartFate fate;
  PartStringMap functions;
  // Values, the locations of their ops, and ops whose operands all are reached.
  PartPointerMap *reached;
  PartPointerMap calls; // the PartOps that call each function
  PartValues pending;
} Walk;

static bool isNew(Walk *walk, const void *key) {
  return key &&
         !partPointerMapAt(&walk->torch->arena, walk->reached, key)->index++;
}

static void reach(Walk *walk, MlirValue value) {
  if (isNew(walk, value.ptr))
    PART_PUSH(&walk->torch->arena, &walk->pending, value);
}

// With what its regions yield.
static void reachOperands(Walk *walk, MlirOperation op) {
  if (!isNew(walk, op.ptr))
    return;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
    reach(walk, partOperand(op, i));
  PART_FOR_BLOCKS (block, op) {
    MlirOperation end = mlirBlockGetTerminator(block);
    for (intptr_t i = 0; end.ptr && partOperand(end, i).ptr; ++i)
      reach(walk, partOperand(end, i));
  }
}

static Kind kindOf(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {Rows, NULL};
  const Row *row = partFindRow(torch, op, Tables, sizeof(Row));
  return row ? row->kind : Other;
}

// A q rounds too, but a quantized result may be a step off anyway.
static bool jumps(PartTorch *torch, MlirOperation op) {
  if (!partOpInfo(torch, op)->schema || kindOf(torch, op) == Quantizes)
    return false;
  for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
    const PartType *type = partTypeOf(torch, partResult(op, i));
    if (partIsTensor(type) && !partIsFloat(type->dtype) &&
        mlirValueGetFirstUse(partResult(op, i)).ptr)
      return true;
  }
  return kindOf(torch, op) == Jumps ||
         !partIsNone(partArgument(torch, op, "rounding_mode"));
}

static bool testsForNan(PartTorch *torch, MlirOperation op) {
  Kind kind = kindOf(torch, op);
  return kind == Tests ||
         (kind == Compares && partOperand(op, 0).ptr == partOperand(op, 1).ptr);
}

static bool passesOn(const Walk *walk, MlirOperation op, MlirValue result) {
  PartTorch *torch = walk->torch;
  if (walk->fate == PartFateTestedForNan)
    return partIsFloatTensor(torch, result) ||
           !partIsTensor(partTypeOf(torch, result));
  return kindOf(torch, op) != Blurs && kindOf(torch, op) != Quantizes &&
         !partArgument(torch, op, "weight").ptr;
}

static MlirOperation calleeOf(const Walk *walk, MlirOperation call) {
  return (MlirOperation){
      partStringMapGet(&walk->functions, partCalleeName(call)).pointer};
}

static void followArgument(Walk *walk, MlirValue value) {
  MlirOperation owner = mlirBlockGetParentOperation(partDefiningBlock(value));
  const PartOps *calls = partPointerMapGet(&walk->calls, owner.ptr).constant;
  if (!partOpIs(owner, "func.func"))
    reachOperands(walk, owner);
  // A state holds what the call before has written.
  PART_FOR_USES (use, value)
    if (partOpIs(mlirOpOperandGetOwner(use),
                 "torch.overwrite.tensor.contents") &&
        mlirOpOperandGetOperandNumber(use))
      reachOperands(walk, mlirOpOperandGetOwner(use));
  for (size_t i = 0; calls && i < calls->count; ++i)
    reach(walk,
          partOperand(calls->items[i], mlirBlockArgumentGetArgNumber(value)));
}

static void follow(Walk *walk, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  if (!op.ptr) {
    followArgument(walk, value);
  } else if (partOpIs(op, "func.call")) {
    MlirOperation callee = calleeOf(walk, op);
    if (callee.ptr && partIsDefinition(callee))
      reach(walk, partOperand(mlirBlockGetTerminator(partFirstBlock(callee)),
                              mlirOpResultGetResultNumber(value)));
  } else {
    isNew(walk, mlirOperationGetLocation(op).ptr);
    if (passesOn(walk, op, value))
      reachOperands(walk, op);
  }
}

static void walkModule(Walk *walk, MlirOperation module) {
  PartArena *arena = &walk->torch->arena;
  walk->functions = partFunctionsByName(arena, module);
  PART_FOR_NESTED_OPS (op, module) {
    if ((walk->fate == PartFateRounded ? jumps : testsForNan)(walk->torch, op))
      reachOperands(walk, op);
    if (!partOpIs(op, "func.call") || !calleeOf(walk, op).ptr)
      continue;
    PartMapValue *known =
        partPointerMapAt(arena, &walk->calls, calleeOf(walk, op).ptr);
    if (!known->pointer)
      known->pointer = PART_NEW(arena, PartOps, 1);
    PART_PUSH(arena, (PartOps *)known->pointer, op);
  }
  while (walk->pending.count)
    follow(walk, PART_POP(&walk->pending));
}

bool partMeetsFate(PartTorch *torch, PartFates *fates, MlirOperation op,
                   PartFate fate) {
  if (!fates->reached[fate]) {
    MlirOperation module = op;
    while (!partOpIs(module, "builtin.module") &&
           mlirOperationGetParentOperation(module).ptr)
      module = mlirOperationGetParentOperation(module);
    fates->reached[fate] = PART_NEW(&torch->arena, PartPointerMap, 1);
    walkModule(&(Walk){torch, fate, .reached = fates->reached[fate]}, module);
  }
  MlirLocation location = mlirOperationGetLocation(op);
  bool isUnknown =
      mlirLocationEqual(location, mlirLocationUnknownGet(torch->context));
  return partPointerMapGet(fates->reached[fate],
                           isUnknown ? partResult(op, 0).ptr : location.ptr)
      .index;
}

// One walk backwards over the module, from every op whose result jumps.
#include "Tosa/Read/Rounding.h"

#include "Torch/Semantics/Quantized.h"

static const char Jumps[] =
    "ceil floor floor_divide fmod frac remainder round sgn sign trunc";
// After these, and after any op with a weight, the last bit is not PyTorch's
// anyway.
static const char Blurs[] =
    "_log_softmax _safe_softmax _softmax addmm baddbmm bmm cos einsum erf exp "
    "gelu "
    "log log_softmax matmul mm scaled_dot_product_attention sigmoid silu sin "
    "softmax tanh";

typedef struct Walk {
  PartTorch *torch;
  PartStringMap functions;
  PartPointerMap *reached; // values, and ops whose operands all are
  PartPointerMap calls;    // the PartOps that call each function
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

static bool isCalled(PartTorch *torch, MlirOperation op, const char *names) {
  return partIsOneOf(partSchemaBaseName(partOpInfo(torch, op)->key), names);
}

// A q rounds too, but a quantized result may be a step off anyway.
static bool jumps(PartTorch *torch, MlirOperation op) {
  if (!partOpInfo(torch, op)->schema || partIsQuantize(torch, op))
    return false;
  for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
    const PartType *type = partTypeOf(torch, partResult(op, i));
    if (partIsTensor(type) && !partIsFloat(type->dtype) &&
        mlirValueGetFirstUse(partResult(op, i)).ptr)
      return true;
  }
  return isCalled(torch, op, Jumps) ||
         !partIsNone(partArgument(torch, op, "rounding_mode"));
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
  for (size_t i = 0; calls && i < calls->count; ++i)
    reach(walk,
          partOperand(calls->items[i], mlirBlockArgumentGetArgNumber(value)));
}

static void follow(Walk *walk, MlirValue value) {
  PartTorch *torch = walk->torch;
  MlirOperation op = partDefiningOp(value);
  if (!op.ptr) {
    followArgument(walk, value);
  } else if (partOpIs(op, "func.call")) {
    MlirOperation callee = calleeOf(walk, op);
    if (callee.ptr && partIsDefinition(callee))
      reach(walk, partOperand(mlirBlockGetTerminator(partFirstBlock(callee)),
                              mlirOpResultGetResultNumber(value)));
  } else if (!isCalled(torch, op, Blurs) && !partIsQuantize(torch, op) &&
             !partArgument(torch, op, "weight").ptr) {
    reachOperands(walk, op);
  }
}

static void walkModule(Walk *walk, MlirOperation module) {
  PartArena *arena = &walk->torch->arena;
  walk->functions = partFunctionsByName(arena, module);
  PART_FOR_NESTED_OPS (op, module) {
    if (jumps(walk->torch, op))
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

bool partTosaIsRoundedLater(PartLowering *l) {
  if (l->isTrial)
    return false;
  if (!l->roundedLater) {
    MlirOperation module = l->op;
    while (!partOpIs(module, "builtin.module"))
      module = mlirOperationGetParentOperation(module);
    l->roundedLater = PART_NEW(&l->torch->arena, PartPointerMap, 1);
    walkModule(&(Walk){l->torch, .reached = l->roundedLater}, module);
  }
  MlirValue result = partResult(l->whole.ptr ? l->whole : l->op, 0);
  return partPointerMapGet(l->roundedLater, result.ptr).index;
}

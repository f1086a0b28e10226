// `cond` and `while_loop`. TOSA's regions see nothing outside, so what a body
// captures is passed in, and constants are made again inside.
#include "Tosa/Ops/Formula.h"

typedef struct Captures {
  PartValues values;
  PartTensors tensors;
  PartPointerMap seen; // values that are listed
} Captures;

static bool markSeen(PartLowering *l, Captures *captures, MlirValue value) {
  return !partPointerMapAt(&l->arena, &captures->seen, value.ptr)->index++;
}

static void capture(PartLowering *l, Captures *captures, MlirValue value) {
  PartValues pending = {0};
  PART_PUSH(&l->arena, &pending, value);
  while (pending.count) {
    value = PART_POP(&pending);
    if (!markSeen(l, captures, value))
      continue;
    MlirOperation op = partDefiningOp(value), list = partListOp(value);
    for (intptr_t i = 0; list.ptr && partOperand(list, i).ptr; ++i)
      PART_PUSH(&l->arena, &pending, partOperand(list, i));
    if (list.ptr || partIsNone(value) ||
        (op.ptr && partOpInfo(l->torch, op)->role == PartRoleConstant &&
         partOpInfo(l->torch, op)->isTorch))
      continue;
    PartTensor *tensor = partTosaOperand(l, value);
    if (tensor->form == PartFormConstant)
      continue;
    PART_PUSH(&l->arena, &captures->values, value);
    PART_PUSH(&l->arena, &captures->tensors, tensor);
  }
}

// What the regions of `root` read from outside. It is kept with the lowering's
// values, or each region around `root` would look through them again.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the regions nest.
static const PartValues *readsFromOutside(PartLowering *l, MlirOperation root) {
  PartValues *reads = partPointerMapGet(&l->values, root.ptr).pointer;
  if (reads)
    return reads;
  reads = PART_NEW(&l->arena, PartValues, 1);
  Captures known = {0};
  PART_FOR_BLOCKS (block, root) {
    PART_FOR_OPS (op, block) {
      const PartValues *inner = mlirOperationGetNumRegions(op)
                                    ? readsFromOutside(l, op)
                                    : &(PartValues){0};
      size_t own = partOpIs(op, "torch.bind_symbolic_shape")
                       ? 0
                       : (size_t)mlirOperationGetNumOperands(op);
      for (size_t i = 0; i < own + inner->count; ++i) {
        MlirValue value =
            i < own ? partOperand(op, (intptr_t)i) : inner->items[i - own];
        if (partDefiningBlock(value).ptr != block.ptr &&
            markSeen(l, &known, value))
          PART_PUSH(&l->arena, reads, value);
      }
    }
  }
  partPointerMapAt(&l->arena, &l->values, root.ptr)->pointer = reads;
  return reads;
}

static Captures findCaptures(PartLowering *l, MlirOperation root) {
  Captures captures = {0};
  const PartValues *reads = readsFromOutside(l, root);
  for (size_t i = 0; i < reads->count; ++i)
    capture(l, &captures, reads->items[i]);
  return captures;
}

// The captured values now stand for the last of `tensors`.
static void rebind(PartLowering *l, const Captures *captures,
                   PartTensors tensors) {
  for (size_t i = captures->values.count; i && tensors.count; --i)
    partTosaBind(l, captures->values.items[i - 1], PART_POP(&tensors));
}

// Adds a region to `state` and enters its block, which has an argument like
// each of `inputs`.
static PartTensors enterRegion(PartLowering *l, MlirOperationState *state,
                               PartTensors inputs, PartTosaScope *outOuter) {
  *outOuter = partTosaEnterBlock(l);
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, l->scope.block);
  mlirOperationStateAddOwnedRegions(state, 1, &region);
  PartTensors arguments = {PART_NEW(&l->arena, PartTensor *, inputs.count),
                           inputs.count, inputs.count};
  for (size_t i = 0; i < inputs.count; ++i) {
    const PartTensor *input = inputs.items[i];
    MlirValue value = mlirBlockAddArgument(
        l->scope.block,
        partTosaType(l, input->dtype, input->rank, input->sizes),
        state->location);
    arguments.items[i] =
        partTosaReinterpret(partTosaWrap(l, value), input->dtype);
  }
  return arguments;
}

// Builds the op, with results like `results`, and binds those of `source` to
// them, from position `first` on.
static void finish(PartLowering *l, MlirOperationState *state,
                   PartTensors results, MlirOperation source, size_t first) {
  for (size_t i = 0; i < results.count; ++i) {
    const PartTensor *result = results.items[i];
    MlirType type = partTosaType(l, result->dtype, result->rank, result->sizes);
    mlirOperationStateAddResults(state, 1, &type);
  }
  if (!PART_FAILED(l))
    l->op = source;
  MlirOperation op = partTosaCreate(l, state);
  for (size_t i = 0; op.ptr && partResult(source, (intptr_t)i).ptr; ++i)
    partTosaDefine(l, partResult(source, (intptr_t)i),
                   partTosaReinterpret(
                       partTosaWrap(l, partResult(op, (intptr_t)(first + i))),
                       results.items[first + i]->dtype));
}

static bool lowerBody(PartLowering *l, MlirOperation op, intptr_t region,
                      PartTensors *results) {
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
  bool hadFailed = PART_FAILED(l);
  if (l->driver.lowerBlock(l, block, results)) {
    l->location = mlirOperationGetLocation(op);
    return true;
  }
  if (l->isTrial && !hadFailed && l->refusal.reason != PartReasonRegion)
    partRefuse(&l->refusal, PartReasonRegion, "its body holds %s: %s",
               partOpInfo(l->torch, l->op)->name, l->refusal.message);
  return false;
}

static bool prepare(PartLowering *l) {
  if (!partTosaHas(l->spec, PartTosaControlFlow))
    partTosaRefuse(l, PartReasonUnsupportedOp,
                   "%s needs the cf extension, which %s lacks",
                   partOpInfo(l->torch, l->op)->name, l->spec->text);
  else if (!mlirOperationGetNumRegions(l->op))
    partTosaRefuse(l, PartReasonRegion, "it has no body");
  MlirOperation module = l->op;
  while (module.ptr && !partOpIs(module, "builtin.module"))
    module = mlirOperationGetParentOperation(module);
  if (!l->functions && module.ptr && !PART_FAILED(l))
    partTosaIndexFunctions(l, module);
  return !PART_FAILED(l);
}

static PartTensor *lowerIf(PartLowering *l) {
  MlirOperation op = l->op;
  if (!prepare(l))
    return NULL;
  PartTensor *condition = partTosaInput(l, 0);
  PartTensors results = {0};
  Captures captures = findCaptures(l, op);
  MlirOperationState state =
      mlirOperationStateGet(partRef("tosa.cond_if"), l->location);
  partTosaAddOperands(&state, (PartTensors){&condition, 1, 1});
  partTosaAddOperands(&state, captures.tensors);
  for (intptr_t i = 0; i < 2; ++i) {
    PartTosaScope outer;
    rebind(l, &captures, enterRegion(l, &state, captures.tensors, &outer));
    if (lowerBody(l, op, i, &results))
      partTosaTerminate(l, "tosa.yield", results);
    l->scope = outer;
  }
  rebind(l, &captures, captures.tensors);
  finish(l, &state, results, op, 0);
  return NULL;
}

// The loop carries whether to go on, a count of trips and its limit if the
// loop needs them, the loop's own values, and what its body captures.
static PartTensor *lowerLoop(PartLowering *l) {
  MlirOperation op = l->op;
  if (!prepare(l))
    return NULL;
  MlirBlock body = partFirstBlock(op);
  int64_t trips = 0;
  bool counts = !partConstantInt(partOperand(op, 0), &trips) ||
                trips != INT64_MAX ||
                mlirValueGetFirstUse(mlirBlockGetArgument(body, 0)).ptr;
  PartTensors carried = {0}, next = {0}, results = {0};
  PART_PUSH(&l->arena, &carried, partTosaInput(l, 1));
  if (counts) {
    PartTensor *limit = partTosaCast(partTosaInput(l, 0), PartInt64);
    carried.items[0] = both(carried.items[0], isGreater(limit, like(limit, 0)));
    PART_PUSH(&l->arena, &carried, like(limit, 0));
    PART_PUSH(&l->arena, &carried, limit);
  }
  size_t first = carried.count, own = (size_t)mlirOperationGetNumResults(op);
  for (size_t i = 0; i < own; ++i)
    PART_PUSH(&l->arena, &carried, partTosaInput(l, (int)i + 2));
  Captures captures = findCaptures(l, op);
  for (size_t i = 0; i < captures.tensors.count; ++i)
    PART_PUSH(&l->arena, &carried, captures.tensors.items[i]);
  MlirOperationState state =
      mlirOperationStateGet(partRef("tosa.while_loop"), l->location);
  partTosaAddOperands(&state, carried);

  PartTosaScope outer;
  next = enterRegion(l, &state, carried, &outer);
  partTosaTerminate(l, "tosa.yield", (PartTensors){next.items, 1, 1});
  l->scope = outer;
  next = enterRegion(l, &state, carried, &outer);
  rebind(l, &captures, next);
  if (counts)
    partTosaBind(l, mlirBlockGetArgument(body, 0), next.items[1]);
  for (size_t i = 0; i < own; ++i)
    partTosaDefine(l, mlirBlockGetArgument(body, (intptr_t)i + 1),
                   next.items[first + i]);
  if (lowerBody(l, op, 0, &results)) {
    next.items[0] = results.items[0];
    if (counts) {
      next.items[1] = plus(next.items[1], 1);
      next.items[0] =
          both(next.items[0], isGreater(next.items[2], next.items[1]));
    }
    for (size_t i = 0; i < own; ++i)
      next.items[first + i] = results.items[i + 1];
    partTosaTerminate(l, "tosa.yield", next);
  }
  l->scope = outer;
  rebind(l, &captures, captures.tensors);
  finish(l, &state, carried, op, first);
  return NULL;
}

enum { Branches = Moves | PartRowDynamic | PartRowUncached };

const PartTosaRow partControlFlowRows[] = {
    {"higher_order.cond", Branches, lowerIf,
     .condition = "the `cf` extension; every op of both branches"},
    {"higher_order.while_loop", Branches, lowerLoop,
     .condition = "the `cf` extension; every op of the condition and the body"},
    {0},
};

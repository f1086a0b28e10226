// Walks a block, and builds its lowered form in another.
#include "Rewrite/Decompose.h"
#include "Tosa/Driver/Driver.h"
#include "Tosa/Integer/Integer.h"

enum { MaxNesting = 300, MaxInlinedOps = 1 << 24 };

static PartTensors operandsOf(PartLowering *l, MlirOperation op) {
  PartTensors tensors = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    PART_PUSH(&l->arena, &tensors,
              partTosaOperand(l, mlirOperationGetOperand(op, i)));
  return tensors;
}

static bool hasOneBlock(PartLowering *l, MlirRegion region) {
  MlirBlock block = mlirRegionGetFirstBlock(region);
  if (!block.ptr || mlirBlockGetNextInRegion(block).ptr ||
      !mlirBlockGetTerminator(block).ptr)
    partTosaRefuse(l, PartReasonRegion, "a body must be exactly one block");
  return !PART_FAILED(l);
}

static void inlineCall(PartLowering *l, MlirOperation call) {
  MlirStringRef name = partCalleeName(call);
  MlirOperation callee = {
      l->functions ? partStringMapGet(l->functions, name).pointer : NULL};
  if (!callee.ptr || !partFirstBlock(callee).ptr)
    partTosaRefuse(l, PartReasonRegion, "@%.*s has no body", PART_SLICE(name));
  if (PART_FAILED(l) || !hasOneBlock(l, mlirOperationGetRegion(callee, 0)))
    return;
  MlirBlock body = partFirstBlock(callee);
  PartTensors arguments = operandsOf(l, call), results = {0};
  for (size_t i = 0; i < arguments.count; ++i)
    partTosaDefine(l, mlirBlockGetArgument(body, (intptr_t)i),
                   arguments.items[i]);
  if (!partTosaLowerBlock(l, body, &results))
    return;
  for (size_t i = 0; i < results.count; ++i)
    partTosaDefine(l, partResult(call, (intptr_t)i), results.items[i]);
}

static void bind(PartLowering *l, MlirValue value, MlirValue copy) {
  partTosaBind(l, value, partTosaWrap(l, copy));
}

static MlirRegion copyRegion(PartLowering *l, MlirRegion region) {
  MlirRegion copy = mlirRegionCreate();
  MlirBlock block = mlirRegionGetFirstBlock(region);
  if (!block.ptr || !hasOneBlock(l, region))
    return copy;
  PartTosaScope outer = partTosaEnterBlock(l);
  mlirRegionAppendOwnedBlock(copy, l->scope.block);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    bind(l, argument,
         mlirBlockAddArgument(l->scope.block, mlirValueGetType(argument),
                              mlirValueGetLocation(argument)));
  }
  PartTensors results = {0};
  if (partTosaLowerBlock(l, block, &results))
    partTosaTerminate(
        l, partCopy(&l->arena, partOpName(mlirBlockGetTerminator(block))),
        results);
  l->scope = outer;
  return copy;
}

static void copyOp(PartLowering *l, MlirOperation op) {
  // It is read on demand, and becomes a tosa.const.
  if (partOpIs(op, "arith.constant"))
    return;
  if (!partStartsWith(partOpName(op), "tosa."))
    partTosaRefuse(l, PartReasonUnsupportedOp, "it is not a TOSA op");
  MlirOperationState state = mlirOperationStateGet(partOpName(op), l->location);
  partTosaAddOperands(&state, operandsOf(l, op));
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); ++i) {
    MlirNamedAttribute attribute = mlirOperationGetAttribute(op, i);
    mlirOperationStateAddAttributes(&state, 1, &attribute);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirType type = mlirValueGetType(mlirOperationGetResult(op, i));
    mlirOperationStateAddResults(&state, 1, &type);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); ++i) {
    MlirRegion region = copyRegion(l, mlirOperationGetRegion(op, i));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  MlirOperation copy = partTosaCreate(l, &state);
  for (intptr_t i = 0; copy.ptr && i < mlirOperationGetNumResults(op); ++i)
    bind(l, mlirOperationGetResult(op, i), mlirOperationGetResult(copy, i));
}

static void lowerAny(PartLowering *l, MlirOperation op);

static bool enter(PartLowering *l) {
  if (++l->nesting > MaxNesting)
    partTosaRefuse(l, PartReasonRegion,
                   "calls and regions nest deeper than %d, or without end",
                   MaxNesting);
  return !PART_FAILED(l);
}

// The pieces stand in the source only while they are lowered.
bool partTosaLowerPieces(PartLowering *l, MlirOperation op) {
  PartOps pieces = {0};
  PartValues results = {0};
  if (!partDecomposeOnce(l->torch, op, &pieces, &results))
    return false;
  PartRefusal whole = l->refusal;
  partTosaClearRefusal(l);
  enter(l);
  MlirOperation outer = l->whole;
  l->whole = outer.ptr ? outer : op;
  for (size_t i = 0; i < pieces.count && !PART_FAILED(l); ++i)
    lowerAny(l, pieces.items[i]);
  l->whole = outer;
  --l->nesting;
  for (size_t i = 0; i < results.count && !PART_FAILED(l); ++i) {
    MlirValue result = results.items[i];
    if (result.ptr)
      partTosaDefine(l, partResult(op, (intptr_t)i),
                     partTypeOf(l->torch, result)->kind == PartTypeContainer
                         ? partTosaList(l, partTosaOperands(l, result))
                         : partTosaOperand(l, result));
  }
  while (pieces.count) {
    MlirOperation piece = PART_POP(&pieces);
    partPointerMapAt(&l->arena, &l->skipped, piece.ptr)->index = 0;
    for (intptr_t i = 0; partResult(piece, i).ptr; ++i)
      partTosaBind(l, partResult(piece, i), NULL);
    mlirOperationDestroy(piece);
  }
  l->op = op;
  if (PART_FAILED(l) && whole.message &&
      whole.reason != PartReasonUnsupportedOp)
    l->refusal = whole;
  return true;
}

static void lowerAny(PartLowering *l, MlirOperation op) {
  l->op = op;
  l->location = mlirOperationGetLocation(op);
  if (partPointerMapGet(&l->skipped, op.ptr).index) {
    // The block may be inlined again, with other operands.
    partPointerMapAt(&l->arena, &l->skipped, op.ptr)->index = 0;
    return;
  }
  if (l->nesting > 1 && ++l->inlinedOps > MaxInlinedOps)
    partTosaRefuse(l, PartReasonRegion, "calls expand to more than %d ops",
                   MaxInlinedOps);
  else if (partOpIs(op, "func.call"))
    inlineCall(l, op);
  else if (!partStartsWith(partOpName(op), "torch.") &&
           !partStartsWith(partOpName(op), "torch_c."))
    copyOp(l, op);
  else if (!partTosaLowerOp(l, op))
    partTosaLowerPieces(l, op);
}

static bool isReadOnlyBySkipped(PartLowering *l, MlirOperation op) {
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_FOR_USES (use, partResult(op, i)) {
      if (!partPointerMapGet(&l->skipped, mlirOpOperandGetOwner(use).ptr).index)
        return false;
    }
  return true;
}

// Whether `op` is a member of a unit, or a list that only leads into or out of
// one.
static bool servesUnit(PartLowering *l, const PartPointerMap *members,
                       MlirOperation op) {
  if (partOpInfo(l->torch, op)->role == PartRoleFollowsProducer)
    op = partDefiningOp(partOperand(op, 0));
  return partOpIs(op, "torch.prim.ListConstruct") ||
         (op.ptr && partPointerMapGet(members, op.ptr).index);
}

// Maps the op of each integer unit to the unit, and skips its members, except
// those, like a shared dq, whose result something else reads.
static PartPointerMap planUnits(PartLowering *l, MlirBlock block) {
  PartPointerMap unitsByOp = {0}, members = {0};
  PartUnits units = partIntegerFindUnits(l, block);
  for (size_t i = 0; i < units.count; ++i) {
    PartUnit *unit = &units.items[i];
    partPointerMapAt(&l->arena, &unitsByOp, unit->op.ptr)->pointer = unit;
    bool isAfter = false;
    for (size_t j = 0; j < unit->members.count; ++j) {
      MlirOperation member = unit->members.items[j];
      isAfter = isAfter || member.ptr == unit->op.ptr;
      partPointerMapAt(&l->arena, &members, member.ptr)->index = 1;
      if (member.ptr == unit->op.ptr ||
          (isAfter && partIsQuantize(l->torch, member)))
        partTosaSkip(l, member);
    }
  }
  PartOps ops = {0};
  if (units.count)
    PART_FOR_OPS (op, block) {
      PART_PUSH(&l->arena, &ops, op);
    }
  while (ops.count) {
    MlirOperation op = PART_POP(&ops);
    if (servesUnit(l, &members, op) && isReadOnlyBySkipped(l, op))
      partTosaSkip(l, op);
  }
  return unitsByOp;
}

bool partTosaLowerBlock(PartLowering *l, MlirBlock block,
                        PartTensors *results) {
  MlirOperation terminator = mlirBlockGetTerminator(block);
  if (enter(l) && hasOneBlock(l, mlirBlockGetParentRegion(block))) {
    PartPointerMap units = planUnits(l, block);
    PART_FOR_OPS (op, block) {
      if (op.ptr == terminator.ptr || PART_FAILED(l))
        break;
      const PartUnit *unit = partPointerMapGet(&units, op.ptr).constant;
      lowerAny(l, op);
      if (unit)
        partIntegerLowerUnit(l, unit);
    }
  }
  if (!PART_FAILED(l)) {
    l->op = terminator;
    *results = operandsOf(l, terminator);
  }
  --l->nesting;
  return !PART_FAILED(l);
}

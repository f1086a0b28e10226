// --set-sizes: gives symbolic sizes their values, and works out what follows.
#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Rewrite/Infer.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Semantics/Erase.h"
#include "Torch/Semantics/Symbols.h"
#include "Transforms/Sizes/TosaTypes.h"

#include <inttypes.h>

typedef struct Sizes {
  PartTorch torch;
  PartStringMap values; // by symbol: one more than its value
  bool keepsLoops;      // what they carry stays dynamic
} Sizes;

static int64_t valueOf(const Sizes *s, MlirOperation symbol) {
  return (int64_t)partStringMapGet(&s->values, partSymbolNameOf(symbol)).index -
         1;
}

// Null unless the size is bound to a symbol, which other sizes may share.
static MlirOperation symbolAt(MlirValue tensor, int dim) {
  PartSymbolicSize size;
  PART_FOR_USES (use, tensor)
    if (partOpIs(mlirOpOperandGetOwner(use), "torch.bind_symbolic_shape") &&
        partReadBoundSize(mlirOpOperandGetOwner(use), dim, &size))
      return size.symbol;
  return (MlirOperation){0};
}

// Sets the size `argN.D` in each public function in which it is dynamic and has
// no symbol. Appends the names of all other such sizes to `known`.
static bool setArgumentSize(Sizes *s, MlirOperation module, MlirStringRef name,
                            int64_t value, PartText *known) {
  bool isFound = false;
  PART_FOR_OPS (function, partFirstBlock(module)) {
    MlirBlock body = partFirstBlock(function);
    for (intptr_t i = 0;
         partIsPublicFunction(function) && i < mlirBlockGetNumArguments(body);
         ++i) {
      MlirValue argument = mlirBlockGetArgument(body, i);
      const PartType *type = partTypeOf(&s->torch, argument);
      PartInts shape = partShapeOf(type);
      for (int dim = 0; partIsTensor(type) && dim < shape.count; ++dim) {
        if (shape.items[dim] != PartDynamic || symbolAt(argument, dim).ptr)
          continue;
        const char *own = partFormat(known->arena, "arg%d.%d", (int)i, dim);
        partTextPrintf(known, " %s", own);
        if (!partEquals(name, own))
          continue;
        isFound = true;
        shape.items[dim] = value;
        if (mlirTypeIsATensor(type->type))
          partResizeArgument(&s->torch, argument, &shape);
        else
          mlirValueSetType(argument, partTensorType(&s->torch, shape.count,
                                                    shape.items, type->dtype));
      }
    }
  }
  return isFound;
}

static bool readSetting(Sizes *s, MlirOperation module, const char *text) {
  PartArena *arena = &s->torch.arena;
  MlirLocation location = mlirOperationGetLocation(module);
  MlirStringRef rest = partRef(text), name = partTrim(partSplit(&rest, '='));
  int64_t value = 0;
  if (!partParseInt(partTrim(rest), &value) || value < 0 || value > INT32_MAX)
    return partError(location,
                     "--set-sizes: '%s' must be a name, '=' and a size",
                     partPrintable(arena, partRef(text), false));
  PartText known = {.arena = arena};
  PART_FOR_NESTED_OPS (op, module) {
    if (!partOpIs(op, "torch.symbolic_int"))
      continue;
    PartRange range = partSymbolRange(op);
    partTextPrintf(&known, " %s",
                   partPrintable(arena, partSymbolNameOf(op), false));
    if (partCompare(partSymbolNameOf(op), name))
      continue;
    if (value < range.least || value > range.most)
      return partError(location,
                       "--set-sizes: %.*s is %" PRId64
                       ", and was exported for %" PRId64 " to %" PRId64,
                       PART_SLICE(name), value, range.stated, range.most);
    partStringMapAt(arena, &s->values, name)->index = (size_t)value + 1;
    return true;
  }
  return setArgumentSize(s, module, name, value, &known) ||
         partError(location,
                   "--set-sizes: the model has no size '%s'; it has%s",
                   partPrintable(arena, name, false),
                   known.length ? known.data : " no dynamic sizes");
}

static PartOutcome bindSizes(Sizes *s, MlirOperation binding) {
  MlirValue tensor = partOperand(binding, 0);
  const PartType *type = partTypeOf(&s->torch, tensor);
  PartInts shape = partShapeOf(type);
  PartSymbolicSize size;
  for (int dim = 0; dim < shape.count; ++dim)
    if (partReadBoundSize(binding, dim, &size) && size.symbol.ptr &&
        valueOf(s, size.symbol) >= 0)
      shape.items[dim] = (valueOf(s, size.symbol) * size.scale) + size.shift;
  if (partIsTensor(type) && type->rank >= 0)
    mlirValueSetType(tensor, partTensorType(&s->torch, shape.count, shape.items,
                                            type->dtype));
  return partIsDynamic(&s->torch, tensor)
             ? PartKept
             : partReplaceOp(binding, (MlirValue){0});
}

static PartOutcome visit(MlirOperation op, void *userData);

static void castOperand(Sizes *s, MlirOperation op, intptr_t index,
                        MlirType type) {
  PartBuilder builder = partBuilderBefore(&s->torch, op);
  mlirOperationSetOperand(
      op, index, partBuildStaticCast(&builder, partOperand(op, index), type));
}

static MlirType yieldedType(MlirBlock block, intptr_t index) {
  return mlirValueGetType(partOperand(mlirBlockGetTerminator(block), index));
}

// NOLINTBEGIN(misc-no-recursion): as deep as the regions nest.
// A result stays dynamic unless the branches agree on it.
static PartOutcome visitIf(Sizes *s, MlirOperation op) {
  PART_FOR_BLOCKS (block, op)
    if (!partWalkBlock(&s->torch, block, visit, s))
      return PartFailed;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirType first = yieldedType(partFirstBlock(op), i);
    if (mlirTypeEqual(first, yieldedType(partNextBlock(partFirstBlock(op)), i)))
      mlirValueSetType(partResult(op, i), first);
    PART_FOR_BLOCKS (block, op)
      castOperand(s, mlirBlockGetTerminator(block), i,
                  mlirValueGetType(partResult(op, i)));
  }
  return PartKept;
}

// A loop carries the types of its operands, unless a round changes one of them.
static PartOutcome visitLoop(Sizes *s, MlirOperation op) {
  MlirBlock body = partFirstBlock(op);
  intptr_t count = mlirOperationGetNumResults(op);
  bool keepsLoops = s->keepsLoops, isSteady = !keepsLoops;
  MlirOperation original = mlirOperationClone(op);
  for (intptr_t i = 0; isSteady && i < count; ++i)
    mlirValueSetType(mlirBlockGetArgument(body, i + 1),
                     mlirValueGetType(partOperand(op, i + 2)));
  bool succeeded = keepsLoops || partWalkBlock(&s->torch, body, visit, s);
  for (intptr_t i = 0; i < count; ++i)
    isSteady &= mlirTypeEqual(yieldedType(body, i + 1),
                              mlirValueGetType(partOperand(op, i + 2)));
  if (succeeded && !isSteady) {
    mlirRegionTakeBody(mlirOperationGetRegion(op, 0),
                       mlirOperationGetRegion(original, 0));
    body = partFirstBlock(op);
    s->keepsLoops = true; // or nested loops would take exponential time
    succeeded = partWalkBlock(&s->torch, body, visit, s);
    s->keepsLoops = keepsLoops;
  }
  mlirOperationDestroy(original);
  for (intptr_t i = 0; succeeded && i < count; ++i) {
    MlirType carried = mlirValueGetType(mlirBlockGetArgument(body, i + 1));
    castOperand(s, op, i + 2, carried);
    castOperand(s, mlirBlockGetTerminator(body), i + 1, carried);
    mlirValueSetType(partResult(op, i), carried);
  }
  return succeeded ? PartKept : PartFailed;
}

static PartOutcome visit(MlirOperation op, void *userData) {
  Sizes *s = userData;
  bool holds = false;
  if (partOpIs(op, "torch.bind_symbolic_shape"))
    return bindSizes(s, op);
  if (partOpIs(op, "torch.prim.If"))
    return visitIf(s, op);
  if (partOpIs(op, "torch.prim.Loop"))
    return visitLoop(s, op);
  if (partIsAssertion(&s->torch, op) &&
      partConstantBool(partOperand(op, 0), &holds))
    return holds || partError(mlirOperationGetLocation(op),
                              "--set-sizes: the model asserts that its sizes "
                              "are not these")
               ? partReplaceOp(op, (MlirValue){0})
               : PartFailed;
  const PartType *type = partTypeOf(&s->torch, partOperand(op, 0));
  int64_t dim = 0;
  int axis = 0;
  if (partOpIsOneOf(&s->torch, op, "aten.sym_size.int") &&
      partConstantInt(partOperand(op, 1), &dim) && type->rank > 0 &&
      partWrapDim(dim, type->rank, &axis) && type->sizes[axis] != PartDynamic) {
    PartBuilder builder = partBuilderBefore(&s->torch, op);
    return partReplaceOp(op, partBuildInt(&builder, type->sizes[axis]));
  }
  if (!partOpInfo(&s->torch, op)->isTorch &&
      partOpRole(&s->torch, op) != PartRoleConversion)
    return PartKept;
  // What has a size that stays symbolic is left to its binding.
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
    if (partIsDynamic(&s->torch, partOperand(op, i)))
      return PartKept;
  return partInferResults(&s->torch, op) == PartRewritten ? PartRewritten
                                                          : PartKept;
}
// NOLINTEND(misc-no-recursion)

static bool isGlue(MlirOperation op, void *torch) {
  return partOpRole(torch, op) != PartRoleNode &&
         partOpInfo(torch, op)->isTorch && mlirOperationGetNumResults(op);
}

static bool setSizes(Sizes *s, MlirOperation module) {
  bool hasTorch =
      mlirContextGetOrLoadDialect(s->torch.context, partRef("torch")).ptr;
  PartStringMap functions = partFunctionsByName(&s->torch.arena, module);
  PART_FOR_OPS (function, partFirstBlock(module)) {
    if (!partIsPublicFunction(function))
      continue;
    partInlineCalls(function, &functions);
    if (!partInferTosaSizes(&s->torch, function) ||
        (hasTorch &&
         !partWalkBlock(&s->torch, partFirstBlock(function), visit, s)))
      return false;
    partFunctionUpdateType(&s->torch.arena, function);
    PartOps ops = {0};
    partCollectOps(&s->torch.arena, function, &ops);
    partEraseUnused(&ops, isGlue, &s->torch);
  }
  return mlirOperationVerify(module);
}

static bool run(MlirOperation module, const PartOptions *options) {
  Sizes s = {.torch = partTorchCreate(module)};
  MlirLocation location = mlirOperationGetLocation(module);
  bool succeeded = partOptionItem(options, "sizes", 0) ||
                   partError(location, "--set-sizes needs NAME=N,...");
  if (succeeded && partGetAttribute(module, PART_ATTR_PARTITIONS).ptr)
    succeeded = partError(location,
                          "--set-sizes must come before the partition passes");
  MlirOperation copy = mlirOperationClone(module);
  for (size_t i = 0; succeeded && partOptionItem(options, "sizes", i); ++i)
    succeeded = readSetting(&s, copy, partOptionItem(options, "sizes", i));
  succeeded = succeeded && setSizes(&s, copy);
  if (succeeded)
    mlirRegionTakeBody(mlirOperationGetRegion(module, 0),
                       mlirOperationGetRegion(copy, 0));
  mlirOperationDestroy(copy);
  partTorchDestroy(&s.torch);
  return succeeded;
}

const PartPassSpec partSetSizesPass = {
    "set-sizes", "Fix dynamic sizes, as in --set-sizes=s0=128,arg0.0=1",
    (const PartOptionSpec[]){{"sizes", PartOptionList, "NAME=N,...",
                              "The sizes; `sizes=` may be left out"},
                             {0}},
    .run = run, .takesBareList = true};

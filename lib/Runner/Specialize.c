#include "Runner/Specialize.h"

#include "Bridge/Bridge.h"
#include "Rewrite/Infer.h"
#include "Runner/Pipeline.h"
#include "Runner/Symbols.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Scalars.h"
#include "Tosa/Build/Constants.h"

#include <inttypes.h>

typedef struct Specializer {
  PartTorch *torch;
  MlirBlock body;
  PartEvaluator evaluator;
  PartPointerMap symbols;
} Specializer;

#define FAIL(...) (partError(__VA_ARGS__), PartFailed)

// Sizes and scalars that depend on a tensor's contents

static bool evaluate(Specializer *self, MlirOperation user, MlirValue tensor,
                     PartArray *out) {
  if (!mlirBlockEqual(mlirOperationGetBlock(user), self->body))
    return partError(mlirOperationGetLocation(user),
                     "cannot run '%s' in a loop: what it gives depends on a "
                     "tensor's contents",
                     partOpInfo(self->torch, user)->name);
  return self->evaluator.evaluate(tensor, out, self->evaluator.userData);
}

static PartOutcome readScalar(Specializer *self, MlirOperation op) {
  PartBuilder builder = partBuilderBefore(self->torch, op);
  PartArray array = {0};
  if (!evaluate(self, op, partOperand(op, 0), &array))
    return PartFailed;
  MlirValue value =
      array.count == 1
          ? partBuildScalar(&builder,
                            partTypeOf(self->torch, partResult(op, 0)),
                            partArrayAt(&array, 0), partIsFloat(array.dtype))
          : (MlirValue){0};
  return value.ptr ? partReplaceOp(op, value)
                   : FAIL(builder.location, "%s is not a scalar in range",
                          partArrayShapeText(&self->torch->arena, &array));
}

static MlirValue buildIndices(PartBuilder *builder, int rank,
                              const int64_t *sizes, const int64_t *items) {
  PartTorch *torch = builder->torch;
  MlirType type = partTensorType(torch, rank, sizes, PartInt64);
  MlirType builtin = mlirRankedTensorTypeGet(
      rank, sizes, mlirIntegerTypeSignedGet(torch->context, 64),
      mlirAttributeGetNull());
  MlirOperation literal =
      partBuildRaw(builder, "torch.vtensor.literal", 0, NULL, 1, &type, 0);
  partSetAttribute(literal, "value",
                   mlirDenseElementsAttrInt64Get(
                       builtin, partTypeInfo(torch, type)->elements, items));
  return partResult(literal, 0);
}

// Where `mask` is not zero: one row for each dimension, or if `byElement` one
// for each such element.
static int64_t *findNonzero(PartArena *arena, const PartArray *mask,
                            bool byElement, int64_t *outCount) {
  size_t count = 0, found = 0, rank = (size_t)mask->rank;
  for (size_t i = 0; i < mask->count; ++i)
    count += partArrayAt(mask, i) != 0;
  int64_t *places = PART_NEW(arena, int64_t, count *rank + 1);
  for (size_t i = 0; i < mask->count; ++i) {
    if (partArrayAt(mask, i) == 0)
      continue;
    for (size_t dim = rank, rest = i; dim--; rest /= (size_t)mask->sizes[dim])
      places[byElement ? found * rank + dim : dim * count + found] =
          (int64_t)(rest % (size_t)mask->sizes[dim]);
    ++found;
  }
  *outCount = (int64_t)count;
  return places;
}

static PartOutcome foldNonzero(Specializer *self, MlirOperation op) {
  PartBuilder builder = partBuilderBefore(self->torch, op);
  PartArray mask = {0};
  if (!evaluate(self, op, partOperand(op, 0), &mask))
    return PartFailed;
  int64_t sizes[] = {0, mask.rank};
  const int64_t *places = findNonzero(&self->torch->arena, &mask, true, sizes);
  return partReplaceOp(op, buildIndices(&builder, 2, sizes, places));
}

// Appends an index tensor for each dimension of `mask`.
static bool appendMask(Specializer *self, MlirOperation op, MlirValue mask,
                       PartValues *indices) {
  PartArena *arena = &self->torch->arena;
  PartBuilder builder = partBuilderBefore(self->torch, op);
  PartArray array = {0};
  if (!evaluate(self, op, mask, &array))
    return false;
  int64_t count = 0;
  const int64_t *places = findNonzero(arena, &array, false, &count);
  for (int dim = 0; dim < array.rank; ++dim)
    PART_PUSH(arena, indices,
              buildIndices(&builder, 1, &count, places + dim * count));
  return true;
}

// Turns the masks among an op's indices into integers.
static bool replaceMasks(Specializer *self, MlirOperation op) {
  PartTorch *torch = self->torch;
  MlirOperation list = partListOp(partOperand(op, 1));
  intptr_t count = list.ptr ? mlirOperationGetNumOperands(list) : 0;
  // One value under one mask is a `where`, which needs no sizes.
  if (count == 1 && partTypeOf(torch, partOperand(op, 2))->elements == 1 &&
      partOpIsOneOf(torch, op, "aten.index_put.default") &&
      !mlirBlockEqual(mlirOperationGetBlock(op), self->body))
    return true;
  PartValues indices = {0};
  bool hasMask = false;
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue index = partOperand(list, i);
    bool isMask = partTypeOf(torch, index)->dtype == PartBool;
    if (!isMask)
      PART_PUSH(&torch->arena, &indices, index);
    else if (!appendMask(self, op, index, &indices))
      return false;
    hasMask = hasMask || isMask;
  }
  PartBuilder builder = partBuilderBefore(torch, op);
  if (hasMask)
    mlirOperationSetOperand(op, 1,
                            partBuildList(&builder, "optional<vtensor>",
                                          indices.count, indices.items));
  return true;
}

static PartOutcome rewriteMaskedSelect(Specializer *self, MlirOperation op) {
  PartTorch *torch = self->torch;
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirValue both[] = {partOperand(op, 0), partOperand(op, 1)};
  PartInts shape = partShapeOf(partTypeOf(torch, both[0]));
  PartInts other = partShapeOf(partTypeOf(torch, both[1]));
  if (!shape.count)
    shape = (PartInts){1, {1}};
  if (!both[1].ptr || !partBroadcast(&shape, &other))
    return FAIL(builder.location, "the mask does not fit");
  for (size_t i = 0; i < PART_COUNT(both); ++i)
    both[i] = PART_BUILD(
        &builder, "aten.expand.default",
        partTensorType(torch, shape.count, shape.items,
                       partTypeOf(torch, both[i])->dtype),
        both[i], partBuildInts(&builder, (size_t)shape.count, shape.items));
  return partReplaceOp(
      op,
      PART_BUILD(&builder, "aten.index.Tensor",
                 mlirValueGetType(partResult(op, 0)), both[0],
                 partBuildList(&builder, "optional<vtensor>", 1, &both[1])));
}

// Assertions on scalars

static PartOutcome checkAssertion(Specializer *self, MlirOperation op) {
  PartTorch *torch = self->torch;
  int64_t value = 0, least = INT64_MIN, most = INT64_MAX;
  double truth = 0;
  if (!partConstantNumber(partOperand(op, 0), &truth))
    return PartKept;
  MlirLocation location = mlirOperationGetLocation(op);
  if (!partOpIsOneOf(torch, op,
                     "aten._assert_scalar.default runtime.assert.default")) {
    if (partOpIsOneOf(torch, op, "aten.sym_constrain_range_for_size.default"))
      least = 0;
    partConstantInt(partOperand(op, 0), &value);
    partConstantInt(partOperand(op, 1), &least);
    partConstantInt(partOperand(op, 2), &most);
    if (value < least || value > most)
      return FAIL(location, "%" PRId64 " is not from %" PRId64 " to %" PRId64,
                  value, least, most);
  } else if (truth == 0) {
    MlirStringRef message = partConstantString(partOperand(op, 1));
    if (!message.data)
      message = partStringValue(partGetAttribute(op, "message"));
    return FAIL(location, "assertion failed: %.*s", (int)message.length,
                message.data ? message.data : "");
  }
  return partReplaceOp(op, (MlirValue){0});
}

// Shapes

static PartOutcome failToInfer(PartTorch *torch, MlirOperation op) {
  return FAIL(mlirOperationGetLocation(op),
              "cannot work out the shape that '%s' gives for these inputs",
              partOpInfo(torch, op)->name);
}

// The operands are constant shapes, or a tensor that is static by now.
static PartInts valueOfShapeOp(PartTorch *torch, MlirOperation op) {
  if (partOpIs(op, "tosa.dim"))
    return PART_INTS(
        partTypeOf(torch, partOperand(op, 0))
            ->sizes[mlirIntegerAttrGetValueInt(partGetAttribute(op, "axis"))]);
  PartInts sizes = partTosaReadShape(partOperand(op, 0));
  for (intptr_t i = 1; partOperand(op, i).ptr; ++i) {
    PartInts next = partTosaReadShape(partOperand(op, i));
    if (partOpIs(op, "tosa.concat_shape")) {
      sizes = partSplice(sizes, sizes.count, sizes.count, next);
      continue;
    }
    for (int j = 0; j < sizes.count; ++j)
      if (partOpIs(op, "tosa.sub_shape"))
        sizes.items[j] -= next.items[j];
      else if (next.items[j] < sizes.items[j])
        sizes.items[j] = next.items[j];
  }
  return sizes;
}

// Upstream infers no shape through these ops.
static PartOutcome foldShape(PartTorch *torch, MlirOperation op) {
  PartInts sizes = valueOfShapeOp(torch, op);
  int64_t count = sizes.count;
  MlirType type = mlirValueGetType(partResult(op, 0));
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirOperation shape =
      partBuildRaw(&builder, "tosa.const_shape", 0, NULL, 1, &type, 0);
  partSetAttribute(
      shape, "values",
      mlirDenseElementsAttrRawBufferGet(
          mlirRankedTensorTypeGet(1, &count, mlirIndexTypeGet(torch->context),
                                  mlirAttributeGetNull()),
          (size_t)count * sizeof *sizes.items, sizes.items));
  return partReplaceOp(op, partResult(shape, 0));
}

static PartOutcome specializeBuiltin(PartTorch *torch, MlirOperation op) {
  if (partIsOneOf(partOpName(op),
                  "tosa.dim tosa.concat_shape tosa.min_shape tosa.sub_shape"))
    return foldShape(torch, op);
  if (partOpIs(op, "tensor.cast") && !partIsDynamic(torch, partOperand(op, 0)))
    return partReplaceOp(op, partOperand(op, 0));
  if (!partHasDynamicResult(torch, op))
    return PartKept;
  MlirOperation module = op;
  while (mlirOperationGetParentOperation(module).ptr)
    module = mlirOperationGetParentOperation(module);
  // One run settles every tosa op up to the next op of another dialect.
  if (!partRunPasses(module, "func.func(tosa-infer-shapes)"))
    return PartFailed;
  return partHasDynamicResult(torch, op) ? failToInfer(torch, op) : PartKept;
}

// Regions

// NOLINTBEGIN(misc-no-recursion): as deep as the regions nest.
static PartOutcome specializeOp(MlirOperation op, void *userData);

static bool holdsDynamicOps(PartTorch *torch, MlirOperation op) {
  PartOps ops = {0};
  partCollectOps(&torch->arena, op, &ops);
  for (size_t i = 0; i < ops.count; ++i)
    if (partHasDynamicResult(torch, ops.items[i]) ||
        partReadsScalar(torch, ops.items[i]))
      return true;
  return partHasDynamicResult(torch, op);
}

static PartOutcome takeBranch(MlirOperation op, bool condition) {
  MlirBlock branch =
      mlirRegionGetFirstBlock(mlirOperationGetRegion(op, !condition));
  MlirOperation yield = mlirBlockGetTerminator(branch);
  for (MlirOperation first;
       (first = mlirBlockGetFirstOperation(branch)).ptr != yield.ptr;)
    mlirOperationMoveBefore(first, op);
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
    mlirValueReplaceAllUsesOfWith(partResult(op, i), partOperand(yield, i));
  return partReplaceOp(op, (MlirValue){0});
}

// Gives the results of `op` the types that each of its blocks yields, from
// operand `first` of the terminator on.
static PartOutcome specializeRegions(Specializer *self, MlirOperation op,
                                     intptr_t first) {
  PART_FOR_BLOCKS (block, op) {
    if (!partWalkBlock(self->torch, block, specializeOp, self))
      return PartFailed;
    for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i) {
      MlirValue result = partResult(op, i);
      MlirType type = mlirValueGetType(
          partOperand(mlirBlockGetTerminator(block), first + i));
      if (partIsDynamic(self->torch, result))
        mlirValueSetType(result, type);
      else if (!mlirTypeEqual(mlirValueGetType(result), type))
        return FAIL(mlirOperationGetLocation(op),
                    "cannot run a loop in which shapes change");
    }
  }
  return PartKept;
}

static PartOutcome specializeIf(Specializer *self, MlirOperation op) {
  bool condition = false;
  if (partConstantBool(partOperand(op, 0), &condition))
    return takeBranch(op, condition);
  MlirOperation test = partDefiningOp(partOperand(op, 0));
  if (!partOpIs(test, "torch.aten.Bool.Tensor") ||
      !mlirBlockEqual(mlirOperationGetBlock(op), self->body) ||
      !holdsDynamicOps(self->torch, op))
    return specializeRegions(self, op, 0);
  PartArray array = {0};
  return evaluate(self, op, partOperand(test, 0), &array)
             ? takeBranch(op, array.count && partArrayAt(&array, 0) != 0)
             : PartFailed;
}

static PartOutcome specializeLoop(Specializer *self, MlirOperation op) {
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i) {
    MlirType type = mlirValueGetType(partOperand(op, i + 2));
    mlirValueSetType(partResult(op, i), type);
    mlirValueSetType(mlirBlockGetArgument(partFirstBlock(op), i + 1), type);
  }
  return specializeRegions(self, op, 1);
}

static PartOutcome specializeOp(MlirOperation op, void *userData) {
  Specializer *self = userData;
  PartTorch *torch = self->torch;
  if (partOpRole(torch, op) == PartRoleConversion &&
      partHasDynamicResult(torch, op))
    return partInferResults(torch, op);
  if (!partOpInfo(torch, op)->isTorch)
    return specializeBuiltin(torch, op);
  if (partOpIs(op, "torch.prim.If"))
    return specializeIf(self, op);
  if (partOpIs(op, "torch.prim.Loop"))
    return specializeLoop(self, op);
  if (partOpIs(op, "torch.tensor_static_info_cast"))
    return partReplaceOp(op, partOperand(op, 0));
  // Standard output is for the results, so nothing is printed.
  if (partOpIsOneOf(torch, op, "aten._print.default"))
    return partReplaceOp(op, (MlirValue){0});
  if (partEquals(partConstantString(partOperand(op, 1)),
                 "torch.ops.aten._print.default") &&
      mlirOperationGetNumResults(op) == 2 &&
      !mlirValueGetFirstUse(partResult(op, 1)).ptr)
    return partReplaceOp(op, partOperand(op, 0));
  if (partOpIs(op, "torch.bind_symbolic_shape"))
    return partCheckSymbols(torch, op, &self->symbols)
               ? partReplaceOp(op, (MlirValue){0})
               : PartFailed;
  if (!mlirOperationGetNumResults(op) &&
      partOpIsOneOf(torch, op,
                    "aten._assert_scalar.default runtime.assert.default "
                    "aten.sym_constrain_range.default "
                    "aten.sym_constrain_range_for_size.default"))
    return checkAssertion(self, op);
  if (mlirOperationGetNumResults(op) == 1 &&
      partIsTensor(partTypeOf(torch, partOperand(op, 0)))) {
    if (partReadsScalar(torch, op))
      return readScalar(self, op);
    if (partOpIsOneOf(torch, op, "aten.nonzero.default"))
      return foldNonzero(self, op);
    if (partOpIsOneOf(torch, op, "aten.masked_select.default"))
      return rewriteMaskedSelect(self, op);
    if (partOpIsOneOf(torch, op, "aten.index.Tensor aten.index_put.default") &&
        !replaceMasks(self, op))
      return PartFailed;
  }
  PartOutcome outcome = partInferResults(torch, op);
  return outcome == PartFailed ? failToInfer(torch, op) : outcome;
}

// NOLINTEND(misc-no-recursion)

bool partSpecialize(PartTorch *torch, MlirOperation function,
                    PartEvaluator evaluator) {
  Specializer self = {
      .torch = torch, .body = partFirstBlock(function), .evaluator = evaluator};
  return partWalkBlock(torch, self.body, specializeOp, &self);
}

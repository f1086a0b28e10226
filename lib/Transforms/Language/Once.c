// A speech decoder gets the same encoded audio at every step. Its runner shares
// no memory between methods, so the decoder itself keeps what it derives.
#include "Import/Graph/Buffers.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Erase.h"
#include "Transforms/Language/Steps.h"

typedef enum Origin { Varying, Fixed, OfInput } Origin;

static Origin originOf(PartTorch *torch, MlirOperation op,
                       const PartPointerMap *origins) {
  Origin origin = Fixed;
  if (!partResult(op, 0).ptr || mlirOperationGetNumRegions(op) ||
      partOpEffect(torch, op) != PartEffectNone ||
      partOpIs(op, "torch.symbolic_int"))
    return Varying;
  for (intptr_t i = 0; origin && partOperand(op, i).ptr; ++i) {
    Origin own =
        (Origin)partPointerMapGet(origins, partOperand(op, i).ptr).index;
    origin = own == Fixed ? origin : own;
  }
  return origin;
}

static bool hasVaryingReader(MlirValue value, const PartPointerMap *origins) {
  PART_FOR_USES (use, value)
    if (!partPointerMapGet(origins,
                           partResult(mlirOpOperandGetOwner(use), 0).ptr)
             .index)
      return true;
  return false;
}

// Lists the ops that do not vary between steps, and those of their results that
// must be kept. Returns false if one of these could not be a buffer.
static bool findKept(PartTorch *torch, MlirBlock body, MlirValue input,
                     PartOps *ops, PartValues *kept) {
  PartPointerMap origins = {0};
  partPointerMapAt(&torch->arena, &origins, input.ptr)->index = OfInput;
  PART_FOR_OPS (op, body) {
    Origin origin = originOf(torch, op, &origins);
    for (intptr_t i = 0; origin && partResult(op, i).ptr; ++i)
      partPointerMapAt(&torch->arena, &origins, partResult(op, i).ptr)->index =
          origin;
    if (origin)
      PART_PUSH(&torch->arena, ops, op);
  }
  for (size_t i = 0; i < ops->count; ++i)
    for (intptr_t k = 0; partResult(ops->items[i], k).ptr; ++k) {
      MlirValue value = partResult(ops->items[i], k);
      if (partPointerMapGet(&origins, value.ptr).index != OfInput ||
          !hasVaryingReader(value, &origins))
        continue;
      if (!partIsFloatTensor(torch, value) ||
          partTypeOf(torch, value)->elements < 1)
        return false;
      PART_PUSH(&torch->arena, kept, value);
    }
  return kept->count;
}

static PartMutable addBuffer(PartBuilder *b, MlirValue like, size_t number) {
  PartTorch *torch = b->torch;
  const PartType *type = partTypeOf(torch, like);
  PartInts shape = partShapeOf(type);
  const PartDtypeInfo *dtype = partDtypeInfo(type->dtype);
  MlirOperation zeros =
      partBuildRaw(b, "torch.vtensor.literal", 0, NULL, 1, &type->type, 0);
  partSetAttribute(zeros, "value",
                   mlirDenseElementsAttrRawBufferGet(
                       partBuiltinTensorType(
                           &shape, partTypeFromText(torch, dtype->mlirName)),
                       dtype->bytes, &(int64_t){0}));
  return partLiteralToMutable(
      torch, b->block, zeros,
      partRef(partFormat(&torch->arena, "encoded_%zu", number)));
}

static void yield(PartBuilder b, MlirBlock block, const PartValues *values) {
  b.block = block;
  b.before = (MlirOperation){0};
  partBuildRaw(&b, "torch.prim.If.yield", values->count, values->items, 0, NULL,
               0);
}

// Copies `ops` into `block`, and gives the copies of `kept`.
static PartValues copyInto(PartArena *arena, MlirBlock block,
                           const PartOps *ops, const PartValues *kept) {
  PartPointerMap copies = {0};
  for (size_t i = 0; i < ops->count; ++i) {
    MlirOperation op = ops->items[i], copy = mlirOperationClone(op);
    mlirBlockAppendOwnedOperation(block, copy);
    for (intptr_t k = 0; partOperand(op, k).ptr; ++k) {
      MlirValue own = {
          partPointerMapGet(&copies, partOperand(op, k).ptr).constant};
      if (own.ptr)
        mlirOperationSetOperand(copy, k, own);
    }
    for (intptr_t k = 0; partResult(op, k).ptr; ++k)
      partPointerMapAt(arena, &copies, partResult(op, k).ptr)->constant =
          partResult(copy, k).ptr;
  }
  PartValues results = {0};
  for (size_t i = 0; i < kept->count; ++i)
    PART_PUSH(
        arena, &results,
        (MlirValue){partPointerMapGet(&copies, kept->items[i].ptr).constant});
  return results;
}

void partComputeOnce(PartTorch *torch, MlirOperation function, MlirValue input,
                     MlirValue positions) {
  PartArena *arena = &torch->arena;
  MlirBlock body = partFirstBlock(function);
  PartOps ops = {0};
  PartValues kept = {0}, buffers = {0}, contents = {0};
  PartTypes types = {0};
  if (!findKept(torch, body, input, &ops, &kept))
    return;
  PartAttributes arguments = partArgumentAttributes(arena, function);
  PartBuilder b = partBuilderBefore(torch, mlirBlockGetFirstOperation(body));
  b.location = mlirValueGetLocation(input);
  for (size_t i = 0; i < kept.count; ++i) {
    PartMutable buffer = addBuffer(&b, kept.items[i], i);
    PART_PUSH(arena, &arguments, buffer.attributes);
    PART_PUSH(arena, &buffers, buffer.argument);
    PART_PUSH(arena, &contents, buffer.contents);
    PART_PUSH(arena, &types, mlirValueGetType(buffer.contents));
  }
  MlirValue first = PART_BUILD(
      &b, "aten.select.int", partTensorType(torch, 0, NULL, PartInt64),
      positions, partBuildInt(&b, 0), partBuildInt(&b, 0));
  first = PART_BUILD(&b, "aten.item.default",
                     partTypeFromText(torch, "!torch.int"), first);
  MlirValue isLater =
      PART_BUILD(&b, "aten.gt.int", partTypeFromText(torch, "!torch.bool"),
                 first, partBuildInt(&b, 0));
  MlirOperation choice = partBuildRaw(&b, "torch.prim.If", 1, &isLater,
                                      types.count, types.items, 2);
  for (intptr_t i = 0; i < 2; ++i)
    mlirRegionAppendOwnedBlock(mlirOperationGetRegion(choice, i),
                               mlirBlockCreate(0, NULL, NULL));
  // A program leaves a state where it lies only if the first branch yields it.
  MlirBlock later = partFirstBlock(choice), start = partNextBlock(later);
  yield(b, later, &contents);
  contents = copyInto(arena, start, &ops, &kept);
  yield(b, start, &contents);
  b.before = mlirBlockGetTerminator(body);
  for (size_t i = 0; i < kept.count; ++i) {
    MlirValue value = partResult(choice, (intptr_t)i);
    mlirValueReplaceAllUsesOfWith(kept.items[i], value);
    partBuildRaw(&b, "torch.overwrite.tensor.contents",
                 PART_VALUES(value, buffers.items[i]), 0, NULL, 0);
  }
  partEraseDeadOps(torch, function, NULL, NULL);
  partFunctionUpdateType(arena, function);
  partSetArgumentAttributes(function, &arguments);
}

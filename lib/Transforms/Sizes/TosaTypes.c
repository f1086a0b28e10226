#include "Transforms/Sizes/TosaTypes.h"

#include "Bridge/Bridge.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Erase.h"

void partResizeArgument(PartTorch *torch, MlirValue argument,
                        const PartInts *shape) {
  MlirType old = mlirValueGetType(argument);
  mlirValueSetType(argument, partBuiltinTensorType(
                                 shape, mlirShapedTypeGetElementType(old)));
  for (MlirOpOperand use = mlirValueGetFirstUse(argument), next; use.ptr;
       use = next) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    next = mlirOpOperandGetNextUse(use);
    if (partStartsWith(partOpName(user), "tosa.") ||
        partStartsWith(partOpName(user), "torch_c."))
      continue;
    PartBuilder builder = partBuilderBefore(torch, user);
    mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(use),
                            partResult(partBuildRaw(&builder, "tensor.cast", 1,
                                                    &argument, 1, &old, 0),
                                       0));
  }
}

bool partInferTosaSizes(PartTorch *torch, MlirOperation function) {
  if (!partTosaInferShapes(function))
    return false;
  partStateTosaShapes(torch, function);
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(function));
  for (intptr_t i = 0; partOpIs(end, "func.return") && partOperand(end, i).ptr;
       ++i) {
    MlirOperation cast = partDefiningOp(partOperand(end, i));
    if (!partOpIs(cast, "tensor.cast") ||
        partTypeOf(torch, partOperand(cast, 0))->elements == PartDynamic)
      continue;
    mlirOperationSetOperand(end, i, partOperand(cast, 0));
    if (partIsUnused(cast))
      mlirOperationDestroy(cast);
  }
  return true;
}

void partStateTosaShapes(PartTorch *torch, MlirOperation root) {
  PartOps old = {0};
  PART_FOR_NESTED_OPS (op, root) {
    intptr_t place =
        partOpIs(op, "tosa.reshape") + (2 * partOpIs(op, "tosa.slice"));
    if (!place || partTypeOf(torch, partResult(op, 0))->elements == PartDynamic)
      continue;
    PartInts given = partTosaReadShape(partOperand(op, place));
    PartInts shape = partShapeOf(partTypeOf(torch, partResult(op, 0)));
    if (!given.count || given.count != shape.count ||
        partSameShape(&given, &shape))
      continue;
    MlirOperation source = partDefiningOp(partOperand(op, place));
    MlirOperation copy = mlirOperationClone(source);
    partSetAttribute(copy, "values",
                     mlirDenseElementsAttrRawBufferGet(
                         mlirAttributeGetType(partGetAttribute(copy, "values")),
                         shape.count * sizeof(int64_t), shape.items));
    mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, copy);
    mlirOperationSetOperand(op, place, partResult(copy, 0));
    if (partIsUnused(source))
      PART_PUSH(&torch->arena, &old, source);
  }
  partEraseUnused(&old, NULL, NULL);
}

// An op says for itself whether its integers have a sign.
static void strip(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  if (!mlirTypeIsATensor(type->type) || !type->width ||
      mlirTypeIsAInteger(mlirShapedTypeGetElementType(type->type)))
    return;
  MlirStringRef name = partStorageType(&torch->arena, type->type);
  partConsume(&name, "u");
  MlirType element = partTypeFromText(torch, name.data);
  PartInts shape = partShapeOf(type);
  mlirValueSetType(value, type->rank < 0
                              ? mlirUnrankedTensorTypeGet(element)
                              : partBuiltinTensorType(&shape, element));
}

static bool stripAll(MlirOperation module, const PartOptions *options) {
  (void)options;
  PartTorch torch = partTorchCreate(module);
  PartOps functions = {0};
  PART_FOR_NESTED_OPS (op, module) {
    for (intptr_t i = 0; partResult(op, i).ptr; ++i)
      strip(&torch, partResult(op, i));
    PART_FOR_BLOCKS (block, op)
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
        strip(&torch, mlirBlockGetArgument(block, i));
    if (partIsDefinition(op))
      PART_PUSH(&torch.arena, &functions, op);
    MlirAttribute values = partOpIs(op, "tosa.const")
                               ? partGetAttribute(op, "values")
                               : (MlirAttribute){0};
    if (values.ptr && mlirAttributeIsADenseIntElements(values))
      partSetAttribute(
          op, "values",
          partBridgeBitcast(values, mlirValueGetType(partResult(op, 0))));
  }
  for (size_t i = 0; i < functions.count; ++i)
    partFunctionUpdateType(&torch.arena, functions.items[i]);
  partTorchDestroy(&torch);
  return true;
}

const PartPassSpec partStripQuantizedPass = {
    "strip-quantized-types",
    "Replace each quantized type by the integer that stores it, as TOSA wants",
    .run = stripAll};

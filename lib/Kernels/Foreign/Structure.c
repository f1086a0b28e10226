// TOSA's control flow and variables, as torch's.
#include "Attributes/Attributes.h"
#include "Kernels/Foreign/Foreign.h"
#include "Torch/Semantics/Elements.h"

static MlirType torchTypeOf(PartTorch *torch, MlirType builtin) {
  const PartType *type = partTypeInfo(torch, builtin);
  return partTensorType(torch, type->rank, type->sizes, type->dtype);
}

static MlirValue convert(PartBuilder *builder, const char *name,
                         MlirValue value, MlirType type) {
  return partResult(partBuildRaw(builder, name, 1, &value, 1, &type, 0), 0);
}

static MlirValue toTorch(PartBuilder *builder, MlirValue value) {
  return convert(builder, "torch_c.from_builtin_tensor", value,
                 torchTypeOf(builder->torch, mlirValueGetType(value)));
}

static MlirValue truthOf(PartBuilder *builder, MlirValue tensor) {
  return convert(builder, "torch.aten.Bool.Tensor", toTorch(builder, tensor),
                 partTypeFromText(builder->torch, "!torch.bool"));
}

static PartValues operandsFrom(PartTorch *torch, MlirOperation op,
                               intptr_t first) {
  PartValues values = {0};
  for (intptr_t i = first; partOperand(op, i).ptr; ++i)
    PART_PUSH(&torch->arena, &values, partOperand(op, i));
  return values;
}

// Moves a region's ops to `builder`, and returns what they yield.
static PartValues splice(PartBuilder *builder, MlirOperation op,
                         intptr_t region, const PartValues *arguments) {
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(block, i),
                                  arguments->items[i]);
  MlirOperation inner;
  while (mlirOperationGetNextInBlock(inner = mlirBlockGetFirstOperation(block))
             .ptr) {
    mlirOperationRemoveFromParent(inner);
    partBuilderInsert(builder, inner);
  }
  return operandsFrom(builder->torch, inner, 0);
}

// Gives a loop's condition on `values`, and then those.
static void addTested(PartBuilder *builder, MlirOperation loop,
                      const PartValues *values, PartValues *out) {
  MlirOperation copy = mlirOperationClone(loop);
  PartValues tested = splice(builder, copy, 0, values);
  // The verifier has seen to it that there is one.
  if (tested.count)
    PART_PUSH(&builder->torch->arena, out, truthOf(builder, tested.items[0]));
  mlirOperationDestroy(copy);
  for (size_t i = 0; i < values->count; ++i)
    PART_PUSH(&builder->torch->arena, out, values->items[i]);
}

static bool hasSimpleRegions(PartTorch *torch, MlirOperation op) {
  int blocks = 0;
  PART_FOR_BLOCKS (block, op)
    blocks += partOpIs(mlirBlockGetTerminator(block), "tosa.yield") ? 1 : 3;
  MlirValue condition =
      partOpIs(op, "tosa.cond_if") || blocks != 2
          ? partOperand(op, 0)
          : partOperand(mlirBlockGetTerminator(partFirstBlock(op)), 0);
  return blocks == 2 && partTypeOf(torch, condition)->elements == 1;
}

bool partReplaceTosaRegions(PartTorch *torch, MlirOperation op) {
  bool loops = partOpIs(op, "tosa.while_loop");
  if ((!loops && !partOpIs(op, "tosa.cond_if")) || !hasSimpleRegions(torch, op))
    return false;
  PartBuilder builder = partBuilderBefore(torch, op);
  PartValues inputs = operandsFrom(torch, op, !loops), operands = {0};
  PartTypes types = {0};
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_PUSH(&torch->arena, &types, mlirValueGetType(partResult(op, i)));
  PART_PUSH(&torch->arena, &operands,
            loops ? partBuildInt(&builder, INT64_MAX)
                  : truthOf(&builder, partOperand(op, 0)));
  if (loops)
    addTested(&builder, op, &inputs, &operands);
  MlirOperation built = partBuildRaw(
      &builder, loops ? "torch.prim.Loop" : "torch.prim.If", operands.count,
      operands.items, types.count, types.items, loops ? 1 : 2);
  for (intptr_t region = loops; region < 2; ++region) {
    PartBuilder inner = {torch, mlirBlockCreate(0, NULL, NULL),
                         .location = builder.location};
    mlirRegionAppendOwnedBlock(mlirOperationGetRegion(built, region - loops),
                               inner.block);
    if (loops)
      mlirBlockAddArgument(inner.block, mlirValueGetType(operands.items[0]),
                           inner.location);
    for (size_t i = 0; loops && i < inputs.count; ++i)
      inputs.items[i] =
          mlirBlockAddArgument(inner.block, types.items[i], inner.location);
    PartValues yielded = splice(&inner, op, region, &inputs), tested = {0};
    if (loops)
      addTested(&inner, op, &yielded, &tested);
    yielded = loops ? tested : yielded;
    partBuildRaw(&inner,
                 loops ? "torch.prim.Loop.condition" : "torch.prim.If.yield",
                 yielded.count, yielded.items, 0, NULL, 0);
  }
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    mlirValueReplaceAllUsesOfWith(partResult(op, i), partResult(built, i));
  mlirOperationDestroy(op);
  return true;
}

// A variable with no first value starts as zeros.
static MlirValue addBuffer(PartTorch *torch, MlirOperation function,
                           MlirOperation variable, MlirType type) {
  PartAttributes attributes = partArgumentAttributes(&torch->arena, function);
  MlirAttribute first = partGetAttribute(variable, "initial_value");
  if (!first.ptr) {
    static const int64_t Zero = 0;
    first = mlirDenseElementsAttrRawBufferGet(
        type, partElementBytes(partTypeInfo(torch, type)), &Zero);
  }
  MlirNamedAttribute named[] = {
      partNamed(PART_ATTR_BUFFER, partGetAttribute(variable, "sym_name")),
      partNamed(PART_ATTR_INITIAL, first)};
  PART_PUSH(&torch->arena, &attributes,
            mlirDictionaryAttrGet(torch->context, PART_COUNT(named), named));
  const char *text = partTypeText(&torch->arena, torchTypeOf(torch, type));
  MlirValue argument = mlirBlockAddArgument(
      partFirstBlock(function),
      partTypeFromText(torch, partFormat(&torch->arena, "!torch.%s",
                                         strstr(text, "tensor"))),
      mlirOperationGetLocation(variable));
  partFunctionUpdateType(&torch->arena, function);
  partSetArgumentAttributes(function, &attributes);
  return argument;
}

void partPassTosaVariables(PartTorch *torch, MlirOperation function) {
  PartOps accesses = {0};
  PartStringMap variables = {0}, buffers = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partStartsWith(partOpName(op), "tosa.variable_"))
      PART_PUSH(&torch->arena, &accesses, op);
  if (accesses.count)
    PART_FOR_OPS (op, mlirOperationGetBlock(function))
      if (partOpIs(op, "tosa.variable"))
        partStringMapAt(&torch->arena, &variables, partSymbolName(op))
            ->pointer = op.ptr;
  for (size_t i = 0; i < accesses.count; ++i) {
    MlirOperation op = accesses.items[i];
    MlirStringRef name = partStringValue(partGetAttribute(op, "name"));
    MlirOperation variable = {partStringMapGet(&variables, name).pointer};
    MlirValue written = partOperand(op, 0), read = partResult(op, 0);
    const PartType *type = partTypeOf(torch, read.ptr ? read : written);
    if (!variable.ptr || type->elements == PartDynamic ||
        !partHasArithmetic(type->dtype))
      continue;
    PartMapValue *known = partStringMapAt(&torch->arena, &buffers, name);
    if (!known->constant)
      known->constant = addBuffer(torch, function, variable, type->type).ptr;
    PartBuilder builder = partBuilderBefore(torch, op);
    MlirValue buffer = {known->constant};
    if (read.ptr)
      mlirValueReplaceAllUsesOfWith(
          read, convert(&builder, "torch_c.to_builtin_tensor",
                        convert(&builder, "torch.copy.to_vtensor", buffer,
                                torchTypeOf(torch, type->type)),
                        type->type));
    else
      partBuildRaw(&builder, "torch.overwrite.tensor.contents",
                   PART_VALUES(toTorch(&builder, written), buffer), 0, NULL, 0);
    mlirOperationDestroy(op);
  }
}

#include "Attributes/Attributes.h"

bool partCompileSpec(MlirAttribute specs, intptr_t index,
                     PartCompileSpec *out) {
  if (!specs.ptr || !mlirAttributeIsAArray(specs) ||
      index >= mlirArrayAttrGetNumElements(specs))
    return false;
  MlirAttribute pair = mlirArrayAttrGetElement(specs, index);
  *out = (PartCompileSpec){0};
  if (mlirAttributeIsAArray(pair) && mlirArrayAttrGetNumElements(pair) == 2)
    *out = (PartCompileSpec){partStringValue(mlirArrayAttrGetElement(pair, 0)),
                             partStringValue(mlirArrayAttrGetElement(pair, 1))};
  return true;
}

MlirAttribute partAppendCompileSpec(PartArena *arena, MlirAttribute specs,
                                    MlirStringRef key, MlirStringRef value) {
  MlirContext context = mlirAttributeGetContext(specs);
  intptr_t count = mlirArrayAttrGetNumElements(specs);
  MlirAttribute *pairs = PART_NEW(arena, MlirAttribute, (size_t)count + 1);
  for (intptr_t i = 0; i < count; ++i)
    pairs[i] = mlirArrayAttrGetElement(specs, i);
  MlirAttribute pair[] = {mlirStringAttrGet(context, key),
                          mlirStringAttrGet(context, value)};
  pairs[count] = mlirArrayAttrGet(context, PART_COUNT(pair), pair);
  return mlirArrayAttrGet(context, count + 1, pairs);
}

MlirStringRef partCompileSpecOf(MlirOperation function, const char *keys) {
  MlirAttribute specs = partGetAttribute(function, PART_ATTR_COMPILE_SPECS);
  PartCompileSpec spec;
  for (intptr_t i = 0; partCompileSpec(specs, i, &spec); ++i)
    if (spec.key.data && partIsOneOf(spec.key, keys))
      return spec.value.data ? spec.value : partRef("");
  return (MlirStringRef){0};
}

MlirStringRef partTosaSpecTextOf(MlirOperation function) {
  MlirStringRef text = partCompileSpecOf(function, "tosa_spec tosa_version");
  return text.data ? text : partRef(PART_DEFAULT_TOSA_SPEC);
}

MlirLocation partPartitionLocation(MlirOperation function) {
  PART_FOR_NESTED_OPS (op, function)
    if (mlirOperationGetNumOperands(op) &&
        mlirLocationIsAName(mlirOperationGetLocation(op)))
      return mlirOperationGetLocation(op);
  return mlirOperationGetLocation(function);
}

bool partIsChannelsLast(PartTorch *torch, MlirValue value) {
  if (!mlirValueIsABlockArgument(value))
    return false;
  MlirBlock block = partDefiningBlock(value);
  MlirOperation function = mlirBlockGetParentOperation(block);
  int rank = partTypeOf(torch, value)->rank;
  return (rank == 4 || rank == 5) && partOpIs(function, "func.func") &&
         block.ptr == partFirstBlock(function).ptr &&
         partArgumentAttribute(function, mlirBlockArgumentGetArgNumber(value),
                               PART_ATTR_CHANNELS_LAST)
             .ptr;
}

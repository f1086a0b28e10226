#include "Import/Graph/Buffers.h"

#include "Attributes/Attributes.h"
#include "Torch/Dialect/Dialect.h"

// `old` had the type `type`, and may be `argument` itself.
static MlirValue readInPlaceOf(PartTorch *torch, MlirValue argument,
                               MlirValue old, MlirType type) {
  MlirBlock body = mlirBlockArgumentGetOwner(argument);
  PartBuilder start = {torch, body, mlirBlockGetFirstOperation(body),
                       .location = mlirValueGetLocation(old)};
  MlirOperation read =
      partBuildRaw(&start, "torch.copy.to_vtensor", 1, &argument, 1, &type, 0);
  mlirValueReplaceAllUsesExcept(old, partResult(read, 0), 1, &read);
  return partResult(read, 0);
}

PartMutable partInputToMutable(PartTorch *torch, MlirValue input) {
  MlirType type = mlirValueGetType(input);
  mlirBlockArgumentSetType(input, partOtherTensorKind(type));
  return (PartMutable){input, readInPlaceOf(torch, input, input, type),
                       .attributes = {0}};
}

PartMutable partLiteralToMutable(PartTorch *torch, MlirBlock body,
                                 MlirOperation literal, MlirStringRef name) {
  MlirValue old = partResult(literal, 0);
  MlirType type = mlirValueGetType(old);
  MlirValue argument = mlirBlockAddArgument(body, partOtherTensorKind(type),
                                            mlirValueGetLocation(old));
  MlirNamedAttribute entries[] = {
      partNamed(PART_ATTR_BUFFER, mlirStringAttrGet(torch->context, name)),
      partNamed(PART_ATTR_INITIAL, partGetAttribute(literal, "value"))};
  PartMutable buffer = {
      argument, readInPlaceOf(torch, argument, old, type),
      mlirDictionaryAttrGet(torch->context, PART_COUNT(entries), entries)};
  mlirOperationDestroy(literal);
  return buffer;
}

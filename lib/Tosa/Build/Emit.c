// The one place where ops are created.
#include "Tosa/Build/Emit.h"

#include <stdlib.h>

MlirOperation partTosaCreate(PartLowering *l, MlirOperationState *state) {
  if (PART_FAILED(l)) {
    for (intptr_t i = 0; i < state->nRegions; ++i)
      mlirRegionDestroy(state->regions[i]);
    free(state->results);
    free(state->operands);
    free(state->regions);
    free(state->attributes);
    return (MlirOperation){0};
  }
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockAppendOwnedOperation(l->scope.block, op);
  if (partTosaCheck(l, op))
    return op;
  mlirOperationDestroy(op);
  return (MlirOperation){0};
}

PartTensor *partTosaEmit(PartLowering *l, PartDtype dtype, PartInts shape,
                         const PartTosaOp *op) {
  if (PART_FAILED(l))
    return partTosaPlaceholder(l);
  MlirOperationState state =
      mlirOperationStateGet(partRef(op->name), l->location);
  intptr_t count = 0;
  while (count < PartTosaMaxOperands && op->operands[count].ptr)
    ++count;
  if (count)
    mlirOperationStateAddOperands(&state, count, op->operands);
  for (int i = 0; i < PartTosaMaxAttributes && op->attributes[i].name; ++i) {
    MlirNamedAttribute named =
        partNamed(op->attributes[i].name, op->attributes[i].value);
    mlirOperationStateAddAttributes(&state, 1, &named);
  }
  MlirType type = partTosaType(l, dtype, shape.count, shape.items);
  mlirOperationStateAddResults(&state, 1, &type);
  MlirOperation built = partTosaCreate(l, &state);
  if (!built.ptr)
    return partTosaPlaceholder(l);
  PartTensor *result = partTosaNewTensor(l, dtype, shape.count, shape.items);
  result->value = mlirOperationGetResult(built, 0);
  return result;
}

MlirAttribute partTosaI32(PartLowering *l, int64_t value) {
  return mlirIntegerAttrGet(partTosaElementType(l, PartInt32), value);
}

MlirAttribute partTosaArray(PartLowering *l, PartInts values) {
  return mlirDenseI64ArrayGet(l->torch->context, values.count, values.items);
}

MlirAttribute partTosaAttribute(PartLowering *l, const char *text) {
  return mlirAttributeParseGet(l->torch->context, partRef(text));
}

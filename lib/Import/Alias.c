#include "Import/Importer.h"

static MlirValue buildLiteral(PartScope *scope, PartSlot *slot) {
  MlirAttribute contents =
      partWeightLoad(scope->importer, slot->weight, slot->meta);
  if (!contents.ptr)
    return (MlirValue){0};
  PartBuilder builder = *scope->builder;
  builder.location = mlirLocationNameGet(builder.torch->context,
                                         slot->weight->name, (MlirLocation){0});
  MlirOperation op = partBuildRaw(&builder, "torch.vtensor.literal", 0, NULL, 1,
                                  &slot->type, 0);
  partSetAttribute(op, "value", contents);
  return partResult(op, 0);
}

MlirValue partSlotRead(PartScope *scope, PartSlot *slot) {
  if (slot && !slot->value.ptr && slot->weight)
    slot->first = slot->value = buildLiteral(scope, slot);
  return slot ? slot->value : (MlirValue){0};
}

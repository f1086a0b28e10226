#include "Rewrite/Pieces/Arguments.h"

static PartExtent extentFrom(PartRewrite *r, MlirValue value) {
  int64_t known = 0;
  if (partConstantInt(value, &known))
    return partKnown(
        partRewriteNeeds(r, known >= -INT32_MAX && known <= INT32_MAX) ? known
                                                                       : 0);
  if (!partRewriteNeeds(r, partTypeOf(r->torch, value)->kind == PartTypeInt))
    return partKnown(1);
  return (PartExtent){.value = value};
}

PartExtent partGivenExtent(PartRewrite *r, const char *name) {
  return extentFrom(r, partGiven(&r->call, name));
}

PartExtents partGivenExtents(PartRewrite *r, const char *name) {
  PartExtents shape = {0};
  MlirOperation list = partListOp(partGiven(&r->call, name));
  if (partRewriteNeeds(r, list.ptr))
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(list); ++i)
      partExtentsAppend(r, &shape, extentFrom(r, partOperand(list, i)));
  return shape;
}

PartValues partGivenList(PartRewrite *r, const char *name) {
  PartValues items = {0};
  MlirOperation list = partListOp(partGiven(&r->call, name));
  intptr_t count = list.ptr ? mlirOperationGetNumOperands(list) : 0;
  for (intptr_t i = 0; i < count; ++i)
    PART_PUSH(&r->torch->arena, &items, partOperand(list, i));
  if (!partRewriteNeeds(r, count > 0))
    PART_PUSH(&r->torch->arena, &items, (MlirValue){0});
  return items;
}

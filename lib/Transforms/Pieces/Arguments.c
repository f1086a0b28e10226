#include "Transforms/Pieces/Arguments.h"

MlirValue partGiven(PartRewrite *r, const char *name) {
  MlirValue value = partArgument(r->torch, r->op, name);
  return partIsNone(value) ? (MlirValue){0} : value;
}

static int64_t small(PartRewrite *r, int64_t value) {
  return partRewriteNeeds(r, value >= -INT32_MAX && value <= INT32_MAX) ? value
                                                                        : 0;
}

int64_t partGivenInt(PartRewrite *r, const char *name) {
  int64_t value = 0;
  partRewriteNeeds(r, partConstantInt(partGiven(r, name), &value));
  return small(r, value);
}

double partGivenNumber(PartRewrite *r, const char *name, double fallback) {
  MlirValue value = partGiven(r, name);
  partRewriteNeeds(r, !value.ptr || partConstantNumber(value, &fallback));
  return fallback;
}

bool partGivenFlag(PartRewrite *r, const char *name) {
  return partGivenNumber(r, name, 0) != 0;
}

bool partGivenIs(PartRewrite *r, const char *name, double number) {
  double given = 0;
  return partConstantNumber(partGiven(r, name), &given) && given == number;
}

PartInts partGivenInts(PartRewrite *r, const char *name) {
  PartInts values = {0};
  partRewriteNeeds(r, partConstantInts(partGiven(r, name), &values));
  for (int i = 0; i < values.count; ++i)
    values.items[i] = small(r, values.items[i]);
  return values;
}

PartInts partGivenIntsFor(PartRewrite *r, const char *name, int count) {
  PartInts values = partGivenInts(r, name);
  if (partRewriteNeeds(r, values.count == 1 || values.count == count))
    for (; values.count < count; ++values.count)
      values.items[values.count] = values.items[0];
  return values;
}

int partGivenDim(PartRewrite *r, const char *name, int rank) {
  return partRewriteDim(r, partGivenInt(r, name), rank);
}

PartDims partGivenDims(PartRewrite *r, const char *name, int rank) {
  MlirValue given = partGiven(r, name);
  PartDims all = partDimRange(0, rank), dims = 0;
  if (!given.ptr)
    return all;
  if (!partListOp(given).ptr)
    return partDimBit(partGivenDim(r, name, rank)) & all;
  PartInts list = partGivenInts(r, name);
  for (int i = 0; i < list.count; ++i)
    dims |= partDimBit(partRewriteDim(r, list.items[i], rank));
  return list.count ? dims & all : all;
}

static PartExtent extentFrom(PartRewrite *r, MlirValue value) {
  int64_t known = 0;
  if (partConstantInt(value, &known))
    return partKnown(small(r, known));
  if (!partRewriteNeeds(r, partTypeOf(r->torch, value)->kind == PartTypeInt))
    return partKnown(1);
  return (PartExtent){.value = value};
}

PartExtent partGivenExtent(PartRewrite *r, const char *name) {
  return extentFrom(r, partGiven(r, name));
}

PartExtents partGivenExtents(PartRewrite *r, const char *name) {
  PartExtents shape = {0};
  MlirOperation list = partListOp(partGiven(r, name));
  if (partRewriteNeeds(r, list.ptr))
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(list); ++i)
      partExtentsAppend(r, &shape, extentFrom(r, partOperand(list, i)));
  return shape;
}

PartValues partGivenList(PartRewrite *r, const char *name) {
  PartValues items = {0};
  MlirOperation list = partListOp(partGiven(r, name));
  intptr_t count = list.ptr ? mlirOperationGetNumOperands(list) : 0;
  for (intptr_t i = 0; i < count; ++i)
    PART_PUSH(&r->torch->arena, &items, partOperand(list, i));
  if (!partRewriteNeeds(r, count > 0))
    PART_PUSH(&r->torch->arena, &items, (MlirValue){0});
  return items;
}

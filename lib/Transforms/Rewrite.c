// A rule's arguments, and the pieces that need no inference.
#include "Transforms/Rewrite.h"

// An unrolled recurrent layer of 10,000 steps stays well below this.
enum { MaxPieces = 1 << 20, MaxArguments = 32 };

void partRewriteGive(PartRewrite *r, intptr_t index, MlirValue value) {
  if (index < mlirOperationGetNumResults(r->op))
    r->replacements[index] = value;
}

const PartType *partRewriteTensor(PartRewrite *r, MlirValue value) {
  static const PartType Scalar = {
      .kind = PartTypeTensor, .dtype = PartFloat32, .elements = 1};
  const PartType *type = partTypeOf(r->torch, value);
  bool isKnown = partIsTensor(type) && type->rank != PartUnknownRank &&
                 partDtypeInfo(type->dtype)->kind != PartKindNone;
  return partRewriteNeeds(r, isKnown) ? type : &Scalar;
}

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

static MlirOperation buildOp(PartRewrite *r, const PartSchema *schema,
                             size_t resultCount, const MlirType *types,
                             size_t count, const MlirValue *operands) {
  MlirValue complete[MaxArguments];
  size_t total = 0;
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument argument;
  for (; total < MaxArguments && partSchemaNextArgument(&rest, &argument);
       ++total) {
    MlirValue value = total < count ? operands[total] : (MlirValue){0};
    if (!value.ptr)
      value = partAtenDefault(r, &argument);
    if (!value.ptr && partRewriteNeeds(r, partEndsWith(argument.type, "?")))
      value = partAtenNone(r);
    // torch-mlir has no bool scalars.
    bool truth = false;
    if (partStartsWith(argument.type, "number") &&
        partConstantBool(value, &truth))
      value = partAtenInt(r, truth);
    complete[total] = value;
  }
  return r->hasFailed ? (MlirOperation){0}
                      : partBuildOp(&r->builder, schema->name, total, complete,
                                    resultCount, types);
}

MlirOperation partAtenOp(PartRewrite *r, const char *name, size_t resultCount,
                         const MlirType *types, size_t count,
                         const MlirValue *operands) {
  const PartSchema *schema = partSchemaFind(partRef(name));
  if (!partRewriteNeeds(r, schema && schema->results == resultCount &&
                               ++r->pieceCount <= MaxPieces))
    return (MlirOperation){0};
  MlirType declared[MaxArguments];
  for (size_t i = 0; !types && i < resultCount; ++i)
    declared[i] = mlirValueGetType(partResult(r->op, (intptr_t)i));
  return buildOp(r, schema, resultCount, types ? types : declared, count,
                 operands);
}

MlirValue partAten(PartRewrite *r, const char *name, MlirType type,
                   size_t count, const MlirValue *operands) {
  MlirOperation op = partAtenOp(r, name, 1, &type, count, operands);
  return op.ptr ? partResult(op, 0) : (MlirValue){0};
}

MlirValue partAtenScalarType(PartRewrite *r, PartDtype dtype) {
  return partAtenInt(r, partDtypeInfo(dtype)->scalarType);
}

MlirValue partAtenDims(PartRewrite *r, PartDims dims) {
  PartInts list = {0};
  for (int dim = 0; dim < PartMaxRank; ++dim)
    if (dims & partDimBit(dim))
      list.items[list.count++] = dim;
  return partAtenInts(r, &list);
}

MlirValue partAtenTensors(PartRewrite *r, const PartValues *tensors) {
  return r->hasFailed ? (MlirValue){0}
                      : partBuildList(&r->builder, "vtensor", tensors->count,
                                      tensors->items);
}

MlirValue partRuleIdentity(PartRewrite *r) { return r->self; }

static MlirValue replaceWhole(PartRewrite *r, size_t count,
                              const MlirValue *operands) {
  intptr_t results = mlirOperationGetNumResults(r->op);
  MlirOperation op =
      partAtenOp(r, r->detail, (size_t)results, NULL, count, operands);
  for (intptr_t i = 0; op.ptr && i < results; ++i)
    partRewriteGive(r, i, partResult(op, i));
  return r->replacements[0];
}

MlirValue partRuleSynonym(PartRewrite *r) {
  MlirValue operands[MaxArguments];
  for (intptr_t i = 0; i < MaxArguments; ++i)
    operands[i] = partOperand(r->op, i);
  return replaceWhole(r, MaxArguments, operands);
}

MlirValue partRuleOverload(PartRewrite *r) {
  enum { MaxName = 64 };
  MlirValue operands[MaxArguments];
  size_t count = 0;
  MlirStringRef rest = partRef(partSchemaFind(partRef(r->detail))->arguments);
  PartSchemaArgument argument;
  while (count < MaxArguments && partSchemaNextArgument(&rest, &argument)) {
    char name[MaxName] = {0};
    memcpy(name, argument.name.data, argument.name.length % MaxName);
    operands[count++] = partArgument(r->torch, r->op, name);
  }
  return replaceWhole(r, count, operands);
}

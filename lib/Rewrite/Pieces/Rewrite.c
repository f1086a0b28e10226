#include "Rewrite/Pieces/Rewrite.h"

// An unrolled recurrent layer of 10,000 steps stays well below this.
enum { MaxPieces = 1 << 20 };

void partRewriteGive(PartRewrite *r, intptr_t index, MlirValue value) {
  if (index < mlirOperationGetNumResults(r->op))
    r->replacements[index] = value;
}

MlirValue partRewriteGiveAll(PartRewrite *r, MlirOperation piece) {
  for (intptr_t i = 0; piece.ptr && partResult(piece, i).ptr; ++i)
    partRewriteGive(r, i, partResult(piece, i));
  return r->replacements[0];
}

const PartType *partRewriteTensor(PartRewrite *r, MlirValue value) {
  static const PartType Scalar = {
      .kind = PartTypeTensor, .dtype = PartFloat32, .elements = 1};
  const PartType *type = partTypeOf(r->torch, value);
  bool isKnown = partIsTensor(type) && type->rank != PartUnknownRank &&
                 partDtypeInfo(type->dtype)->kind != PartKindNone;
  return partRewriteNeeds(r, isKnown) ? type : &Scalar;
}

static MlirOperation buildOp(PartRewrite *r, const PartSchema *schema,
                             size_t resultCount, const MlirType *types,
                             size_t count, const MlirValue *operands) {
  MlirValue complete[PartMaxArguments];
  size_t total = 0;
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument argument;
  for (; total < PartMaxArguments && partSchemaNextArgument(&rest, &argument);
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
  return PART_FAILED(r) ? (MlirOperation){0}
                        : partBuildOp(&r->builder, schema->name, total,
                                      complete, resultCount, types);
}

MlirOperation partAtenOp(PartRewrite *r, const char *name, size_t resultCount,
                         const MlirType *types, size_t count,
                         const MlirValue *operands) {
  const PartSchema *schema = partSchemaFind(partRef(name));
  if (!partRewriteNeeds(r, schema && schema->results == resultCount &&
                               ++r->pieceCount <= MaxPieces))
    return (MlirOperation){0};
  MlirType declared[PartMaxArguments];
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
  return PART_FAILED(r) ? (MlirValue){0}
                        : partBuildList(&r->builder, "vtensor", tensors->count,
                                        tensors->items);
}

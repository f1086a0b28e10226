#include "Runner/Guards.h"

#include "Torch/Dialect/Builder.h"

#include <inttypes.h>

// Of arith.cmpi.
enum { NotEqual = 1, UnsignedLess = 6 };

static MlirValue buildConstant(PartBuilder *builder, MlirType type,
                               int64_t value) {
  MlirOperation op =
      partBuildRaw(builder, "arith.constant", 0, NULL, 1, &type, 0);
  partSetAttribute(op, "value", mlirIntegerAttrGet(type, value));
  return partResult(op, 0);
}

static MlirValue buildCompare(PartBuilder *builder, int predicate,
                              MlirValue value, int64_t bound) {
  MlirContext context = builder->torch->context;
  MlirType truth = mlirIntegerTypeGet(context, 1);
  MlirValue other = buildConstant(builder, mlirValueGetType(value), bound);
  MlirOperation op = partBuildRaw(builder, "arith.cmpi",
                                  PART_VALUES(value, other), 1, &truth, 0);
  partSetAttribute(
      op, "predicate",
      mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), predicate));
  return partResult(op, 0);
}

static void buildAssert(PartBuilder *builder, MlirValue holds,
                        const char *message) {
  partSetAttribute(
      partBuildRaw(builder, "cf.assert", 1, &holds, 0, NULL, 0), "msg",
      mlirStringAttrGet(builder->torch->context, partRef(message)));
}

static bool isMadeBy(MlirValue value, const char *names) {
  MlirOperation op = partDefiningOp(value);
  return op.ptr && partIsOneOf(partOpName(op), names);
}

// The indices follow the operand `tensor`.
static void guardIndices(PartBuilder *builder, MlirOperation op,
                         intptr_t tensor) {
  const PartType *type = partTypeOf(builder->torch, partOperand(op, tensor));
  for (int dim = 0; dim < type->rank; ++dim) {
    MlirValue index = partOperand(op, tensor + 1 + dim);
    if (type->sizes[dim] == PartDynamic || !partDefiningOp(index).ptr ||
        isMadeBy(index, "arith.constant linalg.index"))
      continue;
    buildAssert(
        builder, buildCompare(builder, UnsignedLess, index, type->sizes[dim]),
        partFormat(&builder->torch->arena,
                   "an index is out of range for a dimension of size %" PRId64,
                   type->sizes[dim]));
  }
}

static void guardDivision(PartBuilder *builder, MlirOperation op,
                          bool isSigned) {
  MlirValue divisor = partOperand(op, 1);
  MlirType type = mlirValueGetType(divisor);
  if (!mlirTypeIsAInteger(type))
    return;
  buildAssert(builder, buildCompare(builder, NotEqual, divisor, 0),
              "integer division by zero");
  unsigned width = mlirIntegerTypeGetWidth(type);
  if (!isSigned || width > 64)
    return;
  MlirValue notMinusOne = buildCompare(builder, NotEqual, divisor, -1);
  MlirValue notLowest = buildCompare(builder, NotEqual, partOperand(op, 0),
                                     (int64_t)(UINT64_MAX << (width - 1)));
  MlirType truth = mlirValueGetType(notLowest);
  MlirOperation either = partBuildRaw(
      builder, "arith.ori", PART_VALUES(notMinusOne, notLowest), 1, &truth, 0);
  buildAssert(builder, partResult(either, 0), "integer division overflows");
}

static bool hasOnlyComputedOffsets(MlirOperation op) {
  MlirAttribute offsets = partGetAttribute(op, "static_offsets");
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(offsets); ++i)
    if (!mlirShapedTypeIsDynamicStrideOrOffset(
            mlirDenseI64ArrayGetElement(offsets, i)))
      return false;
  return true;
}

void partAddGuards(PartTorch *torch, MlirOperation module) {
  PartOps ops = {0};
  partCollectOps(&torch->arena, module, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    PartBuilder builder = partBuilderBefore(torch, op);
    MlirStringRef name = partOpName(op);
    if (partEquals(name, "tensor.extract"))
      guardIndices(&builder, op, 0);
    else if (partEquals(name, "tensor.insert") ||
             (partEquals(name, "tensor.insert_slice") &&
              hasOnlyComputedOffsets(op)))
      guardIndices(&builder, op, 1);
    else if (partIsOneOf(name, "arith.divsi arith.remsi arith.floordivsi"))
      guardDivision(&builder, op, true);
    else if (partIsOneOf(name, "arith.divui arith.remui"))
      guardDivision(&builder, op, false);
  }
}

void partLowerChecks(PartTorch *torch, MlirOperation module, PartChecks *out) {
  MlirType word = mlirIntegerTypeGet(torch->context, 32);
  MlirOperation declaration = mlirOperationCreateParse(
      torch->context,
      partRef("func.func private @" PART_CHECK_NAME "(i32, i32)"),
      partRef("checks"));
  mlirBlockAppendOwnedOperation(partFirstBlock(module), declaration);
  PartOps ops = {0};
  partCollectOps(&torch->arena, module, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    if (!partOpIs(op, "cf.assert"))
      continue;
    PartBuilder builder = partBuilderBefore(torch, op);
    MlirOperation holds = partBuildRaw(
        &builder, "arith.extui", PART_VALUES(partOperand(op, 0)), 1, &word, 0);
    MlirValue arguments[] = {
        partResult(holds, 0),
        buildConstant(&builder, word, (int64_t)out->count)};
    partBuilderInsert(&builder, partCallCreate(builder.location, declaration,
                                               &(PartValues){arguments, 2, 2}));
    const char *message =
        partCopy(&torch->arena, partStringValue(partGetAttribute(op, "msg")));
    PART_PUSH(&torch->arena, out, (PartCheck){builder.location, message});
    mlirOperationDestroy(op);
  }
}

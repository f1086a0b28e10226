// Scales and integer kernels go with f32, so 16-bit floats are widened.
#include "Quantize/Forms/Prepare.h"

#include "Rewrite/Pieces/Literals.h"

typedef struct Widening {
  PartBuilder builder;
  PartPointerMap originals; // of the casts back to 16 bits
  PartPointerMap weights;
} Widening;

static bool isHalf(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->rank >= 0 && partIsHalf(type->dtype);
}

static MlirValue widen(MlirValue value, void *userData) {
  Widening *w = userData;
  if (!isHalf(w->builder.torch, value))
    return value;
  MlirValue original = {partPointerMapGet(&w->originals, value.ptr).constant};
  return original.ptr ? original
                      : partBuildWidened(&w->builder, &w->weights, value);
}

static MlirValue castBack(PartBuilder *builder, MlirValue value,
                          void *userData) {
  PartDtype dtype = partTypeOf(builder->torch, value)->dtype;
  mlirValueSetType(value, partTypeAs(builder->torch, value, PartFloat32));
  MlirValue half = partBuildCast(builder, value, dtype);
  partPointerMapAt(&builder->torch->arena, &((Widening *)userData)->originals,
                   half.ptr)
      ->constant = value.ptr;
  return half;
}

static bool needsWidening(PartQuantizer *q, MlirOperation op) {
  PartTorch *torch = q->torch;
  bool hasHalves =
      isHalf(torch, partResult(op, 0)) || isHalf(torch, partOperand(op, 0));
  // An update of a cache would otherwise convert all of it, twice.
  if (!hasHalves || !partMayQuantize(q, op) ||
      partOpIs(partDefiningOp(partOperand(op, 0)), "torch.copy.to_vtensor"))
    return false;
  return q->request->scheme < PartSchemeDynamic
             ? !partOpIsOneOf(torch, op, "aten.view.dtype")
             : partOpIsOneOf(torch, op,
                             "aten.linear.default aten.addmm.default "
                             "aten.mm.default aten.embedding.default");
}

void partWidenHalves(PartQuantizer *q, MlirOperation function) {
  PartTorch *torch = q->torch;
  PartOps ops = {0};
  PART_FOR_OPS (op, partFirstBlock(function))
    if (needsWidening(q, op))
      PART_PUSH(&torch->arena, &ops, op);
  Widening w = {0};
  for (size_t i = 0; i < ops.count; ++i) {
    // The old op keeps its operands alive, and so their addresses apart.
    MlirOperation old = ops.items[i];
    w.builder = partBuilderBefore(torch, old);
    MlirOperation op = partBuildMapped(&w.builder, old, widen, &w);
    for (intptr_t j = 0; partResult(op, j).ptr; ++j)
      mlirValueReplaceAllUsesOfWith(partResult(old, j), partResult(op, j));
    int index = partSchemaArgumentIndex(partOpInfo(torch, op)->schema, "dtype");
    int64_t dtype = 0;
    w.builder.before = op;
    if (index >= 0 && partConstantInt(partOperand(op, index), &dtype) &&
        partIsHalf(partDtypeFromScalarType(dtype)))
      mlirOperationSetOperand(
          op, index,
          partBuildInt(&w.builder, partDtypeInfo(PartFloat32)->scalarType));
    PartValues results = partTensorResults(torch, op);
    for (size_t j = 0; j < results.count; ++j)
      if (isHalf(torch, results.items[j]))
        partInsertAfter(torch, results.items[j], castBack, &w);
  }
}

#include "Rewrite/Infer.h"

#include "Rewrite/Decompose.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Scalars.h"

bool partIsDynamic(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->elements == PartDynamic;
}

bool partHasDynamicResult(PartTorch *torch, MlirOperation op) {
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
    if (partIsDynamic(torch, partResult(op, i)))
      return true;
  return false;
}

bool partReadsScalar(PartTorch *torch, MlirOperation op) {
  return partOpIsOneOf(
      torch, op,
      "aten.item.default aten._local_scalar_dense.default aten.Int.Tensor "
      "aten.Float.Tensor aten.IntImplicit.default aten.FloatImplicit.default");
}

static bool inferResult(PartTorch *torch, MlirOperation op, intptr_t index) {
  MlirValue result = partResult(op, index);
  const PartType *old = partTypeOf(torch, result);
  MlirOperation source = op;
  int64_t position = index;
  if (partOpRole(torch, op) == PartRoleFollowsProducer) {
    source = partDefiningOp(partOperand(op, 0));
    partConstantInt(partOperand(op, 1), &position);
  }
  PartInts shape;
  if (partOpIs(source, "torch.prim.ListConstruct"))
    shape = partShapeOf(partTypeOf(torch, partOperand(source, position)));
  else if (!source.ptr || !partInferShape(torch, source, position, &shape))
    return false;
  if (!partAdmitsShape(old, shape.count, shape.items))
    return false;
  mlirValueSetType(result,
                   partTensorType(torch, shape.count, shape.items, old->dtype));
  return true;
}

// Gives a cast between torch's tensors and builtin ones its operand's shape.
static PartOutcome followCast(PartTorch *torch, MlirOperation op) {
  const PartType *from = partTypeOf(torch, partOperand(op, 0));
  const PartType *to = partTypeOf(torch, partResult(op, 0));
  if (from->elements == PartDynamic)
    return PartKept;
  mlirValueSetType(
      partResult(op, 0),
      mlirTypeIsATensor(to->type)
          ? mlirRankedTensorTypeGet(from->rank, from->sizes,
                                    mlirShapedTypeGetElementType(to->type),
                                    mlirAttributeGetNull())
          : partTensorType(torch, from->rank, from->sizes, to->dtype));
  return PartKept;
}

PartOutcome partInferResults(PartTorch *torch, MlirOperation op) {
  bool isCast = partOpRole(torch, op) == PartRoleConversion ||
                partOpIs(op, "torch.tensor_static_info_cast");
  if (isCast && partHasDynamicResult(torch, op))
    return followCast(torch, op);
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirValue folded = partFoldScalar(&builder, op);
  if (folded.ptr)
    return partReplaceOp(op, folded);
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i)
    if (partIsDynamic(torch, partResult(op, i)) && !inferResult(torch, op, i))
      return partRewriteOp(torch, op, NULL) ? PartRewritten : PartFailed;
  return PartKept;
}

// Quantize and dequantize ops, whose kernels abort on other dtypes than these.
#include "Kernels/Substitutes/Families.h"
#include "Torch/Ops/Call.h"

enum { Scales = 1, ZeroPoints };

static bool isTensor(PartRewrite *r, MlirValue value) {
  return partIsTensor(partTypeOf(r->torch, value));
}

// `detail` is not null if the kernel takes f32 scales and i32 zero points too.
static MlirValue castParameters(PartRewrite *r) {
  MlirValue operands[PartMaxArguments];
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands[i] = partOperand(r->op, i);
  if (partIsFloat(partAtenDtype(r, r->self)))
    operands[0] = partAtenWiden(r, r->self);
  for (int i = Scales; i <= ZeroPoints && isTensor(r, operands[i]); ++i) {
    PartDtype narrow = i == Scales ? PartFloat32 : PartInt32;
    if (!r->detail || partAtenDtype(r, operands[i]) != narrow)
      operands[i] =
          partAtenCast(r, operands[i], i == Scales ? PartFloat64 : PartInt64);
  }
  PartDtype dtype = r->result->dtype;
  bool isHalf = dtype == PartFloat16 || dtype == PartBFloat16;
  if (isHalf) // the last operand names the result's dtype
    operands[mlirOperationGetNumOperands(r->op) - 1] =
        partAtenScalarType(r, PartFloat32);
  return partRebuild(r, operands, dtype, isHalf ? PartFloat32 : dtype);
}

// Each group is a channel.
static MlirValue byGroups(PartRewrite *r) {
  MlirValue scales = partGiven(&r->call, "scales"),
            zeros = partGiven(&r->call, "zero_points");
  scales = partAtenFlatten(r, scales, 0, partAtenRank(r, scales));
  if (zeros.ptr)
    zeros = partAtenFlatten(r, zeros, 0, partAtenRank(r, zeros));
  PartExtents shape = partExtentsOf(r, r->self);
  PartExtent groups = partExtentAt(r, scales, 0);
  PartExtent all = partExtentsProduct(r, &shape, partDimRange(0, shape.rank));
  PartExtents rows = *PART_EXTENTS(groups, partExtentDiv(r, all, groups));
  MlirValue x = PART_ATEN(
      r, r->detail, partExtentsType(r, &rows, r->result->dtype),
      partAtenView(r, r->self, &rows), scales, zeros, partAtenInt(r, 0),
      partGiven(&r->call, "quant_min"), partGiven(&r->call, "quant_max"),
      partGiven(&r->call, "dtype"), partGiven(&r->call, "output_dtype"));
  return partAtenView(r, x, &shape);
}

bool partIsQuantizedTable(PartTorch *torch, MlirOperation op) {
  PartInts block;
  int64_t axis = 0;
  if (partOpIsOneOf(torch, op, "torchao.dequantize_affine.default")) {
    const PartType *scales =
        partTypeOf(torch, partArgument(torch, op, "scale"));
    if (!partConstantInts(partOperand(op, 1), &block) || block.count != 2 ||
        block.items[0] != 1 || scales->elements < 1)
      return false;
  } else if (!partOpIsOneOf(
                 torch, op,
                 "quantized_decomposed.dequantize_per_channel.default") ||
             !partConstantInt(partArgument(torch, op, "axis"), &axis) || axis) {
    return false;
  }
  const PartType *table = partTypeOf(torch, partResult(op, 0));
  PART_FOR_USES (use, partResult(op, 0))
    if (!partOpIsOneOf(torch, mlirOpOperandGetOwner(use),
                       "aten.embedding.default"))
      return false;
  return table->rank == 2 && table->elements > 0;
}

// Dequantizes only the rows that are looked up.
MlirValue partEmbedQuantized(PartRewrite *r) {
  MlirOperation table = partDefiningOp(r->self);
  bool isAffine =
      partOpIsOneOf(r->torch, table, "torchao.dequantize_affine.default");
  MlirValue indices = partGiven(&r->call, "indices"),
            given[] = {partOperand(table, 0),
                       partOperand(table, isAffine + Scales),
                       partOperand(table, isAffine + ZeroPoints)};
  MlirValue places =
      partAtenRank(r, indices)
          ? partAtenFlatten(r, indices, 0, partAtenRank(r, indices))
          : partAtenLift(r, indices);
  const PartType *type = partRewriteTensor(r, r->self);
  int64_t groups =
      partRewriteTensor(r, given[Scales])->elements / type->sizes[0];
  if (!partRewriteNeeds(r, groups > 0))
    return places;
  for (size_t i = 0; i < PART_COUNT(given) && !partIsNone(given[i]); ++i) {
    int64_t width = i ? 1 : type->sizes[1] / groups;
    given[i] = partAtenView(r, given[i],
                            PART_EXTENTS(partKnown(type->sizes[0]),
                                         partKnown(groups), partKnown(width)));
    given[i] = partAtenIndexSelect(r, given[i], 0, places);
    given[i] =
        i == Scales && isAffine
            ? given[i]
            : partAtenCast(r, given[i], isAffine ? type->dtype : PartFloat32);
  }
  MlirValue steps = partIsNone(given[ZeroPoints])
                        ? given[0]
                        : partAtenSub(r, given[0], given[ZeroPoints]);
  PartExtents shape = partExtentsOf(r, indices);
  partExtentsAppend(r, &shape, partKnown(type->sizes[1]));
  return partAtenView(r, partAtenMul(r, steps, given[Scales]), &shape);
}

#define OPS "quantized_decomposed."

const PartRule partQuantizedSubstitutes[] = {
    {OPS "quantize_per_tensor " OPS "quantize_per_tensor.tensor " OPS
         "quantize_per_channel " OPS "quantize_per_token " OPS
         "dequantize_per_tensor " OPS "dequantize_per_tensor.tensor " OPS
         "dequantize_per_token",
     castParameters, NULL},
    {OPS "dequantize_per_channel", castParameters, "narrow"},
    {OPS "quantize_per_channel_group", byGroups,
     OPS "quantize_per_channel.default"},
    {OPS "dequantize_per_channel_group", byGroups,
     OPS "dequantize_per_channel.default"},
    {0},
};

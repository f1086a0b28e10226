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
  bool isHalf = partIsHalf(dtype);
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

#include "Quantize/Model/Ops.h"

#include "Attributes/Attributes.h"
#include "Torch/Semantics/Erase.h"
#include "Torch/Semantics/Quantized.h"

#include <math.h>

// Beyond a row's bounds, the function is within 2^-16 of its limit.
static const PartQuantRow Rows[] = {
    {"linear", .kind = PartQuantLinear},
    {"convolution conv1d.* conv2d.* conv3d.* conv_transpose*",
     .kind = PartQuantConvolution},
    {"embedding", .kind = PartQuantTable},
    {"cat stack split.Tensor split_with_sizes chunk unbind.int flip repeat "
     "pixel_shuffle pixel_unshuffle reflection_pad* replication_pad* "
     "max_pool* amax amin upsample_nearest* gather index_select index.Tensor",
     .kind = PartQuantMove, true},
    {"add.Tensor", .kind = PartQuantSum, true},
    {"sub.Tensor", .kind = PartQuantSum},
    {"where.* masked_fill.* maximum minimum", .kind = PartQuantOther, true},
    {"_softmax _safe_softmax softmax.int", .kind = PartQuantSoftmax},
    {"layer_norm native_layer_norm rms_norm group_norm native_group_norm",
     .kind = PartQuantNorm},
    {"relu", .low = 0, .high = INFINITY},
    {"relu6", .low = 0, .high = 6},
    {"hardswish", .low = -3, .high = INFINITY},
    {"hardsigmoid", .low = -3, .high = 3},
    {"sigmoid", .low = -11, .high = 11},
    {"tanh erf", .low = -6, .high = 6},
    {"gelu", .low = -5, .high = INFINITY},
    {"silu mish", .low = -14, .high = INFINITY},
    {0},
};

bool partIsF32(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->dtype == PartFloat32 && type->rank >= 0;
}

static bool isWeight(PartTorch *torch, MlirValue value, int leastRank) {
  const PartType *type = partTypeOf(torch, value);
  return partIsF32(torch, value) && type->rank >= leastRank &&
         type->elements > 0 &&
         partOpIs(partDefiningOp(value), "torch.vtensor.literal");
}

const PartQuantRow *partQuantRow(PartTorch *torch, MlirOperation op) {
  static const PartQuantRow Other = {0},
                            Move = {NULL, .kind = PartQuantMove, true};
  static const void *const Tables[] = {Rows, NULL};
  if (partIsShapeOnly(torch, op))
    return &Move;
  const PartQuantRow *row = partFindRow(torch, op, Tables, sizeof *Rows);
  if (!row || row->kind < PartQuantLinear)
    return row ? row : &Other;
  MlirValue bias = partArgument(torch, op, "bias"),
            weight = partArgument(torch, op, "weight");
  bool hasWeights =
      isWeight(torch, weight, 2) &&
      (partIsNone(bias) ||
       (isWeight(torch, bias, 1) && partTypeOf(torch, bias)->rank == 1 &&
        (row->kind != PartQuantLinear ||
         partTypeOf(torch, bias)->elements ==
             partTypeOf(torch, weight)->sizes[0])));
  return hasWeights ? row : &Other;
}

// As a weight that torchao has quantized is, or an input scaled at run time.
static bool isOfOtherScheme(PartTorch *torch, MlirValue value) {
  enum { MostViews = 8 };
  MlirOperation op = partDefiningOp(value);
  for (int i = 0; i < MostViews && partIsShapeOnly(torch, op); ++i)
    op = partDefiningOp(partOperand(op, 0));
  return op.ptr && strstr(partOpInfo(torch, op)->key, "dequantize") &&
         !partOpIsOneOf(torch, op,
                        "quantized_decomposed.dequantize_per_tensor.default");
}

bool partMayQuantize(PartQuantizer *q, MlirOperation op) {
  PartTorch *torch = q->torch;
  const PartOpInfo *info = partOpInfo(torch, op);
  PartRefusal unreported = {.arena = &torch->arena};
  if (!info->schema || !partStartsWith(partRef(info->key), "aten.") ||
      partOpRole(torch, op) != PartRoleNode || !partResult(op, 0).ptr ||
      partGetAttribute(op, PART_ATTR_TAG).ptr)
    return false;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
    if (isOfOtherScheme(torch, partOperand(op, i)))
      return false;
  return partSkipsAllow(q->keptModules, op, &unreported) &&
         partSkipsAllow(q->skips, op, &unreported);
}

PartValues partTensorResults(PartTorch *torch, MlirOperation op) {
  PartValues results = {0};
  PartOps makers = {0};
  PART_PUSH(&torch->arena, &makers, op);
  if (partTypeOf(torch, partResult(op, 0))->kind == PartTypeContainer)
    PART_FOR_USES (use, partResult(op, 0))
      if (partOpRole(torch, mlirOpOperandGetOwner(use)) ==
          PartRoleFollowsProducer)
        PART_PUSH(&torch->arena, &makers, mlirOpOperandGetOwner(use));
  for (size_t i = 0; i < makers.count; ++i)
    for (intptr_t j = 0; partResult(makers.items[i], j).ptr; ++j)
      if (partIsTensor(partTypeOf(torch, partResult(makers.items[i], j))))
        PART_PUSH(&torch->arena, &results, partResult(makers.items[i], j));
  return results;
}

// Building

static MlirValue buildConversion(PartBuilder *b, MlirValue x, PartDtype steps,
                                 double scale, int64_t zeroPoint) {
  bool quantizes = partIsF32(b->torch, x);
  MlirValue operands[] = {x,  partBuildFloat(b, (float)scale), {0}, {0}, {0},
                          {0}};
  int64_t integers[] = {zeroPoint, (int64_t)partLowest(steps),
                        (int64_t)partHighest(steps),
                        partDtypeInfo(steps)->scalarType};
  for (size_t i = 0; i < PART_COUNT(integers); ++i)
    operands[2 + i] = partBuildInt(b, integers[i]);
  return partBuildValue(
      b,
      quantizes ? "quantized_decomposed.quantize_per_tensor.default"
                : "quantized_decomposed.dequantize_per_tensor.default",
      partTypeAs(b->torch, x, quantizes ? steps : PartFloat32),
      PART_COUNT(operands), operands);
}

MlirValue partBuildDequantize(PartBuilder *b, MlirValue steps, double scale,
                              int64_t zeroPoint) {
  return buildConversion(b, steps, partTypeOf(b->torch, steps)->dtype, scale,
                         zeroPoint);
}

MlirValue partBuildRounding(PartBuilder *b, MlirValue floats,
                            PartScheme precision, double scale,
                            int64_t zeroPoint) {
  PartDtype dtype = precision == PartSchemeInt16 ? PartInt16 : PartInt8;
  return partBuildDequantize(
      b, buildConversion(b, floats, dtype, scale, zeroPoint), scale, zeroPoint);
}

MlirValue partBuildSteps(PartBuilder *b, MlirValue like, PartDtype dtype,
                         MlirAttribute elements) {
  MlirType type = partTypeAs(b->torch, like, dtype);
  MlirOperation op =
      partBuildRaw(b, "torch.vtensor.literal", 0, NULL, 1, &type, 0);
  partSetAttribute(op, "value", elements);
  return partResult(op, 0);
}

void partInsertAfter(PartTorch *torch, MlirValue value,
                     MlirValue (*change)(PartBuilder *builder, MlirValue value,
                                         void *userData),
                     void *userData) {
  MlirOperation op = partDefiningOp(value);
  PartBuilder builder =
      partBuilderBefore(torch, mlirOperationGetNextInBlock(op));
  builder.location = mlirOperationGetLocation(op);
  // The readers wait at a stand-in, so that the new ops are not among them.
  MlirType type = mlirValueGetType(value);
  MlirOperation standIn = partBuildRaw(
      &builder, "torch.tensor_static_info_cast", 0, NULL, 1, &type, 0);
  mlirValueReplaceAllUsesOfWith(value, partResult(standIn, 0));
  mlirValueReplaceAllUsesOfWith(partResult(standIn, 0),
                                change(&builder, value, userData));
  mlirOperationDestroy(standIn);
}

MlirOperation partReplaceMapped(PartBuilder *builder, MlirOperation op,
                                MlirValue (*map)(MlirValue value,
                                                 void *userData),
                                void *userData) {
  MlirOperation copy = partBuildMapped(builder, op, map, userData);
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    mlirValueReplaceAllUsesOfWith(partResult(op, i), partResult(copy, i));
  builder->before = copy;
  partEraseWithOperands(builder->torch, op);
  return copy;
}

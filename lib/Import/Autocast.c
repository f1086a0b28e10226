// Inside torch.autocast, the graph has the dtypes that autocast chose but not
// its casts. The dtype of each result tells which there were.
#include "Import/Importer.h"

// These cast every operand, also where the first has the dtype already.
static const char *const LowPrecisionOps =
    "_convolution convolution conv1d conv2d conv3d conv_tbc conv_transpose1d "
    "conv_transpose2d conv_transpose3d linear matmul mm bmm mv addmm addmv "
    "addr addbmm baddbmm einsum tensordot linalg_vecdot linalg_multi_dot "
    "chain_matmul prelu scaled_dot_product_attention "
    "_native_multi_head_attention lstm gru rnn_tanh rnn_relu lstm_cell "
    "gru_cell rnn_tanh_cell rnn_relu_cell mkldnn_rnn_layer";

static bool isEligible(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && partIsFloat(type->dtype) &&
         type->dtype != PartFloat64;
}

static MlirValue castOperand(PartBuilder *builder, MlirValue value,
                             PartDtype dtype) {
  if (isEligible(builder->torch, value))
    return partBuildCast(builder, value, dtype);
  MlirOperation list = partListOp(value);
  for (intptr_t i = 0; list.ptr && i < mlirOperationGetNumOperands(list); ++i) {
    if (!isEligible(builder->torch, partOperand(list, i)))
      continue;
    // A list of tensors is built for one node, and is not shared.
    PartBuilder before = partBuilderBefore(builder->torch, list);
    mlirOperationSetOperand(
        list, i, partBuildCast(&before, partOperand(list, i), dtype));
  }
  return value;
}

// Whether the result has a dtype that the op would not give by itself.
static bool wasCast(PartTorch *torch, const PartNode *node, PartDtype result) {
  int dtype = partSchemaArgumentIndex(node->schema, "dtype");
  if (dtype >= 0 && !partIsNone(node->operands[dtype]))
    return false;
  for (size_t i = 0; i < node->count; ++i) {
    MlirValue value = node->operands[i];
    if (partListOp(value).ptr)
      value = partOperand(partListOp(value), 0);
    if (!isEligible(torch, value))
      continue;
    if (partTypeOf(torch, value)->dtype == result)
      return false;
    // Only a pointwise op takes its dtype from a later operand.
    if (!(node->schema->flags & PartSchemaPointwise))
      return true;
  }
  return true;
}

void partApplyAutocast(PartScope *scope, PartNode *node, PartDtype result) {
  MlirStringRef name = partSchemaBaseName(node->name);
  if (!partIsFloat(result) || result == PartFloat64 ||
      (node->schema->flags & PartSchemaAliases) || partEquals(name, "type_as"))
    return;
  if (!partIsOneOf(name, LowPrecisionOps) &&
      !wasCast(scope->builder->torch, node, result))
    return;
  for (size_t i = 0; i < node->count; ++i)
    node->operands[i] = castOperand(scope->builder, node->operands[i], result);
}

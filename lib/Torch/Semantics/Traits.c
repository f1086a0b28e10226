#include "Torch/Semantics/Traits.h"

#include "Torch/Semantics/Arguments.h"

// Each op is in one row at most.
static const struct {
  unsigned traits;
  const char *keys;
} Rows[] = {
    {PartTraitRearranges | PartTraitKeepsElements | PartTraitNoArithmetic,
     "aten.view.default aten.clone.default"},
    {PartTraitRearranges | PartTraitKeepsElements,
     "aten._unsafe_view.default aten.reshape.default aten.flatten.using_ints "
     "aten.unflatten.int aten.contiguous.default aten.alias.default "
     "aten.detach.default aten.dropout.default"},
    {PartTraitKeepsElements,
     "aten.view_as.default aten.reshape_as.default aten.lift_fresh.default "
     "aten.feature_dropout.default tosa.identity"},
    {PartTraitRearranges | PartTraitPermutes | PartTraitNoArithmetic,
     "aten.permute.default"},
    {PartTraitRearranges | PartTraitPermutes,
     "aten.transpose.int aten.t.default"},
    {PartTraitRearranges,
     "aten.unsqueeze.default aten.slice.Tensor aten.select.int"},
    {PartTraitRearranges | PartTraitKeepsIfSameType | PartTraitNoArithmetic,
     "aten.expand.default aten._to_copy.default"},
    {PartTraitRearranges | PartTraitKeepsIfSameType,
     "aten.squeeze.default aten.squeeze.dim aten.squeeze.dims"},
    {PartTraitKeepsIfSameType,
     "aten.expand_as.default aten.broadcast_to.default aten.as_strided.default "
     "aten.to.dtype aten.to.dtype_layout aten.to.device aten.to.other "
     "aten.type_as.default prims.convert_element_type.default"},
    {PartTraitNoArithmetic,
     "aten.copy.default aten.cat.default aten.repeat.default "
     "aten.full_like.default aten.empty.memory_format aten.sym_size.int"},
    {PartTraitNoArithmetic | PartTraitFromNumbers,
     "aten.full.default aten.arange.start_step aten.scalar_tensor.default"},
    {PartTraitFromNumbers, "aten.eye.default aten.linspace.default"},
    {PartTraitClamps, "aten.relu.default aten.relu6.default "
                      "aten.hardtanh.default aten.clamp.default"},
};

unsigned partTraitsOfKey(const char *key) {
  for (size_t i = 0; i < PART_COUNT(Rows); ++i)
    if (partIsOneOf(partRef(key), Rows[i].keys))
      return Rows[i].traits;
  return 0;
}

bool partOpHasTrait(PartTorch *torch, MlirOperation op, unsigned traits) {
  if (!op.ptr)
    return false;
  const PartOpInfo *info = partOpInfo(torch, op);
  size_t *memo = partKindMemo(torch, Rows, info);
  if (!*memo)
    *memo = (size_t)partTraitsOfKey(info->key) + 1;
  return (*memo - 1) & traits;
}

bool partIsShapeOnly(PartTorch *torch, MlirOperation op) {
  if (!partOpHasTrait(torch, op, PartTraitRearranges) ||
      mlirOperationGetNumResults(op) != 1)
    return false;
  if (partOpIsOneOf(torch, op, "aten.dropout.default") &&
      partArgumentFlag(torch, op, "train", true))
    return false;
  const PartType *input = partTypeOf(torch, partOperand(op, 0));
  return partIsTensor(input) &&
         input->dtype == partTypeOf(torch, partResult(op, 0))->dtype;
}

bool partOnlyMovesData(PartTorch *torch, MlirOperation op) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  return (schema && (schema->flags & PartSchemaAliases)) ||
         partOpHasTrait(torch, op, PartTraitNoArithmetic);
}

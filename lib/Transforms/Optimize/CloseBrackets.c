// Quantizers leave a cache in floats, and so the op that writes to it. As that
// op only moves elements, the q after it can as well be taken before it.
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Call.h"
#include "Torch/Semantics/Quantized.h"
#include "Transforms/Optimize/Simplify.h"

#define INDEXING "aten.index_put.default aten.index_copy.default"
static const char Merging[] =
    INDEXING " aten.slice_scatter.default "
             "aten.select_scatter.default aten.cat.default aten.where.self";

typedef struct Closing {
  PartBuilder builder;
  MlirOperation q;
  bool indexes, readsDequantized;
} Closing;

// `value` as the copy of the op reads it.
static MlirValue onGrid(MlirValue value, void *closing) {
  Closing *c = closing;
  PartTorch *torch = c->builder.torch;
  const PartType *type = partTypeOf(torch, value);
  if (!partIsTensor(type) || type->rank < 0)
    return value;
  if (partIsDequantize(torch, partDefiningOp(value))) {
    c->readsDequantized = true;
    return value;
  }
  // An index must be in range, or PyTorch fails.
  if (type->dtype == PartInt64 && c->indexes)
    return partBuildCast(&c->builder, value, PartInt32);
  if (type->dtype != PartFloat32)
    return value;
  MlirValue operands[] = {value,
                          partOperand(c->q, 1),
                          partOperand(c->q, 2),
                          partOperand(c->q, 3),
                          partOperand(c->q, 4),
                          partOperand(c->q, 5)};
  PartDtype steps = partTypeOf(torch, partResult(c->q, 0))->dtype;
  operands[0] = partBuildValue(
      &c->builder, "quantized_decomposed.quantize_per_tensor.default",
      partTensorType(torch, type->rank, type->sizes, steps),
      PART_COUNT(operands), operands);
  return partBuildValue(&c->builder,
                        "quantized_decomposed.dequantize_per_tensor.default",
                        type->type, PART_COUNT(operands), operands);
}

// The op itself stays for its other users, such as the cache's next state.
static void closeBracket(const PartAdvisor *advisor, MlirOperation q) {
  MlirValue merged = partOperand(q, 0);
  MlirOperation op = partDefiningOp(merged);
  if (advisor->keeps(op, advisor->userData) ||
      advisor->keeps(q, advisor->userData) ||
      advisor->takes(op, advisor->userData))
    return;
  Closing c = {partBuilderBefore(advisor->torch, q), .q = q,
               .indexes = partOpIsOneOf(advisor->torch, op, INDEXING)};
  c.builder.location = mlirOperationGetLocation(op);
  MlirOperation copy = partBuildMapped(&c.builder, op, onGrid, &c);
  mlirOperationSetOperand(q, 0, partResult(copy, 0));
  if (c.readsDequantized && advisor->takes(copy, advisor->userData))
    advisor->note(op, "quantized", advisor->userData);
  else
    mlirOperationSetOperand(q, 0, merged);
}

void partCloseBrackets(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  PartOps found = {0};
  PartPointerMap isTried = {0};
  PART_FOR_NESTED_OPS (q, function) {
    if (!partOpIsOneOf(torch, q,
                       "quantized_decomposed.quantize_per_tensor.default") ||
        !partOperand(q, 5).ptr)
      continue;
    MlirOperation op = partDefiningOp(partOperand(q, 0));
    if (partOpIsOneOf(torch, op, Merging) &&
        !partArgumentFlag(torch, op, "accumulate", false) &&
        !partPointerMapAt(&torch->arena, &isTried, op.ptr)->index++)
      PART_PUSH(&torch->arena, &found, q);
  }
  for (size_t i = 0; i < found.count; ++i)
    closeBracket(advisor, found.items[i]);
}

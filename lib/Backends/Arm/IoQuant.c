// --tag-io-quant: bars the q of each input and the dq of each output.
#include "Attributes/Attributes.h"
#include "Backends/Common/Backends.h"
#include "Torch/Semantics/Quantized.h"

// Buffers are mutable tensors, and weights are ops, so neither is found here.
static void tagInputs(PartTorch *torch, MlirBlock entry) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); ++i)
    PART_FOR_USES (use, mlirBlockGetArgument(entry, i)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (partIsQuantize(torch, user) && !mlirOpOperandGetOperandNumber(use))
        partSetAttribute(user, PART_ATTR_IO_QUANT,
                         mlirUnitAttrGet(torch->context));
    }
}

// A dq that other ops read as well is copied, so that their units stay whole.
static void tagOutputs(PartTorch *torch, MlirOperation terminator) {
  for (intptr_t i = 0; partOperand(terminator, i).ptr; ++i) {
    MlirValue output = partOperand(terminator, i);
    MlirOperation source = partDefiningOp(output);
    if (!partIsDequantize(torch, source))
      continue;
    bool isShared = false;
    PART_FOR_USES (use, output)
      isShared = isShared || mlirOpOperandGetOwner(use).ptr != terminator.ptr;
    if (isShared) {
      source = mlirOperationClone(source);
      mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(terminator),
                                          terminator, source);
      mlirOperationSetOperand(terminator, i, partResult(source, 0));
    }
    partSetAttribute(source, PART_ATTR_IO_QUANT,
                     mlirUnitAttrGet(torch->context));
  }
}

static bool run(MlirOperation module, const PartOptions *options) {
  (void)options;
  PartTorch torch = partTorchCreate(module);
  PART_FOR_OPS (function, partFirstBlock(module)) {
    if (!partOpIs(function, "func.func") || !partFirstBlock(function).ptr ||
        partIsPrivate(function))
      continue;
    tagInputs(&torch, partFirstBlock(function));
    PART_FOR_BLOCKS (block, function)
      if (partOpIs(mlirBlockGetTerminator(block), "func.return"))
        tagOutputs(&torch, mlirBlockGetTerminator(block));
  }
  partTorchDestroy(&torch);
  return true;
}

const PartPassSpec partTagIoQuantPass = {
    "tag-io-quant",
    "Keep the q of each input and the dq of each output on the host",
    .run = run};

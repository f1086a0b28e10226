#include "Transforms/Optimize/Folding.h"

#include "Eval/Eval.h"
#include "Torch/Semantics/Quantized.h"

// A result may be as large as the op's operands, or else FreeBytes.
enum { FreeBytes = 1 << 20, MostSteps = 1 << 27 };

static bool admits(PartTorch *torch, MlirOperation op) {
  const char *key = partOpInfo(torch, op)->key;
  int64_t read = 0;
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    const PartType *type = partTypeOf(torch, partOperand(op, i));
    if (partIsTensor(type) &&
        (type->dtype == PartInt8 || type->dtype == PartUInt8) &&
        type->elements > 1)
      return false;
    read += partIsTensor(type) && type->elements < MostSteps
                ? partTypeBytes(type)
                : 0;
  }
  const PartType *type = partTypeOf(torch, partResult(op, 0));
  return partIsTensor(type) && type->elements > 0 &&
         partHasArithmetic(type->dtype) &&
         partTypeBytes(type) <= (read > FreeBytes ? read : FreeBytes) &&
         !strstr(key, "dequantize") && !strstr(key, "empty");
}

PartEval partFolderCreate(PartTorch *torch) {
  return (PartEval){torch, MostSteps, .sumsInF64 = true, .admits = admits};
}

bool partMayFold(PartTorch *torch, MlirOperation op) {
  return mlirOperationGetNumResults(op) == 1 &&
         partIsTensor(partTypeOf(torch, partResult(op, 0))) &&
         !partIsDequantize(torch, op) && partEvalMayRun(torch, op);
}

bool partIsWrapper(MlirOperation op) {
  return partOpIs(op, "torch.prim.ListConstruct") ||
         partOpIs(op, "torch.prim.NumToTensor.Scalar");
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the lists nest.
static bool runWithWrappers(PartEval *folder, MlirOperation op) {
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
    if (partIsWrapper(partDefiningOp(partOperand(op, i))) &&
        !runWithWrappers(folder, partDefiningOp(partOperand(op, i))))
      return false;
  return partEvalOp(folder, op);
}

const PartConstant *partFold(PartEval *folder, MlirOperation op) {
  if (partTypeOf(folder->torch, partResult(op, 0))->elements == PartDynamic ||
      !runWithWrappers(folder, op))
    return NULL;
  PartEvalCall c;
  partEvalBegin(&c, folder, op);
  PartView x = partEvalView(&c, partEvalObject(&c, partResult(op, 0)));
  PartObject *packed = partObjectHold(
      partEvalWrap(&c, PartTypeTensor, partEvalPacked(&c, x, x.dtype)));
  return partEvalEnd(&c) ? &packed->data : NULL;
}

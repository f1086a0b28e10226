#include "Transforms/Optimize/Folding.h"

#include "Eval/Eval.h"
#include "Torch/Semantics/Quantized.h"

enum { MostSteps = 1 << 27 };

// A result may be as large as the op's operands, or else `freeBytes`.
static bool fits(PartTorch *torch, MlirOperation op, int64_t freeBytes) {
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
  if (type->kind == PartTypeContainer) // the views that a split gives
    return true;
  return partIsTensor(type) && type->elements > 0 &&
         partHasArithmetic(type->dtype) &&
         partTypeBytes(type) <= (read > freeBytes ? read : freeBytes) &&
         !strstr(key, "dequantize") && !strstr(key, "empty");
}

static bool admits(PartTorch *torch, MlirOperation op) {
  return fits(torch, op, 1 << 20);
}

static bool admitsForWeight(PartTorch *torch, MlirOperation op) {
  return fits(torch, op, 1 << 28);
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

bool partRunOnConstants(PartEval *folder, MlirOperation op, bool isForWeight) {
  enum { StepsOfWeight = 1 << 30 };
  double budget = folder->budget;
  if (partTypeOf(folder->torch, partResult(op, 0))->elements == PartDynamic &&
      partIsTensor(partTypeOf(folder->torch, partResult(op, 0))))
    return false;
  if (!isForWeight)
    return runWithWrappers(folder, op);
  folder->budget = StepsOfWeight, folder->admits = admitsForWeight;
  bool succeeded = runWithWrappers(folder, op);
  folder->budget = budget, folder->admits = admits;
  return succeeded;
}

const PartConstant *partFoldedValue(PartEval *folder, MlirValue value) {
  PartEvalCall c;
  partEvalBegin(&c, folder, partDefiningOp(value));
  PartView x = partEvalView(&c, partEvalObject(&c, value));
  PartObject *packed = partObjectHold(
      partEvalWrap(&c, PartTypeTensor, partEvalPacked(&c, x, x.dtype)));
  return partEvalEnd(&c) ? &packed->data : NULL;
}

const PartConstant *partFold(PartEval *folder, MlirOperation op) {
  return partRunOnConstants(folder, op, false)
             ? partFoldedValue(folder, partResult(op, 0))
             : NULL;
}

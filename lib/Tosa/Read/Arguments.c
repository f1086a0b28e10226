#include "Tosa/Read/Arguments.h"

PartTensor *partTosaInput(PartLowering *l, int position) {
  return partTosaOperand(l, partOperand(l->op, position));
}

PartTensor *partTosaArgument(PartLowering *l, const char *name) {
  return partTosaOperand(l, partGiven(&l->call, name));
}

bool partTosaNeedRank(const PartTensor *tensor, int least, int most) {
  if (tensor->rank < least || tensor->rank > most)
    partTosaRefuse(tensor->lowering, PartReasonRank,
                   "an input has rank %d, and needs %s%d", tensor->rank,
                   least == most          ? ""
                   : tensor->rank < least ? "at least "
                                          : "at most ",
                   tensor->rank < least ? least : most);
  return !PART_FAILED(tensor->lowering);
}

PartDtype partTosaResultDtype(PartLowering *l) {
  return partTosaDtypeOf(l, partResult(l->op, 0));
}

bool partTosaResultIsUsed(PartLowering *l, int position) {
  MlirValue result = partResult(l->op, position);
  return result.ptr && mlirValueGetFirstUse(result).ptr;
}

void partTosaSetResult(PartLowering *l, int position, PartTensor *tensor) {
  MlirValue result = partResult(l->op, position);
  const PartType *type = partTypeOf(l->torch, result);
  if (partIsTensor(type) && tensor->form != PartFormList)
    tensor = partTosaCast(tensor, type->dtype);
  partTosaDefine(l, result, tensor);
}

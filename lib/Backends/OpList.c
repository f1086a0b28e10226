#include "Backends/OpList.h"

bool partListAccepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  PartOpList *list = userData;
  const PartOpInfo *info = partOpInfo(list->torch, op);
  return partOpSetHas(list->torch, &list->ops, info) ||
         partRefuse(refusal, PartReasonUnsupportedOp, "%s is not in %s",
                    info->name, list->title);
}

bool partRefuseUnlessTensor(PartTorch *torch, MlirValue value, bool leaves,
                            PartRefusal *refusal) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) ||
         partRefuse(refusal, PartReasonBoundary,
                    "a %s would %s the partition, and only tensors can",
                    partTypeText(refusal->arena, type->type),
                    leaves ? "leave" : "enter");
}

bool partOnlyTensorsLeave(MlirValue value, PartRefusal *refusal,
                          void *userData) {
  return partRefuseUnlessTensor(((PartOpList *)userData)->torch, value, true,
                                refusal);
}

bool partOnlyTensorsEnter(MlirValue value, MlirOperation user,
                          PartRefusal *refusal, void *userData) {
  (void)user;
  return partRefuseUnlessTensor(((PartOpList *)userData)->torch, value, false,
                                refusal);
}

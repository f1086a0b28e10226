// The callbacks of a backend that goes by the names of ops. Their `userData` is
// a PartOpList.
#ifndef PART_BACKENDS_OPLIST_H
#define PART_BACKENDS_OPLIST_H

#include "Attributes/Refusal.h"
#include "Torch/Semantics/OpSet.h"

typedef struct PartOpList {
  PartTorch *torch;
  const char *title; // completes "the op is not in ..."
  PartOpSet ops;
} PartOpList;

bool partListAccepts(MlirOperation op, PartRefusal *refusal, void *userData);

// For a runtime that passes nothing but tensors.
bool partOnlyTensorsLeave(MlirValue value, PartRefusal *refusal,
                          void *userData);
bool partOnlyTensorsEnter(MlirValue value, MlirOperation user,
                          PartRefusal *refusal, void *userData);
bool partRefuseUnlessTensor(PartTorch *torch, MlirValue value, bool leaves,
                            PartRefusal *refusal);

#endif

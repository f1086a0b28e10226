// Arm's backend: ExecuTorch's rules, on top of what TorchToTosa can lower. Each
// check returns false after recording a refusal.
#ifndef PART_BACKENDS_ARM_ARM_H
#define PART_BACKENDS_ARM_ARM_H

#include "Bridge/Bridge.h"
#include "Torch/OpSet.h"
#include "TorchToTosa/Support.h"

// The `userData` of the backend's callbacks.
typedef struct PartArm {
  PartTorch *torch;
  PartTosaSpec spec;
  bool quantizesIo, takesExtraOps;
  PartTosaSupport *support;
  PartTosaSupport *anySupport; // of both profiles, to tell an unknown op
  PartOpSet ops;               // ExecuTorch's list for the spec's version
  PartValues inputs;           // scratch
} PartArm;

bool partArmAccepts(MlirOperation op, PartRefusal *refusal, void *userData);
bool partArmAcceptsUnit(MlirOperation op, intptr_t memberCount,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *userData);
bool partArmComputes(MlirOperation op, void *userData);
bool partArmMayEnter(MlirValue value, MlirOperation user, PartRefusal *refusal,
                     void *userData);
bool partArmMayLeave(MlirValue value, PartRefusal *refusal, void *userData);

// The checks that hold for every op.
bool partArmCheckShapes(PartArm *arm, MlirOperation op, PartRefusal *refusal);
bool partArmCheckDtypes(PartArm *arm, MlirOperation op, PartRefusal *refusal);
// Among the op's inputs and results; PartDtypeUnknown if there is none.
PartDtype partArmFirstFloat(PartArm *arm, MlirOperation op);

bool partFitsEthosU55(PartTorch *torch, MlirOperation op, PartRefusal *refusal);

#endif

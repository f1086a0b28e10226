// Arm's backend takes what lib/Tosa can lower. A check that returns false has
// recorded a refusal.
#ifndef PART_BACKENDS_ARM_ARM_H
#define PART_BACKENDS_ARM_ARM_H

#include "Bridge/Bridge.h"
#include "Torch/Semantics/OpSet.h"
#include "Tosa/Support.h"

typedef struct PartArmTensor {
  MlirValue value;
  const PartType *type;
} PartArmTensor;

// This lists an op's input tensors, with lists opened, then its used results.
typedef struct PartArmTensors {
  MlirOperation op;
  const PartArmTensor *items;
  size_t count, inputCount;
} PartArmTensors;

// This is the `userData` of the backend's callbacks.
typedef struct PartArm {
  PartTorch *torch;
  PartTosaSpec spec;
  bool quantizesIo, takesExtraOps;
  PartTosaSupport *support;
  PartTosaSupport *forcedSupport;     // with no regard for Vela
  PartStringMap forced;               // the names of nodes
  PartTosaSupport *anySupport;        // of both profiles, to tell an unknown op
  PartOpSet ops;                      // the list of TOSA 0.80
  PART_VECTOR(PartArmTensor) tensors; // scratch
} PartArm;

bool partArmAccepts(MlirOperation op, PartRefusal *refusal, void *userData);
bool partArmAcceptsUnit(MlirOperation op, intptr_t memberCount,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *userData);
bool partArmComputes(MlirOperation op, void *userData);
bool partArmMayEnter(MlirValue value, MlirOperation user, PartRefusal *refusal,
                     void *userData);
bool partArmMayLeave(MlirValue value, PartRefusal *refusal, void *userData);

// The result is valid until the next call.
PartArmTensors partArmTensorsOf(PartArm *arm, MlirOperation op);
// These checks apply to every op.
bool partArmCheckShapes(const PartArm *arm, const PartArmTensors *tensors,
                        PartRefusal *refusal);
bool partArmCheckDtypes(const PartArm *arm, const PartArmTensors *tensors,
                        PartRefusal *refusal);
// Returns PartDtypeUnknown if no tensor holds floats.
PartDtype partArmFirstFloat(const PartArmTensors *tensors);

#endif

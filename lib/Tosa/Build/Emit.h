// Creates ops, and checks each against the limits of the target.
#ifndef PART_TOSA_BUILD_EMIT_H
#define PART_TOSA_BUILD_EMIT_H

#include "Tosa/Build/Tensor.h"

enum { PartTosaMaxOperands = 6, PartTosaMaxAttributes = 6 };

// Both arrays end at their first null.
typedef struct PartTosaOp {
  const char *name;
  MlirValue operands[PartTosaMaxOperands];
  struct {
    const char *name;
    MlirAttribute value;
  } attributes[PartTosaMaxAttributes];
} PartTosaOp;

// Builds an op, of any dialect, with one tensor result.
PartTensor *partTosaEmit(PartLowering *lowering, PartDtype dtype,
                         PartInts shape, const PartTosaOp *op);
// Creates any op, appends it and checks it. Null after a failure, in which case
// the regions of `state` are destroyed.
MlirOperation partTosaCreate(PartLowering *lowering, MlirOperationState *state);

MlirAttribute partTosaI32(PartLowering *lowering, int64_t value);
MlirAttribute partTosaArray(PartLowering *lowering, PartInts values);
// `text` must be a valid attribute.
MlirAttribute partTosaAttribute(PartLowering *lowering, const char *text);

// Refuses `op` unless it verifies and the target's profile and level have it.
bool partTosaCheck(PartLowering *lowering, MlirOperation op);
int partTosaMaxRank(const PartLowering *lowering);
int partTosaMaxListSize(const PartLowering *lowering);

#endif

// Creates ops, and checks each against the limits of the target.
#ifndef PART_TOSA_BUILD_EMIT_H
#define PART_TOSA_BUILD_EMIT_H

#include "Tosa/Build/Tensor.h"

// These are the Ethos-U55's largest stride, and the largest size that is
// reversed there by joining slices.
enum { PartU55Stride = 3, PartU55Reversed = 256 };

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
// Creates any op, appends it and checks it. After a failure it returns null and
// destroys the regions of `state`.
MlirOperation partTosaCreate(PartLowering *lowering, MlirOperationState *state);

MlirAttribute partTosaI32(PartLowering *lowering, int64_t value);
MlirAttribute partTosaArray(PartLowering *lowering, PartInts values);
// Parses `text`, which must be a valid attribute.
MlirAttribute partTosaAttribute(PartLowering *lowering, const char *text);

// Refuses `op` unless it verifies and the target's profile and level have it.
bool partTosaCheck(PartLowering *lowering, MlirOperation op);
// Refuses `op` if Vela would fail on it.
void partTosaCheckForVela(PartLowering *lowering, MlirOperation op);
// Returns the largest item of an array attribute, or zero.
int64_t partTosaLargest(MlirOperation op, const char *name);
int partTosaMaxRank(const PartLowering *lowering);
int partTosaMaxListSize(const PartLowering *lowering);

#endif

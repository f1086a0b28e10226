// Creates ops, and checks each against the limits of the target.
#ifndef PART_TOSA_BUILD_EMIT_H
#define PART_TOSA_BUILD_EMIT_H

#include "Tosa/Build/Tensor.h"

// The largest stride that the Ethos-U55 has, and the most
// slices that stand for a reverse there.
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
// Creates any op, appends it and checks it. Null after a failure, in which case
// the regions of `state` are destroyed.
MlirOperation partTosaCreate(PartLowering *lowering, MlirOperationState *state);

MlirAttribute partTosaI32(PartLowering *lowering, int64_t value);
MlirAttribute partTosaArray(PartLowering *lowering, PartInts values);
// `text` must be a valid attribute.
MlirAttribute partTosaAttribute(PartLowering *lowering, const char *text);

// Refuses `op` unless it verifies and the target's profile and level have it.
bool partTosaCheck(PartLowering *lowering, MlirOperation op);
// Refuses `op` if Vela would stop on it.
void partTosaCheckForVela(PartLowering *lowering, MlirOperation op);
// The largest item of an array attribute, or zero.
int64_t partTosaLargest(MlirOperation op, const char *name);
int partTosaMaxRank(const PartLowering *lowering);
int partTosaMaxListSize(const PartLowering *lowering);

#endif

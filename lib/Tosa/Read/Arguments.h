// The operands of `lowering->op`, by their names in its schema, and its
// results.
#ifndef PART_TOSA_READ_ARGUMENTS_H
#define PART_TOSA_READ_ARGUMENTS_H

#include "Torch/Semantics/Arguments.h"
#include "Tosa/Read/Values.h"

// Null if the schema has no such name.
MlirValue partTosaNamed(PartLowering *lowering, const char *name);
// Whether the argument is there and is not None.
bool partTosaIsGiven(PartLowering *lowering, const char *name);
PartTensor *partTosaInput(PartLowering *lowering, int position);
PartTensor *partTosaArgument(PartLowering *lowering, const char *name);
// These give `otherwise`, false or nothing for an argument that is not given.
// Integers are within int32, but for partTosaIndex, which saturates there.
int64_t partTosaInt(PartLowering *lowering, const char *name,
                    int64_t otherwise);
int64_t partTosaIndex(PartLowering *lowering, const char *name,
                      int64_t otherwise);
double partTosaNumber(PartLowering *lowering, const char *name,
                      double otherwise);
bool partTosaFlag(PartLowering *lowering, const char *name);
MlirStringRef partTosaString(PartLowering *lowering, const char *name);
// A single integer counts as a list of one.
PartInts partTosaInts(PartLowering *lowering, const char *name);
// `count` integers of at least `least`, from a list of that many or of one.
PartInts partTosaIntsFor(PartLowering *lowering, const char *name, int count,
                         int64_t otherwise, int64_t least);
// A dimension, which may be negative, of a tensor of `rank`. As in PyTorch,
// rank 0 counts as rank 1.
int partTosaAxis(PartLowering *lowering, int64_t dim, int rank);
// The same for the argument `name`.
int partTosaDim(PartLowering *lowering, const char *name, int64_t otherwise,
                int rank);
// Refuses a rank outside the range, and returns whether all is well so far.
bool partTosaNeedRank(const PartTensor *tensor, int least, int most);

PartDtype partTosaResultDtype(PartLowering *lowering);
bool partTosaResultIsUsed(PartLowering *lowering, int position);
void partTosaSetResult(PartLowering *lowering, int position,
                       PartTensor *tensor);

#endif

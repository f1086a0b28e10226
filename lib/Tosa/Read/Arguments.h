// Reads the tensors that `lowering->op` takes, and sets its results.
#ifndef PART_TOSA_READ_ARGUMENTS_H
#define PART_TOSA_READ_ARGUMENTS_H

#include "Torch/Ops/Indexing.h"
#include "Tosa/Read/Values.h"

PartTensor *partTosaInput(PartLowering *lowering, int position);
PartTensor *partTosaArgument(PartLowering *lowering, const char *name);
// Refuses a rank outside the range, and returns whether all is well so far.
bool partTosaNeedRank(const PartTensor *tensor, int least, int most);

PartDtype partTosaResultDtype(PartLowering *lowering);
bool partTosaResultIsUsed(PartLowering *lowering, int position);
void partTosaSetResult(PartLowering *lowering, int position,
                       PartTensor *tensor);

#endif

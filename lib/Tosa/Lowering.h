// Sets up and finishes a lowering of torch ops to TOSA.
#ifndef PART_TOSA_LOWERING_H
#define PART_TOSA_LOWERING_H

#include "Tosa/Driver/Driver.h"

// `torch` and `spec` must outlive the result, which the caller destroys.
PartLowering *partLoweringCreate(PartTorch *torch, const PartTosaSpec *spec);
void partLoweringDestroy(PartLowering *lowering);

// Erases the ops without effect whose results nothing reads.
void partTosaEraseUnused(PartLowering *lowering, MlirBlock block);
// Emits the refusal as an error at `lowering->op`. Returns false.
bool partTosaReportFailure(PartLowering *lowering);

#endif

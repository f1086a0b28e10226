#ifndef PART_TOSA_LOWERING_H
#define PART_TOSA_LOWERING_H

#include "Tosa/Driver/Driver.h"

// `torch` and `spec` must outlive the result, which the caller destroys.
PartLowering *partLoweringCreate(PartTorch *torch, const PartTosaSpec *spec);
void partLoweringDestroy(PartLowering *lowering);

// Erases the ops that have no side effects and whose results are unused.
void partTosaEraseUnused(PartLowering *lowering, MlirBlock block);
// Emits the refusal as an error at `lowering->op`. Returns false.
bool partTosaReportFailure(PartLowering *lowering);

#endif

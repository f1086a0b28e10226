#ifndef PART_PTE_EMIT_FUNCTION_H
#define PART_PTE_EMIT_FUNCTION_H

#include "Pte/Emit/Emitter.h"

// Emits `function`, whose ops must be ready for their kernels, as a method. It
// is not yet planned, and is of no use if `source` has a failure afterwards.
PartMethod *partEmitFunction(PartPteSource *source, MlirOperation function);

#endif

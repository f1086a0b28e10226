// A function as a method.
#ifndef PART_PTE_EMIT_FUNCTION_H
#define PART_PTE_EMIT_FUNCTION_H

#include "Pte/Emit/Emitter.h"

// The ops of `function` must be ready for their kernels. The method is not yet
// planned, and is of no use if `source` has a failure afterwards.
PartMethod *partEmitFunction(PartPteSource *source, MlirOperation function);

#endif

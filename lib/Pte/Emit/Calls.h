// Emits the steps of ops that have no regions.
#ifndef PART_PTE_EMIT_CALLS_H
#define PART_PTE_EMIT_CALLS_H

#include "Pte/Emit/Emitter.h"

// Emits a call of the kernel of the op at hand. Emits no step if the result is
// a view of its operand, or a weight in another order.
void partEmitKernelOp(PartEmitter *e);
// Emits the op at hand, which calls a partition.
void partEmitDelegateCall(PartEmitter *e);
// Returns whether `op` calls a delegate that reads this operand channels-last.
bool partCallTakesChannelsLast(PartEmitter *e, MlirOperation op,
                               intptr_t operand);

#endif

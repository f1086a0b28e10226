// The steps of ops that have no regions.
#ifndef PART_PTE_EMIT_CALLS_H
#define PART_PTE_EMIT_CALLS_H

#include "Pte/Emit/Emitter.h"

// For the op at hand: a call of its kernel, or no step at all if its result is
// a view of its operand, or a weight in another order.
void partEmitKernelOp(PartEmitter *e);
// For the op at hand, which calls a partition.
void partEmitDelegateCall(PartEmitter *e);
// Whether `op` calls a delegate that reads this operand with its channels last.
bool partCallTakesChannelsLast(PartEmitter *e, MlirOperation op,
                               intptr_t operand);

#endif

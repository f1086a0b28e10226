// A state is a buffer of the model that its methods write. Buffers of the same
// name are one state, which belongs to the program.
#ifndef PART_PTE_EMIT_STATE_H
#define PART_PTE_EMIT_STATE_H

#include "Pte/Emit/Emitter.h"

// Fills `source->states` from the arguments of `functions`. Fails `source` if
// two of them disagree on a state.
void partFindStates(PartPteSource *source, const PartOps *functions);

// The runtime gives a state its first value whenever it loads a method, and it
// may load one long after another has run. So if `function` has a state that
// other methods have too, this starts its method with steps that give all such
// states their first values, unless a mark in their arena says that they have.
// Lazy states get theirs in such steps too.
void partEmitStateSetup(PartEmitter *e, MlirOperation function);

// Returns the method's tensor for the state that `argument` of `function`
// stands for, or null if the argument is an input.
PartPteValue *partEmitState(PartEmitter *e, MlirOperation function,
                            intptr_t argument);

#endif

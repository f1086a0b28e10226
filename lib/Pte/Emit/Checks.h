// Makes a run fail if it breaks what the export promised.
#ifndef PART_PTE_EMIT_CHECKS_H
#define PART_PTE_EMIT_CHECKS_H

#include "Pte/Emit/Emitter.h"

// Emits the op at hand, which is an assertion.
void partEmitAssertion(PartEmitter *e);
// Emits the op at hand, which binds an input's shape to symbols. The runtime
// itself checks only that an input's bytes fit.
void partEmitShapeCheck(PartEmitter *e);
// These fail the run if `tensor` is empty, or if `number` is zero.
void partEmitElementsCheck(PartEmitter *e, PartPteValue *tensor);
void partEmitNonzeroCheck(PartEmitter *e, PartPteValue *number);

#endif

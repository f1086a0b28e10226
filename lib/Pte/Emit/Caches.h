// Writes and reads a state where it lies, so that a call costs no more for a
// cache that is long.
#ifndef PART_PTE_EMIT_CACHES_H
#define PART_PTE_EMIT_CACHES_H

#include "Pte/Emit/Emitter.h"

// Returns false, with nothing emitted, unless the op at hand copies rows into a
// state or reads one contiguous block of it.
bool partEmitCacheOp(PartEmitter *e);

#endif

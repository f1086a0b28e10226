// Emits blocks of ops, and turns branches and loops into jumps.
#ifndef PART_PTE_EMIT_BLOCKS_H
#define PART_PTE_EMIT_BLOCKS_H

#include "Pte/Emit/Emitter.h"

// Emits all but the terminator, which is the op at hand afterwards. A mutable
// tensor is represented by its contents so far. Buffers that branches share are
// left pointing at their `owner`.
void partEmitBlock(PartEmitter *e, MlirBlock block);

// Follows `owner` to the end of the chain. `buffer` may be null.
static inline PartBuffer *partRootBuffer(PartBuffer *buffer) {
  while (buffer && buffer->owner != buffer)
    buffer = buffer->owner;
  return buffer;
}

#endif

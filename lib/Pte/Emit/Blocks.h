// Blocks of ops, with branches and loops as jumps.
#ifndef PART_PTE_EMIT_BLOCKS_H
#define PART_PTE_EMIT_BLOCKS_H

#include "Pte/Emit/Emitter.h"

// Emits all but the terminator, which is the op at hand afterwards. What stands
// for a mutable tensor is its contents so far. Buffers that branches share are
// left pointing at their `owner`.
void partEmitBlock(PartEmitter *e, MlirBlock block);

// The end of that chain. `buffer` may be null.
static inline PartBuffer *partRootBuffer(PartBuffer *buffer) {
  while (buffer && buffer->owner != buffer)
    buffer = buffer->owner;
  return buffer;
}

#endif

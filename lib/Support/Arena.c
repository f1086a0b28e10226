#include "Support/Arena.h"

#include <malloc.h>
#include <string.h>

// AddressSanitizer sees an overrun only if each allocation is a chunk.
#ifdef PART_SANITIZE
enum { SharedChunkSize = 0 };
#else
enum { SharedChunkSize = 64 * 1024 };
#endif
enum { FirstChunkSize = 2048, FirstVectorBytes = 32, Alignment = 8 };

struct PartArenaChunk {
  struct PartArenaChunk *previous;
  _Alignas(Alignment) char bytes[];
};

static char *addChunk(PartArena *arena, size_t bytes) {
  struct PartArenaChunk *chunk = calloc(1, sizeof(*chunk) + bytes);
  if (!chunk)
    abort();
  chunk->previous = arena->chunks;
  arena->chunks = chunk;
  return chunk->bytes;
}

void *partArenaAlloc(PartArena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)-1 / 2)
    abort();
  if (bytes + 1 > SharedChunkSize / 4)
    return addChunk(arena, bytes);
  bytes = (bytes + Alignment - 1) & ~(size_t)(Alignment - 1);
  if (bytes >= arena->available) {
    // Chunks start small, as many arenas answer one question and end.
    arena->chunkSize = (2 * arena->chunkSize) + FirstChunkSize + bytes;
    if (arena->chunkSize > SharedChunkSize)
      arena->chunkSize = SharedChunkSize;
    arena->next = addChunk(arena, arena->chunkSize);
    arena->available = arena->chunkSize;
  }
  void *result = arena->next;
  arena->next += bytes;
  arena->available -= bytes;
  return result;
}

void partArenaRelease(PartArena *arena) {
  while (arena->chunks) {
    struct PartArenaChunk *previous = arena->chunks->previous;
    free(arena->chunks);
    arena->chunks = previous;
  }
  *arena = (PartArena){0};
}

void *partArenaGrow(PartArena *arena, const void *items, size_t *capacity,
                    size_t size) {
  size_t used = *capacity;
  // Many vectors, such as each partition's, stay at one or two items.
  *capacity = used ? used * 2 : (FirstVectorBytes + size - 1) / size;
  void *larger = partArenaAlloc(arena, *capacity, size);
  if (used)
    memcpy(larger, items, used * size);
  return larger;
}

void partReuseMemory(void) {
  enum { LargestReused = 32 << 20 };
  (void)mallopt(M_MMAP_THRESHOLD, LargestReused);
  (void)mallopt(M_TRIM_THRESHOLD, 8 * LargestReused);
}

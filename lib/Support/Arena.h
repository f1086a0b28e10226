// An arena frees all of its memory at once. Growable arrays live in one.
#ifndef PART_SUPPORT_ARENA_H
#define PART_SUPPORT_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define PART_MUST_USE __attribute__((warn_unused_result))
#define PART_PRINTF(formatIndex)                                               \
  __attribute__((format(printf, formatIndex, (formatIndex) + 1)))
#define PART_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// A zeroed arena is empty and ready for use.
typedef struct PartArena {
  struct PartArenaChunk *chunks;
  char *next;
  size_t available, chunkSize;
} PartArena;

// Returns `count * size` zeroed bytes, valid until the arena is released. Like
// MLIR, it aborts when memory runs out instead of returning null, so sizes that
// come from a file must be checked against a limit first.
__attribute__((returns_nonnull)) void *
partArenaAlloc(PartArena *arena, size_t count, size_t size);
#define PART_NEW(arena, Type, count)                                           \
  ((Type *)partArenaAlloc(arena, count, sizeof(Type)))

// Frees everything and leaves the arena empty.
void partArenaRelease(PartArena *arena);

// Has the process keep freed blocks for reuse, since fresh pages cost the
// interpreter more than most ops do. It is for a tool to call.
void partReuseMemory(void);

// Declares a growable array that is empty when zeroed. A push may move `items`.
#define PART_VECTOR(Type)                                                      \
  struct {                                                                     \
    Type *items;                                                               \
    size_t count, capacity;                                                    \
  }

// Appends one element, which must not be computed from `vector->count`.
#define PART_PUSH(arena, vector, ...)                                          \
  do {                                                                         \
    if ((vector)->count == (vector)->capacity)                                 \
      (vector)->items = (__typeof__((vector)->items))partArenaGrow(            \
          arena, (const void *)(vector)->items, &(vector)->capacity,           \
          sizeof(__typeof__(*(vector)->items)));                               \
    (vector)->items[(vector)->count] = (__VA_ARGS__);                          \
    ++(vector)->count;                                                         \
  } while (0)
// Gives an empty vector room for `wanted` elements. Growing to that size by
// pushes would waste as much memory again in the arena.
#define PART_RESERVE(arena, vector, wanted)                                    \
  do {                                                                         \
    (vector)->capacity = (wanted);                                             \
    (vector)->items = (__typeof__((vector)->items))partArenaAlloc(             \
        arena, (vector)->capacity, sizeof(__typeof__(*(vector)->items)));      \
  } while (0)
#define PART_POP(vector) ((vector)->items[--(vector)->count])
#define PART_LAST(vector) ((vector)->items[(vector)->count - 1])
#define PART_SORT(vector, compare)                                             \
  ((vector)->count ? qsort((void *)(vector)->items, (vector)->count,           \
                           sizeof(__typeof__(*(vector)->items)), compare)      \
                   : (void)0)
// Reverses the order of the elements from index `first` on.
#define PART_REVERSE(vector, first)                                            \
  for (size_t low = (first), high = (vector)->count; low + 1 < high; ++low) {  \
    __typeof__(*(vector)->items) held = (vector)->items[low];                  \
    (vector)->items[low] = (vector)->items[--high];                            \
    (vector)->items[high] = held;                                              \
  }

// Returns a larger copy of a full array and updates `*capacity`.
__attribute__((returns_nonnull)) void *partArenaGrow(PartArena *arena,
                                                     const void *items,
                                                     size_t *capacity,
                                                     size_t size);

#endif

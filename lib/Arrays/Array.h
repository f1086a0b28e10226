// The inputs and outputs of a run are named arrays in memory.
#ifndef PART_ARRAYS_ARRAY_H
#define PART_ARRAYS_ARRAY_H

#include "Torch/Dialect/Torch.h"

#define PART_MAX_ARRAY_BYTES ((size_t)16 << 30)

// The elements are in row-major order. All parts live in one arena.
typedef struct PartArray {
  const char *name;
  PartDtype dtype;
  int rank;
  const int64_t *sizes;
  size_t count;
  char *data;
  // If not null, says why this is no numeric array. `data` then has raw bytes.
  const char *problem;
} PartArray;

typedef PART_VECTOR(PartArray) PartArrays;

// Sets `count` from the sizes. Fails on a negative size, or past the limit.
PART_MUST_USE bool partArrayCount(PartArray *array);
size_t partArrayBytes(const PartArray *array);
// Returns null if no array has that name.
const PartArray *partArrayFind(const PartArrays *arrays, const char *name);
bool partArraysAreAlike(const PartArray *a, const PartArray *b);

// Returns whether arrays of this dtype can be read, written and compared.
bool partArrayHolds(PartDtype dtype);
// Returns an element, which is exact for every dtype that an array can hold.
long double partArrayAt(const PartArray *array, size_t index);

// Returns text such as `f32[1,3,?]`.
const char *partShapeText(PartArena *arena, PartDtype dtype, int rank,
                          const int64_t *sizes);
const char *partArrayShapeText(PartArena *arena, const PartArray *array);
const char *partArrayElementText(PartArena *arena, const PartArray *array,
                                 size_t index);

#endif

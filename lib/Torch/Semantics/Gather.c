#include "Torch/Semantics/Gather.h"

enum { Tile = 32, ChunkBytes = 1 << 20 };

// With dimensions merged where they can be, and strides in bytes. Its rank is
// at least two.
typedef struct Walk {
  int rank;
  int64_t sizes[PartMaxRank + 2], strides[PartMaxRank + 2], width;
} Walk;

static Walk simplify(const PartConstant *constant) {
  Walk walk = {.width = partDtypeInfo(constant->dtype)->bytes};
  for (int i = 0; i < constant->rank; ++i) {
    int64_t size = constant->sizes[i];
    int64_t stride = constant->strides[i] * walk.width;
    if (size == 1)
      continue;
    if (walk.rank && walk.strides[walk.rank - 1] == size * stride)
      size *= walk.sizes[--walk.rank];
    walk.sizes[walk.rank] = size;
    walk.strides[walk.rank++] = stride;
  }
  for (; walk.rank < 2; ++walk.rank) {
    walk.sizes[walk.rank] = 1;
    walk.strides[walk.rank] = walk.width;
  }
  return walk;
}

// In tiles, so that a transposition stays in the cache. Inlined with a constant
// `width`, the copy of an element is one move.
static inline void copyTiles(const int64_t *sizes, const int64_t *strides,
                             const char *from, char *to, int64_t width) {
  for (int64_t left = 0; left < sizes[1]; left += Tile) {
    int64_t right = left + Tile < sizes[1] ? left + Tile : sizes[1];
    for (int64_t row = 0; row < sizes[0]; ++row)
      for (int64_t column = left; column < right; ++column)
        memcpy(to + (((row * sizes[1]) + column) * width),
               from + (row * strides[0]) + (column * strides[1]),
               (size_t)width);
  }
}

static void copyPlane(const Walk *walk, const char *from, char *to) {
  const int64_t *sizes = walk->sizes + walk->rank - 2;
  const int64_t *strides = walk->strides + walk->rank - 2;
  if (walk->width == 4)
    copyTiles(sizes, strides, from, to, 4);
  else if (walk->width == 2)
    copyTiles(sizes, strides, from, to, 2);
  else if (walk->width == 1)
    copyTiles(sizes, strides, from, to, 1);
  else
    copyTiles(sizes, strides, from, to, walk->width);
}

static void copyAll(const Walk *walk, const char *from, char *to) {
  int outer = walk->rank - 2;
  int64_t planeBytes =
      partProduct(walk->sizes, outer, walk->rank) * walk->width;
  int64_t planes = planeBytes ? partProduct(walk->sizes, 0, outer) : 0;
  for (int64_t plane = 0; plane < planes; ++plane) {
    int64_t offset = 0, rest = plane;
    for (int i = outer; i--; rest /= walk->sizes[i])
      offset += rest % walk->sizes[i] * walk->strides[i];
    copyPlane(walk, from + offset, to + (plane * planeBytes));
  }
}

static bool isRowMajor(const Walk *walk) {
  return walk->rank == 2 && walk->sizes[1] == 1 &&
         walk->strides[0] == walk->width;
}

bool partIsRowMajor(const PartConstant *constant) {
  Walk walk = simplify(constant);
  return isRowMajor(&walk);
}

PartConstant partPermuteConstant(PartArena *arena, const PartConstant *constant,
                                 const int64_t *order) {
  int64_t *sizes = PART_NEW(arena, int64_t, (size_t)constant->rank);
  int64_t *strides = PART_NEW(arena, int64_t, (size_t)constant->rank);
  for (int i = 0; i < constant->rank; ++i) {
    sizes[i] = constant->sizes[order[i]];
    strides[i] = constant->strides[order[i]];
  }
  return (PartConstant){constant->dtype, constant->rank, sizes, strides,
                        constant->bytes};
}

void partGatherElements(const PartConstant *constant, char *to) {
  Walk walk = simplify(constant);
  if (!isRowMajor(&walk))
    copyAll(&walk, constant->bytes, to);
  else if (walk.sizes[0])
    memcpy(to, constant->bytes, (size_t)partConstantBytes(constant));
}

void partStreamElements(const PartConstant *constant, MlirStringCallback write,
                        void *userData) {
  Walk walk = simplify(constant);
  int64_t bytes = partConstantBytes(constant), rows = walk.sizes[0];
  if (!bytes || isRowMajor(&walk)) {
    write(mlirStringRefCreate(constant->bytes, (size_t)bytes), userData);
    return;
  }
  int64_t rowBytes = bytes / rows;
  int64_t step = ChunkBytes / rowBytes > Tile ? ChunkBytes / rowBytes : Tile;
  PartArena arena = {0};
  char *chunk = partArenaAlloc(&arena, (size_t)(step < rows ? step : rows),
                               (size_t)rowBytes);
  for (int64_t row = 0; row < rows; row += step) {
    walk.sizes[0] = rows - row < step ? rows - row : step;
    copyAll(&walk, constant->bytes + (row * walk.strides[0]), chunk);
    write(mlirStringRefCreate(chunk, (size_t)(walk.sizes[0] * rowBytes)),
          userData);
  }
  partArenaRelease(&arena);
}

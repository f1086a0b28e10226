#include "Torch/Semantics/Gather.h"

#include "Support/File.h"

enum { Tile = 32, Line = 16, ChunkBytes = 1 << 18 };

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
  // Copies, as the compiler must assume that writing bytes changes the arrays.
  int64_t rows = sizes[0], columns = sizes[1], down = strides[0],
          across = strides[1];
  for (int64_t left = 0; left < columns; left += Tile) {
    int64_t right = left + Tile < columns ? left + Tile : columns;
    for (int64_t row = 0; row < rows; ++row)
#pragma GCC unroll 8
      for (int64_t column = left; column < right; ++column)
        memcpy(to + (((row * columns) + column) * width),
               from + (row * down) + (column * across), (size_t)width);
  }
}

typedef uint32_t Four __attribute__((vector_size(16), aligned(1), may_alias));

static inline void transposeFour(const char *from, int64_t fromStep, char *to,
                                 int64_t toStep) {
  Four in[4], half[4];
  for (int i = 0; i < 4; ++i)
    in[i] = *(const Four *)(from + (i * fromStep));
  for (int i = 0; i < 4; i += 2) {
    half[i] = __builtin_shufflevector(in[i], in[i + 1], 0, 4, 1, 5);
    half[i + 1] = __builtin_shufflevector(in[i], in[i + 1], 2, 6, 3, 7);
  }
  for (int64_t i = 0; i < 2; ++i) {
    *(Four *)(to + (2 * i * toStep)) =
        __builtin_shufflevector(half[i], half[i + 2], 0, 1, 4, 5);
    *(Four *)(to + (((2 * i) + 1) * toStep)) =
        __builtin_shufflevector(half[i], half[i + 2], 2, 3, 6, 7);
  }
}

// A plain transposition of 32-bit elements, of at least 4 by `Line`.
// The last tiles overlap the ones before. The processor does not foresee reads
// of such short runs, so those of the next tiles are asked for.
static void transposeWords(int64_t rows, int64_t columns, int64_t step,
                           const char *from, char *to) {
  enum { Width = 4 };
  for (int64_t next = 0; next < columns; next += Line) {
    int64_t left = next + Line < columns ? next : columns - Line;
    for (int64_t below = 0; below < rows; below += 4) {
      int64_t row = below + 4 < rows ? below : rows - 4;
      const char *corner = from + (left * step) + (row * Width);
      for (int64_t i = 0; i < 4 && left + (2L * Line) <= columns; ++i)
        __builtin_prefetch(corner + ((Line + (below % Line) + i) * step));
      for (int64_t i = 0; i < Line; i += 4)
        transposeFour(corner + (i * step), step,
                      to + (((row * columns) + left + i) * Width),
                      columns * Width);
    }
  }
}

static void copyPlane(const Walk *walk, const char *from, char *to) {
  const int64_t *sizes = walk->sizes + walk->rank - 2;
  const int64_t *strides = walk->strides + walk->rank - 2;
  if (walk->width == 4 && strides[0] == 4 && sizes[0] >= 4 && sizes[1] >= Line)
    transposeWords(sizes[0], sizes[1], strides[1], from, to);
  else if (walk->width == 4)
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

MlirStringRef partStorageOf(const PartConstant *constant) {
  int64_t last = 0;
  for (int i = 0; i < constant->rank; ++i)
    last += (constant->sizes[i] - 1) * constant->strides[i];
  return mlirStringRefCreate(constant->bytes,
                             partConstantBytes(constant)
                                 ? (size_t)(last + 1) *
                                       partDtypeInfo(constant->dtype)->bytes
                                 : 0);
}

bool partIsRowMajor(const PartConstant *constant) {
  Walk walk = simplify(constant);
  return isRowMajor(&walk);
}

bool partHaveSameBytes(const PartConstant *a, const PartConstant *b) {
  bool isSame = true;
  if (partSameSizes(a->strides, b->strides, a->rank)) {
    isSame =
        a->bytes == b->bytes || partSame(partStorageOf(a), partStorageOf(b));
  } else {
    for (int64_t i = partProduct(a->sizes, 0, a->rank); isSame && i--;)
      isSame = memcmp(partElementAt(a, i), partElementAt(b, i),
                      partDtypeInfo(a->dtype)->bytes) == 0;
  }
  partDropPages(partStorageOf(a));
  partDropPages(partStorageOf(b));
  return isSame;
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
  partDropPages(partStorageOf(constant));
}

void partStreamElements(const PartConstant *constant, MlirStringCallback write,
                        void *userData) {
  Walk walk = simplify(constant);
  int64_t bytes = partConstantBytes(constant), rows = walk.sizes[0];
  if (!bytes || isRowMajor(&walk)) {
    partReadOnce(mlirStringRefCreate(constant->bytes, (size_t)bytes), write,
                 userData);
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
  partDropPages(partStorageOf(constant));
}

static void findNonzero(MlirStringRef bytes, void *isFound) {
  *(bool *)isFound |=
      bytes.length && (bytes.data[0] || memcmp(bytes.data, bytes.data + 1,
                                               bytes.length - 1) != 0);
}

bool partIsAllZeros(const PartConstant *constant) {
  bool hasNonzero = false;
  partReadOnce(partStorageOf(constant), findNonzero, &hasNonzero);
  return !hasNonzero;
}

// NumPy's .npz is a zip archive of .npy arrays. NumPy has no bfloat16, so such
// an array is stored as its uint16 bits, under its name followed by `_bf16`.
#ifndef PART_ARRAYS_NPZ_H
#define PART_ARRAYS_NPZ_H

#include "Arrays/Array.h"
#include "Support/File.h"

// One array of an open file. Its `array` has no data.
typedef struct PartNpy {
  PartArray array;
  bool isBigEndian, isColumnMajor;
  size_t index, start, left;
  struct zip_file *file;
} PartNpy;

typedef struct PartNpz {
  PartFile *file;
  struct zip *archive;
  PART_VECTOR(PartNpy) members;
} PartNpz;

// A function that returns text gives null, or an error message that lives as
// long as `arena`.

// Reads only the arrays' headers. The caller closes `out`, even after an error.
const char *partNpzOpen(PartArena *arena, const char *path, PartNpz *out);
void partNpzClose(PartNpz *npz);
// These go to an array's first element, and read on from there. The checksum is
// verified with the last byte.
const char *partNpyRewind(PartNpz *npz, PartNpy *npy);
const char *partNpyReadBytes(PartNpy *npy, char *to, size_t size);
// Makes `array`, whose data is ordered as in `npy`, little-endian and
// row-major.
void partNpyArrange(PartArena *arena, const PartNpy *npy, PartArray *array);

// Appends all the arrays of the file to `out`.
const char *partNpzRead(PartArena *arena, const char *path, PartArrays *out);
// A failure leaves the file as it was. The same arrays give the same bytes.
const char *partNpzWrite(PartArena *arena, const char *path,
                         const PartArrays *arrays);

#endif

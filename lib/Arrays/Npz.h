// NumPy's .npz is a zip archive of .npy arrays. NumPy has no bfloat16, so such
// an array is stored as its uint16 bits, under its name followed by `_bf16`.
#ifndef PART_ARRAYS_NPZ_H
#define PART_ARRAYS_NPZ_H

#include "Arrays/Array.h"

// Both functions return null, or an error message that lives in `arena`.

// Appends the arrays that `bytes` hold to `out`.
const char *partNpzRead(PartArena *arena, MlirStringRef bytes, PartArrays *out);
// A failure leaves the file as it was. The same arrays give the same bytes.
const char *partNpzWrite(PartArena *arena, const char *path,
                         const PartArrays *arrays);

#endif

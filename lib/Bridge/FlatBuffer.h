// Wraps Google's FlatBufferBuilder. A buffer is built from its leaves up:
// whatever a table or a vector refers to must be made first.
#ifndef PART_BRIDGE_FLATBUFFER_H
#define PART_BRIDGE_FLATBUFFER_H

#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PartFlat PartFlat;
// Refers to something that has been added. Zero refers to nothing.
typedef uint32_t PartFlatRef;

// The caller owns the result. Its bytes never move while they fit `capacity`.
PartFlat *partFlatCreate(size_t capacity);
void partFlatDestroy(PartFlat *flat);

PartFlatRef partFlatString(PartFlat *flat, MlirStringRef text);
// Adds a vector of scalars, aligned to the larger of `size` and `alignment`. If
// `items` is null, they are left unwritten and take no memory. In the finished
// buffer, the result is the vector's distance in bytes from the end, and the
// items follow a 32-bit count.
PartFlatRef partFlatScalars(PartFlat *flat, const void *items, size_t count,
                            size_t size, size_t alignment);
PartFlatRef partFlatRefs(PartFlat *flat, const PartFlatRef *items,
                         size_t count);

typedef struct PartFlatField {
  unsigned id;    // counts from zero; a union takes two, its type first
  unsigned size;  // of a scalar: 1, 2, 4 or 8; zero for a PartFlatRef
  uint64_t bits;  // the field is left out if they are zero...
  bool keepsZero; // ...unless the schema has another default
} PartFlatField;

PartFlatRef partFlatTable(PartFlat *flat, size_t count,
                          const PartFlatField *fields);

#define PART_FLAT_FIELD(id, size, bits) {id, size, (uint64_t)(bits), false}
#define PART_FLAT_REF(id, ref) PART_FLAT_FIELD(id, 0, ref)
#define PART_FLAT_8(id, value) PART_FLAT_FIELD(id, 1, value)
#define PART_FLAT_32(id, value) PART_FLAT_FIELD(id, 4, value)
#define PART_FLAT_64(id, value) PART_FLAT_FIELD(id, 8, value)
// At most one field's expression may add to the buffer, because C leaves the
// order of their evaluation open and the bytes depend on it.
#define PART_FLAT_TABLE(flat, ...)                                             \
  partFlatTable(                                                               \
      flat, sizeof((PartFlatField[]){__VA_ARGS__}) / sizeof(PartFlatField),    \
      (PartFlatField[]){__VA_ARGS__})

// Returns the bytes, which `flat` owns, or null data if they would exceed the
// format's limit of 2 GiB. `identifier` has four characters.
MlirStringRef partFlatFinish(PartFlat *flat, PartFlatRef root,
                             const char *identifier);

#ifdef __cplusplus
}
#endif

#endif

// Reads a flatbuffer that may be damaged. What lies outside it reads as absent.
#ifndef PART_IMPORT_FLATTABLE_H
#define PART_IMPORT_FLATTABLE_H

#include "Support/Text.h"

typedef struct PartFlatFile {
  MlirStringRef bytes;
  bool isDamaged;
} PartFlatFile;

// Tables and vectors are known by their places in the file, and zero is none.
typedef uint64_t PartFlatPlace;

// Reads `size` bytes, of which there are at most eight, as an unsigned number.
uint64_t partFlatNumberAt(PartFlatFile *file, PartFlatPlace place, size_t size);
PartFlatPlace partFlatRoot(PartFlatFile *file);
uint64_t partFlatNumber(PartFlatFile *file, PartFlatPlace table, unsigned field,
                        size_t size);
// Gives the table, vector or string that a field refers to.
PartFlatPlace partFlatChild(PartFlatFile *file, PartFlatPlace table,
                            unsigned field);
// Gives the bytes of a string, or of a vector whose items have `size` each.
MlirStringRef partFlatBytes(PartFlatFile *file, PartFlatPlace vector,
                            size_t size);
// Gives an item of a vector of tables or strings, and zero past the last.
PartFlatPlace partFlatItem(PartFlatFile *file, PartFlatPlace vector,
                           size_t index);

#endif

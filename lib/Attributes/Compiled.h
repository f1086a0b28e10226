// Reads and writes what --compile-partitions leaves on a partition's function.
#ifndef PART_ATTRIBUTES_COMPILED_H
#define PART_ATTRIBUTES_COMPILED_H

#include "Attributes/Attributes.h"

// Returns the backend's name in ExecuTorch's runtime, or null data.
static inline MlirStringRef partDelegateOf(MlirOperation function) {
  return partStringValue(partGetAttribute(function, PART_ATTR_DELEGATE));
}

static inline bool partIsCompiled(MlirOperation function) {
  return partGetAttribute(function, PART_ATTR_BLOB).ptr;
}

// Returns `count` bytes, which the context owns, for the caller to fill in.
char *partNewBlob(MlirOperation function, const char *delegate, size_t count);
// `blob` is copied.
void partSetBlob(MlirOperation function, const char *delegate,
                 MlirStringRef blob);
// Returns null data if there is no blob, or if its bytes were elided.
MlirStringRef partBlobOf(MlirOperation function);

// Returns whether `part.named_data` is absent, or holds only resources that
// have their bytes. Delegates look these up by key and may share them.
bool partHasNamedData(MlirOperation function);
// Returns one of the constants that the call takes after its own arguments, or
// null past the last. A damaged module may hold any attribute here.
MlirAttribute partConstantArgumentAt(MlirOperation function, intptr_t index);
// Returns how many bytes the delegate may read past the end of a tensor.
int64_t partExtraBytesOf(MlirOperation function);

// Holds a figure that a compiler gives for its result, such as "cycles".
typedef struct PartEstimate {
  MlirStringRef name;
  int64_t value;
} PartEstimate;

void partSetEstimates(MlirOperation function, size_t count,
                      const PartEstimate *estimates);
// Reads the estimates in order of name. Returns false past the last.
bool partEstimateAt(MlirOperation function, intptr_t index, PartEstimate *out);

#endif

// What --compile-partitions leaves on a partition's function.
#ifndef PART_ATTRIBUTES_COMPILED_H
#define PART_ATTRIBUTES_COMPILED_H

#include "Attributes/Attributes.h"

// The name under which ExecuTorch's runtime knows the backend, or null data.
static inline MlirStringRef partDelegateOf(MlirOperation function) {
  return partStringValue(partGetAttribute(function, PART_ATTR_DELEGATE));
}

static inline bool partIsCompiled(MlirOperation function) {
  return partGetAttribute(function, PART_ATTR_BLOB).ptr;
}

// Returns `count` bytes of the context for the caller to fill in.
char *partNewBlob(MlirOperation function, const char *delegate, size_t count);
// `blob` is copied.
void partSetBlob(MlirOperation function, const char *delegate,
                 MlirStringRef blob);
// Null data if there is none, or its bytes were elided.
MlirStringRef partBlobOf(MlirOperation function);

// Whether `part.named_data` is absent, or a dictionary of resources that all
// have their bytes. They are what a delegate looks up by key, and may share.
bool partHasNamedData(MlirOperation function);
// One of the constants that its call takes after its own arguments, or null
// past the last. A damaged module may hold any attribute here.
MlirAttribute partConstantArgumentAt(MlirOperation function, intptr_t index);
// How far its delegate may read past the end of a tensor.
int64_t partExtraBytesOf(MlirOperation function);

// What a compiler says of its result, such as "cycles".
typedef struct PartEstimate {
  MlirStringRef name;
  int64_t value;
} PartEstimate;

void partSetEstimates(MlirOperation function, size_t count,
                      const PartEstimate *estimates);
// In the order of their names. Returns false past the last.
bool partEstimateAt(MlirOperation function, intptr_t index, PartEstimate *out);

#endif

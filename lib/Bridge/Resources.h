// Access to `dense_resource` attributes, which the C API reads only an element
// at a time.
#ifndef PART_BRIDGE_RESOURCES_H
#define PART_BRIDGE_RESOURCES_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Both belong to the context. The bytes have null data if they were elided.
MlirStringRef partResourceBytes(MlirAttribute resource);
MlirStringRef partResourceName(MlirAttribute resource);

// The same bytes, still stored once, as a tensor of another type.
MlirAttribute partResourceWithType(MlirAttribute resource, MlirType type);

// A new resource of `count` int8, aligned for any number, which the caller
// fills in at `*outBytes`.
MlirAttribute partCreateBytes(MlirContext context, MlirStringRef name,
                              size_t count, char **outBytes);

// A running hash by LLVM's XXH3, which starts zeroed.
typedef struct PartHash {
  uint64_t words[2];
} PartHash;

// An MlirStringCallback for a PartHash. Where the pieces are cut matters.
void partHashAdd(MlirStringRef bytes, void *hash);

#ifdef __cplusplus
}
#endif

#endif

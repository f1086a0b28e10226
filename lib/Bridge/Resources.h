// Gives access to whole `dense_resource` attributes, which the C API reads only
// one element at a time.
#ifndef PART_BRIDGE_RESOURCES_H
#define PART_BRIDGE_RESOURCES_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// The context owns both results. The bytes have null data if they were elided.
MlirStringRef partResourceBytes(MlirAttribute resource);
MlirStringRef partResourceName(MlirAttribute resource);

// Returns a tensor of another type that shares the bytes of `resource`.
MlirAttribute partResourceWithType(MlirAttribute resource, MlirType type);

// Creates a resource of `count` int8 elements, aligned for any number type. The
// caller fills it in at `*outBytes`. For a large model it lies in a scratch
// file.
MlirAttribute partCreateBytes(MlirContext context, MlirStringRef name,
                              size_t count, char **outBytes);

// Holds a running hash, computed with LLVM's XXH3. It starts zeroed.
typedef struct PartHash {
  uint64_t words[2];
} PartHash;

// Adds `bytes` to a PartHash. The hash depends on where the pieces are cut.
void partHashAdd(MlirStringRef bytes, void *hash);

#ifdef __cplusplus
}
#endif

#endif

// The pickle of a state dict, and copying each tensor that fits a storage.
#include "Harness.h"

#include "Import/Archive/Pickle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  enum { StorageBytes = 1024 };
  PartArena arena = {0};
  PartPickledTensors tensors = {0};
  partPickleRead(&arena, mlirStringRefCreate((const char *)data, size),
                 &tensors);
  const char *storage = PART_NEW(&arena, char, StorageBytes);
  for (size_t i = 0; i < tensors.count; ++i) {
    PartLayout layout;
    if (!partPickledLayout(&tensors.items[i], &layout) ||
        !partLayoutFits(&layout, StorageBytes) ||
        partLayoutElements(&layout) > StorageBytes)
      continue;
    partLayoutGather(&layout, storage,
                     partArenaAlloc(&arena, (size_t)partLayoutElements(&layout),
                                    partDtypeInfo(layout.dtype)->bytes));
  }
  partArenaRelease(&arena);
  return 0;
}

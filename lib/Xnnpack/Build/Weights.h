// Chooses keys for the filters, biases and scales that XNNPACK packs on load.
//
// With the weight cache on, the delegate packs a layer once for all programs of
// the process. It knows the layer by its filter's key followed by its bias's,
// and finds each key by the address of the bytes. So:
//
// - A key stands for the bytes and for all else that says how they are packed.
// - Within a partition, no two keys lie at one address.
//
// Equal filters are still stored once. They take the key of their first layer
// in the partition, and a layer that packs them in another way is told apart by
// its bias. It gets one of zeros if it has none.
#ifndef PART_XNNPACK_BUILD_WEIGHTS_H
#define PART_XNNPACK_BUILD_WEIGHTS_H

#include "Xnnpack/Build/Forms.h"

// Sets `packed` and `packedScales` of every value that a node packs. All
// partitions of a module share `resources`, which starts empty and lives in the
// arena of the PartTorch.
void partXnnNameWeights(PartXnn *x, PartStringMap *resources);

#endif

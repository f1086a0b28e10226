// Reads the tensors out of the pickle that torch.save writes. Nothing in it is
// run, and one that names anything but tensors and their subclasses is refused.
#ifndef PART_IMPORT_ARCHIVE_PICKLE_H
#define PART_IMPORT_ARCHIVE_PICKLE_H

#include "Import/Archive/Layout.h"

typedef struct PartPickledTensor {
  MlirStringRef name;       // its keys and attributes, with dots between them
  MlirStringRef storageKey; // its bytes are in the entry `data/KEY`
  PartDtype dtype;
  const struct PartPickleValue *arguments;
} PartPickledTensor;

typedef PART_VECTOR(PartPickledTensor) PartPickledTensors;

// Returns null, or the end of an error sentence. The results live in `arena`
// and point into `bytes`.
const char *partPickleRead(PartArena *arena, MlirStringRef bytes,
                           PartPickledTensors *out);
// Returns false if a size, stride or offset is missing or negative, or if the
// rank is over PartMaxRank.
PART_MUST_USE bool partPickledLayout(const PartPickledTensor *tensor,
                                     PartLayout *out);

#endif

// Describes where the elements of a tensor lie in its storage.
#ifndef PART_IMPORT_ARCHIVE_LAYOUT_H
#define PART_IMPORT_ARCHIVE_LAYOUT_H

#include "Support/Json.h"
#include "Torch/Dialect/Torch.h"

// The numbers count elements. An unknown size or stride is PartDynamic.
typedef struct PartLayout {
  PartDtype dtype;
  int rank;
  int64_t offset;
  int64_t sizes[PartMaxRank], strides[PartMaxRank];
} PartLayout;

// Reads a `tensor_meta`. With `usesHints`, a symbolic size takes its value for
// the example input. Returns null, or the end of an error sentence.
const char *partLayoutRead(const PartJson *meta, bool usesHints,
                           PartLayout *out);

bool partLayoutIsKnown(const PartLayout *layout);
// The functions below need known layouts. The count of elements saturates.
int64_t partLayoutElements(const PartLayout *layout);
bool partLayoutIsContiguous(const PartLayout *layout);
// Returns whether the layout has rank 4 or 5, and is contiguous once dimension
// 1 is moved last.
bool partLayoutIsChannelsLast(const PartLayout *layout);
// Returns false only if no two elements share their place.
bool partLayoutMayOverlap(const PartLayout *layout);
// Returns whether two layouts of one shape put each element in the same place.
bool partLayoutsAgree(const PartLayout *a, const PartLayout *b);
// Returns whether reshaping `from` to the sizes of `to` needs no copy.
bool partLayoutAllowsView(const PartLayout *from, const PartLayout *to);
// Returns whether every element lies within a storage of `bytes` bytes.
bool partLayoutFits(const PartLayout *layout, size_t bytes);
// Copies the elements in row-major order. The layout must fit `storage`.
void partLayoutGather(const PartLayout *layout, const char *storage, char *to);

#endif

// Indexing by constants, which is how torch-mlir and Core ATen spell
// `as_strided`, reflect padding and others, as a view or as slices.
#include "Rewrite/Pieces/Arguments.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Constants.h"
#include "Torch/Semantics/Elements.h"
#include "Transforms/Optimize/Equivalents.h"

enum { MostRuns = 16 };

static int64_t indexAt(const PartConstant *index, int64_t i) {
  return partLoadInteger(index->dtype, partElementAt(index, i));
}

static int64_t countOf(const PartConstant *index) {
  return partProduct(index->sizes, 0, index->rank);
}

// Whether the indices read every element, in order.
static bool readsInOrder(const PartType *self, const PartConstant *indices,
                         int64_t count) {
  int rank = self->rank;
  for (int dim = 0; dim < rank; ++dim)
    if (!indices[dim].bytes || countOf(&indices[dim]) != count)
      return false;
  for (int64_t i = 0; i < count; ++i) {
    for (int dim = 0; dim < rank; ++dim)
      if (indexAt(&indices[dim], i) !=
          i / partProduct(self->sizes, dim + 1, rank) % self->sizes[dim])
        return false;
  }
  return true;
}

static MlirValue inRuns(PartRewrite *r, MlirValue x, int dim,
                        const PartConstant *index) {
  MlirValue runs[MostRuns];
  size_t count = 0;
  int64_t size = partExtentKnown(r, partExtentAt(r, x, dim));
  for (int64_t start = 0, end; start < countOf(index); start = end) {
    int64_t first = indexAt(index, start);
    if (!partRewriteNeeds(r, count < MostRuns && first >= 0 && first < size))
      return x;
    for (end = start + 1; end < countOf(index) && first + end - start < size &&
                          indexAt(index, end) == first + end - start;)
      ++end;
    runs[count++] =
        partAtenNarrow(r, x, dim, partKnown(first), partKnown(end - start));
  }
  return partAtenCat(r, dim, count, runs);
}

MlirValue partIndexAsSlices(PartRewrite *r) {
  const PartType *self = partRewriteTensor(r, r->self);
  PartValues given = partGivenList(r, "indices");
  PartConstant indices[PartMaxRank] = {0};
  int end = 0;
  for (int dim = 0;
       dim < (int)given.count &&
       partRewriteNeeds(r, dim < self->rank && r->result->elements);
       ++dim) {
    if (partIsNone(given.items[dim]))
      continue;
    // Indices that are not side by side would move their dimensions.
    partRewriteNeeds(r, (!end || end == dim) &&
                            partReadConstant(r->torch, &r->torch->arena,
                                             given.items[dim], &indices[dim]) &&
                            (indices[dim].dtype == PartInt64 ||
                             indices[dim].dtype == PartInt32));
    end = dim + 1;
  }
  if (PART_FAILED(r))
    return (MlirValue){0};
  if (self->elements > 0 && self->elements == r->result->elements &&
      readsInOrder(self, indices, self->elements))
    return PART_ATEN(r, "aten.view.default", r->result->type, r->self,
                     partAtenInts(r, (PartInts[]){partShapeOf(r->result)}));
  MlirValue x = r->self;
  for (int dim = 0;
       dim < end && partRewriteNeeds(r, r->result->rank == self->rank); ++dim) {
    const PartConstant *index = &indices[dim];
    int own = index->rank - (end - dim);
    if (index->bytes &&
        partRewriteNeeds(r, countOf(index) == r->result->sizes[dim] &&
                                (own < 0 ? 1 : index->sizes[own]) ==
                                    countOf(index)))
      x = inRuns(r, x, dim, index);
  }
  return x;
}

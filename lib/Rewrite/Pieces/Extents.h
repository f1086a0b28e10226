// An extent is a size that may be known only at run time.
#ifndef PART_REWRITE_PIECES_EXTENTS_H
#define PART_REWRITE_PIECES_EXTENTS_H

#include "Rewrite/Pieces/Rewrite.h"

typedef struct PartExtent {
  int64_t known;
  MlirValue value; // a !torch.int; null if the size is known
} PartExtent;

typedef struct PartExtents {
  int rank;
  PartExtent at[PartMaxRank];
} PartExtents;

static inline PartExtent partKnown(int64_t size) {
  return (PartExtent){.known = size};
}

static inline bool partExtentIs(PartExtent extent, int64_t size) {
  return !extent.value.ptr && extent.known == size;
}

// `dim` may count from the back.
PartExtent partExtentAt(PartRewrite *r, MlirValue tensor, int dim);
// Fails unless the size is known.
int64_t partExtentKnown(PartRewrite *r, PartExtent extent);
PartExtent partExtentAdd(PartRewrite *r, PartExtent a, PartExtent b);
PartExtent partExtentSub(PartRewrite *r, PartExtent a, PartExtent b);
PartExtent partExtentMul(PartRewrite *r, PartExtent a, PartExtent b);
PartExtent partExtentDiv(PartRewrite *r, PartExtent a, PartExtent b); // floors
MlirValue partExtentValue(PartRewrite *r, PartExtent extent);

PartExtents partExtentsOf(PartRewrite *r, MlirValue tensor);
// Returns the sizes from `first` up to `end`.
PartExtents partExtentsBetween(PartRewrite *r, const PartExtents *shape,
                               int first, int end);
void partExtentsInsert(PartRewrite *r, PartExtents *shape, int dim,
                       PartExtent extent);
void partExtentsAppend(PartRewrite *r, PartExtents *shape, PartExtent extent);
PartExtent partExtentsProduct(PartRewrite *r, const PartExtents *shape,
                              PartDims dims);
void partExtentsBroadcast(PartRewrite *r, PartExtents *shape,
                          const PartExtents *other);
MlirValue partExtentsValue(PartRewrite *r, const PartExtents *shape);
MlirType partExtentsType(PartRewrite *r, const PartExtents *shape,
                         PartDtype dtype);
#define PART_EXTENTS(...)                                                      \
  (&(PartExtents){sizeof((PartExtent[]){__VA_ARGS__}) / sizeof(PartExtent),    \
                  {__VA_ARGS__}})

#endif

// A rule's arguments, by their names in the schema. Integers fit in 32 bits.
#ifndef PART_TRANSFORMS_PIECES_ARGUMENTS_H
#define PART_TRANSFORMS_PIECES_ARGUMENTS_H

#include "Transforms/Pieces/Extents.h"

// Null if the argument is None, or this overload has none.
MlirValue partGiven(PartRewrite *r, const char *name);
int64_t partGivenInt(PartRewrite *r, const char *name);
bool partGivenFlag(PartRewrite *r, const char *name); // false if not given
double partGivenNumber(PartRewrite *r, const char *name, double fallback);
// Whether the argument is this constant. Never fails.
bool partGivenIs(PartRewrite *r, const char *name, double number);
PartInts partGivenInts(PartRewrite *r, const char *name);
// `count` integers, from a list of that many or of one.
PartInts partGivenIntsFor(PartRewrite *r, const char *name, int count);
int partGivenDim(PartRewrite *r, const char *name, int rank);
// From one dimension or a list. None and an empty list mean all of them.
PartDims partGivenDims(PartRewrite *r, const char *name, int rank);
PartExtent partGivenExtent(PartRewrite *r, const char *name);
PartExtents partGivenExtents(PartRewrite *r, const char *name);
// The items of a list that is not empty. The caller may change the array.
PartValues partGivenList(PartRewrite *r, const char *name);

#endif

// Reads those arguments of a rule that need not be constants.
#ifndef PART_REWRITE_PIECES_ARGUMENTS_H
#define PART_REWRITE_PIECES_ARGUMENTS_H

#include "Rewrite/Pieces/Extents.h"

PartExtent partGivenExtent(PartRewrite *r, const char *name);
PartExtents partGivenExtents(PartRewrite *r, const char *name);
// Returns a copy of a list's items. Fails the rule if the list is empty.
PartValues partGivenList(PartRewrite *r, const char *name);

#endif

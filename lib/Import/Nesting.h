// MLIR's parser and printer recurse on what nests, and have no limit.
#ifndef PART_IMPORT_NESTING_H
#define PART_IMPORT_NESTING_H

#include "Support/Text.h"

enum { PartMaxTextNesting = 1000 };

// Whether brackets, aliases that use aliases, or the operators of one affine
// expression nest deeper than that in `text`. If so, sets where.
bool partNestsTooDeep(MlirStringRef text, size_t *outLine, size_t *outColumn);

#endif

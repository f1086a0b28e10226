// MLIR's parser and printer recurse on nested text without any limit.
#ifndef PART_IMPORT_NESTING_H
#define PART_IMPORT_NESTING_H

#include "Support/Text.h"

enum { PartMaxTextNesting = 1000 };

// Returns whether brackets, aliases of aliases or the operators of one affine
// expression nest deeper than the limit in `text`. If so, sets the position.
bool partNestsTooDeep(MlirStringRef text, size_t *outLine, size_t *outColumn);

#endif

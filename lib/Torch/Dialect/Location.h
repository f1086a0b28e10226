// Tells where an op came from. An imported op's location has the form
// "node"("module.path"("file.py":line:0)), without the parts that are unknown.
#ifndef PART_TORCH_DIALECT_LOCATION_H
#define PART_TORCH_DIALECT_LOCATION_H

#include "Support/IR.h"

// Each part is empty or zero if unknown. The text belongs to the context.
typedef struct PartOrigin {
  MlirStringRef node, module, file;
  unsigned line, column;
} PartOrigin;

MlirLocation partOriginLocation(MlirContext context, const PartOrigin *origin);
PartOrigin partOriginAt(MlirLocation location);
PartOrigin partOriginOf(MlirOperation op);

// Returns the fx node's name, or FILE:LINE:COL if there is none.
MlirStringRef partNodeName(PartArena *arena, MlirOperation op);
// Returns FILE:LINE, or empty text if that is unknown.
const char *partSourceLine(PartArena *arena, MlirOperation op);

#endif

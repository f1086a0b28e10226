// Where an op came from. An imported op's location is
// "node"("module.path"("file.py":line:0)), less the parts that are not known.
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

// The fx node's name, or FILE:LINE:COL if there is none.
MlirStringRef partNodeName(PartArena *arena, MlirOperation op);
// FILE:LINE, or empty.
const char *partSourceLine(PartArena *arena, MlirOperation op);

#endif

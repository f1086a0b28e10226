// Builds the pieces that hold weights.
#ifndef PART_REWRITE_PIECES_LITERALS_H
#define PART_REWRITE_PIECES_LITERALS_H

#include "Bridge/Tasks.h"
#include "Rewrite/Pieces/Rewrite.h"
#include "Torch/Semantics/Constants.h"

// Copies the elements. A large literal is a resource, named after the location.
MlirValue partBuildLiteral(PartBuilder *builder, const PartConstant *constant);

typedef struct PartLiteralSource {
  PartConstant constant;
  // If not null, changes the copy at `bytes`, perhaps on another thread.
  void (*change)(const struct PartLiteralSource *source);
  const void *userData;
  char *bytes;
} PartLiteralSource;

// Works like partBuildLiteral, but until `tasks` are waited for, `source` must
// stay alive and the literal must not be read.
MlirValue partBuildLiteralFrom(PartBuilder *builder, PartLiteralSource *source,
                               PartTasks *tasks);

// Gives 16-bit floats as f32. A weight becomes a new literal, of which little
// is in memory at once. `known` starts empty, and lets readers share its bytes.
MlirValue partBuildWidened(PartBuilder *builder, PartPointerMap *known,
                           MlirValue halves);

// Builds a literal of `items`, each converted to `dtype`.
MlirValue partAtenLiteral(PartRewrite *r, const PartInts *shape,
                          const double *items, PartDtype dtype);
// Dequantizes the int8 `steps`, with a scale for each slice along dimension 0.
MlirValue partAtenDequantizeRows(PartRewrite *r, MlirValue steps,
                                 const double *scales);

#endif

// Pieces that hold weights.
#ifndef PART_TRANSFORMS_PIECES_LITERALS_H
#define PART_TRANSFORMS_PIECES_LITERALS_H

#include "Torch/Semantics/Constants.h"
#include "Transforms/Pieces/Rewrite.h"

// Copies the elements. A large one is a resource, named after the location.
MlirValue partBuildLiteral(PartBuilder *builder, const PartConstant *constant);
// A literal of `items`, each converted to `dtype`.
MlirValue partAtenLiteral(PartRewrite *r, const PartInts *shape,
                          const double *items, PartDtype dtype);
// The dq of int8 `steps`, with a scale for each slice along dimension 0.
MlirValue partAtenDequantizeRows(PartRewrite *r, MlirValue steps,
                                 const double *scales);

#endif

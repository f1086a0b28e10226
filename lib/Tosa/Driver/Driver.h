// Finds the row of an op, and lowers ops and blocks by their rows.
#ifndef PART_TOSA_DRIVER_DRIVER_H
#define PART_TOSA_DRIVER_DRIVER_H

#include "Tosa/Ops/Families.h"

// Returns null if `op` has no row.
const PartTosaRow *partTosaFindRow(PartLowering *lowering, MlirOperation op);
// Returns whether the target's op lists have the row of `op`.
bool partTosaIsListed(PartLowering *lowering, MlirOperation op);
// Calls `row` for each kind of op, in order of name, for the op table of the
// docs. `condition` may be empty.
void partTosaListOps(void (*row)(const char *op, bool hasFloat, bool hasInt,
                                 const char *condition));

// Lowers one torch op into the current scope.
bool partTosaLowerOp(PartLowering *lowering, MlirOperation op);
// Lowers the pieces that `op` decomposes into. Returns whether there are any.
bool partTosaLowerPieces(PartLowering *lowering, MlirOperation op);
// Lowers the ops of `block`, whose arguments are defined, into the current
// scope, and gives the operands of its terminator. Calls are inlined, ops of
// other dialects are copied, and a composite op that is refused is decomposed.
// On failure `lowering->op` is the op at fault.
PART_MUST_USE bool partTosaLowerBlock(PartLowering *lowering, MlirBlock block,
                                      PartTensors *results);

#endif

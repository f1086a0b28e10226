// Lowers `dq, op, q` units to integer ops.
#ifndef PART_TOSA_INTEGER_INTEGER_H
#define PART_TOSA_INTEGER_INTEGER_H

#include "Torch/Semantics/Quantized.h"
#include "Tosa/Ops/Families.h"

typedef PART_VECTOR(PartUnit) PartUnits;

// These rows of the op table lower the q and dq ops that are in no unit.
extern const PartTosaRow partIntegerRows[];

// Returns whether a unit may be formed around an op with this key.
bool partIntegerHas(const char *key);
// Works like partIntegerHas, but remembers the answer for each kind of op.
bool partIntegerTakes(PartTorch *torch, MlirOperation op);

// Lists the units of `block` that become integer ops, in the lowering's arena.
PartUnits partIntegerFindUnits(PartLowering *lowering, MlirBlock block);

// Reads the integer inputs of `unit` and defines the results of its q ops, or
// refuses. `lowering->op` is `unit->op`. The support check runs it as a trial.
void partIntegerLowerUnit(PartLowering *lowering, const PartUnit *unit);

// Merges chains of ops on int8 in the current block, which is complete.
void partIntegerMergeTables(PartLowering *lowering);

#endif

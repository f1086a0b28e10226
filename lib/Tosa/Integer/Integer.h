// Lowers `dq, op, q` units to integer ops.
#ifndef PART_TOSA_INTEGER_INTEGER_H
#define PART_TOSA_INTEGER_INTEGER_H

#include "Torch/Semantics/Quantized.h"
#include "Tosa/Ops/Families.h"

typedef PART_VECTOR(PartUnit) PartUnits;

// The rows of q and dq ops that are in no unit. They join the op table.
extern const PartTosaRow partIntegerRows[];

// Whether a unit may be formed around an op with this key.
bool partIntegerHas(const char *key);

// The units of `block` that are to become integer ops, in the lowering's arena.
PartUnits partIntegerFindUnits(PartLowering *lowering, MlirBlock block);

// Reads the integer inputs of `unit` and defines the results of its q ops, or
// refuses. `lowering->op` is `unit->op`. A trial of this is the support check.
void partIntegerLowerUnit(PartLowering *lowering, const PartUnit *unit);

// Merges chains of ops on int8 in the current block, which is complete.
void partIntegerMergeTables(PartLowering *lowering);

#endif

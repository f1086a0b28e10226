// The ops that pass objects on and compute nothing: lists, casts, state,
// branches and loops. Unlike kernels, they take operands that are not settled.
#ifndef PART_EVAL_STRUCTURE_H
#define PART_EVAL_STRUCTURE_H

#include "Eval/Ops/Ops.h"

extern const PartEvalRow partEvalStructureRows[];

#endif

// Quantized graphs: q and dq ops, and the `dq, op, q` units that an integer
// backend reads as one op.
#ifndef PART_TORCH_SEMANTICS_QUANTIZED_H
#define PART_TORCH_SEMANTICS_QUANTIZED_H

#include "Torch/Ops/Table.h"

// Per tensor or per channel. `op` may be null.
bool partIsQuantize(PartTorch *torch, MlirOperation op);
bool partIsDequantize(PartTorch *torch, MlirOperation op);
bool partIsQuantizeOrDequantize(PartTorch *torch, MlirOperation op);

typedef struct PartUnit {
  // The one that computes. If none does: the first shape-only op, or the q of a
  // bare `dq, q`.
  MlirOperation op;
  MlirOperation biasAdd;    // adds a constant bias to a linear mm, or null
  MlirOperation activation; // a relu or hardtanh fused after it, or null
  bool isLinear;            // an addmm or mm on a permuted constant weight
  // Every op of the unit, once, and after those that it reads: dq ops, the q
  // of an unfolded weight, shape-only ops on the way in and out, the three ops
  // above and q ops. No constants or lists.
  PartOps members;
} PartUnit;

// Finds the unit around `op`, in which every float operand comes from a dq
// (or is a constant bias) and every float result goes only to q ops. The dq ops
// may have other users. Returns null, or which part is missing. Of a unit's
// members, only its `op` finds it.
const char *partFindUnit(PartTorch *torch, MlirOperation op, PartUnit *out);

// The same around several ops that run as one. The first is the unit's `op`.
// False if the dq and q ops do not close them in.
bool partFindUnitAround(PartTorch *torch, const PartOps *ops, PartUnit *out);

// Whether `op` stands between dq and q: it would be the op of a unit, if its
// float constants did not count.
bool partIsBracketed(PartTorch *torch, MlirOperation op);
// Whether `op` is the q of an input of the model, or the dq of only outputs.
bool partIsAtBorder(PartTorch *torch, MlirOperation op);

// Gives each user in `block` its own copy of a shared dq, and of the q before
// and the shape-only ops after a weight's dq, so that no two units overlap.
// Appends the copies, each followed by its original, to `copies`, which lives
// in the arena of `torch`. A copy comes after the copies that it reads.
void partCloneSharedDequantizes(PartTorch *torch, MlirBlock block,
                                PartOps *copies);

// Whether `value` is a constant, or comes from one through a few q, dq and
// shape-only ops.
bool partIsWeight(PartTorch *torch, MlirValue value);

#endif

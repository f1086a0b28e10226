// Finds quantize (q) and dequantize (dq) ops, and the `dq, op, q` units that an
// integer backend reads as one op.
#ifndef PART_TORCH_SEMANTICS_QUANTIZED_H
#define PART_TORCH_SEMANTICS_QUANTIZED_H

#include "Torch/Ops/Table.h"

// These match both per-tensor and per-channel ops. `op` may be null.
bool partIsQuantize(PartTorch *torch, MlirOperation op);
bool partIsDequantize(PartTorch *torch, MlirOperation op);
bool partIsQuantizeOrDequantize(PartTorch *torch, MlirOperation op);

typedef struct PartUnit {
  // This is the op that computes. If none does, it is the first shape-only op,
  // or the q of a bare `dq, q`.
  MlirOperation op;
  MlirOperation biasAdd;    // adds a constant bias to a linear mm, or null
  MlirOperation activation; // a relu or hardtanh fused after it, or null
  bool isLinear;            // an addmm or mm on a permuted constant weight
  // Lists each op of the unit once, after those that it reads: dq ops, the q of
  // an unfolded weight, shape-only ops on the way in and out, the three ops
  // above and q ops. Constants and lists are left out.
  PartOps members;
} PartUnit;

// Finds the unit around `op`, in which every float operand comes from a dq (or
// is a constant bias) and every float result goes only to q ops. The dq ops may
// have other users. Returns null, or a message that names the missing part. A
// unit is found only from its `op`, not from its other members.
const char *partFindUnit(PartTorch *torch, MlirOperation op, PartUnit *out);

// Finds the unit around several ops that run as one, the first of which becomes
// its `op`. Returns false if dq and q ops do not enclose them.
bool partFindUnitAround(PartTorch *torch, const PartOps *ops, PartUnit *out);

// Returns whether `op` stands between dq and q, so that it would be the op of a
// unit if its float constants did not count.
bool partIsBracketed(PartTorch *torch, MlirOperation op);
// Tells whether `op` is the q of a model input, or a dq that is only returned.
bool partIsAtBorder(PartTorch *torch, MlirOperation op);

// Gives each user in `block` its own copy of a shared dq, and of the q before
// and the shape-only ops after a weight's dq, so that no two units overlap.
// Appends the copies, each followed by its original, to `copies`, which lives
// in the arena of `torch`. A copy comes after the copies that it reads.
void partCloneSharedDequantizes(PartTorch *torch, MlirBlock block,
                                PartOps *copies);

// Returns whether `value` is a constant, or comes from one through a few q, dq
// and shape-only ops.
bool partIsWeight(PartTorch *torch, MlirValue value);

#endif

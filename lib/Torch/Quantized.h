// Quantized graphs: q and dq ops, and the `dq, op, q` brackets that an integer
// backend reads as one op.
#ifndef PART_TORCH_QUANTIZED_H
#define PART_TORCH_QUANTIZED_H

#include "Torch/Torch.h"

// Per tensor or per channel. `op` may be null.
bool partIsQuantize(PartTorch *torch, MlirOperation op);
bool partIsDequantize(PartTorch *torch, MlirOperation op);

typedef struct PartUnit {
  MlirOperation op;         // the one that computes
  MlirOperation activation; // a relu or hardtanh fused after it, or null
  bool isLinear;            // an addmm or mm on a permuted constant weight
  // Every op of the bracket: dq ops, shape-only ops on the way in and out,
  // `op`, `activation` and q ops. No constants or lists.
  PartOps members;
} PartUnit;

// Finds the bracket around `op`, in which every float operand comes from a dq
// (or is a constant bias) and every float result goes only to q ops. The dq ops
// may have other users. Returns null, or which part is missing.
const char *partFindUnit(PartTorch *torch, MlirOperation op, PartUnit *out);

// Gives each user in `block` its own copy of a shared dq, and of the shape-only
// ops after a weight's dq, so that no two brackets overlap. Appends the copies,
// each followed by its original, to `copies`.
void partCloneSharedDequantizes(PartTorch *torch, MlirBlock block,
                                PartOps *copies);

#endif

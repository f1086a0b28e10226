// Builds arithmetic on complex tensors from that on their two real parts.
#ifndef PART_REWRITE_PIECES_PAIRS_H
#define PART_REWRITE_PIECES_PAIRS_H

#include "Rewrite/Pieces/Pieces.h"

// Each part is a tensor or a number. `im` is null for what is real.
typedef struct PartPair {
  MlirValue re, im;
} PartPair;

static inline bool partIsComplex(PartTorch *torch, MlirValue value) {
  return partDtypeInfo(partTypeOf(torch, value)->dtype)->kind ==
         PartKindComplex;
}

// Returns the float dtype in which the op's parts are computed.
PartDtype partPairDtype(PartRewrite *r);
// Returns the parts of a tensor or a number. Those of a tensor are floats.
PartPair partPairOf(PartRewrite *r, MlirValue value);
// Builds an `aten.complex` op, whose operands a later partPairOf finds again.
MlirValue partPairJoin(PartRewrite *r, PartPair z);
// Builds the real tensor that `view_as_real` would give.
MlirValue partPairStack(PartRewrite *r, PartPair z);
// `times` is any product of two real operands.
PartPair partPairProduct(PartRewrite *r, PartPair a, PartPair b,
                         MlirValue (*times)(PartRewrite *r, MlirValue a,
                                            MlirValue b));

#endif

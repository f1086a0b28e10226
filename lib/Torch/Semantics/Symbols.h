// Symbolic sizes: their ranges, and the shapes that are bound to them.
#ifndef PART_TORCH_SEMANTICS_SYMBOLS_H
#define PART_TORCH_SEMANTICS_SYMBOLS_H

#include "Torch/Semantics/Sizes.h"

typedef struct PartRange {
  int64_t least, most;
  int64_t stated; // of a symbol: the least that export gave
} PartRange;

// Of a `torch.symbolic_int`.
MlirStringRef partSymbolNameOf(MlirOperation symbol);
PartRange partSymbolRange(MlirOperation symbol);

// What the assertions on an integer say of it; otherwise from zero up.
PartRange partAssertedRange(PartTorch *torch, MlirValue value);

// `scale * symbol + shift`, which is all that an exported Dim can be.
typedef struct PartSymbolicSize {
  MlirOperation symbol; // null for a constant
  int64_t scale, shift;
} PartSymbolicSize;

// A size of a `torch.bind_symbolic_shape`. False if it has another form.
bool partReadBoundSize(MlirOperation binding, int dim, PartSymbolicSize *out);
// Its shape, for the values that `valueOf` gives the symbols.
bool partBoundShape(MlirOperation binding,
                    int64_t (*valueOf)(MlirOperation symbol, void *userData),
                    void *userData, PartInts *out);

#endif

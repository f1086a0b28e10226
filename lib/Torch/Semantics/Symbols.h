// Symbolic sizes: their ranges, and the shapes that are bound to them.
#ifndef PART_TORCH_SEMANTICS_SYMBOLS_H
#define PART_TORCH_SEMANTICS_SYMBOLS_H

#include "Torch/Ops/Sizes.h"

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

// Whether `op` reads a size that nothing uses but the end of one slice. Such a
// size can be kept as a shape, where there are no integers.
bool partIsSizeForSlice(PartTorch *torch, MlirOperation op);
// The most that the `aten.size.int` op can give, by the binding of its tensor.
// INT64_MAX if that is not known.
int64_t partLargestSize(PartTorch *torch, MlirOperation op);

#endif

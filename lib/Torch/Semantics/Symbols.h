// Reads the ranges of symbolic sizes, and the shapes that are bound to them.
#ifndef PART_TORCH_SEMANTICS_SYMBOLS_H
#define PART_TORCH_SEMANTICS_SYMBOLS_H

#include "Torch/Ops/Sizes.h"

typedef struct PartRange {
  int64_t least, most;
  int64_t stated; // of a symbol: the least that export gave
} PartRange;

// These take a `torch.symbolic_int` op.
MlirStringRef partSymbolNameOf(MlirOperation symbol);
PartRange partSymbolRange(MlirOperation symbol);

// Returns the range that assertions give an integer, by default from zero up.
PartRange partAssertedRange(PartTorch *torch, MlirValue value);

// Stands for `scale * symbol + shift`, the only form that an exported Dim has.
typedef struct PartSymbolicSize {
  MlirOperation symbol; // null for a constant
  int64_t scale, shift;
} PartSymbolicSize;

// Reads a size of a `torch.bind_symbolic_shape`. Fails if it has another form.
bool partReadBoundSize(MlirOperation binding, int dim, PartSymbolicSize *out);
// Computes the bound shape from the values that `valueOf` gives the symbols.
bool partBoundShape(MlirOperation binding,
                    int64_t (*valueOf)(MlirOperation symbol, void *userData),
                    void *userData, PartInts *out);

// Returns whether `op` reads a size that is used only as the end of one slice.
// Such a size can be kept as a shape where integers are not available.
bool partIsSizeForSlice(PartTorch *torch, MlirOperation op);
// Returns the largest result that an `aten.size.int` op can have, going by the
// shape bound to its tensor, or INT64_MAX if that is not known.
int64_t partLargestSize(PartTorch *torch, MlirOperation op);

#endif

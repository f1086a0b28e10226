// Builds Fourier transforms along the last dimension. Those of a static length
// are products with constant matrices, and the others call `_fft_r2c`.
#ifndef PART_REWRITE_PIECES_SPECTRA_H
#define PART_REWRITE_PIECES_SPECTRA_H

#include "Rewrite/Pieces/Pairs.h"

typedef struct PartTransform {
  PartExtent length; // to which the operand is padded or cut
  bool isInverse;
  double power; // of the length, by which the result is divided
  bool fits;    // the operand is known to have that length
} PartTransform;

// With `isHalf`, gives only the bins up to half the length.
PartPair partPairTransform(PartRewrite *r, PartTransform t, PartPair z,
                           bool isHalf);
// Takes half a spectrum.
MlirValue partPairToReals(PartRewrite *r, PartTransform t, PartPair z);

// Pads the last dimension with zeros, or cuts it.
MlirValue partAtenWithLength(PartRewrite *r, MlirValue x, PartExtent length);
// Lays the last dimension out in rows of `width`.
MlirValue partAtenInRows(PartRewrite *r, MlirValue x, int64_t width);

// Gives `z` with `x` replaced by `expression` in each part that it has.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a statement.
#define PART_EACH_PART(z, expression)                                          \
  for (MlirValue *part = &(z).re, x; part && (x = *part).ptr;                  \
       part = part == &(z).re ? &(z).im : NULL)                                \
  *part = (expression)
// NOLINTEND(bugprone-macro-parentheses)

#endif

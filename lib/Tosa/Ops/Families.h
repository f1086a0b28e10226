// Declares the rows of the op table by family. Each array ends in a zeroed row.
#ifndef PART_TOSA_OPS_FAMILIES_H
#define PART_TOSA_OPS_FAMILIES_H

#include "Tosa/Read/Arguments.h"

enum {
  PartRowFloat = 1 << 0, // is in the floating-point profile's list
  PartRowInt = 1 << 1,   // is in the integer profile's, for plain integers
  PartRowBoth = PartRowFloat | PartRowInt,
  // The op gives only values that its inputs hold or that are checked to fit
  // int32, so an int64 result can be narrowed.
  PartRowNarrows = 1 << 2,
  PartRowDynamic = 1 << 3,    // takes dynamic sizes where the target does
  PartRowEmptyInput = 1 << 4, // takes inputs of size 0
  PartRowUncached = 1 << 5,   // looks at the ops around its own
};

// An op is supported if a trial run of `lower` is not refused, so the check and
// the lowering cannot disagree.
typedef struct PartTosaRow {
  const char *ops; // keys, separated by spaces; null ends a table
  unsigned flags;
  // Returns the first result, which is then cast to the result's dtype. Other
  // results are given to partTosaSetResult. If this is null, the pieces of the
  // op's decomposition are lowered.
  PartTensor *(*lower)(PartLowering *lowering);
  const char *detail;    // for `lower`, such as the name of a TOSA op
  const char *condition; // for the docs; may be null
  PartTensor *(*formula)(PartTensor *x); // for `lower`
} PartTosaRow;

extern const PartTosaRow partActivationRows[], partArithmeticRows[],
    partComparisonRows[], partControlFlowRows[], partConvolutionRows[],
    partCreationRows[], partDivisionRows[], partIndexingRows[],
    partMatMulRows[], partSlicingRows[], partNormalizationRows[],
    partPoolingRows[], partReductionRows[], partResizeRows[],
    partTranscendentalRows[], partViewRows[];

// Several families use the functions below.

// These match PyTorch to the last bit if the op's own result needs that.
PartTensor *partTosaQuotient(PartTensor *a, PartTensor *b);
PartTensor *partTosaRoot(PartTensor *x);
// Computes exp(x) - 1 in a way that is accurate near zero.
PartTensor *partTosaExpm1(PartTensor *x);
// Returns a bit for each axis that `dim` names, or for all if it names none.
uint64_t partTosaReadAxes(const PartTensor *x);
// Applies a tosa.reduce_* over each axis whose bit is set, and keeps the axes.
PartTensor *partTosaReduceAll(const char *name, PartTensor *x, uint64_t axes);
// A sum of more floats than this is taken in stages.
enum { PartTosaLongSum = 256 };
PartTensor *partTosaMean(PartTensor *x, uint64_t axes);
// Subtracts the mean once. To leave nothing of a flat row, subtract it twice.
PartTensor *partTosaCentre(PartTensor *x, uint64_t axes);
// Returns a constant with 0, 1, 2... along `axis`, whose other sizes are one.
PartTensor *partTosaIota(PartLowering *lowering, PartDtype dtype, int rank,
                         int axis, int64_t size);

#endif

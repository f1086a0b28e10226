// The elementwise functions of Functions.inc, applied to views.
#ifndef PART_EVAL_TENSORS_FUNCTIONS_H
#define PART_EVAL_TENSORS_FUNCTIONS_H

#include "Eval/Tensors/View.h"

typedef enum PartFormula {
#define EACH(name, ...) PartFormula##name,
#include "Eval/Tensors/Functions.inc"
#undef EACH
} PartFormula;

int partFormulaArity(PartFormula function);
// Gives the loop for a work dtype, or null if the function has none.
PartLoop *partFormulaLoop(PartFormula function, PartDtype work);

// Gives the dtype in which PyTorch combines these operands.
PartDtype partViewsPromoted(int count, const PartView *inputs);

// Broadcasts the inputs, converts them to `dtype` and applies `function`. The
// result is row-major, and has the dtype `gives`.
PartView partEvalApply(PartEvalCall *c, PartFormula function, PartDtype dtype,
                       PartDtype gives, const PartView *inputs);
#define PART_APPLY(c, function, dtype, ...)                                    \
  partEvalApply(c, PartFormula##function, dtype, dtype,                        \
                (PartView[]){__VA_ARGS__})

// Combines the elements along `dims`, which then have a size of one. Floats are
// combined in f64, and in pairs. `empty` is the result if there are none.
PartView partEvalReduce(PartEvalCall *c, PartFormula function, PartView x,
                        PartDims dims, double empty);

#endif

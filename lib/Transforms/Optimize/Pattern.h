// Matches the ops behind a value against a pattern, such as
// `div.Scalar(mul.Tensor(x,relu(x)),6)`.
//
//   name(a,b)  an op, less `aten.` and `.default`, and its first operands;
//              `*` in a name stands for any text, and `|` parts several names
//   ?name(a)   that op, or else just `a`
//   !name(a)   that op, if nothing else reads its result
//   x          any value; if the letter comes again, an equal one
//   x@name(a)  that op, whose result is then `x`
//   2, None    that constant; a tensor that is filled with a number will do
//   _          anything
#ifndef PART_TRANSFORMS_OPTIMIZE_PATTERN_H
#define PART_TRANSFORMS_OPTIMIZE_PATTERN_H

#include "Torch/Dialect/Torch.h"

// These match attention's product, and `_safe_softmax` as Core ATen spells it.
#define PART_SCORES "?view|_unsafe_view(?view|_unsafe_view(bmm|matmul|mm(_)))"
#define PART_GUARDED_SOFTMAX                                                   \
  "where.self(logical_not(any.dim(logical_not(eq.Scalar(x,-inf)),d,1)),0,"     \
  "_softmax(x,d))"

enum { PartMostMatchedOps = 64 };

// Set `torch`, and zero the rest.
typedef struct PartMatch {
  PartTorch *torch;
  MlirValue letters['z' - 'a' + 1];
  MlirOperation ops[PartMostMatchedOps]; // the nodes that were named
  int opCount;
} PartMatch;

// Keeps the letters of earlier calls. After a failure, `match` is as it was.
bool partMatch(PartMatch *match, const char *pattern, MlirValue value);
// Compares only the name that `pattern` starts with, which must be a plain one.
bool partStartsPattern(PartTorch *torch, MlirOperation op, const char *pattern);

static inline MlirValue partMatched(const PartMatch *match, char letter) {
  return match->letters[letter - 'a'];
}

// Reads a number, or a tensor that is filled with one.
bool partFilledWith(PartTorch *torch, MlirValue value, double *out);

// Returns whether one op reads `value`, apart from any that states its shape.
bool partHasOneReader(MlirValue value);

#endif

// What the rows of Idioms.c share. Each rebuilds an op from a match of its
// pieces, which is the rule's `detail`.
#ifndef PART_TRANSFORMS_OPTIMIZE_IDIOMS_H
#define PART_TRANSFORMS_OPTIMIZE_IDIOMS_H

#include "Rewrite/Rules/Rules.h"
#include "Transforms/Optimize/Pattern.h"

static inline PartMatch *partMatchOf(const PartRewrite *r) {
  return (PartMatch *)r->detail;
}

// Two blends along the width, and one of those along the height.
#define PART_BILINEAR_PIECES                                                   \
  "add.Tensor(t@add.Tensor(a,mul.Tensor(sub.Tensor(b,a,1),u),1),"              \
  "mul.Tensor(sub.Tensor(add.Tensor(c,mul.Tensor(sub.Tensor(d,c,1),u),1),t,"   \
  "1),v),1)"
MlirValue partJoinBilinear(PartRewrite *r);

#endif

// Splits composite ATen ops into Core ATen ones.
#ifndef PART_REWRITE_DECOMPOSE_H
#define PART_REWRITE_DECOMPOSE_H

#include "Torch/Semantics/Advisor.h"

// Whether there is a rule for this kind of op. Quick.
bool partHasDecomposition(PartTorch *torch, MlirOperation op);

// Applies one rule: builds the pieces just before `op`, with its location, and
// appends them, constants and lists included, to `created`, in order. Pieces
// may be composite in turn, and there may be none. Appends to `replacements` a
// value of the same type for each result; for an unused result but the first it
// is null. A list is the result of a piece or a `prim.ListConstruct`. `op` and
// its uses are left alone. Returns false, with nothing built, if the rule does
// not cover this case. Pieces inherit `part.refused` and `part.tag`.
PART_MUST_USE bool partDecomposeOnce(PartTorch *torch, MlirOperation op,
                                     PartOps *created,
                                     PartValues *replacements);
// The same by another rule. `op` must have a schema.
struct PartRule;
PART_MUST_USE bool partApplyRule(PartTorch *torch, MlirOperation op,
                                 const struct PartRule *rule, PartOps *created,
                                 PartValues *replacements);

// Replaces `op` by what partDecomposeOnce gave, and erases it, together with
// the constants and lists that only it used. If that leaves a
// `prim.ListConstruct` that is unpacked, the items are used directly and both
// list ops are erased too.
void partReplaceDecomposed(PartTorch *torch, MlirOperation op,
                           const PartValues *replacements);

// Both steps at once, by `rule` or, if that is null, by the op's decomposition.
// With a rule, `op` must have a schema.
bool partRewriteOp(PartTorch *torch, MlirOperation op,
                   const struct PartRule *rule);

// The same for a change of `optimize`, which `advisor` is told of.
void partApplyAndNote(const PartAdvisor *advisor, MlirOperation op,
                      const struct PartRule *rule, const char *change);

// Decomposes every op under `root`, and every piece, unless `keeps` it. That
// may be null.
void partDecomposeAll(PartTorch *torch, MlirOperation root,
                      bool (*keeps)(MlirOperation op, void *userData),
                      void *userData);

// Gives `visit` the ops of each rule: names less `aten.` and `.default`,
// separated by spaces.
void partListDecompositions(void (*visit)(const char *ops));

#endif

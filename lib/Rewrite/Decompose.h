// Splits composite ATen ops into Core ATen ones.
#ifndef PART_REWRITE_DECOMPOSE_H
#define PART_REWRITE_DECOMPOSE_H

#include "Torch/Semantics/Advisor.h"

// Returns whether there is a rule for this kind of op. The check is cheap.
bool partHasDecomposition(PartTorch *torch, MlirOperation op);

// Applies one rule. It builds the new ops, or pieces, just before `op` and with
// its location, and appends them in order to `created`, constants, lists
// and the ops within a loop too. There may be none, and they may be composite.
// They inherit `part.refused` and `part.tag`. `replacements` gets a value of
// the same type for each result, or null for an unused result after the first.
// A list comes from a piece or a `prim.ListConstruct`. `op` and its uses are
// left alone. Returns false, with nothing built, if the rule does not cover
// this case.
PART_MUST_USE bool partDecomposeOnce(PartTorch *torch, MlirOperation op,
                                     PartOps *created,
                                     PartValues *replacements);
// Works like partDecomposeOnce, but applies `rule`. A torch op must have a
// schema.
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

// Builds the pieces and replaces `op` by them. A null `rule` means the op's own
// decomposition. With any other rule, a torch op must have a schema.
bool partRewriteOp(PartTorch *torch, MlirOperation op,
                   const struct PartRule *rule);

// Rewrites `op` by `rule` for `optimize`, and tells `advisor` of the `change`.
void partApplyAndNote(const PartAdvisor *advisor, MlirOperation op,
                      const struct PartRule *rule, const char *change);

// Decomposes every op under `root`, and every piece, except those for which
// `keeps` returns true. `keeps` may be null.
void partDecomposeAll(PartTorch *torch, MlirOperation root,
                      bool (*keeps)(MlirOperation op, void *userData),
                      void *userData);

// Gives `visit` the ops of each rule, as space-separated names without `aten.`
// and `.default`.
void partListDecompositions(void (*visit)(const char *ops));

#endif

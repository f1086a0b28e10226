#include "Rewrite/Reals.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Rules/Rules.h"
#include "Rewrite/Walk.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Erase.h"

typedef struct Walk {
  const PartAdvisor *advisor;
  bool hasChanged;
} Walk;

static bool worksOnComplex(PartTorch *torch, MlirOperation op) {
  static const void *const Transforms[] = {partFourierRules, NULL};
  return partOpInfo(torch, op)->schema &&
         (partIsComplex(torch, partResult(op, 0)) ||
          partIsComplex(torch, partOperand(op, 0)) ||
          partFindRow(torch, op, Transforms, sizeof(PartRule)));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the regions nest.
static PartOutcome visit(MlirOperation op, void *userData) {
  static const void *const Tables[] = {partComplexRules, partFourierRules,
                                       NULL};
  Walk *walk = userData;
  const PartAdvisor *advisor = walk->advisor;
  PartTorch *torch = advisor->torch;
  PART_FOR_BLOCKS (block, op)
    partWalkBlock(torch, block, visit, walk);
  if (!worksOnComplex(torch, op))
    return PartKept;
  if (partIsProvedByType(torch, op))
    return partReplaceOp(op, (MlirValue){0});
  const PartRule *rule = partFindRow(torch, op, Tables, sizeof(PartRule));
  PartOps created = {0};
  PartValues replacements = {0};
  if ((advisor->keeps && advisor->keeps(op, advisor->userData)) ||
      advisor->takes(op, advisor->userData) ||
      !((rule && partApplyRule(torch, op, rule, &created, &replacements)) ||
        partDecomposeOnce(torch, op, &created, &replacements)))
    return PartKept;
  if (advisor->note)
    advisor->note(op, "replaced", advisor->userData);
  partReplaceDecomposed(torch, op, &replacements);
  walk->hasChanged = true;
  return PartRewritten;
}

bool partRewriteInReals(const PartAdvisor *advisor, MlirOperation function) {
  Walk walk = {advisor, false};
  PART_FOR_NESTED_OPS (op, function)
    if (worksOnComplex(advisor->torch, op)) {
      visit(function, &walk);
      break;
    }
  return walk.hasChanged;
}

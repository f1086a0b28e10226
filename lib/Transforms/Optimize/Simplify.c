#include "Transforms/Optimize/Simplify.h"

#include "Rewrite/Infer.h"
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Reals.h"
#include "Torch/Semantics/Erase.h"
#include "Transforms/Sizes/TosaTypes.h"

static bool mayDrop(MlirOperation op, void *userData) {
  const PartAdvisor *advisor = userData;
  return !advisor->keeps(op, advisor->userData);
}

static bool dropAndNote(MlirOperation op, void *userData) {
  const PartAdvisor *advisor = userData;
  if (!mayDrop(op, userData))
    return false;
  advisor->note(op, "dropped", advisor->userData);
  return true;
}

// The host joins two parts only where the sizes are static.
static bool givesDynamicComplex(PartTorch *torch, MlirOperation function) {
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(function));
  for (intptr_t i = 0; end.ptr && partOperand(end, i).ptr; ++i)
    if (partIsComplex(torch, partOperand(end, i)) &&
        partIsDynamic(torch, partOperand(end, i)))
      return true;
  return false;
}

void partSimplify(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  void *userData = (void *)advisor;
  partEraseDeadOps(torch, function, dropAndNote, userData);
  partStateTosaShapes(torch, function);
  partTryTosaForms(advisor, function);
  partJoinIdioms(advisor, function);
  if (!givesDynamicComplex(torch, function) &&
      partRewriteInReals(advisor, function))
    partEraseDeadOps(torch, function, mayDrop, userData);
  partUseStaticShapes(advisor, function);
  partFoldConstants(advisor, function);
  partFoldBatchNorms(advisor, function);
  partCloseBrackets(advisor, function);
  partWriteConstantSizes(advisor, function);
  if (partNarrowIntegers(advisor, function))
    partFoldConstants(advisor, function);
  partEraseDeadOps(torch, function, mayDrop, userData);
}

#include "Transforms/Optimize/Simplify.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Infer.h"
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Reals.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Semantics/Erase.h"
#include "Transforms/Sizes/TosaTypes.h"

// One dynamic size can be left to the op, so that no integer need be computed.
static MlirValue withConstantSizes(PartRewrite *r) {
  bool expands = r->detail;
  const PartType *self = partRewriteTensor(r, r->self);
  PartInts sizes = partShapeOf(r->result), given;
  int dynamic = 0;
  for (int i = 0; i < sizes.count; ++i) {
    int old = i - sizes.count + self->rank;
    dynamic += sizes.items[i] == PartDynamic;
    partRewriteNeeds(r, !expands || sizes.items[i] != PartDynamic ||
                            (old >= 0 && self->sizes[old] == PartDynamic));
  }
  partRewriteNeeds(r, !partConstantInts(partOperand(r->op, 1), &given) &&
                          (expands || dynamic == 1));
  return PART_ATEN(r, expands ? r->detail : "aten.view.default",
                   r->result->type, r->self, partAtenInts(r, &sizes));
}

static void writeConstantSizes(const PartAdvisor *advisor,
                               MlirOperation function) {
  static const PartRule Rules[] = {
      {"aten.view.default aten._unsafe_view.default aten.reshape.default",
       withConstantSizes, NULL},
      {"aten.expand.default", withConstantSizes, "aten.expand.default"}};
  PartTorch *torch = advisor->torch;
  PartOps views = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partIsDynamic(torch, partResult(op, 0)) &&
        partOpRole(torch, op) == PartRoleNode &&
        !advisor->keeps(op, advisor->userData))
      PART_PUSH(&torch->arena, &views, op);
  for (size_t i = 0; i < views.count; ++i) {
    MlirOperation op = views.items[i];
    const PartRule *rule = &Rules[partOpIsOneOf(torch, op, Rules[1].ops)];
    if (partOpIsOneOf(torch, op, rule->ops))
      partApplyAndNote(advisor, op, rule, "replaced");
  }
}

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
  partFoldConstants(advisor, function);
  partFoldBatchNorms(advisor, function);
  partCloseBrackets(advisor, function);
  writeConstantSizes(advisor, function);
  if (partNarrowIntegers(advisor, function))
    partFoldConstants(advisor, function);
  partEraseDeadOps(torch, function, mayDrop, userData);
}

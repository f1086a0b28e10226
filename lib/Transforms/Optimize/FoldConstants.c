// Replaces ops on constants by literals.
#include "Bridge/Resources.h"
#include "Eval/Eval.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Gather.h"
#include "Torch/Semantics/Quantized.h"
#include "Transforms/Optimize/Folding.h"
#include "Transforms/Optimize/Simplify.h"

static bool isConstant(PartTorch *torch, const PartPointerMap *found,
                       MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return op.ptr && (partPointerMapGet(found, op.ptr).index ||
                    (partOpInfo(torch, op)->role == PartRoleConstant &&
                     !partOpIs(op, "torch.symbolic_int")));
}

static bool isUnpack(MlirOperation op) {
  return partOpIs(op, "torch.prim.ListUnpack");
}

static bool mayRun(PartTorch *torch, MlirOperation op) {
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  return (partIsTensor(result) || result->kind == PartTypeContainer) &&
         !partIsDequantize(torch, op) && partEvalMayRun(torch, op) &&
         partOpEffect(torch, op) == PartEffectNone;
}

// The ops that have only constants to work on, by address.
static PartPointerMap findConstantOps(PartTorch *torch, PartArena *arena,
                                      MlirOperation function) {
  PartPointerMap found = {0};
  PART_FOR_NESTED_OPS (op, function) {
    bool holds = partOpInfo(torch, op)->role != PartRoleConstant;
    for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); holds && i < n;
         ++i)
      holds = isConstant(torch, &found, mlirOperationGetOperand(op, i));
    if (holds && (partIsWrapper(op) || isUnpack(op) || mayRun(torch, op)))
      partPointerMapAt(arena, &found, op.ptr)->index = true;
  }
  return found;
}

// To fold an op that only moves floats would copy a weight, and to fold one
// that repeats elements would store them all.
static bool isWorthFolding(const PartAdvisor *advisor, MlirOperation op) {
  enum { FewElements = 1 << 14 };
  PartTorch *torch = advisor->torch;
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  const PartType *input = partTypeOf(torch, partOperand(op, 0));
  bool grows = partIsTensor(input) && result->elements > input->elements;
  if (!partIsTensor(result) || partIsWrapper(op) || isUnpack(op) ||
      advisor->keeps(op, advisor->userData))
    return false;
  return !partOnlyMovesData(torch, op) ||
         !(partIsFloat(result->dtype) || grows) ||
         (result->elements <= FewElements &&
          !advisor->takes(op, advisor->userData));
}

// The lowest bit marks an op on constants.
enum { Needed = 2, Wanted = 4, ForWeight = 8, HasRun = 16 };

// A backend packs a layer's weight and bias only if they are literals, or views
// and casts of those. So whatever else gives them is folded, however large it
// is.
static void markWeights(const PartAdvisor *advisor, MlirOperation layer,
                        PartArena *arena, PartPointerMap *marks) {
  enum { MostViews = 4 };
  static const char *const Layers[] = {
      "linear convolution conv1d.* conv2d.* conv3d.* conv_transpose*", NULL};
  static const void *const Tables[] = {(const void *)Layers, NULL};
  PartTorch *torch = advisor->torch;
  if (!partFindRow(torch, layer, Tables, sizeof *Layers))
    return;
  for (intptr_t i = 1; i <= 2; ++i) {
    MlirOperation op = partDefiningOp(partOperand(layer, i));
    for (int views = 0;
         views < MostViews && partOpHasTrait(torch, op, PartTraitRearranges) &&
         !partOpIsOneOf(torch, op, "aten.expand.default");
         ++views)
      op = partDefiningOp(partOperand(op, 0));
    if (op.ptr && partPointerMapGet(marks, op.ptr).index &&
        !advisor->keeps(op, advisor->userData))
      partPointerMapAt(arena, marks, op.ptr)->index |=
          Wanted | Needed | ForWeight;
  }
}

static void markNeeds(const PartAdvisor *advisor, const PartOps *ops,
                      PartArena *arena, PartPointerMap *marks) {
  for (size_t i = ops->count; i--;) {
    MlirOperation op = ops->items[i];
    if (isWorthFolding(advisor, op))
      partPointerMapAt(arena, marks, op.ptr)->index |= Wanted | Needed;
    size_t needs =
        partPointerMapGet(marks, op.ptr).index & (Needed | ForWeight);
    for (intptr_t j = 0; needs && partOperand(op, j).ptr; ++j)
      partPointerMapAt(arena, marks, partDefiningOp(partOperand(op, j)).ptr)
          ->index |= needs;
  }
}

// Each layer of a model may work out the same mask, which is then stored once.
static void replaceByLiteral(PartEval *folder, PartStringMap *stored,
                             MlirValue result) {
  const PartConstant *constant = partFoldedValue(folder, result);
  if (!constant)
    return;
  PartHash key = {{(uintptr_t)mlirValueGetType(result).ptr}};
  partHashAdd(partStorageOf(constant), &key);
  PartMapValue *known = partStringMapAt(&folder->arena, stored, PART_KEY(key));
  PartBuilder builder =
      partBuilderBefore(folder->torch, partDefiningOp(result));
  if (known->pointer) {
    MlirOperation copy = mlirOperationClone((MlirOperation){known->pointer});
    partBuilderInsert(&builder, copy);
    known->pointer = copy.ptr;
  } else {
    known->pointer = partDefiningOp(partBuildLiteral(&builder, constant)).ptr;
  }
  mlirValueReplaceAllUsesOfWith(result,
                                partResult((MlirOperation){known->pointer}, 0));
}

void partFoldConstants(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  PartEval folder = partFolderCreate(torch);
  PartPointerMap marks = findConstantOps(torch, &folder.arena, function);
  PartOps ops = {0};
  PART_FOR_NESTED_OPS (op, function)
    if (partPointerMapGet(&marks, op.ptr).index)
      PART_PUSH(&folder.arena, &ops, op);
    else
      markWeights(advisor, op, &folder.arena, &marks);
  markNeeds(advisor, &ops, &folder.arena, &marks);
  for (size_t i = 0; i < ops.count; ++i) {
    size_t *mark =
        &partPointerMapAt(&folder.arena, &marks, ops.items[i].ptr)->index;
    if ((*mark & Needed) && !partIsWrapper(ops.items[i]) &&
        partRunOnConstants(&folder, ops.items[i], *mark & ForWeight))
      *mark |= HasRun;
  }
  // Only the last of a chain is stored.
  PartStringMap stored = {0};
  while (ops.count) {
    MlirOperation op = PART_POP(&ops);
    size_t mark = partPointerMapGet(&marks, op.ptr).index;
    for (intptr_t i = 0;
         (mark & Wanted) && (mark & HasRun) && partResult(op, i).ptr; ++i)
      if (mlirValueGetFirstUse(partResult(op, i)).ptr)
        replaceByLiteral(&folder, &stored, partResult(op, i));
    if (!partIsUnused(op) || advisor->keeps(op, advisor->userData))
      continue;
    advisor->note(op, "folded", advisor->userData);
    mlirOperationDestroy(op);
  }
  partEvalRelease(&folder);
}

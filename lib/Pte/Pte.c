#include "Pte/Pte.h"

#include "Attributes/Attributes.h"
#include "Pte/Emit/Function.h"
#include "Pte/Emit/State.h"
#include "Pte/Memory/Memory.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Semantics/Erase.h"
#include "Transforms/Sizes/Bounds.h"

static bool isInput(MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return !op.ptr || partOpIs(op, "torch.copy.to_vtensor");
}

// Of all that is said of shapes, only that of the inputs is checked.
static bool isNeedless(MlirOperation op, void *torch) {
  if (partOpIs(op, "torch.bind_symbolic_shape"))
    return !isInput(partOperand(op, 0)) ||
           !partOpIs(mlirOperationGetParentOperation(op), "func.func");
  if (partOpIsOneOf(torch, op, "aten._assert_tensor_metadata.default"))
    return true;
  PART_FOR_NESTED_OPS (inner, op)
    if (partOpEffect(torch, inner) == PartEffectAny)
      return false;
  return partOpRole(torch, op) != PartRoleTerminator &&
         partOpEffect(torch, op) != PartEffectAny;
}

// A weight that is only ever permuted is stored that way.
static void findWeightsReadAsGiven(PartPteSource *source,
                                   MlirOperation function) {
  PartTorch *torch = source->torch;
  PART_FOR_NESTED_OPS (op, function) {
    if (!partOpIs(op, "torch.vtensor.literal"))
      continue;
    PART_FOR_USES (use, partResult(op, 0))
      if (!partOpIsOneOf(torch, mlirOpOperandGetOwner(use),
                         "aten.permute.default"))
        partPointerMapAt(&torch->arena, &source->readAsGiven,
                         partGetAttribute(op, "value").ptr)
            ->index = 1;
  }
}

static MlirOperation copyOf(const PartPte *pte, MlirOperation function) {
  return (MlirOperation){
      partStringMapGet(&pte->copies, partSymbolName(function)).pointer};
}

void partPteOpen(PartPte *pte, MlirOperation module, const PartOps *functions) {
  *pte = (PartPte){partTorchCreate(module), mlirOperationClone(module),
                   .source = {.torch = &pte->torch}};
  PartTorch *torch = &pte->torch;
  pte->source.functions = partFunctionsByName(&torch->arena, module);
  pte->copies = partFunctionsByName(&torch->arena, pte->copy);
  PartOps copies = {0};
  for (size_t i = 0; i < functions->count; ++i) {
    MlirOperation copy = copyOf(pte, functions->items[i]);
    PART_PUSH(&torch->arena, &copies, copy);
  }
  partLowerToKernels(torch, module, &copies);
  pte->source.bounds = partFindBounds(torch, pte->copy, &copies);
  for (size_t i = 0; i < copies.count; ++i) {
    PartOps ops = {0};
    partCollectOps(&torch->arena, copies.items[i], &ops);
    partEraseUnused(&ops, isNeedless, torch);
    findWeightsReadAsGiven(&pte->source, copies.items[i]);
  }
}

void partPteClose(PartPte *pte) {
  mlirOperationDestroy(pte->copy);
  partTorchDestroy(&pte->torch);
}

MlirStringRef partPteMethodName(const PartPte *pte, MlirOperation function) {
  bool isForward =
      partIsPartition(function) ||
      (partEquals(partSymbolName(function), "main") &&
       !partStringMapGet(&pte->copies, partRef("forward")).pointer);
  return isForward ? partRef("forward") : partSymbolName(function);
}

PartMethods partPtePlan(PartPte *pte, const PartOps *functions) {
  PartPteSource *source = &pte->source;
  PartMethods methods = {0};
  PartOps copies = {0};
  for (size_t i = 0; i < functions->count; ++i)
    PART_PUSH(&pte->torch.arena, &copies, copyOf(pte, functions->items[i]));
  partFindStates(source, &copies);
  for (size_t i = 0; i < functions->count && !source->failure.message; ++i) {
    PART_PUSH(&pte->torch.arena, &methods,
              partEmitFunction(source, copies.items[i]));
    PART_LAST(&methods)->name = partPteMethodName(pte, functions->items[i]);
  }
  if (source->failure.message)
    return (PartMethods){0};
  for (size_t i = 0; i < methods.count; ++i)
    partScheduleSteps(methods.items[i]);
  partPlaceBuffers(&methods, &source->states);
  return methods;
}

bool partPteWrite(PartPte *pte, const PartOps *functions,
                  MlirStringCallback write, void *userData) {
  PartMethods methods = partPtePlan(pte, functions);
  const PartPteFailure *failure = &pte->source.failure;
  if (failure->message)
    return partError(failure->location, "%s", failure->message);
  return partWritePte(&pte->torch, &methods, write, userData) ||
         partError(mlirOperationGetLocation(pte->copy),
                   "the program's tables are larger than the 2 GiB that a .pte "
                   "allows");
}

#include "Pte/Emit/Checks.h"

#include "Torch/Semantics/Symbols.h"

static PartPteValue *integer(PartEmitter *e, int64_t number) {
  return partEmitConstant(e, PartPteInt, (uint64_t)number);
}

static PartPteValue *compute(PartEmitter *e, PartPteKind kind, const char *name,
                             PartPteValue *a, PartPteValue *b) {
  PartPteValue *result = partEmitNumber(e, kind);
  partEmitKernel(e, name, PART_PTE_VALUES(e, a, b), result)->isCheck = true;
  return result;
}

// The runtime has no instruction that fails. Its own kernel for views, which
// every build has, gives InvalidArgument for sizes of another rank.
static PartPteStep *failure(PartEmitter *e) {
  if (e->failure)
    return e->failure;
  PartPteStep *skip = partEmitJumpUnless(e, NULL);
  e->failure = partEmitLabel(e);
  PartPteValue *any = partEmitWeight(e, (PartConstant){PartBool, .bytes = ""});
  PartPteValues arguments =
      PART_PTE_VALUES(e, any, partEmitInts(e, 1, (int64_t[]){1}), any);
  PartPteStep *step =
      partEmitStep(e, PartStepKernel, arguments, arguments.count);
  step->kernel = PART_PTE_VIEW;
  step->isPinned = step->isCheck = true;
  skip->target = partEmitLabel(e);
  return e->failure;
}

static void require(PartEmitter *e, PartPteValue *condition) {
  PartPteStep *target = failure(e);
  partEmitJumpUnless(e, condition)->target = target;
}

static void requireOrder(PartEmitter *e, PartPteValue *low,
                         PartPteValue *high) {
  require(e, compute(e, PartPteBool, "executorch_prim::le.Scalar", low, high));
}

static PartPteValue *isEqual(PartEmitter *e, PartPteValue *a, PartPteValue *b) {
  return compute(e, PartPteBool, "executorch_prim::eq.Scalar", a, b);
}

void partEmitNonzeroCheck(PartEmitter *e, PartPteValue *number) {
  PartPteValue *isZero = isEqual(e, number, integer(e, 0));
  PartPteStep *skip = partEmitJumpUnless(e, isZero);
  require(e, NULL);
  skip->target = partEmitLabel(e);
}

void partEmitElementsCheck(PartEmitter *e, PartPteValue *tensor) {
  PartPteValue *count = partEmitNumber(e, PartPteInt);
  partEmitKernel(e, "aten::sym_numel", PART_PTE_VALUES(e, tensor), count)
      ->isCheck = true;
  requireOrder(e, integer(e, 1), count);
}

void partEmitAssertion(PartEmitter *e) {
  MlirValue given = partOperand(e->op, 0);
  MlirStringRef name = partRef(partOpInfo(e->torch, e->op)->mlirName);
  if (partEquals(name, "torch.prim.RaiseException")) {
    require(e, NULL);
    return;
  }
  PartPteValue *value = partEmitted(e, given);
  if (!partContains(name, partRef("sym_constrain_range"))) {
    if (value->kind == PartPteInt || value->kind == PartPteDouble)
      partEmitNonzeroCheck(e, value);
    else
      require(e, value);
    return;
  }
  int64_t bound = 0;
  if (partConstantInt(partOperand(e->op, 1), &bound) ||
      partEndsWith(name, "_for_size"))
    requireOrder(e, integer(e, bound), value);
  if (partConstantInt(partOperand(e->op, 2), &bound))
    requireOrder(e, value, integer(e, bound));
}

// The first size that has a symbol gives it its value.
static PartPteValue *valueOfSymbol(PartEmitter *e, const PartSymbolicSize *form,
                                   PartPteValue *size) {
  MlirValue symbol = partResult(form->symbol, 0);
  PartPteValue *value = partPointerMapGet(&e->values, symbol.ptr).pointer;
  if (value)
    return value;
  value = size;
  if (form->shift)
    value = compute(e, PartPteInt, "executorch_prim::sub.Scalar", value,
                    integer(e, form->shift));
  if (form->scale > 1)
    value = compute(e, PartPteInt, "executorch_prim::floordiv.Scalar", value,
                    integer(e, form->scale));
  PartRange range = partSymbolRange(form->symbol);
  if (range.least || form->shift)
    requireOrder(e, integer(e, range.least), value);
  requireOrder(e, value, integer(e, range.most));
  partEmitDefine(e, symbol, value);
  return value;
}

void partEmitShapeCheck(PartEmitter *e) {
  PartPteValue *tensor = partEmitted(e, partOperand(e->op, 0));
  for (int dim = 0; dim < tensor->rank && tensor->isDynamic; ++dim) {
    PartSymbolicSize form;
    if (!partReadBoundSize(e->op, dim, &form))
      continue;
    PartPteValue *size =
        compute(e, PartPteInt, "aten::sym_size.int", tensor, integer(e, dim));
    PartPteValue *wanted = form.symbol.ptr ? valueOfSymbol(e, &form, size)
                                           : integer(e, form.shift);
    if (form.symbol.ptr && form.scale > 1)
      wanted = compute(e, PartPteInt, "executorch_prim::mul.Scalar", wanted,
                       integer(e, form.scale));
    if (form.symbol.ptr && form.shift)
      wanted = compute(e, PartPteInt, "executorch_prim::add.Scalar", wanted,
                       integer(e, form.shift));
    if (wanted != size)
      require(e, isEqual(e, size, wanted));
  }
}

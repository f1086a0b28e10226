#include "Pte/Emit/Caches.h"

#include "Torch/Ops/Call.h"
#include "Torch/Ops/Table.h"

static PartPteValue *operand(PartEmitter *e, intptr_t index) {
  return partEmitted(e, partOperand(e->op, index));
}

// The kernel writes in place, so it gets a copy, which planning can make idle.
static void copyRows(PartEmitter *e) {
  enum { Index = 2, Source };
  MlirValue result = partResult(e->op, 0);
  // A loop may have given the result its operand's place.
  PartPteValue *copy = partPointerMapGet(&e->values, result.ptr).pointer;
  bool isPlaced = copy;
  if (!isPlaced) {
    copy = partEmitVariable(e, result);
    partEmitCopyInPlace(e, operand(e, 0), copy);
  }
  int dim = 0;
  partArgumentDim(e->torch, e->op, "dim", copy->rank, &dim);
  PartPteValues indices = {0};
  for (int i = 0; i <= dim; ++i)
    PART_PUSH(&e->torch->arena, &indices,
              i < dim ? partEmitConstant(e, PartPteNone, 0)
                      : operand(e, Index));
  PartPteValue *written = isPlaced ? copy : partEmitView(e, copy, result);
  PartPteValues arguments = PART_PTE_VALUES(
      e, copy, partEmitList(e, PartPteOptionalTensorList, indices),
      operand(e, Source), partEmitConstant(e, PartPteBool, false), written);
  PartPteStep *step =
      partEmitStep(e, PartStepKernel, arguments, arguments.count - 1);
  step->kernel = partKernelOf(e->torch, e->op)->name;
  step->op = e->op;
  partEmitDefine(e, result, written);
}

// Returns where the block starts, in bytes, or -1 if the op reads no block that
// lies within its operand at every size.
static int64_t findBlock(PartEmitter *e, const PartPteValue *base) {
  enum { Strides = 2, Offset };
  const PartType *type = partTypeOf(e->torch, partResult(e->op, 0));
  const int64_t *bounds =
      partPointerMapGet(&e->source->bounds, partResult(e->op, 0).ptr).constant;
  PartInts strides;
  int64_t first = 0, count = 1;
  if (!partConstantInts(partOperand(e->op, Strides), &strides) ||
      !partConstantInt(partOperand(e->op, Offset), &first) ||
      strides.count != type->rank || first < 0)
    return -1;
  // Only the outermost size that is not one may vary.
  bool isOpen = false;
  for (int dim = type->rank; dim--;) {
    if (type->sizes[dim] == 1)
      continue;
    if (isOpen || strides.items[dim] != count ||
        (type->sizes[dim] == PartDynamic && !bounds))
      return -1;
    isOpen = type->sizes[dim] == PartDynamic;
    count = partProduct(bounds ? bounds : type->sizes, dim, type->rank);
  }
  return count <= partProduct(base->sizes, 0, base->rank) - first
             ? first * partDtypeInfo(base->dtype)->bytes
             : -1;
}

// A view of any other tensor would keep all of it alive.
static bool isCache(PartEmitter *e, const PartPteValue *tensor) {
  return tensor->buffer->state ||
         partOpHasTrait(e->torch, partDefiningOp(partOperand(e->op, 0)),
                        PartTraitScatters);
}

// The kernel for an empty tensor only sets its sizes, and leaves its bytes.
static bool viewBlock(PartEmitter *e) {
  PartPteValue *base = operand(e, 0);
  MlirOperation sizes = partListOp(partOperand(e->op, 1));
  int64_t offset = findBlock(e, base);
  if (offset < 0 || !sizes.ptr || base->isDynamic || !base->buffer ||
      !isCache(e, base) ||
      !partOpIs(mlirOperationGetParentOperation(e->op), "func.func"))
    return false;
  PartPteValue *view = partEmitView(e, base, partResult(e->op, 0));
  view->offset += offset;
  partEmitDefine(e, partResult(e->op, 0), view);
  if (!view->isDynamic)
    return true;
  PartPteValues items = {0};
  for (intptr_t i = 0; partOperand(sizes, i).ptr; ++i)
    PART_PUSH(&e->torch->arena, &items, partEmitted(e, partOperand(sizes, i)));
  PartPteStep *step =
      partEmitKernel(e, "aten::empty.out",
                     PART_PTE_VALUES(e, partEmitList(e, PartPteIntList, items),
                                     partEmitConstant(e, PartPteNone, 0)),
                     view);
  step->op = e->op;
  PART_PUSH(&e->torch->arena, &step->reads, base);
  return true;
}

bool partEmitCacheOp(PartEmitter *e) {
  if (partOpIsOneOf(e->torch, e->op, "aten.as_strided.default"))
    return viewBlock(e);
  bool copiesRows = partOpIsOneOf(e->torch, e->op, "aten.index_copy.default");
  if (copiesRows)
    copyRows(e);
  return copiesRows;
}

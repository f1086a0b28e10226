// A tensor has rows if it has one dynamic size, with only ones before it. An op
// that treats each row alone need compute only the rows that are read.
#include "Rewrite/Infer.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Ops/Table.h"
#include "Transforms/Language/Language.h"

// Returns -1 if `value` has no rows.
static int rowDim(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  int dim = 0;
  while (dim < type->rank && type->sizes[dim] == 1)
    ++dim;
  return partIsTensor(type) && dim < type->rank &&
                 type->sizes[dim] == PartDynamic &&
                 partProduct(type->sizes, dim + 1, type->rank) > 0
             ? dim
             : -1;
}

static bool takesLastRow(PartTorch *torch, MlirOperation op) {
  if (!partOpIsOneOf(torch, op, "aten.slice.Tensor aten.select.int"))
    return false;
  PartCall call = partCallOf(torch, op);
  const PartType *type = partTypeOf(torch, partOperand(op, 0));
  int dim = rowDim(torch, partOperand(op, 0));
  return dim >= 0 && partGivenDim(&call, "dim", type->rank) == dim &&
         (partGivenIs(&call, "index", -1) || partGivenIs(&call, "start", -1)) &&
         partTypeOf(torch, partResult(op, 0))->elements > 0 &&
         !PART_FAILED(&call);
}

static bool isView(PartTorch *torch, MlirOperation op) {
  return partOpIsOneOf(torch, op,
                       "aten.view.default aten._unsafe_view.default "
                       "aten.reshape.default");
}

static int64_t rowSize(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partProduct(type->sizes, rowDim(torch, value) + 1, type->rank);
}

static bool isProduct(PartTorch *torch, MlirOperation op) {
  return partOpIsOneOf(
      torch, op, "aten.linear.default aten.addmm.default aten.mm.default");
}

// A result that keeps the rows shows that these did not work along them.
// NOLINTNEXTLINE(misc-no-recursion): only from a product into its dq.
static bool worksByRows(PartTorch *torch, MlirOperation op) {
  static const char *const Rows[] = {
      "alias contiguous dropout to.* _to_copy type_as gelu silu mean.dim "
      "layer_norm native_layer_norm rms_norm *_per_token* torchao.*_affine.*",
      NULL};
  static const void *const Tables[] = {(const void *)Rows, NULL};
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  MlirValue result = partResult(op, 0);
  if (!schema || rowDim(torch, result) < 0 ||
      partArgumentFlag(torch, op, "train", false))
    return false;
  if (isView(torch, op))
    return rowDim(torch, partOperand(op, 0)) >= 0 &&
           rowSize(torch, partOperand(op, 0)) == rowSize(torch, result);
  bool holds = (schema->flags & PartSchemaPointwise) || isProduct(torch, op) ||
               partFindRow(torch, op, Tables, sizeof *Rows);
  for (intptr_t i = 0; holds && partOperand(op, i).ptr; ++i) {
    MlirValue operand = partOperand(op, i);
    holds = partListOp(operand).ptr
                ? partConstantInts(operand, &(PartInts){0})
                : !partIsDynamic(torch, operand) || rowDim(torch, operand) >= 0;
    // A layer runs on integers only if no slice parts it from its dq.
    MlirOperation source = partDefiningOp(operand);
    if (holds && source.ptr && partIsDynamic(torch, operand) &&
        isProduct(torch, op) &&
        strstr(partOpInfo(torch, source)->key, ".dequantize_"))
      holds = worksByRows(torch, source);
  }
  return holds;
}

static bool isBinding(MlirOperation op) {
  return partOpIs(op, "torch.bind_symbolic_shape");
}

static bool givesOnlyLastRow(PartTorch *torch, MlirOperation op,
                             const PartPointerMap *needsLastRow) {
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_FOR_USES (use, partResult(op, i)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (rowDim(torch, partResult(op, i)) < 0 ||
          !(isBinding(user) || partPointerMapGet(needsLastRow, user.ptr).index))
        return false;
    }
  return true;
}

static MlirType withOneRow(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  PartInts shape = partShapeOf(type);
  shape.items[rowDim(torch, value)] = 1;
  return partTensorType(torch, shape.count, shape.items, type->dtype);
}

// The ops before it have been cut.
static void cut(PartTorch *torch, MlirOperation op) {
  PartBuilder b = partBuilderBefore(torch, op);
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirValue x = partOperand(op, i);
    if (rowDim(torch, x) >= 0)
      mlirOperationSetOperand(
          op, i,
          PART_BUILD(&b, "aten.slice.Tensor", withOneRow(torch, x), x,
                     partBuildInt(&b, rowDim(torch, x)), partBuildInt(&b, -1)));
  }
  PartOps bindings = {0};
  for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
    MlirValue result = partResult(op, i);
    PART_FOR_USES (use, result)
      if (isBinding(mlirOpOperandGetOwner(use)))
        PART_PUSH(&torch->arena, &bindings, mlirOpOperandGetOwner(use));
    if (rowDim(torch, result) >= 0)
      mlirValueSetType(result, withOneRow(torch, result));
  }
  while (bindings.count)
    mlirOperationDestroy(PART_POP(&bindings));
  const PartType *type = partTypeOf(torch, partResult(op, 0));
  if (isView(torch, op))
    mlirOperationSetOperand(op, 1,
                            partBuildInts(&b, (size_t)type->rank, type->sizes));
}

void partKeepLastRows(const PartAdvisor *advisor, MlirOperation function) {
  PartTorch *torch = advisor->torch;
  PartArena arena = {0};
  PartOps ops = {0}, found = {0};
  PartPointerMap needsLastRow = {0};
  bool savesProduct = false;
  partCollectOps(&arena, function, &ops);
  while (ops.count) {
    MlirOperation op = PART_POP(&ops);
    bool isCut = needsLastRow.count && worksByRows(torch, op) &&
                 !partIsUnused(op) &&
                 givesOnlyLastRow(torch, op, &needsLastRow) &&
                 !advisor->keeps(op, advisor->userData);
    if (isCut || takesLastRow(torch, op))
      partPointerMapAt(&arena, &needsLastRow, op.ptr)->index = true;
    if (isCut)
      PART_PUSH(&arena, &found, op);
    savesProduct |= isCut && isProduct(torch, op);
  }
  while (savesProduct && found.count) {
    MlirOperation op = PART_POP(&found);
    if (isProduct(torch, op))
      advisor->note(op, "trimmed", advisor->userData);
    cut(torch, op);
  }
  partArenaRelease(&arena);
}

#include "Runner/Kernels.h"

// Ops that only copy, and those whose errors must name their own node.
static const char StayingOps[] =
    "tosa.const tosa.const_shape tosa.concat tosa.reshape tosa.identity "
    "tosa.yield tosa.gather tosa.scatter tosa.intdiv";

typedef struct Outliner {
  PartTorch *torch;
  MlirBlock moduleBody;
  PartStringMap kernels; // by what makes two ops alike
} Outliner;

// Whether upstream's lowering needs to see the constant itself: a shape, a zero
// point, a shift, or the value of a pad.
static bool isPartOfKernel(PartTorch *torch, MlirOperation op, intptr_t index) {
  MlirValue operand = mlirOperationGetOperand(op, index);
  MlirOperation source = partDefiningOp(operand);
  if (!partOpIs(source, "tosa.const"))
    return partOpIs(source, "tosa.const_shape");
  if (partOpIs(op, "tosa.rescale"))
    return index >= 1;
  return partTypeOf(torch, operand)->elements == 1 &&
         index >= (partIsOneOf(partOpName(op),
                               "tosa.negate tosa.avg_pool2d tosa.pad")
                       ? 1
                       : 2);
}

static bool isStaticTensor(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->elements > 0;
}

static bool canOutline(PartTorch *torch, MlirOperation op) {
  if (!partStartsWith(partOpName(op), "tosa.") ||
      partIsOneOf(partOpName(op), StayingOps) ||
      mlirOperationGetNumRegions(op) || mlirOperationGetNumResults(op) != 1)
    return false;
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i)
    if (!isPartOfKernel(torch, op, i) &&
        !isStaticTensor(torch, mlirOperationGetOperand(op, i)))
      return false;
  return isStaticTensor(torch, partResult(op, 0));
}

// Types, attributes and names are unique in a context, so addresses will do.
static void appendAddress(PartText *key, const void *address) {
  partTextAppend(key, mlirStringRefCreate((char *)&address, sizeof address));
}

static MlirStringRef keyOf(PartTorch *torch, MlirOperation op) {
  PartText key = {.arena = &torch->arena};
  appendAddress(&key, mlirOperationGetName(op).ptr);
  appendAddress(&key, mlirValueGetType(partResult(op, 0)).ptr);
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    appendAddress(&key,
                  isPartOfKernel(torch, op, i)
                      ? partGetAttribute(partDefiningOp(operand), "values").ptr
                      : mlirValueGetType(operand).ptr);
  }
  for (intptr_t i = 0, n = mlirOperationGetNumAttributes(op); i < n; ++i) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    appendAddress(&key, named.name.ptr);
    appendAddress(&key, named.attribute.ptr);
  }
  return partTextRef(&key);
}

static MlirOperation createKernel(Outliner *outliner, MlirOperation op) {
  PartTorch *torch = outliner->torch;
  MlirLocation location = mlirOperationGetLocation(op);
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  MlirOperation copy = mlirOperationClone(op);
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (isPartOfKernel(torch, op, i)) {
      MlirOperation constant = mlirOperationClone(partDefiningOp(operand));
      mlirBlockAppendOwnedOperation(body, constant);
      operand = partResult(constant, 0);
    } else {
      operand = mlirBlockAddArgument(body, mlirValueGetType(operand), location);
    }
    mlirOperationSetOperand(copy, i, operand);
  }
  mlirBlockAppendOwnedOperation(body, copy);
  MlirValue result = partResult(copy, 0);
  mlirBlockAppendOwnedOperation(
      body, partReturnCreate(location, &(PartValues){&result, 1, 1}));
  const char *name =
      partFormat(&torch->arena, "%.*s.%zu", PART_SLICE(partOpName(op)),
                 outliner->kernels.count);
  MlirOperation kernel =
      partFunctionCreate(location, partRef(name), true, body);
  partFunctionUpdateType(&torch->arena, kernel);
  partSetAttribute(kernel, "no_inline", mlirUnitAttrGet(torch->context));
  mlirBlockAppendOwnedOperation(outliner->moduleBody, kernel);
  return kernel;
}

static void outline(Outliner *outliner, MlirOperation op) {
  PartTorch *torch = outliner->torch;
  PartMapValue *entry =
      partStringMapAt(&torch->arena, &outliner->kernels, keyOf(torch, op));
  if (!entry->pointer)
    entry->pointer = createKernel(outliner, op).ptr;
  PartValues arguments = {0};
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i)
    if (!isPartOfKernel(torch, op, i))
      PART_PUSH(&torch->arena, &arguments, mlirOperationGetOperand(op, i));
  MlirOperation call =
      partCallCreate(mlirOperationGetLocation(op),
                     (MlirOperation){entry->pointer}, &arguments);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, call);
  mlirValueReplaceAllUsesOfWith(partResult(op, 0), partResult(call, 0));
  mlirOperationDestroy(op);
}

static double workOf(PartTorch *torch, MlirOperation op) {
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  const PartType *weight = partTypeOf(torch, partOperand(op, 1));
  double steps = 1;
  if (partOpIs(op, "tosa.matmul"))
    steps = (double)weight->sizes[1];
  else if (partContains(partOpName(op), partRef("conv")))
    steps = (double)weight->elements / (double)result->sizes[result->rank - 1];
  return steps * (double)result->elements;
}

double partOutlineKernels(PartTorch *torch, MlirOperation module) {
  Outliner outliner = {.torch = torch, .moduleBody = partFirstBlock(module)};
  PartOps ops = {0};
  partCollectOps(&torch->arena, module, &ops);
  double work = 0;
  for (size_t i = 0; i < ops.count; ++i) {
    if (canOutline(torch, ops.items[i])) {
      work += workOf(torch, ops.items[i]);
      outline(&outliner, ops.items[i]);
    }
  }
  return work;
}

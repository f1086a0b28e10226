// An op on int64 becomes a copy on int32, between casts. A cast back to int64
// is left dead if the next op is narrowed too.
#include "Torch/Dialect/Builder.h"
#include "Transforms/Optimize/Intervals.h"
#include "Transforms/Optimize/Simplify.h"

typedef struct Narrowing {
  const PartAdvisor *advisor;
  PartTorch *torch;
  PartIntervals intervals;
  PartPointerMap narrow; // the int32 form of each value that has one
} Narrowing;

static bool isWidened(PartTorch *torch, MlirValue value) {
  MlirOperation cast = partDefiningOp(value);
  return partOpIsOneOf(torch, cast, "aten._to_copy.default") &&
         partTypeOf(torch, partOperand(cast, 0))->dtype == PartInt32;
}

// One cast, just after the value, serves all of its users.
static MlirValue narrowed(MlirValue value, void *narrowing) {
  Narrowing *n = narrowing;
  if (!partIsWide(n->torch, value))
    return value;
  MlirOperation source = partDefiningOp(value);
  if (isWidened(n->torch, value))
    return partOperand(source, 0);
  PartMapValue *known =
      partPointerMapAt(&n->intervals.arena, &n->narrow, value.ptr);
  if (!known->constant) {
    PartBuilder builder = partBuilderBefore(
        n->torch, source.ptr
                      ? mlirOperationGetNextInBlock(source)
                      : mlirBlockGetFirstOperation(partDefiningBlock(value)));
    builder.location = mlirValueGetLocation(value);
    known->constant = partBuildCast(&builder, value, PartInt32).ptr;
  }
  return (MlirValue){known->constant};
}

static MlirOperation narrowCopy(Narrowing *n, MlirOperation op,
                                intptr_t dtypeIndex) {
  PartBuilder builder = partBuilderBefore(n->torch, op);
  MlirValue dtype =
      dtypeIndex < 0
          ? (MlirValue){0}
          : partBuildInt(&builder, partDtypeInfo(PartInt32)->scalarType);
  MlirOperation copy = partBuildMapped(&builder, op, narrowed, n);
  if (dtype.ptr && partOperand(copy, dtypeIndex).ptr)
    mlirOperationSetOperand(copy, dtypeIndex, dtype);
  const PartType *type = partTypeOf(n->torch, partResult(op, 0));
  if (type->dtype == PartInt64)
    mlirValueSetType(
        partResult(copy, 0),
        partTensorType(n->torch, type->rank, type->sizes, PartInt32));

  return copy;
}

// Has the users of `old` read `narrow`, through a cast if they expect int64.
static MlirValue substitute(Narrowing *n, MlirValue old, MlirValue narrow) {
  MlirOperation source = partDefiningOp(narrow);
  MlirValue wide = narrow;
  if (partIsWide(n->torch, old)) {
    PartBuilder builder =
        partBuilderBefore(n->torch, mlirOperationGetNextInBlock(source));
    builder.location = mlirOperationGetLocation(source);
    wide = partBuildCast(&builder, narrow, PartInt64);
    partShareInterval(&n->intervals, old, wide);
  }
  mlirValueReplaceAllUsesExcept(old, wide, 1, &source);
  return wide;
}

static bool takes(const Narrowing *n, MlirOperation op) {
  return n->advisor->takes(op, n->advisor->userData);
}

// A size does not depend on the elements, so those need not fit.
static bool narrowSize(Narrowing *n, MlirOperation op) {
  bool isEnd = false;
  PART_FOR_USES (use, partResult(op, 0))
    isEnd |= partOpIsOneOf(n->torch, mlirOpOperandGetOwner(use),
                           "aten.slice.Tensor " PART_ARANGES);
  if (!isEnd || !partIsWide(n->torch, partOperand(op, 0)) ||
      n->advisor->keeps(op, n->advisor->userData) || takes(n, op))
    return false;
  MlirOperation copy = narrowCopy(n, op, -1);
  if (!takes(n, copy))
    return false;
  mlirOperationSetOperand(op, 0, partOperand(copy, 0));
  return true;
}

static bool narrowOp(Narrowing *n, MlirOperation op) {
  PartTorch *torch = n->torch;
  if (partOpIsOneOf(torch, op, "aten.sym_size.int"))
    return narrowSize(n, op);
  MlirValue result = partResult(op, 0);
  bool givesWide = partIsWide(torch, result);
  if (!partIsTensor(partTypeOf(torch, result)) ||
      (givesWide && !partFitsInt32(&n->intervals, result)))
    return false;
  bool locates =
      givesWide &&
      partOpIsOneOf(torch, op, "aten.argmax.default aten.argmin.default");
  int count = locates || partIgnoresWidth(torch, op)
                  ? partCountWide(&n->intervals, op)
                  : -1;
  intptr_t dtypeIndex =
      count >= 0 && givesWide
          ? partSchemaArgumentIndex(partOpInfo(torch, op)->schema, "dtype")
          : -1;
  if (count < 0 || (!count && dtypeIndex < 0 && !locates) ||
      n->advisor->keeps(op, n->advisor->userData))
    return false;
  // A cast of what is int64 anyway is as good a border as any.
  bool isBorder = count == 1 && !givesWide &&
                  partArgument(torch, op, "dtype").ptr &&
                  !isWidened(torch, partOperand(op, 0));
  if (isBorder || isWidened(torch, result) || takes(n, op))
    return false;
  // These give only int64, but a backend may take them with a cast to int32.
  if (locates) {
    MlirValue narrow = narrowed(result, n),
              wide = substitute(n, result, narrow);
    bool helps = takes(n, op);
    if (!helps)
      mlirValueReplaceAllUsesOfWith(wide, result);
    return helps;
  }
  MlirOperation copy = narrowCopy(n, op, dtypeIndex);
  if (!takes(n, copy))
    return false;
  substitute(n, result, partResult(copy, 0));
  return true;
}

bool partNarrowIntegers(const PartAdvisor *advisor, MlirOperation function) {
  Narrowing n = {advisor, advisor->torch,
                 .intervals = {.torch = advisor->torch}};
  PartOps ops = {0};
  bool hasChanged = false;
  PART_FOR_NESTED_OPS (op, function) {
    if (partOpInfo(n.torch, op)->schema && mlirOperationGetNumResults(op) == 1)
      PART_PUSH(&n.intervals.arena, &ops, op);
  }
  partFindIntervals(&n.intervals, function);
  for (size_t i = 0; i < ops.count; ++i)
    if (narrowOp(&n, ops.items[i])) {
      advisor->note(ops.items[i], "narrowed", advisor->userData);
      hasChanged = true;
    }
  partArenaRelease(&n.intervals.arena);
  return hasChanged;
}

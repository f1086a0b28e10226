#include "Tosa/Read/Arguments.h"

#include <inttypes.h>

MlirValue partTosaNamed(PartLowering *l, const char *name) {
  return partArgument(l->torch, l->op, name);
}

bool partTosaIsGiven(PartLowering *l, const char *name) {
  return !partIsNone(partTosaNamed(l, name));
}

PartTensor *partTosaInput(PartLowering *l, int position) {
  return partTosaOperand(l, partOperand(l->op, position));
}

PartTensor *partTosaArgument(PartLowering *l, const char *name) {
  return partTosaOperand(l, partTosaNamed(l, name));
}

// A constant with one element, or null after refusing.
static const PartTensor *numberIn(PartLowering *l, MlirValue value,
                                  const char *name) {
  const PartTensor *tensor = partTosaFind(l, value);
  if (tensor && partTosaIsConstant(tensor) && partTosaElements(tensor) == 1)
    return tensor;
  partTosaRefuse(l, PartReasonArgument, "`%s` is not a constant", name);
  return NULL;
}

static int64_t integerIn(PartLowering *l, MlirValue value, const char *name) {
  const PartTensor *number = numberIn(l, value, name);
  int64_t integer = number ? partTosaIntegerAt(number, 0) : 1;
  if (integer >= -INT32_MAX && integer <= INT32_MAX)
    return integer;
  partTosaRefuse(l, PartReasonArgument,
                 "`%s` is %" PRId64 ", which does not fit int32", name,
                 integer);
  return 1;
}

int64_t partTosaInt(PartLowering *l, const char *name, int64_t otherwise) {
  MlirValue value = partTosaNamed(l, name);
  return partIsNone(value) ? otherwise : integerIn(l, value, name);
}

double partTosaNumber(PartLowering *l, const char *name, double otherwise) {
  MlirValue value = partTosaNamed(l, name);
  const PartTensor *number =
      partIsNone(value) ? NULL : numberIn(l, value, name);
  return number ? partTosaNumberAt(number, 0) : otherwise;
}

int64_t partTosaIndex(PartLowering *l, const char *name, int64_t otherwise) {
  double number = partTosaNumber(l, name, (double)otherwise);
  if (number > -INT32_MAX && number < INT32_MAX)
    return (int64_t)number;
  return number < 0 ? -INT32_MAX : INT32_MAX;
}

bool partTosaFlag(PartLowering *l, const char *name) {
  return partTosaNumber(l, name, 0) != 0;
}

MlirStringRef partTosaString(PartLowering *l, const char *name) {
  MlirStringRef text = partConstantString(partTosaNamed(l, name));
  if (!text.data && partTosaIsGiven(l, name))
    partTosaRefuse(l, PartReasonArgument, "`%s` is not a constant", name);
  return text.data ? text : partRef("");
}

PartInts partTosaInts(PartLowering *l, const char *name) {
  MlirValue value = partTosaNamed(l, name);
  PartInts ints = {0};
  if (partIsNone(value))
    return ints;
  MlirOperation list = partListOp(value);
  if (!list.ptr)
    return PART_INTS(integerIn(l, value, name));
  intptr_t count = mlirOperationGetNumOperands(list);
  if (count > PartMaxRank / 2)
    partTosaRefuse(l, PartReasonRank,
                   "`%s` has %d items, and at most %d are lowered", name,
                   (int)count, PartMaxRank / 2);
  for (intptr_t i = 0; i < count && !partTosaFailed(l); ++i)
    partIntsPush(&ints, integerIn(l, mlirOperationGetOperand(list, i), name));
  return ints;
}

PartInts partTosaIntsFor(PartLowering *l, const char *name, int count,
                         int64_t otherwise, int64_t least) {
  PartInts given = partTosaInts(l, name), ints = {0};
  if (given.count > 1 && given.count != count)
    partTosaRefuse(l, PartReasonArgument, "`%s` has %d items, and needs %d",
                   name, given.count, count);
  for (int i = 0; i < count; ++i) {
    int64_t item =
        given.count ? given.items[i < given.count ? i : 0] : otherwise;
    if (item < least)
      partTosaRefuse(l, PartReasonArgument,
                     "`%s` is %" PRId64 ", and must be at least %" PRId64, name,
                     item, least);
    partIntsPush(&ints, item < least ? least : item);
  }
  return ints;
}

int partTosaAxis(PartLowering *l, int64_t dim, int rank) {
  int axis = 0;
  if (!partWrapDim(dim, rank, &axis))
    partTosaRefuse(l, PartReasonArgument,
                   "dim %" PRId64 " is out of range for rank %d", dim, rank);
  return axis;
}

int partTosaDim(PartLowering *l, const char *name, int64_t otherwise,
                int rank) {
  return partTosaAxis(l, partTosaInt(l, name, otherwise), rank);
}

bool partTosaNeedRank(const PartTensor *tensor, int least, int most) {
  if (tensor->rank < least || tensor->rank > most)
    partTosaRefuse(tensor->lowering, PartReasonRank,
                   "an input has rank %d, and needs %s%d", tensor->rank,
                   least == most          ? ""
                   : tensor->rank < least ? "at least "
                                          : "at most ",
                   tensor->rank < least ? least : most);
  return !partTosaFailed(tensor->lowering);
}

PartDtype partTosaResultDtype(PartLowering *l) {
  return partTosaDtypeOf(l, partResult(l->op, 0));
}

bool partTosaResultIsUsed(PartLowering *l, int position) {
  MlirValue result = partResult(l->op, position);
  return result.ptr && mlirValueGetFirstUse(result).ptr;
}

void partTosaSetResult(PartLowering *l, int position, PartTensor *tensor) {
  MlirValue result = partResult(l->op, position);
  const PartType *type = partTypeOf(l->torch, result);
  if (partIsTensor(type) && tensor->form != PartFormList)
    tensor = partTosaCast(tensor, type->dtype);
  partTosaDefine(l, result, tensor);
}

#include "Torch/Ops/Call.h"

#include <inttypes.h>

void partCallFail(PartCall *call, PartReason reason, const char *format, ...) {
  if (PART_FAILED(call))
    return;
  va_list args;
  va_start(args, format);
  call->refusal.reason = reason;
  call->refusal.message = partFormatList(call->refusal.arena, format, args);
  va_end(args);
}

MlirValue partGiven(const PartCall *call, const char *name) {
  MlirValue value = partArgument(call->torch, call->op, name);
  return partIsNone(value) ? (MlirValue){0} : value;
}

static void needConstant(PartCall *call, bool isConstant, const char *name) {
  PART_NEEDS(call, isConstant, PartReasonArgument, "`%s` is not a constant",
             name);
}

static int64_t integerIn(PartCall *call, MlirValue value, const char *name) {
  int64_t integer = 1;
  needConstant(call, partConstantInt(value, &integer), name);
  if (integer >= -INT32_MAX && integer <= INT32_MAX)
    return integer;
  partCallFail(call, PartReasonArgument,
               "`%s` is %" PRId64 ", which does not fit int32", name, integer);
  return 1;
}

int64_t partGivenIntOr(PartCall *call, const char *name, int64_t otherwise) {
  MlirValue value = partGiven(call, name);
  return value.ptr ? integerIn(call, value, name) : otherwise;
}

int64_t partGivenInt(PartCall *call, const char *name) {
  MlirValue value = partArgument(call->torch, call->op, name);
  return value.ptr ? integerIn(call, value, name) : 0;
}

double partGivenNumber(PartCall *call, const char *name, double otherwise) {
  MlirValue value = partGiven(call, name);
  needConstant(call, !value.ptr || partConstantNumber(value, &otherwise), name);
  return otherwise;
}

int64_t partGivenIndex(PartCall *call, const char *name, int64_t otherwise) {
  double number = partGivenNumber(call, name, (double)otherwise);
  if (number > -INT32_MAX && number < INT32_MAX)
    return (int64_t)number;
  return number < 0 ? -INT32_MAX : INT32_MAX;
}

bool partGivenFlag(PartCall *call, const char *name) {
  return partGivenNumber(call, name, 0) != 0;
}

bool partGivenIs(const PartCall *call, const char *name, double number) {
  double given = 0;
  return partConstantNumber(partGiven(call, name), &given) && given == number;
}

MlirStringRef partGivenString(PartCall *call, const char *name) {
  MlirValue value = partGiven(call, name);
  MlirStringRef text = partConstantString(value);
  needConstant(call, text.data || !value.ptr, name);
  return text.data ? text : partRef("");
}

PartInts partGivenInts(PartCall *call, const char *name) {
  MlirValue value = partGiven(call, name);
  MlirOperation list = partListOp(value);
  PartInts ints = {0};
  if (!list.ptr)
    return value.ptr ? PART_INTS(integerIn(call, value, name)) : ints;
  intptr_t count = mlirOperationGetNumOperands(list);
  PART_NEEDS(call, count <= PartMaxRank / 2, PartReasonRank,
             "`%s` has %d items, and at most %d are read", name, (int)count,
             PartMaxRank / 2);
  for (intptr_t i = 0; i < count && !PART_FAILED(call); ++i)
    partIntsPush(&ints, integerIn(call, partOperand(list, i), name));
  return ints;
}

PartInts partGivenIntsFor(PartCall *call, const char *name, int count,
                          int64_t otherwise, int64_t least) {
  PartInts given = partGivenInts(call, name), ints = {0};
  PART_NEEDS(call, given.count <= 1 || given.count == count, PartReasonArgument,
             "`%s` has %d items, and needs %d", name, given.count, count);
  for (int i = 0; i < count; ++i) {
    int64_t item =
        given.count ? given.items[i < given.count ? i : 0] : otherwise;
    PART_NEEDS(call, item >= least, PartReasonArgument,
               "`%s` is %" PRId64 ", and must be at least %" PRId64, name, item,
               least);
    partIntsPush(&ints, item < least ? least : item);
  }
  return ints;
}

int partCheckDim(PartCall *call, int64_t dim, int rank) {
  int axis = 0;
  PART_NEEDS(call, partWrapDim(dim, rank, &axis), PartReasonArgument,
             "dim %" PRId64 " is out of range for rank %d", dim, rank);
  return axis;
}

int partGivenDim(PartCall *call, const char *name, int rank) {
  return partCheckDim(call, partGivenInt(call, name), rank);
}

PartDims partGivenDims(PartCall *call, const char *name, int rank) {
  PartInts list = partGivenInts(call, name);
  PartDims all = partDimRange(0, rank), dims = 0;
  for (int i = 0; i < list.count; ++i)
    dims |= partDimBit(partCheckDim(call, list.items[i], rank));
  bool isExact =
      list.count || (partGiven(call, name).ptr &&
                     partOpIsOneOf(call->torch, call->op,
                                   "aten.squeeze.dims aten.any.dims "
                                   "aten.all.dims aten.flip.default"));
  return isExact ? dims & all : all;
}

bool partArgumentFlag(PartTorch *torch, MlirOperation op, const char *name,
                      bool otherwise) {
  double value = otherwise;
  partConstantNumber(partArgument(torch, op, name), &value);
  return value != 0;
}

bool partArgumentDim(PartTorch *torch, MlirOperation op, const char *name,
                     int rank, int *out) {
  int64_t dim = 0;
  return partConstantInt(partArgument(torch, op, name), &dim) &&
         partWrapDim(dim, rank, out);
}

// The dtypes and numbers that kernels are given.
#include "Attributes/Attributes.h"
#include "Kernels/Libraries/Kernels.h"
#include "Kernels/Substitutes/Families.h"
#include "Torch/Semantics/Elements.h"

#include <math.h>

PartOperands partOperandsOf(PartRewrite *r) {
  PartOperands operands;
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands.at[i] = partOperand(r->op, i);
  return operands;
}

MlirValue partRebuild(PartRewrite *r, const MlirValue *operands, PartDtype from,
                      PartDtype to) {
  PartOperands old = partOperandsOf(r);
  if (!partRewriteNeeds(r, memcmp(old.at, operands, sizeof(old)) != 0))
    return (MlirValue){0};
  MlirType types[PartMaxArguments];
  intptr_t count = mlirOperationGetNumResults(r->op);
  for (intptr_t i = 0; i < count; ++i) {
    const PartType *type = partTypeOf(r->torch, partResult(r->op, i));
    bool isIndex = i > 0 && type->dtype == PartInt64;
    types[i] = partIsTensor(type) && type->dtype == from && !isIndex
                   ? partTensorType(r->torch, type->rank, type->sizes, to)
                   : type->type;
  }
  return partRewriteGiveAll(r, partAtenOp(r, partOpInfo(r->torch, r->op)->name,
                                          (size_t)count, types,
                                          PartMaxArguments, operands));
}

int partPlaceOf(PartRewrite *r, const char *name) {
  return partSchemaArgumentIndex(partOpInfo(r->torch, r->op)->schema, name);
}

MlirValue partMarkKernel(PartRewrite *r, MlirValue piece) {
  MlirOperation op = partDefiningOp(piece);
  if (op.ptr)
    partSetAttribute(
        op, PART_ATTR_KERNEL,
        mlirStringAttrGet(r->torch->context,
                          partRef(partKernelOf(r->torch, op)->name)));
  return piece;
}

MlirOperation partCallKernel(PartRewrite *r, const PartOperands *operands) {
  if (!partRewriteNeeds(r, !partGetAttribute(r->op, PART_ATTR_KERNEL).ptr &&
                               !partKernelProblem(r->torch, r->op)))
    return (MlirOperation){0};
  MlirOperation copy = mlirOperationClone(r->op);
  if (operands)
    mlirOperationSetOperands(copy, mlirOperationGetNumOperands(copy),
                             operands->at);
  partBuilderInsert(&r->builder, copy);
  partMarkKernel(r, partResult(copy, 0));
  return copy;
}

MlirValue partRecast(PartRewrite *r) {
  const PartKernel *kernel = partKernelOf(r->torch, r->op);
  PartOperands operands = partOperandsOf(r);
  bool accumulates = kernel->flags & PartKernelAccumulates;
  if (accumulates)
    operands.at[0] = partAtenCast(r, r->self, r->result->dtype);
  PartDtype from = partAtenDtype(r, operands.at[0]), to = from;
  if (kernel->flags & PartKernelSameFloats)
    to = from == PartFloat64 ? from : PartFloat32;
  else if (!(kernel->dtypes & PART_DTYPE(from)))
    to = partIsFloat(from)                        ? PartFloat32
         : kernel->dtypes & PART_DTYPE(PartInt64) ? PartInt64
                                                  : PartFloat64;
  int index =
      kernel->flags & PartKernelInt64Index ? partPlaceOf(r, "index") : -1;
  for (int i = 0; operands.at[i].ptr; ++i) {
    const PartType *type = partTypeOf(r->torch, operands.at[i]);
    if (i == index)
      operands.at[i] = partAtenCast(r, operands.at[i], PartInt64);
    else if (partIsTensor(type) &&
             (type->dtype == from || partIsFloat(type->dtype)))
      operands.at[i] = partAtenCast(r, operands.at[i], to);
  }
  if (accumulates && partPlaceOf(r, "dtype") >= 0)
    operands.at[partPlaceOf(r, "dtype")] = partAtenScalarType(r, to);
  partRewriteNeeds(r, partKernelCasts(from));
  bool givesIndices =
      partOpIsOneOf(r->torch, r->op, "aten.argmax.default aten.argmin.default");
  return partRebuild(r, operands.at, givesIndices ? PartDtypeUnknown : from,
                     to);
}

// Elementwise ops

static bool baseIsOneOf(PartRewrite *r, const char *names) {
  return partIsOneOf(partSchemaBaseName(partOpInfo(r->torch, r->op)->key),
                     names);
}

static bool compares(PartRewrite *r) {
  return baseIsOneOf(r, "eq ne lt le gt ge");
}

// The dtype in which PyTorch computes.
static PartDtype commonDtype(PartRewrite *r) {
  return compares(r) ? partAtenPromoted(r, r->self, partOperand(r->op, 1))
                     : r->result->dtype;
}

// Kernels take no number in place of a tensor, let a tensor of rank zero widen
// the other operand, and compare unlike floats as f32.
MlirValue partPromoteOperands(PartRewrite *r) {
  const PartSchema *schema = partOpInfo(r->torch, r->op)->schema;
  PartOperands operands = partOperandsOf(r);
  if (!partRewriteNeeds(r,
                        !baseIsOneOf(r, "logical_and logical_or logical_xor")))
    return (MlirValue){0};
  PartDtype dtype = commonDtype(r), theirs = PartBool;
  unsigned tensors = 0;
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument formal;
  for (unsigned i = 0; partSchemaNextArgument(&rest, &formal); ++i) {
    const PartType *type = partTypeOf(r->torch, operands.at[i]);
    if (!partStartsWith(formal.type, "Tensor") || type->kind == PartTypeNone ||
        partIsOneOf(formal.name, "condition mask"))
      continue;
    tensors |= 1U << i;
    if (!partIsTensor(type))
      operands.at[i] = partAtenAsTensor(r, operands.at[i], dtype);
    theirs = partPromote(theirs, partAtenDtype(r, operands.at[i]));
  }
  bool promotesRightly = theirs == dtype && dtype != PartFloat64;
  for (unsigned i = 0; tensors >> i && !promotesRightly; ++i)
    if (tensors >> i & 1)
      operands.at[i] = partAtenCast(r, operands.at[i], dtype);
  return partRebuild(r, operands.at, dtype, dtype);
}

// Numbers

// Null if `number` can stay.
static MlirValue fitted(PartRewrite *r, MlirValue number, PartDtype dtype) {
  double value = 0;
  int64_t integer = 0;
  if (!partConstantNumber(number, &value) || !partHasArithmetic(dtype))
    return (MlirValue){0};
  if (partTypeOf(r->torch, number)->kind == PartTypeBool && dtype != PartBool)
    return partAtenInt(r, value != 0);
  if (partIsFloat(dtype))
    return isfinite(value) && fabs(value) > partLargestFinite(dtype) &&
                   baseIsOneOf(r, "full full_like fill scalar_tensor clamp "
                                  "hardtanh constant_pad_nd scatter")
               ? partAtenFloat(r, copysign(INFINITY, value))
               : (MlirValue){0};
  if (dtype == PartBool || dtype == PartInt64 || baseIsOneOf(r, "arange pow") ||
      (value >= partLowest(dtype) && value <= partHighest(dtype)))
    return (MlirValue){0};
  if (baseIsOneOf(r, "clamp hardtanh"))
    return partAtenInt(
        r, (int64_t)fmin(fmax(value, partLowest(dtype)), partHighest(dtype)));
  char bytes[sizeof(int64_t)];
  if (partConstantInt(number, &integer))
    partStoreInteger(dtype, bytes, integer);
  else
    partStoreNumber(dtype, bytes, value);
  return partAtenInt(r, partLoadInteger(dtype, bytes));
}

MlirValue partFitNumbers(PartRewrite *r) {
  PartOperands operands = partOperandsOf(r);
  PartDtype dtype = commonDtype(r);
  MlirStringRef rest = partRef(partOpInfo(r->torch, r->op)->schema->arguments);
  PartSchemaArgument formal;
  for (int i = 0; partSchemaNextArgument(&rest, &formal); ++i) {
    MlirValue number = partStartsWith(formal.type, "number")
                           ? fitted(r, operands.at[i], dtype)
                           : (MlirValue){0};
    operands.at[i] = number.ptr ? number : operands.at[i];
  }
  return partRebuild(r, operands.at, dtype, dtype);
}

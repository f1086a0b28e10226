#include "Pte/Host/Substitutes.h"

#include "Pte/Host/Kernels.h"
#include "Transforms/Decompose.h"
#include "Transforms/Rules/Rules.h"

// The op again, on other operands. Results of dtype `from` become `to`.
static MlirValue rebuild(PartRewrite *r, const MlirValue *operands,
                         PartDtype from, PartDtype to) {
  MlirType types[PartMaxArguments];
  intptr_t count = mlirOperationGetNumResults(r->op);
  for (intptr_t i = 0; i < count; ++i) {
    const PartType *type = partTypeOf(r->torch, partResult(r->op, i));
    bool isIndex = i > 0 && type->dtype == PartInt64;
    types[i] = partIsTensor(type) && type->dtype == from && !isIndex
                   ? partTensorType(r->torch, type->rank, type->sizes, to)
                   : type->type;
  }
  MlirOperation op =
      partAtenOp(r, partOpInfo(r->torch, r->op)->name, (size_t)count, types,
                 (size_t)mlirOperationGetNumOperands(r->op), operands);
  for (intptr_t i = 1; op.ptr && i < count; ++i)
    partRewriteGive(r, i, partResult(op, i));
  return op.ptr ? partResult(op, 0) : (MlirValue){0};
}

// Casts the operands to dtypes that the kernel takes.
static MlirValue recast(PartRewrite *r) {
  const PartKernel *kernel = partKernelOf(r->torch, r->op);
  PartDtype from = partAtenDtype(r, r->self), to = from;
  if (kernel->flags & PartKernelSameFloats)
    to = from == PartFloat64 ? from : PartFloat32;
  else if (!(kernel->dtypes & PART_DTYPE(from)))
    to = partIsFloat(from)                        ? PartFloat32
         : kernel->dtypes & PART_DTYPE(PartInt64) ? PartInt64
                                                  : PartFloat64;
  MlirValue operands[PartMaxArguments], index = partGiven(r, "index");
  bool changes = false;
  for (intptr_t i = 0; i < PartMaxArguments; ++i) {
    MlirValue old = operands[i] = partOperand(r->op, i);
    const PartType *type = partTypeOf(r->torch, old);
    if (old.ptr == index.ptr && (kernel->flags & PartKernelInt64Index) &&
        i == 2)
      operands[i] = partAtenCast(r, old, PartInt64);
    else if (partIsTensor(type) &&
             (type->dtype == from || partIsFloat(type->dtype)))
      operands[i] = partAtenCast(r, old, to);
    changes |= operands[i].ptr != old.ptr;
  }
  partRewriteNeeds(r,
                   changes && partDtypeInfo(from)->kind != PartKindComplex &&
                       (!partIsFloat(from) || partDtypeInfo(from)->bytes > 1));
  bool givesIndices =
      partOpIsOneOf(r->torch, r->op, "aten.argmax.default aten.argmin.default");
  return rebuild(r, operands, givesIndices ? PartDtypeUnknown : from, to);
}

// Kernels take no number in place of a tensor, and let a tensor of rank zero
// widen the other operand, which PyTorch does not.
static MlirValue promoteScalars(PartRewrite *r) {
  bool isWhere = partOpIsOneOf(r->torch, r->op, "aten.where.self");
  MlirValue operands[PartMaxArguments];
  for (intptr_t i = 0; i < PartMaxArguments; ++i)
    operands[i] = partOperand(r->op, i);
  PartDtype dtype =
      partAtenPromoted(r, operands[isWhere], operands[isWhere + 1]);
  bool changes = false;
  for (intptr_t i = isWhere; i < isWhere + 2; ++i) {
    const PartType *type = partTypeOf(r->torch, operands[i]);
    if (partIsTensor(type) && partPromote(type->dtype, dtype) == dtype)
      continue;
    operands[i] = partAtenAsTensor(r, operands[i], dtype);
    changes = true;
  }
  return partRewriteNeeds(r, changes) ? rebuild(r, operands, dtype, dtype)
                                      : (MlirValue){0};
}

static bool takesTwoTensors(PartTorch *torch, MlirOperation op) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  if (!schema || !(schema->flags & PartSchemaPointwise))
    return false;
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument first, second;
  return partSchemaNextArgument(&rest, &first) &&
         partEquals(first.type, "Tensor") &&
         partSchemaNextArgument(&rest, &second) &&
         partEquals(second.type, "Tensor") && !partEquals(second.name, "mask");
}

// Slices free their source sooner, and those that nothing reads are dropped.
static MlirValue split(PartRewrite *r) {
  int dim = partGivenDim(r, "dim", partAtenRank(r, r->self));
  PartValues items = partGivenList(r, "split_sizes");
  PartExtent start = partKnown(0);
  for (size_t i = 0; i < items.count; ++i) {
    PartExtent length = {.value = items.items[i]};
    if (partConstantInt(length.value, &length.known))
      length.value = (MlirValue){0};
    items.items[i] = partAtenNarrow(r, r->self, dim, start, length);
    start = partExtentAdd(r, start, length);
  }
  return partAtenTensors(r, &items);
}

static MlirValue cropThenPad(PartRewrite *r) {
  PartExtents amounts = partGivenExtents(r, "pad");
  MlirValue tensor = r->self;
  bool crops = false;
  for (int i = 0; i < amounts.rank; ++i) {
    int64_t amount = amounts.at[i].value.ptr ? 0 : amounts.at[i].known;
    if (amount >= 0)
      continue;
    tensor = partAtenTrim(r, tensor, -1 - (i / 2), i % 2 ? 0 : -amount,
                          i % 2 ? -amount : 0);
    amounts.at[i] = partKnown(0);
    crops = true;
  }
  partRewriteNeeds(r, crops);
  return partAtenPad(r, tensor, &amounts, partGiven(r, "value"));
}

// The kernel orders equal elements as it likes.
static MlirValue sortByTopk(PartRewrite *r) {
  MlirValue indices = partResult(r->op, 1);
  partRewriteNeeds(r, !partGivenFlag(r, "stable") ||
                          !mlirValueGetFirstUse(indices).ptr);
  int rank = partAtenRank(r, r->self), dim = partGivenDim(r, "dim", rank);
  MlirValue count =
      partExtentValue(r, rank ? partExtentAt(r, r->self, dim) : partKnown(1));
  MlirValue along = partAtenInt(r, dim);
  MlirOperation op =
      partAtenOp(r, "aten.topk.default", 2, NULL,
                 PART_VALUES(r->self, count, along,
                             partAtenBool(r, partGivenFlag(r, "descending"))));
  if (!op.ptr)
    return (MlirValue){0};
  partRewriteGive(r, 1, partResult(op, 1));
  return partResult(op, 0);
}

static MlirValue floorDivide(PartRewrite *r) {
  return PART_ATEN(r, "aten.div.Scalar_mode", r->result->type, r->self,
                   partOperand(r->op, 1),
                   partBuildString(&r->builder, partRef("floor")));
}

static MlirValue scalarTensor(PartRewrite *r) {
  return partAtenAsTensor(r, r->self, r->result->dtype);
}

static MlirValue notEqual(PartRewrite *r) {
  MlirValue equal =
      PART_ATEN(r, r->detail, r->result->type, r->self, partOperand(r->op, 1));
  return PART_ATEN(r, "aten.__not__.default", r->result->type, equal);
}

static MlirValue floorOfFloat(PartRewrite *r) {
  MlirValue negated =
      PART_ATEN(r, "aten.neg.float", mlirValueGetType(r->self), r->self);
  MlirValue above = PART_ATEN(r, "aten.ceil.float", r->result->type, negated);
  return PART_ATEN(r, "aten.neg.int", r->result->type, above);
}

static const PartRule Substitutes[] = {
    {"aten.split_with_sizes.default", split, NULL},
    {"aten.constant_pad_nd.default", cropThenPad, NULL},
    {"aten.sort.default aten.sort.stable", sortByTopk, NULL},
    {"aten.floor_divide.Scalar", floorDivide, NULL},
    {"prim.NumToTensor.Scalar", scalarTensor, NULL},
    {"aten.ne.int", notEqual, "aten.eq.int"},
    {"aten.ne.float", notEqual, "aten.eq.float"},
    {"aten.floor.float", floorOfFloat, NULL},
};

PartOutcome partSubstitute(PartTorch *torch, MlirOperation op) {
  if (!partOpInfo(torch, op)->schema)
    return PartKept;
  if (!partKernelProblem(torch, op))
    return takesTwoTensors(torch, op) &&
                   partRewriteOp(torch, op,
                                 &(PartRule){.apply = promoteScalars})
               ? PartRewritten
               : PartKept;
  for (size_t i = 0; i < PART_COUNT(Substitutes); ++i)
    if (partOpIsOneOf(torch, op, Substitutes[i].ops) &&
        partRewriteOp(torch, op, &Substitutes[i]))
      return PartRewritten;
  return (partKernelOf(torch, op) &&
          partRewriteOp(torch, op, &(PartRule){.apply = recast})) ||
                 partRewriteOp(torch, op, NULL)
             ? PartRewritten
             : PartKept;
}

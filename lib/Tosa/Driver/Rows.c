// Lowers one op: the checks that hold for every row, and then the row.
#include "Tosa/Driver/Driver.h"

#include "Torch/Semantics/Symbols.h"

static void checkType(PartLowering *l, MlirValue value, const char *role,
                      int position) {
  const PartType *type = partTypeOf(l->torch, value);
  if (!partIsTensor(type))
    return;
  PartDtypeKind kind = partDtypeInfo(type->dtype)->kind;
  if (kind == PartKindNone || kind == PartKindComplex ||
      (type->dtype > PartInt64 && kind == PartKindInteger))
    partTosaRefuse(l, PartReasonDtype, "%s %d is %s, which TOSA lacks", role,
                   position, partDtypeInfo(type->dtype)->name);
  if (type->rank < 0)
    partTosaRefuse(l, PartReasonRank, "the rank of %s %d is unknown", role,
                   position);
  if (type->elements == PartDynamic && !(partTosaHas(l->spec, PartTosaShape) &&
                                         (l->row->flags & PartRowDynamic)))
    partTosaRefuse(l, PartReasonDynamicShape,
                   "%s %d has a dynamic size, and this op needs static ones",
                   role, position);
}

static void checkInput(PartLowering *l, MlirValue value, int position) {
  checkType(l, value, "input", position);
  const PartTensor *tensor = partPointerMapGet(&l->values, value.ptr).pointer;
  int64_t elements =
      tensor ? partTosaElements(tensor) : partTypeOf(l->torch, value)->elements;
  if (!elements && !(l->row->flags & PartRowEmptyInput))
    partTosaRefuse(l, PartReasonArgument,
                   "input %d has size 0, and TOSA's least size is 1", position);
  if (tensor && elements == PartDynamic && !(l->row->flags & PartRowDynamic))
    partTosaRefuse(l, PartReasonDynamicShape,
                   "input %d has a dynamic size, and this op needs static ones",
                   position);
}

static void checkResult(PartLowering *l, int position) {
  MlirValue value = partResult(l->op, position);
  const PartType *type = partTypeOf(l->torch, value);
  checkType(l, value, "result", position);
  if (!type->elements)
    partTosaRefuse(l, PartReasonArgument,
                   "result %d has size 0, and TOSA's least size is 1",
                   position);
  if (partTosaStorage(l, type->dtype) != type->dtype &&
      !(l->row->flags & PartRowNarrows))
    partTosaRefuse(l, PartReasonDtype, "result %d is int64, which %s lacks",
                   position, l->spec->text);
}

static void checkOp(PartLowering *l) {
  for (int i = 0; partOperand(l->op, i).ptr; ++i) {
    MlirValue value = partOperand(l->op, i);
    MlirOperation list = partListOp(value);
    checkInput(l, value, i);
    for (int j = 0; list.ptr && partOperand(list, j).ptr; ++j)
      checkInput(l, partOperand(list, j), i);
  }
  for (int i = 0; partResult(l->op, i).ptr; ++i)
    if (!i || partTosaResultIsUsed(l, i))
      checkResult(l, i);
}

static void lowerByRow(PartLowering *l) {
  const char *name = partOpInfo(l->torch, l->op)->name;
  l->row = partTosaFindRow(l, l->op);
  if (!l->row)
    partTosaRefuse(l, PartReasonUnsupportedOp, "%s has no lowering to TOSA",
                   name);
  else if (!partTosaIsListed(l, l->op))
    partTosaRefuse(l, PartReasonUnsupportedOp, "%s needs %s, which %s lacks",
                   name, l->row->flags & PartRowFloat ? "FP" : "INT",
                   l->spec->text);
  else
    checkOp(l);
  if (PART_FAILED(l))
    return;
  MlirOperation op = l->op;
  PartTensor *first = NULL;
  if (l->row->lower)
    first = l->row->lower(l);
  else if (!l->driver.lowerPieces(l, op))
    partTosaRefuse(l, PartReasonArgument,
                   "its decomposition does not cover these arguments");
  if (PART_FAILED(l))
    return;
  l->op = op;
  if (first)
    partTosaSetResult(l, 0, first);
  for (int i = 0; partResult(op, i).ptr; ++i)
    if (partTosaResultIsUsed(l, i) && !partTosaFind(l, partResult(op, i)))
      partTosaRefuse(l, PartReasonArgument,
                     "result %d is used, and TOSA does not compute it", i);
}

static void unpack(PartLowering *l) {
  PartTensors items = partTosaOperands(l, partOperand(l->op, 0));
  int64_t first = 0, count = mlirOperationGetNumResults(l->op);
  if (partOpIs(l->op, "torch.aten.__getitem__.t")) {
    first = partGivenIntOr(&l->call, "idx", 0);
    first += first < 0 ? (int64_t)items.count : 0;
  }
  if (first < 0 || (size_t)(first + count) > items.count)
    partTosaRefuse(l, PartReasonArgument,
                   "it reads past the end of a list of %zu", items.count);
  for (int i = 0; i < count && !PART_FAILED(l); ++i)
    if (items.items[first + i])
      partTosaDefine(l, partResult(l->op, i), items.items[first + i]);
}

// Ops that give their operand another type.
static void forward(PartLowering *l) {
  MlirValue result = partResult(l->op, 0), operand = partOperand(l->op, 0);
  if (partOpIs(l->op, "torch.derefine") && !partTosaFind(l, operand))
    return;
  PartTensor *tensor = partTosaOperand(l, operand);
  PartDtype dtype = partTosaDtypeOf(l, result);
  if (partOpIs(l->op, "torch.aten.Bool.Tensor"))
    tensor = partTosaReshape(partTosaCast(tensor, PartBool), (PartInts){0});
  else if (partStartsWith(partOpName(l->op), "torch_c.") &&
           (dtype == PartInt8 || dtype == PartUInt8))
    tensor = partTosaReinterpret(tensor, dtype);
  else if (dtype != PartDtypeUnknown)
    tensor = partTosaCast(tensor, dtype);
  if (partTosaElements(tensor) == PartDynamic)
    tensor = partTosaConform(tensor, result);
  partTosaDefine(l, result, tensor);
}

bool partTosaLowerOp(PartLowering *l, MlirOperation op) {
  l->op = op;
  l->location = mlirOperationGetLocation(op);
  PartRole role = partOpInfo(l->torch, op)->role;
  bool isReadOnDemand =
      role == PartRoleConstant || partEndsWith(partOpName(op), "Construct") ||
      partOpIs(op, "torch.bind_symbolic_shape") ||
      (partTosaAims(l, PartTosaShape) && partIsSizeForSlice(l->torch, op));
  if (isReadOnDemand)
    return true;
  if (role == PartRoleFollowsProducer)
    unpack(l);
  else if (role == PartRoleFollowsUsers ||
           partOpIs(op, "torch_c.to_builtin_tensor") ||
           partOpIs(op, "torch_c.from_builtin_tensor"))
    forward(l);
  else
    lowerByRow(l);
  return !PART_FAILED(l);
}

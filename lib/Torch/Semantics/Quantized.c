#include "Torch/Semantics/Quantized.h"

// How many shape-only ops a unit sees through on each way in or out. The
// bound keeps the search, and the copying, linear in the graph.
enum { MostShapeOps = 8 };

static bool isQuantizedOp(PartTorch *torch, MlirOperation op,
                          const char *prefix) {
  if (!op.ptr)
    return false;
  MlirStringRef key = partRef(partOpInfo(torch, op)->key);
  return partConsume(&key, prefix) &&
         (partStartsWith(key, "tensor.") || partStartsWith(key, "channel.")) &&
         mlirOperationGetNumResults(op) == 1 &&
         mlirOperationGetNumOperands(op) > 0;
}

bool partIsQuantize(PartTorch *torch, MlirOperation op) {
  return isQuantizedOp(torch, op, "quantized_decomposed.quantize_per_");
}

bool partIsDequantize(PartTorch *torch, MlirOperation op) {
  return isQuantizedOp(torch, op, "quantized_decomposed.dequantize_per_");
}

bool partIsQuantizeOrDequantize(PartTorch *torch, MlirOperation op) {
  return partIsQuantize(torch, op) || partIsDequantize(torch, op);
}

static MlirOperation producerOfInput(MlirOperation op) {
  return partDefiningOp(partOperand(op, 0));
}

static bool isIn(MlirBlock block, MlirOperation op) {
  return op.ptr && mlirBlockEqual(mlirOperationGetBlock(op), block);
}

// Null unless exactly one op uses `value`.
static MlirOperation onlyUser(MlirValue value) {
  MlirOperation user = {0};
  PART_FOR_USES (use, value) {
    MlirOperation owner = mlirOpOperandGetOwner(use);
    if (user.ptr && user.ptr != owner.ptr)
      return (MlirOperation){0};
    user = owner;
  }
  return user;
}

static bool quantizesConstant(PartTorch *torch, MlirOperation op) {
  return partIsQuantize(torch, op) &&
         partIsTensorConstant(torch, producerOfInput(op));
}

// Whether `op` is a weight's dq, or a shape-only op after one.
static bool givesWeight(PartTorch *torch, MlirOperation op) {
  for (int i = 0; op.ptr && !partIsDequantize(torch, op); ++i) {
    if (i == MostShapeOps || !partIsShapeOnly(torch, op))
      return false;
    op = producerOfInput(op);
  }
  return op.ptr && (partIsTensorConstant(torch, producerOfInput(op)) ||
                    quantizesConstant(torch, producerOfInput(op)));
}

// Finding a unit

typedef struct Search {
  PartTorch *torch;
  MlirBlock block;
  PartUnit *unit;
  bool allowsFloatConstants;
  PartPointerMap shared; // the members that could be reached twice
  PartPointerMap given;  // the ops that the unit is sought around, if several
} Search;

static bool isGiven(const Search *search, MlirOperation op) {
  return op.ptr && partPointerMapGet(&search->given, op.ptr).index;
}

static void addMember(Search *search, MlirOperation op) {
  PART_PUSH(&search->torch->arena, &search->unit->members, op);
}

static void addInputMember(Search *search, MlirOperation op) {
  MlirOpOperand use = mlirValueGetFirstUse(partResult(op, 0));
  if (!mlirOpOperandGetNextUse(use).ptr ||
      !partPointerMapAt(&search->torch->arena, &search->shared, op.ptr)
           ->index++)
    addMember(search, op);
}

// Adds the ops from a dq down to `value`, if it comes from one.
static bool addWayIn(Search *search, MlirValue value, int mostShapeOps) {
  PartTorch *torch = search->torch;
  MlirOperation shapeOps[MostShapeOps];
  int count = 0;
  MlirOperation op = partDefiningOp(value);
  if (isGiven(search, op))
    return true;
  for (; isIn(search->block, op) && !partIsDequantize(torch, op);
       op = producerOfInput(op)) {
    if (count == mostShapeOps || !partIsShapeOnly(torch, op) ||
        !onlyUser(partResult(op, 0)).ptr)
      return false;
    shapeOps[count++] = op;
  }
  if (!isIn(search->block, op))
    return false;
  MlirOperation source = producerOfInput(op);
  if (isIn(search->block, source) && quantizesConstant(torch, source))
    addInputMember(search, source);
  addInputMember(search, op);
  while (count)
    addInputMember(search, shapeOps[--count]);
  return true;
}

static bool isAllowedConstant(Search *search, MlirOperation op,
                              intptr_t index) {
  PartTorch *torch = search->torch;
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  return partIsTensorConstant(torch, partDefiningOp(partOperand(op, index))) &&
         (search->allowsFloatConstants ||
          (partOpIsOneOf(torch, op, "aten.addmm.default")
               ? index == 0
               : schema && partSchemaArgumentIndex(schema, "bias") == index));
}

static bool addInputs(Search *search, MlirOperation op, int mostShapeOps) {
  PartTorch *torch = search->torch;
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (partIsFloatTensor(torch, operand) &&
        !isAllowedConstant(search, op, i) &&
        !addWayIn(search, operand, mostShapeOps))
      return false;
    MlirOperation list = partListOp(operand);
    if (!list.ptr || !partIsFloatTensor(torch, partOperand(list, 0))) {
      // A list of tensors of mixed dtypes, or of unknown ones, may hide floats.
      if (partOpIsOneOf(torch, op, "aten.cat.default aten.stack.default") &&
          i == 0)
        return false;
      continue;
    }
    if (!onlyUser(operand).ptr)
      return false;
    for (intptr_t j = 0, m = mlirOperationGetNumOperands(list); j < m; ++j)
      if (!addWayIn(search, mlirOperationGetOperand(list, j), mostShapeOps))
        return false;
  }
  return true;
}

static bool isOne(MlirValue value) {
  double number = 0;
  return partConstantNumber(value, &number) && number == 1;
}

static bool isLinear(PartTorch *torch, MlirOperation op) {
  bool adds = partOpIsOneOf(torch, op, "aten.addmm.default");
  if (adds ? !isOne(partOperand(op, 3)) || !isOne(partOperand(op, 4))
           : !partOpIsOneOf(torch, op, "aten.mm.default"))
    return false;
  MlirOperation permute = partDefiningOp(partOperand(op, adds ? 2 : 1));
  return partOpHasTrait(torch, permute, PartTraitPermutes) &&
         givesWeight(torch, permute);
}

// A linear on an input that is not contiguous decomposes into `mm, view, add`.
static bool takeBiasAdd(Search *search, MlirOperation op) {
  PartTorch *torch = search->torch;
  PartUnit *unit = search->unit;
  if (!unit->isLinear || unit->biasAdd.ptr || unit->activation.ptr ||
      !partOpIsOneOf(torch, unit->op, "aten.mm.default") ||
      !partOpIsOneOf(torch, op, "aten.add.Tensor") ||
      !isOne(partOperand(op, 2)))
    return false;
  MlirValue bias = partOperand(op, 1);
  const PartType *type = partTypeOf(torch, bias);
  const PartType *product = partTypeOf(torch, partResult(unit->op, 0));
  const PartType *sum = partTypeOf(torch, partOperand(op, 0));
  if (type->rank != 1 || product->rank != 2 || sum->rank < 1 ||
      type->sizes[0] != product->sizes[1] ||
      type->sizes[0] != sum->sizes[sum->rank - 1])
    return false;
  for (MlirOperation view = producerOfInput(op); view.ptr != unit->op.ptr;
       view = producerOfInput(view))
    if (!partOpIsOneOf(torch, view,
                       "aten.view.default aten._unsafe_view.default"))
      return false;
  MlirOperation source = partDefiningOp(bias);
  if (!partIsTensorConstant(torch, source) &&
      !(givesWeight(torch, source) && addWayIn(search, bias, 0)))
    return false;
  unit->biasAdd = op;
  return true;
}

static bool takeActivation(Search *search, MlirOperation op) {
  if (search->unit->activation.ptr ||
      !partOpHasTrait(search->torch, op, PartTraitClamps) ||
      mlirOperationGetNumResults(op) != 1)
    return false;
  search->unit->activation = op;
  return true;
}

// Adds the ops from `value` down to its q ops, if it goes nowhere else.
static bool addWayOut(Search *search, MlirValue value, bool fuses) {
  PartTorch *torch = search->torch;
  for (int shapeOps = 0;;) {
    MlirOperation user = onlyUser(value);
    if (!isIn(search->block, user) || partOperand(user, 0).ptr != value.ptr)
      break;
    if (shapeOps < MostShapeOps && partIsShapeOnly(torch, user))
      ++shapeOps;
    else if (!fuses ||
             !(takeActivation(search, user) || takeBiasAdd(search, user)))
      break;
    addMember(search, user);
    value = partResult(user, 0);
  }
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!isIn(search->block, user) || !partIsQuantize(torch, user) ||
        mlirOpOperandGetOperandNumber(use) != 0)
      return false;
    addMember(search, user);
  }
  return true;
}

static bool addUnpackedOutputs(Search *search, MlirValue list) {
  PART_FOR_USES (use, list) {
    MlirOperation unpack = mlirOpOperandGetOwner(use);
    if (partOpRole(search->torch, unpack) != PartRoleFollowsProducer)
      return false;
    for (intptr_t i = 0, n = mlirOperationGetNumResults(unpack); i < n; ++i) {
      MlirValue item = mlirOperationGetResult(unpack, i);
      if (partIsFloatTensor(search->torch, item) &&
          !addWayOut(search, item, false))
        return false;
    }
  }
  return true;
}

static bool addOutputs(Search *search, MlirOperation op, bool fuses) {
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; ++i) {
    MlirValue result = mlirOperationGetResult(op, i);
    PartTypeKind kind = partTypeOf(search->torch, result)->kind;
    if (kind == PartTypeContainer) {
      if (!addUnpackedOutputs(search, result))
        return false;
    } else if (kind != PartTypeTensor ||
               (partIsFloatTensor(search->torch, result) &&
                !addWayOut(search, result, fuses && i == 0))) {
      return false;
    }
  }
  return true;
}

static const char *findUnit(PartTorch *torch, MlirOperation op,
                            bool allowsFloatConstants, PartUnit *out) {
  static const char NoDequantize[] = "a float input does not come from a dq";
  *out = (PartUnit){.op = op};
  Search search = {.torch = torch,
                   .block = mlirOperationGetBlock(op),
                   .unit = out,
                   .allowsFloatConstants = allowsFloatConstants};
  if (partIsQuantize(torch, op)) {
    if (!addWayIn(&search, partOperand(op, 0), 0))
      return NoDequantize;
    addMember(&search, op);
    return NULL;
  }
  if (partOpRole(torch, op) != PartRoleNode || partIsDequantize(torch, op) ||
      mlirOperationGetNumRegions(op) || !mlirOperationGetNumResults(op))
    return "it is not an op that stands between a dq and a q";
  bool computes = !partIsShapeOnly(torch, op);
  if (!addInputs(&search, op, computes ? MostShapeOps : 0))
    return NoDequantize;
  out->isLinear = isLinear(torch, op);
  addMember(&search, op);
  if (!addOutputs(&search, op, computes))
    return "a float result goes to an op other than a q";
  return out->members.count > 1 ? NULL : "it has neither a dq nor a q";
}

const char *partFindUnit(PartTorch *torch, MlirOperation op, PartUnit *out) {
  return findUnit(torch, op, false, out);
}

// An unused op may be one whose pieces are on trial.
static bool feedsOnlyGiven(const Search *search, MlirOperation op) {
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    PART_FOR_USES (use, partResult(op, i)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (!isGiven(search, user) &&
          !(partResult(user, 0).ptr && partIsUnused(user)))
        return false;
    }
  return true;
}

bool partFindUnitAround(PartTorch *torch, const PartOps *ops, PartUnit *out) {
  *out = (PartUnit){.op = ops->items[0]};
  Search search = {torch, mlirOperationGetBlock(out->op), .unit = out};
  for (size_t i = 0; i < ops->count; ++i)
    partPointerMapAt(&torch->arena, &search.given, ops->items[i].ptr)->index++;
  for (size_t i = 0; i < ops->count; ++i) {
    MlirOperation op = ops->items[i];
    if (!addInputs(&search, op, MostShapeOps))
      return false;
    addMember(&search, op);
    if (!feedsOnlyGiven(&search, op) && !addOutputs(&search, op, false))
      return false;
  }
  return out->members.count > ops->count;
}

bool partIsBracketed(PartTorch *torch, MlirOperation op) {
  PartUnit unit;
  return !findUnit(torch, op, true, &unit) &&
         unit.members.items[0].ptr != op.ptr;
}

bool partIsAtBorder(PartTorch *torch, MlirOperation op) {
  MlirOperation function = mlirOperationGetParentOperation(op);
  if (!partIsQuantizeOrDequantize(torch, op) ||
      !partOpIs(function, "func.func") || partIsPrivate(function))
    return false;
  if (partIsQuantize(torch, op))
    return !producerOfInput(op).ptr &&
           partDefiningBlock(partOperand(op, 0)).ptr ==
               partFirstBlock(function).ptr;
  return partOpIs(onlyUser(partResult(op, 0)), "func.return");
}

// Copying shared ops

// The last op to read a dq, and the copy that it was given.
typedef struct Claim {
  MlirOperation user;
  MlirValue value;
} Claim;

typedef struct Cloning {
  PartTorch *torch;
  MlirBlock block;
  PartOps *copies;
  PartPointerMap claims;
} Cloning;

static bool isUsedInRegion(MlirBlock block, MlirValue value) {
  PART_FOR_USES (use, value) {
    if (!isIn(block, mlirOpOperandGetOwner(use)))
      return true;
  }
  return false;
}

// Recurses only along the way from a weight, which MostShapeOps bounds.
// NOLINTNEXTLINE(misc-no-recursion)
static void claimOperand(Cloning *cloning, MlirOperation user, intptr_t index) {
  PartTorch *torch = cloning->torch;
  MlirValue value = mlirOperationGetOperand(user, index);
  MlirOperation op = partDefiningOp(value);
  if (!isIn(cloning->block, op) || !partIsTensor(partTypeOf(torch, value)) ||
      !(partIsDequantize(torch, op) || givesWeight(torch, op) ||
        (quantizesConstant(torch, op) && partIsDequantize(torch, user))))
    return;
  PartMapValue *entry =
      partPointerMapAt(&torch->arena, &cloning->claims, op.ptr);
  Claim *claim = entry->pointer;
  if (!claim) {
    entry->pointer = claim = PART_NEW(&torch->arena, Claim, 1);
    if (!isUsedInRegion(cloning->block, value))
      *claim = (Claim){user, value};
  }
  if (claim->user.ptr != user.ptr) {
    MlirOperation copy = mlirOperationClone(op);
    mlirBlockInsertOwnedOperationBefore(cloning->block, user, copy);
    *claim = (Claim){user, partResult(copy, 0)};
    if (!partIsDequantize(torch, op) ||
        quantizesConstant(torch, producerOfInput(op)))
      claimOperand(cloning, copy, 0);
    PART_PUSH(&torch->arena, cloning->copies, copy);
    PART_PUSH(&torch->arena, cloning->copies, op);
  }
  mlirOperationSetOperand(user, index, claim->value);
}

void partCloneSharedDequantizes(PartTorch *torch, MlirBlock block,
                                PartOps *copies) {
  Cloning cloning = {.torch = torch, .block = block, .copies = copies};
  bool hasDequantize = false;
  PART_FOR_OPS (op, block) {
    hasDequantize = hasDequantize || partIsDequantize(torch, op);
    if (!hasDequantize || partOpRole(torch, op) == PartRoleFollowsProducer)
      continue;
    for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i)
      claimOperand(&cloning, op, i);
  }
}

bool partIsWeight(PartTorch *torch, MlirValue value) {
  enum { Reach = 12 };
  MlirOperation op = partDefiningOp(value);
  for (int i = 0; i < Reach && (partIsShapeOnly(torch, op) ||
                                partIsQuantizeOrDequantize(torch, op));
       ++i)
    op = partDefiningOp(partOperand(op, 0));
  return op.ptr && partOpInfo(torch, op)->role == PartRoleConstant;
}

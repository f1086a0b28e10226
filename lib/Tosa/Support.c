// An op is supported if lowering it into a scratch block succeeds. Ops that
// look alike share one trial.
#include "Tosa/Support.h"

#include "Torch/Semantics/Symbols.h"
#include "Tosa/Given.h"
#include "Tosa/Integer/Integer.h"
#include "Tosa/Lowering.h"

struct PartTosaSupport {
  PartTosaSpec spec;
  PartLowering *lowering;
  PartStringMap verdicts; // by signature
  PART_VECTOR(const void *) signature;
  bool isUnique;
};

PartTosaSupport *partTosaSupportCreate(PartTorch *torch,
                                       const PartTosaSpec *spec,
                                       bool checksForVela) {
  PartTosaSupport *support = PART_NEW(&torch->arena, PartTosaSupport, 1);
  support->spec = *spec;
  support->lowering = partLoweringCreate(torch, &support->spec);
  support->lowering->isTrial = true;
  support->lowering->checksForVela = checksForVela;
  return support;
}

void partTosaSupportDestroy(PartTosaSupport *support) {
  if (support)
    partLoweringDestroy(support->lowering);
}

bool partTosaLists(PartTosaSupport *support, MlirOperation op,
                   bool isQuantized) {
  PartLowering *l = support->lowering;
  if (!isQuantized)
    return partTosaIsListed(l, op);
  const PartTosaRow *row = partTosaFindRow(l, op);
  return (row && (row->flags & PartRowInt)) || partIntegerTakes(l->torch, op);
}

static void beginTrial(PartLowering *l, MlirOperation op) {
  l->scope = (PartTosaScope){.block = mlirBlockCreate(0, NULL, NULL)};
  l->op = op;
  l->location = mlirOperationGetLocation(op);
  partTosaClearRefusal(l);
}

// A result may leave the partition, so it must be possible to build it.
static void buildResults(PartLowering *l, MlirOperation op) {
  for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
    PartTensor *tensor = partTosaFind(l, partResult(op, i));
    if (tensor && tensor->form != PartFormList)
      partTosaValue(tensor);
    for (size_t j = 0; tensor && j < tensor->items.count; ++j)
      partTosaValue(tensor->items.items[j]);
  }
}

static void endTrial(PartLowering *l) {
  mlirBlockDestroy(l->scope.block);
  l->values = l->skipped = (PartPointerMap){0};
  partArenaRelease(&l->arena);
}

static bool deliver(const PartRefusal *verdict, PartRefusal *refusal) {
  return !verdict->message ||
         partRefuse(refusal, verdict->reason, "%s", verdict->message);
}

static void note(PartTosaSupport *support, const void *part) {
  PART_PUSH(&support->lowering->torch->arena, &support->signature, part);
}

// A trial sees the type of a value, and the value if it is a constant other
// than a weight. Returns the type.
static const PartType *noteValue(PartTosaSupport *support, MlirValue value) {
  PartTorch *torch = support->lowering->torch;
  const PartType *type = partTypeOf(torch, value);
  MlirOperation op = partDefiningOp(value);
  note(support, type);
  PartRole role = op.ptr ? partOpInfo(torch, op)->role : PartRoleNode;
  // What lies behind a cast is not noted, so the verdict is not shared.
  if (role == PartRoleFollowsUsers &&
      partOpIs(op, "torch.tensor_static_info_cast"))
    support->isUnique = true;
  if (role == PartRoleFollowsUsers &&
      (partOpIs(op, "torch.derefine") ||
       partOpIs(op, "torch.prim.NumToTensor.Scalar"))) {
    note(support, partOpInfo(torch, op));
    op = partDefiningOp(partOperand(op, 0));
    role = op.ptr ? partOpInfo(torch, op)->role : PartRoleNode;
  }
  support->isUnique |= type->kind == PartTypeInt && role == PartRoleNode &&
                       partIsSizeForSlice(torch, op);
  if (role != PartRoleConstant)
    return type;
  MlirAttribute constant = partGetAttribute(op, "value");
  bool isWeight = partIsFloat(type->dtype) && type->elements > 1 &&
                  constant.ptr && partIsReadable(torch, constant);
  note(support,
       isWeight || !constant.ptr ? partOpInfo(torch, op) : constant.ptr);
  return type;
}

static void noteOperand(PartTosaSupport *support, MlirValue value) {
  PartTypeKind kind = noteValue(support, value)->kind;
  // An optional list is of another kind.
  MlirOperation list = kind == PartTypeContainer || kind == PartTypeOther
                           ? partListOp(value)
                           : (MlirOperation){0};
  intptr_t count = list.ptr ? mlirOperationGetNumOperands(list) : 0;
  for (intptr_t i = 0; i < count; ++i)
    noteValue(support, mlirOperationGetOperand(list, i));
  note(support, list.ptr ? support : NULL);
}

static MlirStringRef signatureOf(PartTosaSupport *support, MlirOperation op) {
  support->signature.count = 0;
  support->isUnique = partIsSizeForSlice(support->lowering->torch, op);
  note(support, partOpInfo(support->lowering->torch, op));
  for (intptr_t i = 0, n = mlirOperationGetNumOperands(op); i < n; ++i)
    noteOperand(support, mlirOperationGetOperand(op, i));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirValue result = mlirOperationGetResult(op, i);
    note(support, mlirValueGetType(result).ptr);
    note(support, mlirValueGetFirstUse(result).ptr ? support : NULL);
  }
  return mlirStringRefCreate((const char *)support->signature.items,
                             support->signature.count * sizeof(void *));
}

static void tryOp(PartLowering *l, MlirOperation op) {
  beginTrial(l, op);
  if (partStartsWith(partOpName(op), "tosa."))
    partTosaCheckGiven(l, op);
  else if (partTosaLowerOp(l, op))
    buildResults(l, op);
  // The shapes in a list are stated only where it is unpacked.
  MlirValue list = partResult(op, 0);
  if (partTypeOf(l->torch, list)->kind == PartTypeContainer)
    PART_FOR_USES (use, list) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (!PART_FAILED(l) &&
          partOpRole(l->torch, user) == PartRoleFollowsProducer)
        partTosaLowerOp(l, user);
    }
  endTrial(l);
}

bool partTosaSupportsOp(PartTosaSupport *support, MlirOperation op,
                        PartRefusal *refusal) {
  PartLowering *l = support->lowering;
  PartArena *arena = &l->torch->arena;
  const PartTosaRow *row = partTosaFindRow(l, op);
  MlirStringRef signature = signatureOf(support, op);
  if (support->isUnique || !partOpInfo(l->torch, op)->isTorch ||
      (row && (row->flags & PartRowUncached)) ||
      partTypeOf(l->torch, partResult(op, 0))->kind == PartTypeContainer) {
    tryOp(l, op);
    return deliver(&l->refusal, refusal);
  }
  PartMapValue *known = partStringMapAt(arena, &support->verdicts, signature);
  if (!known->pointer) {
    tryOp(l, op);
    PartRefusal *verdict = PART_NEW(arena, PartRefusal, 1);
    *verdict = l->refusal;
    known->pointer = verdict;
  }
  return deliver(known->pointer, refusal);
}

bool partTosaSupportsUnit(PartTosaSupport *support, const PartUnit *unit,
                          PartRefusal *refusal) {
  PartLowering *l = support->lowering;
  beginTrial(l, unit->op);
  partIntegerLowerUnit(l, unit);
  for (size_t i = 0; i < unit->members.count; ++i)
    if (partIsQuantize(l->torch, unit->members.items[i]))
      buildResults(l, unit->members.items[i]);
  endTrial(l);
  return deliver(&l->refusal, refusal);
}

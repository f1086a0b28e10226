#include "Rewrite/Decompose.h"

#include "Attributes/Attributes.h"
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Table.h"
#include "Torch/Semantics/Erase.h"

enum { MaxResults = 8 };

static const void *const Families[] = {
    partActivationRules, partArithmeticRules,
    partAttentionRules,  partConvolutionRules,
    partEinsumRules,     partFactoryRules,
    partIndexingRules,   partLossRules,
    partMatmulRules,     partNormRules,
    partPaddingRules,    partPoolRules,
    partRecurrentRules,  partReductionRules,
    partResizeRules,     partSplitRules,
    partViewRules,       partWindowRules,
    partAffineRules,     NULL,
};

void partListDecompositions(void (*visit)(const char *ops)) {
  partListRows(Families, sizeof(PartRule), visit);
}

static PartRule ruleFor(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  if (!info->schema || (info->schema->flags & PartSchemaMutates))
    return (PartRule){0};
  const PartRule *rule = partFindRow(torch, op, Families, sizeof(*rule));
  // Edge's `view_copy` and its like are the views themselves.
  if (strstr(info->name, "_copy.") && !strstr(info->key, "_copy."))
    return (PartRule){info->name, partRuleSynonym, info->key};
  return rule ? *rule : (PartRule){0};
}

bool partHasDecomposition(PartTorch *torch, MlirOperation op) {
  return ruleFor(torch, op).apply;
}

static bool matchesItsSchema(PartTorch *torch, MlirOperation op) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument argument;
  intptr_t count = 0;
  for (; partSchemaNextArgument(&rest, &argument); ++count)
    if (partTypeOf(torch, partOperand(op, count))->kind ==
        PartTypeMutableTensor)
      return false;
  return count == mlirOperationGetNumOperands(op) && schema->results &&
         schema->results <= MaxResults &&
         schema->results == mlirOperationGetNumResults(op);
}

// Whether one value could have both types.
static bool agree(const PartType *a, const PartType *b) {
  if (!partIsTensor(a) || !partIsTensor(b))
    return a->type.ptr == b->type.ptr;
  if (a->rank != b->rank || a->dtype != b->dtype)
    return false;
  for (int dim = 0; dim < a->rank; ++dim)
    if (a->sizes[dim] != b->sizes[dim] && a->sizes[dim] != PartDynamic &&
        b->sizes[dim] != PartDynamic)
      return false;
  return true;
}

static bool isPiece(const PartRewrite *r, MlirOperation op) {
  return op.ptr && mlirOperationGetBlock(op).ptr == r->builder.block.ptr;
}

// Puts the op's operand in the place of each item that nothing reads, so that
// no piece is kept for it.
static void skipUnreadItems(PartRewrite *r, MlirOperation list,
                            MlirValue result) {
  MlirOpOperand use = mlirValueGetFirstUse(result);
  if (!use.ptr || mlirOpOperandGetNextUse(use).ptr ||
      !partIsTensor(partTypeOf(r->torch, r->self)))
    return;
  MlirOperation reader = mlirOpOperandGetOwner(use);
  intptr_t count = mlirOperationGetNumOperands(list);
  if (!partOpIs(reader, "torch.prim.ListUnpack") ||
      !partRewriteNeeds(r, mlirOperationGetNumResults(reader) == count))
    return;
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue item = partResult(reader, i);
    partRewriteNeeds(r, agree(partTypeOf(r->torch, partOperand(list, i)),
                              partTypeOf(r->torch, item)));
    if (!mlirValueGetFirstUse(item).ptr)
      mlirOperationSetOperand(list, i, r->self);
  }
}

// Gives `value` exactly the type of `result`.
static MlirValue conform(PartRewrite *r, MlirValue value, MlirValue result) {
  const PartType *wanted = partTypeOf(r->torch, result);
  bool isUsed = mlirValueGetFirstUse(result).ptr;
  if (!partRewriteNeeds(r, value.ptr || !isUsed) || !value.ptr)
    return (MlirValue){0};
  // Where a rule for reals meets complex numbers, a cast would hide the fault.
  if (partIsTensor(wanted) &&
      partRewriteNeeds(r, !partIsComplex(r->torch, value) ||
                              partIsComplex(r->torch, result)))
    value = partAtenCast(r, value, partAtenDtype(r, result));
  bool isList = wanted->kind == PartTypeContainer && partListOp(value).ptr &&
                isPiece(r, partDefiningOp(value));
  if (isList)
    skipUnreadItems(r, partListOp(value), result);
  if (PART_FAILED(r) || mlirValueGetType(value).ptr == wanted->type.ptr)
    return value;
  if (!partRewriteNeeds(r,
                        isList || agree(partTypeOf(r->torch, value), wanted)))
    return value;
  if (!isPiece(r, partDefiningOp(value)))
    return partBuildStaticCast(&r->builder, value, wanted->type);
  mlirValueSetType(value, wanted->type);
  return value;
}

// What a backend decided about an op holds for its pieces.
static void inheritDecisions(PartRewrite *r, MlirOperation piece) {
  static const char *const Names[] = {PART_ATTR_REFUSED, PART_ATTR_TAG};
  if (!mlirOperationGetNumDiscardableAttributes(r->op) ||
      partOpInfo(r->torch, piece)->role != PartRoleNode)
    return;
  for (size_t i = 0; i < PART_COUNT(Names); ++i) {
    MlirAttribute value = partGetAttribute(r->op, Names[i]);
    if (value.ptr)
      partSetAttribute(piece, Names[i], value);
  }
}

// Returns a piece that the body of a loop reads, and that is yet to be placed.
static MlirValue capturedPiece(const PartRewrite *r, MlirOperation loop) {
  PART_FOR_NESTED_OPS (op, loop)
    for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
      if (isPiece(r, partDefiningOp(partOperand(op, i))))
        return partOperand(op, i);
  return (MlirValue){0};
}

// Moves the pieces that `value` needs to just before the op, operands first.
// Their order thus owes nothing to the order in which C evaluates arguments.
static void placePieces(PartRewrite *r, PartArena *scratch, MlirValue value,
                        PartOps *created) {
  typedef struct {
    MlirOperation op;
    intptr_t next;
  } Visit;
  PART_VECTOR(Visit) stack = {0};
  if (isPiece(r, partDefiningOp(value)))
    PART_PUSH(scratch, &stack, (Visit){partDefiningOp(value), 0});
  while (stack.count) {
    Visit *top = &PART_LAST(&stack);
    MlirValue operand = partOperand(top->op, top->next++);
    bool isLoop = mlirOperationGetNumRegions(top->op);
    if (!operand.ptr && isLoop)
      operand = capturedPiece(r, top->op);
    if (!operand.ptr) {
      mlirOperationMoveBefore(top->op, r->op);
      inheritDecisions(r, top->op);
      PART_PUSH(&r->torch->arena, created, top->op);
      if (isLoop)
        partCollectOps(&r->torch->arena, top->op, created);
      --stack.count;
    } else if (isPiece(r, partDefiningOp(operand))) {
      PART_PUSH(scratch, &stack, (Visit){partDefiningOp(operand), 0});
    }
  }
}

bool partApplyRule(PartTorch *torch, MlirOperation op, const PartRule *rule,
                   PartOps *created, PartValues *replacements) {
  if (!rule->apply ||
      (partOpInfo(torch, op)->isTorch && !matchesItsSchema(torch, op)))
    return false;
  MlirValue values[MaxResults] = {0};
  PartRewrite r = {.call = partCallOf(torch, op),
                   .builder = {.torch = torch,
                               .block = mlirBlockCreate(0, NULL, NULL),
                               .location = mlirOperationGetLocation(op)},
                   .detail = rule->detail,
                   .self = partOperand(op, 0),
                   .result = partTypeOf(torch, partResult(op, 0)),
                   .replacements = values};
  if (r.result->kind == PartTypeOther || r.result->kind == PartTypeTensor ||
      r.result->kind == PartTypeMutableTensor)
    r.result = partRewriteTensor(&r, partResult(op, 0));
  partRewriteAdoptConstants(&r);
  values[0] = rule->apply(&r);
  partRewriteNeeds(&r, values[0].ptr);
  intptr_t count = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < count; ++i)
    values[i] = conform(&r, values[i], partResult(op, i));
  PartArena scratch = {0};
  for (intptr_t i = 0; i < count && !PART_FAILED(&r); ++i) {
    if (i && !mlirValueGetFirstUse(partResult(op, i)).ptr)
      values[i] = (MlirValue){0};
    placePieces(&r, &scratch, values[i], created);
    PART_PUSH(&torch->arena, replacements, values[i]);
  }
  partArenaRelease(&scratch);
  mlirBlockDestroy(r.builder.block);
  return !PART_FAILED(&r);
}

bool partDecomposeOnce(PartTorch *torch, MlirOperation op, PartOps *created,
                       PartValues *replacements) {
  PartRule rule = ruleFor(torch, op);
  return partApplyRule(torch, op, &rule, created, replacements);
}

// Lets the users of `reader`, which takes items out of `list`, use the items.
static bool bypassReader(PartTorch *torch, MlirOperation list,
                         MlirOperation reader) {
  intptr_t size = mlirOperationGetNumOperands(list);
  intptr_t count = mlirOperationGetNumResults(reader);
  int64_t first = 0;
  if (partOpIs(reader, "torch.aten.__getitem__.t")) {
    if (!partConstantInt(partOperand(reader, 1), &first) || count != 1 ||
        first < -size || first >= size)
      return false;
    first += first < 0 ? size : 0;
  } else if (!partOpIs(reader, "torch.prim.ListUnpack") || count != size ||
             !count) {
    return false;
  }
  for (intptr_t i = 0; i < count; ++i)
    if (mlirValueGetFirstUse(partResult(reader, i)).ptr &&
        !agree(partTypeOf(torch, partOperand(list, first + i)),
               partTypeOf(torch, partResult(reader, i))))
      return false;
  PartBuilder builder = partBuilderBefore(torch, reader);
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue item = partOperand(list, first + i), old = partResult(reader, i);
    if (mlirValueGetFirstUse(old).ptr &&
        mlirValueGetType(item).ptr != mlirValueGetType(old).ptr)
      item = partBuildStaticCast(&builder, item, mlirValueGetType(old));
    mlirValueReplaceAllUsesOfWith(old, item);
  }
  return true;
}

// A list that is built only to be unpacked would tie its items together.
static void dissolveList(PartTorch *torch, MlirOperation list) {
  PartOps readers = {0};
  PART_FOR_USES (use, partResult(list, 0)) {
    if (mlirOpOperandGetOperandNumber(use) == 0)
      PART_PUSH(&torch->arena, &readers, mlirOpOperandGetOwner(use));
  }
  for (size_t i = 0; i < readers.count; ++i)
    if (bypassReader(torch, list, readers.items[i]))
      partEraseWithOperands(torch, readers.items[i]);
}

void partReplaceDecomposed(PartTorch *torch, MlirOperation op,
                           const PartValues *replacements) {
  MlirOperation list = {0};
  for (size_t i = 0; i < replacements->count; ++i)
    if (replacements->items[i].ptr) {
      list = partDefiningOp(replacements->items[i]);
      mlirValueReplaceAllUsesOfWith(partResult(op, (intptr_t)i),
                                    replacements->items[i]);
    }
  bool givesList =
      partOpIs(list, "torch.prim.ListConstruct") && !partIsUnused(list);
  partEraseWithOperands(torch, op);
  if (givesList)
    dissolveList(torch, list);
}

bool partRewriteOp(PartTorch *torch, MlirOperation op, const PartRule *rule) {
  PartOps created = {0};
  PartValues replacements = {0};
  if (rule ? !partApplyRule(torch, op, rule, &created, &replacements)
           : !partDecomposeOnce(torch, op, &created, &replacements))
    return false;
  partReplaceDecomposed(torch, op, &replacements);
  return true;
}

void partDecomposeAll(PartTorch *torch, MlirOperation root,
                      bool (*keeps)(MlirOperation op, void *userData),
                      void *userData) {
  PartOps created = {0}, pending = {0};
  PartValues replacements = {0};
  partCollectOps(&torch->arena, root, &created);
  for (;;) {
    // Constants and lists, which are erased on the side, have no rule.
    while (created.count) {
      MlirOperation op = PART_POP(&created);
      if (partHasDecomposition(torch, op))
        PART_PUSH(&torch->arena, &pending, op);
    }
    if (!pending.count)
      return;
    MlirOperation op = PART_POP(&pending);
    replacements.count = 0;
    if ((keeps && keeps(op, userData)) ||
        !partDecomposeOnce(torch, op, &created, &replacements))
      continue;
    size_t kept = 0;
    for (size_t i = 0; i < created.count; ++i)
      if (partHasDecomposition(torch, created.items[i]))
        created.items[kept++] = created.items[i];
    created.count = kept;
    partReplaceDecomposed(torch, op, &replacements);
  }
}

void partApplyAndNote(const PartAdvisor *advisor, MlirOperation op,
                      const PartRule *rule, const char *change) {
  PartOps created = {0};
  PartValues replacements = {0};
  if (!partApplyRule(advisor->torch, op, rule, &created, &replacements))
    return;
  advisor->note(op, change, advisor->userData);
  partReplaceDecomposed(advisor->torch, op, &replacements);
}

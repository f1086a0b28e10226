#include "Partition/Constants.h"

#include "Partition/Copies.h"

typedef struct Tagger {
  const PartProgram *program;
  const PartTagTable *table;
  PartCopies copies;
  PartStringMap copyFor; // by original and tag
} Tagger;

static MlirOperation *copySlot(Tagger *tagger, MlirOperation original,
                               const PartTag *tag) {
  const void *key[] = {original.ptr, tag};
  return (MlirOperation *)&partStringMapAt(&tagger->copies.arena,
                                           &tagger->copyFor, PART_KEY(key))
      ->pointer;
}

// Placed just after its original, a copy dominates all of the same uses.
static MlirOperation insertCopy(Tagger *tagger, MlirOperation original) {
  MlirOperation copy = partCopyGlue(&tagger->copies, original);
  mlirBlockInsertOwnedOperationAfter(mlirOperationGetBlock(original), original,
                                     copy);
  return copy;
}

static bool isForeignWeight(const Tagger *tagger, MlirOperation op,
                            const PartTag *tag) {
  return partIsTensorConstant(tagger->program->torch, op) &&
         mlirOperationGetNumResults(op) == 1 &&
         partTagOf(tagger->table, op) != tag;
}

// The weight of `tag` that stands for `value`, or `value` if it is no weight.
static MlirValue ownWeight(Tagger *tagger, MlirValue value,
                           const PartTag *tag) {
  MlirOperation original = partDefiningOp(value);
  if (!isForeignWeight(tagger, original, tag))
    return value;
  MlirOperation *copy = copySlot(tagger, original, tag);
  if (!copy->ptr) {
    *copy = insertCopy(tagger, original);
    partSetAttribute(*copy, PART_ATTR_TAG, tag->name);
  }
  return partResult(*copy, 0);
}

// The same for a list, or a cast, with weights among its operands.
static MlirValue ownList(Tagger *tagger, MlirValue value, const PartTag *tag) {
  MlirOperation original = partDefiningOp(value);
  if (!original.ptr || mlirOperationGetNumResults(original) != 1 ||
      partRoleIn(tagger->program, original) != PartRoleFollowsUsers)
    return value;
  MlirOperation copy = *copySlot(tagger, original, tag);
  if (copy.ptr)
    return partResult(copy, 0);
  copy = original;
  intptr_t count = mlirOperationGetNumOperands(original);
  for (intptr_t i = 0; i < count; ++i)
    ownWeight(tagger, partOperand(original, i), tag);
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue item = ownWeight(tagger, partOperand(original, i), tag);
    if (mlirValueEqual(item, partOperand(original, i)))
      continue;
    if (copy.ptr == original.ptr)
      copy = insertCopy(tagger, original);
    mlirOperationSetOperand(copy, i, item);
  }
  *copySlot(tagger, original, tag) = copy;
  return partResult(copy, 0);
}

void partTagConstants(const PartProgram *program, const PartTagTable *table,
                      size_t firstTag) {
  Tagger tagger = {program, table, .copies = {.program = program}};
  PartOps ops = {0};
  for (size_t i = 0; i < program->functions.count; ++i)
    partCollectOps(&tagger.copies.arena, program->functions.items[i]->op, &ops);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    const PartTag *tag = partEnclosingTag(table, op);
    if (!tag || tag->index < firstTag || tag->passesConstants)
      continue;
    for (intptr_t j = 0, n = mlirOperationGetNumOperands(op); j < n; ++j) {
      MlirValue own = ownWeight(&tagger, partOperand(op, j), tag);
      mlirOperationSetOperand(op, j, ownList(&tagger, own, tag));
    }
  }
  partCopiesFinish(&tagger.copies, NULL);
}

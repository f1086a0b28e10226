// A tensor and its views form a tree. A write gives one slot a new value and
// makes the others stale. Its ancestors are then `behind`: right, except where
// they overlap the slot. A read carries the write up only as far as it must,
// and makes stale views again from there. So no op is added for an alias that
// is never read, and none is an error until it is.
#include "Import/Alias/Alias.h"

#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/Erase.h"

typedef struct PartAlias {
  PartSlot *root, *parent;
  PartView view;
  size_t version; // up to date if it equals the root's `writes`
  bool isBehind;
  // Of a root only.
  size_t writes;
  PartSlot *newest;
  MlirStringRef writer;
} PartAlias;

static PartAlias *aliasOf(PartImporter *importer, PartSlot *slot) {
  if (!slot->alias) {
    slot->alias = PART_NEW(importer->arena, PartAlias, 1);
    slot->alias->root = slot->alias->newest = slot;
  }
  return slot->alias;
}

PartSlot *partSlotRoot(PartSlot *slot) {
  return slot->alias ? slot->alias->root : slot;
}

static void noteViewOp(PartImporter *importer, MlirOperation op,
                       PartSlot *root) {
  partPointerMapAt(importer->arena, &importer->viewRoots, op.ptr)->pointer =
      root;
}

void partSlotSetView(PartImporter *importer, PartSlot *slot, PartSlot *parent,
                     PartView view) {
  PartSlot *root = aliasOf(importer, parent)->root;
  *aliasOf(importer, slot) = (PartAlias){.root = root,
                                         .parent = parent,
                                         .view = view,
                                         .version = root->alias->writes};
  noteViewOp(importer, view.op, root);
  noteViewOp(importer, partDefiningOp(slot->value), root);
}

static MlirValue buildLiteral(PartScope *scope, PartSlot *slot) {
  MlirAttribute contents =
      partWeightLoad(scope->importer, slot->weight, slot->meta);
  if (!contents.ptr)
    return (MlirValue){0};
  PartBuilder builder = *scope->builder;
  builder.location = mlirLocationNameGet(builder.torch->context,
                                         slot->weight->name, (MlirLocation){0});
  MlirOperation op = partBuildRaw(&builder, "torch.vtensor.literal", 0, NULL, 1,
                                  &slot->type, 0);
  partSetAttribute(op, "value", contents);
  return partResult(op, 0);
}

// Brings `slot` up to date from its parent, or the parent from `slot`.
static bool step(PartScope *scope, PartSlot *slot, bool goesUp) {
  PartImporter *importer = scope->importer;
  const PartAlias *alias = slot->alias, *root = alias->root->alias;
  if (!importer->viewSteps--)
    return partImportFailToFunctionalize(
        importer, "too many writes go through long chains of views");
  PartOps created = {0};
  PartBuilder builder = *scope->builder;
  builder.created = &created;
  builder.location = mlirOperationGetLocation(alias->view.op);
  PartSlot *updated = goesUp ? alias->parent : slot;
  MlirValue parent = alias->parent->value;
  MlirValue value =
      goesUp ? partViewWriteBack(&builder, &alias->view, parent, slot->value)
             : partViewReplay(&builder, &alias->view, parent, slot->type);
  if (!value.ptr)
    return partImportFailToFunctionalize(
        importer,
        "cannot follow the write of node '%.*s' through the view '%.*s' (%s)",
        PART_SLICE(root->writer), PART_SLICE(partOriginOf(alias->view.op).node),
        partOpInfo(builder.torch, alias->view.op)->name);
  for (size_t i = 0; i < created.count; ++i)
    noteViewOp(importer, created.items[i], alias->root);
  updated->value = value;
  updated->alias->version = root->writes;
  updated->alias->isBehind = false;
  return true;
}

static bool refresh(PartScope *scope, PartSlot *slot) {
  PartAlias *root = slot->alias->root->alias;
  PartSlots stale = {0};
  for (; slot->alias->version != root->writes && !slot->alias->isBehind;
       slot = slot->alias->parent)
    PART_PUSH(scope->importer->arena, &stale, slot);
  for (; slot->alias->isBehind; root->newest = root->newest->alias->parent)
    if (!step(scope, root->newest, true))
      return false;
  while (stale.count)
    if (!step(scope, PART_POP(&stale), false))
      return false;
  return true;
}

MlirValue partSlotRead(PartScope *scope, PartSlot *slot) {
  if (!slot || (slot->alias && !refresh(scope, slot)))
    return (MlirValue){0};
  if (!slot->value.ptr && slot->weight)
    slot->first = slot->value = buildLiteral(scope, slot);
  return slot->value;
}

// An expanded buffer or input holds one element in several places.
static bool overlapsItself(const PartSlot *root) {
  PartLayout layout;
  partLayoutRead(root->meta, true, &layout);
  for (int i = 0; i < layout.rank; ++i)
    if (layout.sizes[i] > 1 && layout.strides[i] == 0)
      return partLayoutElements(&layout) != 0;
  return false;
}

bool partSlotWrite(PartScope *scope, PartSlot *slot, MlirValue value) {
  PartImporter *importer = scope->importer;
  PartAlias *root = aliasOf(importer, slot)->root->alias;
  if (!partSlotRead(scope, slot).ptr)
    return false;
  if (!root->writes && overlapsItself(root->root))
    return partImportFail(importer, "writes to a tensor whose elements share "
                                    "memory; give it its own with clone()");
  // The read has left `newest` at `slot` or at one of its ancestors.
  for (PartSlot *at = slot; at != root->newest; at = at->alias->parent) {
    at->alias->parent->alias->isBehind = true;
    importer->viewSteps -= importer->viewSteps > 0;
  }
  root->newest = slot;
  root->writer = importer->nodeName;
  slot->alias->version = ++root->writes;
  slot->value = value;
  importer->hasWrites = true;
  return true;
}

static bool isSpare(MlirOperation op, void *userData) {
  PartImporter *importer = userData;
  const PartSlot *root =
      partPointerMapGet(&importer->viewRoots, op.ptr).pointer;
  if (!(root && root->alias->writes) &&
      partOpInfo(&importer->torch, op)->role != PartRoleConstant &&
      !partOpIs(op, "torch.prim.ListConstruct"))
    return false;
  noteViewOp(importer, op, NULL); // a later op may get this address
  return true;
}

void partEraseSpareViews(PartImporter *importer, MlirOperation function) {
  PartOps ops = {0};
  if (importer->hasWrites)
    partCollectOps(importer->arena, function, &ops);
  partEraseUnused(&ops, isSpare, importer);
}

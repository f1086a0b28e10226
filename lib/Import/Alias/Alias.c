// A tensor and its views form a tree. A write gives one slot a new value and
// makes the others stale. Its ancestors are then `behind`: right, except where
// they overlap the slot. A read carries the write up only as far as it must,
// and makes stale views again from there. So no op is added for an alias that
// is never read, and none is an error until it is.
#include "Import/Alias/Alias.h"

#include "Torch/Dialect/Location.h"
#include "Torch/Ops/Call.h"
#include "Torch/Semantics/Erase.h"

typedef struct PartAlias {
  PartSlot *root, *parent;
  PartAliasView view;
  // The parent of the first view on the way from the root that may show an
  // element twice; null if there is none.
  PartSlot *beforeRepeats;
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

static bool mayOverlap(const PartSlot *slot) {
  PartLayout layout;
  partLayoutRead(slot->meta, true, &layout);
  return !partLayoutIsKnown(&layout) || partLayoutMayOverlap(&layout);
}

static bool mayRepeat(PartTorch *torch, const PartSlot *slot) {
  const PartAliasView *view = &slot->alias->view;
  if (partOpIsOneOf(torch, view->op, "aten.as_strided.default"))
    return mayOverlap(slot);
  return view->kind == PartViewOneWay &&
         partOpIsOneOf(torch, view->op,
                       "aten.expand.default aten.expand_as.default "
                       "aten.broadcast_to.default aten.unfold.default");
}

void partSlotSetView(PartImporter *importer, PartSlot *slot, PartSlot *parent,
                     PartAliasView view) {
  PartSlot *root = aliasOf(importer, parent)->root;
  *aliasOf(importer, slot) =
      (PartAlias){.root = root,
                  .parent = parent,
                  .view = view,
                  .beforeRepeats = parent->alias->beforeRepeats,
                  .version = root->alias->writes};
  if (!slot->alias->beforeRepeats && mayRepeat(&importer->torch, slot))
    slot->alias->beforeRepeats = parent;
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

static bool failToShare(PartImporter *importer) {
  return partImportFail(importer, "writes to a tensor whose elements share "
                                  "memory; give it its own with clone()");
}

// Where each element of `slot` is in `base`, in row-major order: the views
// between them, taken of a tensor of positions. Null if one does more than pick
// elements.
static MlirValue positionsIn(PartImporter *importer, PartBuilder *builder,
                             PartSlot *base, PartSlot *slot, MlirValue count) {
  PartTorch *torch = builder->torch;
  PartSlots path = {0};
  for (; slot != base; slot = slot->alias->parent)
    PART_PUSH(importer->arena, &path, slot);
  const PartType *whole = partTypeInfo(torch, base->type);
  MlirValue sizes = partBuildSizes(builder, base->value);
  MlirValue positions =
      PART_BUILD(builder, "aten.arange.default",
                 partTensorType(torch, 1, &whole->elements, PartInt64), count);
  positions =
      PART_BUILD(builder, "aten.view.default",
                 partTensorType(torch, whole->rank, whole->sizes, PartInt64),
                 positions, sizes);
  while (path.count && positions.ptr) {
    slot = PART_POP(&path);
    const PartType *type = partTypeInfo(torch, slot->type);
    const PartAliasView *view = &slot->alias->view;
    if (type->dtype != whole->dtype || type->dtype >= PartComplex32 ||
        !importer->viewSteps ||
        (view->kind != PartViewSame &&
         (partArgument(torch, view->op, "dtype").ptr ||
          partOpIsOneOf(torch, view->op, "aten._neg_view.default") ||
          (slot->alias->parent != base &&
           partOpIsOneOf(torch, view->op, "aten.as_strided.default")))))
      return (MlirValue){0};
    --importer->viewSteps;
    positions = partViewReplay(
        builder, view, positions,
        partTensorType(torch, type->rank, type->sizes, PartInt64));
  }
  return positions;
}

// What an op gives where it meets an element twice depends on PyTorch's kernel,
// unless a second time changes nothing.
static bool isAmbiguous(PartTorch *torch, const PartSlot *slot,
                        MlirValue value) {
  return mayOverlap(slot) &&
         !(partOpIsOneOf(
               torch, partDefiningOp(value),
               "aten.fill.Scalar aten.fill.Tensor aten.zero.default "
               "aten.relu.default aten.abs.default aten.clamp.default") &&
           partOperand(partDefiningOp(value), 0).ptr == slot->value.ptr);
}

// The operand with the one value that `op` puts in some places, or zero.
static int fillerOf(PartTorch *torch, MlirOperation op) {
  if (partOpIsOneOf(torch, op, "aten.index_put.default"))
    return partTypeOf(torch, partOperand(op, 2))->rank ||
                   partArgumentFlag(torch, op, "accumulate", true)
               ? 0
               : 2;
  if (partOpIsOneOf(torch, op,
                    "aten.masked_fill.Scalar aten.masked_fill.Tensor"))
    return 2;
  return partOpIsOneOf(torch, op,
                       "aten.index_fill.int_Scalar aten.index_fill.int_Tensor")
             ? 3
             : 0;
}

// Fills each of `items` that `op` fills in any of the places that show it. The
// same op, on zeros and with a one, tells which those are.
static MlirValue fillWhereHit(PartBuilder *builder, MlirOperation op,
                              MlirValue items, MlirValue index) {
  PartTorch *torch = builder->torch;
  MlirValue positions = partOperand(partListOp(index), 0);
  int filler = fillerOf(torch, op);
  bool isTensor = partIsTensor(partTypeOf(torch, partOperand(op, filler)));
  MlirValue one = partBuildInt(builder, 1);
  if (isTensor)
    one = PART_BUILD(builder, "prim.NumToTensor.Scalar",
                     partTensorType(torch, 0, NULL, PartInt64), one);
  MlirOperation hits = mlirOperationClone(op);
  mlirOperationSetOperand(hits, 0,
                          PART_BUILD(builder, "aten.zeros_like.default",
                                     mlirValueGetType(positions), positions));
  mlirOperationSetOperand(hits, filler, one);
  mlirValueSetType(partResult(hits, 0), mlirValueGetType(positions));
  partBuilderInsert(builder, hits);
  const PartType *type = partTypeOf(torch, items);
  MlirValue counts =
      PART_BUILD(builder, "aten.zeros_like.default", type->type, items);
  counts = partBuildCast(builder, counts, PartInt64);
  counts = PART_BUILD(builder, "aten.index_put.default",
                      mlirValueGetType(counts), counts, index,
                      partResult(hits, 0), partBuildBool(builder, true));
  return PART_BUILD(
      builder, isTensor ? "aten.masked_fill.Tensor" : "aten.masked_fill.Scalar",
      type->type, items, partBuildCast(builder, counts, PartBool),
      partOperand(op, filler));
}

// No op undoes such a view, and its other elements may change with those that
// are written. So the write goes to the tensor before it at once.
// NOLINTNEXTLINE(misc-no-recursion): that tensor has no repeats.
static bool writeThroughRepeats(PartScope *scope, PartSlot *slot,
                                MlirValue value) {
  PartImporter *importer = scope->importer;
  PartTorch *torch = &importer->torch;
  PartSlot *base = slot->alias->beforeRepeats;
  MlirOperation op = partDefiningOp(value);
  bool needsHits = isAmbiguous(torch, slot, value);
  if (needsHits &&
      !(fillerOf(torch, op) && partOperand(op, 0).ptr == slot->value.ptr))
    return failToShare(importer);
  if (!partSlotRead(scope, base).ptr)
    return false;
  PartBuilder *builder = scope->builder;
  const PartType *type = partTypeInfo(torch, base->type);
  MlirValue count =
      type->elements != PartDynamic
          ? partBuildInt(builder, type->elements)
          : PART_BUILD(builder, "aten.numel.default",
                       partTypeFromText(torch, "!torch.int"), base->value);
  MlirValue positions = positionsIn(importer, builder, base, slot, count);
  if (!positions.ptr)
    return partImportFail(importer,
                          "cannot follow the write through a view that repeats "
                          "elements; clone() that view first");
  MlirType flat = partTensorType(torch, 1, &type->elements, type->dtype);
  MlirValue items =
      PART_BUILD(builder, "aten.reshape.default", flat, base->value,
                 partBuildList(builder, "int", 1, &count));
  MlirValue index = partBuildList(builder, "optional<vtensor>", 1, &positions);
  items = needsHits ? fillWhereHit(builder, op, items, index)
                    : PART_BUILD(builder, "aten.index_put.default", flat, items,
                                 index, value);
  return partSlotWrite(scope, base,
                       PART_BUILD(builder, "aten.view.default", base->type,
                                  items, partBuildSizes(builder, base->value)));
}

// NOLINTNEXTLINE(misc-no-recursion): as above.
bool partSlotWrite(PartScope *scope, PartSlot *slot, MlirValue value) {
  PartImporter *importer = scope->importer;
  PartAlias *root = aliasOf(importer, slot)->root->alias;
  if (slot->alias->beforeRepeats)
    return writeThroughRepeats(scope, slot, value);
  if (!partSlotRead(scope, slot).ptr)
    return false;
  if (!root->writes && overlapsItself(root->root))
    return failToShare(importer);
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

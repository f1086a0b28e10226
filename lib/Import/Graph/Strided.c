#include "Import/Graph/Strided.h"

#include "Import/Alias/Alias.h"

static bool readPlainLayout(const PartSlot *slot, PartLayout *layout) {
  partLayoutRead(slot->meta, true, layout);
  return !partLayoutIsKnown(layout) ||
         (partLayoutIsContiguous(layout) && !layout->offset);
}

// A view of `root` with its dimensions in the order that they have in memory.
static PartSlot *inStorageOrder(PartScope *scope, PartSlot *root) {
  PartLayout layout, sorted;
  if (readPlainLayout(root, &layout))
    return root;
  const PartType *type = partTypeInfo(scope->builder->torch, root->type);
  int64_t order[PartMaxRank], sizes[PartMaxRank];
  for (int i = 0; i < layout.rank; ++i) {
    int at = i;
    for (; at && layout.strides[order[at - 1]] < layout.strides[i]; --at)
      order[at] = order[at - 1];
    order[at] = i;
  }
  sorted = layout;
  for (int i = 0; i < layout.rank; ++i) {
    sorted.sizes[i] = layout.sizes[order[i]];
    sorted.strides[i] = layout.strides[order[i]];
    sizes[i] = type->sizes[order[i]];
  }
  MlirValue value = partSlotRead(scope, root);
  if (layout.offset || !partLayoutIsContiguous(&sorted) || !value.ptr)
    return NULL;
  PartSlot *slot = PART_NEW(scope->importer->arena, PartSlot, 1);
  slot->type =
      partTensorType(scope->builder->torch, layout.rank, sizes, layout.dtype);
  slot->value =
      PART_BUILD(scope->builder, "aten.permute.default", slot->type, value,
                 partBuildInts(scope->builder, (size_t)layout.rank, order));
  partSlotSetView(
      scope->importer, slot, root,
      (PartAliasView){PartViewPermute, .op = partDefiningOp(slot->value)});
  return slot;
}

bool partRebaseStridedOp(PartScope *scope, PartNode *node) {
  enum { OffsetArgument = 3 };
  MlirStringRef name = partRef(node->name);
  if (!node->schema || !partConsume(&name, "aten.as_strided"))
    return true;
  PartSlot *self = partNodeTensor(scope, node, 0);
  if (!self)
    return true;
  PartSlot *root = partSlotRoot(self);
  PartLayout layout, whole;
  bool isPlain = readPlainLayout(self, &layout);
  partLayoutRead(root->meta, true, &whole);
  bool scatters = partStartsWith(name, "_scatter");
  if (!partLayoutIsKnown(&layout) || !partLayoutIsKnown(&whole) ||
      (isPlain &&
       (scatters || partLayoutElements(&layout) >= partLayoutElements(&whole))))
    return true;
  partLayoutRead(self->meta, false, &layout);
  if (!scatters && layout.dtype == whole.dtype && layout.offset >= 0)
    node->base = inStorageOrder(scope, root);
  if (!node->base)
    return partImportFail(scope->importer,
                          "%s depends on how its argument lies in memory; call "
                          "contiguous() on that first",
                          node->name);
  node->operands[0] = partSlotRead(scope, node->base);
  if (partIsNone(node->operands[OffsetArgument]))
    node->operands[OffsetArgument] =
        partBuildInt(scope->builder, layout.offset);
  return node->operands[0].ptr;
}

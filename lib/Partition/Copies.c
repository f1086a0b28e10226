#include "Partition/Copies.h"

enum { MostElementsRepeated = 16 };

static bool isLargeInlineWeight(PartTorch *torch, MlirOperation op) {
  if (!partOpIs(op, "torch.vtensor.literal"))
    return false;
  MlirAttribute value = partGetAttribute(op, "value");
  const PartType *type = partTypeOf(torch, partResult(op, 0));
  // MLIR packs booleans into bits, and a resource holds them as bytes.
  return mlirAttributeIsADenseElements(value) &&
         !mlirDenseElementsAttrIsSplat(value) &&
         type->elements > MostElementsRepeated && type->dtype != PartBool &&
         partTypeBytes(type);
}

MlirOperation partCopyGlue(PartCopies *copies, MlirOperation original) {
  PartArena *arena = &copies->arena;
  MlirOperation copy = mlirOperationClone(original);
  partRemoveAttribute(copy, PART_ATTR_TAG);
  if (!partPointerMapAt(arena, &copies->isCopied, original.ptr)->index++)
    PART_PUSH(arena, &copies->originals, original);
  if (isLargeInlineWeight(copies->program->torch, original)) {
    PartOps *holders = partMapObject(
        arena, partPointerMapAt(arena, &copies->weights, original.ptr),
        sizeof(PartOps));
    PART_PUSH(arena, holders, copy);
  }
  return copy;
}

// The bytes stay where they are, in the context, which outlives the resource.
static void shareBytes(PartTorch *torch, const PartOps *holders) {
  MlirAttribute value = partGetAttribute(holders->items[0], "value");
  const PartType *type = partTypeOf(torch, partResult(holders->items[0], 0));
  size_t alignment = partDtypeInfo(type->dtype)->bytes;
  MlirAttribute resource = mlirUnmanagedDenseResourceElementsAttrGet(
      mlirAttributeGetType(value), partRef("shared_constant"),
      (void *)mlirDenseElementsAttrGetRawData(value),
      (size_t)partTypeBytes(type), alignment < 8 ? alignment : 8, false, NULL,
      NULL);
  for (size_t i = 0; i < holders->count; ++i)
    partSetAttribute(holders->items[i], "value", resource);
}

void partKeepOriginal(PartCopies *copies, MlirOperation op) {
  if (partIsTensorConstant(copies->program->torch, op))
    partPointerMapAt(&copies->arena, &copies->isKept, op.ptr)->index = true;
}

void partCopiesFinish(PartCopies *copies, PartGraph *graph) {
  for (size_t i = copies->originals.count; i--;) {
    MlirOperation original = copies->originals.items[i];
    PartOps *holders =
        partPointerMapGet(&copies->weights, original.ptr).pointer;
    if (partIsUnused(original) &&
        !partPointerMapGet(&copies->isKept, original.ptr).index) {
      if (graph)
        graph->vertices.items[partVertexOf(graph, original)].op.ptr = NULL;
      mlirOperationDestroy(original);
    } else if (holders) {
      PART_PUSH(&copies->arena, holders, original);
    }
    if (holders && holders->count > 1)
      shareBytes(copies->program->torch, holders);
  }
  partArenaRelease(&copies->arena);
  *copies = (PartCopies){.program = copies->program};
}

#include "Transforms/Layout/MemoryFormats.h"

#include "Attributes/Attributes.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Call.h"
#include "Torch/Semantics/Erase.h"

static bool isImage(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->rank == 4;
}

// A constant, perhaps quantized or cast.
static bool isWeight(PartTorch *torch, MlirValue value) {
  enum { MaxSteps = 3 };
  MlirOperation op = partDefiningOp(value);
  for (int step = 0; op.ptr && step < MaxSteps; ++step) {
    MlirStringRef key = partRef(partOpInfo(torch, op)->key);
    if (!partStartsWith(key, "quantized_decomposed.") &&
        !partEquals(key, "aten._to_copy.default"))
      break;
    op = partDefiningOp(partOperand(op, 0));
  }
  return partIsTensorConstant(torch, op);
}

// Whether `value`, the operand `index` of `op` or an item of it, is one whose
// format is the op's concern.
static bool isActivation(PartTorch *torch, MlirOperation op, intptr_t index,
                         MlirValue value) {
  if (!isImage(torch, value))
    return false;
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  int weight = schema ? partSchemaArgumentIndex(schema, "weight") : -1;
  if (weight >= 0)
    return index < weight;
  return !isWeight(torch, value);
}

// The items of a list that is built in place, or else the value itself.
static intptr_t itemCount(MlirValue value) {
  MlirOperation list = partListOp(value);
  return list.ptr ? mlirOperationGetNumOperands(list) : 1;
}

static MlirValue itemAt(MlirValue value, intptr_t index) {
  MlirOperation list = partListOp(value);
  return list.ptr ? partOperand(list, index) : value;
}

// The results of `op`, and the items that are unpacked from them.
static void collectResults(PartTorch *torch, MlirOperation op,
                           PartValues *results) {
  results->count = 0;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirValue result = partResult(op, i);
    PART_PUSH(&torch->arena, results, result);
    if (partTypeOf(torch, result)->kind != PartTypeContainer)
      continue;
    PART_FOR_USES (use, result) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (partOpRole(torch, user) == PartRoleFollowsProducer)
        for (intptr_t j = 0; j < mlirOperationGetNumResults(user); ++j)
          PART_PUSH(&torch->arena, results, partResult(user, j));
    }
  }
}

// Inserting copies

typedef struct Permuter {
  PartTorch *torch;
  PartStringMap constants; // made so far in `block`
  MlirBlock block;
  PartPointerMap entries; // the copies that `op` has, by what they copy
  PartValues values;
} Permuter;

static MlirValue buildCopy(PartBuilder *builder, MlirOperation op,
                           MlirValue value, PartMemoryFormat format) {
  MlirValue none = {0};
  MlirValue copy = PART_BUILD(builder, "aten._to_copy.default",
                              mlirValueGetType(value), value, none, none, none,
                              none, none, partBuildInt(builder, format));
  // Outside the partition, a copy between two of its ops would make a cycle.
  MlirAttribute tag = partGetAttribute(op, PART_ATTR_TAG);
  if (tag.ptr)
    partSetAttribute(partDefiningOp(copy), PART_ATTR_TAG, tag);
  return copy;
}

static PartBuilder builderBefore(Permuter *permuter, MlirOperation op) {
  PartBuilder builder = partBuilderBefore(permuter->torch, op);
  if (builder.block.ptr != permuter->block.ptr)
    permuter->constants = (PartStringMap){0};
  permuter->block = builder.block;
  builder.constants = &permuter->constants;
  return builder;
}

static MlirValue entryCopy(Permuter *permuter, MlirOperation op,
                           MlirValue value) {
  PartMapValue *known =
      partPointerMapAt(&permuter->torch->arena, &permuter->entries, value.ptr);
  if (!known->constant) {
    PartBuilder builder = builderBefore(permuter, op);
    known->constant =
        buildCopy(&builder, op, value, PartFormatChannelsLast).ptr;
  }
  return (MlirValue){known->constant};
}

static bool enterOperand(Permuter *permuter, MlirOperation op, intptr_t index) {
  PartTorch *torch = permuter->torch;
  MlirValue operand = partOperand(op, index);
  PartValues *items = &permuter->values;
  bool hasChanged = false;
  items->count = 0;
  for (intptr_t i = 0, n = itemCount(operand); i < n; ++i) {
    MlirValue item = itemAt(operand, i);
    bool isEntry = isActivation(torch, op, index, item);
    MlirValue given = isEntry ? entryCopy(permuter, op, item) : item;
    PART_PUSH(&torch->arena, items, given);
    hasChanged |= isEntry;
  }
  if (!hasChanged)
    return false;
  if (!partListOp(operand).ptr) {
    mlirOperationSetOperand(op, index, items->items[0]);
    return true;
  }
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirType type = mlirValueGetType(operand);
  MlirOperation list = partBuildRaw(&builder, "torch.prim.ListConstruct",
                                    items->count, items->items, 1, &type, 0);
  mlirOperationSetOperand(op, index, partResult(list, 0));
  if (partIsUnused(partDefiningOp(operand)))
    partEraseWithOperands(torch, partDefiningOp(operand));
  return true;
}

static void wrap(Permuter *permuter, MlirOperation op) {
  PartTorch *torch = permuter->torch;
  bool hasEntry = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    hasEntry |= enterOperand(permuter, op, i);
  if (!hasEntry)
    return;
  permuter->entries = (PartPointerMap){0};
  PartBuilder builder = builderBefore(permuter, op);
  // An exit may be far down the block, and so must not be the first to need it.
  partBuildInt(&builder, PartFormatContiguous);
  collectResults(torch, op, &permuter->values);
  for (size_t i = 0; i < permuter->values.count; ++i) {
    MlirValue result = permuter->values.items[i];
    if (!isImage(torch, result) || !mlirValueGetFirstUse(result).ptr)
      continue;
    builder.block = partDefiningBlock(result);
    builder.before = mlirOperationGetNextInBlock(partDefiningOp(result));
    MlirValue copy = buildCopy(&builder, op, result, PartFormatContiguous);
    mlirValueReplaceAllUsesOfWith(result, copy);
    mlirOperationSetOperand(partDefiningOp(copy), 0, result);
  }
}

static bool isConvolution2d(PartTorch *torch, MlirOperation op) {
  return partOpIsOneOf(torch, op, "aten.conv2d.default aten.conv2d.padding") ||
         (partOpIsOneOf(torch, op,
                        "aten.convolution.default aten._convolution.default") &&
          isImage(torch, partArgument(torch, op, "weight")) &&
          !partArgumentFlag(torch, op, "transposed", true));
}

void partPermuteMemoryFormats(PartTorch *torch, MlirOperation root,
                              PartOpSet *ops) {
  PartOps all = {0};
  size_t count = 0;
  partCollectOps(&torch->arena, root, &all);
  for (size_t i = 0; i < all.count; ++i) {
    const PartOpInfo *info = partOpInfo(torch, all.items[i]);
    if (info->isTorch && partOpRole(torch, all.items[i]) == PartRoleNode &&
        !mlirOperationGetNumRegions(all.items[i]) &&
        (ops ? partOpSetHas(torch, ops, info)
             : isConvolution2d(torch, all.items[i])))
      all.items[count++] = all.items[i];
  }
  Permuter permuter = {.torch = torch};
  for (size_t i = 0; i < count; ++i)
    wrap(&permuter, all.items[i]);
}

// Merging copies

// Ops besides the elementwise ones that keep channels-last data so.
static const char KeepsFormat[] =
    "aten.convolution.default aten._convolution.default aten.conv2d.default "
    "aten.conv2d.padding aten.conv_transpose2d.input aten.batch_norm.default "
    "aten._native_batch_norm_legit_no_training.default "
    "aten.max_pool2d.default aten.max_pool2d_with_indices.default "
    "aten.avg_pool2d.default aten.adaptive_avg_pool2d.default "
    "aten._adaptive_avg_pool2d.default aten.upsample_nearest2d.vec "
    "aten.upsample_bilinear2d.vec aten.cat.default aten._to_copy.default";

typedef struct Merger {
  PartTorch *torch;
  PartPointerMap formats; // one more than the format, by value
  PartStringMap copies;   // by source, format, block and tag
  PartValues results;
} Merger;

// PartFormatPreserved stands for a format that is not known.
static PartMemoryFormat statedFormat(PartTorch *torch, MlirOperation op) {
  int64_t format = 0;
  return partConstantInt(partArgument(torch, op, "memory_format"), &format) &&
                 format >= 0 && format <= PartFormatChannelsLast3d
             ? (PartMemoryFormat)format
             : PartFormatPreserved;
}

// Whether `op` changes the format and nothing else.
static bool isCopy(PartTorch *torch, MlirOperation op) {
  if (!partOpIsOneOf(torch, op, "aten._to_copy.default") ||
      mlirOperationGetNumResults(op) != 1)
    return false;
  const PartType *type = partTypeOf(torch, partResult(op, 0));
  return statedFormat(torch, op) != PartFormatPreserved && partIsTensor(type) &&
         type == partTypeOf(torch, partOperand(op, 0)) &&
         partIsNone(partArgument(torch, op, "device")) &&
         (type->dtype != PartDtypeUnknown ||
          partIsNone(partArgument(torch, op, "dtype")));
}

static PartMemoryFormat formatOf(Merger *merger, MlirValue value) {
  size_t known = partPointerMapGet(&merger->formats, value.ptr).index;
  if (known)
    return (PartMemoryFormat)(known - 1);
  if (mlirValueIsAOpResult(value))
    return partIsTensorConstant(merger->torch, partDefiningOp(value))
               ? PartFormatContiguous
               : PartFormatPreserved;
  // What comes from outside the module is contiguous.
  MlirBlock block = partDefiningBlock(value);
  MlirOperation owner = mlirBlockGetParentOperation(block);
  bool isInput = partOpIs(owner, "func.func") &&
                 partFirstBlock(owner).ptr == block.ptr &&
                 !partIsPrivate(owner);
  return isInput ? PartFormatContiguous : PartFormatPreserved;
}

// The format that all the tensors of `op` share, weights aside.
static PartMemoryFormat formatOfOperands(Merger *merger, MlirOperation op) {
  PartTorch *torch = merger->torch;
  bool isContiguous = true, isChannelsLast = true, hasActivation = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = partOperand(op, i);
    for (intptr_t j = 0, n = itemCount(operand); j < n; ++j) {
      MlirValue item = itemAt(operand, j);
      PartTypeKind kind = partTypeOf(torch, item)->kind;
      if (kind != PartTypeTensor && kind != PartTypeMutableTensor &&
          kind != PartTypeContainer)
        continue;
      PartMemoryFormat format = formatOf(merger, item);
      isContiguous &= format == PartFormatContiguous;
      if (isActivation(torch, op, i, item)) {
        hasActivation = true;
        isChannelsLast &= format == PartFormatChannelsLast;
      }
    }
  }
  if (hasActivation && isChannelsLast)
    return PartFormatChannelsLast;
  return isContiguous ? PartFormatContiguous : PartFormatPreserved;
}

// An op between copies that enter and leave runs in channels-last, whatever it
// is: that is what the copies say.
static bool isOnlyCopiedBack(PartTorch *torch, MlirValue value) {
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!isCopy(torch, user) ||
        statedFormat(torch, user) != PartFormatContiguous)
      return false;
  }
  return true;
}

static void inferFormats(Merger *merger, MlirOperation op) {
  PartTorch *torch = merger->torch;
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  if (!schema)
    return;
  PartMemoryFormat format = statedFormat(torch, op);
  bool isSure = true;
  if (format == PartFormatPreserved) {
    if (schema->flags & PartSchemaAliases)
      return; // a view has strides of its own
    format = formatOfOperands(merger, op);
    isSure = format != PartFormatChannelsLast ||
             (schema->flags & PartSchemaPointwise) ||
             partOpIsOneOf(torch, op, KeepsFormat);
  }
  collectResults(torch, op, &merger->results);
  for (size_t i = 0; i < merger->results.count; ++i) {
    MlirValue result = merger->results.items[i];
    if (isSure || (isImage(torch, result) && isOnlyCopiedBack(torch, result)))
      partPointerMapAt(&torch->arena, &merger->formats, result.ptr)->index =
          (size_t)format + 1;
  }
}

static void mergeCopy(Merger *merger, MlirOperation copy) {
  PartTorch *torch = merger->torch;
  PartMemoryFormat format = statedFormat(torch, copy);
  MlirAttribute tag = partGetAttribute(copy, PART_ATTR_TAG);
  MlirValue source = partOperand(copy, 0), result = partResult(copy, 0);
  MlirOperation inner = partDefiningOp(source);
  if (formatOf(merger, source) != format && isCopy(torch, inner) &&
      partGetAttribute(inner, PART_ATTR_TAG).ptr == tag.ptr) {
    source = partOperand(inner, 0);
    mlirOperationSetOperand(copy, 0, source);
  }
  if (formatOf(merger, source) == format) {
    mlirValueReplaceAllUsesOfWith(result, source);
    return;
  }
  uintptr_t key[] = {(uintptr_t)source.ptr, format, (uintptr_t)tag.ptr,
                     (uintptr_t)mlirOperationGetBlock(copy).ptr};
  PartMapValue *twin =
      partStringMapAt(&torch->arena, &merger->copies,
                      mlirStringRefCreate((const char *)key, sizeof(key)));
  if (twin->constant)
    mlirValueReplaceAllUsesOfWith(result, (MlirValue){twin->constant});
  else
    twin->constant = result.ptr;
}

void partMergeMemoryFormats(PartTorch *torch, MlirOperation root) {
  Merger merger = {.torch = torch};
  PartOps all = {0}, copies = {0};
  partCollectOps(&torch->arena, root, &all);
  for (size_t i = 0; i < all.count; ++i) {
    if (isCopy(torch, all.items[i])) {
      mergeCopy(&merger, all.items[i]);
      PART_PUSH(&torch->arena, &copies, all.items[i]);
    }
    inferFormats(&merger, all.items[i]);
  }
  while (copies.count) {
    MlirOperation copy = PART_POP(&copies);
    if (partIsUnused(copy))
      partEraseWithOperands(torch, copy);
  }
}

#include "Import/Archive/Weights.h"

#include <inttypes.h>

enum { MostInlineElements = 16, LargestElement = 16, MostAlignment = 8 };

static bool fail(PartImporter *importer, const PartWeight *weight,
                 const char *problem) {
  importer->nodeName = partRef("");
  return partImportFail(importer, "the weight '%.*s' %s",
                        PART_SLICE(weight->name), problem);
}

// Builtin tensors spell their elements as torch's do.
static const char *builtinTypeText(PartArena *arena, const PartLayout *layout) {
  PartText text = {.arena = arena};
  partTextAppend(&text, partRef("tensor<"));
  for (int i = 0; i < layout->rank; ++i)
    partTextPrintf(&text, "%" PRId64 "x", layout->sizes[i]);
  partTextPrintf(&text, "%s>", partDtypeInfo(layout->dtype)->mlirName);
  return partTextRef(&text).data;
}

// A resource with no contents, which only the parser can make.
static MlirAttribute absent(PartImporter *importer, const PartWeight *weight,
                            const PartLayout *layout) {
  PartText text = {.arena = importer->arena};
  partTextAppend(&text, partRef("dense_resource<\""));
  for (size_t i = 0; i < weight->name.length; ++i)
    partTextPrintf(&text, "\\%02X", (unsigned char)weight->name.data[i]);
  partTextPrintf(&text, "\"> : %s", builtinTypeText(importer->arena, layout));
  if (!importer->absentWeights++)
    importer->firstAbsent = weight->name;
  return mlirAttributeParseGet(importer->torch.context, partTextRef(&text));
}

static MlirAttribute inlineElements(MlirType type, const PartLayout *layout,
                                    const char *storage) {
  _Alignas(MostAlignment) char bytes[MostInlineElements * LargestElement];
  int truths[MostInlineElements];
  int64_t count = partLayoutElements(layout);
  partLayoutGather(layout, storage, bytes);
  if (layout->dtype != PartBool)
    return mlirDenseElementsAttrRawBufferGet(
        type, (size_t)count * partDtypeInfo(layout->dtype)->bytes, bytes);
  for (int64_t i = 0; i < count; ++i)
    truths[i] = bytes[i] != 0;
  return mlirDenseElementsAttrBoolGet(type, count, truths);
}

static void releaseStore(void *store, const void *data, size_t size,
                         size_t alignment) {
  (void)data, (void)size, (void)alignment;
  partStoreRelease(store);
}

static MlirAttribute resource(PartImporter *importer, const PartWeight *weight,
                              MlirType type, const PartLayout *layout) {
  size_t size = partDtypeInfo(layout->dtype)->bytes, bytes = 0;
  size_t alignment = size < MostAlignment ? size : MostAlignment;
  if (__builtin_mul_overflow(partLayoutElements(layout), size, &bytes))
    bytes = SIZE_MAX;
  const char *first = weight->storage.data + ((size_t)layout->offset * size);
  char *data = (char *)first;
  bool isContiguous = partLayoutIsContiguous(layout);
  if (!isContiguous || (uintptr_t)first % alignment) {
    const char *problem =
        partStoreAllocate(importer->arena, importer->store, bytes, &data);
    if (problem) {
      fail(importer, weight, problem);
      return (MlirAttribute){0};
    }
    if (isContiguous)
      memcpy(data, first, bytes);
    else
      partLayoutGather(layout, weight->storage.data, data);
  }
  partStoreRetain(importer->store);
  return mlirUnmanagedDenseResourceElementsAttrGet(
      type, weight->name, data, bytes, alignment, false, releaseStore,
      importer->store);
}

// Tied weights get one attribute, so that their bytes are written once.
static PartMapValue *attributeAt(PartImporter *importer,
                                 const PartWeight *weight,
                                 const PartLayout *layout) {
  int64_t key[3 + (2 * PartMaxRank)] = {(int64_t)(intptr_t)weight->storage.data,
                                        layout->dtype, layout->offset};
  size_t count = 3;
  for (int i = 0; i < layout->rank; ++i) {
    key[count++] = layout->sizes[i];
    key[count++] = layout->strides[i];
  }
  return partStringMapAt(
      importer->arena, &importer->attributes,
      mlirStringRefCreate((const char *)key, count * sizeof(key[0])));
}

static bool checkLayout(PartImporter *importer, const PartWeight *weight,
                        const PartLayout *layout, const PartLayout *wanted) {
  PartArena *arena = importer->arena;
  if (!partLayoutIsKnown(layout) || !partLayoutIsKnown(wanted))
    return fail(importer, weight, "has a size or stride that is not known");
  if (partLayoutElements(layout) > INT64_MAX / LargestElement)
    return fail(importer, weight, "has too many elements");
  if (weight->storage.length && !partLayoutFits(layout, weight->storage.length))
    return fail(importer, weight,
                partFormat(arena,
                           "is a %s whose sizes, strides and offset reach past "
                           "the %zu bytes that the archive has for it",
                           builtinTypeText(arena, layout),
                           weight->storage.length));
  if (layout->dtype != wanted->dtype || layout->rank != wanted->rank ||
      memcmp(layout->sizes, wanted->sizes,
             (size_t)layout->rank * sizeof(int64_t)) != 0)
    return fail(importer, weight,
                partFormat(arena, "is a %s, but the graph takes a %s",
                           builtinTypeText(arena, layout),
                           builtinTypeText(arena, wanted)));
  return true;
}

MlirAttribute partWeightLoad(PartImporter *importer, PartWeight *weight,
                             const PartJson *meta) {
  PartLayout wanted;
  partLayoutRead(meta, true, &wanted);
  PartLayout layout = wanted;
  const char *problem = partCatalogFind(importer, weight, &layout);
  if (problem)
    fail(importer, weight, problem);
  if (problem || !checkLayout(importer, weight, &layout, &wanted))
    return (MlirAttribute){0};
  int64_t elements = partLayoutElements(&layout);
  if (elements && !weight->storage.length)
    return absent(importer, weight, &layout);
  MlirType type = partTypeFromText(&importer->torch,
                                   builtinTypeText(importer->arena, &layout));
  if (elements <= MostInlineElements)
    return inlineElements(type, &layout, weight->storage.data);
  PartMapValue *known = attributeAt(importer, weight, &layout);
  if (!known->constant)
    known->constant = resource(importer, weight, type, &layout).ptr;
  return (MlirAttribute){known->constant};
}

bool partWeightsVerify(PartImporter *importer) {
  partTasksWait(&importer->checksums);
  for (size_t i = 0; i < importer->unverified.count; ++i) {
    PartWeight *weight = importer->unverified.items[i];
    const char *problem =
        partArchiveRead(importer->archive, weight->entry, &weight->storage);
    if (problem)
      return fail(importer, weight,
                  partFormat(importer->arena, "is lost: %s", problem));
  }
  return true;
}

#include "Attributes/Compiled.h"

#include "Bridge/Resources.h"

#include <stdlib.h>

static void freeBlob(void *blob, const void *data, size_t size,
                     size_t alignment) {
  (void)data, (void)size, (void)alignment;
  free(blob);
}

void partSetBlob(MlirOperation function, const char *delegate,
                 MlirStringRef blob) {
  MlirContext context = mlirOperationGetContext(function);
  char *copy = malloc(blob.length + 1);
  if (!copy)
    abort();
  if (blob.length)
    memcpy(copy, blob.data, blob.length);
  MlirType type = mlirRankedTensorTypeGet(1, &(int64_t){(int64_t)blob.length},
                                          mlirIntegerTypeGet(context, 8),
                                          mlirAttributeGetNull());
  partSetAttribute(function, PART_ATTR_BLOB,
                   mlirUnmanagedDenseResourceElementsAttrGet(
                       type, partSymbolName(function), copy, blob.length, 1,
                       false, freeBlob, copy));
  partSetAttribute(function, PART_ATTR_DELEGATE,
                   mlirStringAttrGet(context, partRef(delegate)));
}

MlirStringRef partBlobOf(MlirOperation function) {
  MlirAttribute blob = partGetAttribute(function, PART_ATTR_BLOB);
  return blob.ptr && mlirAttributeIsADenseResourceElements(blob)
             ? partResourceBytes(blob)
             : (MlirStringRef){0};
}

void partSetEstimates(MlirOperation function, size_t count,
                      const PartEstimate *estimates) {
  MlirContext context = mlirOperationGetContext(function);
  PartArena arena = {0};
  MlirNamedAttribute *entries = PART_NEW(&arena, MlirNamedAttribute, count);
  for (size_t i = 0; i < count; ++i)
    entries[i] = mlirNamedAttributeGet(
        mlirIdentifierGet(context, estimates[i].name),
        mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64),
                           estimates[i].value));
  partSetAttribute(function, PART_ATTR_ESTIMATES,
                   mlirDictionaryAttrGet(context, (intptr_t)count, entries));
  partArenaRelease(&arena);
}

bool partEstimateAt(MlirOperation function, intptr_t index, PartEstimate *out) {
  MlirAttribute all = partGetAttribute(function, PART_ATTR_ESTIMATES);
  if (!all.ptr || !mlirAttributeIsADictionary(all) ||
      index >= mlirDictionaryAttrGetNumElements(all))
    return false;
  MlirNamedAttribute entry = mlirDictionaryAttrGetElement(all, index);
  *out = (PartEstimate){mlirIdentifierStr(entry.name),
                        mlirAttributeIsAInteger(entry.attribute)
                            ? mlirIntegerAttrGetValueInt(entry.attribute)
                            : 0};
  return true;
}

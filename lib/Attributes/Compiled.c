#include "Attributes/Compiled.h"

#include "Bridge/Resources.h"

char *partNewBlob(MlirOperation function, const char *delegate, size_t count) {
  MlirContext context = mlirOperationGetContext(function);
  char *bytes = NULL;
  partSetAttribute(
      function, PART_ATTR_BLOB,
      partCreateBytes(context, partSymbolName(function), count, &bytes));
  partSetAttribute(function, PART_ATTR_DELEGATE,
                   mlirStringAttrGet(context, partRef(delegate)));
  return bytes;
}

void partSetBlob(MlirOperation function, const char *delegate,
                 MlirStringRef blob) {
  char *copy = partNewBlob(function, delegate, blob.length);
  if (blob.length)
    memcpy(copy, blob.data, blob.length);
}

static MlirStringRef bytesOf(MlirAttribute blob) {
  return blob.ptr && mlirAttributeIsADenseResourceElements(blob)
             ? partResourceBytes(blob)
             : (MlirStringRef){0};
}

MlirStringRef partBlobOf(MlirOperation function) {
  return bytesOf(partGetAttribute(function, PART_ATTR_BLOB));
}

bool partHasNamedData(MlirOperation function) {
  MlirAttribute named = partGetAttribute(function, PART_ATTR_NAMED_DATA);
  bool isWhole = !named.ptr || mlirAttributeIsADictionary(named);
  for (intptr_t i = 0;
       named.ptr && isWhole && i < mlirDictionaryAttrGetNumElements(named); ++i)
    isWhole = bytesOf(mlirDictionaryAttrGetElement(named, i).attribute).data;
  return isWhole;
}

MlirAttribute partConstantArgumentAt(MlirOperation function, intptr_t index) {
  MlirAttribute all = partGetAttribute(function, PART_ATTR_CONSTANT_ARGUMENTS);
  if (!all.ptr || !mlirAttributeIsAArray(all))
    return index ? (MlirAttribute){0} : all;
  return index < mlirArrayAttrGetNumElements(all)
             ? mlirArrayAttrGetElement(all, index)
             : (MlirAttribute){0};
}

int64_t partExtraBytesOf(MlirOperation function) {
  MlirAttribute extra = partGetAttribute(function, PART_ATTR_EXTRA_BYTES);
  return extra.ptr && mlirAttributeIsAInteger(extra)
             ? (uint16_t)mlirIntegerAttrGetValueInt(extra)
             : 0;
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

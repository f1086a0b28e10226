// Finds where the archive keeps each parameter, buffer and constant.
#ifndef PART_IMPORT_ARCHIVE_CATALOG_H
#define PART_IMPORT_ARCHIVE_CATALOG_H

#include "Import/Archive/Importer.h"
#include "Import/Archive/Layout.h"

typedef struct PartWeight {
  MlirStringRef name;
  const PartJson *config; // null in an older archive
  const char *entry;      // what `config` points to
  const struct PartPickledTensor *pickled;
  bool isUnpickled;
  MlirStringRef storage; // once it is found; empty if the weight is absent
} PartWeight;

bool partCheckByteOrder(PartImporter *importer, PartArchive *archive);
// Lists the weights of the program `model`, which is null in a flat archive.
bool partCatalogList(PartImporter *importer, const char *model);
// Returns the inner tensor `attribute` of a tensor subclass, such as torchao's.
PartWeight *partCatalogInner(PartImporter *importer, PartWeight *weight,
                             MlirStringRef attribute);
// Sets the weight's storage and, if the archive has one, its layout. Returns
// null, or the end of an error sentence.
const char *partCatalogFind(PartImporter *importer, PartWeight *weight,
                            PartLayout *layout);

#endif

// Turns a node's name, stack trace and stack of modules into a location.
#ifndef PART_IMPORT_SCOPE_ORIGIN_H
#define PART_IMPORT_SCOPE_ORIGIN_H

#include "Import/Archive/Importer.h"

MlirStringRef partImportedNodeName(const PartJson *node);
MlirLocation partNodeLocation(PartImporter *importer, const PartJson *node);

#endif

// Makes attributes of parameters, buffers and constants.
#ifndef PART_IMPORT_ARCHIVE_WEIGHTS_H
#define PART_IMPORT_ARCHIVE_WEIGHTS_H

#include "Import/Archive/Catalog.h"

// The contents of a weight, which must have the type of `meta`.
MlirAttribute partWeightLoad(PartImporter *importer, PartWeight *weight,
                             const PartJson *meta);

#endif

// Turns parameters, buffers and constants into attributes.
#ifndef PART_IMPORT_ARCHIVE_WEIGHTS_H
#define PART_IMPORT_ARCHIVE_WEIGHTS_H

#include "Import/Archive/Catalog.h"

// Returns the contents of a weight, which must have the type of `meta`.
MlirAttribute partWeightLoad(PartImporter *importer, PartWeight *weight,
                             const PartJson *meta);
// Waits for the checksums of all loaded weights. It must be called before the
// archive is closed, even after a failure.
PART_MUST_USE bool partWeightsVerify(PartImporter *importer);

#endif

// Records how a program is called from Python, beyond its function's type.
#ifndef PART_IMPORT_GRAPH_SIGNATURE_H
#define PART_IMPORT_GRAPH_SIGNATURE_H

#include "Import/Archive/Importer.h"

// Gives `function` the tree specs of the `graph_module`, and the inputs that
// export made constants.
void partImportSignature(PartImporter *importer, const PartJson *module,
                         MlirOperation function);

#endif

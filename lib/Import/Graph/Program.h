// Turns a program's signature and its graph into a function.
#ifndef PART_IMPORT_GRAPH_PROGRAM_H
#define PART_IMPORT_GRAPH_PROGRAM_H

#include "Import/Archive/Importer.h"

bool partImportProgram(PartImporter *importer, const PartJson *program,
                       MlirStringRef functionName);

#endif

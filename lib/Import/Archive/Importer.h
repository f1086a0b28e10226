// Holds the state of one import. A function that takes an importer or a scope
// has already reported the error when it returns false or null.
#ifndef PART_IMPORT_ARCHIVE_IMPORTER_H
#define PART_IMPORT_ARCHIVE_IMPORTER_H

#include "Import/Archive/Archive.h"
#include "Support/Json.h"
#include "Torch/Dialect/Builder.h"

typedef struct PartImporter {
  PartTorch torch;
  PartArena *arena; // the one of `torch`
  const char *fileName;
  bool isForProgram;
  PartStore *store;
  PartArchive *archive;
  PartTasks checksums;
  PART_VECTOR(struct PartWeight *) unverified;
  PartOps functions; // detached until all is well
  size_t loopCount;
  MlirStringRef nodeName; // of the node being imported, for errors
  bool hasFailed;
  PartStringMap attributes; // of weights, by where their elements lie
  size_t absentWeights;
  MlirStringRef firstAbsent;
  const char *refusedPickle; // why, if one was
  PartPointerMap viewRows;   // by schema, for Sharing.c

  // These fields describe the program being imported.
  PartStringMap weights, ranges; // the latter of symbols
  bool isFunctional;             // it went through run_decompositions()
  size_t viewSteps;              // how many more ops may be added for views
  bool hasWrites;
  PartPointerMap viewRoots; // from each op of a view to the slot of its root
} PartImporter;

// Reports a failure, unless one was reported before, and returns false.
PART_PRINTF(2)
bool partImportFail(PartImporter *importer, const char *format, ...);
// Works like partImportFail, and adds the advice to use run_decompositions().
PART_PRINTF(2)
bool partImportFailToFunctionalize(PartImporter *importer, const char *format,
                                   ...);
MlirLocation partImportLocation(PartImporter *importer);
const PartJson *partImportJson(PartImporter *importer, const char *entry);

#endif

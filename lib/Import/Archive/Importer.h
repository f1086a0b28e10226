// The state of one import, and its errors. A function that is given it, or a
// scope, and returns false or null has reported why.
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

  // Of the program being imported.
  PartStringMap weights, ranges; // the latter of symbols
  bool isFunctional;             // it went through run_decompositions()
  size_t viewSteps;              // how many more ops may be added for views
  bool hasWrites;
  PartPointerMap viewRoots; // from each op of a view to the slot of its root
} PartImporter;

// Only the first failure is reported. Returns false.
PART_PRINTF(2)
bool partImportFail(PartImporter *importer, const char *format, ...);
// The same for what a functional program would not hold, and says so.
PART_PRINTF(2)
bool partImportFailToFunctionalize(PartImporter *importer, const char *format,
                                   ...);
MlirLocation partImportLocation(PartImporter *importer);
const PartJson *partImportJson(PartImporter *importer, const char *entry);

#endif

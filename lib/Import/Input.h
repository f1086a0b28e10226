// Opens the input that a user gave to a tool, and tells its format by content.
#ifndef PART_IMPORT_INPUT_H
#define PART_IMPORT_INPUT_H

#include "Support/File.h"
#include "mlir-c/IR.h"

typedef struct PartInput {
  PartFile *file;
  const char *name;   // for messages
  bool isArchive;     // a .pt2, for partImportArchive
  MlirStringRef mlir; // otherwise: text or bytecode for MLIR's parser
  // The caller sets this for an archive that is to become a program. Then all
  // of its checksums are verified, which reads every weight.
  bool isForProgram;
  bool passesWeightsOn; // to any other output, which needs the same check
} PartInput;

// Opens `path`; "-" is standard input. On success returns null, and the caller
// releases `out->file`. Otherwise returns a whole error line, in `arena`, and
// there is nothing to release.
const char *partInputOpen(PartArena *arena, const char *path, PartInput *out);
// Works like partInputOpen, but takes over `file`. If `file` is null, errno
// must say why.
const char *partInputTake(PartArena *arena, PartFile *file, const char *name,
                          PartInput *out);

// Returns advice to add to MLIR's error if it cannot parse `input`, or null.
const char *partInputAdvice(const PartInput *input);

// Adds the archive's functions to `module`, whose context has the torch
// dialect. The weights keep their own reference to the file. On failure emits
// an error and leaves the module as it was.
PART_MUST_USE bool partImportArchive(MlirOperation module,
                                     const PartInput *input);
// Loads the dialects whose ops an import creates. They must be registered.
void partLoadImportDialects(MlirContext context);

// Reads `input` as a new module, which the caller owns. It is null on an error.
MlirModule partInputRead(MlirContext context, const PartInput *input);

#endif

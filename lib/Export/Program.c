#include "Export/Program.h"

#include "Attributes/Attributes.h"
#include "Backends/Targets.h"
#include "Export/Upgrade.h"
#include "Pte/Pte.h"
#include "Support/File.h"

static bool exportProgram(MlirOperation module, MlirStringCallback write,
                          void *userData) {
  PART_FOR_NESTED_OPS (op, module)
    if (mlirOperationGetNumDiscardableAttributes(op) &&
        !partOpIs(op, "func.func") && partGetAttribute(op, PART_ATTR_TAG).ptr)
      return partError(
          mlirOperationGetLocation(op),
          "this op is tagged, but in no partition; drop tag-only, or "
          "run --outline-partitions");
  if (!partNeedTorchDialect(module))
    return false;
  PartArena arena = {0};
  PartOps entries = partHostFunctions(&arena, module);
  PartPte pte;
  partPteOpen(&pte, module, &entries);
  bool succeeded =
      entries.count
          ? partPteWrite(&pte, &entries, write, userData)
          : partError(mlirOperationGetLocation(module),
                      "there is no public function to make a program of");
  partPteClose(&pte);
  partArenaRelease(&arena);
  return succeeded;
}

bool partExportProgram(MlirOperation module, MlirStringCallback write,
                       void *userData) {
  if (!partHasAllPartitions(module))
    return false;
  if (!partNeedsUpgrade(module))
    return exportProgram(module, write, userData);
  MlirOperation copy = mlirOperationClone(module);
  bool succeeded =
      partUpgradeCompiled(copy) && exportProgram(copy, write, userData);
  mlirOperationDestroy(copy);
  return succeeded;
}

static bool fill(FILE *stream, void *module) {
  return partExportProgram((MlirOperation){module}, partStreamCallback, stream);
}

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *path = partOptionText(options, "file");
  return path ? partWriteFile(location, path, fill, module.ptr)
              : partError(location, "--export-program needs file=FILE");
}

const PartPassSpec partExportProgramPass = {
    "export-program",
    "Write an ExecuTorch program, whose partitions are compiled",
    (const PartOptionSpec[]){{"file", PartOptionText, "FILE", "Where it goes"},
                             {0}},
    .run = run, .leavesIrUnchanged = true};

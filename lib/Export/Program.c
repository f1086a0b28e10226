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
  MlirStringRef idle =
      partStringValue(partGetAttribute(module, PART_ATTR_IDLE_DEVICE));
  if (idle.data)
    return partError(mlirOperationGetLocation(module), "%.*s",
                     PART_SLICE(idle));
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
  const char *path = partOptionText(options, "file"), *side = NULL;
  bool isUnplanned[2] = {false};
  for (size_t i = 0; (side = partOptionItem(options, "unplanned", i)); ++i) {
    if (!partIsOneOf(partRef(side), "inputs outputs"))
      return partError(location,
                       "unplanned has '%s', and takes inputs, outputs or both",
                       side);
    isUnplanned[*side == 'o'] = true;
  }
  if (isUnplanned[0] || isUnplanned[1])
    partSetAttribute(
        module, PART_ATTR_UNPLANNED,
        mlirStringAttrGet(mlirOperationGetContext(module),
                          partRef(!isUnplanned[0]  ? "outputs"
                                  : isUnplanned[1] ? "inputs,outputs"
                                                   : "inputs")));
  else if (!path)
    return partError(location, "--export-program needs file=FILE");
  return !path || partWriteFile(location, path, fill, module.ptr);
}

const PartPassSpec partExportProgramPass = {
    "export-program",
    "Write an ExecuTorch program, whose partitions are compiled",
    (const PartOptionSpec[]){
        {"file", PartOptionText, "FILE",
         "Where it goes; without it, the other options are for -o X.pte"},
        {"unplanned", PartOptionList, "inputs,outputs",
         "Leave these out of the arena, for the caller to own"},
        {0}},
    .run = run, .leavesIrUnchanged = true};

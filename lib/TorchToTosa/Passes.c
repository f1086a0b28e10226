#include "TorchToTosa/Passes.h"

#include "TorchToTosa/Export.h"
#include "TorchToTosa/Partitions.h"

static bool runLower(MlirOperation module, const PartOptions *options) {
  (void)options;
  return partLowerToTosa(module);
}

static const PartPassSpec Lower = {
    .name = "lower-to-tosa",
    .summary = "Rewrite each TOSA partition into the tosa dialect",
    .run = runLower,
};

// The first is the default.
static const PartExportFormat Formats[] = {
    {"mlir", false, partWriteMlir},
};

static bool runExport(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *directory = partOptionText(options, "dir");
  const char *format = partOptionText(options, "format");
  if (!directory || !*directory)
    return partError(location, "--export-partitions needs dir=DIRECTORY");
  for (size_t i = 0; i < PART_COUNT(Formats); ++i)
    if (!format || strcmp(format, Formats[i].name) == 0)
      return partExportPartitions(module, directory, &Formats[i]);
  return partError(location, "--export-partitions has no format '%s'", format);
}

static const PartOptionSpec ExportOptions[] = {
    {"dir", PartOptionText, "directory", "Where to write; created if need be"},
    {"format", PartOptionText, "name", "mlir (the default)"},
    {0},
};

static const PartPassSpec Export = {
    .name = "export-partitions",
    .summary = "Write each partition as a module that stands alone",
    .options = ExportOptions,
    .run = runExport,
    .leavesIrUnchanged = true,
};

const PartPassSpec *const partTosaPasses[] = {&Lower, &Export, NULL};

// --export-partitions: each partition in a file of its own.
#include "Tosa/Partitions.h"
#include "Attributes/Attributes.h"
#include "Backends/Targets.h"
#include "Bridge/Bridge.h"
#include "Support/File.h"

#include <errno.h>
#include <sys/stat.h>

typedef struct Job {
  PartArena arena;
  const char *directory;
  PartStringMap functions, written;
  PartPointerMap copiedFor; // the partition that last took each function
} Job;

// Every byte that could lead out of the directory or hide the file is written
// as %XX. So is `%`, and therefore distinct names stay distinct.
static const char *pathOf(Job *job, MlirOperation function) {
  PartText path = {.arena = &job->arena};
  MlirStringRef name = partSymbolName(function);
  partTextPrintf(&path, "%s/", job->directory);
  for (size_t i = 0; i < name.length; ++i) {
    unsigned char c = (unsigned char)name.data[i];
    bool isPlain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                   (c >= '0' && c <= '9') || c == '_' ||
                   (i && (c == '.' || c == '-'));
    partTextPrintf(&path, isPlain ? "%c" : "%%%02X", c);
  }
  partTextPrintf(&path, ".mlir");
  return partTextRef(&path).data;
}

static bool makeDirectory(Job *job) {
  char *path = (char *)partCopy(&job->arena, partRef(job->directory));
  for (char *end = path + 1;; ++end) {
    char kept = *end;
    if (kept && kept != '/')
      continue;
    *end = '\0';
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
      return false;
    if (!kept)
      return true;
    *end = kept;
  }
}

// Appends copies of `function` and of all that it calls.
static void copyWithCallees(Job *job, MlirOperation function, MlirBlock body) {
  PartArena arena = {0};
  PartOps ops = {0};
  PART_PUSH(&arena, &ops, function);
  for (size_t i = 0; i < ops.count; ++i) {
    MlirOperation op = ops.items[i];
    if (partOpIs(op, "func.call"))
      op.ptr = partStringMapGet(&job->functions, partCalleeName(op)).pointer;
    if (!partOpIs(op, "func.func"))
      continue;
    PartMapValue *taker =
        partPointerMapAt(&job->arena, &job->copiedFor, op.ptr);
    if (taker->pointer == function.ptr)
      continue;
    taker->pointer = function.ptr;
    mlirBlockAppendOwnedOperation(body, mlirOperationClone(op));
    partCollectOps(&arena, op, &ops);
  }
  partArenaRelease(&arena);
}

static void writeText(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

static bool writeFile(Job *job, MlirOperation module, MlirOperation function) {
  const char *path = pathOf(job, function);
  PartOutput output;
  if (partOutputOpen(&output, path)) {
    MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
    mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
    mlirOpPrintingFlagsAssumeVerified(flags);
    mlirOperationPrintWithFlags(module, flags, writeText, output.stream);
    mlirOpPrintingFlagsDestroy(flags);
    if (partOutputCommit(&output))
      return true;
  }
  const char *reason = strerror(errno);
  return partError(mlirOperationGetLocation(function), "cannot write %s: %s",
                   partPrintable(&job->arena, partRef(path), false), reason);
}

static bool exportFunction(Job *job, MlirOperation function) {
  MlirLocation location = mlirOperationGetLocation(function);
  bool isTosa = partTargetOf(function)->lowersToTosa && partIsLowered(function);
  PartTosaSpec spec;
  if (isTosa && !partTosaSpecOf(&job->arena, function, &spec))
    return false;
  MlirModule module = mlirModuleCreateEmpty(location);
  MlirBlock body = mlirModuleGetBody(module);
  copyWithCallees(job, function, body);
  // A private function would be dropped as unused.
  mlirOperationSetInherentAttributeByName(mlirBlockGetFirstOperation(body),
                                          partRef("sym_visibility"),
                                          mlirAttributeGetNull());
  if (isTosa) {
    MlirContext context = mlirLocationGetContext(location);
    partSetAttribute(mlirModuleGetOperation(module), "tosa.target_env",
                     mlirAttributeParseGet(context, partRef(partTosaTargetEnv(
                                                        &job->arena, &spec))));
  }
  bool succeeded = writeFile(job, mlirModuleGetOperation(module), function);
  mlirModuleDestroy(module);
  return succeeded;
}

static bool exportModule(Job *job, MlirOperation module) {
  job->functions = partFunctionsByName(&job->arena, module);
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (!partIsDefinition(op) || !partIsPartition(op))
      continue;
    if (partStringMapAt(&job->arena, &job->written, partSymbolName(op))
            ->index++)
      return partError(
          mlirOperationGetLocation(op),
          "a partition of another module has this name, and its file");
    if (!exportFunction(job, op))
      return false;
  }
  return true;
}

static bool exportPartitions(MlirOperation module, const char *directory) {
  Job job = {.directory = directory};
  bool succeeded = makeDirectory(&job);
  if (!succeeded)
    partError(mlirOperationGetLocation(module), "cannot create %s: %s",
              directory, strerror(errno));
  PartOps tables = partSymbolTables(&job.arena, module);
  for (size_t i = 0; i < tables.count && succeeded; ++i)
    succeeded = exportModule(&job, tables.items[i]);
  partArenaRelease(&job.arena);
  return succeeded;
}

static bool runExport(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *directory = partOptionText(options, "dir");
  const char *format = partOptionText(options, "format");
  if (!directory || !*directory)
    return partError(location, "--export-partitions needs dir=DIRECTORY");
  if (format && strcmp(format, "mlir") != 0)
    return partError(location, "--export-partitions has no format '%s'",
                     format);
  return exportPartitions(module, directory);
}

static const PartOptionSpec ExportOptions[] = {
    {"dir", PartOptionText, "directory", "Where to write; created if need be"},
    {"format", PartOptionText, "name", "mlir (the default)"},
    {0},
};

const PartPassSpec partExportPartitionsPass = {
    .name = "export-partitions",
    .summary = "Write each partition as a module that stands alone",
    .options = ExportOptions,
    .run = runExport,
    .leavesIrUnchanged = true,
};

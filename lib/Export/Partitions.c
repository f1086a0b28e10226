// --export-partitions: each partition in a file of its own.
#include "Tosa/Partitions.h"
#include "Attributes/Attributes.h"
#include "Backends/Targets.h"
#include "Export/Manifest.h"
#include "Support/File.h"
#include "Support/Json.h"
#include "Support/Paths.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

// The first is the default.
static const PartFormat *const Formats[] = {&partMlirFormat, &partTosaFormat,
                                            &partBlobFormat};

typedef struct Job {
  PartArena arena;
  MlirOperation module;
  const char *directory;
  const PartFormat *format;
  PartStringMap stems; // of the files of all partitions, whatever the format
  PartExports exports;
} Job;

// Every byte that could lead out of the directory or hide the file is written
// as %XX. So is `%`, and therefore distinct names stay distinct.
static const char *stemOf(PartArena *arena, MlirStringRef name) {
  PartText stem = {.arena = arena};
  for (size_t i = 0; i < name.length; ++i) {
    unsigned char c = (unsigned char)name.data[i];
    bool isPlain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                   (c >= '0' && c <= '9') || c == '_' ||
                   (i && (c == '.' || c == '-'));
    partTextPrintf(&stem, isPlain ? "%c" : "%%%02X", c);
  }
  return partTextRef(&stem).data;
}

static const char *pathOf(Job *job, const char *file) {
  const char *path = partFormat(&job->arena, "%s/%s", job->directory, file);
  if (partPathUse(path) == PartPathExported)
    partNotePath(path, PartPathUnused);
  return path;
}

static bool makeDirectory(Job *job) {
  char *path = (char *)partCopy(&job->arena, partRef(job->directory));
  for (char *end = path + 1;; ++end) {
    char kept = *end;
    if (kept && kept != '/')
      continue;
    *end = '\0';
    struct stat status;
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
      return false;
    errno = ENOTDIR;
    if (!kept)
      return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    *end = kept;
  }
}

static bool exportModule(Job *job, MlirOperation module) {
  PartStringMap functions = partFunctionsByName(&job->arena, module);
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (!partIsDefinition(op) || !partIsPartition(op))
      continue;
    const char *stem = stemOf(&job->arena, partSymbolName(op));
    if (partStringMapAt(&job->arena, &job->stems, partRef(stem))->index++)
      return partError(
          mlirOperationGetLocation(op),
          "a partition of another module has this name, and its file");
    const PartFormat *format = job->format;
    if (format == &partMlirFormat)
      format = partMlirFormatOf(partTargetOf(op));
    else if (format == &partTosaFormat && !partTargetOf(op)->lowersToTosa)
      continue;
    const char *file = partFormat(&job->arena, "%s.%s", stem, format->name);
    const char *path = pathOf(job, file);
    if (!partWritePartition(format, op, &functions, path))
      return false;
    partNotePath(path, PartPathExported);
    PART_PUSH(&job->arena, &job->exports, (PartExported){op, file});
  }
  return true;
}

// Removes the files of partitions that an earlier export's manifest names, and
// that are no more.
static void removeStaleFiles(Job *job, const char *manifestPath) {
  PartPathUse use = partPathUse(manifestPath);
  PartFile *file = partFileOpen(manifestPath);
  const PartJson *old = NULL;
  partNotePath(manifestPath, use);
  if (!file)
    return;
  if (!partJsonParse(&job->arena, partFileContents(file), &old))
    PART_FOR_JSON(entry, partJsonGet(old, "partitions")) {
      const char *stem =
          stemOf(&job->arena, partJsonText(partJsonGet(entry, "function")));
      for (size_t i = 0; i < PART_COUNT(Formats) && *stem; ++i) {
        const char *path = partFormat(&job->arena, "%s/%s.%s", job->directory,
                                      stem, Formats[i]->name);
        if (!partStringMapGet(&job->stems, partRef(stem)).index &&
            partPathUse(path) == PartPathUnused)
          unlink(path);
      }
    }
  partFileRelease(file);
}

static bool fillManifest(FILE *stream, void *userData) {
  const Job *job = userData;
  partWriteManifest(job->module, &job->exports, stream);
  return true;
}

static bool exportAll(Job *job) {
  MlirLocation location = mlirOperationGetLocation(job->module);
  if (!makeDirectory(job))
    return partError(location, "cannot create %s: %s", job->directory,
                     strerror(errno));
  PartOps tables = partSymbolTables(&job->arena, job->module);
  for (size_t i = 0; i < tables.count; ++i)
    if (!exportModule(job, tables.items[i]))
      return false;
  if (!job->stems.count)
    partWarnOfNoPartitions(job->module, "--export-partitions");
  else if (!job->exports.count)
    partWarning(location, "--export-partitions: no partition is TOSA's");
  const char *manifest = pathOf(job, "manifest.json");
  removeStaleFiles(job, manifest);
  if (!partWriteFile(location, manifest, fillManifest, job))
    return false;
  partNotePath(manifest, PartPathExported);
  return true;
}

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  Job job = {.module = module, .directory = partOptionText(options, "dir")};
  const char *format = partOptionText(options, "format");
  if (!job.directory)
    return partError(location, "--export-partitions needs dir=DIRECTORY");
  for (size_t i = PART_COUNT(Formats); i--;)
    if (!format || strcmp(format, Formats[i]->name) == 0)
      job.format = Formats[i];
  if (!job.format)
    return partError(
        location,
        "--export-partitions has no format '%s'; it has mlir, tosa and blob",
        format);
  // Its siblings would write the same files, perhaps at the same time.
  if (mlirOperationGetParentOperation(module).ptr)
    return partError(location,
                     "--export-partitions must run on the outermost module, "
                     "where it can tell whether two partitions have one name");
  bool succeeded = partHasAllPartitions(module) && exportAll(&job);
  partArenaRelease(&job.arena);
  return succeeded;
}

const PartPassSpec partExportPartitionsPass = {
    "export-partitions",
    "Write each partition to a file that stands alone, and a manifest",
    (const PartOptionSpec[]){
        {"dir", PartOptionText, "directory",
         "Where to write; created if need be"},
        {"format", PartOptionText, "name", "mlir (the default), tosa or blob"},
        {0}},
    .run = run, .leavesIrUnchanged = true};

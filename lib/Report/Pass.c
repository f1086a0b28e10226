// --partition-report.
#include "Bridge/Bridge.h"
#include "Report/Views.h"
#include "Support/File.h"

#include <errno.h>
#include <strings.h>

static const char *formatOf(const char *path) {
  const char *dot = path ? strrchr(path, '.') : NULL;
  if (dot && (!strcasecmp(dot, ".html") || !strcasecmp(dot, ".htm")))
    return "html";
  return dot && !strcasecmp(dot, ".json") ? "json" : "text";
}

static bool show(MlirOperation module, const PartOptions *options,
                 PartStoredPlan *baseline, PartText *worse) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *format = partOptionText(options, "format");
  const char *path = partOptionText(options, "file");
  PartReportView *view =
      partViewNamed(partRef(format ? format : formatOf(path)), location);
  if (!view)
    return false;
  if (!path)
    return partShowDiff(module, baseline, view, partStreamCallback, stderr,
                        worse);
  PartOutput output;
  if (partOutputOpen(&output, path)) {
    if (!partShowDiff(module, baseline, view, partStreamCallback, output.stream,
                      worse)) {
      partOutputDiscard(&output);
      return false;
    }
    if (partOutputCommit(&output))
      return true;
  }
  return partError(location, "cannot write the report to '%s': %s", path,
                   partOutputProblem(errno));
}

static bool readBaseline(PartArena *arena, const char *path,
                         MlirLocation location, PartStoredPlan *out) {
  PartFile *file = partFileOpen(path);
  if (!file)
    return partError(location, "cannot read the baseline '%s': %s", path,
                     strerror(errno));
  const char *problem = "it is not valid UTF-16";
  if (partFileDecodeUtf16(&file)) {
    MlirStringRef text = partFileContents(file);
    text.data = partCopy(arena, text);
    problem = partReadStoredPlan(arena, text, out);
  }
  partFileRelease(file);
  out->path = path;
  return !problem ||
         partError(location,
                   "the baseline '%s' is not a report in format=json: %s", path,
                   problem);
}

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *path = partOptionText(options, "baseline");
  bool isGate = partOptionFlag(options, "fail-if-worse");
  if (isGate && !path)
    return partError(location, "fail-if-worse needs baseline=");
  PartArena arena = {0};
  PartStoredPlan baseline;
  PartText worse = {.arena = &arena};
  bool succeeded = (!path || readBaseline(&arena, path, location, &baseline)) &&
                   show(module, options, path ? &baseline : NULL, &worse);
  if (succeeded && isGate && worse.length)
    succeeded = partError(location, "the plan is worse than '%s': %s", path,
                          worse.data);
  partArenaRelease(&arena);
  return succeeded;
}

const PartPassSpec partReportPass = {
    "partition-report",
    "Show the partitions, why each other op stayed on the host, and which "
    "to fix first",
    (const PartOptionSpec[]){
        {"format", PartOptionText, "FORMAT",
         "text, json or html (default: by the file's extension, or text)"},
        {"file", PartOptionText, "FILE",
         "Where it goes; - is standard output (default: standard error)"},
        {"baseline", PartOptionText, "OLD.json",
         "Show what has changed since this report"},
        {"fail-if-worse", PartOptionFlag, NULL,
         "Fail on more partitions, more work on the host or a broken budget"},
        {0}},
    .run = run, .leavesIrUnchanged = true};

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

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *format = partOptionText(options, "format");
  const char *path = partOptionText(options, "file");
  PartReportView *view =
      partViewNamed(partRef(format ? format : formatOf(path)), location);
  if (!view)
    return false;
  if (!path)
    return partShowReport(module, view, partStreamCallback, stderr);
  PartOutput output;
  if (partOutputOpen(&output, path)) {
    if (!partShowReport(module, view, partStreamCallback, output.stream)) {
      partOutputDiscard(&output);
      return false;
    }
    if (partOutputCommit(&output))
      return true;
  }
  return partError(location, "cannot write the report to '%s': %s", path,
                   partOutputProblem(errno));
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
        {0}},
    .run = run, .leavesIrUnchanged = true};

// --partition-report.
#include "Bridge/Bridge.h"
#include "Report/Views.h"
#include "Support/File.h"

#include <errno.h>

// The stream remembers a failure until it is closed.
static void writeToStream(MlirStringRef text, void *stream) {
  if (text.length)
    (void)fwrite(text.data, 1, text.length, stream);
}

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  const char *format = partOptionText(options, "format");
  const char *path = partOptionText(options, "file");
  PartReportView *view =
      partViewNamed(partRef(format ? format : "text"), location);
  if (!view)
    return false;
  if (!path)
    return partShowReport(module, view, writeToStream, stderr);
  PartOutput output;
  if (partOutputOpen(&output, path)) {
    if (!partShowReport(module, view, writeToStream, output.stream)) {
      partOutputDiscard(&output);
      return false;
    }
    if (partOutputCommit(&output))
      return true;
  }
  return partError(location, "cannot write the report to '%s': %s", path,
                   strerror(errno));
}

const PartPassSpec partReportPass = {
    "partition-report",
    "Show the partitions, why each other op stayed on the host, and which "
    "to fix first",
    (const PartOptionSpec[]){
        {"format", PartOptionText, "FORMAT", "text (default), json or html"},
        {"file", PartOptionText, "FILE",
         "Where it goes; - is standard output (default: standard error)"},
        {0}},
    .run = run, .leavesIrUnchanged = true};

// A view shows a report by passing its text to a callback, in pieces.
#ifndef PART_REPORT_VIEWS_H
#define PART_REPORT_VIEWS_H

#include "Report/Diff/Stored.h"

typedef void PartReportView(const PartReport *report, MlirStringCallback write,
                            void *userData);
PartReportView partViewAsText, partViewAsJson, partViewAsHtml;

// Returns the view that `format` names, or emits an error and returns null.
PartReportView *partViewNamed(MlirStringRef format, MlirLocation location);

// Shows the report of `module`, which is left as it is. On failure it emits an
// error and writes nothing.
PART_MUST_USE bool partShowReport(MlirOperation module, PartReportView *view,
                                  MlirStringCallback write, void *userData);
// Works like partShowReport, but compares with `baseline` unless that is null.
// Appends to `worse` each way in which the plan is worse than the baseline.
PART_MUST_USE bool partShowDiff(MlirOperation module, PartStoredPlan *baseline,
                                PartReportView *view, MlirStringCallback write,
                                void *userData, PartText *worse);

#endif

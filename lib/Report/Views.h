// The three ways to show a report. Each gives its text to a callback, in
// pieces.
#ifndef PART_REPORT_VIEWS_H
#define PART_REPORT_VIEWS_H

#include "Report/Diff/Stored.h"

typedef void PartReportView(const PartReport *report, MlirStringCallback write,
                            void *userData);
PartReportView partViewAsText, partViewAsJson, partViewAsHtml;

// The view that `format` names; null, after an error, if there is none.
PartReportView *partViewNamed(MlirStringRef format, MlirLocation location);

// Shows the report of `module`, which is left as it is. On failure emits an
// error, and has written nothing.
PART_MUST_USE bool partShowReport(MlirOperation module, PartReportView *view,
                                  MlirStringCallback write, void *userData);
// The same, against `baseline` unless that is null. Appends to `worse` each way
// in which the plan is.
PART_MUST_USE bool partShowDiff(MlirOperation module, PartStoredPlan *baseline,
                                PartReportView *view, MlirStringCallback write,
                                void *userData, PartText *worse);

#endif

// The passes of this folder.
#ifndef PART_REPORT_PASSES_H
#define PART_REPORT_PASSES_H

#include "Bridge/Bridge.h"

// Ends with null.
extern const PartPassSpec *const partReportPasses[];

#endif

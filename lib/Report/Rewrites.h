// What `optimize` did, or could do for the ops on the host.
#ifndef PART_REPORT_REWRITES_H
#define PART_REPORT_REWRITES_H

#include "Attributes/Rewrites.h"
#include "Report/Model.h"

typedef struct PartSavings {
  size_t foldable;    // host ops that work only on constants, or are unused
  size_t wide;        // others that work on int64 values that fit int32
  size_t replaceable; // others that have an equivalent form
} PartSavings;

// Empty unless `optimize` changed the module.
PartRewriteLog partReportRewrites(const PartReport *report);
// All zero if it did.
PartSavings partReportSavings(const PartReport *report);

#endif

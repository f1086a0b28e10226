// Reads and compares plans from JSON reports of this version or an earlier one.
#ifndef PART_REPORT_DIFF_STORED_H
#define PART_REPORT_DIFF_STORED_H

#include "Report/Model.h"
#include "Support/Json.h"

typedef PART_VECTOR(struct PartStoredNode *) PartStoredNodes;

// This joins the pieces of a model's node. It is on the host if any piece is.
typedef struct PartStoredNode {
  MlirStringRef name, op, location, module;
  MlirStringRef backend;   // empty on the host
  const PartJson *refused; // by backend, or null
  int64_t bytes;           // of the largest tensor that it gives
  double readBytes;        // from other nodes
  PartIndex index;         // in the report's `nodes`
  PartStoredNodes reads;
  struct PartStoredNode *twin; // in the other plan, or null
} PartStoredNode;

typedef struct PartStoredPlan {
  const char *path;
  PartStoredNodes nodes;
  const PartJson *partitions;
  int64_t figures[PartFigureCount]; // -1 for what the report does not say
} PartStoredPlan;

// Returns null or an error message. `out` lives in `arena`, and points into
// `text`.
const char *partReadStoredPlan(PartArena *arena, MlirStringRef text,
                               PartStoredPlan *out);

// Pairs the nodes that are the same as twins, even if their names differ.
void partMatchPlans(PartStoredPlan *before, PartStoredPlan *after);

// Sets `report->diff`. The rest of the report must be complete.
void partReportCompare(PartReport *report, PartStoredPlan *baseline,
                       MlirStringRef ownJson);

#endif

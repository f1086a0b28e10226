// A plan as a JSON report has it, of this version or an earlier one.
#ifndef PART_REPORT_DIFF_STORED_H
#define PART_REPORT_DIFF_STORED_H

#include "Report/Model.h"
#include "Support/Json.h"

typedef PART_VECTOR(struct PartStoredNode *) PartStoredNodes;

// All the pieces of one node of the model. It is on the host if any of them is.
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

// Returns null, or what is wrong. `out` lives in `arena`, and points into
// `text`.
const char *partReadStoredPlan(PartArena *arena, MlirStringRef text,
                               PartStoredPlan *out);

// Sets the twins: the nodes that are the same, whatever they are now called.
void partMatchPlans(PartStoredPlan *before, PartStoredPlan *after);

// Sets `report->diff`, for a report that is complete but for that.
void partReportCompare(PartReport *report, PartStoredPlan *baseline,
                       MlirStringRef ownJson);

#endif

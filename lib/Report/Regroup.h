// Groups a partitioned program again, as if one backend took more kinds of op.
#ifndef PART_REPORT_REGROUP_H
#define PART_REPORT_REGROUP_H

#include "Partition/Levels.h"
#include "Report/Model.h"

// This counts one kind of op that the backend refused.
typedef struct PartKind {
  const PartOpInfo *op;
  size_t count;
  bool isSupported; // in the next grouping; for the caller to set
} PartKind;

// This says what the backend made of a vertex.
typedef enum PartOutcome {
  PartOutcomeFixed, // stays out whatever changes
  PartOutcomeGlue,
  PartOutcomeTaken,
  PartOutcomeRefused,
  PartOutcomeRefusedForContents,
  PartOutcomeRefusedForNeighbours,
} PartOutcome;

typedef struct PartReportScope PartReportScope;

// A nesting pairs a scope with the vertex that holds or calls it.
typedef struct PartNesting {
  PartIndex vertex;
  PartReportScope *scope;
} PartNesting;

// A scope is one block on the host, with its partitions opened up.
struct PartReportScope {
  PartGraph graph;
  PART_VECTOR(PartNesting) nestings;
  bool isEntry;
  PartIndex *nodes; // by vertex; PART_NO_INDEX for one that is not reported

  // These are set for the chosen backend.
  PartOrder order;
  PartLevels levels;
  unsigned char *outcomes;
  PartIndex *kinds; // PART_NO_INDEX for a vertex that was not refused
  bool hasNeighbourly;

  // These come from the last grouping.
  PartIndex partitions;
  bool isWhole, isReached;
};

typedef struct PartRegrouper {
  const PartReport *report;
  const PartProgram *program;
  PartArena arena;
  PART_VECTOR(PartReportScope *)
  scopes; // each after those that it holds or calls
  PART_VECTOR(PartKind) kinds;
  bool optimizes; // the caller sets it to take the ops that may be optimized
} PartRegrouper;

PartRegrouper partRegrouperCreate(const PartReport *report,
                                  const PartProgram *program);
void partRegrouperDestroy(PartRegrouper *regrouper);

// Lists the backend's refused kinds, none of them supported yet.
void partRegrouperChoose(PartRegrouper *regrouper, PartIndex backend);
// Returns the number of partitions, and leaves each scope's levels filled in.
size_t partRegroup(PartRegrouper *regrouper);

// Adds a proof for each scope of the last grouping that has several partitions.
void partAddProofs(PartReport *report, const PartRegrouper *regrouper,
                   PartIndex backend);

#endif

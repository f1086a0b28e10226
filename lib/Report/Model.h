// Defines the report on a partitioned module, which each of the views shows.
#ifndef PART_REPORT_MODEL_H
#define PART_REPORT_MODEL_H

#include "Attributes/Accuracy.h"
#include "Attributes/Refusal.h"
#include "Attributes/Rewrites.h"
#include "Partition/Graph.h"
#include "Torch/Semantics/Quantization.h"

typedef enum PartNodeKind {
  PartNodeOp,
  PartNodeInput, // of the model
  PartNodeOutput,
} PartNodeKind;

// This says why a q or dq is on the host when the op itself is not at fault.
typedef enum PartConversion {
  PartConversionNone,
  PartConversionInner,  // it stays with a neighbour
  PartConversionBorder, // of an input or an output of the model
} PartConversion;

typedef struct PartReportNode {
  MlirOperation op; // for an input or an output: its function
  PartNodeKind kind;
  PartIndex position;  // of an input or an output
  PartIndex partition; // the innermost one, or PART_NO_INDEX on the host
  PartConversion conversion;
  double multiplyAccumulates;
  bool mayBeOptimized; // off the host
} PartReportNode;

typedef struct PartLink {
  PartIndex from, to; // nodes
  int64_t bytes;
  bool isDynamic; // and so counted as no bytes
} PartLink;

// A port is an argument or a result of a partition.
typedef struct PartPort {
  MlirValue value; // where it is first defined
  PartIndex node;  // that makes it; PART_NO_INDEX for a constant
  // These give the model's input or output that the port is, directly or
  // through `conversion`, a q or dq. Otherwise they are PART_NO_INDEX.
  PartIndex modelInput, modelOutput;
  MlirOperation conversion;
  int64_t bytes;
  bool isDynamic;
} PartPort;
typedef PART_VECTOR(PartPort) PartPorts;

typedef struct PartReportWeight {
  MlirOperation op;
  int64_t bytes;
  PartIndex lastReader; // a partition, or PART_NO_INDEX for the host
  bool isShared;        // by two partitions, or by one and the host
} PartReportWeight;

typedef struct PartMemoryPoint {
  PartIndex node; // PART_NO_INDEX for a call
  double bytes;   // alive while it runs, constants included
} PartMemoryPoint;

typedef struct PartPartition {
  MlirBlock body;
  MlirStringRef function, tag;
  MlirStringRef parent; // the function that calls it; null data if none does
  PartIndex backend, outer; // `outer` nests it, or is PART_NO_INDEX
  PART_VECTOR(PartIndex) nodes;
  PartPorts inputs, outputs;
  PART_VECTOR(PartReportWeight *) weights;
  double multiplyAccumulates;
  int64_t inputBytes, outputBytes, constantBytes, sharedBytes;
  PART_VECTOR(PartMemoryPoint) memory;
  double peakBytes;
  int64_t budgetBytes; // zero if it has none
  bool hasDynamicPeak; // in which a tensor counts as no bytes
} PartPartition;

typedef struct PartBackendSummary {
  MlirStringRef name;
  size_t partitions, ops;
  double multiplyAccumulates;
  bool hasBudget;
  int64_t savedByOptimize; // partitions, if the ops of the savings were taken
} PartBackendSummary;

// This groups the host ops of one kind that one backend refused for one reason.
typedef struct PartRefusalGroup {
  PartIndex backend, firstNode;
  const char *op, *advice;
  MlirStringRef code, message; // of the first
  PartConversion conversion;
  size_t count;
} PartRefusalGroup;

typedef struct PartHostCost {
  PartIndex node;
  double cost; // in multiply-accumulates or elements
} PartHostCost;

typedef struct PartOpCount {
  const char *op;
  size_t delegated, host;
} PartOpCount;

// A blocker is one kind of refused op, or several that help only together.
typedef struct PartBlocker {
  PartIndex backend;
  PART_VECTOR(const char *) ops;
  size_t count;
  int64_t partitionsSaved;
} PartBlocker;
typedef PART_VECTOR(PartBlocker) PartBlockers;

typedef struct PartProofStep {
  PartIndex node;
  size_t partitionsBefore; // on the chain
} PartProofStep;

// A proof is a chain of dependent ops in one block that enters a backend
// `partitions` times. It lists the ops on it that the backend did not take.
typedef struct PartProof {
  PartIndex backend;
  size_t partitions;
  PART_VECTOR(PartProofStep) chain;
} PartProof;

typedef struct PartPeakTensor {
  MlirStringRef name;
  const char *location; // FILE:LINE, or empty
  int64_t bytes;
  size_t index; // breaks ties
} PartPeakTensor;

// A step is one instruction of a method.
typedef struct PartStepSummary {
  const char *kernel;     // null unless it calls one
  MlirStringRef function; // null data unless it calls that partition
  MlirLocation location;  // of the kernel's op, or null
} PartStepSummary;

typedef struct PartMethodSummary {
  MlirStringRef name;
  int64_t arenaBytes, lowerBoundBytes;
  size_t kernelCalls, delegateCalls;
  PART_VECTOR(PartPeakTensor) peak; // the largest first
  int64_t stateArenaBytes; // the part of `arenaBytes` that is an arena apart
  PART_VECTOR(size_t) channelsLastInputs;
  PART_VECTOR(PartStepSummary) steps;
} PartMethodSummary;

typedef PART_VECTOR(const char *) PartNames;

// This pairs a name with its sorted kernels, or with its methods.
typedef struct PartNamedList {
  const char *name;
  PartNames items;
} PartNamedList;
typedef PART_VECTOR(PartNamedList) PartNamedLists;

// This sums up the ExecuTorch program of a module with compiled partitions.
typedef struct PartProgramSummary {
  const char *failure; // if not null, why there is none
  PART_VECTOR(PartMethodSummary) methods;
  PartNames kernels;           // sorted
  PartNamedLists libraries;    // of ExecuTorch, with the kernels from each
  PartNamedLists sharedStates; // with the methods that have each
  // These estimate the memory once all methods are loaded and have run.
  double loadedBytes, loadedBytesWithCache;
} PartProgramSummary;

typedef enum PartFigure {
  PartFigurePartitions,
  PartFigureHostOps,
  PartFigureHostWork,
  PartFigureCrossing, // this and the rest are bytes
  PartFigurePeak,
  PartFigureBudget,
  PartFigureCount,
} PartFigure;

// A change groups the ops of one kind that moved alike, for one reason.
typedef struct PartChange {
  MlirStringRef op;
  MlirStringRef from, to; // a backend or "host"; null data if added or removed
  MlirStringRef name, oldName, location; // of the first
  MlirStringRef code, message; // why it is or was on the host, or null data
  bool isOnHost;
  size_t count, order;
  PART_VECTOR(PartIndex) nodes; // none if they were removed
} PartChange;

typedef struct PartDiff {
  const char *baseline;
  int64_t before[PartFigureCount], after[PartFigureCount]; // -1 if not known
  PART_VECTOR(PartChange) changes;
  PART_VECTOR(const char *) worse; // each way in which the plan is
} PartDiff;

// These count host ops. All are zero if `optimize` changed the module.
typedef struct PartSavings {
  size_t foldable;    // they work only on constants, or are unused
  size_t wide;        // others that work on int64 values that fit int32
  size_t replaceable; // others that have an equivalent form
} PartSavings;

static inline bool partHasSavings(const PartSavings *savings) {
  return savings->foldable || savings->wide || savings->replaceable;
}

// A report lives in the arena of `torch`. Nodes and partitions are in execution
// order, and the other lists have their most telling items first.
typedef struct PartReport {
  PartTorch *torch;
  MlirOperation module;
  PART_VECTOR(PartReportNode) nodes;
  PART_VECTOR(PartLink) links; // in the order of `to`
  PART_VECTOR(PartPartition) partitions;
  PART_VECTOR(PartBackendSummary) backends;
  PartStringMap backendIndices; // one more than the index
  PartPointerMap nodeIndices;   // likewise, by op
  size_t opCount, hostOpCount;
  double multiplyAccumulates, hostMultiplyAccumulates;
  bool hasDynamicWork; // in which a size counts as one
  PART_VECTOR(PartRefusalGroup) refusals;
  PART_VECTOR(PartHostCost) hostCosts;
  PART_VECTOR(PartOpCount) opCounts;
  PartBlockers blockers, blockerSets;
  PartRewriteLog rewrites;
  PartSavings savings;
  PART_VECTOR(PartProof) proofs;
  const PartProgramSummary *program;  // null unless partitions were compiled
  const PartAccuracyRecord *accuracy; // null unless a pass quantized it
  const PartDiff *diff;               // null without a baseline
} PartReport;

// Returns whether the host is likely to take most of the time.
static inline bool partIsHostSlow(const PartReport *report) {
  return report->partitions.count &&
         report->hostMultiplyAccumulates > report->multiplyAccumulates / 100;
}

// These six steps fill a zeroed report, in this order. The program's tags must
// have been outlined.
void partReportTrace(PartReport *report, const PartProgram *program);
void partReportSummarize(PartReport *report);
void partReportMeasure(PartReport *report, const PartProgram *program);
void partReportFindSavings(PartReport *report);
void partReportFindBlockers(PartReport *report, const PartProgram *program);
void partReportPlanProgram(PartReport *report, MlirOperation module);

// Returns whether this reason is only a consequence of other ops' placement.
static inline bool partIsConsequence(MlirStringRef code) {
  return partIsOneOf(code, "boundary no-compute too-small too-many");
}

// Returns false unless the q or dq `op` has one constant scale.
bool partReadScale(const PartReport *report, MlirOperation op,
                   PartQuantization *out);

// Returns false unless `node` is an input or output that --integer-io changed.
bool partReadBorder(const PartReport *report, const PartReportNode *node,
                    PartQuantization *out);

// Returns the index of a backend, which it adds if it is new.
PartIndex partReportBackend(PartReport *report, MlirStringRef name);

#endif

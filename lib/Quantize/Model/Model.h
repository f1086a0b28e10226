// The quantizer's picture of a float model: its nodes, the tensors between
// them, and the sites at which numbers get rounded. All of it lives in the
// arena of the PartTorch.
#ifndef PART_QUANTIZE_MODEL_MODEL_H
#define PART_QUANTIZE_MODEL_MODEL_H

#include "Eval/Eval.h"
#include "Partition/Skips.h"
#include "Quantize/Model/Request.h"
#include "Support/File.h"

typedef struct PartQuantNode PartQuantNode;
typedef PART_VECTOR(PartQuantNode *) PartQuantNodes;

// A site is a weight, or a group of tensors that share one scale.
typedef struct PartSite {
  PartQuantNodes nodes; // that read or give it; the first is charged with it
  bool isWeight;
  bool isUsed;   // as the nodes' precisions stand
  bool isRaised; // to int16, or to floats
  bool isMuted;  // not rounded, for a trial
  // These are the energy of its rounding error over its own energy, and that
  // of the error which it causes in the outputs over theirs.
  double noise, error;
} PartSite;
typedef PART_VECTOR(PartSite *) PartSites;

enum { PartBins = 2048 };

typedef struct PartHistogram {
  double *bins; // from -reach to reach, without the zeros; null if all are zero
  float reach, least, most;
  float lowestPeak; // of the rows that a softmax reads
  bool hasFractions, hasMasked, hasNonFinite;
} PartHistogram;

typedef struct PartQuantGroup {
  PartSite site;
  struct PartQuantGroup
      *joined; // null for the group that stands for the others
  PartHistogram seen;
  bool mustNotClip, isReturned;
  // A constant's group has the precision of its node's result.
  bool isConstant;
  PartScheme precision;
  double floor; // the least that the range must hold, for the sake of a mask
  double low, high, scale;
  int64_t zeroPoint;
} PartQuantGroup;

// Some rows of the input of linear layers, and how their channels are evened.
typedef struct PartSmoothing {
  float *rows;
  int64_t seen;
  float *shifts, *factors; // null unless x becomes (x - shift) / factor
} PartSmoothing;

// An f32 tensor that a node reads or gives.
typedef struct PartQuantTensor {
  MlirValue value;
  PartQuantGroup *group;
  PartQuantNode *producer; // may be null
  PartQuantNodes readers;
  bool isObserved; // as it is no mere move of others in its group
  bool isRounded;  // by the model's own q and dq, before it or after it
  // A softmax ignores what is far below a row's peak, so a mask may put it
  // there. These tell whether any reader, or every one, leads only to that.
  bool feedsSoftmax, feedsOnlySoftmax;
  float low, high; // the readers cannot tell values beyond these apart
  PartSmoothing smoothing;
  MlirValue written[2]; // while a function is written: as rounded, and evened
} PartQuantTensor;
typedef PART_VECTOR(PartQuantTensor *) PartQuantTensors;

// A weight is read as `rows` output channels of `depth` elements each.
typedef struct PartQuantWeight {
  PartSite site;
  PartConstant floats; // row-major and aligned
  int axis;            // of the output channels, or -1 for one scale
  int64_t rows, depth;
  int64_t groups;    // of a convolution: runs of rows that read other inputs
  int64_t groupSize; // the elements of a row that share a scale
  float *hessians;   // for GPTQ, or null; those that read one tensor share them
  double patchCount; // that they were summed over
  MlirAttribute literal;
  int8_t *steps; // the bytes of `literal`
  float *scales;
} PartQuantWeight;

typedef enum PartQuantKind {
  PartQuantOther,
  PartQuantMove, // it gives only elements of its inputs
  PartQuantSum,
  PartQuantSoftmax,
  PartQuantNorm,
  PartQuantLinear,
  PartQuantConvolution,
  PartQuantTable, // an embedding that is looked up in floats
} PartQuantKind;

struct PartQuantNode {
  MlirOperation op;
  MlirOperation last; // a clamp that is fused after `op`, or else `op`
  PartQuantKind kind;
  bool passesMasks;
  PartQuantTensors inputs, outputs; // a weight and a bias are no inputs
  bool takes[PartSchemeInt4 + 1];   // the backend, in each precision
  PartScheme precision;
  double work;

  // The rest is for a node with a weight.
  PartQuantWeight *weight;
  PartObject *inputSum; // of the samples since its shape last changed
  double inputCount;
  double *means, patchCount; // of what meets each element of a weight's row
  // If these are not null, they take the place of the bias: with what smoothing
  // moves into it, and corrected for the weight's rounding too.
  float *bias, *correctedBias;
};

// A call that is set aside to judge by. It holds its objects.
typedef struct PartHeldCall {
  struct PartQuantMethod *method;
  PartObjects arguments, outputs; // a state is its tensor; items may be null
} PartHeldCall;

typedef struct PartQuantMethod {
  MlirOperation function;
  size_t calls;
  size_t firstOutput; // among those of all methods
} PartQuantMethod;

// The steps of the recipe, each of which is undone if it hurts.
typedef enum PartRecipeStep {
  PartStepClipping,
  PartStepBiasCorrection,
  PartStepBalancing,
  PartStepSmoothing,
  PartStepGptq,
  PartStepCount
} PartRecipeStep;

typedef struct PartQuantizer {
  PartTorch *torch;
  MlirOperation module;
  const PartJob *job;
  const PartQuantizeRequest *request;
  PartSkips *skips, *keptModules;

  PART_VECTOR(PartQuantMethod *) methods;
  size_t outputCount;
  PartQuantNodes nodes; // in the order that they run
  PartQuantTensors tensors;
  PartSites sites; // likewise
  PartPointerMap nodesByOp, tensorsByValue;

  // Trials would take too long, or would judge by one token of each call. So
  // the samples run once, and only for GPTQ.
  bool skipsTrials;
  PartScheme scheme; // of the sites that are not raised
  bool takesStep[PartStepCount];

  PART_VECTOR(PartFile *) scratchFiles;
  PartEval eval;
  size_t sampleCount;
  PART_VECTOR(PartHeldCall) held;
} PartQuantizer;

static inline bool partIsStatic(PartScheme scheme) {
  return scheme == PartSchemeInt8 || scheme == PartSchemeInt16;
}

// Returns zeros that last as long as `q`. For a large model they lie in a file.
static inline char *partQuantRoom(PartQuantizer *q, size_t bytes) {
  PartFile *file = partFileScratch(bytes);
  if (!file)
    return (char *)PART_NEW(&q->torch->arena, double,
                            (bytes / sizeof(double)) + 1);
  PART_PUSH(&q->torch->arena, &q->scratchFiles, file);
  return (char *)partFileContents(file).data;
}

// Returns the group that stands for the tensor's.
PartQuantGroup *partGroupOf(PartQuantTensor *tensor);

// Fills in the nodes, tensors and sites of the methods.
void partReadGraph(PartQuantizer *q);
// Sets the precision of each node and group from the scheme and the raised
// sites.
void partAssignPrecisions(PartQuantizer *q);
bool partAnyNodeTakes(const PartQuantizer *q, PartScheme precision);
// Returns whether raising a site would change anything.
bool partMayRaise(const PartSite *site);

#endif

// A method of an ExecuTorch program is a table of values and a list of steps.
// All of it lives in the arena of the PartTorch that it was built with.
#ifndef PART_PTE_MODEL_METHOD_H
#define PART_PTE_MODEL_METHOD_H

#include "Kernels/Libraries/Kernels.h"
#include "Torch/Semantics/Constants.h"

enum { PartPteAlignment = 16 };

static inline int64_t partAlignUp(int64_t bytes, int64_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

// A state is a buffer of the model that keeps its contents between calls. It
// lies at the same place for all methods.
typedef struct PartState {
  MlirStringRef name;
  PartConstant first; // value
  MlirLocation origin;
  PartOps users; // the functions that read or write it
  bool isLazy;   // it gets its first value in a call, and not when loaded
  int64_t bytes, offset;
} PartState;
typedef PART_VECTOR(PartState *) PartStates;

// `state` may be null.
static inline bool partIsShared(const PartState *state) {
  return state && state->users.count > 1;
}

// A buffer is a range of bytes in an arena. A tensor and its views share one.
typedef struct PartBuffer {
  int64_t bytes; // aligned
  size_t index;  // in the method's list
  MlirLocation origin;
  bool isInput, isOutput;
  bool isCallers;            // it is in no arena, and counts as no bytes
  PartState *state;          // that it holds, or null
  struct PartBuffer *update; // of a state: what it is to hold next

  // Planning fills in the rest. Step `i` runs at time `i + 1`.
  size_t first, last;
  struct PartBuffer *owner; // itself, or the buffer that it overwrites
  int64_t offset;
  bool isInStateArena;
} PartBuffer;
typedef PART_VECTOR(PartBuffer *) PartBuffers;

// These are numbered as in the file.
typedef enum PartPteKind {
  PartPteInvalid,
  PartPteNone,
  PartPteInt,
  PartPteBool,
  PartPteDouble,
  PartPteTensor,
  PartPteString,
  PartPteIntList,
  PartPteDoubleList,
  PartPteBoolList,
  PartPteTensorList,
  PartPteOptionalTensorList,
} PartPteKind;

typedef struct PartPteValue PartPteValue;
typedef PART_VECTOR(PartPteValue *) PartPteValues;
typedef struct PartPteStep PartPteStep;
typedef PART_VECTOR(PartPteStep *) PartPteSteps;

struct PartPteValue {
  PartPteKind kind;
  PartPteStep *producer; // of its contents; null if no step makes them
  uint64_t bits;         // of a number
  MlirStringRef text;    // of a string; a state's name
  PartPteValues items;   // of a list

  PartDtype dtype;
  int rank;
  const int64_t *sizes; // the upper bounds, if `isDynamic`
  int64_t sizeTrace;    // see PartSizeTrace
  bool isDynamic, isChannelsLast;
  PartPteValue *asGiven;        // of an input's copy: the input, channels-last
  PartBuffer *buffer;           // null for a constant
  int64_t offset;               // in the buffer
  const PartConstant *contents; // of a constant; a state's first ones

  int32_t number; // one more than its place in the file
};

// These are numbered as in the file, which has no labels.
typedef enum PartStepKind {
  PartStepKernel = 1,
  PartStepDelegate,
  PartStepMove,
  PartStepJumpIfFalse,
  PartStepLabel,
} PartStepKind;

struct PartPteStep {
  PartStepKind kind;
  const char *kernel;     // such as aten::add.out
  MlirOperation op;       // that it computes, or null if it only serves others
  MlirOperation delegate; // the partition
  PartPteStep *target;    // of a jump, a label; of a loop's label, its jump
  PartPteValues arguments;
  PartPteValues reads, writes; // the same, with lists opened
  PartReuse reuse;
  bool readsOnlySizes;
  bool isPinned; // no step may move past it
  bool isCheck;  // it only serves to make a bad call fail
  bool updatesState;
  bool isIdleInPlace; // a copy that is left out if it is planned onto itself
  size_t time;
};

// Returns whether the file has an instruction for `step`, after planning.
static inline bool partStepRuns(const PartPteStep *step) {
  return step->kind != PartStepLabel &&
         !(step->isIdleInPlace && step->reads.count &&
           step->reads.items[0]->buffer->owner ==
               step->writes.items[0]->buffer->owner);
}

typedef struct PartMethod {
  MlirStringRef name, inputTree, outputTree;
  PartPteValues values, inputs, outputs;
  PartPteSteps steps;
  PartBuffers buffers;
  int64_t extraBytes; // that a delegate may read past the arena's last tensor
  // Planning fills in the rest.
  int64_t arenaBytes;
  int64_t stateArenaBytes; // zero if its states lie in the other arena
  int64_t peakBytes;       // the most that are alive at once...
  size_t peakTime;         // ...and when
} PartMethod;
typedef PART_VECTOR(PartMethod *) PartMethods;

#endif

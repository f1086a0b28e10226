// Decodes the arguments of an op, by their names in its schema. Every consumer
// of ATen reads them here, so all agree on what a call means.
//
// Failure is sticky. A reader that meets what it cannot decode records why and
// gives a harmless value, so its caller needs to check only once.
#ifndef PART_TORCH_OPS_CALL_H
#define PART_TORCH_OPS_CALL_H

#include "Torch/Ops/Sizes.h"
#include "part-c/Backend.h"

// A refusal is ready for use once `arena` is set.
struct PartRefusal {
  PartArena *arena;
  PartReason reason;
  const char *message; // in `arena`; null until something is refused
};

#define PART_CALL_FIELDS                                                       \
  PartTorch *torch;                                                            \
  MlirOperation op;                                                            \
  PartRefusal refusal

typedef struct PartCall {
  PART_CALL_FIELDS;
} PartCall;

// A consumer's context holds its call this way. It then has `torch`, `op` and
// `refusal` as fields of its own, and passes `&context->call` to the readers.
#define PART_CALL                                                              \
  union {                                                                      \
    PartCall call;                                                             \
    struct {                                                                   \
      PART_CALL_FIELDS;                                                        \
    };                                                                         \
  }

// The message of a failure lives in the arena of `torch`.
static inline PartCall partCallOf(PartTorch *torch, MlirOperation op) {
  return (PartCall){torch, op, {.arena = &torch->arena}};
}

// Takes a call, or a context that holds one.
#define PART_FAILED(call) ((call)->refusal.message != NULL)

// Records a failure, unless there is one already.
PART_PRINTF(3)
void partCallFail(PartCall *call, PartReason reason, const char *format, ...);

static inline bool partCallGoesOn(const PartCall *call, bool holds) {
  return holds && !PART_FAILED(call);
}

// Fails the call unless `condition` holds. Returns true if nothing has failed.
#define PART_NEEDS(call, condition, ...)                                       \
  partCallGoesOn(call, (condition) || (partCallFail(call, __VA_ARGS__), false))

// An argument is not given if it is None, or if this overload has none of that
// name. The readers then give null, `otherwise`, false or an empty list.
// Integers must fit in 32 bits, except that partGivenIndex saturates there.
MlirValue partGiven(const PartCall *call, const char *name);
int64_t partGivenIntOr(PartCall *call, const char *name, int64_t otherwise);
int64_t partGivenIndex(PartCall *call, const char *name, int64_t otherwise);
double partGivenNumber(PartCall *call, const char *name, double otherwise);
bool partGivenFlag(PartCall *call, const char *name);
MlirStringRef partGivenString(PartCall *call, const char *name);
// A single integer counts as a list of one.
PartInts partGivenInts(PartCall *call, const char *name);
// Gives `count` integers of at least `least`, from a list of that many or of
// one.
PartInts partGivenIntsFor(PartCall *call, const char *name, int count,
                          int64_t otherwise, int64_t least);
// Fails on None, and gives zero if this overload has no such argument.
int64_t partGivenInt(PartCall *call, const char *name);
// Returns whether the argument is the constant `number`. It never fails.
bool partGivenIs(const PartCall *call, const char *name, double number);

// A set of dimensions has one bit for each.
typedef uint64_t PartDims;

static inline PartDims partDimBit(int dim) {
  return dim >= 0 && dim < PartMaxRank ? (PartDims)1 << dim : 0;
}

// Gives the dimensions from `first` up to, but not including, `end`.
static inline PartDims partDimRange(int first, int end) {
  return (partDimBit(end) - 1) & ~(partDimBit(first) - 1);
}

// Returns `dim` counted from the front. As in PyTorch, a scalar has a dim 0.
int partCheckDim(PartCall *call, int64_t dim, int rank);
int partGivenDim(PartCall *call, const char *name, int rank);
// Reads one dimension or a list. None and an empty list mean all of them,
// except to the few ops for which PyTorch says otherwise.
PartDims partGivenDims(PartCall *call, const char *name, int rank);

// These two serve a caller that has no PartCall. The first returns `otherwise`
// unless the argument is a constant.
bool partArgumentFlag(PartTorch *torch, MlirOperation op, const char *name,
                      bool otherwise);
bool partArgumentDim(PartTorch *torch, MlirOperation op, const char *name,
                     int rank, int *out);

#endif

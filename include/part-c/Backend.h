// Defining a backend: a name, and callbacks that say what it can take.
#ifndef PART_C_BACKEND_H
#define PART_C_BACKEND_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

// The codes of `part.refused` and of the report. New ones come last.
typedef enum PartReason {
  PartReasonUnsupportedOp,
  PartReasonDtype,
  PartReasonRank,
  PartReasonDynamicShape,
  PartReasonArgument,
  PartReasonHardwareLimit,
  PartReasonNotQuantized,
  PartReasonBoundary,
  PartReasonSideEffect,
  PartReasonRegion,
  PartReasonSkipped,
  PartReasonNoCompute,
  PartReasonTooSmall,
  PartReasonTooMany,
  PartReasonMemory,
} PartReason;

// Lent to a callback, and valid until it returns.
typedef struct PartRefusal PartRefusal;

// Records a reason, with a printf message that should give the limit and the
// actual value. Returns false, so a callback can `return partRefuse(...)`.
MLIR_CAPI_EXPORTED __attribute__((format(printf, 3, 4))) bool
partRefuse(PartRefusal *refusal, PartReason reason, const char *format, ...);

// The ops that run as one with some op. Lent to `fuse`, and valid until it
// returns.
typedef struct PartFusion PartFusion;

// Adds `member`, which must read from or feed the op or an earlier member.
MLIR_CAPI_EXPORTED void partFuse(PartFusion *fusion, MlirOperation member);

// Zero it, then set `structSize`, `name` and `accepts`. The rest is optional.
typedef struct PartBackend {
  size_t structSize; // sizeof(PartBackend), which lets the struct grow
  const char *name;  // letters, digits and `_`; functions are named NAME_0...
  void *userData;    // given to each callback

  // Whether the backend can run `op`. It is never asked about constants, lists
  // or terminators, may be asked twice, and must not change the IR.
  bool (*accepts)(MlirOperation op, PartRefusal *refusal, void *userData);
  // Whether the `dq, op, q` bracket around `op` can run as one integer op. If
  // not, `accepts` is asked about each member. Either way the members move
  // together. If null, brackets mean nothing to this backend. It is also asked
  // about each unit that `fuse` declares, with the dq and q ops around it if
  // they close it.
  bool (*acceptsUnit)(MlirOperation op, intptr_t memberCount,
                      const MlirOperation *members, PartRefusal *refusal,
                      void *userData);
  // Whether `value` may be an argument of a partition, for `user` inside it,
  // and whether it may be a result. If null, anything but a list may.
  bool (*mayEnter)(MlirValue value, MlirOperation user, PartRefusal *refusal,
                   void *userData);
  bool (*mayLeave)(MlirValue value, PartRefusal *refusal, void *userData);
  // Whether an accepted op does any work. A partition with no such op goes back
  // to the host. To rearrange a weight never counts. If null, every op does.
  bool (*computes)(MlirOperation op, void *userData);
  // Whether an accepted op needs a function to itself, with constants passed
  // in.
  bool (*standsAlone)(MlirOperation op, void *userData);

  bool takesConstantsAsArguments; // instead of holding them
  bool nestsPartitions;           // takes the calls of earlier partitions

  // Gives `write` the bytes that the backend's delegate loads for `function`, a
  // new partition, in as many pieces as it likes. It must not change the IR. On
  // failure it returns false, and the reason in `refusal` becomes the pass's
  // error. If null, the partitions are left to --compile-partitions.
  bool (*compile)(MlirOperation function, MlirStringCallback write,
                  void *writeData, PartRefusal *refusal, void *userData);
  // The delegate's name in ExecuTorch's runtime. If null, it is `name`.
  const char *delegate;

  // Declares a unit, by calling partFuse for each op that runs as one with
  // `op`. If `acceptsUnit` takes it, or `accepts` takes `op` where that is
  // null, all members are taken and never parted. If not, or if a member is
  // skipped, in another block or in an earlier unit, each op is on its own.
  void (*fuse)(MlirOperation op, PartFusion *fusion, void *userData);
} PartBackend;

// A pass that partitions a module for `backend`, with the options that all
// partition passes share. The struct and its names are copied; its `userData`
// must outlive the pass. Ownership and failure are as for partCreatePass.
MLIR_CAPI_EXPORTED MlirPass partCreateBackendPass(const PartBackend *backend,
                                                  MlirStringRef options,
                                                  MlirStringCallback onError,
                                                  void *userData);

// Registers that pass as NAME-partition, for textual pipelines. Fails if the
// struct is not valid or the name is taken. Not safe across threads.
MLIR_CAPI_EXPORTED MlirLogicalResult
partRegisterBackend(const PartBackend *backend);

// The name that op lists use: "aten.relu.default", also for a `torch.operator`,
// and MLIR's own for other dialects. The context owns the text.
MLIR_CAPI_EXPORTED MlirStringRef partOperationGetName(MlirOperation op);

// The operand that PyTorch's schema calls `name`, such as "weight" or "stride".
// Null if there is none, as for an op of another dialect.
MLIR_CAPI_EXPORTED MlirValue partOperationGetArgument(MlirOperation op,
                                                      MlirStringRef name);

// Reads a constant int or bool, or a list of up to 64 ints, into at most
// `capacity` of `items`. Returns how many there are, or -1 for any other value,
// such as None, a size that is computed, or null.
MLIR_CAPI_EXPORTED intptr_t partValueGetInts(MlirValue value, intptr_t capacity,
                                             int64_t *items);
// Reads a constant int, float or bool. False for any other value, or null.
MLIR_CAPI_EXPORTED bool partValueGetNumber(MlirValue value, double *number);

// The builtin tensor type, with signless signed integers, that stands for a
// `!torch.vtensor`; a builtin tensor type itself; and otherwise null. It is
// null too if the dtype is unknown.
MLIR_CAPI_EXPORTED MlirType partTypeGetTensor(MlirType type);

#ifdef __cplusplus
}
#endif

#endif

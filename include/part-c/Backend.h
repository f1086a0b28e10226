// A backend is defined by a name, and by callbacks that say what it can take.
#ifndef PART_C_BACKEND_H
#define PART_C_BACKEND_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

// These are the codes in `part.refused` and the report. New ones come last.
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

// A refusal is lent to a callback, and is valid until the callback returns.
typedef struct PartRefusal PartRefusal;

// Records a reason, with a printf message that should give the limit and the
// actual value. Returns false, so a callback can `return partRefuse(...)`.
MLIR_CAPI_EXPORTED __attribute__((format(printf, 3, 4))) bool
partRefuse(PartRefusal *refusal, PartReason reason, const char *format, ...);

// Collects the ops that run as one with a given op. It is lent to `fuse`, and
// is valid until `fuse` returns.
typedef struct PartFusion PartFusion;

// Adds `member`, which must read from or feed the op or an earlier member.
MLIR_CAPI_EXPORTED void partFuse(PartFusion *fusion, MlirOperation member);

// Zero the struct, then set `structSize`, `name` and `accepts`. The other
// fields are optional.
typedef struct PartBackend {
  size_t structSize; // sizeof(PartBackend), which lets the struct grow
  const char *name;  // letters, digits and `_`; functions are named NAME_0...
  void *userData;    // given to each callback

  // Returns whether the backend can run `op`. It is never asked about
  // constants, lists or terminators, may be asked twice, and must not change
  // the IR.
  bool (*accepts)(MlirOperation op, PartRefusal *refusal, void *userData);
  // Returns whether `op` and the dequantize (dq) and quantize (q) ops around it
  // can run as one integer op. If not, `accepts` is asked about each member.
  // Either way the members move together. It is also asked about each unit that
  // `fuse` declares, with any dq and q ops that enclose that unit. If it is
  // null, such `dq, op, q` brackets mean nothing to this backend.
  bool (*acceptsUnit)(MlirOperation op, intptr_t memberCount,
                      const MlirOperation *members, PartRefusal *refusal,
                      void *userData);
  // These return whether `value` may be a partition's argument, for `user`
  // inside it, and whether it may be a result. If one is null, it allows any
  // value but a list.
  bool (*mayEnter)(MlirValue value, MlirOperation user, PartRefusal *refusal,
                   void *userData);
  bool (*mayLeave)(MlirValue value, PartRefusal *refusal, void *userData);
  // Returns whether an accepted op does any work. A partition with no such op
  // goes back to the host. Rearranging a weight never counts as work. If this
  // is null, every op counts.
  bool (*computes)(MlirOperation op, void *userData);
  // Returns whether an accepted op needs a function to itself, with its
  // constants passed in.
  bool (*standsAlone)(MlirOperation op, void *userData);

  bool takesConstantsAsArguments; // instead of holding them
  bool nestsPartitions;           // takes the calls of earlier partitions

  // Gives `write` the bytes that the backend's delegate loads for `function`, a
  // new partition, in as many pieces as it likes. It must not change the IR. On
  // failure it returns false, and the reason in `refusal` becomes the pass's
  // error. If null, the partitions are left to --compile-partitions.
  bool (*compile)(MlirOperation function, MlirStringCallback write,
                  void *writeData, PartRefusal *refusal, void *userData);
  // Names the delegate in ExecuTorch's runtime. If null, `name` is used.
  const char *delegate;

  // Declares a unit, by calling partFuse for each op that runs as one with
  // `op`. If `acceptsUnit` takes the unit (or is null, and `accepts` takes
  // `op`), all members are taken and stay together. If not, or if a member is
  // skipped, in another block or in an earlier unit, each op is on its own.
  void (*fuse)(MlirOperation op, PartFusion *fusion, void *userData);
} PartBackend;

// Creates a pass that partitions a module for `backend`, with the options that
// all partition passes share. The struct and its names are copied; `userData`
// in it must outlive the pass. Ownership and failure are as for partCreatePass.
MLIR_CAPI_EXPORTED MlirPass partCreateBackendPass(const PartBackend *backend,
                                                  MlirStringRef options,
                                                  MlirStringCallback onError,
                                                  void *userData);

// Registers that pass as NAME-partition, for textual pipelines. Fails if the
// struct is not valid or the name is taken. It is not thread-safe.
MLIR_CAPI_EXPORTED MlirLogicalResult
partRegisterBackend(const PartBackend *backend);

// Returns the name that op lists use, such as "aten.relu.default" (also for a
// `torch.operator`), or MLIR's own for other dialects. The context owns it.
MLIR_CAPI_EXPORTED MlirStringRef partOperationGetName(MlirOperation op);

// Returns the operand that PyTorch's schema calls `name`, such as "weight" or
// "stride", or null if there is none, as for an op of another dialect.
MLIR_CAPI_EXPORTED MlirValue partOperationGetArgument(MlirOperation op,
                                                      MlirStringRef name);

// Reads a constant int or bool, or a list of up to 64 ints, into at most
// `capacity` of `items`. Returns how many there are, or -1 for any other value,
// such as None, a size that is computed, or null.
MLIR_CAPI_EXPORTED intptr_t partValueGetInts(MlirValue value, intptr_t capacity,
                                             int64_t *items);
// Reads a constant int, float or bool. Fails on null or any other value.
MLIR_CAPI_EXPORTED bool partValueGetNumber(MlirValue value, double *number);

// Returns the builtin tensor type for a `!torch.vtensor`, with signed integers
// made signless. A builtin tensor type is returned as it is. Any other type, or
// an unknown dtype, gives null.
MLIR_CAPI_EXPORTED MlirType partTypeGetTensor(MlirType type);

#ifdef __cplusplus
}
#endif

#endif

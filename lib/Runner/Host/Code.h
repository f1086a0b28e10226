// Writes a function of loops over buffers, for an op that TOSA cannot express.
// The function is MLIR text, which upstream's parser then reads.
#ifndef PART_RUNNER_HOST_CODE_H
#define PART_RUNNER_HOST_CODE_H

#include "Torch/Ops/Indexing.h"

// A value in the code. Indices are int64.
typedef struct PartScalar {
  const char *name;
  PartDtype dtype;
} PartScalar;

// An operand, which is only read, or a buffer.
typedef struct PartStorage {
  const char *name, *type;
  PartDtype dtype;
  PartInts shape;
  bool isBuffer;
} PartStorage;

// Empty tensors are neither passed to the function nor returned from it.
static inline bool partIsEmpty(const PartStorage *storage) {
  for (int i = 0; i < storage->shape.count; ++i)
    if (!storage->shape.items[i])
      return true;
  return false;
}

typedef struct PartPlace {
  PartScalar at[PartMaxRank];
} PartPlace;

// Ready for use once `torch`, `op` and the texts' arenas are set.
typedef struct PartCode {
  PartTorch *torch;
  MlirOperation op;
  PartText buffers, body;
  PartValues inputs;
  PART_VECTOR(PartStorage) results;
  PART_VECTOR(int) openBraces; // for each scope that partCodeEnd closes
  size_t names;
  // Set if an operand is not a static tensor, or is used with the wrong rank.
  bool isBroken;
} PartCode;

// The operand that the schema calls `name`.
MlirValue partCodeArgument(const PartCode *code, const char *name);
PartStorage partCodeInput(PartCode *code, MlirValue tensor);
// The buffer of the op's next result. Its elements start undefined.
PartStorage partCodeResult(PartCode *code);
PartStorage partCodeBuffer(PartCode *code, PartDtype dtype, PartInts shape);
// A buffer of rank zero, whose place is null.
PartStorage partCodeVariable(PartCode *code, PartScalar initial);

PartScalar partCodeLoad(PartCode *code, const PartStorage *from,
                        const PartPlace *place);
// Loads at a place in `shape`, to which `from` broadcasts.
PartScalar partCodeLoadBroadcast(PartCode *code, const PartStorage *from,
                                 const PartInts *shape, const PartPlace *place);
// Converts `value` to the buffer's dtype.
void partCodeStore(PartCode *code, const PartStorage *to,
                   const PartPlace *place, PartScalar value);
void partCodeCopy(PartCode *code, const PartStorage *to,
                  const PartStorage *from);

// Each of these opens a scope that partCodeEnd closes.
PartScalar partCodeFor(PartCode *code, PartScalar first, PartScalar end);
PartPlace partCodeForEach(PartCode *code, const PartInts *shape);
void partCodeIf(PartCode *code, PartScalar condition);
void partCodeEnd(PartCode *code);

PartScalar partCodeInt(PartCode *code, int64_t value);
PartScalar partCodeNumber(PartCode *code, PartDtype dtype, double value);
PartScalar partCodeConvert(PartCode *code, PartScalar value, PartDtype dtype);
// `b` is converted to the dtype of `a`. The operators are C's, and `min` and
// `max`, which pass a NaN on.
PartScalar partCodeApply(PartCode *code, PartScalar a, const char *operator,
                         PartScalar b);
PartScalar partCodeApplyInt(PartCode *code, PartScalar a, const char *operator,
                            int64_t b);
// `a * factor + b`
PartScalar partCodeAffine(PartCode *code, PartScalar a, int64_t factor,
                          PartScalar b);
// An op of the math dialect. `b` is null for a unary one.
PartScalar partCodeMath(PartCode *code, const char *name, PartScalar a,
                        const PartScalar *b);
PartScalar partCodeSelect(PartCode *code, PartScalar condition, PartScalar a,
                          PartScalar b);
PartScalar partCodeIsNaN(PartCode *code, PartScalar value);
// Ends the run with `message` unless `condition` holds.
void partCodeAssert(PartCode *code, PartScalar condition, const char *message);
// Checks an index into `size`, after counting a negative one from the end if it
// `wraps`.
PartScalar partCodeIndex(PartCode *code, PartScalar index, int64_t size,
                         bool wraps);

// The dtype in which PyTorch computes on elements of `dtype`.
static inline PartDtype partWorkingDtype(PartDtype dtype) {
  return partIsFloat(dtype) && dtype != PartFloat64 ? PartFloat32 : dtype;
}

// A detached private function, which the caller owns, of the builtin twins of
// `code->inputs`. Null if the code is broken.
MlirOperation partCodeFinish(PartCode *code, const char *name);

#endif

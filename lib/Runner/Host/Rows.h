// The ops that the host runs as loops.
#ifndef PART_RUNNER_HOST_ROWS_H
#define PART_RUNNER_HOST_ROWS_H

#include "Runner/Host/Code.h"

typedef struct PartHostRow {
  const char *ops; // keys, separated by spaces; null ends a table
  // Fills each result of `code->op`. False if the op is not as it expects.
  bool (*write)(PartCode *code, const char *detail);
  const char *detail;
} PartHostRow;

extern const PartHostRow partHostGatherRows[], partHostScatterRows[],
    partHostOrderRows[], partHostWindowRows[], partHostPointwiseRows[];

// Shorthands for rows.

static inline PartStorage partCodeNamed(PartCode *code, const char *name) {
  return partCodeInput(code, partCodeArgument(code, name));
}

static inline bool partCodeFlag(const PartCode *code, const char *name) {
  return partArgumentFlag(code->torch, code->op, name, false);
}

static inline bool partCodeDim(const PartCode *code, const PartStorage *of,
                               int *out) {
  return partArgumentDim(code->torch, code->op, "dim", of->shape.count, out);
}

// Rank zero counts as one element along dimension 0.
static inline int64_t partSizeAlong(const PartStorage *storage, int dim) {
  return dim < storage->shape.count ? storage->shape.items[dim] : 1;
}

// The element of `value`, a number or a tensor that broadcasts to `shape`.
PartScalar partCodeOperand(PartCode *code, MlirValue value,
                           const PartInts *shape, const PartPlace *place);
// The place of element `offset`, which is counted in row-major order and
// checked.
PartPlace partCodeUnravel(PartCode *code, const PartStorage *self,
                          PartScalar offset);
// Where `place`, in a selection, is in the tensor `self` that is indexed.
PartPlace partCodeIndexed(PartCode *code, const PartIndexing *indexing,
                          const PartStorage *self, const PartPlace *place);

#endif

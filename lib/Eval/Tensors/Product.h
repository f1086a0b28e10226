// The matrix product that convolutions and products of all kinds come down to.
#ifndef PART_EVAL_TENSORS_PRODUCT_H
#define PART_EVAL_TENSORS_PRODUCT_H

#include "Bridge/Tasks.h"
#include "Eval/Tensors/View.h"

// This adds left[row, k] * right[depths[k] + places[column]], summed over k, to
// out[row, column]. Steps and offsets count elements of the work dtype.
typedef struct PartMatrixProduct {
  PartDtype work;
  int64_t rows, depth, columns;
  const char *left; // is read where it lies, so it should be the weight
  int64_t leftRowStep, leftStep;
  const char *right;
  const int64_t *depths, *places;
  char *out;
  int64_t outRowStep, outStep;
} PartMatrixProduct;

// Only an op with many multiply-accumulates repays waking the threads. This
// gives what partTasksAdd must be told about each of its tasks.
static inline size_t partTaskSize(double steps) {
  return steps > 3e7 ? SIZE_MAX : 0;
}

// Starts the product on the context's threads. What it reads must live until
// `tasks` are waited for. The result does not depend on the number of threads.
// The op has `count` such products in all.
void partEvalMultiply(PartEvalCall *c, PartTasks *tasks,
                      const PartMatrixProduct *product, int64_t count);

// Gives the offset of each element of a tensor, in row-major order.
const int64_t *partEvalOffsets(PartEvalCall *c, const PartInts *shape,
                               const PartInts *strides);

#endif

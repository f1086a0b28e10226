// Reduces dimensions to sizes of one. The delegate does that only by pooling,
// and by a product with a constant.
#ifndef PART_XNNPACK_ROWS_MEANS_H
#define PART_XNNPACK_ROWS_MEANS_H

#include "Xnnpack/Rows/Rows.h"

// A kernel adds one by one in f32, so its error grows with the count. More
// elements than this are added in stages. A norm is spared those nodes for
// longer, since it takes only the root of its mean.
enum { PartXnnLongSum = 256, PartXnnLongNorm = 1024 };

// Returns `order` with `dim` moved to its end.
PartInts partXnnWithLast(PartInts order, int dim);

// Pools `dims` in one node, whose `kind` is a global average or a max pool.
PartXnnTensor *partXnnReduce(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *self, PartDims dims,
                             PartXnnOutput output);

// Returns whether `value` is the mean of a tensor times itself.
bool partXnnIsMeanSquare(PartXnn *x, MlirValue value);

// These take f32, and stay accurate however many elements they add. The mean
// may be off in its last bit.
PartXnnTensor *partXnnMean(PartXnn *x, const PartXnnTensor *self, PartDims dims,
                           int64_t most);
// Gives the sum, or with `divides` the mean, exactly if the elements are whole
// numbers. It refuses a dynamic size.
PartXnnTensor *partXnnExactSum(PartXnn *x, const PartXnnTensor *self,
                               PartDims dims, bool divides);

#endif

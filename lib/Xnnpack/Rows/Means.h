// Reduces dimensions to sizes of one. The delegate does that only by pooling,
// and by a product with a constant.
#ifndef PART_XNNPACK_ROWS_MEANS_H
#define PART_XNNPACK_ROWS_MEANS_H

#include "Xnnpack/Rows/Rows.h"

// Returns `order` with `dim` moved to its end.
PartInts partXnnWithLast(PartInts order, int dim);

// Pools `dims` in one node, whose `kind` is a global average or a max pool.
PartXnnTensor *partXnnReduce(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *self, PartDims dims,
                             PartXnnOutput output);

// These take f32, and stay accurate however many elements they add. The mean
// may be off in its last bit.
PartXnnTensor *partXnnMean(PartXnn *x, const PartXnnTensor *self,
                           PartDims dims);
// Gives the sum, or with `divides` the mean, exactly if the elements are whole
// numbers. It refuses a dynamic size.
PartXnnTensor *partXnnExactSum(PartXnn *x, const PartXnnTensor *self,
                               PartDims dims, bool divides);

// Lowers the mean at hand together with the sum that reads it, and returns
// true, if they are those of an RMS norm with long rows.
bool partXnnFuseMeanAndEpsilon(PartXnn *x, const PartXnnTensor *self,
                               PartDims dims);

#endif

// Rounds weights, with what the samples have shown of their layers' inputs.
#ifndef PART_QUANTIZE_NUMBERS_WEIGHTS_H
#define PART_QUANTIZE_NUMBERS_WEIGHTS_H

#include "Quantize/Model/Model.h"

// These take a value `x` of the input of `node`, a layer.

// Adds to the layer's mean input. Call partFinishMeans after the last sample.
void partObserveMean(PartEvalCall *c, PartQuantNode *node, PartView x);
void partFinishMeans(PartEvalCall *c, PartQuantNode *node);
// Adds to the Hessians of the layer's weight. Any means must be finished.
void partObserveHessian(PartQuantizer *q, PartEvalCall *c, PartQuantNode *node,
                        PartView x);

// GPTQ treats a row as blocks of this many elements, and a shorter last one.
int64_t partBlockSize(const PartQuantWeight *weight);
// Gives the offset of the Hessian of the block that starts at `first`, for a
// group of rows. Its rows are partBlockSize long.
int64_t partHessianAt(const PartQuantWeight *weight, int64_t group,
                      int64_t first);
MlirStringRef partHessianBytes(const PartQuantWeight *weight);

// Smoothing

// Keeps some rows of `x`, a value of `tensor`, if that may be smoothed.
void partObserveRows(PartEvalCall *c, PartQuantTensor *tensor, PartView x);
// Sets the smoothing of each tensor for the layers' precisions. Returns whether
// any tensor gets one.
bool partChooseSmoothing(PartQuantizer *q);
// Returns null unless the input of `node` is smoothed as things stand.
const PartSmoothing *partSmoothingOf(const PartQuantizer *q,
                                     const PartQuantNode *node);

// Rounding

// Gives the elements of a kernel that are balanced together, or else zero.
int64_t partTapsOf(const PartQuantWeight *weight);
// Rounds each weight that is used, by the steps that are taken, and sets the
// biases of its layers. The ranges must be chosen by then.
void partRoundWeights(PartQuantizer *q);

#endif

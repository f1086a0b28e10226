// Watches the values of tensors, and chooses their scales.
#ifndef PART_QUANTIZE_NUMBERS_RANGES_H
#define PART_QUANTIZE_NUMBERS_RANGES_H

#include "Quantize/Model/Model.h"

// Adds the elements of `x`, a value of `tensor`, to what its group has seen.
void partObserveRange(PartEvalCall *c, PartQuantTensor *tensor, PartView x);

// Chooses the range that each group would have in int8, and sets its `noise`.
void partChooseRanges(PartQuantizer *q);
// Sets the scale and zero point of each group for its precision. The weights
// must be rounded by then.
void partChooseScales(PartQuantizer *q);

#endif

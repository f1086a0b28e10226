// Lowers activations whose scales are chosen at run time: a chooser, q and dq.
//
// XNNPACK has one way to do that. The layer that reads the tensor takes each
// row, or each image, to 8 bits over its own range. That stands in for any
// scheme that is no finer and clips nothing.
#ifndef PART_XNNPACK_ROWS_RUN_TIME_SCALES_H
#define PART_XNNPACK_ROWS_RUN_TIME_SCALES_H

#include "Xnnpack/Rows/Rows.h"

#define PART_XNN_CHOOSERS                                                      \
  "quantized_decomposed.choose_qparams.tensor "                                \
  "torchao.choose_qparams_affine.default "                                     \
  "quantized_decomposed.choose_qparams_per_token_asymmetric.default"

// These tell whether `value` is such a scale or zero point, or `op` takes one.
bool partXnnIsChosenScale(PartTorch *torch, MlirValue value);
bool partXnnUsesChosenScale(PartTorch *torch, MlirOperation op);
// Returns whether `value` exists only within the layer that reads it.
bool partXnnIsQuantizedByLayer(PartTorch *torch, MlirValue value);

// These lower the chooser, the q and the dq.
PartXnnTensor *partXnnChooseScale(PartXnn *x);
PartXnnTensor *partXnnQuantizeAtRunTime(PartXnn *x);
PartXnnTensor *partXnnDequantizeAtRunTime(PartXnn *x);

#endif

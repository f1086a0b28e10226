// Prepares the operands of a fully connected layer or a convolution, in the
// narrowest types that XNNPACK has a kernel for.
#ifndef PART_XNNPACK_ROWS_FILTERS_H
#define PART_XNNPACK_ROWS_FILTERS_H

#include "Xnnpack/Rows/Rows.h"

typedef struct PartXnnLayer {
  PartXnnKind kind;
  PartXnnTensor *input;
  // Both are constants. The filter is laid out as the node wants it, and the
  // bias may be null.
  PartXnnTensor *filter, *bias;
  int channelAxis; // of the filter: that of the output's channels
  MlirValue result;
  bool mayFuse;
} PartXnnLayer;

typedef struct PartXnnLayerValues {
  PartXnnTensor *input;
  int dynamicDims; // if not zero, the input is to be quantized at run time
  PartXnnValue *filter, *bias;
  PartXnnTensor *lateBias; // if not null, it is to be added after the node
  PartXnnTail tail;
} PartXnnLayerValues;

PartXnnLayerValues partXnnPrepareLayer(PartXnn *x, const PartXnnLayer *layer);
// Returns the node's input, given the value that holds `values->input`.
PartXnnValue *partXnnLayerInput(PartXnn *x, const PartXnnLayerValues *values,
                                PartXnnValue *input);
// Returns `node` with these three values as its last fields. The node packs the
// filter and the bias. The bias may be null.
PartXnnNode partXnnLayerNode(PartXnnNode node, PartXnnValue *input,
                             PartXnnValue *filter, PartXnnValue *bias);

#endif

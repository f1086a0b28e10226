// The operands of a fully connected layer or a convolution, in the narrowest
// types that XNNPACK has a kernel for.
#ifndef PART_XNNPACK_ROWS_FILTERS_H
#define PART_XNNPACK_ROWS_FILTERS_H

#include "Xnnpack/Rows/Rows.h"

typedef struct PartXnnLayer {
  PartXnnKind kind;
  PartXnnTensor *input;
  // Constants. The filter is laid out as the node wants it, and the bias may be
  // null.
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
// The node's input, from the value of `values->input`.
PartXnnValue *partXnnLayerInput(PartXnn *x, const PartXnnLayerValues *values,
                                PartXnnValue *input);
// `node` with these as its last fields. It packs the filter and the bias, which
// may be null.
PartXnnNode partXnnLayerNode(PartXnnNode node, PartXnnValue *input,
                             PartXnnValue *filter, PartXnnValue *bias);

#endif

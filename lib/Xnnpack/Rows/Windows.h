// Describes the windows of convolutions and pools, over images whose channels
// are last.
#ifndef PART_XNNPACK_ROWS_WINDOWS_H
#define PART_XNNPACK_ROWS_WINDOWS_H

#include "Torch/Ops/Windows.h"
#include "Xnnpack/Rows/Rows.h"

#define PART_XNN_CHANNELS_LAST PART_INTS(0, 2, 3, 1)

enum { Height, Width };

typedef struct PartXnnWindow {
  int64_t kernel[2], stride[2], dilation[2], before[2], after[2];
  int64_t extra[2]; // at the end of a transposed convolution's result
} PartXnnWindow;

// Refuses all but a batch of images. One of sequences gets a height of one.
PartXnnTensor *partXnnImages(PartXnn *x, PartXnnTensor *tensor,
                             bool takesSequences);
// A window over a sequence gets a height of one.
PartXnnWindow partXnnWindowOf(const PartWindow *given);
// Returns a node with the first fields, which all windows share.
PartXnnNode partXnnWindowNode(PartXnnKind kind, const PartXnnWindow *w);
void partXnnAppendFields(PartXnnNode *node, PartXnnNode more);

#endif

// Tells the quantizer what kind of op it has, and builds the ops that it adds.
#ifndef PART_QUANTIZE_MODEL_OPS_H
#define PART_QUANTIZE_MODEL_OPS_H

#include "Quantize/Model/Model.h"
#include "Torch/Dialect/Builder.h"

typedef struct PartQuantRow {
  const char *ops;
  PartQuantKind kind;
  bool passesMasks; // what is very low in an input is so in the result
  float low, high;  // unless both are zero, it ignores its input beyond these
} PartQuantRow;

// An op that no row names gets a zeroed one. A layer whose weight or bias is no
// f32 literal counts as such an op.
const PartQuantRow *partQuantRow(PartTorch *torch, MlirOperation op);

bool partIsF32(PartTorch *torch, MlirValue value);
// Returns whether the op may change: no option keeps it, and nothing has
// quantized it or taken it already.
bool partMayQuantize(PartQuantizer *q, MlirOperation op);
// Gives the tensors that `op` makes, with those of a list that is unpacked.
PartValues partTensorResults(PartTorch *torch, MlirOperation op);

// These build a q with its dq, and a dq alone. `precision` is a static one.
MlirValue partBuildRounding(PartBuilder *builder, MlirValue floats,
                            PartScheme precision, double scale,
                            int64_t zeroPoint);
MlirValue partBuildDequantize(PartBuilder *builder, MlirValue steps,
                              double scale, int64_t zeroPoint);
// Builds a literal that has the shape of `like`, from a dense or resource
// attribute.
MlirValue partBuildSteps(PartBuilder *builder, MlirValue like, PartDtype dtype,
                         MlirAttribute elements);

// Gives the readers of `value`, an op's result, what `change` builds from it.
// That is built straight after the op.
void partInsertAfter(PartTorch *torch, MlirValue value,
                     MlirValue (*change)(PartBuilder *builder, MlirValue value,
                                         void *userData),
                     void *userData);
// Replaces `op` by the copy that partBuildMapped makes, and returns that.
MlirOperation partReplaceMapped(PartBuilder *builder, MlirOperation op,
                                MlirValue (*map)(MlirValue value,
                                                 void *userData),
                                void *userData);

#endif

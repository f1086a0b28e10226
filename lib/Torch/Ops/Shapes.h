// Declares the shape rules that the op table names. See partInferShape.
#ifndef PART_TORCH_OPS_SHAPES_H
#define PART_TORCH_OPS_SHAPES_H

#include "Torch/Ops/Call.h"

// A rule finds `shape` set to that of the first operand, and changes it to that
// of result `index`. It fails by returning false, or through the call.
typedef struct PartShapeQuery {
  PART_CALL;
  int64_t index;
  PartInts shape;
} PartShapeQuery;
typedef bool PartShapeRule(PartShapeQuery *query);

PartShapeRule partShapeAlongDim, partShapeArange, partShapeAsReal,
    partShapeAttention, partShapeBatchNorm, partShapeBroadcast, partShapeCat,
    partShapeConvolution, partShapeCrossDistances, partShapeDiagonal,
    partShapeEmbedding, partShapeExpandOrRepeat, partShapeFlatten,
    partShapeFourier, partShapeFromSize, partShapeGather, partShapeGroupNorm,
    partShapeIndexed, partShapeLayerNorm, partShapeLikeSecond, partShapeMatmul,
    partShapePad, partShapePairDistances, partShapePerToken, partShapePermute,
    partShapePool, partShapeReduce, partShapeRepeats, partShapeResize,
    partShapeSame, partShapeSampled, partShapeScalar, partShapeUnsqueeze,
    partShapeView;

#endif

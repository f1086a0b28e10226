// The mean of a long row and the epsilon after it, as in an RMS norm. A decoder
// spends about as long on each small node as on its arithmetic, so this takes
// the fewest: two products, the last of which adds the epsilon as its bias.
#include "Xnnpack/Rows/Filters.h"
#include "Xnnpack/Rows/Means.h"

enum { Run = 64, MostRuns = 256, FewestRuns = 5 };

static PartXnnTensor *meanOfRows(PartXnn *x, const PartXnnTensor *self,
                                 const PartXnnTensor *bias) {
  PartInts shape = self->shape, plain = partXnnPlainOrder(shape.count);
  int64_t size = shape.items[shape.count - 1];
  PartXnnValue *input = partXnnValueIn(x, self, plain);
  PartXnnValue *filter = partXnnPackedFloats(
      x, partXnnFilled(x, PartFloat32, PART_INTS(1, size), 1 / (double)size),
      PartFloat32);
  shape.items[shape.count - 1] = 1;
  return partXnnEmit(
      x,
      partXnnLayerNode((PartXnnNode){.kind = PartXnnFullyConnected}, input,
                       filter, partXnnPackedFloats(x, bias, PartFloat32)),
      (PartXnnOutput){.dtype = PartFloat32}, shape, plain);
}

bool partXnnFuseMeanAndEpsilon(PartXnn *x, const PartXnnTensor *self,
                               PartDims dims) {
  PartInts shape = self->shape, plain = partXnnPlainOrder(shape.count);
  int last = shape.count - 1;
  int64_t runs = shape.items[last] / Run;
  MlirOperation sum = partXnnSoleUser(x, partResult(x->op, 0));
  double epsilon = 0, alpha = 0;
  if (!partOpIsOneOf(x->torch, sum, "aten.add.Scalar") ||
      !partConstantNumber(partOperand(sum, 1), &epsilon) ||
      !partConstantNumber(partOperand(sum, 2), &alpha) ||
      partXnnResultDtype(x) != PartFloat32 ||
      partXnnResultShape(x).count != shape.count || dims != partDimBit(last) ||
      !partSameShape(&self->order, &plain) || shape.items[last] % Run ||
      runs < FewestRuns || runs > MostRuns || shape.count == PartXnnMaxRank ||
      partXnnDynamicCount(&shape) > 1)
    return false;
  shape.items[last] = runs;
  PartXnnTensor *means = meanOfRows(
      x,
      partXnnReshape(x, self,
                     partSplice(shape, last + 1, last + 1, PART_INTS(Run))),
      NULL);
  partXnnDefine(
      x, partResult(sum, 0),
      meanOfRows(x, partXnnReshape(x, means, shape),
                 partXnnFilled(x, PartFloat32, PART_INTS(1), alpha * epsilon)));
  return true;
}

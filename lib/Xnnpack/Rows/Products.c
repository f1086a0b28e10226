// Matrix products. One with a constant is packed once, when the program loads.
#include "Xnnpack/Rows/Filters.h"

enum { TransposesSecond = 1 };

static PartXnnTensor *transposed(PartXnn *x, const PartXnnTensor *matrix) {
  int rank = matrix->shape.count;
  return partXnnPermute(x, matrix, partSwapOrder(rank, rank - 2, rank - 1));
}

// Only the last dimension matters to the node, so the others stay as they are.
static PartXnnTensor *fullyConnected(PartXnn *x, const PartXnnLayer *layer) {
  PartXnnLayerValues values = partXnnPrepareLayer(x, layer);
  const PartXnnTensor *self = values.input;
  int last = self->shape.count - 1, place = partXnnPlaceOf(&self->order, last);
  PartInts order =
      partSplice(partSplice(self->order, place, place + 1, (PartInts){0}), last,
                 last, PART_INTS(last));
  PartXnnValue *input = self->value;
  if (!input || place != last || !input->dims.count ||
      input->dims.items[input->dims.count - 1] != self->shape.items[last])
    input = partXnnValueIn(x, self, order);
  PartInts shape = self->shape, dims = input->dims;
  if (PART_FAILED(x))
    return NULL;
  shape.items[last] = dims.items[dims.count - 1] =
      layer->filter->shape.items[0];
  input = partXnnLayerInput(x, &values, input);
  PartXnnTensor *result =
      partXnnEmit(x,
                  partXnnLayerNode((PartXnnNode){.kind = PartXnnFullyConnected},
                                   input, values.filter, values.bias),
                  values.tail.output, shape, order);
  result->value->dims = dims;
  if (values.lateBias)
    result = partXnnBinary(x, PartXnnAdd, result, values.lateBias);
  return layer->mayFuse ? partXnnFinish(x, &values.tail, result) : result;
}

// The second may be held transposed, as the keys of attention are.
static PartXnnTensor *batchProduct(PartXnn *x, PartXnnTensor *a,
                                   PartXnnTensor *b) {
  enum { LeastRank = 3 };
  PartDtype dtype = partXnnSumDtype(x, partXnnResultDtype(x));
  PartInts shape = partXnnResultShape(x);
  int rank = shape.count < LeastRank ? LeastRank : shape.count;
  a = partXnnWithRank(x, partXnnAsFloat(x, a, dtype), rank);
  b = partXnnWithRank(x, partXnnAsFloat(x, b, dtype), rank);
  if (!PART_XNN_NEEDS(x, a->shape.count == rank && b->shape.count == rank,
                      PartReasonRank,
                      "its result has a lower rank than an operand"))
    return a;
  bool isTransposed = b->value && partXnnPlaceOf(&b->order, rank - 2) >
                                      partXnnPlaceOf(&b->order, rank - 1);
  PartInts plain = partXnnPlainOrder(rank);
  PartXnnValue *first = partXnnValueIn(x, a, plain);
  PartXnnValue *second =
      b->value ? partXnnValueIn(x, isTransposed ? transposed(x, b) : b, plain)
               : partXnnPackedFloats(x, b, dtype);
  PartXnnNode node = PART_XNN_NODE(PartXnnBatchMatMul, PART_XNN_ID(first),
                                   PART_XNN_ID(second));
  node.input = first;
  node.filter = b->value ? NULL : second;
  node.flags = isTransposed ? TransposesSecond : 0;
  PartXnnTensor *product = partXnnEmit(
      x, node, (PartXnnOutput){.dtype = dtype},
      partSplice(shape, 0, 0, partShapeAlong(rank - shape.count, 0, 1)), plain);
  return rank == shape.count ? product : partXnnReshape(x, product, shape);
}

// This node packs `filter` in each run, and takes all of the other operand as
// the rows of one product. A batch product would make one for each matrix.
static PartXnnTensor *byVaryingMatrix(PartXnn *x, PartXnnTensor *a,
                                      PartXnnTensor *filter) {
  a = partXnnAsFloat(x, a, PartFloat32);
  filter = partXnnAsFloat(x, filter, PartFloat32);
  bool isTransposed = filter->order.items[0];
  PartInts plain = partXnnPlainOrder(a->shape.count);
  PartXnnValue *input = partXnnValueIn(x, a, plain),
               *matrix = partXnnValueIn(x, filter, filter->order);
  PartXnnNode node = PART_XNN_NODE(PartXnnFullyConnected, PART_XNN_ID(input),
                                   PART_XNN_ID(matrix), PART_XNN_ID(NULL));
  node.flags = isTransposed ? TransposesSecond : 0;
  return partXnnEmit(x, node, (PartXnnOutput){.dtype = PartFloat32},
                     partXnnResultShape(x), plain);
}

enum { IsLinear = 1, AddsFirst = 2 };

static PartXnnTensor *product(PartXnn *x) {
  int form = x->detail;
  PartXnnTensor *a = partXnnOperand(x, form == AddsFirst),
                *b = partXnnOperand(x, 1 + (form == AddsFirst));
  PartXnnTensor *bias =
      form == AddsFirst ? partXnnOperand(x, 0) : partXnnOptional(x, "bias");
  double alpha = partGivenNumber(&x->call, "alpha", 1),
         beta = partGivenNumber(&x->call, "beta", 1);
  bool isPacked = !b->value && b->shape.count == 2;
  if (!PART_XNN_NEEDS(
          x, a->shape.count > !isPacked && b->shape.count > 1, PartReasonRank,
          "XNNPACK multiplies only matrices, or a vector by a constant one"))
    return a;
  PartXnnTensor *filter = form == IsLinear ? b : transposed(x, b);
  int64_t inner = a->shape.items[a->shape.count - 1];
  PART_XNN_NEEDS(x, inner == filter->shape.items[filter->shape.count - 1],
                 inner == PartDynamic ? PartReasonDynamicShape
                                      : PartReasonArgument,
                 "its operands are not known to fit");
  bias = beta == 0 ? NULL : bias;
  bool fusesBias =
      bias && !bias->value && alpha == 1 && beta == 1 &&
      partSameShape(&bias->shape, &PART_INTS(filter->shape.items[0]));
  PartXnnLayer layer = {PartXnnFullyConnected,
                        a,
                        filter,
                        fusesBias ? bias : NULL,
                        .result = partResult(x->op, 0),
                        .mayFuse = alpha == 1 && (fusesBias || !bias)};
  bool varies = a->shape.count > 2 && b->shape.count == 2 &&
                partXnnDynamicCount(&b->shape) &&
                partXnnResultDtype(x) == PartFloat32;
  PartXnnTensor *result = isPacked ? fullyConnected(x, &layer)
                          : varies ? byVaryingMatrix(x, a, filter)
                                   : batchProduct(x, a, transposed(x, filter));
  if (!result)
    return NULL;
  if (alpha != 1)
    result = partXnnWith(x, PartXnnMul, result, alpha);
  if (!bias)
    return result;
  bias = partXnnAsFloat(x, bias, result->dtype);
  return partXnnBinary(x, PartXnnAdd, result,
                       beta == 1 ? bias
                                 : partXnnWith(x, PartXnnMul, bias, beta));
}

const PartXnnRow partXnnProductRows[] = {
    {"linear", product, IsLinear},
    {"addmm", product, AddsFirst},
    {"mm bmm matmul", product, 0},
    {0},
};

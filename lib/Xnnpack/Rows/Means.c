#include "Xnnpack/Rows/Means.h"

#include "Xnnpack/Rows/Filters.h"

enum { KeepsDims = 0x40, ManyRows = 16, Run = 64 };
// A kernel adds one by one in f32, so its error grows with the count. More
// elements than this are added in stages.
enum { LongSum = 256 };

PartInts partXnnWithLast(PartInts order, int dim) {
  int place = partXnnPlaceOf(&order, dim);
  return partSplice(partSplice(order, place, place + 1, (PartInts){0}),
                    order.count - 1, order.count - 1, PART_INTS(dim));
}

static int64_t powerOfTwoFrom(int64_t size) {
  int64_t power = 1;
  while (power < size)
    power *= 2;
  return power;
}

// Needs no reshape, so any other size may be dynamic. Its weights are a power
// of two, so that they round nothing.
static PartXnnTensor *meanByProduct(PartXnn *x, const PartXnnTensor *self,
                                    int dim) {
  PartInts order = partXnnWithLast(self->order, dim), shape = self->shape;
  int64_t size = shape.items[dim], power = powerOfTwoFrom(size);
  PartXnnTensor *weights =
      partXnnFilled(x, self->dtype, PART_INTS(1, size), 1 / (double)power);
  PartXnnValue *input = partXnnValueIn(x, self, order),
               *filter = partXnnPackedFloats(x, weights, self->dtype);
  shape.items[dim] = 1;
  PartXnnTensor *part =
      partXnnEmit(x,
                  partXnnLayerNode((PartXnnNode){.kind = PartXnnFullyConnected},
                                   input, filter, NULL),
                  (PartXnnOutput){.dtype = self->dtype}, shape, order);
  return size == power
             ? part
             : partXnnWith(x, PartXnnDiv, part, (double)size / (double)power);
}

// Needs no reshape either. A node averages the two dimensions before the last,
// and a size of one stands in for a missing one.
static PartXnnTensor *meanByPairs(PartXnn *x, PartXnnTensor *self,
                                  PartDims dims) {
  int rank = self->shape.count;
  while (dims && !PART_FAILED(x)) {
    PartDims pair = dims & -dims;
    dims ^= pair;
    if (!dims || rank < 3)
      self = partXnnReshape(x, self,
                            partSplice(self->shape, rank, rank, PART_INTS(1)));
    pair |= dims ? dims & -dims : partDimBit(rank);
    dims &= ~pair;
    PartInts shape = self->shape, parts[2] = {0};
    for (int i = 0; i < shape.count; ++i) {
      int dim = (int)self->order.items[i];
      partIntsPush(&parts[pair >> dim & 1], dim);
      shape.items[dim] = pair >> dim & 1 ? 1 : shape.items[dim];
    }
    if (PART_FAILED(x))
      break;
    PartInts order =
        partSplice(parts[0], parts[0].count - 1, parts[0].count - 1, parts[1]);
    PartXnnNode node = PART_XNN_NODE(
        PartXnnGlobalAvgPool, PART_XNN_ID(partXnnValueIn(x, self, order)));
    node.flags = KeepsDims;
    self = partXnnEmit(x, node, (PartXnnOutput){.dtype = self->dtype}, shape,
                       order);
    shape.count = rank;
    self = partXnnReshape(x, self, shape);
  }
  return self;
}

// The dimensions are brought together, and are the height of an image.
PartXnnTensor *partXnnReduce(PartXnn *x, PartXnnKind kind,
                             const PartXnnTensor *self, PartDims dims,
                             PartXnnOutput output) {
  int rank = self->shape.count, dynamic = partXnnDynamicCount(&self->shape);
  PartInts groups[3] = {0}, shape = self->shape; // before, among and after them
  for (int i = 0; i < rank; ++i) {
    int dim = (int)self->order.items[i];
    bool isReduced = dims >> dim & 1;
    partIntsPush(&groups[isReduced ? 1 : groups[1].count ? 2 : 0], dim);
    shape.items[dim] = isReduced ? 1 : shape.items[dim];
  }
  PartInts order =
      partSplice(partSplice(groups[2], 0, 0, groups[1]), 0, 0, groups[0]);
  PartXnnTensor *ordered = partXnnPermute(x, self, order);
  const int64_t *sizes = ordered->shape.items;
  int first = groups[0].count, end = first + groups[1].count;
  PartInts image =
      PART_INTS(partProduct(sizes, 0, first), partProduct(sizes, first, end), 1,
                partProduct(sizes, end, rank));
  // The pool works on many channels at once, so it is slow on one.
  bool isRows = image.items[3] == 1 && !output.quant &&
                image.items[1] <= LongSum &&
                (image.items[0] == PartDynamic || image.items[0] >= ManyRows);
  if (kind == PartXnnGlobalAvgPool && (dynamic > 1 || isRows) &&
      groups[1].count == 1 && image.items[1] > 0)
    return meanByProduct(x, partXnnAsFloat(x, self, output.dtype),
                         (int)groups[1].items[0]);
  if (kind == PartXnnGlobalAvgPool && dynamic > 1)
    return meanByPairs(x, partXnnAsFloat(x, self, output.dtype), dims);
  PART_XNN_NEEDS(x, dynamic < 2, PartReasonDynamicShape,
                 "it has %d dynamic sizes, and XNNPACK's maximum allows one",
                 dynamic);
  // Here the node's own two dimensions serve.
  bool isImage = kind == PartXnnGlobalAvgPool && groups[1].count == 2 &&
                 groups[2].count == 1;
  PartXnnValue *input =
      isImage ? partXnnValueIn(x, self, order)
              : partXnnValueIn(x, partXnnReshape(x, ordered, image),
                               partXnnPlainOrder(4));
  PartXnnNode node = PART_XNN_NODE(kind, PART_XNN_ID(input));
  node.flags = KeepsDims;
  if (kind == PartXnnMaxPool) {
    PART_XNN_NEEDS(x, image.items[1] > 0, PartReasonDynamicShape,
                   "it reduces a dynamic size");
    node = PART_XNN_NODE(kind, {0}, {0}, {0}, {0}, PART_XNN_INT(image.items[1]),
                         PART_XNN_INT(1), PART_XNN_INT(1), PART_XNN_INT(1),
                         PART_XNN_INT(1), PART_XNN_INT(1), PART_XNN_ID(input));
  }
  PartXnnTensor *result = partXnnEmit(x, node, output, shape, order);
  image.items[1] = 1;
  if (!isImage)
    result->value->dims = image;
  return result;
}

static PartXnnTensor *meanInOneNode(PartXnn *x, const PartXnnTensor *self,
                                    PartDims dims) {
  return partXnnReduce(x, PartXnnGlobalAvgPool, self, dims,
                       (PartXnnOutput){.dtype = PartFloat32});
}

// Gives PartDynamic if a size is.
static int64_t countOf(const PartXnnTensor *self, PartDims dims) {
  PartInts sizes = {0};
  for (int dim = 0; dim < self->shape.count; ++dim)
    if (dims & partDimBit(dim))
      partIntsPush(&sizes, self->shape.items[dim]);
  return partProduct(sizes.items, 0, sizes.count);
}

// A sum is `mean` times `count`.
typedef struct Sum {
  const PartXnnTensor *mean;
  double count;
} Sum;

static const PartXnnTensor *padTo(PartXnn *x, const PartXnnTensor *self,
                                  int dim, int64_t size) {
  PartPadding padding = {{.count = self->shape.count},
                         {.count = self->shape.count}};
  padding.after.items[dim] = size - self->shape.items[dim];
  return partXnnPad(x, partXnnCopyOf(x, self), padding, 0);
}

static bool canSplit(const PartXnnTensor *self) {
  return partXnnDynamicCount(&self->shape) < 2 &&
         self->shape.count < PartXnnMaxRank;
}

// A mean multiplies by the reciprocal of its count, which is exact for a power
// of two. So zeros fill the dimension up to one.
static Sum sumAlong(PartXnn *x, Sum sum, int dim) {
  int64_t size = sum.mean->shape.items[dim];
  while (size > LongSum && canSplit(sum.mean) && !PART_FAILED(x)) {
    PartInts shape = sum.mean->shape;
    size = shape.items[dim] = (size + Run - 1) / Run;
    PartXnnTensor *runs =
        partXnnReshape(x, padTo(x, sum.mean, dim, size * Run),
                       partSplice(shape, dim + 1, dim + 1, PART_INTS(Run)));
    sum = (Sum){
        partXnnReshape(x, meanInOneNode(x, runs, partDimBit(dim + 1)), shape),
        sum.count * Run};
  }
  size = powerOfTwoFrom(size);
  return size == 1 ? sum
                   : (Sum){meanInOneNode(x, padTo(x, sum.mean, dim, size),
                                         partDimBit(dim)),
                           sum.count * (double)size};
}

static Sum sumByDims(PartXnn *x, const PartXnnTensor *self, PartDims dims) {
  Sum sum = {self, 1};
  for (int dim = 0; dim < self->shape.count && !PART_FAILED(x); ++dim)
    if (dims & partDimBit(dim))
      sum = sumAlong(x, sum, dim);
  return sum;
}

static PartXnnTensor *divided(PartXnn *x, Sum sum, double divisor) {
  if (sum.count == divisor)
    return partXnnCopyOf(x, sum.mean);
  return partXnnWith(x, PartXnnDiv, sum.mean, divisor / sum.count);
}

PartXnnTensor *partXnnMean(PartXnn *x, const PartXnnTensor *self,
                           PartDims dims) {
  int64_t count = countOf(self, dims);
  // A short dimension is a stage of its own, which needs no padding.
  for (int i = 0; i < self->shape.count && count > LongSum; ++i) {
    int dim = (int)self->order.items[i];
    int64_t size = self->shape.items[dim];
    if ((dims & partDimBit(dim)) && size > 1 && size <= LongSum) {
      self = meanInOneNode(x, self, partDimBit(dim));
      dims &= ~partDimBit(dim);
      count /= size;
    }
  }
  if (count > LongSum)
    return divided(x, sumByDims(x, self, dims), (double)count);
  PartXnnTensor *mean = meanInOneNode(x, self, dims);
  if (count != PartDynamic)
    return mean;
  // A dynamic size cannot be split, so a second round takes in what the first
  // has missed. An infinity must not be subtracted.
  mean = partXnnClamp(x, mean, -0x1p100, 0x1p100);
  return partXnnBinary(
      x, PartXnnAdd, mean,
      meanInOneNode(x, partXnnBinary(x, PartXnnSub, self, mean), dims));
}

PartXnnTensor *partXnnExactSum(PartXnn *x, const PartXnnTensor *self,
                               PartDims dims, bool divides) {
  int64_t count = countOf(self, dims);
  if (!PART_XNN_NEEDS(x, count > 0, PartReasonDynamicShape,
                      divides ? "its result is rounded or compared later, and "
                                "XNNPACK has no exact mean of a dynamic size"
                              : "it sums a dynamic size"))
    return partXnnCopyOf(x, self);
  return divided(x, sumByDims(x, self, dims), divides ? (double)count : 1);
}

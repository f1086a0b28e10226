// TOSA's convolutions, pools and resize, in ATen, whose channels come first.
#include "Kernels/Foreign/Foreign.h"
#include "Rewrite/Pieces/Literals.h"
#include "Torch/Semantics/TosaSchema.h"

#include <math.h>

#define IN(index) partForeignInput(r, index)

// `amounts` has a pair for each spatial dimension, from the first on.
static MlirValue padded(PartRewrite *r, MlirValue x, PartInts amounts,
                        MlirValue fill) {
  PartExtents pairs = {0};
  for (int i = amounts.count - 2; i >= 0; i -= 2) {
    partExtentsAppend(r, &pairs, partKnown(amounts.items[i]));
    partExtentsAppend(r, &pairs, partKnown(amounts.items[i + 1]));
  }
  return partAtenPad(r, x, &pairs, fill);
}

// The result's shape, with its channels first.
static PartInts planarShape(PartRewrite *r) {
  PartInts shape = partShapeOf(r->result);
  if (!partRewriteNeeds(r,
                        shape.count > 3 && r->result->elements != PartDynamic))
    return PART_INTS(1, 1, 1, 1);
  return partSplice(
      partSplice(shape, shape.count - 1, shape.count, (PartInts){0}), 1, 1,
      PART_INTS(shape.items[shape.count - 1]));
}

static MlirValue convolve(PartRewrite *r, MlirValue x, MlirValue weight,
                          PartInts shape, int64_t groups, bool isTransposed) {
  PartInts stride = partForeignInts(r, "stride"),
           none = {.count = stride.count};
  PartInts dilation = partGetAttribute(r->op, "dilation").ptr
                          ? partForeignInts(r, "dilation")
                          : PART_INTS(1, 1);
  if (!isTransposed)
    x = padded(r, x, partForeignInts(r, "pad"), (MlirValue){0});
  return PART_ATEN(
      r, "aten.convolution.default",
      partTensorType(r->torch, shape.count, shape.items, partAtenDtype(r, x)),
      x, weight, (MlirValue){0}, partAtenInts(r, &stride),
      partAtenInts(r, &none), partAtenInts(r, &dilation),
      partAtenBool(r, isTransposed), partAtenInts(r, &none),
      partAtenInt(r, groups));
}

static MlirValue convolution(PartRewrite *r) {
  MlirValue x = partAtenMoveDim(r, partForeignCentred(r, 0, 3), -1, 1);
  MlirValue weight = partForeignCentred(r, 1, 4);
  PartInts shape = planarShape(r);
  if (partOpIs(r->op, "tosa.depthwise_conv2d")) {
    weight = partAtenMoveDim(r, partAtenFlatten(r, weight, 2, 4), 2, 0);
    x = convolve(r, x, partAtenUnsqueeze(r, weight, 1), shape,
                 partExtentKnown(r, partExtentAt(r, x, 1)), false);
  } else if (partOpIs(r->op, "tosa.transpose_conv2d")) {
    PartInts edges = partForeignInts(r, "out_pad");
    for (int i = 0; i < edges.count; ++i)
      shape.items[2 + (i / 2)] -= edges.items[i];
    x = padded(
        r, convolve(r, x, partAtenMoveDim(r, weight, -1, 0), shape, 1, true),
        edges, (MlirValue){0});
  } else {
    x = convolve(r, x, partAtenMoveDim(r, weight, -1, 1), shape, 1, false);
  }
  return partAtenAdd(r, partAtenMoveDim(r, x, 1, -1), IN(2));
}

static MlirValue maximumOf(PartRewrite *r, MlirValue x) {
  PartInts shape = planarShape(r), kernel = partForeignInts(r, "kernel"),
           stride = partForeignInts(r, "stride");
  bool isFloat = partIsFloat(r->result->dtype);
  x = partAtenCast(r, x, isFloat ? PartFloat32 : PartInt32);
  x = padded(r, partAtenMoveDim(r, x, -1, 1), partForeignInts(r, "pad"),
             isFloat ? partAtenFloat(r, -INFINITY) : partAtenInt(r, INT32_MIN));
  x = PART_ATEN(
      r, "aten.max_pool2d.default",
      partTensorType(r->torch, shape.count, shape.items, partAtenDtype(r, x)),
      x, partAtenInts(r, &kernel), partAtenInts(r, &stride),
      partAtenInts(r, &PART_INTS(0, 0)), partAtenInts(r, &PART_INTS(1, 1)));
  return partAtenMoveDim(r, x, 1, -1);
}

// Where NaNs are ignored, a window of them alone still gives one.
static MlirValue maxPool(PartRewrite *r) {
  MlirValue x = IN(0);
  if (!partIsFloat(r->result->dtype) ||
      !partTosaModeIs(r->op, "nan_mode", "IGNORE"))
    return maximumOf(r, x);
  MlirValue isNumber = partAtenBinary(r, "eq", x, x);
  return partAtenWhere(
      r, maximumOf(r, isNumber),
      maximumOf(r, partAtenWhere(r, isNumber, x, partAtenFloat(r, -INFINITY))),
      partAtenFloat(r, NAN));
}

// How many elements of window `index` along `axis` are no padding.
static int64_t coveredBy(PartRewrite *r, int axis, int64_t index) {
  int64_t start = (index * partForeignInts(r, "stride").items[axis]) -
                  partForeignInts(r, "pad").items[axis ? 2 : 0];
  int64_t end = start + partForeignInts(r, "kernel").items[axis];
  int64_t size = partRewriteTensor(r, r->self)->sizes[axis + 1];
  return (end < size ? end : size) - (start > 0 ? start : 0);
}

// Integers are divided by way of a reciprocal of 31 bits.
static MlirValue averagePool(PartRewrite *r) {
  PartInts shape = planarShape(r), kernel = partForeignInts(r, "kernel");
  PartInts places = PART_INTS(shape.items[2], shape.items[3], 1);
  int64_t count = shape.items[2] * shape.items[3];
  if (!partAtenTableFits(r, count) ||
      !partRewriteNeeds(r, partRewriteTensor(r, r->self)->elements > 0))
    return (MlirValue){0};
  bool isFloat = partIsFloat(r->result->dtype);
  MlirValue x = partAtenMoveDim(r, partForeignCentred(r, 0, 1), -1, 1);
  MlirValue ones = partAtenFull(
      r,
      PART_EXTENTS(partKnown(shape.items[1]), partKnown(1),
                   partKnown(kernel.items[0]), partKnown(kernel.items[1])),
      partAtenInt(r, 1), partAtenDtype(r, x));
  x = partAtenMoveDim(r, convolve(r, x, ones, shape, shape.items[1], false), 1,
                      -1);
  double *factors = PART_NEW(&r->torch->arena, double, 2 * (size_t)count),
         *shifts = factors + count;
  for (int64_t i = 0; i < count; ++i) {
    double covered = (double)(coveredBy(r, 0, i / places.items[1]) *
                              coveredBy(r, 1, i % places.items[1]));
    int bits = (int)ceil(log2(fmax(covered, 1)));
    factors[i] =
        isFloat ? covered : floor(ldexp(0x1p30 + 1, bits) / fmax(covered, 1));
    shifts[i] = 30 + bits;
  }
  if (isFloat)
    return partAtenDiv(r, x, partAtenLiteral(r, &places, factors, PartFloat32));
  x = partForeignRoundShift(
      r, partAtenMul(r, x, partAtenLiteral(r, &places, factors, PartInt64)),
      partAtenLiteral(r, &places, shifts, PartInt64));
  return partForeignSaturate(r, partAtenAdd(r, x, IN(2)));
}

// Item i lies at (i * denominator + offset) / numerator. A blend of integers
// is not divided by the numerator.
static MlirValue resizeAxis(PartRewrite *r, MlirValue x, int axis) {
  PartInts scale = partTosaReadShape(partOperand(r->op, 1)),
           offset = partTosaReadShape(partOperand(r->op, 2));
  int64_t count = r->result->sizes[axis + 1];
  double last = (double)partExtentKnown(r, partExtentAt(r, x, axis + 1)) - 1;
  const int64_t *ratio = axis ? scale.items + 2 : scale.items;
  if (!partAtenTableFits(r, count) ||
      !partRewriteNeeds(r,
                        scale.count == 4 && offset.count == 2 && ratio[0] > 0))
    return x;
  bool blends = partTosaModeIs(r->op, "mode", "BILINEAR");
  double numerator = (double)ratio[0],
         unit = partIsFloat(r->result->dtype) ? numerator : 1;
  PartInts along = partShapeAlong(4, axis + 1, count);
  double *indices = PART_NEW(&r->torch->arena, double, 2 * (size_t)count),
         *weights = indices + count;
  MlirValue sum = {0};
  for (int tap = 0; tap <= blends; ++tap) {
    for (int64_t i = 0; i < count; ++i) {
      double at = ((double)i * (double)ratio[1]) + (double)offset.items[axis];
      double whole = floor(at / numerator), rest = at - (whole * numerator);
      indices[i] =
          fmax(0, fmin(whole + (blends ? tap : 2 * rest >= numerator), last));
      weights[i] = (tap ? rest : numerator - rest) / unit;
    }
    MlirValue term = partAtenIndexSelect(
        r, x, axis + 1,
        partAtenLiteral(r, &PART_INTS(count), indices, PartInt64));
    if (blends)
      term = partAtenMul(
          r, term, partAtenLiteral(r, &along, weights, partAtenDtype(r, x)));
    sum = tap ? partAtenAdd(r, sum, term) : term;
  }
  return sum;
}

static MlirValue resize(PartRewrite *r) {
  MlirValue x = partAtenCast(r, IN(0), r->result->dtype);
  partRewriteNeeds(r, r->result->rank == 4);
  x = partIsFloat(r->result->dtype) ? partAtenWiden(r, x) : x;
  return PART_FAILED(r) ? x : resizeAxis(r, resizeAxis(r, x, 0), 1);
}

const PartRule partForeignWindows[] = {
    {"tosa.conv2d tosa.conv3d tosa.depthwise_conv2d tosa.transpose_conv2d",
     convolution, NULL},
    {"tosa.max_pool2d", maxPool, NULL},
    {"tosa.avg_pool2d", averagePool, NULL},
    {"tosa.resize", resize, NULL},
    {0},
};

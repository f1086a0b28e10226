// Convolutions and pools for a backend that limits their kernels or strides.
#include "Transforms/Optimize/Equivalents.h"

#include "Torch/Semantics/Quantized.h"

// The largest window that pieces have.
enum { SmallKernel = 3, MostPieces = 64 };

typedef struct Convolution {
  MlirValue input, weight, bias;
  PartInts stride, padding, dilation;
} Convolution;

static Convolution readConvolution(PartRewrite *r, int axes) {
  MlirValue weight = partGiven(&r->call, "weight");
  PartInts shape = partShapeOf(partRewriteTensor(r, weight));
  PartConv conv = partReadConv(&r->call, &shape);
  partRewriteNeeds(r, r->result->rank == axes + 2 && shape.count == axes + 2 &&
                          !conv.isTransposed);
  return (Convolution){r->self,
                       weight,
                       partGiven(&r->call, "bias"),
                       conv.window.stride,
                       conv.window.before,
                       conv.window.dilation};
}

static MlirValue convolve(PartRewrite *r, const Convolution *c) {
  PartExtents shape = partExtentsOf(r, c->input);
  shape.at[1] = partExtentAt(r, c->weight, 0);
  for (int i = 0; i < 2; ++i) {
    int64_t reach =
        (partExtentKnown(r, partExtentAt(r, c->weight, i + 2)) - 1) *
        c->dilation.items[i];
    PartExtent room = partExtentAdd(
        r, shape.at[i + 2], partKnown((2 * c->padding.items[i]) - reach - 1));
    shape.at[i + 2] = partExtentAdd(
        r, partExtentDiv(r, room, partKnown(c->stride.items[i])), partKnown(1));
  }
  return PART_ATEN(r, "aten.conv2d.default",
                   partExtentsType(r, &shape, r->result->dtype), c->input,
                   c->weight, c->bias, partAtenInts(r, &c->stride),
                   partAtenInts(r, &c->padding), partAtenInts(r, &c->dilation),
                   partGiven(&r->call, "groups"));
}

static MlirValue lineAsImage(PartRewrite *r) {
  Convolution c = readConvolution(r, 1);
  c = (Convolution){partAtenUnsqueeze(r, c.input, 2),
                    partAtenUnsqueeze(r, c.weight, 2),
                    c.bias,
                    PART_INTS(1, c.stride.items[0]),
                    PART_INTS(0, c.padding.items[0]),
                    PART_INTS(1, c.dilation.items[0])};
  return partAtenSqueeze(r, convolve(r, &c), partDimBit(2));
}

// Keeps every `step`-th item, up to the result's size.
static MlirValue thinOut(PartRewrite *r, MlirValue x, const PartInts *steps) {
  for (int i = 0; i < 2; ++i) {
    PartExtents shape = partExtentsOf(r, x);
    shape.at[i + 2] = partKnown(r->result->sizes[i + 2]);
    if (steps->items[i] > 1)
      x = PART_ATEN(r, "aten.slice.Tensor",
                    partExtentsType(r, &shape, r->result->dtype), x,
                    partAtenInt(r, i + 2), partAtenInt(r, 0),
                    partAtenInt(r, INT64_MAX), partAtenInt(r, steps->items[i]));
  }
  return x;
}

// The sum of convolutions with small parts of the kernel.
static MlirValue kernelInPieces(PartRewrite *r, Convolution c) {
  const int64_t *kernel = partRewriteTensor(r, c.weight)->sizes + 2,
                *pad = c.padding.items;
  MlirValue weight = c.weight, sum = {0};
  MlirValue x = partAtenPad(r, c.input,
                            PART_EXTENTS(partKnown(pad[1]), partKnown(pad[1]),
                                         partKnown(pad[0]), partKnown(pad[0])),
                            (MlirValue){0});
  int64_t across = (kernel[1] + SmallKernel - 1) / SmallKernel,
          count = across * ((kernel[0] + SmallKernel - 1) / SmallKernel);
  c.padding = PART_INTS(0, 0);
  for (int64_t piece = 0;
       piece < count && partRewriteNeeds(r, count <= MostPieces); ++piece) {
    c.input = x;
    c.weight = weight;
    for (int i = 0; i < 2; ++i) {
      int64_t front = SmallKernel * (i ? piece % across : piece / across);
      int64_t back =
          kernel[i] - front > SmallKernel ? kernel[i] - front - SmallKernel : 0;
      c.weight = partAtenTrim(r, c.weight, i + 2, front, back);
      c.input = partAtenTrim(r, c.input, i + 2, front * c.dilation.items[i],
                             back * c.dilation.items[i]);
    }
    sum = piece ? partAtenAdd(r, sum, convolve(r, &c)) : convolve(r, &c);
    c.bias = (MlirValue){0};
  }
  return sum;
}

MlirValue partConvolutionInPieces(PartRewrite *r) {
  if (r->result->rank == 3 &&
      partAtenRank(r, partGiven(&r->call, "weight")) == 3)
    return r->detail ? (MlirValue){0} : lineAsImage(r);
  Convolution c = readConvolution(r, 2);
  const PartType *weight = partRewriteTensor(r, c.weight);
  if (!partRewriteNeeds(
          r, weight->rank == 4 && weight->elements > 0 &&
                 r->result->dtype == PartFloat32 &&
                 !partIsDequantize(r->torch, partDefiningOp(c.weight))))
    return (MlirValue){0};
  if (!r->detail)
    return weight->sizes[2] > SmallKernel || weight->sizes[3] > SmallKernel
               ? kernelInPieces(r, c)
               : (MlirValue){0};
  PartInts steps = c.stride;
  c.stride = PART_INTS(1, 1);
  return steps.items[0] > 1 || steps.items[1] > 1
             ? thinOut(r, convolve(r, &c), &steps)
             : (MlirValue){0};
}

MlirValue partMaxPoolInPieces(PartRewrite *r) {
  PartPool pool = partReadPool(&r->call);
  PartInts kernel = pool.window.kernel, pad = pool.window.before,
           stride = pool.window.stride, dilation = pool.window.dilation;
  partRewriteNeeds(
      r, r->result->rank == 4 && r->result->elements > 0 && !pool.roundsUp &&
             dilation.items[0] * dilation.items[1] == 1 &&
             kernel.items[0] + kernel.items[1] <= MostPieces &&
             (kernel.items[0] > SmallKernel || kernel.items[1] > SmallKernel ||
              stride.items[0] * stride.items[1] > 1));
  MlirValue x = r->self;
  while (!PART_FAILED(r) && kernel.items[0] * kernel.items[1] > 1) {
    PartExtents shape = partExtentsOf(r, x);
    PartInts window = kernel, edge = pad;
    for (int i = 0; i < 2; ++i) {
      window.items[i] =
          kernel.items[i] < SmallKernel ? kernel.items[i] : SmallKernel;
      edge.items[i] = pad.items[i] > 0;
      kernel.items[i] -= window.items[i] - 1;
      pad.items[i] -= edge.items[i];
      shape.at[i + 2].known += (2 * edge.items[i]) - window.items[i] + 1;
    }
    x = PART_ATEN(r, "aten.max_pool2d.default",
                  partExtentsType(r, &shape, r->result->dtype), x,
                  partAtenInts(r, &window), partAtenInts(r, &PART_INTS(1, 1)),
                  partAtenInts(r, &edge), partAtenInts(r, &dilation));
  }
  return PART_FAILED(r) ? (MlirValue){0} : thinOut(r, x, &stride);
}

// Convolutions whose filter is known only at run time, as matrix products.
#include "Torch/Semantics/Constants.h"
#include "Torch/Semantics/Quantized.h"
#include "Transforms/Optimize/Equivalents.h"

// Lays each window of a group's channels out as a column. Its items are in the
// order of width, height and channel.
static MlirValue columnsOf(PartRewrite *r, const PartConv *conv) {
  enum { MostTaps = 256 };
  const PartWindow *w = &conv->window;
  PartExtents padding = {0};
  for (int axis = 1; axis >= 0; --axis) { // each slice gets whole steps
    partExtentsAppend(r, &padding, partKnown(w->before.items[axis]));
    partExtentsAppend(
        r, &padding,
        partKnown(w->after.items[axis] + w->stride.items[axis] - 1));
  }
  MlirValue x = partAtenPad(r, r->self, &padding, (MlirValue){0}),
            taps[MostTaps];
  PartExtents shape = partExtentsOf(r, x);
  shape.at[1] = partExtentDiv(r, shape.at[1], partKnown(conv->groups));
  partExtentsInsert(r, &shape, 1, partKnown(conv->groups));
  x = partAtenView(r, x, &shape);
  for (int axis = 0; axis < 2; ++axis) {
    int64_t count = w->kernel.items[axis];
    if (!partRewriteNeeds(r, count <= MostTaps))
      break;
    for (int64_t i = 0; i < count; ++i)
      taps[i] = partAtenStrided(r, x, 3 + axis, i * w->dilation.items[axis],
                                w->stride.items[axis],
                                partKnown(r->result->sizes[2 + axis]));
    x = partAtenCat(r, 2, (size_t)count, taps);
  }
  return partAtenFlatten(r, x, 3, 5);
}

// Gives a matrix for each group, of the tensor's dimensions from `dim` on.
static MlirValue inGroups(PartRewrite *r, MlirValue x, int dim,
                          int64_t groups) {
  PartExtents shape = partExtentsOf(r, x = partAtenFlatten(r, x, dim + 1, 4));
  shape.at[dim] = partExtentDiv(r, shape.at[dim], partKnown(groups));
  partExtentsInsert(r, &shape, dim, partKnown(groups));
  return partAtenView(r, x, &shape);
}

MlirValue partConvolutionAsProducts(PartRewrite *r) {
  // More than this would not fit the memory of a phone.
  const double MostItems = 1 << 26;
  MlirValue weight = partGiven(&r->call, "weight"),
            bias = partGiven(&r->call, "bias"), y;
  MlirOperation source = partDefiningOp(weight);
  PartInts filter = partShapeOf(partRewriteTensor(r, weight)),
           input = partShapeOf(partRewriteTensor(r, r->self));
  PartConv conv = partReadConv(&r->call, &filter);
  const PartWindow *w = &conv.window;
  const int64_t *sizes = r->result->sizes;
  if (!partRewriteNeeds(r, r->result->rank == 4 && filter.count == 4 &&
                               input.count == 4 && sizes[2] > 0 &&
                               sizes[3] > 0 && partIsFloat(r->result->dtype) &&
                               !partIsTensorConstant(r->torch, source) &&
                               !partIsDequantize(r->torch, source)))
    return (MlirValue){0};
  const int64_t *places = conv.isTransposed ? input.items : sizes;
  partRewriteNeeds(r, (double)conv.groups * (double)filter.items[1] *
                              (double)filter.items[2] *
                              (double)filter.items[3] * (double)places[2] *
                              (double)places[3] <=
                          MostItems);
  PartExtents shape = {4,
                       {partExtentAt(r, r->self, 0), partKnown(sizes[1]),
                        partKnown(sizes[2]), partKnown(sizes[3])}};
  if (conv.isTransposed) {
    for (int i = 0; i < 2; ++i)
      partRewriteNeeds(r, w->before.items[i] - w->after.items[i] <
                              w->stride.items[i]);
    y = partAtenMatmul(
        r, partAtenTranspose(r, inGroups(r, weight, 0, conv.groups), 1, 2),
        inGroups(r, r->self, 1, conv.groups));
    y = PART_ATEN(r, "aten.col2im.default", r->result->type,
                  partAtenFlatten(r, y, 1, 3),
                  partAtenInts(r, &PART_INTS(sizes[2], sizes[3])),
                  partAtenInts(r, &w->kernel), partAtenInts(r, &w->dilation),
                  partAtenInts(r, &w->before), partAtenInts(r, &w->stride));
  } else {
    weight = partAtenPermute(r, weight, &PART_INTS(0, 3, 2, 1));
    y = partAtenMatmul(r, inGroups(r, weight, 0, conv.groups),
                       columnsOf(r, &conv));
    y = partAtenView(r, y, &shape);
  }
  if (!bias.ptr)
    return y;
  return partAtenAdd(
      r, y,
      partAtenView(r, bias,
                   PART_EXTENTS(shape.at[1], partKnown(1), partKnown(1))));
}

// Convolutions and pools of volumes, as those of images. The channels are never
// merged with another dimension, so a backend that holds them last moves none.
#include "Rewrite/Rules/Rules.h"

enum { Depth, Height, Width, Rank = 5 };

// A pass works on each layer, or across the layers. In the second case the
// depth is an image's height, and all of a layer is its width.
typedef enum Pass { EachLayer, AcrossLayers } Pass;

// The pass's part of a list. `idle` is the item that does nothing.
static MlirValue partFor(PartRewrite *r, Pass pass, const PartInts *all,
                         int64_t idle) {
  return partAtenInts(r,
                      pass == AcrossLayers
                          ? &PART_INTS(all->items[Depth], idle)
                          : &PART_INTS(all->items[Height], all->items[Width]));
}

static bool isIdle(const PartWindow *w, int axis) {
  return w->kernel.items[axis] == 1 && w->stride.items[axis] == 1 &&
         !w->before.items[axis] && !w->after.items[axis];
}

static MlirValue toImages(PartRewrite *r, Pass pass, MlirValue x) {
  return pass == AcrossLayers
             ? partAtenFlatten(r, x, 3, Rank)
             : partAtenFlatten(r, partAtenTranspose(r, x, 1, 2), 0, 2);
}

// The type of what the pass makes of `images`.
static MlirType typeAfter(PartRewrite *r, Pass pass, MlirValue images) {
  PartExtents shape = partExtentsOf(r, images);
  MlirValue result = partResult(r->op, 0);
  shape.at[1] = partExtentAt(r, result, -4);
  shape.at[2] = partExtentAt(r, result, pass == AcrossLayers ? -3 : -2);
  if (pass == EachLayer)
    shape.at[3] = partExtentAt(r, result, -1);
  return partExtentsType(r, &shape, partAtenDtype(r, images));
}

// `images` is what the pass has made of `x`.
static MlirValue toVolumes(PartRewrite *r, Pass pass, MlirValue x,
                           MlirValue images) {
  PartExtents from = partExtentsOf(r, x), to = partExtentsOf(r, images);
  if (pass == AcrossLayers)
    return partAtenView(
        r, images,
        PART_EXTENTS(to.at[0], to.at[1], to.at[2], from.at[3], from.at[4]));
  images = partAtenView(
      r, images,
      PART_EXTENTS(from.at[0], from.at[2], to.at[1], to.at[2], to.at[3]));
  return partAtenTranspose(r, images, 1, 2);
}

// Convolutions

// `weight` has rank 4, and `bias` may be null.
static MlirValue convolve(PartRewrite *r, Pass pass, const PartConv *conv,
                          MlirValue x, MlirValue weight, MlirValue bias) {
  const PartWindow *w = &conv->window;
  PartInts extra = partGivenIntsFor(&r->call, "output_padding", 3, 0, 0);
  MlirValue images = toImages(r, pass, x);
  images = PART_ATEN(
      r, "aten.convolution.default", typeAfter(r, pass, images), images, weight,
      bias, partFor(r, pass, &w->stride, 1), partFor(r, pass, &w->before, 0),
      partFor(r, pass, &w->dilation, 1), partAtenBool(r, conv->isTransposed),
      partFor(r, pass, &extra, 0), partAtenInt(r, conv->groups));
  return toVolumes(r, pass, x, images);
}

static MlirValue padDepth(PartRewrite *r, MlirValue x, int64_t front,
                          int64_t back) {
  PartExtents amounts = {.rank = 6};
  amounts.at[4] = partKnown(front);
  amounts.at[5] = partKnown(back);
  return partAtenPad(r, x, &amounts, (MlirValue){0});
}

// The layers that the taps meet become more channels of one convolution. With
// groups, each tap has its own.
static MlirValue gatherTaps(PartRewrite *r, const PartConv *conv, MlirValue x,
                            MlirValue weight, MlirValue bias) {
  const PartWindow *w = &conv->window;
  int64_t step = w->stride.items[Depth], cut = w->before.items[Depth];
  PartExtent count = partExtentDiv(
      r,
      partExtentAdd(r, partExtentAt(r, x, 2),
                    partKnown((2 * cut) + step - partWindowReach(w, Depth))),
      partKnown(step));
  // Some backends take only whole steps.
  x = padDepth(r, x, cut, cut + step - 1);
  PartValues taps = {0};
  for (int64_t tap = 0; tap < w->kernel.items[Depth] && !PART_FAILED(r); ++tap)
    PART_PUSH(&r->torch->arena, &taps,
              isIdle(w, Depth)
                  ? x
                  : partAtenStrided(r, x, 2, tap * w->dilation.items[Depth],
                                    step, count));
  if (conv->groups == 1)
    return convolve(
        r, EachLayer, conv, partAtenCat(r, 1, taps.count, taps.items),
        partAtenFlatten(r, partAtenTranspose(r, weight, 1, 2), 1, 3), bias);
  for (size_t tap = 0; tap < taps.count; ++tap) {
    MlirValue term = convolve(r, EachLayer, conv, taps.items[tap],
                              partAtenSelect(r, weight, 2, (int64_t)tap),
                              tap ? (MlirValue){0} : bias);
    x = tap ? partAtenAdd(r, x, term) : term;
  }
  return x;
}

// Puts `step - 1` layers of zeros after each layer.
static MlirValue spread(PartRewrite *r, MlirValue x, int64_t step) {
  return step == 1
             ? x
             : partAtenFlatten(
                   r, padDepth(r, partAtenUnsqueeze(r, x, 3), 0, step - 1), 2,
                   4);
}

static MlirValue scatterTaps(PartRewrite *r, const PartConv *conv, MlirValue x,
                             MlirValue weight, MlirValue bias) {
  const PartWindow *w = &conv->window;
  int64_t step = w->stride.items[Depth];
  MlirValue sum = {0};
  for (int64_t tap = 0; tap < w->kernel.items[Depth] && !PART_FAILED(r);
       ++tap) {
    int64_t place = tap * w->dilation.items[Depth];
    MlirValue term =
        convolve(r, EachLayer, conv, x, partAtenSelect(r, weight, 2, tap),
                 (MlirValue){0});
    term = padDepth(r, spread(r, term, step), place - w->before.items[Depth],
                    partWindowReach(w, Depth) - place - w->after.items[Depth] -
                        step);
    sum = tap ? partAtenAdd(r, sum, term) : term;
  }
  for (int dim = 2; bias.ptr && dim < Rank; ++dim)
    bias = partAtenUnsqueeze(r, bias, -1);
  return bias.ptr ? partAtenAdd(r, sum, bias) : sum;
}

MlirValue partRuleConvolveVolume(PartRewrite *r) {
  MlirValue x = r->self, weight = partGiven(&r->call, "weight"),
            bias = partGiven(&r->call, "bias");
  PartInts shape = partShapeOf(partRewriteTensor(r, weight));
  if (!partRewriteNeeds(r, r->result->rank == Rank && shape.count == Rank))
    return (MlirValue){0};
  PartConv conv = partReadConv(&r->call, &shape);
  if (partIsFloat(r->result->dtype)) {
    x = partAtenWiden(r, x);
    weight = partAtenWiden(r, weight);
    bias = partAtenWiden(r, bias);
  }
  if (isIdle(&conv.window, Height) && isIdle(&conv.window, Width))
    return convolve(r, AcrossLayers, &conv, x,
                    toImages(r, AcrossLayers, weight), bias);
  return (conv.isTransposed ? scatterTaps : gatherTaps)(r, &conv, x, weight,
                                                        bias);
}

// Pools

static MlirValue pool(PartRewrite *r, Pass pass, const PartWindow *w,
                      MlirValue x) {
  bool averages = partGiven(&r->call, "count_include_pad").ptr;
  MlirValue images = toImages(r, pass, x);
  images = PART_ATEN(
      r, averages ? "aten.avg_pool2d.default" : "aten.max_pool2d.default",
      typeAfter(r, pass, images), images, partFor(r, pass, &w->kernel, 1),
      partFor(r, pass, &w->stride, 1), partFor(r, pass, &w->before, 0),
      averages ? partGiven(&r->call, "ceil_mode")
               : partFor(r, pass, &w->dilation, 1),
      partGiven(&r->call, averages ? "count_include_pad" : "ceil_mode"));
  return toVolumes(r, pass, x, images);
}

MlirValue partRulePoolVolume(PartRewrite *r) {
  PartPool given = partReadPool(&r->call);
  const PartWindow *w = &given.window;
  bool isBatch = r->result->rank == Rank;
  MlirValue x = partAtenWiden(r, r->self);
  x = isBatch ? x : partAtenUnsqueeze(r, x, 0);
  if (!partRewriteNeeds(r, partIsFloat(r->result->dtype) && !given.divisor &&
                               partAtenRank(r, x) == Rank))
    return (MlirValue){0};
  if (!isIdle(w, Height) || !isIdle(w, Width))
    x = pool(r, EachLayer, w, x);
  if (!isIdle(w, Depth))
    x = pool(r, AcrossLayers, w, x);
  return partAtenSqueeze(r, x, isBatch ? 0 : partDimBit(0));
}

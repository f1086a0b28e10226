// Pools, convolutions and resampling, in any number of dimensions.
#include "Torch/Ops/Windows.h"
#include "Runner/Host/Rows.h"

enum { MaxSpatialDims = 3 };

static int64_t itemOr(const PartCode *code, const char *name, int index,
                      int64_t fallback) {
  PartInts list;
  return partConstantInts(partCodeArgument(code, name), &list) && list.count
             ? list.items[index < list.count ? index : 0]
             : fallback;
}

// The first of the dimensions that the op's name counts, or -1.
static int firstSpatialDim(const PartCode *code, const PartStorage *self,
                           const PartStorage *result) {
  int count = partSpatialRank(code->torch, code->op);
  return self->shape.count == result->shape.count && self->shape.count > count
             ? self->shape.count - count
             : -1;
}

// The elements of one window, along one dimension. Some may be padding.
typedef struct Span {
  PartScalar start, count;
  int64_t step;
} Span;

static Span spanOf(PartCode *code, int axis, PartScalar index, int64_t size,
                   int64_t windows) {
  if (!partCodeArgument(code, "kernel_size").ptr) {
    PartScalar scaled = partCodeApplyInt(code, index, "*", size);
    PartScalar start = partCodeApplyInt(code, scaled, "/", windows);
    PartScalar end = partCodeApplyInt(
        code, partCodeApplyInt(code, scaled, "+", size + windows - 1), "/",
        windows);
    return (Span){start, partCodeApply(code, end, "-", start), 1};
  }
  int64_t kernel = itemOr(code, "kernel_size", axis, 0);
  code->isBroken = code->isBroken || kernel < 1;
  return (Span){
      partCodeAffine(code, index, itemOr(code, "stride", axis, kernel),
                     partCodeInt(code, -itemOr(code, "padding", axis, 0))),
      partCodeInt(code, kernel), itemOr(code, "dilation", axis, 1)};
}

static PartScalar isWithin(PartCode *code, PartScalar index, int64_t size) {
  return partCodeApplyInt(code, (PartScalar){index.name, PartUInt64}, "<",
                          size);
}

// Opens two scopes for each spatial dimension, which visit the elements of the
// window at `place`. Gives the element, and its position in its plane.
static PartScalar forEachInWindow(PartCode *code, const PartStorage *self,
                                  const Span *spans, int first, PartPlace place,
                                  PartScalar *outPosition) {
  *outPosition = partCodeInt(code, 0);
  for (int dim = first; dim < self->shape.count; ++dim) {
    const Span *span = &spans[dim - first];
    int64_t size = self->shape.items[dim];
    place.at[dim] = partCodeAffine(
        code, partCodeFor(code, partCodeInt(code, 0), span->count), span->step,
        span->start);
    partCodeIf(code, isWithin(code, place.at[dim], size));
    *outPosition = partCodeAffine(code, *outPosition, size, place.at[dim]);
  }
  return partCodeLoad(code, self, &place);
}

static PartScalar divisorOf(PartCode *code, const PartStorage *self,
                            const Span *spans, int first) {
  int64_t given = 1;
  bool isGiven =
      partConstantInt(partCodeArgument(code, "divisor_override"), &given);
  PartScalar divisor = partCodeInt(code, given);
  for (int dim = first; !isGiven && dim < self->shape.count; ++dim) {
    const Span *span = &spans[dim - first];
    int64_t padding = partCodeFlag(code, "count_include_pad")
                          ? itemOr(code, "padding", dim - first, 0)
                          : 0;
    PartScalar end = partCodeApplyInt(
        code, partCodeApply(code, span->start, "+", span->count), "min",
        self->shape.items[dim] + padding);
    PartScalar start = partCodeApplyInt(code, span->start, "max", -padding);
    divisor =
        partCodeApply(code, divisor, "*", partCodeApply(code, end, "-", start));
  }
  return divisor;
}

static bool writePool(PartCode *code, const char *averages) {
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  int first = firstSpatialDim(code, &self, &result);
  if (first < 0)
    return false;
  PartPlace place = partCodeForEach(code, &result.shape);
  Span spans[MaxSpatialDims];
  for (int dim = first; dim < self.shape.count; ++dim)
    spans[dim - first] = spanOf(code, dim - first, place.at[dim],
                                self.shape.items[dim], result.shape.items[dim]);
  PartStorage total = partCodeVariable(
      code, partCodeNumber(
                code, averages ? partWorkingDtype(self.dtype) : self.dtype, 0));
  PartStorage where = partCodeVariable(code, partCodeInt(code, -1));
  PartScalar position;
  PartScalar item =
      forEachInWindow(code, &self, spans, first, place, &position);
  PartScalar held = partCodeLoad(code, &total, NULL);
  if (averages) {
    partCodeStore(code, &total, NULL, partCodeApply(code, held, "+", item));
  } else {
    PartScalar wins = partCodeApply(code, partCodeApply(code, item, ">", held),
                                    "|", partCodeIsNaN(code, item));
    PartScalar isFirst =
        partCodeApplyInt(code, partCodeLoad(code, &where, NULL), "<", 0);
    partCodeIf(code, partCodeApply(code, wins, "|", isFirst));
    partCodeStore(code, &total, NULL, item);
    partCodeStore(code, &where, NULL, position);
    partCodeEnd(code);
  }
  for (int i = 2 * (self.shape.count - first); i; --i)
    partCodeEnd(code);
  held = partCodeLoad(code, &total, NULL);
  if (averages)
    held = partCodeApply(code, held, "/", divisorOf(code, &self, spans, first));
  partCodeStore(code, &result, &place, held);
  if (partResult(code->op, 1).ptr) {
    PartStorage indices = partCodeResult(code);
    code->isBroken =
        code->isBroken || !partSameShape(&indices.shape, &result.shape);
    partCodeStore(code, &indices, &place, partCodeLoad(code, &where, NULL));
  }
  partCodeEnd(code);
  return true;
}

// Convolutions

// Opens a scope for each spatial dimension, in which the element `tap` of the
// kernel lies on the input. Moves `place` there from the result.
static void findInInput(PartCode *code, const PartStorage *input,
                        const PartStorage *weight, bool isTransposed,
                        const PartPlace *tap, PartPlace *place) {
  bool isSame =
      partEquals(partConstantString(partCodeArgument(code, "padding")), "same");
  for (int axis = 0; axis < weight->shape.count - 2; ++axis) {
    int dim = input->shape.count - weight->shape.count + 2 + axis;
    int64_t stride = itemOr(code, "stride", axis, 1),
            dilation = itemOr(code, "dilation", axis, 1);
    int64_t padding = isSame
                          ? (weight->shape.items[axis + 2] - 1) * dilation / 2
                          : itemOr(code, "padding", axis, 0);
    PartScalar offset = partCodeAffine(code, tap->at[axis + 2], dilation,
                                       partCodeInt(code, -padding));
    PartScalar at = partCodeAffine(code, place->at[dim], stride, offset),
               hits = partCodeInt(code, 1);
    if (isTransposed) {
      at = partCodeApply(code, place->at[dim], "-", offset);
      hits = partCodeApplyInt(code, partCodeApplyInt(code, at, "%", stride),
                              "==", 0);
      at = partCodeApplyInt(code, at, "/", stride);
    }
    place->at[dim] = at;
    partCodeIf(code,
               partCodeApply(code, isWithin(code, at, input->shape.items[dim]),
                             "&", hits));
  }
}

// Whether every channel that the loops read is there.
static bool fitsChannels(const PartStorage *input, const PartStorage *weight,
                         const PartStorage *result, int64_t groups,
                         bool isTransposed) {
  int channel = input->shape.count - weight->shape.count + 1;
  const int64_t *sizes = weight->shape.items;
  return sizes[0] % groups == 0 &&
         (!channel || input->shape.items[0] == result->shape.items[0]) &&
         (isTransposed ? input : result)->shape.items[channel] == sizes[0] &&
         (isTransposed ? result : input)->shape.items[channel] ==
             sizes[1] * groups;
}

// For the dtypes that TOSA's convolutions lack.
static bool writeConvolution(PartCode *code, const char *transposes) {
  PartStorage input = partCodeNamed(code, "input"),
              weight = partCodeNamed(code, "weight");
  PartStorage result = partCodeResult(code);
  bool isTransposed = transposes || partCodeFlag(code, "transposed");
  int channel = input.shape.count - weight.shape.count + 1;
  int64_t groups = 0;
  if (weight.shape.count < 3 || channel < 0 || channel > 1 ||
      result.shape.count != input.shape.count ||
      !partConstantInt(partCodeArgument(code, "groups"), &groups) || groups < 1)
    return false;
  PartPlace to = partCodeForEach(code, &result.shape), from = to;
  PartStorage total = partCodeVariable(
      code, partCodeNumber(code, partWorkingDtype(result.dtype), 0));
  if (!partIsNone(partCodeArgument(code, "bias"))) {
    PartStorage bias = partCodeNamed(code, "bias");
    partCodeStore(code, &total, NULL,
                  partCodeLoad(code, &bias, &(PartPlace){{to.at[channel]}}));
  }
  int64_t outputs = result.shape.items[channel] / groups;
  PartInts taps = weight.shape;
  taps.items[0] = 1;
  taps.items[1] = input.shape.items[channel] / groups;
  PartPlace tap = partCodeForEach(code, &taps);
  from.at[channel] =
      partCodeAffine(code, partCodeApplyInt(code, to.at[channel], "/", outputs),
                     taps.items[1], tap.at[1]);
  tap.at[0] = isTransposed ? from.at[channel] : to.at[channel];
  if (isTransposed)
    tap.at[1] = partCodeApplyInt(code, to.at[channel], "%", outputs);
  findInInput(code, &input, &weight, isTransposed, &tap, &from);
  PartScalar item =
      partCodeConvert(code, partCodeLoad(code, &input, &from), total.dtype);
  item = partCodeApply(code, item, "*", partCodeLoad(code, &weight, &tap));
  partCodeStore(
      code, &total, NULL,
      partCodeApply(code, item, "+", partCodeLoad(code, &total, NULL)));
  for (int i = weight.shape.count - 1; i; --i)
    partCodeEnd(code);
  partCodeStore(code, &result, &to, partCodeLoad(code, &total, NULL));
  partCodeEnd(code);
  return input.dtype == weight.dtype &&
         fitsChannels(&input, &weight, &result, groups, isTransposed);
}

// Resampling

typedef enum Kernel { Nearest, Linear, Cubic } Kernel;
typedef enum Border { Zeros, Clamp, Reflect } Border;

static PartScalar withNumber(PartCode *code, PartScalar a, const char *operator,
                             double b) {
  return partCodeApply(code, a, operator, partCodeNumber(code, a.dtype, b));
}

static PartScalar horner(PartCode *code, PartScalar x, const double terms[4]) {
  PartScalar sum = partCodeNumber(code, x.dtype, terms[0]);
  for (int i = 1; i < 4; ++i)
    sum = withNumber(code, partCodeApply(code, sum, "*", x), "+", terms[i]);
  return sum;
}

// The weight of an element at `distance` from the point that is sampled.
static PartScalar weightAt(PartCode *code, Kernel kernel, PartScalar distance) {
  static const double A = -0.75;
  PartScalar x = partCodeMath(code, "absf", distance, NULL);
  if (kernel == Linear)
    return horner(code, x, (double[]){0, 0, -1, 1});
  return partCodeSelect(code, withNumber(code, x, "<=", 1),
                        horner(code, x, (double[]){A + 2, -A - 3, 0, 1}),
                        horner(code, x, (double[]){A, -5 * A, 8 * A, -4 * A}));
}

// Brings a coordinate within a dimension, as `border` says.
static PartScalar bound(PartCode *code, PartScalar x, int64_t size,
                        Border border, bool alignsCorners) {
  double low = alignsCorners ? 0 : -0.5, span = (double)(size - alignsCorners);
  if (border == Reflect && span > 0) {
    x = partCodeMath(code, "absf", withNumber(code, x, "-", low), NULL);
    x = withNumber(code, withNumber(code, x, "%", 2 * span), "-", span);
    x = withNumber(
        code, withNumber(code, partCodeMath(code, "absf", x, NULL), "*", -1),
        "+", span + low);
  }
  return border == Zeros ? x
                         : withNumber(code, withNumber(code, x, "max", 0),
                                      "min", (double)(size - 1));
}

typedef struct Sampling {
  Kernel kernel;
  Border border;
  bool alignsCorners;
  int first; // spatial dimension
  PartScalar point[MaxSpatialDims];
} Sampling;

// What `self` has around the point, in the plane of `place`.
static PartScalar sample(PartCode *code, const PartStorage *self,
                         const Sampling *sampling, PartPlace place) {
  static const int Taps[] = {[Nearest] = 1, [Linear] = 2, [Cubic] = 4};
  PartDtype dtype = sampling->point[0].dtype;
  bool isNearest = sampling->kernel == Nearest;
  PartStorage total = partCodeVariable(
      code, partCodeNumber(code, isNearest ? self->dtype : dtype, 0));
  PartScalar weight = partCodeNumber(code, dtype, 1);
  for (int dim = sampling->first; dim < self->shape.count; ++dim) {
    int64_t size = self->shape.items[dim], start = -(sampling->kernel == Cubic);
    PartScalar x = sampling->point[dim - sampling->first];
    PartScalar tap =
        partCodeFor(code, partCodeInt(code, start),
                    partCodeInt(code, start + Taps[sampling->kernel]));
    PartScalar at =
        partCodeApply(code, partCodeMath(code, "floor", x, NULL), "+", tap);
    if (!isNearest)
      weight = partCodeApply(
          code, weight, "*",
          weightAt(code, sampling->kernel, partCodeApply(code, at, "-", x)));
    at = bound(code, at, size, sampling->border, sampling->alignsCorners);
    partCodeIf(code, partCodeApply(code, withNumber(code, at, ">=", 0), "&",
                                   withNumber(code, at, "<", (double)size)));
    place.at[dim] = partCodeConvert(code, at, PartInt64);
  }
  PartScalar item = partCodeLoad(code, self, &place);
  if (!isNearest)
    item = partCodeApply(code, partCodeLoad(code, &total, NULL), "+",
                         partCodeApply(code, weight, "*", item));
  partCodeStore(code, &total, NULL, item);
  for (int i = 2 * (self->shape.count - sampling->first); i; --i)
    partCodeEnd(code);
  return partCodeLoad(code, &total, NULL);
}

static bool writeGridSample(PartCode *code, const char *detail) {
  (void)detail;
  static const Kernel Kernels[] = {Linear, Nearest, Cubic};
  PartStorage self = partCodeNamed(code, "input"),
              grid = partCodeNamed(code, "grid");
  PartStorage result = partCodeResult(code);
  int64_t mode = 0, border = 0;
  int rank = self.shape.count;
  if (!partConstantInt(partCodeArgument(code, "interpolation_mode"), &mode) ||
      !partConstantInt(partCodeArgument(code, "padding_mode"), &border) ||
      mode < 0 || mode > 2 || border < Zeros || border > Reflect || rank < 4 ||
      rank > 5 || result.shape.count != rank || !partIsFloat(grid.dtype))
    return false;
  Sampling sampling = {.kernel = Kernels[mode],
                       .border = (Border)border,
                       .alignsCorners = partCodeFlag(code, "align_corners"),
                       .first = 2};
  PartPlace place = partCodeForEach(code, &result.shape),
            inGrid = {{place.at[0]}};
  for (int dim = 2; dim < rank; ++dim)
    inGrid.at[dim - 1] = place.at[dim];
  for (int dim = 2; dim < rank; ++dim) {
    double size = (double)self.shape.items[dim];
    inGrid.at[rank - 1] = partCodeInt(code, rank - 1 - dim);
    PartScalar x = partCodeConvert(code, partCodeLoad(code, &grid, &inGrid),
                                   partWorkingDtype(grid.dtype));
    x = withNumber(code, withNumber(code, x, "+", 1), "*",
                   (size - sampling.alignsCorners) / 2);
    x = withNumber(code, x, "-", sampling.alignsCorners ? 0 : 0.5);
    if (sampling.kernel != Cubic)
      x = bound(code, x, self.shape.items[dim], sampling.border,
                sampling.alignsCorners);
    sampling.point[dim - 2] = sampling.kernel == Nearest
                                  ? partCodeMath(code, "roundeven", x, NULL)
                                  : x;
  }
  partCodeStore(code, &result, &place, sample(code, &self, &sampling, place));
  partCodeEnd(code);
  return true;
}

const PartHostRow partHostWindowRows[] = {
    {"aten.max_pool1d.default aten.max_pool2d.default aten.max_pool3d.default "
     "aten.max_pool1d_with_indices.default "
     "aten.max_pool2d_with_indices.default "
     "aten.max_pool3d_with_indices.default aten.adaptive_max_pool1d.default "
     "aten.adaptive_max_pool2d.default aten.adaptive_max_pool3d.default",
     writePool, NULL},
    {"aten.avg_pool1d.default aten.avg_pool2d.default aten.avg_pool3d.default "
     "aten.adaptive_avg_pool1d.default aten.adaptive_avg_pool2d.default "
     "aten.adaptive_avg_pool3d.default aten._adaptive_avg_pool2d.default "
     "aten._adaptive_avg_pool3d.default",
     writePool, "averages"},
    {"aten.convolution.default aten.conv1d.default aten.conv2d.default "
     "aten.conv3d.default aten.conv1d.padding aten.conv2d.padding "
     "aten.conv3d.padding",
     writeConvolution, NULL},
    {"aten.conv_transpose1d.default aten.conv_transpose2d.input "
     "aten.conv_transpose3d.input",
     writeConvolution, "transposed"},
    {"aten.grid_sampler.default aten.grid_sampler_2d.default "
     "aten.grid_sampler_3d.default",
     writeGridSample, NULL},
    {0},
};

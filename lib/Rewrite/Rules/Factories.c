// Casts, and ops that make a tensor from numbers.
#include "Rewrite/Rules/Rules.h"

#include <math.h>

static MlirValue resultDtype(PartRewrite *r) {
  return partAtenScalarType(r, r->result->dtype);
}

// A value has no identity, so only a change of dtype or of memory format is
// worth an op.
static MlirValue convert(PartRewrite *r) {
  double format =
      partGivenNumber(&r->call, "memory_format", PartFormatPreserved);
  MlirOperation source = partDefiningOp(r->self);
  double before = PartFormatContiguous;
  if (source.ptr)
    partConstantNumber(partArgument(r->torch, source, "memory_format"),
                       &before);
  if (format == PartFormatPreserved ||
      (format == PartFormatContiguous && before <= PartFormatPreserved))
    return partAtenCast(r, r->self, r->result->dtype);
  MlirValue none = {0};
  return PART_ATEN(r, "aten._to_copy.default", r->result->type, r->self,
                   resultDtype(r), none, none, none, none,
                   partGiven(&r->call, "memory_format"));
}

static MlirValue arange(PartRewrite *r) {
  MlirValue start = partGiven(&r->call, "start");
  return PART_ATEN(r, "aten.arange.start_step", r->result->type,
                   start.ptr ? start : partAtenInt(r, 0),
                   partGiven(&r->call, "end"), partAtenInt(r, 1),
                   resultDtype(r));
}

static MlirValue iota(PartRewrite *r) {
  PartExtent start = partGivenExtent(r, "start");
  PartExtent step = partGivenExtent(r, "step");
  PartExtent span = partExtentMul(r, partGivenExtent(r, "length"), step);
  return PART_ATEN(r, "aten.arange.start_step", r->result->type,
                   partExtentValue(r, start),
                   partExtentValue(r, partExtentAdd(r, start, span)),
                   partExtentValue(r, step), resultDtype(r));
}

// `detail` is a digit, or the name of the argument to fill with.
static MlirValue fillValue(PartRewrite *r) {
  return r->detail[1] ? partGiven(&r->call, r->detail)
                      : partAtenInt(r, r->detail[0] - '0');
}

static MlirValue full(PartRewrite *r) {
  return PART_ATEN(r, "aten.full.default", r->result->type,
                   partGiven(&r->call, "size"), fillValue(r), resultDtype(r));
}

static MlirValue fullLike(PartRewrite *r) {
  return PART_ATEN(r, "aten.full_like.default", r->result->type, r->self,
                   fillValue(r), resultDtype(r));
}

static MlirValue fillWithTensor(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  return partAtenExpand(
      r, partAtenCast(r, partGiven(&r->call, "value"), r->result->dtype),
      &shape);
}

// `detail` is a factory that takes sizes and a dtype.
static MlirValue makeLike(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  MlirValue size = partGiven(&r->call, "size");
  return PART_ATEN(r, r->detail, r->result->type,
                   size.ptr ? size : partExtentsValue(r, &shape),
                   resultDtype(r));
}

static MlirValue eye(PartRewrite *r) {
  PartExtent rows = partGivenExtent(r, "n");
  PartExtent columns =
      partGiven(&r->call, "m").ptr ? partGivenExtent(r, "m") : rows;
  MlirValue row = partAtenUnsqueeze(r, partAtenIota(r, rows, PartInt32), 1);
  return partAtenBinary(r, "eq", row, partAtenIota(r, columns, PartInt32));
}

// As in PyTorch, each half counts steps from its own end, and the steps between
// integers are doubles.
static MlirValue linspace(PartRewrite *r) {
  PartExtent steps = partGivenExtent(r, "steps");
  double start = partGivenNumber(&r->call, "start", 0);
  double end = partGivenNumber(&r->call, "end", 0);
  PartDtype wide = partPromote(r->result->dtype, PartFloat32);
  if (!partIsFloat(r->result->dtype))
    start = trunc(start), end = trunc(end), wide = PartFloat64;
  if (!steps.value.ptr && steps.known < 2)
    return partAtenFull(r, PART_EXTENTS(steps), partAtenFloat(r, start), wide);
  MlirValue last = partExtentValue(r, partExtentSub(r, steps, partKnown(1)));
  MlirValue index = partAtenIota(r, steps, wide),
            back = partAtenSub(r, index, last);
  MlirValue step = partAtenDiv(
      r, partAtenAsTensor(r, partAtenFloat(r, end - start), wide), last);
  MlirValue isEarly = partAtenWith(r, "lt", partAtenAdd(r, index, back), 0);
  MlirValue early = partAtenWith(r, "add", partAtenMul(r, index, step), start);
  return partAtenWhere(r, isEarly, early,
                       partAtenWith(r, "add", partAtenMul(r, back, step), end));
}

static MlirValue linspaceOfTensors(PartRewrite *r) {
  PartExtent steps = partGivenExtent(r, "steps");
  PartDtype wide = partPromote(r->result->dtype, PartFloat32);
  MlirValue start = partAtenAsTensor(r, partGiven(&r->call, "start"), wide),
            end = partAtenAsTensor(r, partGiven(&r->call, "end"), wide);
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  MlirValue shares = PART_ATEN(
      r, "aten.linspace.default", partExtentsType(r, PART_EXTENTS(steps), wide),
      partAtenInt(r, 0), partAtenInt(r, 1), partExtentValue(r, steps),
      partAtenScalarType(r, wide));
  return partAtenAdd(r, start,
                     partAtenMul(r, shares, partAtenSub(r, end, start)));
}

// `detail` is not null for half a spectrum, which has no negative frequency.
static MlirValue frequencies(PartRewrite *r) {
  PartExtent length = partGivenExtent(r, "n"), two = partKnown(2);
  PartDtype wide = partPromote(r->result->dtype, PartFloat32);
  MlirValue n = partExtentValue(r, length);
  MlirValue bins = partAtenIota(
      r,
      r->detail ? partExtentAdd(r, partExtentDiv(r, length, two), partKnown(1))
                : length,
      wide);
  if (!r->detail)
    bins = partAtenWhere(
        r, partAtenBinary(r, "lt", partAtenWith(r, "mul", bins, 2), n), bins,
        partAtenSub(r, bins, n));
  return partAtenWith(r, "div", partAtenDiv(r, bins, n),
                      partGivenNumber(&r->call, "d", 1));
}

// `angle` runs once round the circle.
static MlirValue kaiser(PartRewrite *r, MlirValue angle) {
  double beta = partGivenNumber(&r->call, "beta", 12);
  MlirValue rest =
      partAtenUnary(r, "abs", partAtenWith(r, "sub", angle, 2 * M_PI));
  MlirValue height = partAtenUnary(r, "sqrt", partAtenMul(r, angle, rest));
  MlirValue peak =
      partAtenAsTensor(r, partAtenFloat(r, beta), partAtenDtype(r, angle));
  return partAtenDiv(
      r, partAtenUnary(r, "i0", partAtenWith(r, "mul", height, beta / M_PI)),
      partAtenUnary(r, "i0", peak));
}

// `detail` is the window's name.
static MlirValue window(PartRewrite *r) {
  const double Turn = 2 * M_PI;
  PartExtent length = partGivenExtent(r, "window_length");
  if (partExtentIs(length, 1))
    return partAtenFull(r, PART_EXTENTS(length), partAtenInt(r, 1),
                        r->result->dtype);
  PartExtent period = partExtentSub(
      r, length, partKnown(partGivenIs(&r->call, "periodic", false)));
  MlirValue index =
      partAtenIota(r, length, partPromote(r->result->dtype, PartFloat32));
  MlirValue angle = partAtenDiv(r, partAtenWith(r, "mul", index, Turn),
                                partExtentValue(r, period));
  if (strcmp(r->detail, "kaiser") == 0)
    return kaiser(r, angle);
  if (strcmp(r->detail, "bartlett") == 0) {
    MlirValue away =
        partAtenUnary(r, "abs", partAtenWith(r, "sub", angle, Turn / 2));
    return partAtenWith(r, "add", partAtenWith(r, "mul", away, -2 / Turn), 1);
  }
  // The others are polynomials in the cosine.
  MlirValue cosine = partAtenUnary(r, "cos", angle);
  if (strcmp(r->detail, "blackman") == 0) {
    MlirValue slope =
        partAtenWith(r, "sub", partAtenWith(r, "mul", cosine, 0.16), 0.5);
    return partAtenWith(r, "add", partAtenMul(r, slope, cosine), 0.34);
  }
  bool isHann = strcmp(r->detail, "hann") == 0;
  double beta = partGivenNumber(&r->call, "beta", isHann ? 0.5 : 0.46);
  return partAtenWith(r, "add", partAtenWith(r, "mul", cosine, -beta),
                      partGivenNumber(&r->call, "alpha", isHann ? 0.5 : 0.54));
}

// torch-mlir has no bool scalars, and so converts each.
static MlirValue truthAsInt(PartRewrite *r) {
  return partAtenInt(r, partGivenFlag(&r->call, "a"));
}

const PartRule partFactoryRules[] = {
    {"Int.bool", truthAsInt, NULL},
    {"to.dtype to.dtype_layout to.device to.other to.prim_Device to.prim_dtype "
     "type_as contiguous prims.convert_element_type",
     convert, NULL},
    {"arange arange.start", arange, NULL},
    {"prims.iota", iota, NULL},
    {"zeros new_zeros", full, "0"},
    {"ones new_ones", full, "1"},
    {"new_full", full, "fill_value"},
    {"zeros_like zero", fullLike, "0"},
    {"ones_like", fullLike, "1"},
    {"fill.Scalar", fullLike, "value"},
    {"fill.Tensor", fillWithTensor, NULL},
    {"empty_like new_empty new_empty_strided", makeLike,
     "aten.empty.memory_format"},
    {"rand_like", makeLike, "aten.rand.default"},
    {"randn_like", makeLike, "aten.randn.default"},
    {"eye eye.m", eye, NULL},
    {"linspace", linspace, NULL},
    {"linspace.Tensor_Tensor linspace.Tensor_Scalar linspace.Scalar_Tensor",
     linspaceOfTensors, NULL},
    {"fft_fftfreq", frequencies, NULL},
    {"fft_rfftfreq", frequencies, "half"},
    {"kaiser_window kaiser_window.periodic kaiser_window.beta", window,
     "kaiser"},
    {"hann_window hann_window.periodic", window, "hann"},
    {"hamming_window hamming_window.periodic hamming_window.periodic_alpha "
     "hamming_window.periodic_alpha_beta",
     window, "hamming"},
    {"blackman_window blackman_window.periodic", window, "blackman"},
    {"bartlett_window bartlett_window.periodic", window, "bartlett"},
    {0},
};

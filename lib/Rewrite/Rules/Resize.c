// Upsampling. Core ATen has only nearest and bilinear images; every other kind
// is a weighted sum of selections along each axis in turn.
#include "Rewrite/Pieces/Literals.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Windows.h"

#include <math.h>

enum { Nearest = 'n', NearestExact = 'e', Linear = 'l', Cubic = 'c' };

// `detail` is the method's letter, then the number of axes.
static int method(const PartRewrite *r) { return r->detail[0]; }
static int axisCount(const PartRewrite *r) { return r->detail[1] - '0'; }

// The factor that the caller gave for an axis, or null.
static MlirValue givenScale(PartRewrite *r, int axis) {
  static const char *const Names[] = {"scales_d", "scales_h", "scales_w"};
  MlirValue list = partGiven(&r->call, "scale_factors");
  if (!list.ptr)
    return partGiven(&r->call, axisCount(r) == 1
                                   ? "scales"
                                   : Names[3 - axisCount(r) + axis]);
  MlirValue scale = {0};
  if (partListOp(list).ptr)
    scale = partOperand(partListOp(list), axis);
  partRewriteNeeds(r, scale.ptr);
  return scale;
}

static double knownScale(PartRewrite *r, int axis) {
  MlirValue given = givenScale(r, axis);
  double scale = 0;
  partRewriteNeeds(r, !given.ptr || (partConstantNumber(given, &scale) &&
                                     scale > 0x1p-30 && scale < 0x1p30));
  return scale;
}

static PartExtent outputSize(PartRewrite *r, int axis) {
  int dim = axis + 2;
  if (r->result->sizes[dim] != PartDynamic)
    return partKnown(r->result->sizes[dim]);
  if (partGiven(&r->call, "output_size").ptr)
    return partGivenExtents(r, "output_size").at[axis];
  MlirValue exact = PART_ATEN(
      r, "aten.mul.int_float", partTypeFromText(r->torch, "!torch.float"),
      partExtentValue(r, partExtentAt(r, r->self, dim)), givenScale(r, axis));
  return (PartExtent){
      .value = PART_ATEN(r, "aten.Int.float",
                         partTypeFromText(r->torch, "!torch.int"), exact)};
}

static bool hasRightRank(PartRewrite *r) {
  return partRewriteNeeds(r, partAtenRank(r, r->self) == axisCount(r) + 2 &&
                                 r->result->rank == axisCount(r) + 2);
}

// The `.vec` ops take sizes or factors, never both. Null if neither alone says
// the same.
static MlirValue resizeImage(PartRewrite *r) {
  bool isLine = axisCount(r) == 1, factorsFit = true, factorsMatter = false;
  PartExtents shape = partExtentsOf(r, r->self), sizes = {.rank = 2};
  MlirValue factors[] = {partAtenFloat(r, 1), {0}}, none = {0};
  sizes.at[0] = partKnown(1);
  for (int axis = 0; axis < axisCount(r); ++axis) {
    PartExtent from = shape.at[axis + 2], to = outputSize(r, axis);
    double scale = knownScale(r, axis), exact = scale * (double)from.known;
    bool isKnown = !from.value.ptr && !to.value.ptr;
    factorsMatter |= scale != 0 && !(isKnown && exact == (double)to.known);
    factorsFit &= isKnown ? floor(exact) == (double)to.known
                          : !partGiven(&r->call, "output_size").ptr;
    factors[axis + isLine] = givenScale(r, axis);
    shape.at[axis + 2] = sizes.at[axis + isLine] = to;
  }
  // A nearest image, unlike a line, may disregard a factor that is not whole.
  double first = knownScale(r, 0);
  factorsFit &=
      !isLine || method(r) != Nearest || first == floor(first) || first < 1;
  if (PART_FAILED(r) || (factorsMatter && !factorsFit))
    return none;
  if (isLine)
    partExtentsInsert(r, &shape, 2, partKnown(1));
  MlirType type = partExtentsType(r, &shape, r->result->dtype);
  MlirValue x = isLine ? partAtenUnsqueeze(r, r->self, 2) : r->self;
  MlirValue size = factorsMatter ? none : partExtentsValue(r, &sizes);
  MlirValue scale =
      factorsMatter ? partBuildList(&r->builder, "float", 2, factors) : none;
  x = method(r) == Nearest
          ? PART_ATEN(r, "aten.upsample_nearest2d.vec", type, x, size, scale)
          : PART_ATEN(r, "aten.upsample_bilinear2d.vec", type, x, size,
                      partGiven(&r->call, "align_corners"), scale);
  return partAtenSqueeze(r, x, isLine ? partDimBit(2) : 0);
}

typedef struct Axis {
  int dim;
  PartExtent from, to;
  double scale; // as the caller gave it, or zero
  bool alignsCorners;
  PartDtype dtype; // of the positions
} Axis;

// PyTorch's linear kernels ignore a factor that leaves a size as it is. So does
// the one for small nearest images, also with a factor that just doubles a
// size.
bool partMayIgnoreFactor(double scale, bool isNearest) {
  return (scale > 1 && scale < 1.5) || (isNearest && scale > 2 && scale < 2.5);
}

static MlirValue asTensor(PartRewrite *r, PartExtent size) {
  return partAtenAsTensor(r, partExtentValue(r, size), PartInt32);
}

static MlirValue stepOfFactor(PartRewrite *r, const Axis *axis) {
  bool isImage = method(r) == Nearest && axisCount(r) == 2;
  MlirValue step = partAtenFloat(r, 1 / axis->scale);
  if (!(isImage || (method(r) == Linear && axis->to.value.ptr)) ||
      !partMayIgnoreFactor(axis->scale, isImage))
    return step;
  double whole = floor(axis->scale);
  MlirValue ignores =
      partAtenBinary(r, "eq", asTensor(r, axis->to),
                     partAtenWith(r, "mul", asTensor(r, axis->from), whole));
  if (isImage) {
    PartExtent sum = partExtentAdd(r, outputSize(r, 0), outputSize(r, 1));
    ignores =
        partAtenBinary(r, "logical_and", ignores,
                       partAtenWith(r, "le", asTensor(r, sum), PartSmallImage));
  }
  return partAtenWhere(
      r, ignores, partAtenAsTensor(r, partAtenFloat(r, 1 / whole), axis->dtype),
      step);
}

// How far the input moves for one step of the output: a number or a tensor.
static MlirValue stepOf(PartRewrite *r, const Axis *axis) {
  if (axis->scale > 0 && !axis->alignsCorners)
    return stepOfFactor(r, axis);
  PartExtent less = partKnown(axis->alignsCorners);
  PartExtent from = partExtentSub(r, axis->from, less);
  PartExtent to = partExtentSub(r, axis->to, less);
  if (!from.value.ptr && !to.value.ptr)
    return partAtenFloat(r,
                         to.known ? (double)from.known / (double)to.known : 0);
  MlirValue steps = partAtenAsTensor(r, partExtentValue(r, to), axis->dtype);
  return partAtenDiv(
      r, partExtentValue(r, from),
      partAtenClamp(r, steps, partAtenInt(r, 1), (MlirValue){0}));
}

// Where in the input each item of the output lies.
static MlirValue positions(PartRewrite *r, const Axis *axis) {
  MlirValue at = partAtenIota(r, axis->to, axis->dtype);
  if (method(r) == Nearest || axis->alignsCorners)
    return partAtenMul(r, at, stepOf(r, axis));
  at = partAtenMul(r, partAtenWith(r, "add", at, 0.5), stepOf(r, axis));
  if (method(r) == NearestExact)
    return at;
  at = partAtenWith(r, "sub", at, 0.5);
  return method(r) == Cubic
             ? at
             : partAtenClamp(r, at, partAtenInt(r, 0), (MlirValue){0});
}

static MlirValue tap(PartRewrite *r, const Axis *axis, MlirValue x,
                     MlirValue whole, int offset) {
  MlirValue last =
      partExtentValue(r, partExtentSub(r, axis->from, partKnown(1)));
  MlirValue at = offset ? partAtenWith(r, "add", whole, offset) : whole;
  at = partAtenClamp(r, at, partAtenInt(r, 0), last);
  return partAtenIndexSelect(r, x, axis->dim, partAtenCast(r, at, PartInt32));
}

// The weight of an item at `distance`, by Keys' kernel with a = -0.75.
static MlirValue cubicWeight(PartRewrite *r, MlirValue distance, bool isNear) {
  static const double Near[] = {1.25, -2.25, 0, 1};
  static const double Far[] = {-0.75, 3.75, -6, 3};
  const double *terms = isNear ? Near : Far;
  MlirValue weight = partAtenFloat(r, terms[0]);
  for (size_t i = 1; i < PART_COUNT(Near); ++i)
    weight = partAtenWith(r, "add", partAtenMul(r, weight, distance), terms[i]);
  return weight;
}

static MlirValue resampleAxis(PartRewrite *r, const Axis *axis, MlirValue x) {
  MlirValue at = positions(r, axis), whole = partAtenUnary(r, "floor", at);
  if (method(r) == Nearest || method(r) == NearestExact)
    return tap(r, axis, x, whole, 0);
  MlirValue fraction = partAtenSub(r, at, whole), sum = {0};
  for (int dim = axis->dim + 1; dim < r->result->rank; ++dim)
    fraction = partAtenUnsqueeze(r, fraction, -1);
  if (method(r) == Linear) {
    MlirValue rest = partAtenSub(r, partAtenInt(r, 1), fraction);
    MlirValue low = partAtenMul(r, tap(r, axis, x, whole, 0), rest);
    return partAtenAdd(r, low,
                       partAtenMul(r, tap(r, axis, x, whole, 1), fraction));
  }
  for (int offset = -1; offset <= 2; ++offset) {
    MlirValue distance = offset > 0
                             ? partAtenSub(r, partAtenInt(r, offset), fraction)
                             : partAtenWith(r, "sub", fraction, offset);
    MlirValue term =
        partAtenMul(r, tap(r, axis, x, whole, offset),
                    cubicWeight(r, distance, offset == 0 || offset == 1));
    sum = offset < 0 ? term : partAtenAdd(r, sum, term);
  }
  return sum;
}

static Axis axisAt(PartRewrite *r, int index) {
  return (Axis){.dim = index + 2,
                .from = partExtentAt(r, r->self, index + 2),
                .to = outputSize(r, index),
                .scale = knownScale(r, index),
                .alignsCorners = partGivenFlag(&r->call, "align_corners"),
                .dtype = partPromote(r->result->dtype, PartFloat32)};
}

static bool keepsSize(const Axis *axis) {
  return !axis->to.value.ptr && partExtentIs(axis->from, axis->to.known);
}

static bool blends(const PartRewrite *r) {
  return method(r) == Linear || method(r) == Cubic;
}

static bool canResize(PartRewrite *r) {
  return hasRightRank(r) &&
         partRewriteNeeds(r, !blends(r) || partIsFloat(r->result->dtype));
}

MlirValue partRuleResampleAxes(PartRewrite *r) {
  if (!canResize(r))
    return (MlirValue){0};
  MlirValue x = blends(r) ? partAtenWiden(r, r->self) : r->self;
  for (int index = axisCount(r) - 1; index >= 0; --index) {
    Axis axis = axisAt(r, index);
    // Only linear interpolation disregards a factor that changes no size.
    if (!keepsSize(&axis) ||
        (method(r) != Linear && axis.scale != 0 && axis.scale != 1))
      x = resampleAxis(r, &axis, x);
  }
  return x;
}

static MlirValue upsample(PartRewrite *r) {
  MlirValue x = {0};
  if (canResize(r) && axisCount(r) <= 2 &&
      (method(r) == Nearest || method(r) == Linear))
    x = resizeImage(r);
  return x.ptr ? x : partRuleResampleAxes(r);
}

static double filterAt(int kind, double distance) {
  double x = fabs(distance);
  if (kind == Linear)
    return x < 1 ? 1 - x : 0;
  // Keys' kernel with a = -0.5, as in Pillow.
  if (x < 1)
    return ((((1.5 * x) - 2.5) * x) * x) + 1;
  return x < 2 ? ((((((x - 5) * x) + 8) * x) - 4) * -0.5) : 0;
}

// The filter widens with the reduction, so an axis is a product with a matrix.
static MlirValue smoothAxis(PartRewrite *r, const Axis *axis, MlirValue x) {
  int64_t from = partExtentKnown(r, axis->from);
  int64_t to = partExtentKnown(r, axis->to);
  double step = 0;
  if (!partAtenTableFits(r, from * to) ||
      !partRewriteNeeds(r, partConstantNumber(stepOf(r, axis), &step)))
    return x;
  double *weights = PART_NEW(&r->torch->arena, double, (size_t)(from * to));
  for (int64_t i = 0; i < to; ++i) {
    double *row = weights + (i * from), total = 0;
    double centre = (step * ((double)i + 0.5)) - 0.5;
    for (int64_t j = 0; j < from; ++j) {
      row[j] = filterAt(method(r), ((double)j - centre) / fmax(step, 1));
      total += row[j];
    }
    for (int64_t j = 0; j < from && total != 0; ++j)
      row[j] /= total;
  }
  MlirValue matrix =
      partAtenLiteral(r, &PART_INTS(to, from), weights, axis->dtype);
  x = partAtenLinear(r, partAtenTranspose(r, x, axis->dim, -1), matrix,
                     (MlirValue){0});
  return partAtenTranspose(r, x, axis->dim, -1);
}

static MlirValue antialias(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self);
  // The weights depend on the sizes, but the other overload has a kernel.
  if (partOpIsOneOf(r->torch, r->op, "aten._upsample_bilinear2d_aa.vec") &&
      hasRightRank(r) &&
      (partProduct(partRewriteTensor(r, x)->sizes, 2, 4) == PartDynamic ||
       partProduct(r->result->sizes, 2, 4) == PartDynamic))
    return PART_ATEN(
        r, "aten._upsample_bilinear2d_aa.default", r->result->type, r->self,
        partExtentsValue(r, PART_EXTENTS(outputSize(r, 0), outputSize(r, 1))),
        partGiven(&r->call, "align_corners"), givenScale(r, 0),
        givenScale(r, 1));
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  for (int index = 1; index >= 0 && hasRightRank(r); --index) {
    Axis axis = axisAt(r, index);
    if (!keepsSize(&axis))
      x = smoothAxis(r, &axis, x);
  }
  return x;
}

// torch-mlir's one op for every kind of resize.
static MlirValue interpolate(PartRewrite *r) {
  int axes = partAtenRank(r, r->self) - 2;
  MlirStringRef mode = partGivenString(&r->call, "mode");
  MlirValue size = partGiven(&r->call, "size");
  bool isNearest = partStartsWith(mode, "nearest");
  bool isExact = partEquals(mode, "nearest-exact");
  partRewriteNeeds(
      r, partIsOneOf(
             mode, "nearest nearest-exact linear bilinear trilinear bicubic") &&
             !partGivenFlag(&r->call, "antialias") &&
             !partGivenFlag(&r->call, "recompute_scale_factor"));
  const char *name = partFormat(
      &r->torch->arena, "aten.%supsample_%.*s%dd.vec", isExact ? "_" : "",
      PART_SLICE(isExact ? partRef("nearest_exact") : mode), axes);
  MlirValue factors =
      size.ptr ? (MlirValue){0} : partGiven(&r->call, "scale_factor");
  return PART_ATEN(
      r, name, r->result->type, r->self, size,
      isNearest ? factors
                : partAtenBool(r, partGivenFlag(&r->call, "align_corners")),
      factors);
}

static MlirValue gridSampler(PartRewrite *r) {
  partRewriteNeeds(r, partAtenRank(r, r->self) == 4);
  return partRuleSynonym(r);
}

// The coordinates, from -1 to 1, of the pixels along `axis` of the grid.
static MlirValue coordinates(PartRewrite *r, const PartExtents *grid,
                             int axis) {
  int64_t size = partExtentKnown(r, grid->at[axis]);
  int64_t span = size - partGivenFlag(&r->call, "align_corners");
  MlirValue at = partAtenIota(r, grid->at[axis],
                              partPromote(r->result->dtype, PartFloat32));
  at = partAtenWith(r, "sub", at, (double)(size - 1) / 2);
  at = partAtenWith(r, "mul", at, span ? 2 / (double)span : 0);
  for (int dim = axis + 1; dim < grid->rank; ++dim)
    at = partAtenUnsqueeze(r, at, -1);
  return partAtenExpand(r, at, grid);
}

static MlirValue affineGrid(PartRewrite *r) {
  PartExtents size = partGivenExtents(r, "size");
  PartExtents grid = partExtentsBetween(r, &size, 2, size.rank);
  int axes = grid.rank;
  MlirValue columns[4], theta = partAtenWiden(r, r->self);
  if (!partRewriteNeeds(r, axes == 2 || axes == 3))
    return (MlirValue){0};
  partExtentsAppend(r, &grid, partKnown(1));
  for (int axis = 0; axis < axes; ++axis)
    columns[axes - 1 - axis] = coordinates(r, &grid, axis);
  columns[axes] =
      partAtenFull(r, &grid, partAtenInt(r, 1), partAtenDtype(r, theta));
  MlirValue points = partAtenFlatten(
      r, partAtenCat(r, -1, (size_t)axes + 1, columns), 0, axes);
  grid.at[axes] = partKnown(axes);
  partExtentsInsert(r, &grid, 0, partExtentAt(r, theta, 0));
  return partAtenView(
      r, partAtenMatmul(r, points, partAtenTranspose(r, theta, 1, 2)), &grid);
}

const PartRule partResizeRules[] = {
    {"upsample_nearest1d upsample_nearest1d.vec", upsample, "n1"},
    {"upsample_nearest2d", upsample, "n2"},
    {"upsample_nearest3d upsample_nearest3d.vec", upsample, "n3"},
    {"_upsample_nearest_exact1d _upsample_nearest_exact1d.vec", upsample, "e1"},
    {"_upsample_nearest_exact2d _upsample_nearest_exact2d.vec", upsample, "e2"},
    {"_upsample_nearest_exact3d _upsample_nearest_exact3d.vec", upsample, "e3"},
    {"upsample_linear1d upsample_linear1d.vec", upsample, "l1"},
    {"upsample_bilinear2d", upsample, "l2"},
    {"upsample_trilinear3d upsample_trilinear3d.vec", upsample, "l3"},
    {"upsample_bicubic2d upsample_bicubic2d.vec", upsample, "c2"},
    {"_upsample_bilinear2d_aa _upsample_bilinear2d_aa.vec", antialias, "l2"},
    {"_upsample_bicubic2d_aa _upsample_bicubic2d_aa.vec", antialias, "c2"},
    {"__interpolate.size_list_scale_list", interpolate, NULL},
    {"grid_sampler", gridSampler, "aten.grid_sampler_2d.default"},
    {"affine_grid_generator", affineGrid, NULL},
    {0},
};

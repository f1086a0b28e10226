#include "Rewrite/Pieces/Spectra.h"

#include "Rewrite/Pieces/Literals.h"

#include <math.h>

typedef struct Transform {
  int64_t length;
  int64_t kept; // of its results, from the first on
  bool isInverse;
  double scale;
} Transform;

// Item (j, k) is the scale times the root of unity to the power of j * k.
static PartPair roots(PartRewrite *r, Transform t, int64_t columns) {
  if (!partAtenTableFits(r, t.kept * columns))
    return (PartPair){0};
  PartArena scratch = {0};
  double *items = PART_NEW(&scratch, double, (size_t)(t.kept * columns));
  double *cosines = PART_NEW(&scratch, double, (size_t)(4 * t.length));
  // The zeros are exact, so that the first bin of a real signal is real.
  for (int64_t i = 0; i < 4 * t.length; ++i)
    cosines[i] = i % (2 * t.length) == t.length
                     ? 0
                     : t.scale * cos(M_PI_2 * (double)i / (double)t.length);
  MlirValue parts[2];
  for (int part = 0; part < 2; ++part) {
    int64_t shift = part * t.length * (t.isInverse ? 3 : 1);
    for (int64_t i = 0; i < t.kept * columns; ++i)
      items[i] = cosines[((4 * (i / columns) * (i % columns)) + shift) %
                         (4 * t.length)];
    parts[part] = partAtenLiteral(r, &PART_INTS(t.kept, columns), items,
                                  partPairDtype(r));
  }
  partArenaRelease(&scratch);
  return (PartPair){parts[0], parts[1]};
}

static MlirValue times(PartRewrite *r, MlirValue x, MlirValue table) {
  return partAtenLinear(r, x, table, (MlirValue){0});
}

static PartPair direct(PartRewrite *r, Transform t, PartPair z) {
  int64_t given = partExtentKnown(r, partExtentAt(r, z.re, -1));
  return partPairProduct(r, z, roots(r, t, given), times);
}

MlirValue partAtenWithLength(PartRewrite *r, MlirValue x, PartExtent length) {
  PartExtent more = partExtentSub(r, length, partExtentAt(r, x, -1));
  if (more.value.ptr || more.known > 0)
    x = partAtenPad(r, x,
                    PART_EXTENTS(partKnown(0), more.value.ptr ? length : more),
                    (MlirValue){0});
  return partAtenNarrow(r, x, -1, partKnown(0), length);
}

MlirValue partAtenInRows(PartRewrite *r, MlirValue x, int64_t width) {
  PartExtents shape = partExtentsOf(r, x);
  PartExtent *last = &shape.at[shape.rank ? shape.rank - 1 : 0];
  *last = partExtentDiv(r, *last, partKnown(width));
  partExtentsAppend(r, &shape, partKnown(width));
  return partAtenView(r, x, &shape);
}

static MlirValue flattenRows(PartRewrite *r, MlirValue x) {
  int rank = partAtenRank(r, x);
  return partAtenFlatten(r, x, rank - 2, rank);
}

// The largest factor up to the square root, or 1 for a short transform.
static int64_t rowsOf(int64_t length) {
  enum { LongestDirect = 512 };
  int64_t rows = length > LongestDirect ? (int64_t)sqrt((double)length) : 1;
  while (length % rows)
    --rows;
  return rows;
}

// Works along the last dimension. A long transform is one step of Cooley and
// Tukey: along the columns of a matrix, a twist, and along its rows.
static PartPair byFactors(PartRewrite *r, Transform t, PartPair z) {
  int64_t rows = rowsOf(t.length);
  PartExtent given = partExtentAt(r, z.re, -1);
  if (given.value.ptr || given.known > t.length || rows > 1)
    PART_EACH_PART(z, partAtenWithLength(r, x, partKnown(t.length)));
  if (rows == 1)
    return direct(r, t, z);
  int64_t width = t.length / rows;
  PART_EACH_PART(z, partAtenTranspose(r, partAtenInRows(r, x, width), -1, -2));
  z = direct(r, (Transform){rows, rows, t.isInverse, 1}, z);
  PartPair twist =
      roots(r, (Transform){t.length, width, t.isInverse, t.scale}, rows);
  z = partPairProduct(r, z, twist, partAtenMul);
  PART_EACH_PART(z, partAtenTranspose(r, x, -1, -2));
  z = direct(r, (Transform){width, (t.kept + rows - 1) / rows, t.isInverse, 1},
             z);
  PART_EACH_PART(
      z, partAtenWithLength(r, flattenRows(r, partAtenTranspose(r, x, -1, -2)),
                            partKnown(t.kept)));
  return z;
}

// Item j is the root of unity to the power of half the square of j. Of a circle
// of `count` items, those from `kept` on stand for negative j.
static PartPair chirp(PartRewrite *r, Transform t, int64_t count) {
  if (!partAtenTableFits(r, count))
    return (PartPair){0};
  PartArena scratch = {0};
  double *re = PART_NEW(&scratch, double, (size_t)count),
         *im = PART_NEW(&scratch, double, (size_t)count);
  for (int64_t i = 0; i < count; ++i) {
    int64_t j = i < t.kept ? i : count - i;
    double turn = M_PI * (double)(j * j % (2 * t.length)) / (double)t.length;
    re[i] = t.scale * cos(turn);
    im[i] = t.scale * sin(t.isInverse ? turn : -turn);
  }
  PartPair z = {partAtenLiteral(r, &PART_INTS(count), re, partPairDtype(r)),
                partAtenLiteral(r, &PART_INTS(count), im, partPairDtype(r))};
  partArenaRelease(&scratch);
  return z;
}

// Bluestein's: a length with a large prime factor becomes a convolution with a
// chirp, which transforms of a square length compute.
static PartPair byProducts(PartRewrite *r, Transform t, PartPair z) {
  enum { LargestFactor = 1024 };
  if (t.length / rowsOf(t.length) <= LargestFactor)
    return byFactors(r, t, z);
  int64_t side = (int64_t)ceil(sqrt((double)(t.length + t.kept))),
          circle = side * side;
  Transform there = {circle, circle, false, 1},
            back = {circle, t.kept, true, 1 / (double)circle};
  PART_EACH_PART(z, partAtenWithLength(r, x, partKnown(t.length)));
  z = partPairProduct(
      r, z, chirp(r, (Transform){t.length, t.length, t.isInverse, 1}, t.length),
      partAtenMul);
  PartPair filter =
      chirp(r, (Transform){t.length, t.kept, !t.isInverse, 1}, circle);
  z = partPairProduct(r, byFactors(r, there, z), byFactors(r, there, filter),
                      partAtenMul);
  return partPairProduct(r, byFactors(r, back, z), chirp(r, t, t.kept),
                         partAtenMul);
}

static PartExtent binsOf(PartRewrite *r, PartExtent length) {
  return partExtentAdd(r, partExtentDiv(r, length, partKnown(2)), partKnown(1));
}

// The kernel gives half the spectrum of reals, which the other half mirrors.
static PartPair realsByKernel(PartRewrite *r, PartTransform t, MlirValue x,
                              bool isHalf) {
  if (!t.fits)
    x = partAtenWithLength(r, x, t.length);
  PartExtents shape = partExtentsOf(r, x);
  if (!partRewriteNeeds(r, shape.rank))
    return (PartPair){0};
  shape.at[shape.rank - 1] = binsOf(r, t.length);
  PartDtype dtype =
      partPairDtype(r) == PartFloat64 ? PartComplex128 : PartComplex64;
  PartPair z = partPairOf(
      r,
      PART_ATEN(r, "aten._fft_r2c.default", partExtentsType(r, &shape, dtype),
                x, partAtenInts(r, &PART_INTS(shape.rank - 1)),
                partAtenInt(r, (int64_t)(2 * t.power)), partAtenBool(r, true)));
  if (!isHalf) {
    MlirValue bin = partAtenIota(r, t.length, PartInt64),
              mirror = partAtenSub(r, partExtentValue(r, t.length), bin);
    MlirValue places = partAtenBinary(r, "minimum", bin, mirror);
    PART_EACH_PART(z, partAtenIndexSelect(r, x, -1, places));
    z.im = partAtenWhere(r, partAtenBinary(r, "gt", bin, mirror),
                         partAtenUnary(r, "neg", z.im), z.im);
  }
  return (PartPair){z.re, t.isInverse ? partAtenUnary(r, "neg", z.im) : z.im};
}

PartPair partPairTransform(PartRewrite *r, PartTransform t, PartPair z,
                           bool isHalf) {
  int64_t length = t.length.known;
  if (!t.length.value.ptr)
    return partAtenTableFits(r, length)
               ? byProducts(
                     r,
                     (Transform){length, isHalf ? (length / 2) + 1 : length,
                                 t.isInverse, pow((double)length, -t.power)},
                     z)
               : z;
  PartPair a = realsByKernel(r, t, z.re, isHalf);
  if (!z.im.ptr)
    return a;
  PartPair b = realsByKernel(r, t, z.im, isHalf);
  return (PartPair){partAtenSub(r, a.re, b.im), partAtenAdd(r, a.im, b.re)};
}

// Each bin also stands for its mirror image, if it has one.
MlirValue partPairToReals(PartRewrite *r, PartTransform t, PartPair z) {
  PartExtent bins = binsOf(r, t.length);
  MlirValue twice = partAtenWith(r, "mul", partAtenIota(r, bins, PartInt64), 2);
  MlirValue hasMirror = partAtenBinary(
      r, "logical_and", partAtenWith(r, "gt", twice, 0),
      partAtenBinary(r, "lt", twice, partExtentValue(r, t.length)));
  MlirValue counts =
      partAtenWith(r, "add", partAtenCast(r, hasMirror, partPairDtype(r)), 1);
  PART_EACH_PART(z, partAtenMul(r, partAtenWithLength(r, x, bins), counts));
  return partPairTransform(r, t, z, false).re;
}

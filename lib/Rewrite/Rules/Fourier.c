// Fourier transforms of static lengths, as products with constant matrices.
#include "Rewrite/Pieces/Literals.h"
#include "Rewrite/Pieces/Pairs.h"
#include "Rewrite/Rules/Rules.h"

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

// Gives `z` with `x` replaced by `expression` in each part that it has.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a statement.
#define EACH_PART(z, expression)                                               \
  for (MlirValue *part = &(z).re, x; part && (x = *part).ptr;                  \
       part = part == &(z).re ? &(z).im : NULL)                                \
  *part = (expression)
// NOLINTEND(bugprone-macro-parentheses)

static PartPair direct(PartRewrite *r, Transform t, PartPair z) {
  int64_t given = partExtentKnown(r, partExtentAt(r, z.re, -1));
  return partPairProduct(r, z, roots(r, t, given), times);
}

// Pads the last dimension with zeros, or cuts it.
static MlirValue withLength(PartRewrite *r, MlirValue x, int64_t length) {
  int64_t more = length - partExtentKnown(r, partExtentAt(r, x, -1));
  return more < 0
             ? partAtenTrim(r, x, -1, 0, -more)
             : partAtenPad(r, x, PART_EXTENTS(partKnown(0), partKnown(more)),
                           (MlirValue){0});
}

// Lays the last dimension out in rows of `width`.
static MlirValue inRows(PartRewrite *r, MlirValue x, int64_t width) {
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

// Works along the last dimension. A long transform is one step of Cooley and
// Tukey: along the columns of a matrix, a twist, and along its rows.
static PartPair transform(PartRewrite *r, Transform t, PartPair z) {
  enum { LongestDirect = 512 };
  int64_t rows = t.length > LongestDirect ? (int64_t)sqrt((double)t.length) : 1;
  while (t.length % rows)
    --rows;
  if (partExtentKnown(r, partExtentAt(r, z.re, -1)) > t.length || rows > 1)
    EACH_PART(z, withLength(r, x, t.length));
  if (rows == 1)
    return direct(r, t, z);
  int64_t width = t.length / rows;
  EACH_PART(z, partAtenTranspose(r, inRows(r, x, width), -1, -2));
  z = direct(r, (Transform){rows, rows, t.isInverse, 1}, z);
  PartPair twist =
      roots(r, (Transform){t.length, width, t.isInverse, t.scale}, rows);
  z = partPairProduct(r, z, twist, partAtenMul);
  EACH_PART(z, partAtenTranspose(r, x, -1, -2));
  z = direct(r, (Transform){width, (t.kept + rows - 1) / rows, t.isInverse, 1},
             z);
  EACH_PART(z, withLength(r, flattenRows(r, partAtenTranspose(r, x, -1, -2)),
                          t.kept));
  return z;
}

// Each bin of half a spectrum also stands for its mirror image, if it has one.
static MlirValue toReals(PartRewrite *r, Transform t, PartPair z) {
  int64_t bins = (t.length / 2) + 1;
  if (!partAtenTableFits(r, bins))
    return (MlirValue){0};
  double *counts = PART_NEW(&r->torch->arena, double, (size_t)bins);
  for (int64_t i = 0; i < bins; ++i)
    counts[i] = i && 2 * i < t.length ? 2 : 1;
  MlirValue weights =
      partAtenLiteral(r, &PART_INTS(bins), counts, partPairDtype(r));
  EACH_PART(z, partAtenMul(r, withLength(r, x, bins), weights));
  return transform(r, t, z).re;
}

// Returns the power of the length by which the op divides.
static double powerOfScale(PartRewrite *r, bool isInverse) {
  MlirStringRef norm = partGivenString(&r->call, "norm");
  if (partGiven(&r->call, "normalization").ptr)
    return (double)partGivenInt(&r->call, "normalization") / 2;
  if (partEquals(norm, "ortho") || partGivenFlag(&r->call, "normalized"))
    return 0.5;
  return partEquals(norm, "forward") != isInverse;
}

// `detail` is not null if it is an inverse. The last dimension is the one that
// holds half a spectrum, so it comes first from reals and last to them.
static MlirValue fourier(PartRewrite *r) {
  int rank = r->result->rank;
  bool isInverse = r->detail || partGivenIs(&r->call, "forward", false);
  bool givesReals = !partIsComplex(r->torch, partResult(r->op, 0));
  PartInts dims = partGivenInts(&r->call, "dim"),
           lengths = partGivenInts(&r->call,
                                   partGiven(&r->call, "n").ptr ? "n" : "s");
  int first = lengths.count ? rank - lengths.count : 0;
  for (int dim = dims.count ? rank : first; dim < rank; ++dim)
    partIntsPush(&dims, dim);
  PartPair z = partPairOf(r, r->self);
  for (int step = 0; step < dims.count && !PART_FAILED(r); ++step) {
    int i = givesReals ? step : dims.count - 1 - step;
    int dim = partCheckDim(&r->call, dims.items[i], rank);
    int64_t kept =
        partExtentKnown(r, partExtentAt(r, partResult(r->op, 0), dim));
    int64_t length = kept;
    if (!givesReals)
      length = i < lengths.count && lengths.items[i] > 0
                   ? lengths.items[i]
                   : partExtentKnown(r, partExtentAt(r, z.re, dim));
    if (!partAtenTableFits(r, length))
      break;
    Transform t = {length, kept, isInverse,
                   pow((double)length, -powerOfScale(r, isInverse))};
    EACH_PART(z, partAtenTranspose(r, x, dim, -1));
    z = givesReals && i + 1 == dims.count ? (PartPair){.re = toReals(r, t, z)}
                                          : transform(r, t, z);
    EACH_PART(z, partAtenTranspose(r, x, dim, -1));
  }
  return givesReals ? z.re : partPairJoin(r, z);
}

// Short-time transforms. The signal is laid out in rows of one hop, so a frame
// is a few rows in a run.

typedef struct Frames {
  Transform transform;
  int64_t hop, rows;
  MlirValue window; // as long as a frame
} Frames;

static Frames readFrames(PartRewrite *r, bool isInverse) {
  int64_t length = partGivenInt(&r->call, "n_fft"),
          hop = partGivenIntOr(&r->call, "hop_length", length / 4),
          used = partGivenIntOr(&r->call, "win_length", length);
  if (!partAtenTableFits(r, length) || !partRewriteNeeds(r, hop > 0))
    return (Frames){{1, 1, false, 1}, 1, 1, {0}};
  MlirValue window = partGiven(&r->call, "window");
  if (!window.ptr)
    window = partAtenFull(r, PART_EXTENTS(partKnown(used)), partAtenInt(r, 1),
                          partPairDtype(r));
  partRewriteNeeds(r, !partIsComplex(r->torch, window));
  int64_t front = (length - used) / 2;
  window = partAtenPad(
      r, window,
      PART_EXTENTS(partKnown(front), partKnown(length - used - front)),
      (MlirValue){0});
  double scale = pow((double)length, -powerOfScale(r, isInverse));
  return (Frames){{length, length, isInverse, scale},
                  hop,
                  (length + hop - 1) / hop,
                  window};
}

static MlirValue shortTime(PartRewrite *r) {
  Frames f = readFrames(r, false);
  int64_t length = f.transform.length;
  bool stacks = !partIsComplex(r->torch, partResult(r->op, 0));
  partRewriteNeeds(r, !partIsComplex(r->torch, r->self) &&
                          !partGivenFlag(&r->call, "align_to_window"));
  MlirValue x = partAtenPad(
      r, r->self,
      PART_EXTENTS(partKnown(0), partKnown((f.rows * f.hop) - length)),
      (MlirValue){0});
  PartExtent rows = partExtentDiv(r, partExtentAt(r, x, -1), partKnown(f.hop));
  x = partAtenNarrow(r, x, -1, partKnown(0),
                     partExtentMul(r, rows, partKnown(f.hop)));
  x = inRows(r, x, f.hop);
  PartValues runs = {0};
  for (int64_t i = 0; i < f.rows && !PART_FAILED(r); ++i)
    PART_PUSH(&r->torch->arena, &runs,
              partAtenTrim(r, x, -2, i, f.rows - 1 - i));
  x = withLength(r, partAtenCat(r, -1, runs.count, runs.items), length);
  f.transform.kept =
      partExtentKnown(r, partExtentAt(r, partResult(r->op, 0), -2 - stacks));
  PartPair z =
      transform(r, f.transform, (PartPair){.re = partAtenMul(r, x, f.window)});
  z = (PartPair){partAtenTranspose(r, z.re, -1, -2),
                 partAtenTranspose(r, z.im, -1, -2)};
  return stacks ? partPairStack(r, z) : partPairJoin(r, z);
}

// Adds up the frames, each a hop after the last, and cuts the result's part.
static MlirValue overlap(PartRewrite *r, const Frames *f, MlirValue frames) {
  int64_t length = f->transform.length;
  int64_t edge = partGivenFlag(&r->call, "center") ? length / 2 : 0;
  return partAtenTrim(r, partAtenOverlap(r, frames, f->hop), -1, edge,
                      (f->rows * f->hop) - length +
                          (partGiven(&r->call, "length").ptr ? 0 : edge));
}

static MlirValue inverseShortTime(PartRewrite *r) {
  Frames f = readFrames(r, true);
  PartPair z = partPairOf(r, r->self);
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  EACH_PART(z, partAtenTranspose(r, x, -1, -2));
  MlirValue frames = partAtenMul(r, toReals(r, f.transform, z), f.window);
  MlirValue squares = partAtenExpand(
      r, partAtenMul(r, f.window, f.window),
      PART_EXTENTS(partExtentAt(r, frames, -2), partKnown(f.transform.length)));
  MlirValue x = partAtenDiv(r, overlap(r, &f, frames), overlap(r, &f, squares));
  if (!partGiven(&r->call, "length").ptr)
    return x;
  PartExtent more =
      partExtentSub(r, partGivenExtent(r, "length"), partExtentAt(r, x, -1));
  return partAtenPad(r, x, PART_EXTENTS(partKnown(0), more), (MlirValue){0});
}

const PartRule partFourierRules[] = {
    {"fft_fft fft_fft2 fft_fftn fft_rfft fft_rfft2 fft_rfftn _fft_r2c _fft_c2c",
     fourier, NULL},
    {"fft_ifft fft_ifft2 fft_ifftn fft_irfft fft_irfft2 fft_irfftn _fft_c2r",
     fourier, "inverse"},
    {"stft", shortTime, NULL},
    {"istft", inverseShortTime, NULL},
    {0},
};

// Fourier transforms in any number of dimensions, and short-time ones.
#include "Rewrite/Pieces/Spectra.h"
#include "Rewrite/Rules/Rules.h"

// Returns the power of the length by which the op divides.
static double powerOfScale(PartRewrite *r, bool isInverse) {
  MlirStringRef norm = partGivenString(&r->call, "norm");
  if (partGiven(&r->call, "normalization").ptr)
    return (double)partGivenInt(&r->call, "normalization") / 2;
  if (partEquals(norm, "ortho") || partGivenFlag(&r->call, "normalized"))
    return 0.5;
  return partEquals(norm, "forward") != isInverse;
}

static bool givesHalf(PartRewrite *r) {
  const char *name = partOpInfo(r->torch, r->op)->name;
  return strstr(name, "_rfft") || strstr(name, "_ihfft") ||
         partGivenFlag(&r->call, "onesided");
}

// Those that the op gives for its dimensions. One below 1 means the default.
static PartExtents givenLengths(PartRewrite *r) {
  if (partGiven(&r->call, "n").ptr)
    return *PART_EXTENTS(partGivenExtent(r, "n"));
  return partGiven(&r->call, "s").ptr ? partGivenExtents(r, "s")
                                      : (PartExtents){0};
}

// The length of the signal that half a spectrum stands for.
static PartExtent lengthOfHalf(PartRewrite *r, PartPair z) {
  if (partGiven(&r->call, "last_dim_size").ptr)
    return partGivenExtent(r, "last_dim_size");
  return partExtentMul(
      r, partExtentSub(r, partExtentAt(r, z.re, -1), partKnown(1)),
      partKnown(2));
}

// `detail` is not null if it is an inverse. The last dimension is the one that
// holds half a spectrum, so it comes first from reals and last to them.
static MlirValue fourier(PartRewrite *r) {
  int rank = r->result->rank;
  bool isInverse = r->detail || partGivenIs(&r->call, "forward", false);
  bool givesReals = !partIsComplex(r->torch, partResult(r->op, 0));
  PartInts dims = partGivenInts(&r->call, "dim");
  PartExtents lengths = givenLengths(r);
  int first = lengths.rank ? rank - lengths.rank : 0;
  for (int dim = dims.count ? rank : first; dim < rank; ++dim)
    partIntsPush(&dims, dim);
  PartPair z = partPairOf(r, r->self);
  for (int step = 0; step < dims.count && !PART_FAILED(r); ++step) {
    int i = givesReals ? step : dims.count - 1 - step;
    int dim = partCheckDim(&r->call, dims.items[i], rank);
    bool isLast = i + 1 == dims.count;
    PART_EACH_PART(z, partAtenTranspose(r, x, dim, -1));
    PartTransform t = {lengths.at[i], isInverse, powerOfScale(r, isInverse),
                       false};
    if (!t.length.value.ptr && t.length.known < 1) {
      t.fits = !(givesReals && isLast);
      t.length = t.fits ? partExtentAt(r, z.re, -1) : lengthOfHalf(r, z);
    }
    // This is the very call that a dynamic length would become.
    partRewriteNeeds(r, !t.length.value.ptr ||
                            !partGivenFlag(&r->call, "onesided"));
    z = givesReals && isLast
            ? (PartPair){.re = partPairToReals(r, t, z)}
            : partPairTransform(r, t, z, isLast && givesHalf(r));
    PART_EACH_PART(z, partAtenTranspose(r, x, dim, -1));
  }
  return givesReals ? z.re : partPairJoin(r, z);
}

// Short-time transforms. The signal is laid out in rows of one hop, so a frame
// is a few rows in a run.

typedef struct Frames {
  PartTransform transform;
  int64_t hop, rows;
  MlirValue window; // as long as a frame
} Frames;

static Frames readFrames(PartRewrite *r, bool isInverse) {
  int64_t length = partGivenInt(&r->call, "n_fft"),
          hop = partGivenIntOr(&r->call, "hop_length", length / 4),
          used = partGivenIntOr(&r->call, "win_length", length);
  if (!partAtenTableFits(r, length) || !partRewriteNeeds(r, hop > 0))
    return (Frames){{.length = partKnown(1)}, 1, 1, {0}};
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
  return (Frames){
      {partKnown(length), isInverse, powerOfScale(r, isInverse), true},
      hop,
      (length + hop - 1) / hop,
      window};
}

static MlirValue shortTime(PartRewrite *r) {
  Frames f = readFrames(r, false);
  int64_t length = f.transform.length.known;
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
  x = partAtenInRows(r, x, f.hop);
  PartValues runs = {0};
  for (int64_t i = 0; i < f.rows && !PART_FAILED(r); ++i)
    PART_PUSH(&r->torch->arena, &runs,
              partAtenTrim(r, x, -2, i, f.rows - 1 - i));
  x = partAtenWithLength(r, partAtenCat(r, -1, runs.count, runs.items),
                         f.transform.length);
  PartPair z = partPairTransform(r, f.transform,
                                 (PartPair){.re = partAtenMul(r, x, f.window)},
                                 !partGivenIs(&r->call, "onesided", false));
  z = (PartPair){partAtenTranspose(r, z.re, -1, -2),
                 partAtenTranspose(r, z.im, -1, -2)};
  return stacks ? partPairStack(r, z) : partPairJoin(r, z);
}

// Adds up the frames, each a hop after the last, and cuts the result's part.
static MlirValue overlap(PartRewrite *r, const Frames *f, MlirValue frames) {
  int64_t length = f->transform.length.known;
  int64_t edge = partGivenFlag(&r->call, "center") ? length / 2 : 0;
  return partAtenTrim(r, partAtenOverlap(r, frames, f->hop), -1, edge,
                      (f->rows * f->hop) - length +
                          (partGiven(&r->call, "length").ptr ? 0 : edge));
}

static MlirValue inverseShortTime(PartRewrite *r) {
  Frames f = readFrames(r, true);
  PartPair z = partPairOf(r, r->self);
  partRewriteNeeds(r, partIsFloat(r->result->dtype));
  PART_EACH_PART(z, partAtenTranspose(r, x, -1, -2));
  MlirValue frames =
      partAtenMul(r, partPairToReals(r, f.transform, z), f.window);
  MlirValue squares = partAtenExpand(
      r, partAtenMul(r, f.window, f.window),
      PART_EXTENTS(partExtentAt(r, frames, -2), f.transform.length));
  MlirValue x = partAtenDiv(r, overlap(r, &f, frames), overlap(r, &f, squares));
  if (!partGiven(&r->call, "length").ptr)
    return x;
  PartExtent more =
      partExtentSub(r, partGivenExtent(r, "length"), partExtentAt(r, x, -1));
  return partAtenPad(r, x, PART_EXTENTS(partKnown(0), more), (MlirValue){0});
}

const PartRule partFourierRules[] = {
    {"fft_fft fft_fft2 fft_fftn fft_rfft fft_rfft2 fft_rfftn fft_hfft "
     "fft_hfft2 fft_hfftn _fft_r2c _fft_c2c",
     fourier, NULL},
    {"fft_ifft fft_ifft2 fft_ifftn fft_irfft fft_irfft2 fft_irfftn fft_ihfft "
     "fft_ihfft2 fft_ihfftn _fft_c2r",
     fourier, "inverse"},
    {"stft", shortTime, NULL},
    {"istft", inverseShortTime, NULL},
    {0},
};

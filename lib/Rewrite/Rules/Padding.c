// Padding with a constant, or with items of the tensor itself.
#include "Rewrite/Rules/Rules.h"

// Up to this width a mirror image is made of slices, which more backends have
// than `flip`.
enum { MaxSlices = 4 };

typedef MlirValue (*Border)(PartRewrite *r, MlirValue x, int dim, int64_t width,
                            bool isFront);

static MlirValue part(PartRewrite *r, MlirValue x, int dim, int64_t start,
                      int64_t length) {
  return partAtenNarrow(r, x, dim, partKnown(start), partKnown(length));
}

static MlirValue mirrored(PartRewrite *r, MlirValue x, int dim, int64_t width,
                          bool isFront) {
  int64_t start = isFront ? 1 : -1 - width;
  if (width > MaxSlices)
    return partAtenFlip(r, part(r, x, dim, start, width), dim);
  MlirValue slices[MaxSlices];
  for (int64_t i = 0; i < width; ++i)
    slices[i] = part(r, x, dim, start + width - 1 - i, 1);
  return partAtenCat(r, dim, (size_t)width, slices);
}

static MlirValue repeated(PartRewrite *r, MlirValue x, int dim, int64_t width,
                          bool isFront) {
  PartExtents shape = partExtentsOf(r, x);
  shape.at[partCheckDim(&r->call, dim, shape.rank)] = partKnown(width);
  return partAtenExpand(r, part(r, x, dim, isFront ? 0 : -1, 1), &shape);
}

static MlirValue wrapped(PartRewrite *r, MlirValue x, int dim, int64_t width,
                         bool isFront) {
  return part(r, x, dim, isFront ? -width : 0, width);
}

// A negative amount crops: before the borders are taken if they wrap, and
// otherwise after.
static MlirValue padWith(PartRewrite *r, Border border) {
  PartInts amounts = partGivenInts(
      &r->call, partGiven(&r->call, "pad").ptr ? "pad" : "padding");
  MlirValue x = r->self;
  partRewriteNeeds(r, amounts.count % 2 == 0);
  for (int i = 0; i < amounts.count && !PART_FAILED(r); i += 2) {
    int dim = -1 - (i / 2);
    int64_t front = amounts.items[i], back = amounts.items[i + 1];
    int64_t cropFront = front < 0 ? -front : 0, cropBack = back < 0 ? -back : 0;
    if (border == wrapped) {
      x = partAtenTrim(r, x, dim, cropFront, cropBack);
      cropFront = cropBack = 0;
    }
    MlirValue parts[3];
    size_t count = 0;
    if (front > 0)
      parts[count++] = border(r, x, dim, front, true);
    parts[count++] = x;
    if (back > 0)
      parts[count++] = border(r, x, dim, back, false);
    x = partAtenTrim(r, partAtenCat(r, dim, count, parts), dim, cropFront,
                     cropBack);
  }
  return x;
}

// `detail` is the mode, for an op that has no such argument.
static MlirValue pad(PartRewrite *r) {
  static const struct {
    const char *mode;
    Border border;
    const char *ops[3]; // by the number of axes
  } Modes[] = {
      {"reflect",
       mirrored,
       {"aten.reflection_pad1d.default", "aten.reflection_pad2d.default",
        "aten.reflection_pad3d.default"}},
      {"replicate",
       repeated,
       {"aten.replication_pad1d.default", "aten.replication_pad2d.default",
        "aten.replication_pad3d.default"}},
      {"circular", wrapped, {0}}};
  MlirStringRef mode = r->detail
                           ? partRef(r->detail)
                           : partConstantString(partGiven(&r->call, "mode"));
  PartInts known;
  for (size_t i = 0; i < PART_COUNT(Modes); ++i) {
    if (!partEquals(mode, Modes[i].mode))
      continue;
    if (r->detail || partConstantInts(partGiven(&r->call, "pad"), &known))
      return padWith(r, Modes[i].border);
    // Widths that are known only at run time need the op of that mode.
    int axes = partGivenExtents(r, "pad").rank / 2;
    if (!partRewriteNeeds(r, axes >= 1 && axes <= 3 && Modes[i].ops[0]))
      return (MlirValue){0};
    return PART_ATEN(r, Modes[i].ops[axes - 1], r->result->type, r->self,
                     partGiven(&r->call, "pad"));
  }
  partRewriteNeeds(r, partEquals(mode, "constant"));
  PartExtents amounts = partGivenExtents(r, "pad");
  return partAtenPad(r, r->self, &amounts, partGiven(&r->call, "value"));
}

const PartRule partPaddingRules[] = {
    {"pad", pad, NULL},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", pad, "reflect"},
    {"replication_pad1d replication_pad2d replication_pad3d", pad, "replicate"},
    {"_pad_circular", pad, "circular"},
    {0},
};

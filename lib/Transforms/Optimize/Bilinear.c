// Finds a bilinear resize in its gathers and blends. Its indices and weights
// are worked out and compared, so it does not matter how they are spelt.
#include "Eval/Eval.h"
#include "Torch/Ops/Sizes.h"
#include "Torch/Semantics/Elements.h"
#include "Transforms/Optimize/Folding.h"
#include "Transforms/Optimize/Idioms.h"

#include <math.h>

enum { MostSteps = 1024 };

typedef struct Reader {
  PartRewrite *r;
  PartEval folder;
  int steps;
} Reader;

// NOLINTNEXTLINE(misc-no-recursion): bounded by MostSteps.
static bool runOperands(Reader *reader, MlirOperation op) {
  for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
    MlirOperation source = partDefiningOp(partOperand(op, i));
    if (source.ptr && partOpRole(reader->r->torch, source) == PartRoleConstant)
      continue;
    if (!source.ptr || ++reader->steps > MostSteps ||
        !runOperands(reader, source) || !partEvalOp(&reader->folder, source))
      return false;
  }
  return true;
}

// Reads a constant that runs along `dim` of the result. Null if it is not one.
static const PartConstant *along(Reader *reader, char letter, int dim) {
  PartRewrite *r = reader->r;
  MlirValue value = partMatched(partMatchOf(r), letter);
  MlirOperation op = partDefiningOp(value);
  PartInts shape = partShapeOf(partRewriteTensor(r, value));
  PartInts wanted = partShapeAlong(4 - dim, 0, r->result->sizes[dim]);
  PartConstant *literal = PART_NEW(&reader->folder.arena, PartConstant, 1);
  if (!partRewriteNeeds(r, op.ptr && partSameShape(&shape, &wanted)))
    return NULL;
  if (partReadConstant(r->torch, &reader->folder.arena, value, literal))
    return literal;
  const PartConstant *folded =
      runOperands(reader, op) ? partFold(&reader->folder, op) : NULL;
  partRewriteNeeds(r, folded);
  return folded;
}

static double itemOf(const PartConstant *constant, int64_t index) {
  return partLoadNumber(constant->dtype, partElementAt(constant, index));
}

// torch-mlir spells out an index for the batch and the channels too.
static void needsWhole(Reader *reader, char letter, int dim) {
  PartRewrite *r = reader->r;
  if (partIsNone(partMatched(partMatchOf(r), letter)))
    return;
  const PartConstant *index = along(reader, letter, dim);
  for (int64_t i = 0; !PART_FAILED(r) && i < r->result->sizes[dim]; ++i)
    partRewriteNeeds(r, itemOf(index, i) == (double)i);
}

// Returns a bit for each value of `align_corners` that gives this axis.
// `letters` name its first index, its second, and the weight of the second.
static unsigned alignments(Reader *reader, const char *letters, int dim,
                           int64_t size) {
  const PartConstant *low = along(reader, letters[0], dim),
                     *high = along(reader, letters[1], dim),
                     *weight = along(reader, letters[2], dim);
  double from = (double)size, to = (double)reader->r->result->sizes[dim];
  unsigned fitting = 3;
  for (int64_t i = 0; !PART_FAILED(reader->r) && i < (int64_t)to; ++i) {
    double places[] = {fmax((((double)i + 0.5) * from / to) - 0.5, 0),
                       (double)i * (from - 1) / fmax(to - 1, 1)};
    for (int aligns = 0; aligns < 2; ++aligns)
      if (itemOf(high, i) != fmin(itemOf(low, i) + 1, from - 1) ||
          !(fabs(itemOf(weight, i) - 0.5) <= 0.5) ||
          fabs(itemOf(low, i) + itemOf(weight, i) - places[aligns]) >
              0x1p-21 * (places[aligns] + 1))
        fitting &= ~(1U << aligns);
  }
  return fitting;
}

MlirValue partJoinBilinear(PartRewrite *r) {
#define CORNER(row, column)                                                    \
  "index.Tensor*(x,prim.ListConstruct(n,m," row "," column "))"
  static const char *const Corners[] = {CORNER("i", "k"), CORNER("i", "l"),
                                        CORNER("j", "k"), CORNER("j", "l")};
#undef CORNER
  PartMatch *match = partMatchOf(r);
  Reader reader = {r, partFolderCreate(r->torch), 0};
  partRewriteNeeds(r, r->result->rank == 4 && partIsFloat(r->result->dtype));
  for (int i = 0; i < 4 && !PART_FAILED(r); ++i) {
    match->letters['n' - 'a'] = match->letters['m' - 'a'] = (MlirValue){0};
    partRewriteNeeds(r, partMatch(match, Corners[i], match->letters[i]));
    needsWhole(&reader, 'n', 0);
    needsWhole(&reader, 'm', 1);
  }
  const PartType *x = partRewriteTensor(r, partMatched(match, 'x'));
  unsigned fitting = 0;
  if (partRewriteNeeds(r, x->rank == 4 && x->dtype == r->result->dtype &&
                              partSameSizes(x->sizes, r->result->sizes, 2)))
    fitting = alignments(&reader, "ijv", 2, x->sizes[2]) &
              alignments(&reader, "klu", 3, x->sizes[3]);
  partEvalRelease(&reader.folder);
  if (!partRewriteNeeds(r, fitting))
    return (MlirValue){0};
  return PART_ATEN(
      r, "aten.upsample_bilinear2d.vec", r->result->type,
      partMatched(match, 'x'),
      partAtenInts(r, &PART_INTS(r->result->sizes[2], r->result->sizes[3])),
      partAtenBool(r, fitting == 2), (MlirValue){0});
}

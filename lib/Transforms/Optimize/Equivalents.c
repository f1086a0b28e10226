#include "Transforms/Optimize/Equivalents.h"

#include "Rewrite/Decompose.h"
#include "Rewrite/Pieces/Literals.h"
#include "Rewrite/Rules/Rules.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Quantized.h"
#include "Torch/Semantics/Symbols.h"
#include "Transforms/Optimize/FoldNorms.h"
#include "Transforms/Optimize/Folding.h"
#include "Transforms/Optimize/Intervals.h"

#include <math.h>

enum { MostPieces = 64 };

// `detail` is a reduction of floats.
static MlirValue anyAsReduction(PartRewrite *r) {
  MlirValue x =
      partAtenCast(r, partAtenCast(r, r->self, PartBool), PartFloat32);
  partRewriteNeeds(r, partRewriteTensor(r, x)->elements != 0);
  x = partAtenReduce(r, r->detail, x,
                     partGivenDims(&r->call, "dim", partAtenRank(r, x)),
                     partGivenFlag(&r->call, "keepdim"));
  return partAtenWith(r, "gt", x, 0);
}

// Zeros fill each dimension up to a power of two, by which a mean divides
// exactly.
static MlirValue sumAsMean(PartRewrite *r) {
  const PartType *type = partRewriteTensor(r, r->self);
  PartDims dims = partGivenDims(&r->call, "dim", type->rank);
  PartExtents amounts = {0};
  double count = 1;
  partRewriteNeeds(r, type->dtype == PartFloat32 &&
                          r->result->dtype == PartFloat32);
  for (int dim = type->rank - 1; dims & partDimRange(0, dim + 1); --dim) {
    int64_t size = dims & partDimBit(dim) ? type->sizes[dim] : 1, whole = 1;
    while (partRewriteNeeds(r, size > 0 && size <= INT32_MAX) && whole < size)
      whole *= 2;
    partExtentsAppend(r, &amounts, partKnown(0));
    partExtentsAppend(r, &amounts, partKnown(whole - size));
    count *= (double)whole;
  }
  MlirValue x = partAtenPad(r, r->self, &amounts, (MlirValue){0});
  return partAtenWith(
      r, "mul",
      partAtenReduce(r, "mean", x, dims, partGivenFlag(&r->call, "keepdim")),
      count);
}

// The second mean takes off what the first has missed of a flat row.
static MlirValue varianceByMeans(PartRewrite *r) {
  MlirValue x = partAtenWiden(r, r->self);
  PartExtents shape = partExtentsOf(r, x);
  PartDims dims = partGivenDims(&r->call, "dim", shape.rank);
  double correction = partGivenNumber(&r->call, "correction", 1);
  for (int round = 0; round < 2; ++round)
    x = partAtenSub(r, x, partAtenReduce(r, "mean", x, dims, true));
  x = partAtenReduce(r, "mean", partAtenMul(r, x, x), dims,
                     partGivenFlag(&r->call, "keepdim"));
  if (correction == 0)
    return x;
  double count =
      (double)partExtentKnown(r, partExtentsProduct(r, &shape, dims));
  partRewriteNeeds(r, count > correction);
  return partAtenWith(r, "mul", x, count / (count - correction));
}

// Only where PyTorch computes it so too, as near points lose digits.
static MlirValue distancesByProduct(PartRewrite *r) {
  enum { WhereLarge, Always, FewPoints = 25 };
  MlirValue points[] = {r->self, partGiven(&r->call, "x2")}, squares[2];
  int64_t mode = partGivenIntOr(&r->call, "compute_mode", WhereLarge);
  bool isLarge = false;
  for (int i = 0; i < 2; ++i) {
    PartExtent count = partExtentAt(r, points[i], -2);
    isLarge |= count.known > FewPoints;
    squares[i] =
        partAtenReduce(r, "sum", partAtenMul(r, points[i], points[i]),
                       partDimBit(partAtenRank(r, points[i]) - 1), true);
  }
  partRewriteNeeds(r, partGivenIs(&r->call, "p", 2) &&
                          (mode == Always || (mode == WhereLarge && isLarge)));
  MlirValue x = partAtenMatmul(r, partAtenWith(r, "mul", points[0], -2),
                               partAtenTranspose(r, points[1], -1, -2));
  x = partAtenAdd(r, partAtenAdd(r, x, squares[0]),
                  partAtenTranspose(r, squares[1], -1, -2));
  return partAtenUnary(r, "sqrt", partAtenUnary(r, "relu", x));
}

// Each round adds what lies twice as far back.
static MlirValue cumsumByDoubling(PartRewrite *r) {
  int dim = partGivenDim(&r->call, "dim", r->result->rank);
  MlirValue x = partAtenCast(r, r->self, r->result->dtype);
  int64_t size = partExtentKnown(r, partExtentAt(r, x, dim));
  partRewriteNeeds(r, r->result->dtype != PartFloat16 &&
                          r->result->dtype != PartBFloat16);
  for (int64_t back = 1; back < size && !PART_FAILED(r); back *= 2) {
    MlirValue sums = partAtenAdd(r, partAtenTrim(r, x, dim, back, 0),
                                 partAtenTrim(r, x, dim, 0, back));
    x = partAtenCat(r, dim,
                    PART_VALUES(partAtenTrim(r, x, dim, 0, size - back), sums));
  }
  return x;
}

static MlirValue flipAsSlices(PartRewrite *r) {
  PartInts dims = partGivenInts(&r->call, "dims");
  MlirValue x = r->self, slices[MostPieces];
  for (int i = 0; i < dims.count; ++i) {
    int dim = partCheckDim(&r->call, dims.items[i], r->result->rank);
    int64_t size = partExtentKnown(r, partExtentAt(r, x, dim));
    for (int64_t j = 0; j < size && partRewriteNeeds(r, size <= MostPieces);
         ++j)
      slices[j] =
          partAtenNarrow(r, x, dim, partKnown(size - 1 - j), partKnown(1));
    x = partAtenCat(r, dim, (size_t)size, slices);
  }
  return x;
}

// The host writes in place, which is cheaper for a small part or for a state.
static MlirValue scatterAsCat(PartRewrite *r) {
  enum { LeastShare = 4 };
  PartInts shape = partShapeOf(r->result);
  PartSlice slice = partReadSlice(&r->call, &shape);
  int64_t size = shape.items[slice.dim], end = slice.start + slice.count;
  if (!partRewriteNeeds(r, size > 0 && slice.step == 1 &&
                               slice.count * LeastShare >= size &&
                               !partIsState(r->torch, r->self)))
    return (MlirValue){0};
  MlirValue pieces[3];
  size_t count = 0;
  if (slice.start)
    pieces[count++] =
        partAtenTrim(r, r->self, slice.dim, 0, size - slice.start);
  pieces[count++] =
      partAtenCast(r, partGiven(&r->call, "src"), r->result->dtype);
  if (end < size)
    pieces[count++] = partAtenTrim(r, r->self, slice.dim, end, 0);
  return partAtenCat(r, slice.dim, count, pieces);
}

// Each piece brings one dimension to its place, and has a rank of at most 4.
static MlirValue permuteInPieces(PartRewrite *r) {
  PartInts order = partGivenInts(&r->call, "dims"),
           held = partSwapOrder(order.count, 0, 0);
  MlirValue x = r->self;
  partRewriteNeeds(r, order.count > 4 && order.count == r->result->rank &&
                          r->result->elements > 0);
  for (int to = 0, from; to < order.count && !PART_FAILED(r); ++to) {
    for (from = to; from < order.count - 1 &&
                    held.items[from] !=
                        partCheckDim(&r->call, order.items[to], order.count);)
      ++from;
    PartExtents shape = partExtentsOf(r, x), moved = shape;
    for (int dim = from; dim > to; --dim) {
      moved.at[dim] = shape.at[dim - 1];
      held.items[dim] = held.items[dim - 1];
    }
    moved.at[to] = shape.at[from];
    if (from == to)
      continue;
    x = partAtenView(
        r, x,
        PART_EXTENTS(
            partExtentsProduct(r, &shape, partDimRange(0, to)),
            partExtentsProduct(r, &shape, partDimRange(to, from)),
            shape.at[from],
            partExtentsProduct(r, &shape, partDimRange(from + 1, shape.rank))));
    x = partAtenView(r, partAtenTranspose(r, x, 1, 2), &moved);
  }
  return x;
}

// Dynamic sizes

// Then the host computes with the size anyway, and perhaps with this op's
// result, which would cost a partition.
static bool isOperandOfArithmetic(PartTorch *torch, MlirValue size) {
  enum { MostUses = 1024 };
  int count = 0;
  PART_FOR_USES (use, size) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (++count > MostUses ||
        (partIsTensor(partTypeOf(torch, partOperand(user, 0))) &&
         !partOpIsOneOf(torch, user, "aten.slice.Tensor")))
      return true;
  }
  return false;
}

// The op's `end` anew, which must be the size of a tensor.
static MlirValue ownEnd(PartRewrite *r) {
  MlirOperation size = partDefiningOp(partGiven(&r->call, "end"));
  if (!partRewriteNeeds(
          r, partOpIsOneOf(r->torch, size, "aten.sym_size.int") &&
                 !isOperandOfArithmetic(r->torch, partResult(size, 0))))
    return (MlirValue){0};
  return PART_ATEN(r, "aten.size.int", mlirValueGetType(partResult(size, 0)),
                   partOperand(size, 0), partOperand(size, 1));
}

static MlirValue sliceWithOwnEnd(PartRewrite *r) {
  partRewriteNeeds(r, !partIsSizeForSlice(r->torch, partDefiningOp(partGiven(
                                                        &r->call, "end"))));
  return PART_ATEN(r, "aten.slice.Tensor", r->result->type, r->self,
                   partGiven(&r->call, "dim"), partGiven(&r->call, "start"),
                   ownEnd(r), partGiven(&r->call, "step"));
}

static MlirValue arangeAsSlice(PartRewrite *r) {
  enum { MostItems = 1 << 17 };
  MlirValue end = ownEnd(r);
  int64_t start = partGiven(&r->call, "start").ptr
                      ? partGivenInt(&r->call, "start")
                      : 0,
          most = end.ptr
                     ? partLargestSize(
                           r->torch, partDefiningOp(partGiven(&r->call, "end")))
                     : 0;
  partRewriteNeeds(r, start >= 0 && start < most && most <= MostItems &&
                          partGivenNumber(&r->call, "step", 1) == 1);
  return PART_ATEN(r, "aten.slice.Tensor", r->result->type,
                   partAtenIota(r, partKnown(most), r->result->dtype),
                   partAtenInt(r, 0), partAtenInt(r, start), end,
                   partAtenInt(r, 1));
}

// Resizing

// By a whole factor, each pixel is repeated.
static MlirValue nearestAsRepeats(PartRewrite *r) {
  MlirValue x = r->self;
  MlirOperation factors = partListOp(partGiven(&r->call, "scale_factors"));
  for (int dim = 3; dim >= 2 && partRewriteNeeds(r, r->result->rank == 4);
       --dim) {
    PartExtents shape = partExtentsOf(r, x), wide = shape;
    double factor = (double)r->result->sizes[dim] / (double)shape.at[dim].known;
    partRewriteNeeds(
        r, !factors.ptr ||
               partConstantNumber(partOperand(factors, dim - 2), &factor));
    if (!partRewriteNeeds(r, factor >= 1 && factor <= MostPieces &&
                                 factor == floor(factor)))
      break;
    partExtentsInsert(r, &wide, dim + 1, partKnown((int64_t)factor));
    shape.at[dim] = partExtentMul(r, shape.at[dim], wide.at[dim + 1]);
    x = partAtenView(
        r, partAtenExpand(r, partAtenUnsqueeze(r, x, dim + 1), &wide), &shape);
  }
  return x;
}

// Batch norms

// After a dq, the weight is quantized too, so that the bracket stays one.
static MlirValue normAsConvolution(PartRewrite *r) {
  PartChannelMap map = partReadBatchNorm(r);
  if (!partRewriteNeeds(r, r->result->rank <= 4 &&
                               r->result->dtype == PartFloat32))
    return (MlirValue){0};
  PartInts shape = PART_INTS(map.count, 1, 1, 1);
  double *signs = PART_NEW(&r->torch->arena, double, (size_t)map.count);
  MlirValue weight = partAtenLiteral(r, &shape, map.factors, PartFloat32),
            x = r->self;
  for (int64_t i = 0; i < map.count; ++i) {
    signs[i] = INT8_MAX * ((map.factors[i] > 0) - (map.factors[i] < 0));
    map.factors[i] = signs[i] != 0 ? map.factors[i] / signs[i] : 1;
  }
  if (partIsDequantize(r->torch, partDefiningOp(x)))
    weight = partAtenDequantizeRows(
        r, partAtenLiteral(r, &shape, signs, PartInt8), map.factors);
  for (int dim = r->result->rank; dim < 4; ++dim)
    x = partAtenUnsqueeze(r, x, dim);
  MlirValue ones = partAtenInts(r, &PART_INTS(1, 1));
  x = PART_ATEN(
      r, "aten.conv2d.default", partRewriteTensor(r, x)->type, x, weight,
      partAtenLiteral(r, &PART_INTS(map.count), map.terms, PartFloat32), ones,
      partAtenInts(r, &PART_INTS(0, 0)), ones, partAtenInt(r, map.count));
  return partAtenSqueeze(r, x, partDimRange(r->result->rank, 4));
}

static MlirValue normAsArithmetic(PartRewrite *r) {
  PartChannelMap map = partReadBatchNorm(r);
  if (!partRewriteNeeds(r, r->result->dtype == PartFloat32))
    return (MlirValue){0};
  PartInts shape = partShapeAlong(r->result->rank, 1, map.count);
  MlirValue scaled = partAtenMul(
      r, r->self, partAtenLiteral(r, &shape, map.factors, PartFloat32));
  return partAtenAdd(r, scaled,
                     partAtenLiteral(r, &shape, map.terms, PartFloat32));
}

typedef struct Row {
  const char *ops;
  PartRule forms[3];
} Row;

static const Row Rows[] = {
    {"alias clone", {{.apply = partRuleIdentity}}},
    {"any any.dim any.dims",
     {{NULL, anyAsReduction, "amax"}, {NULL, anyAsReduction, "mean"}}},
    {"sum.dim_IntList", {{.apply = sumAsMean}}},
    {"var.correction", {{.apply = varianceByMeans}}},
    {"_cdist_forward", {{.apply = distancesByProduct}}},
    {"cumsum", {{.apply = cumsumByDoubling}}},
    {"flip", {{.apply = flipAsSlices}}},
    {"slice_scatter", {{.apply = scatterAsCat}}},
    {"index.Tensor", {{.apply = partIndexAsSlices}}},
    {"permute", {{.apply = permuteInPieces}}},
    {"slice.Tensor", {{.apply = sliceWithOwnEnd}}},
    {PART_ARANGES, {{.apply = arangeAsSlice}}},
    {"upsample_nearest2d.vec", {{.apply = nearestAsRepeats}}},
    {"upsample_bilinear2d.vec", {{NULL, partRuleResampleAxes, "l2"}}},
    {PART_BATCH_NORMS,
     {{.apply = normAsArithmetic}, {.apply = normAsConvolution}}},
    {"convolution conv1d conv2d",
     {{.apply = partConvolutionInPieces},
      {NULL, partConvolutionInPieces, "stride"},
      {.apply = partConvolutionAsProducts}}},
    {"max_pool2d max_pool2d_with_indices", {{.apply = partMaxPoolInPieces}}},
    {0},
};

static const PartRule *formsOf(PartTorch *torch, MlirOperation op) {
  static const void *const Tables[] = {Rows, NULL};
  const Row *row = partFindRow(torch, op, Tables, sizeof(Row));
  return row && partOpInfo(torch, op)->schema ? row->forms : NULL;
}

bool partHasEquivalent(PartTorch *torch, MlirOperation op) {
  if (!formsOf(torch, op))
    return false;
  if (partOpIsOneOf(torch, op, "aten.slice.Tensor " PART_ARANGES))
    return partOpIsOneOf(torch, partDefiningOp(partArgument(torch, op, "end")),
                         "aten.sym_size.int");
  // A copy in another memory format is more than its operand.
  return partIsNone(partArgument(torch, op, "memory_format"));
}

// The backend need not have the ops that only prepare constants.
static void foldPieces(PartTorch *torch, PartOps *pieces, MlirValue result) {
  PartEval folder = partFolderCreate(torch);
  PartOps all = {0};
  for (size_t i = 0; i < pieces->count; ++i) {
    MlirOperation op = pieces->items[i];
    PartBuilder builder = partBuilderBefore(torch, op);
    builder.created = &all;
    bool isConstant =
        partMayFold(torch, op) && partResult(op, 0).ptr != result.ptr &&
        (!partIsTensor(partTypeOf(torch, partOperand(op, 0))) ||
         partIsTensorConstant(torch, partDefiningOp(partOperand(op, 0))));
    const PartConstant *value = isConstant ? partFold(&folder, op) : NULL;
    if (value)
      mlirValueReplaceAllUsesOfWith(partResult(op, 0),
                                    partBuildLiteral(&builder, value));
    PART_PUSH(&torch->arena, &all, op);
  }
  MlirOperation last = partDefiningOp(result);
  for (size_t i = all.count; i--;)
    if (all.items[i].ptr != last.ptr && partIsUnused(all.items[i])) {
      mlirOperationDestroy(all.items[i]);
      all.items[i].ptr = NULL;
    }
  *pieces = (PartOps){0};
  for (size_t i = 0; i < all.count; ++i)
    if (all.items[i].ptr)
      PART_PUSH(&torch->arena, pieces, all.items[i]);
  partEvalRelease(&folder);
}

static bool buildForm(PartTorch *torch, MlirOperation op, const PartRule *form,
                      PartOps *created, PartValues *replacements) {
  if (!partApplyRule(torch, op, form, created, replacements))
    return false;
  foldPieces(torch, created, replacements->items[0]);
  return true;
}

bool partBuildFirstEquivalent(PartTorch *torch, MlirOperation op,
                              PartOps *created, PartValues *replacements) {
  return buildForm(torch, op, formsOf(torch, op), created, replacements);
}

bool partBuildSecondEquivalent(PartTorch *torch, MlirOperation op,
                               PartOps *created, PartValues *replacements) {
  return buildForm(torch, op, formsOf(torch, op) + 1, created, replacements);
}

bool partBuildThirdEquivalent(PartTorch *torch, MlirOperation op,
                              PartOps *created, PartValues *replacements) {
  return buildForm(torch, op, formsOf(torch, op) + 2, created, replacements);
}

static const PartRule *formOnImages(PartTorch *torch, MlirOperation op) {
  static const PartRule Rules[] = {
      {"convolution", partRuleConvolveVolume, NULL},
      {"avg_pool3d max_pool3d_with_indices", partRulePoolVolume, NULL},
      {0}};
  static const void *const Tables[] = {Rules, NULL};
  return partFindRow(torch, op, Tables, sizeof(PartRule));
}

bool partIsOnVolumes(PartTorch *torch, MlirOperation op) {
  return formOnImages(torch, op);
}

bool partBuildOnImages(PartTorch *torch, MlirOperation op, PartOps *created,
                       PartValues *replacements) {
  return buildForm(torch, op, formOnImages(torch, op), created, replacements);
}

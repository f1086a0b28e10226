// torchao's quantization, which has a scale for each block of a tensor.
#include "Rewrite/Rules/Rules.h"
#include "Torch/Semantics/Elements.h"

#include <float.h>

// The first operand, viewed so that each block is the whole of `dims`.
typedef struct Blocks {
  MlirValue tensor;
  PartDims dims;
  PartExtents counts; // of blocks, along each dimension of the operand
  PartExtents spread; // the same, with ones at `dims`
} Blocks;

static Blocks blocksOf(PartRewrite *r) {
  PartExtents sizes = partGivenExtents(r, "block_size"), shape = {0};
  Blocks blocks = {0};
  partRewriteNeeds(r, sizes.rank == partAtenRank(r, r->self));
  for (int i = 0; i < sizes.rank && !PART_FAILED(r); ++i) {
    PartExtent size = partExtentAt(r, r->self, i), block = sizes.at[i];
    if (!partRewriteNeeds(
            r, block.value.ptr ||
                   (block.known > 0 &&
                    (size.value.ptr || size.known % block.known == 0))))
      break;
    PartExtent count = partExtentDiv(r, size, block);
    partExtentsAppend(r, &blocks.counts, count);
    if (!partExtentIs(count, 1)) {
      partExtentsAppend(r, &shape, count);
      partExtentsAppend(r, &blocks.spread, count);
    }
    if (partExtentIs(count, 1) || !partExtentIs(block, 1)) {
      blocks.dims |= partDimBit(shape.rank);
      partExtentsAppend(r, &shape, block);
      partExtentsAppend(r, &blocks.spread, partKnown(1));
    }
  }
  blocks.tensor = partAtenView(r, r->self, &shape);
  return blocks;
}

// Null if the argument is None.
static MlirValue byBlock(PartRewrite *r, const Blocks *blocks,
                         const char *name) {
  MlirValue given = partGiven(&r->call, name);
  return given.ptr ? partAtenView(r, given, &blocks->spread) : given;
}

static MlirValue unblocked(PartRewrite *r, MlirValue tensor) {
  PartExtents shape = partExtentsOf(r, r->self);
  return partAtenView(r, partAtenCast(r, tensor, r->result->dtype), &shape);
}

typedef struct Range {
  double low, high;
} Range;

// Without bounds, it is that of the dtype.
static Range rangeOf(PartRewrite *r, const char *dtypeName) {
  PartDtype dtype = partDtypeFromScalarType(partGivenInt(&r->call, dtypeName));
  if (!partRewriteNeeds(r, partHasArithmetic(dtype) && !partIsFloat(dtype)))
    return (Range){0, 1};
  return (Range){partGivenNumber(&r->call, "quant_min", partLowest(dtype)),
                 partGivenNumber(&r->call, "quant_max", partHighest(dtype))};
}

static MlirValue clampTo(PartRewrite *r, MlirValue tensor, Range range) {
  return partAtenClamp(r, tensor, partAtenFloat(r, range.low),
                       partAtenFloat(r, range.high));
}

static MlirValue quantize(PartRewrite *r) {
  Blocks blocks = blocksOf(r);
  MlirValue zeros = byBlock(r, &blocks, "zero_point");
  MlirValue factors =
      partAtenUnary(r, "reciprocal", byBlock(r, &blocks, "scale"));
  MlirValue steps =
      partAtenUnary(r, "round", partAtenMul(r, blocks.tensor, factors));
  return unblocked(r,
                   clampTo(r, zeros.ptr ? partAtenAdd(r, steps, zeros) : steps,
                           rangeOf(r, "output_dtype")));
}

static MlirValue dequantize(PartRewrite *r) {
  Blocks blocks = blocksOf(r);
  MlirValue zeros =
      partAtenCast(r, byBlock(r, &blocks, "zero_point"), r->result->dtype);
  MlirValue steps = partAtenCast(r, blocks.tensor, r->result->dtype);
  steps = zeros.ptr ? partAtenSub(r, steps, zeros) : steps;
  return unblocked(r, partAtenMul(r, steps, byBlock(r, &blocks, "scale")));
}

// Without `keepdim` a result lacks the dimensions that are one block.
static MlirValue asResult(PartRewrite *r, const Blocks *blocks,
                          MlirValue tensor) {
  PartExtents sizes = partGivenExtents(r, "block_size"), shape = {0};
  for (int i = 0; i < blocks->counts.rank; ++i)
    if (r->result->rank == sizes.rank || partExtentIs(sizes.at[i], 1) ||
        !partExtentIs(blocks->counts.at[i], 1))
      partExtentsAppend(r, &shape, blocks->counts.at[i]);
  partRewriteNeeds(r, shape.rank == r->result->rank);
  return partAtenView(r, tensor, &shape);
}

static MlirValue chooseScales(PartRewrite *r) {
  static const double LeastNormalHalf = 0x1p-14;
  Blocks blocks = blocksOf(r);
  Range range = rangeOf(r, "target_dtype");
  MlirStringRef mapping =
      partConstantString(partGiven(&r->call, "mapping_type"));
  MlirValue zero = partAtenFloat(r, 0), none = {0};
  MlirValue least = partAtenClamp(
      r, partAtenReduce(r, "amin", blocks.tensor, blocks.dims, true), none,
      zero);
  MlirValue most = partAtenClamp(
      r, partAtenReduce(r, "amax", blocks.tensor, blocks.dims, true), zero,
      none);
  MlirValue scales = {0};
  double width = range.high - range.low;
  if (partEquals(mapping, "ASYMMETRIC"))
    scales = partAtenWith(r, "div", partAtenSub(r, most, least), width);
  else if (partEquals(mapping, "SYMMETRIC"))
    scales = partAtenWith(
        r, "div",
        partAtenBinary(r, "maximum", partAtenUnary(r, "neg", least), most),
        width / 2);
  else if (partRewriteNeeds(r,
                            partEquals(mapping, "SYMMETRIC_NO_CLIPPING_ERR")))
    scales =
        partAtenBinary(r, "maximum", partAtenWith(r, "div", least, range.low),
                       partAtenWith(r, "div", most, range.high));
  double epsilon = partGivenNumber(
      &r->call, "eps",
      partAtenDtype(r, r->self) == PartFloat16 ? LeastNormalHalf : FLT_MIN);
  scales = partAtenClamp(r, scales, partAtenFloat(r, epsilon), none);
  MlirValue zeros = {0};
  if (partEquals(mapping, "ASYMMETRIC")) {
    MlirValue below = partAtenUnary(r, "round", partAtenDiv(r, least, scales));
    zeros = clampTo(
        r, partAtenWith(r, "add", partAtenUnary(r, "neg", below), range.low),
        range);
  } else {
    zeros = partAtenFull(
        r, &blocks.spread,
        partAtenInt(r, (int64_t)((range.low + range.high + 1) / 2)), PartInt32);
  }
  partRewriteGive(r, 1, asResult(r, &blocks, zeros));
  return asResult(r, &blocks, scales);
}

const PartRule partAffineRules[] = {
    {"torchao.quantize_affine", quantize, NULL},
    {"torchao.dequantize_affine", dequantize, NULL},
    {"torchao.choose_qparams_affine", chooseScales, NULL},
    {0},
};

// Ops that only move elements.
#include "Kernels/Libraries/Kernels.h"
#include "Kernels/Substitutes/Families.h"
#include "Rewrite/Pieces/Pairs.h"
#include "Torch/Ops/Indexing.h"

#include <math.h>

MlirValue partAtenLift(PartRewrite *r, MlirValue tensor) {
  return partAtenRank(r, tensor) ? tensor : partAtenUnsqueeze(r, tensor, 0);
}

MlirValue partAtenUnlift(PartRewrite *r, MlirValue tensor) {
  return partAtenSqueeze(r, tensor, r->result->rank ? 0 : partDimBit(0));
}

MlirValue partAtenFullLike(PartRewrite *r, MlirValue tensor, MlirValue number,
                           PartDtype dtype) {
  PartExtents shape = partExtentsOf(r, tensor);
  return partAtenFull(r, &shape, number, dtype);
}

bool partAtenIsEmpty(PartRewrite *r, MlirValue tensor) {
  return partIsAlwaysEmpty(partRewriteTensor(r, tensor));
}

// The kernel leaves out the sizes of operands that are empty at run time.
static MlirValue keepSizes(PartRewrite *r, const PartValues *items, int dim) {
  PartExtents shape = partExtentsOf(r, items->items[0]);
  bool mayBeEmpty = false;
  for (int i = 0; i < shape.rank; ++i)
    mayBeEmpty |= i != dim && shape.at[i].value.ptr;
  if (!partRewriteNeeds(r, mayBeEmpty))
    return (MlirValue){0};
  for (size_t i = 1; i < items->count; ++i)
    shape.at[dim] =
        partExtentAdd(r, shape.at[dim], partExtentAt(r, items->items[i], dim));
  return PART_ATEN(r, "aten.view.default", r->result->type,
                   partRewriteGiveAll(r, partCallKernel(r, NULL)),
                   partExtentsValue(r, &shape));
}

// The kernel takes one dtype, and an empty operand of another rank only at
// times.
static MlirValue concatenate(PartRewrite *r) {
  PartValues items = partGivenList(r, "tensors");
  size_t count = 0;
  bool changes = false;
  for (size_t i = 0; i < items.count; ++i) {
    MlirValue item = items.items[i];
    changes |=
        partAtenIsEmpty(r, item) || partAtenDtype(r, item) != r->result->dtype;
    if (!partAtenIsEmpty(r, item))
      items.items[count++] = partAtenCast(r, item, r->result->dtype);
  }
  int dim = partGivenDim(&r->call, "dim", r->result->rank);
  if (PART_FAILED(r))
    return (MlirValue){0};
  return changes ? partAtenCat(r, dim, count, items.items)
                 : keepSizes(r, &items, dim);
}

// Whether `weight` is a constant that is transposed for a product, and
// otherwise only looked up in.
static bool isTied(PartRewrite *r, MlirValue weight) {
  enum { MostUses = 64 };
  int uses = 0;
  bool isTransposed = false;
  PART_FOR_USES (use, weight) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool transposes =
        mlirOpOperandGetOperandNumber(use)
            ? partOpIsOneOf(r->torch, user, "aten.linear.default")
            : partOpIsOneOf(r->torch, user,
                            "aten.permute.default aten.t.default "
                            "aten.transpose.int aten.numpy_T.default");
    if (++uses > MostUses ||
        (!transposes &&
         !partOpIsOneOf(r->torch, user, "aten.embedding.default")))
      return false;
    isTransposed |= transposes;
  }
  return isTransposed &&
         partOpIs(partDefiningOp(weight), "torch.vtensor.literal");
}

// Looks up columns, so that only the transposed weight is stored.
static MlirValue embedTied(PartRewrite *r) {
  if (!partRewriteNeeds(r, isTied(r, r->self)))
    return (MlirValue){0};
  MlirValue indices = partGiven(&r->call, "indices");
  PartExtents shape = partExtentsOf(r, indices);
  MlirValue columns =
      partAtenIndexSelect(r, partAtenTranspose(r, r->self, 0, 1), 1,
                          partAtenFlatten(r, indices, 0, shape.rank));
  partExtentsAppend(r, &shape, partExtentAt(r, r->self, 1));
  return partAtenView(r, partAtenTranspose(r, columns, 0, 1), &shape);
}

// Padding

// Whether `size` is sure not to be negative.
// NOLINTNEXTLINE(misc-no-recursion): at most `depth` deep.
static bool isNatural(PartRewrite *r, MlirValue size, int depth) {
  MlirOperation op = partDefiningOp(size);
  int64_t known = 0;
  if (partConstantInt(size, &known))
    return known >= 0;
  if (depth && partOpIsOneOf(r->torch, op,
                             "aten.add.int aten.mul.int aten.floordiv.int"))
    return isNatural(r, partOperand(op, 0), depth - 1) &&
           isNatural(r, partOperand(op, 1), depth - 1);
  return partOpIsOneOf(r->torch, op, "aten.sym_size.int") ||
         (partOpIsOneOf(r->torch, op, "prim.max.int") &&
          isNatural(r, partOperand(op, 1), 0));
}

PartExtent partExtentAtLeastZero(PartRewrite *r, PartExtent size) {
  if (!size.value.ptr)
    return partKnown(size.known > 0 ? size.known : 0);
  return (PartExtent){.value = PART_ATEN(r, "prim.max.int",
                                         mlirValueGetType(size.value),
                                         size.value, partAtenInt(r, 0))};
}

static bool mayBeNegative(PartRewrite *r, PartExtent size) {
  enum { Depth = 4 };
  return size.value.ptr ? !isNatural(r, size.value, Depth) : size.known < 0;
}

// The kernel takes no negative amount, and no empty operand.
static MlirValue padThenCrop(PartRewrite *r) {
  PartExtents given = partGivenExtents(r, "pad"), grown = given;
  if (partAtenIsEmpty(r, r->self) && r->result->elements != PartDynamic)
    return partAtenFullLike(r, partResult(r->op, 0),
                            partGiven(&r->call, "value"), r->result->dtype);
  uint64_t crops = 0;
  for (int i = 0; i < given.rank; ++i)
    if (mayBeNegative(r, given.at[i])) {
      grown.at[i] = partExtentAtLeastZero(r, given.at[i]);
      crops |= partDimBit(i / 2);
    }
  if (!partRewriteNeeds(r, crops))
    return (MlirValue){0};
  MlirValue tensor =
      partAtenPad(r, r->self, &grown, partGiven(&r->call, "value"));
  for (int i = 0; i + 1 < given.rank; i += 2) {
    int dim = -1 - (i / 2);
    PartExtent length =
        partExtentAdd(r, partExtentAt(r, r->self, dim),
                      partExtentAdd(r, given.at[i], given.at[i + 1]));
    if (crops & partDimBit(i / 2))
      tensor = partAtenNarrow(
          r, tensor, dim, partExtentSub(r, grown.at[i], given.at[i]), length);
  }
  return tensor;
}

// The kernels take no negative amount.
static MlirValue padByIndexing(PartRewrite *r) {
  PartExtents amounts = partGivenExtents(r, "padding");
  bool crops = false;
  for (int i = 0; i < amounts.rank; ++i)
    crops |= mayBeNegative(r, amounts.at[i]);
  if (!partRewriteNeeds(r, crops))
    return (MlirValue){0};
  MlirValue tensor = r->self;
  for (int i = 0; i + 1 < amounts.rank; i += 2) {
    int dim = -1 - (i / 2);
    PartExtent size = partExtentAt(r, r->self, dim);
    PartExtent length = partExtentAdd(
        r, size, partExtentAdd(r, amounts.at[i], amounts.at[i + 1]));
    MlirValue last = partExtentValue(r, partExtentSub(r, size, partKnown(1)));
    MlirValue at = partAtenSub(r, partAtenIota(r, length, PartInt64),
                               partExtentValue(r, amounts.at[i]));
    if (r->detail) {
      at = partAtenSub(r, partAtenUnary(r, "abs", at), last);
      at = partAtenSub(r, last, partAtenUnary(r, "abs", at));
    } else {
      at = partAtenClamp(r, at, partAtenInt(r, 0), last);
    }
    tensor = partAtenIndexSelect(r, tensor, dim, at);
  }
  return tensor;
}

// Others

// The kernel takes operands of one dtype.
static MlirValue copy(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  MlirValue source =
      partAtenAsTensor(r, partGiven(&r->call, "src"), r->result->dtype);
  int extra = partAtenRank(r, source) - shape.rank;
  source = partAtenSqueeze(r, source, partDimRange(0, extra > 0 ? extra : 0));
  partRewriteNeeds(r, r->result->elements != PartDynamic ||
                          source.ptr != partGiven(&r->call, "src").ptr);
  if (r->result->elements != PartDynamic)
    return partAtenExpand(r, source, &shape);
  return PART_ATEN(r, "aten.copy.default", r->result->type, r->self, source);
}

// PyTorch counts with the numbers as given, but then truncates each of them.
static MlirValue rangeOfIntegers(PartRewrite *r) {
  double start = partGivenNumber(&r->call, "start", 0),
         step = partGivenNumber(&r->call, "step", 1);
  if (!partRewriteNeeds(r, !partIsFloat(r->result->dtype) &&
                               r->result->elements != PartDynamic &&
                               (start != trunc(start) || step != trunc(step))))
    return (MlirValue){0};
  MlirValue places = partAtenIota(r, partKnown(r->result->elements), PartInt64);
  return partAtenCast(r,
                      partAtenWith(r, "add",
                                   partAtenWith(r, "mul", places, trunc(step)),
                                   trunc(start)),
                      r->result->dtype);
}

static MlirValue joinParts(PartRewrite *r) {
  PartPair z = {r->self, partGiven(&r->call, "imag")};
  partRewriteNeeds(r, r->result->dtype != PartComplex32);
  return PART_ATEN(r, "aten.view_as_complex.default", r->result->type,
                   partPairStack(r, z));
}

// A row's bag is the number of bags that start at or before it. The first bag
// is a spare one, for the rows that are left out.
static MlirValue reduceBags(PartRewrite *r) {
  static const char *const Modes[] = {"sum", "mean", "amax"};
  MlirValue indices = partGiven(&r->call, "indices"),
            offsets =
                partAtenCast(r, partGiven(&r->call, "offsets"), PartInt64),
            weights = partGiven(&r->call, "per_sample_weights"),
            zero = partAtenInt(r, 0);
  int64_t mode = partGivenInt(&r->call, "mode");
  if (!partRewriteNeeds(r, mode >= 0 && mode < (int64_t)PART_COUNT(Modes) &&
                               partAtenRank(r, indices) == 1))
    return (MlirValue){0};
  PartExtent count = partExtentAt(r, indices, 0),
             width = partExtentAt(r, r->self, 1);
  MlirValue bags = partAtenFull(
      r, PART_EXTENTS(partExtentAdd(r, count, partKnown(1))), zero, PartInt64);
  MlirType type = partRewriteTensor(r, bags)->type;
  bags = PART_ATEN(r, "aten.scatter_add.default", type, bags, zero, offsets,
                   partAtenFullLike(r, offsets, partAtenInt(r, 1), PartInt64));
  bags = partAtenTrim(r, PART_ATEN(r, "aten.cumsum.default", type, bags, zero),
                      0, 0, 1);
  bags = partAtenMul(
      r, bags,
      partAtenBinary(r, "ne", indices, partGiven(&r->call, "padding_idx")));
  MlirValue rows =
      partAtenWiden(r, partAtenIndexSelect(r, r->self, 0, indices));
  if (weights.ptr)
    rows = partAtenMul(r, rows, partAtenUnsqueeze(r, weights, 1));
  MlirValue all = partAtenFull(
      r,
      PART_EXTENTS(partExtentAdd(r, partExtentAt(r, offsets, 0), partKnown(1)),
                   width),
      zero, partAtenDtype(r, rows));
  all = PART_ATEN(r, "aten.scatter_reduce.two", partRewriteTensor(r, all)->type,
                  all, zero,
                  partAtenExpand(r, partAtenUnsqueeze(r, bags, 1),
                                 PART_EXTENTS(count, width)),
                  rows, partBuildString(&r->builder, partRef(Modes[mode])),
                  partAtenBool(r, false));
  return partAtenTrim(r, all, 0, 1,
                      partGivenFlag(&r->call, "include_last_offset"));
}

const PartRule partMovementSubstitutes[] = {
    {"complex", joinParts, NULL},
    {"_embedding_bag _embedding_bag_forward_only", reduceBags, NULL},
    {"empty_strided", partRuleOverload, "aten.empty.memory_format"},
    {"arange.start_step", rangeOfIntegers, NULL},
    // Slices free their source sooner, and those that nothing reads are
    // dropped.
    {"split_with_sizes", partRuleSplitAsSlices, NULL},
    {"cat", concatenate, NULL},
    {"embedding", embedTied, NULL},
    {"constant_pad_nd", padThenCrop, NULL},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", padByIndexing,
     "reflects"},
    {"replication_pad1d replication_pad2d replication_pad3d", padByIndexing,
     NULL},
    {"copy", copy, NULL},
    {0},
};

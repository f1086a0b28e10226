// Pooling. A pool over one dimension is a pool over two, the first of size one.
#include "Rewrite/Rules/Rules.h"

static int spatialRank(const PartRewrite *r) { return r->detail[0] - '0'; }

static MlirValue lifted(PartRewrite *r) {
  return spatialRank(r) == 1 ? partAtenUnsqueeze(r, r->self, -2) : r->self;
}

static MlirType liftedType(PartRewrite *r, PartDtype dtype) {
  PartExtents shape = partExtentsOf(r, partResult(r->op, 0));
  if (spatialRank(r) == 1)
    partExtentsInsert(r, &shape, shape.rank - 1, partKnown(1));
  return partExtentsType(r, &shape, dtype);
}

static MlirValue lowered(PartRewrite *r, MlirValue value) {
  return partAtenSqueeze(
      r, value, spatialRank(r) == 1 ? partDimBit(r->result->rank - 1) : 0);
}

// An argument with an item for each dimension; `idle` is the one that does
// nothing.
static MlirValue perAxis(PartRewrite *r, const char *name, int64_t idle) {
  if (spatialRank(r) > 1)
    return partGiven(&r->call, name);
  PartExtents given = partGivenExtents(r, name);
  if (!given.rank)
    return partGiven(&r->call, name);
  return partExtentsValue(r, PART_EXTENTS(partKnown(idle), given.at[0]));
}

// `window` is the kernel's size, the stride, and so on.
static MlirValue maxPoolOver(PartRewrite *r, size_t count,
                             const MlirValue *window) {
  MlirValue operands[6] = {lifted(r)};
  memcpy(operands + 1, window, count * sizeof(*window));
  MlirType types[] = {liftedType(r, r->result->dtype),
                      liftedType(r, PartInt64)};
  MlirOperation op =
      partAtenOp(r,
                 spatialRank(r) == 3 ? "aten.max_pool3d_with_indices.default"
                                     : "aten.max_pool2d_with_indices.default",
                 2, types, PART_COUNT(operands), operands);
  if (!op.ptr)
    return (MlirValue){0};
  partRewriteGive(r, 1, lowered(r, partResult(op, 1)));
  return lowered(r, partResult(op, 0));
}

static MlirValue maxPool(PartRewrite *r) {
  return maxPoolOver(
      r, PART_VALUES(perAxis(r, "kernel_size", 1), perAxis(r, "stride", 1),
                     perAxis(r, "padding", 0), perAxis(r, "dilation", 1),
                     partGiven(&r->call, "ceil_mode")));
}

static MlirValue averagePool(PartRewrite *r) {
  return lowered(r, PART_ATEN(r, "aten.avg_pool2d.default",
                              liftedType(r, r->result->dtype), lifted(r),
                              perAxis(r, "kernel_size", 1),
                              perAxis(r, "stride", 1), perAxis(r, "padding", 0),
                              partGiven(&r->call, "ceil_mode"),
                              partGiven(&r->call, "count_include_pad")));
}

// The kernel that tiles the input to give the result, or null if none does.
static MlirValue evenKernel(PartRewrite *r) {
  int spatial = spatialRank(r);
  PartInts kernel = {.count = spatial == 1, .items = {1}};
  for (int dim = -spatial; dim < 0; ++dim) {
    PartExtent from = partExtentAt(r, r->self, dim);
    PartExtent to = partExtentAt(r, partResult(r->op, 0), dim);
    if (from.known <= 0 || to.known <= 0 || from.known % to.known)
      return (MlirValue){0};
    kernel.items[kernel.count++] = from.known / to.known;
  }
  return partAtenInts(r, &kernel);
}

static MlirValue adaptiveAveragePool(PartRewrite *r) {
  const PartType *input = partRewriteTensor(r, r->self);
  int first = input->rank - spatialRank(r);
  bool isGlobal = true, isIdle = true;
  partRewriteNeeds(r, first >= 0 && input->rank == r->result->rank);
  for (int dim = first; dim < input->rank && !PART_FAILED(r); ++dim) {
    int64_t size = r->result->sizes[dim];
    isGlobal &= size == 1;
    isIdle &= size != PartDynamic && size == input->sizes[dim];
  }
  if (isIdle)
    return r->self;
  if (isGlobal)
    return partAtenReduce(r, "mean", r->self, partDimRange(first, input->rank),
                          true);
  MlirValue kernel = evenKernel(r);
  MlirType type = liftedType(r, input->dtype);
  bool isVolume = spatialRank(r) == 3;
  if (kernel.ptr)
    return lowered(r, PART_ATEN(r,
                                isVolume ? "aten.avg_pool3d.default"
                                         : "aten.avg_pool2d.default",
                                type, lifted(r), kernel, kernel));
  return lowered(r, PART_ATEN(r,
                              isVolume ? "aten._adaptive_avg_pool3d.default"
                                       : "aten._adaptive_avg_pool2d.default",
                              type, lifted(r), perAxis(r, "output_size", 1)));
}

// Windows of different sizes, one for each item of the result.
static MlirValue unevenMax(PartRewrite *r, MlirValue x, int dim) {
  PartExtent to = partExtentAt(r, partResult(r->op, 0), dim);
  if (partExtentIs(to, 1))
    return partAtenReduce(r, "amax", x, partDimBit(dim), true);
  int64_t size = partExtentKnown(r, partExtentAt(r, x, dim));
  int64_t count = partExtentKnown(r, to);
  PartValues parts = {0};
  for (int64_t i = 0; i < count && !PART_FAILED(r); ++i) {
    int64_t start = i * size / count;
    int64_t end = (((i + 1) * size) + count - 1) / count;
    MlirValue window =
        partAtenNarrow(r, x, dim, partKnown(start), partKnown(end - start));
    PART_PUSH(&r->torch->arena, &parts,
              partAtenReduce(r, "amax", window, partDimBit(dim), true));
  }
  return partAtenCat(r, dim, parts.count, parts.items);
}

static MlirValue adaptiveMaxPool(PartRewrite *r) {
  MlirValue kernel = evenKernel(r), value = r->self;
  if (kernel.ptr)
    return maxPoolOver(r, PART_VALUES(kernel, kernel));
  int rank = partAtenRank(r, value);
  for (int dim = rank - spatialRank(r); dim < rank; ++dim)
    value = unevenMax(r, value, dim);
  return value;
}

// `detail` is the number of dimensions that are pooled.
const PartRule partPoolRules[] = {
    {"max_pool1d max_pool1d_with_indices", maxPool, "1"},
    {"max_pool2d", maxPool, "2"},
    {"max_pool3d", maxPool, "3"},
    {"avg_pool1d", averagePool, "1"},
    {"adaptive_avg_pool1d", adaptiveAveragePool, "1"},
    {"adaptive_avg_pool2d", adaptiveAveragePool, "2"},
    {"adaptive_avg_pool3d", adaptiveAveragePool, "3"},
    {"adaptive_max_pool1d", adaptiveMaxPool, "1"},
    {"adaptive_max_pool2d", adaptiveMaxPool, "2"},
    {"adaptive_max_pool3d", adaptiveMaxPool, "3"},
    {0},
};

// Ops that pick or place items by position.
#include "Rewrite/Rules/Rules.h"

// Compares each item's column less its row with `offset`.
static MlirValue diagonalTest(PartRewrite *r, const char *comparison,
                              PartExtent rows, PartExtent columns,
                              PartExtent offset) {
  MlirValue row = partAtenUnsqueeze(r, partAtenIota(r, rows, PartInt32), 1);
  MlirValue gap = partAtenSub(r, partAtenIota(r, columns, PartInt32), row);
  return partAtenBinary(r, comparison, gap, partExtentValue(r, offset));
}

static MlirValue keepWhere(PartRewrite *r, MlirValue mask, MlirValue x) {
  if (partAtenDtype(r, x) == PartBool)
    return partAtenBinary(r, "logical_and", mask, x);
  return partAtenWhere(r, mask, x, partAtenInt(r, 0));
}

static MlirValue triangle(PartRewrite *r) {
  MlirValue mask = diagonalTest(r, r->detail, partExtentAt(r, r->self, -2),
                                partExtentAt(r, r->self, -1),
                                partGivenExtent(r, "diagonal"));
  return keepWhere(r, mask, r->self);
}

// Matrices, in the last two dimensions, that have `x` on a diagonal.
static MlirValue embedDiagonal(PartRewrite *r, MlirValue x, int64_t offset) {
  PartExtent before = partKnown(offset > 0 ? offset : 0);
  PartExtent after = partKnown(offset < 0 ? -offset : 0);
  x = partAtenPad(r, x, PART_EXTENTS(before, after), (MlirValue){0});
  PartExtent size = partExtentAt(r, x, -1);
  return keepWhere(r, diagonalTest(r, "eq", size, size, partKnown(offset)),
                   partAtenUnsqueeze(r, x, -2));
}

static MlirValue diagEmbed(PartRewrite *r) {
  PartInts order = {.count = r->result->rank};
  int rows = partGivenDim(&r->call, "dim1", order.count);
  int columns = partGivenDim(&r->call, "dim2", order.count);
  for (int dim = 0; dim < order.count; ++dim)
    order.items[dim] = dim == rows || dim == columns
                           ? order.count - 1 - (dim == rows)
                           : dim - (dim > rows) - (dim > columns);
  return partAtenPermute(
      r, embedDiagonal(r, r->self, partGivenInt(&r->call, "offset")), &order);
}

static MlirValue diag(PartRewrite *r) {
  if (partAtenRank(r, r->self) == 1)
    return embedDiagonal(r, r->self, partGivenInt(&r->call, "diagonal"));
  return PART_ATEN(r, "aten.diagonal.default", r->result->type, r->self,
                   partGiven(&r->call, "diagonal"));
}

static MlirValue trace(PartRewrite *r) {
  MlirValue mask = diagonalTest(r, "eq", partExtentAt(r, r->self, 0),
                                partExtentAt(r, r->self, 1), partKnown(0));
  MlirValue x = partAtenCast(r, r->self, r->result->dtype);
  return partAtenReduce(r, "sum", keepWhere(r, mask, x), partDimRange(0, 2),
                        false);
}

static MlirValue oneHot(PartRewrite *r) {
  PartExtent classes = partGivenExtent(r, "num_classes");
  partRewriteNeeds(r, classes.known >= 0);
  return partAtenBinary(r, "eq", partAtenUnsqueeze(r, r->self, -1),
                        partAtenIota(r, classes, PartInt64));
}

static MlirValue flat(PartRewrite *r, MlirValue x) {
  return partAtenFlatten(r, x, 0, partAtenRank(r, x));
}

static MlirValue isIn(PartRewrite *r) {
  MlirValue tests = partOperand(r->op, 1), found = {0};
  if (partIsTensor(partTypeOf(r->torch, tests))) {
    MlirValue pairs = partAtenBinary(r, "eq", partAtenUnsqueeze(r, r->self, -1),
                                     flat(r, tests));
    found = partAtenReduce(r, "any", pairs, partDimBit(r->result->rank), false);
  } else {
    found = partAtenBinary(r, "eq", r->self, tests);
  }
  return partGivenFlag(&r->call, "invert")
             ? partAtenUnary(r, "logical_not", found)
             : found;
}

// Counts the boundaries that an item does not fall short of, as a NaN never
// does.
static MlirValue bucketize(PartRewrite *r) {
  MlirValue isShort = partAtenBinary(
      r, partGivenFlag(&r->call, "right") ? "lt" : "le",
      partAtenUnsqueeze(r, r->self, -1), partGiven(&r->call, "boundaries"));
  MlirValue passed = partAtenCast(r, partAtenUnary(r, "logical_not", isShort),
                                  r->result->dtype);
  return partAtenReduce(r, "sum", passed, partDimBit(r->result->rank), false);
}

// The list that applies `index` to the dimension `dim`.
static MlirValue indexList(PartRewrite *r, int dim, MlirValue index) {
  MlirValue items[PartMaxRank];
  for (int i = 0; i < dim; ++i)
    items[i] = partAtenNone(r);
  items[dim] = index;
  if (!partRewriteNeeds(r, index.ptr))
    return index;
  return partBuildList(&r->builder, "optional<vtensor>", (size_t)dim + 1,
                       items);
}

static MlirValue take(PartRewrite *r) {
  return PART_ATEN(r, "aten.index.Tensor", r->result->type, flat(r, r->self),
                   indexList(r, 0, partGiven(&r->call, "index")));
}

static MlirValue takeAlongDim(PartRewrite *r) {
  MlirValue x = r->self, index = partGiven(&r->call, "indices");
  int dim = 0;
  if (partGiven(&r->call, "dim").ptr) {
    dim = partGivenDim(&r->call, "dim", partAtenRank(r, x));
  } else {
    x = flat(r, x);
    index = flat(r, index);
  }
  PartExtents shape = partExtentsOf(r, x), other = partExtentsOf(r, index);
  PartExtent size = shape.at[dim];
  shape.at[dim] = other.at[dim];
  partExtentsBroadcast(r, &shape, &other);
  index = partAtenBinary(r, "remainder", index, partExtentValue(r, size));
  index = partAtenExpand(r, index, &shape);
  shape.at[dim] = size;
  return PART_ATEN(r, "aten.gather.default", r->result->type,
                   partAtenExpand(r, x, &shape), partAtenInt(r, dim), index);
}

// `detail` is not null if the source is added to what is there.
static MlirValue putAlong(PartRewrite *r) {
  int rank = partAtenRank(r, r->self),
      dim = partGivenDim(&r->call, "dim", rank);
  MlirValue x = rank ? r->self : partAtenUnsqueeze(r, r->self, 0);
  MlirValue source = partOperand(r->op, 3);
  if (r->detail && !partGivenIs(&r->call, "alpha", 1))
    source = partAtenMul(r, source, partGiven(&r->call, "alpha"));
  x = PART_ATEN(r, "aten.index_put.default", partRewriteTensor(r, x)->type, x,
                indexList(r, dim, flat(r, partGiven(&r->call, "index"))),
                partAtenAsTensor(r, source, r->result->dtype),
                partAtenBool(r, r->detail));
  return partAtenSqueeze(r, x, rank ? 0 : partDimBit(0));
}

static MlirValue selectScatter(PartRewrite *r) {
  int dim = partGivenDim(&r->call, "dim", partAtenRank(r, r->self));
  PartExtent start = partGivenExtent(r, "index");
  PartExtent size = partExtentAt(r, r->self, dim);
  if (start.value.ptr || start.known < 0)
    start = partExtentSub(
        r, start, partExtentMul(r, partExtentDiv(r, start, size), size));
  MlirValue source =
      partAtenCast(r, partGiven(&r->call, "src"), r->result->dtype);
  return PART_ATEN(r, "aten.slice_scatter.default", r->result->type, r->self,
                   partAtenUnsqueeze(r, source, dim), partAtenInt(r, dim),
                   partExtentValue(r, start),
                   partExtentValue(r, partExtentAdd(r, start, partKnown(1))));
}

// `detail` is the view, whose arguments follow the source. Taken of a tensor of
// positions, it says where each item of the source goes.
static MlirValue scatterThroughView(PartRewrite *r) {
  PartExtents shape = partExtentsOf(r, r->self);
  MlirValue items = flat(r, r->self),
            source =
                partAtenCast(r, partGiven(&r->call, "src"), r->result->dtype);
  MlirValue index = partAtenView(
      r, partAtenIota(r, partExtentAt(r, items, 0), PartInt64), &shape);
  index = PART_ATEN(
      r, r->detail, partAtenReducedType(r, source, 0, true, PartInt64), index,
      partOperand(r->op, 2), partOperand(r->op, 3), partOperand(r->op, 4));
  items =
      PART_ATEN(r, "aten.index_put.default", partRewriteTensor(r, items)->type,
                items, indexList(r, 0, index), source);
  return partAtenView(r, items, &shape);
}

static MlirValue nonzeroColumns(PartRewrite *r) {
  MlirValue x = partAtenRank(r, r->self) ? r->self : flat(r, r->self);
  int64_t sizes[] = {PartDynamic, partAtenRank(r, x)};
  MlirValue rows = PART_ATEN(r, "aten.nonzero.default",
                             partTensorType(r->torch, 2, sizes, PartInt64), x);
  PartValues columns = {0};
  for (int64_t i = 0; i < sizes[1]; ++i)
    PART_PUSH(&r->torch->arena, &columns, partAtenSelect(r, rows, 1, i));
  return partAtenTensors(r, &columns);
}

static MlirValue maxUnpool(PartRewrite *r) {
  PartExtents from = partExtentsOf(r, r->self),
              size = partGivenExtents(r, "output_size");
  int first = from.rank - size.rank;
  PartExtents planes = partExtentsBetween(r, &from, 0, first), shape = planes;
  partExtentsAppend(r, &planes,
                    partExtentsProduct(r, &size, partDimRange(0, size.rank)));
  for (int dim = 0; dim < size.rank; ++dim)
    partExtentsAppend(r, &shape, size.at[dim]);
  MlirValue zeros =
      partAtenFull(r, &planes, partAtenInt(r, 0), r->result->dtype);
  MlirValue placed = PART_ATEN(
      r, "aten.scatter.src", partRewriteTensor(r, zeros)->type, zeros,
      partAtenInt(r, first),
      partAtenFlatten(r, partGiven(&r->call, "indices"), first, from.rank),
      partAtenFlatten(r, r->self, first, from.rank));
  return partAtenView(r, placed, &shape);
}

// The core op counts the padding index from the front, and has -1 for none.
static MlirValue embeddingBag(PartRewrite *r) {
  PartExtent padding = partKnown(-1);
  if (partGiven(&r->call, "padding_idx").ptr) {
    padding = partKnown(partGivenInt(&r->call, "padding_idx"));
    if (padding.known < 0)
      padding = partExtentAdd(r, padding, partExtentAt(r, r->self, 0));
  }
  MlirValue operands[9] = {[8] = partExtentValue(r, padding)};
  for (intptr_t i = 0; i < 8; ++i)
    operands[i] = partOperand(r->op, i);
  return partRewriteGiveAll(
      r, partAtenOp(r, "aten._embedding_bag.default", 4, NULL, 9, operands));
}

const PartRule partIndexingRules[] = {
    {"tril", triangle, "le"},
    {"triu", triangle, "ge"},
    {"diag_embed", diagEmbed, NULL},
    {"diag", diag, NULL},
    {"trace", trace, NULL},
    {"one_hot", oneHot, NULL},
    {"isin.Tensor_Tensor isin.Tensor_Scalar", isIn, NULL},
    {"bucketize.Tensor", bucketize, NULL},
    {"take", take, NULL},
    {"take_along_dim", takeAlongDim, NULL},
    {"index_add", putAlong, "added"},
    {"index_copy index_fill.int_Scalar index_fill.int_Tensor", putAlong, NULL},
    {"select_scatter", selectScatter, NULL},
    {"diagonal_scatter", scatterThroughView, "aten.diagonal.default"},
    {"as_strided_scatter", scatterThroughView, "aten.as_strided.default"},
    {"argwhere", partRuleSynonym, "aten.nonzero.default"},
    {"where nonzero_numpy", nonzeroColumns, NULL},
    {"max_unpool2d max_unpool3d", maxUnpool, NULL},
    {"_unsafe_index.Tensor _unsafe_index.Tensor_hacked_twin "
     "index.Tensor_hacked_twin",
     partRuleSynonym, "aten.index.Tensor"},
    {"_unsafe_index_put _unsafe_index_put.hacked_twin index_put.hacked_twin "
     "_index_put_impl",
     partRuleSynonym, "aten.index_put.default"},
    {"embedding_bag embedding_bag.padding_idx", embeddingBag, NULL},
    {0},
};

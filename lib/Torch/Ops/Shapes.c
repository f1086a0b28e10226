#include "Torch/Ops/Shapes.h"

#include "Torch/Ops/Indexing.h"
#include "Torch/Ops/Windows.h"

#include <math.h>

static bool isOneOf(const PartShapeQuery *query, const char *keys) {
  return partOpIsOneOf(query->torch, query->op, keys);
}

static bool shapeOf(const PartShapeQuery *query, MlirValue value,
                    PartInts *out) {
  const PartType *type = partTypeOf(query->torch, value);
  *out = partShapeOf(type);
  return partIsTensor(type) && type->elements != PartDynamic;
}

static bool operandShape(const PartShapeQuery *query, int index,
                         PartInts *out) {
  return shapeOf(query, partOperand(query->op, index), out);
}

static bool readDim(const PartShapeQuery *query, const char *name, int rank,
                    int *out) {
  return partArgumentDim(query->torch, query->op, name, rank, out);
}

// Puts `with` in place of `count` dimensions from `first` on.
static bool splice(PartInts *shape, int first, int count,
                   const PartInts *with) {
  bool fits = shape->count - count + with->count <= PartMaxRank;
  *shape = partSplice(*shape, first, first + count, *with);
  return fits;
}

// Works out the one size that may be -1.
static bool fillIn(PartInts *sizes, int64_t elements) {
  for (int i = 0; i < sizes->count; ++i) {
    if (sizes->items[i] != -1)
      continue;
    sizes->items[i] = 1;
    int64_t known = partProduct(sizes->items, 0, sizes->count);
    sizes->items[i] = known > 0 ? elements / known : -1;
  }
  return partProduct(sizes->items, 0, sizes->count) == elements;
}

bool partShapeSame(PartShapeQuery *query) { return query->shape.count >= 0; }

bool partShapeBroadcast(PartShapeQuery *query) {
  PartInts other;
  intptr_t count = isOneOf(query, "aten.masked_scatter.default")
                       ? 2
                       : mlirOperationGetNumOperands(query->op);
  for (int i = 1; i < count; ++i)
    if (operandShape(query, i, &other) && !partBroadcast(&query->shape, &other))
      return false;
  return true;
}

bool partShapeScalar(PartShapeQuery *query) {
  query->shape.count = 0;
  return true;
}

bool partShapeFromSize(PartShapeQuery *query) {
  return partConstantInts(partGiven(&query->call, "size"), &query->shape);
}

bool partShapeLikeSecond(PartShapeQuery *query) {
  return operandShape(query, 1, &query->shape);
}

bool partShapeGather(PartShapeQuery *query) {
  return shapeOf(query, partGiven(&query->call, "index"), &query->shape);
}

bool partShapeArange(PartShapeQuery *query) {
  double start = 0, end = 0, step = 1;
  partConstantNumber(partGiven(&query->call, "start"), &start);
  partConstantNumber(partGiven(&query->call, "step"), &step);
  if (!partConstantNumber(partGiven(&query->call, "end"), &end))
    return false;
  double count = ceil((end - start) / step);
  return count >= 0 && count < 0x1p62 &&
         partIntsPush(&query->shape, (int64_t)count);
}

bool partShapeView(PartShapeQuery *query) {
  int64_t elements = partProduct(query->shape.items, 0, query->shape.count);
  return partConstantInts(partOperand(query->op, 1), &query->shape) &&
         fillIn(&query->shape, elements);
}

bool partShapeExpandOrRepeat(PartShapeQuery *query) {
  PartInts input = query->shape, *out = &query->shape;
  if (!partConstantInts(partOperand(query->op, 1), out) ||
      out->count < input.count)
    return false;
  for (int i = 0; i < input.count; ++i) {
    int64_t *size = &out->items[out->count - input.count + i];
    if (isOneOf(query, "aten.repeat.default"))
      *size = partProduct((int64_t[]){*size, input.items[i]}, 0, 2);
    else if (*size == -1)
      *size = input.items[i];
  }
  return true;
}

bool partShapePermute(PartShapeQuery *query) {
  PartInts input = query->shape,
           order = partReadOrder(&query->call, input.count);
  for (int i = 0; i < input.count; ++i)
    query->shape.items[i] = input.items[order.items[i]];
  return true;
}

bool partShapeUnsqueeze(PartShapeQuery *query) {
  int dim = 0;
  return readDim(query, "dim", query->shape.count + 1, &dim) &&
         splice(&query->shape, dim, 0, &(PartInts){1, {1}});
}

// This also serves squeeze, which drops only the sizes that are one.
bool partShapeReduce(PartShapeQuery *query) {
  PartInts input = query->shape;
  PartDims dims = partGivenDims(&query->call, "dim", input.count);
  bool squeezes = isOneOf(query, "aten.squeeze.default aten.squeeze.dim "
                                 "aten.squeeze.dims");
  query->shape.count = 0;
  for (int i = 0; i < input.count; ++i) {
    if (!(dims & partDimBit(i)) || (squeezes && input.items[i] != 1))
      partIntsPush(&query->shape, input.items[i]);
    else if (partGivenFlag(&query->call, "keepdim"))
      partIntsPush(&query->shape, 1);
  }
  return true;
}

bool partShapeDiagonal(PartShapeQuery *query) {
  PartInts *shape = &query->shape;
  int rows = 0, columns = 0;
  int64_t offset = 0;
  if (!readDim(query, "dim1", shape->count, &rows) ||
      !readDim(query, "dim2", shape->count, &columns) || rows == columns ||
      !partConstantInt(partGiven(&query->call, "offset"), &offset))
    return false;
  int64_t height = shape->items[rows] + (offset < 0 ? offset : 0);
  int64_t width = shape->items[columns] - (offset > 0 ? offset : 0);
  int64_t length = height < width ? height : width;
  return splice(shape, rows > columns ? rows : columns, 1, &(PartInts){0}) &&
         splice(shape, rows > columns ? columns : rows, 1, &(PartInts){0}) &&
         partIntsPush(shape, length > 0 ? length : 0);
}

bool partShapeFlatten(PartShapeQuery *query) {
  PartInts *shape = &query->shape;
  int first = 0, last = 0;
  if (!shape->count)
    *shape = PART_INTS(1);
  return readDim(query, "start_dim", shape->count, &first) &&
         readDim(query, "end_dim", shape->count, &last) && first <= last &&
         last < shape->count &&
         splice(shape, first, last + 1 - first,
                &(PartInts){1, {partProduct(shape->items, first, last + 1)}});
}

// Ops that change the one dimension `dim`.
bool partShapeAlongDim(PartShapeQuery *query) {
  PartInts with = {.count = 1};
  int dim = 0;
  if (!query->shape.count || !readDim(query, "dim", query->shape.count, &dim))
    return false;
  int64_t size = query->shape.items[dim], step = 0;
  bool isKnown = true;
  if (isOneOf(query, "aten.select.int aten.unbind.int")) {
    with.count = 0;
  } else if (isOneOf(query, "aten.slice.Tensor")) {
    with.items[0] = size == PartDynamic
                        ? size
                        : partReadSlice(&query->call, &query->shape).count;
  } else if (isOneOf(query, "aten.unflatten.int")) {
    isKnown = partConstantInts(partGiven(&query->call, "sizes"), &with) &&
              fillIn(&with, size);
  } else if (isOneOf(query, "aten.index_select.default")) {
    with.items[0] =
        partTypeOf(query->torch, partGiven(&query->call, "index"))->elements;
  } else if (isOneOf(query, "aten.topk.default")) {
    with.items[0] = partGivenInt(&query->call, "k");
  } else if (isOneOf(query, "aten.narrow.default")) {
    with.items[0] = partGivenInt(&query->call, "length");
  } else if (isOneOf(query, "aten.split_with_sizes.default")) {
    MlirOperation sizes = partListOp(partGiven(&query->call, "split_sizes"));
    isKnown = sizes.ptr &&
              partConstantInt(partOperand(sizes, query->index), &with.items[0]);
  } else {
    isKnown = partConstantInt(partOperand(query->op, 1), &step) && step > 0;
    if (isKnown && isOneOf(query, "aten.chunk.default"))
      step = (size + step - 1) / step;
    if (isKnown && isOneOf(query, "aten.tensor_split.sections")) {
      with.items[0] = (size + step - 1 - query->index) / step;
    } else {
      size -= query->index * step;
      with.items[0] = size < step ? size : step;
    }
  }
  return isKnown && splice(&query->shape, dim, 1, &with);
}

bool partShapeCat(PartShapeQuery *query) {
  MlirOperation list = partListOp(partOperand(query->op, 0));
  int64_t total = 0;
  int dim = 0;
  for (int i = 0; list.ptr && i < mlirOperationGetNumOperands(list); ++i) {
    PartInts item;
    if (!shapeOf(query, partOperand(list, i), &item))
      return false;
    // An empty vector goes with tensors of any rank.
    if (i && item.count == 1 && !item.items[0])
      continue;
    query->shape = item;
    if (isOneOf(query, "aten.stack.default") && !partShapeUnsqueeze(query))
      return false;
    if (readDim(query, "dim", query->shape.count, &dim))
      total += query->shape.items[dim];
  }
  query->shape.items[dim] = total;
  return query->shape.count;
}

bool partShapePad(PartShapeQuery *query) {
  PartPadding padding = partReadPadding(&query->call, query->shape.count);
  for (int i = 0; i < query->shape.count; ++i)
    query->shape.items[i] += padding.before.items[i] + padding.after.items[i];
  return true;
}

bool partShapeMatmul(PartShapeQuery *query) {
  int first = isOneOf(query, "aten.addmm.default aten.baddbmm.default");
  PartInts *a = &query->shape, b;
  if (!operandShape(query, first, a) || !operandShape(query, first + 1, &b) ||
      !a->count || !b.count)
    return false;
  PartInts last = {0};
  if (a->count > 1)
    partIntsPush(&last, a->items[a->count - 2]);
  if (b.count > 1)
    partIntsPush(
        &last,
        b.items[isOneOf(query, "aten.linear.default") ? 0 : b.count - 1]);
  a->count -= a->count > 1 ? 2 : 1;
  b.count -= b.count > 1 ? 2 : 1;
  return partBroadcast(a, &b) && splice(a, a->count, 0, &last);
}

bool partShapeAttention(PartShapeQuery *query) {
  PartInts value;
  if (!query->shape.count || !operandShape(query, 2, &value) || !value.count)
    return false;
  query->shape.items[query->shape.count - 1] = value.items[value.count - 1];
  return true;
}

bool partShapeConvolution(PartShapeQuery *query) {
  PartInts weight, *shape = &query->shape;
  if (!operandShape(query, 1, &weight) || weight.count < 3 ||
      shape->count < weight.count - 1)
    return false;
  PartConv conv = partReadConv(&query->call, &weight);
  int64_t *sizes = shape->items + shape->count - (weight.count - 2);
  sizes[-1] =
      conv.isTransposed ? weight.items[1] * conv.groups : weight.items[0];
  for (int i = 0; i < weight.count - 2; ++i)
    sizes[i] = partConvSize(&query->call, &conv, i, sizes[i]);
  return true;
}

// The last two sizes for an op such as avg_pool2d; null if there are too few.
static int64_t *spatialSizes(PartShapeQuery *query, int *outCount) {
  *outCount = partSpatialRank(query->torch, query->op);
  return query->shape.count >= *outCount
             ? query->shape.items + query->shape.count - *outCount
             : NULL;
}

bool partShapePool(PartShapeQuery *query) {
  int count = 0;
  int64_t *sizes = spatialSizes(query, &count);
  PartPool pool = partReadPool(&query->call);
  for (int i = 0; sizes && i < count; ++i)
    sizes[i] = partPoolSize(&query->call, &pool, i, sizes[i]);
  return sizes;
}

bool partShapeResize(PartShapeQuery *query) {
  int count = 0;
  int64_t *sizes = spatialSizes(query, &count);
  MlirOperation scales = partListOp(partGiven(&query->call, "scale_factors"));
  for (int i = 0; sizes && i < count; ++i) {
    double scale = -1;
    if (scales.ptr)
      partConstantNumber(partOperand(scales, i), &scale);
    scale *= (double)sizes[i];
    sizes[i] =
        partGivenIntsFor(&query->call, "output_size", count,
                         scale >= 0 && scale < 0x1p62 ? (int64_t)scale : -1, 0)
            .items[i];
  }
  return sizes;
}

bool partShapeLayerNorm(PartShapeQuery *query) {
  PartInts normalized;
  if (!partConstantInts(partGiven(&query->call, "normalized_shape"),
                        &normalized) ||
      normalized.count > query->shape.count)
    return false;
  for (int i = 0; query->index && i < normalized.count; ++i)
    query->shape.items[query->shape.count - 1 - i] = 1;
  return true;
}

// The statistics are empty unless they are the batch's own.
bool partShapeBatchNorm(PartShapeQuery *query) {
  if (query->index)
    query->shape =
        PART_INTS(partGivenFlag(&query->call, "training") || query->index > 2
                      ? query->shape.items[1]
                      : 0);
  return true;
}

bool partShapeGroupNorm(PartShapeQuery *query) {
  if (!query->index)
    return true;
  query->shape.count = 2;
  return partConstantInt(partGiven(&query->call, "group"),
                         &query->shape.items[1]);
}

bool partShapeEmbedding(PartShapeQuery *query) {
  PartInts indices;
  return query->shape.count && operandShape(query, 1, &indices) &&
         splice(&query->shape, 0, 1, &indices);
}

bool partShapeIndexed(PartShapeQuery *query) {
  PartIndexing indexing;
  if (!partReadIndexing(query->torch, query->op, &indexing))
    return false;
  query->shape = indexing.shape;
  return true;
}

bool partShapeRepeats(PartShapeQuery *query) {
  query->shape.count = 1;
  return partConstantInt(partGiven(&query->call, "output_size"),
                         query->shape.items);
}

bool partShapeCrossDistances(PartShapeQuery *query) {
  PartInts *a = &query->shape, b;
  if (!operandShape(query, 0, a) || !operandShape(query, 1, &b) ||
      a->count < 2 || b.count < 2)
    return false;
  a->items[a->count - 1] = b.items[b.count - 2];
  b.items[b.count - 2] = b.items[b.count - 1] = 1;
  return partBroadcast(a, &b);
}

bool partShapePairDistances(PartShapeQuery *query) {
  int64_t rows = query->shape.count == 2 ? query->shape.items[0] : -1;
  if (rows < 0 || rows > INT32_MAX)
    return false;
  query->shape = PART_INTS(rows * (rows - 1) / 2);
  return true;
}

bool partShapeSampled(PartShapeQuery *query) {
  PartInts grid;
  if (!operandShape(query, 1, &grid) || grid.count != query->shape.count)
    return false;
  for (int i = 2; i < grid.count; ++i)
    query->shape.items[i] = grid.items[i - 1];
  return true;
}

bool partShapePerToken(PartShapeQuery *query) {
  return query->shape.count &&
         splice(&query->shape, query->shape.count - 1, 1, &PART_INTS(1));
}

bool partShapeAsReal(PartShapeQuery *query) {
  return partIntsPush(&query->shape, 2);
}

bool partShapeFourier(PartShapeQuery *query) {
  PartInts dims;
  int dim = 0;
  if (!operandShape(query, 0, &query->shape) ||
      !partConstantInts(partGiven(&query->call, "dim"), &dims) || !dims.count ||
      !partWrapDim(dims.items[dims.count - 1], query->shape.count, &dim))
    return false;
  int64_t *size = &query->shape.items[dim];
  if (partGivenFlag(&query->call, "onesided"))
    *size = (*size / 2) + 1;
  MlirValue given = partGiven(&query->call, "last_dim_size");
  return !given.ptr || partConstantInt(given, size);
}

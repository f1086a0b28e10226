// Reading and writing by tensors of indices.
#include "Tosa/Ops/Formula.h"
#include "Tosa/Ops/Window.h"

static PartTensor *checkedConstant(PartTensor *indices, int64_t size,
                                   bool wraps) {
  PartLowering *l = indices->lowering;
  PartTensor *result =
      partTosaNewConstant(l, PartInt32, partTosaShape(indices));
  for (int64_t i = 0; i < partTosaElements(indices) && !PART_FAILED(l); ++i) {
    int64_t index = partTosaIntegerAt(indices, i);
    if (index >= size || index < (wraps ? -size : 0))
      return partTosaRefuse(l, PartReasonArgument,
                            "an index is %" PRId64 ", and the size is %" PRId64,
                            index, size);
    partTosaSetInteger(result, i, index < 0 ? index + size : index);
  }
  return result;
}

// The floating-point profile can neither reshape nor compare an int32, so there
// indices are worked on as f32.
static PartDtype indexDtype(PartLowering *l, int64_t size) {
  bool hasInt = partTosaHas(l->spec, PartTosaInt);
  int64_t most = hasInt ? INT32_MAX : 1 << 24;
  if (size > most)
    partTosaRefuse(l, PartReasonHardwareLimit,
                   "it indexes %" PRId64 " elements, and the limit is %" PRId64,
                   size, most);
  return hasInt ? PartInt32 : PartFloat32;
}

// Indices into a dimension of `size`, none negative, in `dtype`.
static PartTensor *readIndices(PartTensor *indices, int64_t size, bool wraps,
                               PartDtype dtype) {
  if (indices->dtype != PartInt32 && indices->dtype != PartInt64)
    return partTosaRefuse(indices->lowering, PartReasonDtype,
                          "the indices are %s, and must be int32 or int64",
                          partDtypeInfo(indices->dtype)->name);
  if (partTosaIsConstant(indices))
    return partTosaCast(checkedConstant(indices, size, wraps), dtype);
  indices = partTosaCast(partTosaCast(indices, PartInt32), dtype);
  if (!wraps)
    return indices;
  PartTensor *fromEnd = plus(indices, (double)size);
  return partTosaSelect(isNegative(indices), fromEnd, indices);
}

// As [rows, columns] of int32.
static PartTensor *indexMatrix(PartTensor *indices, int64_t rows) {
  indices = partTosaReshape(indices,
                            PART_INTS(rows, partTosaElements(indices) / rows));
  return partTosaIsConstant(indices) ? partTosaCast(indices, PartInt32)
                                     : partTosaRawCast(indices, PartInt32);
}

static PartTensor *lowerSelectRows(PartLowering *l) {
  PartTensor *input = partTosaInput(l, 0), *x = partTosaRaise(input, 1);
  PartTensor *indices = partTosaArgument(l, l->row->detail);
  int axis = partGivenDim(&l->call, "dim", x->rank);
  int64_t size = x->sizes[axis];
  if (partGiven(&l->call, "dim").ptr && partTosaNeedRank(indices, 0, 1))
    indices = partTosaRaise(indices, input->rank ? 1 : 0);
  PartInts shape =
      partSplice(partTosaShape(x), axis, axis + 1, partTosaShape(indices));
  indices = readIndices(indices, size, false, indexDtype(l, size));
  x = partTosaTake(x, axis, indexMatrix(indices, 1));
  return partTosaReshape(x, input->rank ? shape : (PartInts){0});
}

// Cuts `x` down to the sizes of `indices` on all axes but `axis`, and makes it
// [rows, size, 1].
static PartTensor *rowsAlong(PartTensor *x, int axis,
                             const PartTensor *indices) {
  for (int i = 0; i < indices->rank; ++i)
    if (i != axis)
      x = partTosaSlice(x, i, 0, indices->sizes[i]);
  if (PART_FAILED(x->lowering))
    return x;
  x = partTosaMoveAxis(x, axis, x->rank - 1);
  return partTosaReshape(x,
                         PART_INTS(partProduct(x->sizes, 0, indices->rank - 1),
                                   x->sizes[indices->rank - 1], 1));
}

static PartTensor *lowerGather(PartLowering *l) {
  PartTensor *x = partTosaRaise(partTosaInput(l, 0), 1);
  PartTensor *given = partTosaArgument(l, "index");
  int axis = partGivenDim(&l->call, "dim", x->rank), last = x->rank - 1;
  int64_t size = x->sizes[axis];
  PartTensor *indices =
      partTosaRaise(readIndices(given, size, false, indexDtype(l, size)), 1);
  if (!partTosaNeedRank(indices, x->rank, x->rank))
    return x;
  x = rowsAlong(x, axis, indices);
  indices = partTosaMoveAxis(indices, axis, last);
  x = partTosaGather(x, indexMatrix(indices, x->sizes[0]));
  x = partTosaMoveAxis(partTosaReshape(x, partTosaShape(indices)), last, axis);
  return partTosaReshape(x, partTosaShape(given));
}

// What a list of indices, with None for a whole axis, picks out of a tensor.
typedef struct Selection {
  PartTensor *moved;   // the tensor, with the indexed axes first
  PartInts order;      // that moved them
  int count;           // of indexed axes
  int place;           // of the indices' dimensions in the result
  PartTensor *offsets; // into the indexed axes taken as one
} Selection;

// A dynamic size as an int32. TOSA turns no shape into a tensor, so this
// counts.
static PartTensor *countAlong(PartTensor *x, int axis) {
  x = partTosaCast(x, PartBool);
  x = partTosaCast(partTosaBinary("tosa.logical_or", x, like(x, 1)), PartInt32);
  for (int i = 0; i < x->rank; ++i)
    x = partTosaReduce(i == axis ? "tosa.reduce_sum" : "tosa.reduce_max", x, i);
  return partTosaReshape(x, (PartInts){0});
}

static Selection readSelection(PartTensor *x, PartTensors indices) {
  PartLowering *l = x->lowering;
  Selection s = {.offsets = partTosaPlaceholder(l)};
  if (indices.count > (size_t)x->rank)
    partTosaRefuse(l, PartReasonRank, "there are %zu indices for rank %d",
                   indices.count, x->rank);
  for (size_t i = 0; i < indices.count && !PART_FAILED(l); ++i)
    if (indices.items[i])
      partIntsPush(&s.order, (int64_t)i);
  s.count = s.order.count;
  if (!s.count)
    partTosaRefuse(l, PartReasonArgument, "there is no index");
  else if (s.order.items[s.count - 1] - s.order.items[0] == s.count - 1)
    s.place = (int)s.order.items[0];
  for (int i = 0; i < x->rank; ++i)
    if ((size_t)i >= indices.count || !indices.items[i])
      partIntsPush(&s.order, i);
  s.moved = partTosaPermute(x, s.order);
  PartDtype dtype = indexDtype(l, partProduct(s.moved->sizes, 0, s.count));
  for (int i = 0; i < s.count && !PART_FAILED(l); ++i) {
    int64_t size = s.moved->sizes[i];
    PartTensor *next = indices.items[s.order.items[i]];
    if (size < 0) {
      PartTensor *count = countAlong(s.moved, i);
      next = readIndices(next, INT32_MAX, false, PartInt32);
      next = partTosaSelect(isNegative(next), add(next, count), next);
      s.offsets = i ? add(multiply(s.offsets, count), next) : next;
      continue;
    }
    next = readIndices(next, size, true, dtype);
    s.offsets = i ? add(times(s.offsets, (double)size), next) : next;
  }
  return s;
}

// The tensor as [1, indexed elements, the rest].
static PartTensor *tableOf(const Selection *s) {
  const PartTensor *x = s->moved;
  return partTosaReshape(s->moved,
                         PART_INTS(1, partProduct(x->sizes, 0, s->count),
                                   partProduct(x->sizes, s->count, x->rank)));
}

// Rotates the first `length` dimensions to the left.
static PartTensor *rotate(PartTensor *x, int by, int length) {
  PartInts order = {0};
  for (int i = 0; i < x->rank; ++i)
    partIntsPush(&order, i < length ? (i + by) % length : i);
  return partTosaPermute(x, order);
}

static PartTensor *lowerIndex(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  Selection s = readSelection(x, partTosaOperands(l, partOperand(l->op, 1)));
  PartTensor *table = tableOf(&s);
  x = partTosaGather(table, indexMatrix(s.offsets, 1));
  x = partTosaReshape(x, partSplice(partTosaShape(s.moved), 0, s.count,
                                    partTosaShape(s.offsets)));
  return rotate(x, s.offsets->rank, s.offsets->rank + s.place);
}

static PartTensor *putByMask(PartTensor *x, PartTensors indices,
                             PartTensor *value) {
  PartLowering *l = x->lowering;
  if (indices.count != 1 || partTosaElements(value) != 1 ||
      partGivenFlag(&l->call, "accumulate"))
    return partTosaRefuse(
        l, PartReasonArgument,
        "a bool mask must be the only index, with one value and no "
        "accumulation; there are %zu indices and %" PRId64 " values",
        indices.count, partTosaElements(value));
  PartInts shape = partTosaShape(indices.items[0]);
  while (shape.count < x->rank)
    partIntsPush(&shape, 1);
  PartTensor *mask = partTosaReshape(indices.items[0], shape);
  return partTosaSelect(mask, partTosaReshape(value, (PartInts){0}), x);
}

// tosa.scatter forbids an index to repeat. Of constant ones, the last is kept.
static void dropRepeats(PartTensor **offsets, PartTensor **rows) {
  PartLowering *l = (*rows)->lowering;
  PartStringMap seen = {0};
  PART_VECTOR(int64_t) kept = {0};
  for (int64_t i = partTosaElements(*offsets) - 1; i >= 0; --i) {
    int64_t offset = partTosaIntegerAt(*offsets, i);
    MlirStringRef key =
        mlirStringRefCreate((const char *)&offset, sizeof offset);
    if (!partStringMapAt(&l->arena, &seen, key)->index++)
      PART_PUSH(&l->arena, &kept, i);
  }
  int64_t count = (int64_t)kept.count;
  if (count == partTosaElements(*offsets))
    return;
  PartTensor *positions =
      partTosaNewConstant(l, PartInt32, PART_INTS(1, count));
  PartTensor *distinct = partTosaNewConstant(l, PartInt32, PART_INTS(1, count));
  for (int64_t i = 0; i < count; ++i) {
    partTosaSetInteger(positions, i, kept.items[i]);
    partTosaSetInteger(distinct, i, partTosaIntegerAt(*offsets, kept.items[i]));
  }
  *offsets = distinct;
  *rows = partTosaGather(*rows, positions);
}

static PartTensor *scatter(PartTensor *table, PartTensor *offsets,
                           PartTensor *rows) {
  PartLowering *l = table->lowering;
  if (table->dtype == PartBool) {
    table = partTosaCast(table, PartInt8);
    return partTosaCast(scatter(table, offsets, partTosaCast(rows, PartInt8)),
                        PartBool);
  }
  if (partTosaIsConstant(offsets))
    dropRepeats(&offsets, &rows);
  if (partTosaElements(offsets) > table->sizes[1])
    return partTosaRefuse(l, PartReasonArgument,
                          "%" PRId64 " indices into %" PRId64
                          " places must repeat, which tosa.scatter forbids",
                          partTosaElements(offsets), table->sizes[1]);
  PartTosaOp op = {.name = "tosa.scatter"};
  op.operands[0] = partTosaValue(table);
  op.operands[1] = partTosaValue(
      partTosaCast(indexMatrix(offsets, 1),
                   table->dtype == PartInt64 ? PartInt64 : PartInt32));
  op.operands[2] = partTosaValue(rows);
  return partTosaEmit(l, table->dtype, partTosaShape(table), &op);
}

// Indices may repeat, so each row of the table sums the rows that name it.
static PartTensor *accumulate(PartTensor *table, PartTensor *offsets,
                              PartTensor *rows) {
  enum { MaxTerms = 1 << 26 };
  PartLowering *l = table->lowering;
  int64_t size = table->sizes[1], count = rows->sizes[1];
  int64_t terms =
      partProduct((int64_t[]){partTosaElements(table), count}, 0, 2);
  if (terms > MaxTerms)
    return partTosaRefuse(l, PartReasonHardwareLimit,
                          "accumulating needs %" PRId64
                          " terms, and at most %d are lowered",
                          terms, MaxTerms);
  PartDtype dtype = table->dtype;
  PartTensor *hits = isEqual(partTosaIota(l, offsets->dtype, 3, 0, size),
                             partTosaReshape(offsets, PART_INTS(1, count, 1)));
  rows = partTosaCast(rows, widened(dtype));
  rows = partTosaReduce("tosa.reduce_sum",
                        partTosaSelect(hits, rows, like(rows, 0)), 1);
  rows = partTosaReshape(rows, partTosaShape(table));
  return partTosaCast(add(rows, partTosaCast(table, widened(dtype))), dtype);
}

static PartTensor *lowerIndexPut(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0), *rows = inputAs(l, 2, x->dtype);
  PartTensors indices = partTosaOperands(l, partOperand(l->op, 1));
  for (size_t i = 0; i < indices.count; ++i)
    if (indices.items[i] && indices.items[i]->dtype == PartBool)
      return putByMask(x, indices, rows);
  bool adds = partGivenFlag(&l->call, "accumulate");
  if (adds && partTosaResultDtype(l) != x->dtype &&
      partTosaResultDtype(l) == PartInt64)
    return partTosaRefuse(l, PartReasonDtype, "it adds int64, which %s lacks",
                          l->spec->text);
  Selection s = readSelection(x, indices);
  if (PART_FAILED(l))
    return x;
  int rank = s.offsets->rank;
  PartInts shape =
      partSplice(partTosaShape(s.moved), 0, s.count, (PartInts){0});
  shape = partSplice(shape, s.place, s.place, partTosaShape(s.offsets));
  while (rows->rank > shape.count && rows->sizes[0] == 1)
    rows = partTosaSqueeze(rows, 0);
  rows = rotate(partTosaExpand(rows, shape), s.place, rank + s.place);
  PartTensor *table = tableOf(&s);
  rows = partTosaReshape(
      rows, PART_INTS(1, partTosaElements(s.offsets), table->sizes[2]));
  if (PART_FAILED(l))
    return x;
  table = (adds ? accumulate : scatter)(table, s.offsets, rows);
  PartInts back = s.order;
  for (int i = 0; i < back.count; ++i)
    back.items[s.order.items[i]] = i;
  return partTosaPermute(partTosaReshape(table, partTosaShape(s.moved)), back);
}

const PartTosaRow partIndexingRows[] = {
    {"embedding", Moves | PartRowDynamic, lowerSelectRows, .detail = "indices"},
    {"index_select", Moves, lowerSelectRows, .detail = "index"},
    {"gather", Moves, .lower = lowerGather},
    {"index.Tensor _unsafe_index.Tensor", Moves | PartRowDynamic, lowerIndex,
     .condition =
         "no bool mask; the indexed dims hold at most 2^31-1 elements"},
    {"index_put", Moves, lowerIndexPut,
     .condition = "a bool mask must be the only index, with one value and no "
                  "accumulation"},
    {0},
};

// tosa.transpose, whose cost on Ethos-U depends much on how it is written.
#include "Tosa/Build/Builder.h"

enum { FewChannels = 8, LongestSide = 1 << 16, MostSplit = 1 << 28 };

// By Vela's rules for the U55. Gives an axis to split, or -1 if none need be.
static int axisToSplit(const PartTensor *x, const PartInts *order) {
  int largest = 0;
  int64_t least[2] = {INT64_MAX, INT64_MAX};
  for (int i = 0; i < x->rank; ++i) {
    largest = x->sizes[i] > x->sizes[largest] ? i : largest;
    int64_t *slot = &least[least[1] > least[0]];
    *slot = x->sizes[i] < *slot ? x->sizes[i] : *slot;
  }
  bool isWide = x->dtype == PartInt32, isImage = true;
  if (isWide && x->sizes[x->rank - 1] > LongestSide / 4)
    return x->rank - 1;
  for (int i = 0; i < x->rank - 3; ++i) {
    isImage = isImage && x->sizes[i] == 1 && order->items[i] == i;
    if (isWide && x->sizes[i] > 1 && order->items[i] == i &&
        partTosaElements(x) > LongestSide)
      return i;
  }
  int64_t extent = isImage ? x->sizes[largest]
                   : isWide || order->items[0]
                       ? partTosaElements(x)
                       : partTosaElements(x) / least[0] / least[1];
  return extent > LongestSide ? largest : -1;
}

// NOLINTNEXTLINE(misc-no-recursion): each step halves the tensor.
static PartTensor *transpose(PartTensor *x, PartInts order) {
  PartLowering *l = x->lowering;
  int axis = partTosaAims(l, PartTosaU55) && partTosaElements(x) > 0 &&
                     partTosaElements(x) <= MostSplit && !PART_FAILED(l)
                 ? axisToSplit(x, &order)
                 : -1;
  if (axis >= 0) {
    int64_t half = x->sizes[axis] / 2;
    int place = 0;
    while (order.items[place] != axis)
      ++place;
    PartTensor *first = transpose(partTosaSlice(x, axis, 0, half), order);
    return partTosaConcat(
        2,
        (PartTensor *[]){first, transpose(partTosaSlice(x, axis, half,
                                                        x->sizes[axis] - half),
                                          order)},
        place);
  }
  int32_t items[PartMaxRank];
  PartInts shape = order;
  for (int i = 0; i < order.count; ++i) {
    items[i] = (int32_t)order.items[i];
    shape.items[i] = x->sizes[items[i]];
  }
  PartTosaOp op = {
      "tosa.transpose",
      {partTosaValue(x)},
      {{"perms", mlirDenseI32ArrayGet(l->torch->context, order.count, items)}}};
  return partTosaEmit(l, x->dtype, shape, &op);
}

// Takes `x` as a matrix of so many rows.
static PartTensor *transposeMatrix(PartTensor *x, int64_t rows) {
  return transpose(
      partTosaReshape(x, PART_INTS(1, 1, rows, partTosaElements(x) / rows)),
      PART_INTS(0, 1, 3, 2));
}

// The rows of the matrix that `order` transposes, or zero if it does more.
static int64_t rowsOf(const PartTensor *x, const PartInts *order) {
  int64_t previous = -1, rows = 0;
  for (int i = 0; i < order->count; ++i) {
    int64_t dim = order->items[i];
    if (x->sizes[dim] == 1)
      continue;
    int64_t before = partProduct(x->sizes, 0, (int)dim);
    if (previous < 0)
      rows = before;
    else if (before != previous % partTosaElements(x) &&
             !(before == 1 && previous == partTosaElements(x)))
      return 0;
    previous = before * x->sizes[dim];
  }
  return rows;
}

// The largest factor up to the square root.
static int64_t sideOf(int64_t area) {
  int64_t side = 1;
  for (int64_t i = 2; i * i <= area; ++i)
    side = area % i ? side : i;
  return side;
}

// Null if the transpose is best as it is.
static PartTensor *transposeForEthos(PartTensor *x, int64_t rows) {
  int64_t columns = partTosaElements(x) / rows;
  if (partTosaAims(x->lowering, PartTosaU55))
    return rows <= LongestSide && columns <= LongestSide
               ? transposeMatrix(x, rows)
               : NULL;
  // The U85 is slow on a narrow matrix, which two wide ones can stand for.
  int64_t few = rows < columns ? rows : columns,
          many = partTosaElements(x) / few, side = sideOf(many);
  if (few >= FewChannels || side < FewChannels)
    return NULL;
  if (few == rows)
    return transposeMatrix(transposeMatrix(x, few * side), few * (many / side));
  return transposeMatrix(transposeMatrix(x, side), many / side);
}

// Vela is slow to compile a large transpose that moves a dimension of size one.
static PartTensor *transposeSqueezed(PartTensor *x, const PartInts *order) {
  PartInts shape = PART_INTS(1), squeezed = PART_INTS(0), places = *order;
  for (int i = 0; i < x->rank; ++i) {
    places.items[i] = shape.count;
    if (x->sizes[i] > 1)
      partIntsPush(&shape, x->sizes[i]);
  }
  for (int i = 0; i < x->rank; ++i)
    if (x->sizes[order->items[i]] > 1)
      partIntsPush(&squeezed, places.items[order->items[i]]);
  return shape.count > x->rank ? NULL
                               : transpose(partTosaReshape(x, shape), squeezed);
}

MlirValue partTosaBuildTranspose(PartTensor *tensor, PartInts order) {
  bool tunes = partTosaAims(tensor->lowering, PartTosaEthos) &&
               partTosaElements(tensor) > 0;
  int64_t rows = tunes ? rowsOf(tensor, &order) : 0;
  PartTensor *result = rows ? transposeForEthos(tensor, rows) : NULL;
  if (!result && partTosaAims(tensor->lowering, PartTosaU55) &&
      partTosaElements(tensor) > LongestSide && order.items[0])
    result = transposeSqueezed(tensor, &order);
  if (!result)
    return partTosaValue(transpose(tensor, order));
  for (int i = 0; i < order.count; ++i)
    order.items[i] = tensor->sizes[order.items[i]];
  return partTosaValue(partTosaReshape(result, order));
}

// Ops that move elements, each built in the layout that its input is in.
#include "Tosa/Build/Builder.h"

static bool isStatic(const PartTensor *tensor) {
  if (partTosaElements(tensor) == PartDynamic)
    partTosaRefuse(tensor->lowering, PartReasonDynamicShape,
                   "it needs static sizes, and has %s",
                   partTosaIntsText(tensor->lowering, partTosaShape(tensor)));
  return !PART_FAILED(tensor->lowering);
}

static PartInts filled(int count, int64_t value) {
  PartInts ints = {0};
  for (int i = 0; i < count; ++i)
    partIntsPush(&ints, value);
  return ints;
}

static PartTensor *strideConstant(PartTensor *tensor, int axis, int64_t start,
                                  int64_t size, int64_t step) {
  PartLowering *l = tensor->lowering;
  PartInts shape = partTosaShape(tensor);
  shape.items[axis] = size;
  PartTensor *view =
      partTosaNewTensor(l, tensor->dtype, shape.count, shape.items);
  int64_t *strides = PART_NEW(&l->arena, int64_t, (size_t)shape.count);
  for (int i = 0; i < shape.count; ++i)
    strides[i] = tensor->strides[i] * (i == axis && size > 1 ? step : 1);
  view->form = PartFormConstant;
  view->strides = strides;
  view->resource = tensor->resource;
  view->bytes = tensor->bytes + (start * tensor->strides[axis] *
                                 partDtypeInfo(tensor->dtype)->bytes);
  return view;
}

static bool isInside(PartTensor *tensor, int axis, int64_t start,
                     int64_t extent) {
  if (isStatic(tensor) && (axis >= tensor->rank || start < 0 || extent < 0 ||
                           start + extent > tensor->sizes[axis]))
    partTosaRefuse(tensor->lowering, PartReasonArgument,
                   "it reads outside a tensor of shape %s",
                   partTosaIntsText(tensor->lowering, partTosaShape(tensor)));
  return !PART_FAILED(tensor->lowering);
}

PartTensor *partTosaSlice(PartTensor *tensor, int axis, int64_t start,
                          int64_t size) {
  PartLowering *l = tensor->lowering;
  if (!isInside(tensor, axis, start, size) || size == tensor->sizes[axis])
    return tensor;
  PartInts shape = partTosaShape(tensor), starts = filled(tensor->rank, 0);
  shape.items[axis] = size;
  starts.items[axis] = start;
  if (!partProduct(shape.items, 0, shape.count))
    return partTosaSplat(l, tensor->dtype, shape, 0);
  if (tensor->form == PartFormConstant)
    return strideConstant(tensor, axis, start, size, 1);
  PartInts layout = partTosaChooseLayout(1, &tensor, tensor->dtype);
  shape = partTosaInLayout(shape, layout);
  PartTosaOp op = {.name = "tosa.slice"};
  op.operands[0] = partTosaValue(tensor);
  starts = partTosaInLayout(starts, layout);
  // Vela reads one slice in place, but copies for a second.
  MlirOperation earlier = partDefiningOp(op.operands[0]);
  if (partTosaAims(l, PartTosaEthos) && partOpIs(earlier, "tosa.slice")) {
    PartInts offsets = partTosaReadShape(partOperand(earlier, 1));
    for (int i = 0; i < offsets.count; ++i)
      starts.items[i] += offsets.items[i];
    op.operands[0] = partOperand(earlier, 0);
  }
  op.operands[1] = partTosaShapeValue(l, starts);
  op.operands[2] = partTosaShapeValue(l, shape);
  return partTosaPermute(partTosaEmit(l, tensor->dtype, shape, &op), layout);
}

// Folds the axis into rows of `step` elements, and takes one column.
PartTensor *partTosaStride(PartTensor *tensor, int axis, int64_t start,
                           int64_t size, int64_t step) {
  PartLowering *l = tensor->lowering;
  if (step == 1 || size <= 1)
    return partTosaSlice(tensor, axis, start, size);
  if (!isInside(tensor, axis, start, ((size - 1) * step) + 1))
    return tensor;
  if (tensor->form == PartFormConstant)
    return strideConstant(tensor, axis, start, size, step);
  PartInts layout = partTosaChooseLayout(1, &tensor, tensor->dtype);
  axis = (int)layout.items[axis];
  PartInts shape = partTosaShape(tensor);
  int64_t column = start < step ? start : step - 1, first = start - column;
  PartTensor *rows = partTosaPadAxis(tensor, axis, -first,
                                     first + (size * step) - shape.items[axis],
                                     partTosaScalar(l, tensor->dtype, 0));
  rows = partTosaReshape(
      rows, PART_INTS(partProduct(shape.items, 0, axis) * size, step,
                      partProduct(shape.items, axis + 1, shape.count)));
  shape.items[axis] = size;
  return partTosaPermute(
      partTosaReshape(partTosaSlice(rows, 1, column, 1), shape), layout);
}

static PartTensor *concatList(size_t count, PartTensor **tensors, int axis) {
  PartLowering *l = tensors[0]->lowering;
  PartDtype dtype = tensors[0]->dtype;
  if (count == 1)
    return tensors[0];
  PartInts layout = partTosaChooseLayout(count, tensors, dtype);
  axis = (int)layout.items[axis];
  PartInts shape = partTosaShape(tensors[0]);
  MlirOperationState state =
      mlirOperationStateGet(partRef("tosa.concat"), l->location);
  partTosaAddOperands(&state, (PartTensors){tensors, count, count});
  for (size_t i = 1; i < count; ++i)
    shape.items[axis] += tensors[i]->sizes[axis];
  MlirType type = partTosaType(l, dtype, shape.count, shape.items);
  MlirNamedAttribute named = partNamed("axis", partTosaI32(l, axis));
  mlirOperationStateAddResults(&state, 1, &type);
  mlirOperationStateAddAttributes(&state, 1, &named);
  MlirOperation op = partTosaCreate(l, &state);
  PartTensor *result =
      partTosaWrap(l, op.ptr ? partResult(op, 0) : (MlirValue){0});
  return partTosaPermute(partTosaReinterpret(result, dtype), layout);
}

PartTensor *partTosaConcat(size_t count, PartTensor *const *tensors, int axis) {
  PartLowering *l = tensors[0]->lowering;
  PartTensor **level = PART_NEW(&l->arena, PartTensor *, count);
  size_t size = 0;
  for (size_t i = 0; i < count; ++i)
    if (partTosaElements(tensors[i]))
      level[size++] = tensors[i];
  for (size_t i = 0; i < size; ++i) {
    if (level[i]->rank != level[0]->rank || axis >= level[i]->rank)
      return partTosaRefuse(l, PartReasonRank,
                            "it joins tensors of ranks %d and %d on axis %d",
                            level[0]->rank, level[i]->rank, axis);
    if (level[i]->sizes[axis] < 0)
      isStatic(level[i]);
  }
  if (!size || PART_FAILED(l))
    return tensors[0];
  // TOSA joins int16 only with the extension.
  PartDtype dtype = level[0]->dtype;
  bool widens =
      size > 1 && dtype == PartInt16 && !partTosaHas(l->spec, PartTosaInt16);
  for (size_t i = 0; widens && i < size; ++i)
    level[i] = partTosaCast(level[i], PartInt32);
  // A list that is longer than the level allows becomes a tree.
  size_t limit = (size_t)partTosaMaxListSize(l);
  while (size > 1 && !PART_FAILED(l)) {
    size_t groups = 0;
    for (size_t i = 0; i < size; i += limit)
      level[groups++] =
          concatList(size - i < limit ? size - i : limit, level + i, axis);
    size = groups;
  }
  return widens ? partTosaCast(level[0], dtype) : level[0];
}

// MLIR 22 holds the padding, two numbers for each axis, to the level's limit on
// rank. Past that, each axis is padded as the middle one of three.
static PartTensor *padEachAxis(PartTensor *tensor, const PartInts *before,
                               const PartInts *after, PartTensor *value) {
  PartInts shape = partTosaShape(tensor);
  for (int i = 0; i < shape.count; ++i) {
    if (!before->items[i] && !after->items[i])
      continue;
    tensor = partTosaReshape(
        tensor, PART_INTS(partProduct(shape.items, 0, i), shape.items[i],
                          partProduct(shape.items, i + 1, shape.count)));
    tensor =
        partTosaPadAxis(tensor, 1, before->items[i], after->items[i], value);
    shape.items[i] = tensor->sizes[1];
  }
  return partTosaReshape(tensor, shape);
}

PartTensor *partTosaPad(PartTensor *tensor, PartInts before, PartInts after,
                        PartTensor *value) {
  PartLowering *l = tensor->lowering;
  bool grows = false;
  for (int i = 0; i < tensor->rank; ++i) {
    int64_t start = before.items[i] < 0 ? -before.items[i] : 0;
    int64_t cut = start + (after.items[i] < 0 ? -after.items[i] : 0);
    if (cut)
      tensor = partTosaSlice(tensor, i, start, tensor->sizes[i] - cut);
    before.items[i] = before.items[i] < 0 ? 0 : before.items[i];
    after.items[i] = after.items[i] < 0 ? 0 : after.items[i];
    grows = grows || before.items[i] || after.items[i];
  }
  if (!grows || PART_FAILED(l))
    return tensor;
  PartInts layout = partTosaChooseLayout(1, &tensor, tensor->dtype);
  before = partTosaInLayout(before, layout);
  after = partTosaInLayout(after, layout);
  if (2 * tensor->rank > partTosaMaxRank(l))
    return partTosaPermute(padEachAxis(tensor, &before, &after, value), layout);
  PartInts shape = partTosaShape(tensor), padding = {0};
  for (int i = 0; i < shape.count; ++i) {
    if (shape.items[i] >= 0)
      shape.items[i] += before.items[i] + after.items[i];
    partIntsPush(&padding, before.items[i]);
    partIntsPush(&padding, after.items[i]);
  }
  if (!partTosaElements(tensor))
    return partTosaPermute(partTosaExpand(value, shape), layout);
  PartTosaOp op = {.name = "tosa.pad"};
  op.operands[0] = partTosaValue(tensor);
  op.operands[1] = partTosaShapeValue(l, padding);
  op.operands[2] = partTosaValue(partTosaReshape(value, PART_INTS(1)));
  return partTosaPermute(partTosaEmit(l, tensor->dtype, shape, &op), layout);
}

PartTensor *partTosaPadAxis(PartTensor *tensor, int axis, int64_t before,
                            int64_t after, PartTensor *value) {
  PartInts starts = filled(tensor->rank, 0), ends = starts;
  starts.items[axis] = before;
  ends.items[axis] = after;
  return partTosaPad(tensor, starts, ends, value);
}

PartTensor *partTosaTile(PartTensor *tensor, PartInts multiples) {
  PartLowering *l = tensor->lowering;
  tensor = partTosaRaise(tensor, multiples.count);
  if (partProduct(multiples.items, 0, multiples.count) == 1 ||
      !isStatic(tensor))
    return tensor;
  PartInts shape = partTosaShape(tensor);
  for (int i = 0; i < shape.count; ++i)
    shape.items[i] =
        partProduct((int64_t[]){shape.items[i], multiples.items[i]}, 0, 2);
  if (partTosaIsSplat(tensor) || !partProduct(shape.items, 0, shape.count)) {
    PartTensor *splat = partTosaSplat(l, tensor->dtype, shape, 0);
    splat->bytes = partTosaIsSplat(tensor) ? tensor->bytes : splat->bytes;
    return splat;
  }
  PartInts layout = partTosaChooseLayout(1, &tensor, tensor->dtype);
  PartTosaOp op = {.name = "tosa.tile"};
  op.operands[0] = partTosaValue(tensor);
  op.operands[1] = partTosaShapeValue(l, partTosaInLayout(multiples, layout));
  return partTosaPermute(
      partTosaEmit(l, tensor->dtype, partTosaInLayout(shape, layout), &op),
      layout);
}

PartTensor *partTosaExpand(PartTensor *tensor, PartInts shape) {
  PartLowering *l = tensor->lowering;
  PartTensor *raised = partTosaRaise(tensor, shape.count);
  PartInts multiples = shape;
  bool fits = raised->rank == shape.count;
  for (int i = 0; i < shape.count && fits; ++i)
    if (raised->sizes[i] == shape.items[i])
      multiples.items[i] = 1;
    else
      fits = raised->sizes[i] == 1 && shape.items[i] >= 0;
  if (!fits)
    return partTosaRefuse(
        l, PartReasonArgument, "shape %s does not expand to %s",
        partTosaIntsText(l, partTosaShape(tensor)), partTosaIntsText(l, shape));
  return partTosaTile(raised, multiples);
}

static PartTensor *alongAxis(const char *name, PartTensor *tensor, int axis,
                             int64_t size) {
  PartLowering *l = tensor->lowering;
  if (PART_FAILED(l) || tensor->sizes[axis] == 1)
    return tensor;
  PartInts layout = partTosaChooseLayout(1, &tensor, tensor->dtype);
  PartInts shape = partTosaShape(tensor);
  shape.items[layout.items[axis]] = size;
  PartTosaOp op = {name,
                   {partTosaValue(tensor)},
                   {{"axis", partTosaI32(l, layout.items[axis])}}};
  return partTosaPermute(partTosaEmit(l, tensor->dtype, shape, &op), layout);
}

PartTensor *partTosaReverse(PartTensor *tensor, int axis) {
  if (tensor->form == PartFormConstant && tensor->sizes[axis] > 1)
    return strideConstant(tensor, axis, tensor->sizes[axis] - 1,
                          tensor->sizes[axis], -1);
  // Vela stops on a reverse between a slice and a join, as in a reflection.
  int64_t size = tensor->sizes[axis];
  if (!partTosaAims(tensor->lowering, PartTosaU55) || size < 1 ||
      size > PartU55Reversed)
    return alongAxis("tosa.reverse", tensor, axis, size);
  PartTensor *slices[PartU55Reversed];
  for (int64_t i = 0; i < size; ++i)
    slices[i] = partTosaSlice(tensor, axis, size - 1 - i, 1);
  return partTosaConcat((size_t)size, slices, axis);
}

// Ethos-U finds extremes many times faster down columns than along rows.
static PartTensor *reduceByColumns(const char *name, PartTensor *tensor,
                                   int axis) {
  enum { FewRows = 16, MostRows = 1 << 16 };
  PartInts layout = partTosaChooseLayout(1, &tensor, tensor->dtype),
           shape = partTosaShape(tensor);
  int last = tensor->rank - 1;
  int64_t rows = partProduct(shape.items, 0, last);
  if (layout.items[axis] != last || rows < FewRows || rows > MostRows ||
      shape.items[last] < 2)
    return NULL;
  PartTensor *columns = partTosaMoveAxis(
      partTosaReshape(tensor, PART_INTS(rows, shape.items[last])), 1, 0);
  columns = partTosaWrap(tensor->lowering, partTosaValue(columns));
  shape.items[last] = 1;
  return partTosaPermute(partTosaReshape(alongAxis(name, columns, 0, 1), shape),
                         layout);
}

PartTensor *partTosaAsRows(PartTensor *tensor, int axis) {
  PartTensor *rows = partTosaMoveAxis(tensor, axis, tensor->rank - 1);
  rows = partTosaReinterpret(
      partTosaWrap(tensor->lowering, partTosaValue(rows)), tensor->dtype);
  return partTosaReshape(
      rows, PART_INTS(partTosaElements(tensor) / tensor->sizes[axis],
                      tensor->sizes[axis]));
}

// The U55 sums only along rows, and Vela's own transpose has limits.
static PartTensor *sumByRows(PartTensor *tensor, int axis) {
  enum { MostRows = 1 << 16 };
  PartInts shape = partTosaShape(tensor);
  shape.items[axis] = 1;
  if (partProduct(shape.items, 0, shape.count) <= MostRows)
    return NULL;
  return partTosaReshape(
      alongAxis("tosa.reduce_sum", partTosaAsRows(tensor, axis), 1, 1), shape);
}

PartTensor *partTosaReduce(const char *name, PartTensor *tensor, int axis) {
  PartTensor *folded =
      axis < tensor->rank ? partTosaFoldReduction(name, tensor, axis) : NULL;
  if (!folded && axis < tensor->rank &&
      partTosaAims(tensor->lowering, PartTosaEthos) &&
      (tensor->dtype == PartInt8 || tensor->dtype == PartInt16) &&
      partIsOneOf(partRef(name), "tosa.reduce_max tosa.reduce_min"))
    folded = reduceByColumns(name, tensor, axis);
  if (!folded && axis < tensor->rank &&
      partTosaAims(tensor->lowering, PartTosaU55) &&
      strcmp(name, "tosa.reduce_sum") == 0)
    folded = sumByRows(tensor, axis);
  return folded ? folded : alongAxis(name, tensor, axis, 1);
}

// Some devices have no gather, and none should run one on constants.
static PartTensor *gatherConstant(PartTensor *values, PartTensor *indices) {
  int64_t count = indices->sizes[1], size = values->sizes[1],
          width = values->sizes[2];
  PartTensor *result =
      partTosaNewConstant(values->lowering, values->dtype,
                          PART_INTS(values->sizes[0], count, width));
  for (int64_t i = 0, n = partTosaElements(result); i < n; ++i) {
    int64_t row =
        (i / width / count * size) + partTosaIntegerAt(indices, i / width);
    partTosaSetNumber(result, i,
                      partTosaNumberAt(values, (row * width) + (i % width)));
  }
  return result;
}

PartTensor *partTosaGather(PartTensor *values, PartTensor *indices) {
  PartLowering *l = values->lowering;
  if (partTosaAims(l, PartTosaU55 | PartTosaEthos) &&
      partTosaIsConstant(values) && partTosaIsConstant(indices) &&
      !PART_FAILED(l))
    return gatherConstant(values, indices);
  if (values->dtype == PartBool)
    return partTosaCast(partTosaGather(partTosaCast(values, PartInt8), indices),
                        PartBool);
  if (values->dtype == PartInt64)
    indices = partTosaCast(indices, PartInt64);
  if (PART_FAILED(l))
    return partTosaPlaceholder(l);
  PartTosaOp op = {.name = "tosa.gather"};
  op.operands[0] = partTosaValue(values);
  op.operands[1] = partTosaValue(indices);
  return partTosaEmit(
      l, values->dtype,
      PART_INTS(values->sizes[0], indices->sizes[1], values->sizes[2]), &op);
}

PartTensor *partTosaTake(PartTensor *tensor, int axis, PartTensor *indices) {
  if (!isStatic(tensor))
    return tensor;
  int64_t outer = partProduct(tensor->sizes, 0, axis);
  int64_t inner = partProduct(tensor->sizes, axis + 1, tensor->rank);
  int64_t count = partTosaElements(indices), size = tensor->sizes[axis];
  PartInts shape = {0};
  for (int i = 0; i < tensor->rank; ++i) {
    for (int j = 0; i == axis && j < indices->rank; ++j)
      partIntsPush(&shape, indices->sizes[j]);
    if (i != axis)
      partIntsPush(&shape, tensor->sizes[i]);
  }
  PartTensor *rows = partTosaMoveAxis(
      partTosaReshape(tensor, PART_INTS(outer, size, inner)), 1, 0);
  rows =
      partTosaGather(partTosaReshape(rows, PART_INTS(1, size, outer * inner)),
                     partTosaReshape(indices, PART_INTS(1, count)));
  rows = partTosaReshape(rows, PART_INTS(count, outer, inner));
  return partTosaReshape(partTosaMoveAxis(rows, 0, 1), shape);
}

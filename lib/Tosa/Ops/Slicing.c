// Slicing, joining, padding and repeating.
#include "Torch/Semantics/Symbols.h"
#include "Tosa/Ops/Formula.h"
#include "Tosa/Ops/Window.h"

// The `dim` argument, for a tensor that must have one.
static int readAxis(const PartTensor *x) {
  partTosaNeedRank(x, 1, PartMaxRank);
  return partGivenDim(&x->lowering->call, "dim", x->rank);
}

static PartSlice readRange(const PartTensor *x) {
  PartInts shape = partTosaShape(x);
  return partReadSlice(&x->lowering->call, &shape);
}

// The argument `name` as a place within `size`.
static PartTosaSize readPlace(PartLowering *l, const char *name,
                              int64_t otherwise, PartTosaSize size) {
  MlirOperation op = partDefiningOp(partGiven(&l->call, name));
  if (partIsSizeForSlice(l->torch, op)) {
    PartTensor *measured = partTosaOperand(l, partOperand(op, 0));
    int axis = 0;
    if (!partArgumentDim(l->torch, op, "dim", measured->rank, &axis) ||
        !measured->rank)
      partTosaRefuse(l, PartReasonArgument, "`%s` is the size of no known dim",
                     name);
    return partTosaLesserSize(l, partTosaSizeOf(measured, axis), size);
  }
  int64_t place = partGivenIndex(&l->call, name, otherwise);
  if (!place || place == INT32_MAX)
    return place ? size : (PartTosaSize){0};
  PartTosaSize distance =
      partTosaLesserSize(l, (PartTosaSize){.known = llabs(place)}, size);
  return place < 0 ? partTosaSubtractSizes(l, size, distance) : distance;
}

static PartTensor *sliceSymbolic(PartTensor *x) {
  PartLowering *l = x->lowering;
  int axis = readAxis(x);
  bool selects = partGiven(&l->call, "index").ptr;
  if (partGivenIndex(&l->call, "step", 1) != 1)
    return partTosaRefuse(l, PartReasonDynamicShape,
                          "a `step` other than 1 needs static sizes");
  PartTosaSize size = partTosaSizeOf(x, axis), count = {.known = 1};
  PartTosaSize start = readPlace(l, selects ? "index" : "start", 0, size);
  if (selects)
    return partTosaSqueeze(partTosaSliceSymbolic(x, axis, start, count), axis);
  const PartType *result = partTypeOf(l->torch, partResult(l->op, 0));
  count = partTosaSubtractSizes(l, readPlace(l, "end", INT32_MAX, size), start);
  if (count.value.ptr && axis < result->rank &&
      result->sizes[axis] != PartDynamic)
    count = (PartTosaSize){.known = result->sizes[axis]};
  return partTosaSliceSymbolic(x, axis, start, count);
}

static PartTensor *lowerSlice(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  if (partTosaElements(x) == PartDynamic ||
      partTypeOf(l->torch, partResult(l->op, 0))->elements == PartDynamic)
    return sliceSymbolic(x);
  PartSlice range = readRange(x);
  x = partTosaStride(x, range.dim, range.start, range.count, range.step);
  return partGiven(&l->call, "index").ptr ? partTosaSqueeze(x, range.dim) : x;
}

static PartTensor *lowerScatterSlice(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0), *part = inputAs(l, 1, x->dtype);
  PartSlice range = readRange(x);
  if (PART_FAILED(l) || !range.count)
    return x;
  int axis = range.dim;
  int64_t size = x->sizes[axis];
  int64_t end = range.start + ((range.count - 1) * range.step) + 1;
  PartInts shape = partTosaShape(x);
  shape.items[axis] = range.count;
  part = partTosaExpand(partGiven(&l->call, "index").ptr &&
                                part->rank == x->rank - 1
                            ? partTosaUnsqueeze(part, axis)
                            : part,
                        shape);
  if (range.step == 1 || range.count == 1) {
    PartTensor *before = partTosaSlice(x, axis, 0, range.start);
    PartTensor *after = partTosaSlice(x, axis, end, size - end);
    return partTosaConcat(3, (PartTensor *[]){before, part, after}, axis);
  }
  for (int i = 0; i < shape.count; ++i)
    shape.items[i] = i == axis ? size : 1;
  PartTensor *isWritten = partTosaNewConstant(l, PartBool, shape);
  for (int64_t i = range.start; i < end && !PART_FAILED(l); i += range.step)
    partTosaSetInteger(isWritten, i, 1);
  part = partTosaSpread(part, axis, range.step, like(x, 0));
  return partTosaSelect(
      isWritten,
      partTosaPadAxis(part, axis, range.start, size - end, like(x, 0)), x);
}

static int64_t listedSize(PartLowering *l, PartTensors sizes, size_t index) {
  const PartTensor *size = sizes.items[index];
  if (size && partTosaIsSplat(size) && partTosaNumberAt(size, 0) <= INT32_MAX)
    return partTosaIntegerAt(size, 0);
  partTosaRefuse(l, PartReasonArgument, "`split_sizes` is not a constant");
  return 0;
}

static PartTensor *lowerSplit(PartLowering *l) {
  enum { MaxPieces = 1 << 16 };
  PartTensor *x = partTosaInput(l, 0);
  int axis = readAxis(x);
  if (PART_FAILED(l))
    return x;
  int64_t size = x->sizes[axis];
  if (size == PartDynamic)
    return partTosaRefuse(l, PartReasonDynamicShape,
                          "it splits a dim of dynamic size");
  // The rules know how many pieces that gives.
  if (!size && !l->row->detail && !partGiven(&l->call, "split_sizes").ptr)
    return partTosaRefuse(l, PartReasonArgument, "it splits a dim of size 0");
  int64_t chunks =
      partGivenIntsFor(&l->call, "chunks", 1, size ? size : 1, 1).items[0];
  PartTensors sizes = {0}, pieces = {0};
  bool isListed = partGiven(&l->call, "split_sizes").ptr;
  if (isListed)
    sizes = partTosaOperands(l, partGiven(&l->call, "split_sizes"));
  int64_t each = partGivenIntsFor(&l->call, "split_size", 1,
                                  size ? (size + chunks - 1) / chunks : 1, 1)
                     .items[0];
  int64_t count = isListed ? (int64_t)sizes.count : (size + each - 1) / each;
  if (count > MaxPieces)
    return partTosaRefuse(l, PartReasonHardwareLimit,
                          "it has %" PRId64
                          " results, and at most %d are lowered",
                          count, MaxPieces);
  for (int64_t i = 0, start = 0; i < count && !PART_FAILED(l); ++i) {
    int64_t length = isListed              ? listedSize(l, sizes, (size_t)i)
                     : each < size - start ? each
                                           : size - start;
    PartTensor *piece =
        partTosaElements(x) == PartDynamic
            ? partTosaSliceSymbolic(x, axis, (PartTosaSize){.known = start},
                                    (PartTosaSize){.known = length})
            : partTosaSlice(x, axis, start, length);
    PART_PUSH(&l->arena, &pieces,
              l->row->detail ? partTosaSqueeze(piece, axis) : piece);
    start += length;
  }
  return partTosaList(l, pieces);
}

static PartTensor *lowerConcat(PartLowering *l) {
  PartTensors given = partTosaOperands(l, partOperand(l->op, 0)), parts = {0};
  for (size_t i = 0; i < given.count; ++i)
    if (given.items[i] && partTosaElements(given.items[i]))
      PART_PUSH(&l->arena, &parts,
                partTosaCast(given.items[i], partTosaResultDtype(l)));
  if (!parts.count)
    return partTosaRefuse(l, PartReasonArgument, "it joins no elements");
  bool stacks = l->row->detail != NULL;
  int axis = partGivenDim(&l->call, "dim", parts.items[0]->rank + stacks);
  for (size_t i = 0; stacks && i < parts.count; ++i)
    parts.items[i] = partTosaUnsqueeze(parts.items[i], axis);
  return partTosaConcat(parts.count, parts.items, axis);
}

// The `count` elements that `mode` puts before or after `x`.
static PartTensor *margin(PartTensor *x, int axis, int64_t count, bool isAfter,
                          MlirStringRef mode) {
  int64_t size = x->sizes[axis];
  if (count <= 0)
    return partTosaSlice(x, axis, 0, 0);
  if (partEquals(mode, "circular"))
    return partTosaSlice(x, axis, isAfter ? 0 : size - count, count);
  if (partEquals(mode, "reflect"))
    return partTosaReverse(
        partTosaSlice(x, axis, isAfter ? size - 1 - count : 1, count), axis);
  PartInts shape = partTosaShape(x);
  shape.items[axis] = count;
  return partTosaExpand(partTosaSlice(x, axis, isAfter ? size - 1 : 0, 1),
                        shape);
}

static PartTensor *padWithElements(PartTensor *x, int axis, int64_t before,
                                   int64_t after, MlirStringRef mode) {
  // A circular margin is taken from what is left after cropping.
  bool cropsFirst = partEquals(mode, "circular");
  int64_t cropBefore = before < 0 ? before : 0,
          cropAfter = after < 0 ? after : 0;
  if (cropsFirst)
    x = partTosaPadAxis(x, axis, cropBefore, cropAfter, like(x, 0));
  if (PART_FAILED(x->lowering))
    return x;
  PartTensor *first = margin(x, axis, before, false, mode);
  PartTensor *last = margin(x, axis, after, true, mode);
  x = partTosaConcat(3, (PartTensor *[]){first, x, last}, axis);
  return cropsFirst
             ? x
             : partTosaPadAxis(x, axis, cropBefore, cropAfter, like(x, 0));
}

static PartTensor *lowerPad(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartPadding padding = partReadPadding(&l->call, x->rank);
  PartInts before = padding.before, after = padding.after;
  MlirStringRef mode = l->row->detail ? partRef(l->row->detail)
                                      : partGivenString(&l->call, "mode");
  if (!partIsOneOf(mode, "constant reflect replicate circular"))
    return partTosaRefuse(l, PartReasonArgument,
                          "`mode` is not one of PyTorch's");
  if (partEquals(mode, "constant"))
    return partTosaPad(
        x, before, after,
        partGiven(&l->call, "value").ptr
            ? partTosaCast(partTosaArgument(l, "value"), partTosaResultDtype(l))
            : like(x, 0));
  for (int i = 0; i < before.count && !PART_FAILED(l); ++i)
    x = padWithElements(x, i, before.items[i], after.items[i], mode);
  return x;
}

static PartTensor *lowerRepeat(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartInts repeats = partGivenInts(&l->call, "repeats");
  repeats = partGivenIntsFor(&l->call, "repeats", repeats.count, 1, 0);
  return partTosaNeedRank(x, 0, repeats.count) ? partTosaTile(x, repeats) : x;
}

static PartTensor *lowerFlip(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  PartInts dims = partGivenInts(&l->call, "dims");
  for (int i = 0; i < dims.count && x->rank; ++i)
    x = partTosaReverse(x, partCheckDim(&l->call, dims.items[i], x->rank));
  return x;
}

static PartTensor *lowerUnfold(PartLowering *l) {
  PartTensor *x = partTosaInput(l, 0);
  int axis = partGivenDim(&l->call, "dimension", x->rank);
  int64_t size = partGivenIntsFor(&l->call, "size", 1, 0, 1).items[0];
  int64_t step = partGivenIntsFor(&l->call, "step", 1, 0, 1).items[0];
  if (!partTosaNeedRank(x, 1, PartMaxRank))
    return x;
  if (size > x->sizes[axis])
    return partTosaRefuse(l, PartReasonArgument,
                          "`size` is %" PRId64 ", and the dim has %" PRId64,
                          size, x->sizes[axis]);
  int64_t count = ((x->sizes[axis] - size) / step) + 1;
  PartTensor *indices =
      partTosaNewConstant(l, PartInt32, PART_INTS(count, size));
  for (int64_t i = 0; i < count * size && !PART_FAILED(l); ++i)
    partTosaSetInteger(indices, i, (i / size * step) + (i % size));
  return partTosaMoveAxis(partTosaTake(x, axis, indices), axis + 1, x->rank);
}

const PartTosaRow partSlicingRows[] = {
    {"slice.Tensor", Moves | PartRowDynamic, lowerSlice,
     .condition = "a positive step"},
    {"select.int", Moves | PartRowDynamic, .lower = lowerSlice},
    {"slice_scatter select_scatter", Moves, .lower = lowerScatterSlice},
    {"split.Tensor split_with_sizes chunk", Moves | PartRowDynamic,
     .lower = lowerSplit},
    {"unbind.int", Moves | PartRowDynamic, lowerSplit, .detail = "squeeze"},
    {"cat", Moves | PartRowEmptyInput | PartRowDynamic, .lower = lowerConcat},
    {"stack", Moves, lowerConcat, .detail = "stack"},
    {"constant_pad_nd", Moves | PartRowDynamic, lowerPad, .detail = "constant"},
    {"pad", Moves | PartRowDynamic, .lower = lowerPad},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", Moves, lowerPad,
     .detail = "reflect"},
    {"replication_pad1d replication_pad2d replication_pad3d", Moves, lowerPad,
     .detail = "replicate"},
    {"repeat", Moves, .lower = lowerRepeat},
    {"flip", Moves | PartRowDynamic, .lower = lowerFlip},
    {"unfold", Moves, lowerUnfold,
     .condition = "a positive size and step; the size within the dim"},
    {0},
};

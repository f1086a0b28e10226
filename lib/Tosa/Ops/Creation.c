// Ops that make a tensor from numbers. All become constants.
#include "Tosa/Ops/Formula.h"

PartTensor *partTosaIota(PartLowering *l, PartDtype dtype, int rank, int axis,
                         int64_t size) {
  PartInts shape = partShapeAlong(rank, axis, size);
  PartTensor *iota = partTosaNewConstant(l, dtype, shape);
  for (int64_t i = 0; i < size && !PART_FAILED(l); ++i)
    partTosaSetInteger(iota, i, i);
  return iota;
}

// The row's detail is the value, or the name of the argument that holds it.
static PartTensor *lowerFull(PartLowering *l) {
  const char *detail = l->row->detail;
  PartInts shape = partGivenInts(&l->call, "size");
  if (!partGiven(&l->call, "size").ptr && partGiven(&l->call, "self").ptr)
    shape = partTosaShape(partTosaInput(l, 0));
  PartTensor *value = detail[0] == '0' || detail[0] == '1'
                          ? partTosaInteger(l, detail[0] - '0')
                          : partTosaArgument(l, detail);
  return partTosaExpand(partTosaCast(value, partTosaResultDtype(l)), shape);
}

// An integer, exactly, where a double would round it.
static int64_t wholeArgument(PartLowering *l, const char *name,
                             int64_t otherwise) {
  const PartTensor *number = partTosaFind(l, partGiven(&l->call, name));
  return number && partTosaIsSplat(number) ? partTosaIntegerAt(number, 0)
                                           : otherwise;
}

static PartTensor *lowerArange(PartLowering *l) {
  double start = partGivenNumber(&l->call, "start", 0),
         step = partGivenNumber(&l->call, "step", 1);
  double count = ceil((partGivenNumber(&l->call, "end", 0) - start) / step);
  PartDtype dtype = partTosaResultDtype(l);
  uint64_t first = (uint64_t)wholeArgument(l, "start", 0);
  uint64_t stride = (uint64_t)wholeArgument(l, "step", 1);
  if (dtype == PartInt64 && stride)
    count =
        ceil((double)(int64_t)((uint64_t)wholeArgument(l, "end", 0) - first) /
             (double)(int64_t)stride);
  if (!(count >= 0 && count <= INT32_MAX))
    return partTosaRefuse(l, PartReasonArgument, "the range has %g elements",
                          count);
  PartTensor *range = partTosaNewConstant(l, dtype, PART_INTS((int64_t)count));
  for (int64_t i = 0; i < (int64_t)count && !PART_FAILED(l); ++i)
    if (partIsFloat(dtype))
      partTosaSetNumber(range, i, start + ((double)i * step));
    else
      partTosaSetInteger(range, i, (int64_t)(first + ((uint64_t)i * stride)));
  return range;
}

// As in PyTorch, the second half counts back from the end.
static PartTensor *lowerLinspace(PartLowering *l) {
  PartDtype dtype = partTosaResultDtype(l);
  double start = partGivenNumber(&l->call, "start", 0),
         end = partGivenNumber(&l->call, "end", 0);
  int64_t count = partGivenIntsFor(&l->call, "steps", 1, 0, 0).items[0];
  if (!partIsFloat(dtype)) {
    start = trunc(start);
    end = trunc(end);
  }
  double step = count > 1 ? (end - start) / (double)(count - 1) : 0;
  PartTensor *range = partTosaNewConstant(l, dtype, PART_INTS(count));
  for (int64_t i = 0; i < count && !PART_FAILED(l); ++i)
    partTosaSetNumber(range, i,
                      !i || i < count / 2
                          ? start + (step * (double)i)
                          : end - (step * (double)(count - 1 - i)));
  return range;
}

static PartTensor *lowerEye(PartLowering *l) {
  int64_t rows = partGivenIntsFor(&l->call, "n", 1, 0, 0).items[0];
  int64_t columns = partGivenIntsFor(&l->call, "m", 1, rows, 0).items[0];
  PartTensor *eye =
      partTosaNewConstant(l, partTosaResultDtype(l), PART_INTS(rows, columns));
  for (int64_t i = 0; i < rows && i < columns && !PART_FAILED(l); ++i)
    partTosaSetInteger(eye, (i * columns) + i, 1);
  return eye;
}

const PartTosaRow partCreationRows[] = {
    {"full full_like new_full", Moves, lowerFull, .detail = "fill_value"},
    {"fill.Scalar fill.Tensor", Moves, lowerFull, .detail = "value"},
    {"scalar_tensor", Moves, lowerFull, .detail = "s"},
    {"ones ones_like new_ones", Moves, lowerFull, .detail = "1"},
    {"zeros zeros_like new_zeros empty.memory_format empty_like empty_strided "
     "new_empty",
     Moves, lowerFull, .detail = "0"},
    {"arange arange.start arange.start_step", Moves, .lower = lowerArange},
    {"linspace", Moves, .lower = lowerLinspace},
    {"eye eye.m", Moves, .lower = lowerEye},
    {0},
};

// Ops that make tensors, view them or join them.
#include "Eval/Ops/Ops.h"

#include "Torch/Ops/Indexing.h"

#include <math.h>

static void identity(PartEvalCall *c) {
  partEvalGive(c, 0, partEvalOperand(c, 0));
}

// `detail` is the position of the operand that fills the result, or -1 for
// zeros.
static void broadcast(PartEvalCall *c) {
  PartView x =
      c->detail < 0 ? partEvalInteger(c, 0) : partEvalOperand(c, c->detail);
  x = partEvalCast(c, x, partEvalResultDtype(c));
  partEvalGive(c, 0, partEvalExpand(c, x, partEvalShape(c, 0)));
}

static void arange(PartEvalCall *c) {
  PartDtype work =
      partIsFloat(partEvalResultDtype(c)) ? PartFloat64 : PartInt64;
  partEvalGive(c, 0,
               PART_APPLY(c, MultiplyAdd, work,
                          partEvalIota(c, 1, 0, partEvalShape(c, 0).items[0]),
                          partEvalArgumentOr(c, "step", 1),
                          partEvalArgumentOr(c, "start", 0)));
}

static void reshape(PartEvalCall *c) {
  partEvalGive(c, 0,
               partEvalReshape(c, partEvalOperand(c, 0), partEvalShape(c, 0)));
}

static void permute(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  partEvalGive(c, 0,
               partViewPermute(x, partReadOrder(&c->call, x.shape.count)));
}

static PartView sliceOf(PartEvalCall *c, PartView x) {
  PartSlice s = partReadSlice(&c->call, &x.shape);
  return partViewSlice(x, s.dim, s.start, s.count, s.step);
}

static void slice(PartEvalCall *c) {
  PartView x = sliceOf(c, partEvalOperand(c, 0));
  partEvalGive(c, 0, partEvalReshape(c, x, partEvalShape(c, 0)));
}

static void scatterSlice(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  x = partEvalCopy(c, x, x.dtype, x.shape);
  PartView part = sliceOf(c, x);
  partEvalAssign(c, part,
                 partEvalReshape(c, partEvalOperand(c, 1), part.shape));
  partEvalGive(c, 0, x);
}

static void split(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  int dim = partGivenDim(&c->call, "dim", x.shape.count);
  const PartObject *sizes = partEvalList(c, partOperand(c->op, 1));
  PartObject *parts = partEvalNewList(c, sizes->count);
  int64_t start = 0;
  for (size_t i = 0; i < sizes->count; ++i) {
    int64_t size = partEvalShape(c, (int64_t)i).items[dim];
    if (!PART_EVAL_FITS(c, size <= x.shape.items[dim] - start))
      return;
    parts->items[i] = partObjectHold(
        partEvalWrap(c, PartTypeTensor, partViewSlice(x, dim, start, size, 1)));
    start += size;
  }
  if (PART_EVAL_FITS(c, start == x.shape.items[dim]))
    partEvalBind(c, partResult(c->op, 0), parts);
}

static void cat(PartEvalCall *c) {
  const PartObject *parts = partEvalList(c, partOperand(c->op, 0));
  PartView all = partEvalNew(c, partEvalResultDtype(c), partEvalShape(c, 0));
  if (!partViewCount(&all)) { // as empty vectors go with any `dim`
    partEvalGive(c, 0, all);
    return;
  }
  int dim = partGivenDim(&c->call, "dim", all.shape.count);
  for (size_t i = 0, start = 0; i < parts->count; ++i) {
    PartView part = partEvalView(c, parts->items[i]);
    if (!partViewCount(&part))
      continue;
    PartView place =
        partViewSlice(all, dim, (int64_t)start, part.shape.items[dim], 1);
    if (PART_EVAL_FITS(c, partSameShape(&place.shape, &part.shape)))
      partEvalAssign(c, place, part);
    start += (size_t)part.shape.items[dim];
  }
  partEvalGive(c, 0, all);
}

static void flip(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  PartDims dims = partGivenDims(&c->call, "dims", x.shape.count);
  for (int dim = 0; dim < x.shape.count; ++dim)
    if (dims & partDimBit(dim))
      x = partViewSlice(x, dim, x.shape.items[dim] - 1, x.shape.items[dim], -1);
  partEvalGive(c, 0, x);
}

// Each dimension becomes two, of which the first has the repetitions.
static void repeat(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0), wide = x;
  PartInts times = partGivenInts(&c->call, "repeats");
  wide.shape.count = wide.strides.count = 0;
  for (int dim = 0, old = x.shape.count - times.count; dim < times.count;
       ++dim, ++old) {
    partIntsPush(&wide.shape, times.items[dim]);
    partIntsPush(&wide.strides, 0);
    partIntsPush(&wide.shape, old < 0 ? 1 : x.shape.items[old]);
    partIntsPush(&wide.strides, old < 0 ? 0 : x.strides.items[old]);
  }
  partEvalGive(c, 0, partEvalReshape(c, wide, partEvalShape(c, 0)));
}

static void diagonal(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0), line = x;
  PartInts shape = partEvalShape(c, 0);
  int rank = x.shape.count, rows = partGivenDim(&c->call, "dim1", rank),
      columns = partGivenDim(&c->call, "dim2", rank);
  int64_t offset = partGivenInt(&c->call, "offset");
  if (PART_FAILED(c))
    return;
  line.bytes = partViewSlice(x, offset < 0 ? rows : columns, llabs(offset),
                             shape.items[rank - 2], 1)
                   .bytes;
  line.shape = shape;
  line.strides.count = 0;
  for (int dim = 0; dim < rank; ++dim)
    if (dim != rows && dim != columns)
      partIntsPush(&line.strides, x.strides.items[dim]);
  partIntsPush(&line.strides, x.strides.items[rows] + x.strides.items[columns]);
  partEvalGive(c, 0, line);
}

static void asStrided(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  x = partEvalPacked(c, x, x.dtype);
  int64_t count = partViewCount(&x),
          start = partGivenIntOr(&c->call, "storage_offset", 0);
  double last = (double)start;
  x.shape = partEvalShape(c, 0);
  x.strides = partGivenIntsFor(&c->call, "stride", x.shape.count, 0, 0);
  for (int dim = 0; dim < x.shape.count; ++dim)
    last += (double)(x.shape.items[dim] - 1) * (double)x.strides.items[dim];
  if (partViewCount(&x) &&
      PART_EVAL_NEEDS(c, start >= 0 && last < (double)count,
                      "it reads past the end of its operand"))
    x.bytes = partViewAt(&x, start);
  partEvalGive(c, 0, x);
}

static void pad(PartEvalCall *c) {
  PartView x = partEvalOperand(c, 0);
  PartPadding padding = partReadPadding(&c->call, x.shape.count);
  partEvalGive(c, 0,
               partEvalPad(c, x, &padding.before, &padding.after,
                           partEvalArgumentOr(c, "value", 0)));
}

const PartEvalRow partEvalMovementRows[] = {
    {"alias clone detach contiguous lift_fresh lift_fresh_copy _to_copy "
     "to.dtype to.dtype_layout "
     "to.device to.other type_as quantized_decomposed.convert_element_type.* "
     "prim.NumToTensor.Scalar item _local_scalar_dense Int.Tensor Float.Tensor "
     "Bool.Tensor "
     "IntImplicit FloatImplicit ScalarImplicit",
     identity, 0},
    {"expand scalar_tensor", broadcast, 0},
    {"copy full full_like fill.*", broadcast, 1},
    {"empty.memory_format empty_strided", broadcast, -1},
    {"arange.*", arange, 0},
    {"view _unsafe_view reshape flatten.using_ints unflatten.int squeeze "
     "squeeze.dim squeeze.dims unsqueeze",
     reshape, 0},
    {"permute transpose.int t", permute, 0},
    {"slice.Tensor select.int", slice, 0},
    {"slice_scatter select_scatter", scatterSlice, 0},
    {"split_with_sizes", split, 0},
    {"cat", cat, 0},
    {"flip", flip, 0},
    {"repeat", repeat, 0},
    {"diagonal", diagonal, 0},
    {"as_strided", asStrided, 0},
    {"constant_pad_nd", pad, 0},
    {0},
};

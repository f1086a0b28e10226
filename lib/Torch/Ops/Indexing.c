#include "Torch/Ops/Indexing.h"

static bool readBound(MlirValue value, int64_t size, int64_t *bound) {
  if (!partIsNone(value) && !partConstantInt(value, bound))
    return false;
  *bound = partClampBound(*bound, size);
  return true;
}

bool partReadSlice(PartTorch *torch, MlirOperation op, int64_t size,
                   int64_t *outStart, int64_t *outStep, int64_t *outCount) {
  int64_t end = size;
  *outStart = 0;
  if (!readBound(partArgument(torch, op, "start"), size, outStart) ||
      !readBound(partArgument(torch, op, "end"), size, &end) ||
      !partConstantInt(partArgument(torch, op, "step"), outStep) ||
      *outStep < 1)
    return false;
  *outCount = end > *outStart ? (end - *outStart - 1) / *outStep + 1 : 0;
  return true;
}

bool partReadIndexing(PartTorch *torch, MlirOperation op, PartIndexing *out) {
  *out = (PartIndexing){.first = -1};
  const PartType *self = partTypeOf(torch, partOperand(op, 0));
  MlirOperation list = partListOp(partOperand(op, 1));
  if (!partIsTensor(self) || self->elements == PartDynamic || !list.ptr ||
      mlirOperationGetNumOperands(list) > self->rank)
    return false;
  PartInts common = {0}, whole = {0};
  for (int dim = 0; dim < self->rank; ++dim) {
    MlirValue index = partOperand(list, dim);
    if (partIsNone(index)) {
      whole.items[whole.count++] = self->sizes[dim];
      continue;
    }
    if (partOpIs(partDefiningOp(index), "torch.derefine"))
      index = partOperand(partDefiningOp(index), 0);
    const PartType *type = partTypeOf(torch, index);
    PartInts shape = partShapeOf(type);
    if ((type->dtype != PartInt64 && type->dtype != PartInt32) ||
        type->elements == PartDynamic || !partBroadcast(&common, &shape))
      return false;
    // Index tensors that stand apart put their dimensions first.
    if (out->first < 0)
      out->first = dim;
    else if (!out->indices[dim - 1].ptr)
      out->first = 0;
    out->indices[dim] = index;
  }
  out->count = common.count;
  out->shape.count = whole.count + common.count;
  if (out->first < 0 || out->shape.count > PartMaxRank)
    return false;
  for (int i = 0; i < out->shape.count; ++i)
    out->shape.items[i] = i < out->first ? whole.items[i]
                          : i < out->first + out->count
                              ? common.items[i - out->first]
                              : whole.items[i - out->count];
  return true;
}

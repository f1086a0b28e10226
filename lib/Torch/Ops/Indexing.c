#include "Torch/Ops/Indexing.h"

#include <inttypes.h>

// Unlike partGivenIndex, it keeps all 64 bits.
static int64_t readBound(PartCall *call, const char *name, int64_t otherwise) {
  MlirValue value = partGiven(call, name);
  PART_NEEDS(call, !value.ptr || partConstantInt(value, &otherwise),
             PartReasonDynamicShape, "`%s` is not a constant", name);
  return otherwise;
}

PartSlice partReadSlice(PartCall *call, const PartInts *shape) {
  PART_NEEDS(call, shape->count, PartReasonRank,
             "an input has rank 0, and needs at least 1");
  int dim = partGivenDim(call, "dim", shape->count);
  int64_t size =
      shape->items[dim] == PartDynamic ? INT32_MAX : shape->items[dim];
  int64_t index = readBound(call, "index", 0),
          step = readBound(call, "step", 1);
  int64_t start = partClampBound(readBound(call, "start", index), size);
  int64_t end = partClampBound(readBound(call, "end", size), size);
  if (partGiven(call, "index").ptr) {
    PART_NEEDS(call, index >= -size && index < size, PartReasonArgument,
               "`index` is %" PRId64 ", and the size is %" PRId64, index, size);
    end = start + 1;
  }
  if (!PART_NEEDS(call, step >= 1, PartReasonArgument,
                  "`step` is %" PRId64 ", and must be at least 1", step))
    return (PartSlice){.step = 1};
  return (PartSlice){dim, start,
                     end > start ? ((end - start - 1) / step) + 1 : 0, step};
}

PartInts partReadOrder(PartCall *call, int rank) {
  if (!partGiven(call, "dims").ptr)
    return partSwapOrder(
        rank, partGivenDim(call, "dim0", rank),
        partCheckDim(call, partGivenIntOr(call, "dim1", -1), rank));
  PartInts order = partGivenInts(call, "dims");
  PartDims seen = 0;
  for (int i = 0; i < order.count; ++i) {
    order.items[i] = partCheckDim(call, order.items[i], rank);
    seen |= partDimBit((int)order.items[i]);
  }
  return PART_NEEDS(call, order.count == rank && seen == partDimRange(0, rank),
                    PartReasonArgument, "`dims` is not an order of %d dims",
                    rank)
             ? order
             : partSwapOrder(rank, 0, 0);
}

PartPadding partReadPadding(PartCall *call, int rank) {
  PartInts amounts =
      partGivenInts(call, partGiven(call, "pad").ptr ? "pad" : "padding");
  PartPadding padding = {{.count = rank}, {.count = rank}};
  PART_NEEDS(call, amounts.count % 2 == 0 && amounts.count <= 2 * rank,
             PartReasonArgument, "`pad` has %d items, for rank %d",
             amounts.count, rank);
  for (int i = 0; i < amounts.count && !PART_FAILED(call); ++i)
    (i % 2 ? &padding.after : &padding.before)->items[rank - 1 - (i / 2)] =
        amounts.items[i];
  return padding;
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

bool partIsState(PartTorch *torch, MlirValue value) {
  int64_t elements = partTypeOf(torch, value)->elements;
  if (mlirValueIsABlockArgument(value))
    return elements && partOpIs(mlirBlockGetParentOperation(
                                    mlirBlockArgumentGetOwner(value)),
                                "torch.prim.Loop");
  return elements > 0 &&
         partOpIs(partDefiningOp(value), "torch.copy.to_vtensor");
}

// Sizes that are read from a tensor, with TOSA 1.1's shape ops.
#include "Tosa/Build/Builder.h"

static MlirValue buildShapeOp(PartLowering *l, const char *name, int rank,
                              int count, const MlirValue *operands, int axis) {
  if (PART_FAILED(l))
    return (MlirValue){0};
  MlirOperationState state = mlirOperationStateGet(partRef(name), l->location);
  MlirType type = partTypeFromText(
      l->torch, partFormat(&l->arena, "!tosa.shape<%d>", rank));
  MlirNamedAttribute named = partNamed("axis", partTosaI32(l, axis));
  mlirOperationStateAddOperands(&state, count, operands);
  mlirOperationStateAddResults(&state, 1, &type);
  if (axis >= 0)
    mlirOperationStateAddAttributes(&state, 1, &named);
  MlirOperation op = partTosaCreate(l, &state);
  return op.ptr ? partResult(op, 0) : (MlirValue){0};
}

static MlirValue asShape(PartLowering *l, PartTosaSize size) {
  return size.value.ptr ? size.value
                        : partTosaShapeValue(l, PART_INTS(size.known));
}

static MlirValue joinSizes(PartLowering *l, int count,
                           const PartTosaSize *sizes) {
  PartInts known = {0};
  while (known.count < count && !sizes[known.count].value.ptr)
    partIntsPush(&known, sizes[known.count].known);
  if (known.count == count)
    return partTosaShapeValue(l, known);
  MlirValue shapes[PartMaxRank];
  for (int i = 0; i < count; ++i)
    shapes[i] = asShape(l, sizes[i]);
  return count == 1
             ? shapes[0]
             : buildShapeOp(l, "tosa.concat_shape", count, count, shapes, -1);
}

static PartTosaSize combine(PartLowering *l, const char *name, PartTosaSize a,
                            PartTosaSize b) {
  MlirValue both[] = {asShape(l, a), asShape(l, b)};
  return (PartTosaSize){.value = buildShapeOp(l, name, 1, 2, both, -1)};
}

PartTosaSize partTosaSizeOf(PartTensor *tensor, int axis) {
  if (PART_FAILED(tensor->lowering))
    return (PartTosaSize){0};
  if (tensor->sizes[axis] != PartDynamic)
    return (PartTosaSize){.known = tensor->sizes[axis]};
  MlirValue value = partTosaValue(tensor);
  return (PartTosaSize){
      .value = buildShapeOp(tensor->lowering, "tosa.dim", 1, 1, &value, axis)};
}

PartTosaSize partTosaLesserSize(PartLowering *l, PartTosaSize a,
                                PartTosaSize b) {
  if (a.value.ptr || b.value.ptr)
    return combine(l, "tosa.min_shape", a, b);
  return a.known < b.known ? a : b;
}

PartTosaSize partTosaSubtractSizes(PartLowering *l, PartTosaSize a,
                                   PartTosaSize b) {
  if (b.value.ptr || (a.value.ptr && b.known))
    return combine(l, "tosa.sub_shape", a, b);
  a.known -= b.known;
  return a;
}

PartTensor *partTosaSliceSymbolic(PartTensor *tensor, int axis,
                                  PartTosaSize start, PartTosaSize count) {
  PartLowering *l = tensor->lowering;
  PartTosaSize starts[PartMaxRank] = {0}, sizes[PartMaxRank];
  PartInts shape = partTosaShape(tensor);
  for (int i = 0; i < tensor->rank; ++i)
    sizes[i] = i == axis ? count : partTosaSizeOf(tensor, i);
  starts[axis] = start;
  shape.items[axis] = count.value.ptr ? PartDynamic : count.known;
  if (!count.value.ptr && count.known < 1)
    return partTosaRefuse(l, PartReasonArgument,
                          "a slice is empty, and TOSA's least size is 1");
  PartTosaOp op = {"tosa.slice", .operands = {partTosaValue(tensor)}};
  op.operands[1] = joinSizes(l, tensor->rank, starts);
  op.operands[2] = joinSizes(l, tensor->rank, sizes);
  return partTosaEmit(l, tensor->dtype, shape, &op);
}

PartTensor *partTosaReshapeSymbolic(PartTensor *tensor, PartInts shape) {
  PartLowering *l = tensor->lowering;
  int sources[PartMaxRank] = {0}, from = 0;
  int64_t wanted = 1;
  for (int to = 0; to <= shape.count; ++to) {
    if (to < shape.count && shape.items[to] >= 0) {
      wanted *= shape.items[to];
      continue;
    }
    int64_t held = 1;
    for (; from < tensor->rank && tensor->sizes[from] >= 0; ++from)
      held *= tensor->sizes[from];
    if (held != wanted || (to == shape.count) != (from == tensor->rank))
      return NULL;
    if (to < shape.count)
      sources[to] = from++;
    wanted = 1;
  }
  MlirValue value = partTosaValue(tensor);
  PartTosaSize sizes[PartMaxRank];
  for (int i = 0; i < shape.count; ++i)
    sizes[i] = shape.items[i] < 0 ? partTosaSizeOf(tensor, sources[i])
                                  : (PartTosaSize){.known = shape.items[i]};
  MlirValue all = joinSizes(l, shape.count, sizes);
  return partTosaEmit(l, tensor->dtype, shape,
                      &(PartTosaOp){"tosa.reshape", .operands = {value, all}});
}

// Reshapes to sizes that are read from a tensor, with TOSA 1.1's shape ops.
#include "Tosa/Build/Builder.h"

static MlirValue buildShapeOp(PartLowering *l, const char *name, int rank,
                              int count, const MlirValue *operands, int axis) {
  if (partTosaFailed(l))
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
  MlirValue value = partTosaValue(tensor), sizes[PartMaxRank];
  for (int i = 0; i < shape.count; ++i)
    sizes[i] = shape.items[i] < 0
                   ? buildShapeOp(l, "tosa.dim", 1, 1, &value, sources[i])
                   : partTosaShapeValue(l, PART_INTS(shape.items[i]));
  MlirValue all =
      buildShapeOp(l, "tosa.concat_shape", shape.count, shape.count, sizes, -1);
  return partTosaEmit(l, tensor->dtype, shape,
                      &(PartTosaOp){"tosa.reshape", .operands = {value, all}});
}

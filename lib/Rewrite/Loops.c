// The operands are a scan's carried values, the tensors whose rows are visited,
// and what the body reads besides. The results are the carried values, and the
// stacks of what each round gives.
#include "Rewrite/Loops.h"

#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Sizes.h"

static bool isVisited(PartTorch *torch, MlirOperation op, intptr_t index) {
  MlirValue row = mlirBlockGetArgument(partFirstBlock(op), index);
  return partTypeOf(torch, partOperand(op, index))->rank >
         partTypeOf(torch, row)->rank;
}

// Negative if `op` cannot become a loop. A stack is made before the first
// round, so the sizes of its rows must be known.
static intptr_t countCarried(PartTorch *torch, MlirOperation op) {
  intptr_t count = mlirOperationGetNumOperands(op), carried = 0;
  intptr_t results = mlirOperationGetNumResults(op);
  if (!partOpIsOneOf(
          torch, op,
          "higher_order.map_impl.default higher_order.scan.default") ||
      !partFirstBlock(op).ptr ||
      mlirBlockGetNumArguments(partFirstBlock(op)) != count)
    return -1;
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(op));
  while (carried < count && !isVisited(torch, op, carried))
    ++carried;
  bool fits = carried < count && carried <= results && end.ptr &&
              mlirOperationGetNumOperands(end) == results;
  for (intptr_t i = carried; fits && i < results; ++i) {
    const PartType *type = partTypeOf(torch, partResult(op, i));
    fits = partIsTensor(type) && type->rank > 0 &&
           partProduct(type->sizes, 1, type->rank) != PartDynamic;
  }
  return fits ? carried : -1;
}

static MlirValue newStack(PartBuilder *builder, MlirValue rounds,
                          MlirValue result) {
  const PartType *type = partTypeOf(builder->torch, result);
  MlirValue sizes[PartMaxRank] = {rounds};
  for (int dim = 1; dim < type->rank; ++dim)
    sizes[dim] = partBuildInt(builder, type->sizes[dim]);
  return PART_BUILD(
      builder, "aten.empty.memory_format", type->type,
      partBuildList(builder, "int", (size_t)type->rank, sizes),
      partBuildInt(builder, partDtypeInfo(type->dtype)->scalarType));
}

// Moves the body of `op` to `builder`'s block, which has the loop's arguments.
static void fillBody(PartBuilder *builder, MlirOperation op, intptr_t carried) {
  PartTorch *torch = builder->torch;
  MlirBlock body = partFirstBlock(op);
  MlirValue round = mlirBlockGetArgument(builder->block, 0);
  MlirValue zero = partBuildInt(builder, 0);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i) {
    MlirValue old = mlirBlockGetArgument(body, i), value = partOperand(op, i);
    if (i < carried)
      value = mlirBlockGetArgument(builder->block, i + 1);
    else if (isVisited(torch, op, i))
      value = PART_BUILD(builder, "aten.select.int", mlirValueGetType(old),
                         value, zero, round);
    mlirValueReplaceAllUsesOfWith(old, value);
  }
  MlirOperation end = mlirBlockGetTerminator(body);
  for (MlirOperation inner;
       (inner = mlirBlockGetFirstOperation(body)).ptr != end.ptr;) {
    mlirOperationRemoveFromParent(inner);
    partBuilderInsert(builder, inner);
  }
  PartValues next = {0};
  PART_PUSH(&torch->arena, &next, partBuildBool(builder, true));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(end); ++i) {
    MlirValue stack = mlirBlockGetArgument(builder->block, i + 1);
    PART_PUSH(&torch->arena, &next,
              i < carried ? partOperand(end, i)
                          : PART_BUILD(builder, "aten.select_scatter.default",
                                       mlirValueGetType(stack), stack,
                                       partOperand(end, i), zero, round));
  }
  partBuildRaw(builder, "torch.prim.Loop.condition", next.count, next.items, 0,
               NULL, 0);
}

bool partReplaceByLoop(PartTorch *torch, MlirOperation op) {
  intptr_t carried = countCarried(torch, op);
  if (carried < 0)
    return false;
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirValue rounds = partBuildSize(&builder, partOperand(op, carried), 0);
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  mlirBlockAddArgument(body, mlirValueGetType(rounds), builder.location);
  PartValues first = {0};
  PartTypes types = {0};
  PART_PUSH(&torch->arena, &first, rounds);
  PART_PUSH(&torch->arena, &first, partBuildBool(&builder, true));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    PART_PUSH(&torch->arena, &first,
              i < carried ? partOperand(op, i)
                          : newStack(&builder, rounds, partResult(op, i)));
    PART_PUSH(&torch->arena, &types, mlirValueGetType(partResult(op, i)));
    mlirBlockAddArgument(body, PART_LAST(&types), builder.location);
  }
  MlirOperation loop = partBuildRaw(&builder, "torch.prim.Loop", first.count,
                                    first.items, types.count, types.items, 1);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(loop, 0), body);
  fillBody(&(PartBuilder){torch, body, .location = builder.location}, op,
           carried);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    mlirValueReplaceAllUsesOfWith(partResult(op, i), partResult(loop, i));
  mlirOperationDestroy(op);
  return true;
}

// Other forms of ops that the input has in TOSA.
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Sizes.h"
#include "Transforms/Optimize/Simplify.h"

static bool isSet(MlirOperation op, const char *flag) {
  return mlirBoolAttrGetValue(partGetAttribute(op, flag));
}

// A rescale keeps the order of its elements, so their maximum can be found
// before it, among fewer bits. TFLite's softmax begins that way.
static bool reduceBeforeRescale(const PartAdvisor *advisor, MlirOperation op) {
  MlirOperation rescale = partDefiningOp(partOperand(op, 0));
  MlirType type = mlirValueGetType(partResult(op, 0));
  if (!partOpIs(rescale, "tosa.rescale") || isSet(rescale, "per_channel") ||
      isSet(rescale, "input_unsigned") || isSet(rescale, "output_unsigned") ||
      !mlirShapedTypeHasStaticShape(type) ||
      advisor->keeps(op, advisor->userData) ||
      advisor->takes(op, advisor->userData))
    return false;
  PartBuilder builder = partBuilderBefore(advisor->torch, op);
  PartInts shape = partShapeOf(partTypeInfo(advisor->torch, type));
  MlirValue narrow = partOperand(rescale, 0);
  MlirOperation first = mlirOperationClone(op),
                second = mlirOperationClone(rescale);
  mlirOperationSetOperand(first, 0, narrow);
  mlirValueSetType(partResult(first, 0),
                   mlirRankedTensorTypeGet(
                       shape.count, shape.items,
                       mlirShapedTypeGetElementType(mlirValueGetType(narrow)),
                       (MlirAttribute){0}));
  mlirOperationSetOperand(second, 0, partResult(first, 0));
  mlirValueSetType(partResult(second, 0), type);
  partBuilderInsert(&builder, first);
  partBuilderInsert(&builder, second);
  bool helps = advisor->takes(first, advisor->userData) &&
               advisor->takes(second, advisor->userData);
  if (helps) {
    advisor->note(op, "replaced", advisor->userData);
    mlirValueReplaceAllUsesOfWith(partResult(op, 0), partResult(second, 0));
  } else {
    mlirOperationDestroy(second);
    mlirOperationDestroy(first);
  }
  return helps;
}

void partReorderTosaOps(const PartAdvisor *advisor, MlirOperation function) {
  PartOps replaced = {0};
  PART_FOR_NESTED_OPS (op, function)
    if ((partOpIs(op, "tosa.reduce_max") || partOpIs(op, "tosa.reduce_min")) &&
        reduceBeforeRescale(advisor, op))
      PART_PUSH(&advisor->torch->arena, &replaced, op);
  while (replaced.count)
    mlirOperationDestroy(PART_POP(&replaced));
}

#include "Runner/Corrections.h"

#include "Torch/Dialect/Builder.h"

#include <math.h>

static MlirValue buildLikeFirst(MlirOperation op, PartTorch *torch,
                                const char *name, size_t count,
                                const MlirValue *operands) {
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirType type = mlirValueGetType(partOperand(op, 0));
  return partResult(partBuildRaw(&builder, name, count, operands, 1, &type, 0),
                    0);
}

// A position before the first element must round down, not towards zero.
static void roundDown(PartTorch *torch, MlirOperation op) {
  mlirValueReplaceAllUsesOfWith(
      partResult(op, 0),
      buildLikeFirst(op, torch, "arith.floordivsi",
                     PART_VALUES(partOperand(op, 0), partOperand(op, 1))));
  mlirOperationDestroy(op);
}

// An i48 is multiplied by an i32.
static void widenFactor(PartTorch *torch, MlirOperation op) {
  MlirValue factor = partOperand(op, 1);
  if (!mlirTypeEqual(mlirValueGetType(partOperand(op, 0)),
                     mlirValueGetType(factor)))
    mlirOperationSetOperand(
        op, 1, buildLikeFirst(op, torch, "arith.extsi", 1, &factor));
}

// A search must start from an infinity, not from the largest finite number.
static void startAtInfinity(PartTorch *torch, MlirOperation op) {
  MlirAttribute start = partGetAttribute(op, "value");
  double value =
      mlirAttributeIsAFloat(start) ? mlirFloatAttrGetValueDouble(start) : 0;
  if (fabs(value) > 1)
    partSetAttribute(op, "value",
                     mlirFloatAttrDoubleGet(torch->context,
                                            mlirAttributeGetType(start),
                                            value * INFINITY));
}

static const struct {
  const char *kernels, *op;
  void (*correct)(PartTorch *torch, MlirOperation op);
} Corrections[] = {
    {"resize", "arith.divsi", roundDown},
    {"resize", "arith.muli", widenFactor},
    {"reduce_max reduce_min max_pool2d argmax", "arith.constant",
     startAtInfinity},
};

void partCorrectKernels(PartTorch *torch, MlirOperation module) {
  PART_FOR_OPS (kernel, partFirstBlock(module)) {
    MlirStringRef name = partSymbolName(kernel);
    name =
        partConsume(&name, "tosa.") ? partSplit(&name, '.') : partRef("none");
    for (size_t i = 0; i < PART_COUNT(Corrections); ++i) {
      PartOps ops = {0};
      if (partIsOneOf(name, Corrections[i].kernels))
        partCollectOps(&torch->arena, kernel, &ops);
      for (size_t j = 0; j < ops.count; ++j)
        if (partOpIs(ops.items[j], Corrections[i].op))
          Corrections[i].correct(torch, ops.items[j]);
    }
  }
}

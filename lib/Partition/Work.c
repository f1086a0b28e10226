#include "Partition/Work.h"

#include "Torch/Semantics/Arguments.h"

typedef enum Shape {
  // Each element of the result sums over the last dimension of `operand`.
  Product,
  // Each element of the result, or of the input, meets all of `operand` but for
  // its first dimension.
  FilterPerResult,
  FilterPerInput,
  Depthwise, // `operand` is [height, width, channels, multiplier]
  Convolution,
  Attention,
  Recurrent,
} Shape;

static const struct {
  const char *pattern;
  Shape shape;
  int operand;
} Products[] = {
    {"aten.mm.*", Product, 0},
    {"aten.bmm.*", Product, 0},
    {"aten.mv.*", Product, 0},
    {"aten.dot.*", Product, 0},
    {"aten.matmul.*", Product, 0},
    {"aten.linear.*", Product, 0},
    {"aten.addmm.*", Product, 1},
    {"aten.addmv.*", Product, 1},
    {"aten.baddbmm.*", Product, 1},
    {"tosa.matmul", Product, 0},
    {"linalg.matmul", Product, 0},
    {"linalg.batch_matmul", Product, 0},
    {"linalg.matvec", Product, 0},
    {"aten.conv1d.*", FilterPerResult, 1},
    {"aten.conv2d.*", FilterPerResult, 1},
    {"aten.conv3d.*", FilterPerResult, 1},
    {"tosa.conv*d", FilterPerResult, 1},
    {"linalg.conv_*_f*", FilterPerResult, 1},
    {"aten.conv_transpose*", FilterPerInput, 1},
    {"tosa.transpose_conv2d", FilterPerInput, 1},
    {"tosa.depthwise_conv2d", Depthwise, 1},
    {"aten.convolution.*", Convolution, 1},
    {"aten._convolution.*", Convolution, 1},
    {"aten.*scaled_dot_product_*attention*", Attention, 1},
    {"aten.lstm.input", Recurrent, 2},
    {"aten.gru.input", Recurrent, 2},
};

static double sizeOf(const PartType *type, int dim) {
  dim += dim < 0 ? type->rank : 0;
  return dim >= 0 && dim < type->rank && type->sizes[dim] != PartDynamic
             ? (double)type->sizes[dim]
             : 1;
}

// The product of the sizes from dimension `first` on.
static double elementsFrom(const PartType *type, int first) {
  double elements = 1;
  for (int dim = first; dim < type->rank; ++dim)
    elements *= sizeOf(type, dim);
  return elements;
}

static double recurrentWork(PartTorch *torch, const PartType *input,
                            MlirOperation weights) {
  double perStep = 0;
  for (intptr_t i = 0; weights.ptr && partOperand(weights, i).ptr; ++i) {
    const PartType *weight = partTypeOf(torch, partOperand(weights, i));
    perStep += weight->rank == 2 ? elementsFrom(weight, 0) : 0;
  }
  return perStep * sizeOf(input, 0) * sizeOf(input, 1);
}

static double count(PartTorch *torch, MlirOperation op, Shape shape,
                    int index) {
  const PartType *operand = partTypeOf(torch, partOperand(op, index));
  const PartType *input = partTypeOf(torch, partOperand(op, 0));
  const PartType *result = partTypeOf(torch, partResult(op, 0));
  if (!mlirOperationGetNumResults(op)) // linalg on buffers
    result = partTypeOf(torch, partOperand(op, 2));
  switch (shape) {
  case Product:
    return elementsFrom(result, 0) * sizeOf(operand, -1);
  case Convolution:
    return elementsFrom(partArgumentFlag(torch, op, "transposed", false)
                            ? input
                            : result,
                        0) *
           elementsFrom(operand, 1);
  case FilterPerResult:
    return elementsFrom(result, 0) * elementsFrom(operand, 1);
  case FilterPerInput:
    if (partOpInfo(torch, op)->isTorch)
      return elementsFrom(input, 0) * elementsFrom(operand, 1);
    return elementsFrom(input, 0) * sizeOf(operand, 0) * sizeOf(operand, 1) *
           sizeOf(operand, 2);
  case Depthwise:
    return elementsFrom(result, 0) * sizeOf(operand, 0) * sizeOf(operand, 1);
  case Attention:
    return (elementsFrom(input, 0) + elementsFrom(result, 0)) *
           sizeOf(operand, -2);
  case Recurrent:
    return recurrentWork(torch, input, partListOp(partOperand(op, index)));
  }
  return 0;
}

double partMultiplyAccumulates(PartTorch *torch, MlirOperation op) {
  static const char TableKey;
  const PartOpInfo *info = partOpInfo(torch, op);
  size_t *row = partKindMemo(torch, &TableKey, info);
  if (!*row)
    for (*row = 1; *row <= PART_COUNT(Products) &&
                   !partMatchesWildcard(partRef(info->key),
                                        partRef(Products[*row - 1].pattern));)
      ++*row;
  return *row > PART_COUNT(Products)
             ? 0
             : count(torch, op, Products[*row - 1].shape,
                     Products[*row - 1].operand);
}

double partWork(PartTorch *torch, MlirOperation op) {
  double products = partMultiplyAccumulates(torch, op);
  if (products > 0 || partOnlyMovesData(torch, op))
    return products;
  double input = elementsFrom(partTypeOf(torch, partOperand(op, 0)), 0);
  double result = elementsFrom(partTypeOf(torch, partResult(op, 0)), 0);
  return input > result ? input : result;
}

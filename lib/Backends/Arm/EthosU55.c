// What the Ethos-U55 and U65 cannot do, though TOSA can.
#include "Backends/Arm/Arm.h"
#include "Backends/Backends.h"
#include "Torch/Semantics/Arguments.h"

#include <inttypes.h>

const char partEthosU55RefusedOps[] =
    "aten.any.default aten.any.dim aten.any.dims aten.bitwise_and.Scalar "
    "aten.bitwise_and.Tensor aten.bitwise_not.default aten.bitwise_or.Scalar "
    "aten.bitwise_or.Tensor aten.bitwise_xor.Scalar aten.bitwise_xor.Tensor "
    "aten.conv3d.default aten.conv3d.padding aten.eq.Scalar aten.eq.Tensor "
    "aten.flip.default aten.gather.default aten.ge.Scalar aten.ge.Tensor "
    "aten.grid_sampler_2d.default aten.gt.Scalar aten.gt.Tensor "
    "aten.index.Tensor aten.index_put.default aten.index_select.default "
    "aten.le.Scalar aten.le.Tensor aten.logical_and.default "
    "aten.logical_not.default aten.logical_or.default "
    "aten.logical_xor.default aten.lt.Scalar aten.lt.Tensor aten.ne.Scalar "
    "aten.ne.Tensor aten.reflection_pad1d.default "
    "aten.reflection_pad2d.default aten.reflection_pad3d.default "
    "aten.scatter.src aten.scatter.value aten.scatter_add.default "
    "aten.scatter_reduce.two aten.select_scatter.default aten.unfold.default "
    "aten.upsample_bilinear2d.vec aten.upsample_nearest2d.vec aten.where.self";

// The ops that become a lookup table.
static const char TableOps[] =
    "aten.acos.default aten.acosh.default aten.asin.default "
    "aten.asinh.default aten.atan.default aten.atanh.default "
    "aten.ceil.default aten.cos.default aten.cosh.default aten.elu.default "
    "aten.erf.default aten.erfinv.default aten.exp.default aten.expm1.default "
    "aten.floor.default aten.gelu.default aten.hardsigmoid.default "
    "aten.hardswish.default aten.leaky_relu.default aten.log.default "
    "aten.log10.default aten.log1p.default aten.pow.Tensor_Scalar "
    "aten.reciprocal.default aten.remainder.Scalar aten.round.default "
    "aten.rsqrt.default aten.sigmoid.default aten.silu.default "
    "aten.sin.default aten.sinh.default aten.tan.default aten.tanh.default";

enum {
  MaxSize = 65536,
  MaxKernelSide = 64,
  MaxKernelArea = 4096,
  MaxStride = 3,
  MaxPoolWidth = 256,
  MaxPaddedPoolSide = 8,
  Int8 = PART_DTYPE(PartInt8),
  UpToInt16 = Int8 | PART_DTYPE(PartInt16),
  UpToInt32 = UpToInt16 | PART_DTYPE(PartInt32),
};

typedef struct Check {
  PartTorch *torch;
  MlirOperation op;
  PartRefusal *refusal;
} Check;

static bool isAtMost(const Check *check, const char *what, int64_t value,
                     int64_t limit) {
  return value <= limit ||
         partRefuse(check->refusal, PartReasonHardwareLimit,
                    "%s is %" PRId64 ", and Ethos-U55 allows %" PRId64, what,
                    value, limit);
}

static int64_t times(int64_t a, int64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

static const PartType *typeOf(const Check *check, intptr_t operand) {
  return partTypeOf(check->torch, partOperand(check->op, operand));
}

// One for a dimension that the tensor lacks.
static int64_t sizeOf(const PartType *type, int dim) {
  dim += dim < 0 ? type->rank : 0;
  return dim >= 0 && dim < type->rank ? type->sizes[dim] : 1;
}

static int64_t onAxis(const Check *check, const char *name, int axis,
                      int64_t otherwise) {
  return partArgumentItem(check->torch, check->op, name, axis, otherwise);
}

static bool areSizesSmall(const Check *check, const PartType *type, int first) {
  for (int dim = first; dim < type->rank; ++dim)
    if (!isAtMost(check, "a size of the input", type->sizes[dim], MaxSize))
      return false;
  return true;
}

static bool checkTransposedConvolution(const Check *check) {
  const PartType *input = typeOf(check, 0), *weight = typeOf(check, 1);
  if (input->rank != 4)
    return partRefuse(check->refusal, PartReasonHardwareLimit,
                      "the input has rank %d, and Ethos-U55 needs 4",
                      input->rank);
  int64_t height = sizeOf(weight, 2), width = sizeOf(weight, 3);
  if (!areSizesSmall(check, input, 1) ||
      !isAtMost(check, "the kernel's height", height, MaxKernelSide) ||
      !isAtMost(check, "the kernel's area", times(height, width),
                MaxKernelArea))
    return false;
  int64_t down = onAxis(check, "stride", 0, 1);
  int64_t across = onAxis(check, "stride", 1, 1);
  return (down == across && down <= 2) ||
         (down == 1 && across == 2 && height == 1 && sizeOf(input, 2) == 1) ||
         (down == 2 && across == 1 && width == 1 && sizeOf(input, 3) == 1) ||
         partRefuse(check->refusal, PartReasonHardwareLimit,
                    "the stride is %" PRId64 "x%" PRId64
                    ", and Ethos-U55 allows 1x1 or 2x2",
                    down, across);
}

static bool checkStrides(const Check *check, int axes) {
  bool isPadded = false;
  for (int axis = 0; axis < axes; ++axis)
    isPadded = isPadded || onAxis(check, "padding", axis, 0);
  for (int axis = 0; axis < axes; ++axis)
    if ((isPadded || onAxis(check, "dilation", axis, 1) != 1) &&
        !isAtMost(check, "with padding or dilation, the stride",
                  onAxis(check, "stride", axis, 1), MaxStride))
      return false;
  return axes < 3 ||
         isAtMost(check, "the third stride", onAxis(check, "stride", 2, 1), 1);
}

static bool checkConvolution(const Check *check) {
  if (partArgumentFlag(check->torch, check->op, "transposed", false) ||
      partOpIsOneOf(check->torch, check->op, "aten.conv_transpose2d.input"))
    return checkTransposedConvolution(check);
  const PartType *input = typeOf(check, 0), *weight = typeOf(check, 1);
  int64_t groups = 1, channels = sizeOf(input, 1 - weight->rank);
  partConstantInt(partArgument(check->torch, check->op, "groups"), &groups);
  bool isDepthwise = groups > 1 && groups == channels;
  int64_t height = sizeOf(weight, 2), width = sizeOf(weight, 3);
  // The hardware limits the height, and ExecuTorch the width; both must hold.
  return isAtMost(check, "the number of input channels", channels, MaxSize) &&
         (!isDepthwise || areSizesSmall(check, input, 1)) &&
         (weight->rank < 4 ||
          isAtMost(check, "the kernel's height", height, MaxKernelSide)) &&
         isAtMost(check, "the kernel's width", width, MaxKernelSide) &&
         isAtMost(check, "the kernel's area", times(height, width),
                  MaxKernelArea) &&
         isAtMost(check, "the kernel's third size", sizeOf(weight, 4), 1) &&
         checkStrides(check, weight->rank - 2);
}

static int64_t poolKernel(const Check *check, int axis) {
  return onAxis(check, "kernel_size", axis, 1);
}

static int64_t poolStride(const Check *check, int axis) {
  return onAxis(check, "stride", axis, poolKernel(check, axis));
}

static bool checkPool(const Check *check) {
  const PartType *input = typeOf(check, 0);
  return isAtMost(check, "the kernel's area",
                  times(poolKernel(check, 0), poolKernel(check, 1)), MaxSize) &&
         isAtMost(check, "the kernel's width", poolKernel(check, 1),
                  MaxPoolWidth) &&
         isAtMost(check, "the stride", poolStride(check, 0), MaxStride) &&
         isAtMost(check, "the stride", poolStride(check, 1), MaxStride) &&
         areSizesSmall(check, input, input->rank == 4);
}

// Padding that counts towards the average is made by a separate op.
static bool padsWhileAveraging(const Check *check) {
  PartTorch *torch = check->torch;
  if (partArgumentFlag(torch, check->op, "count_include_pad", true) ||
      !partIsNone(partArgument(torch, check->op, "divisor_override")))
    return false;
  const PartType *result = partTypeOf(torch, partResult(check->op, 0));
  for (int axis = 0; axis < 2; ++axis) {
    int64_t reach =
        times(sizeOf(result, axis - 2) - 1, poolStride(check, axis));
    if (onAxis(check, "padding", axis, 0) ||
        reach > sizeOf(typeOf(check, 0), axis - 2) - poolKernel(check, axis))
      return true;
  }
  return false;
}

static bool checkAveragePool(const Check *check) {
  if (!checkPool(check) ||
      !isAtMost(check, "the batch", sizeOf(typeOf(check, 0), -4), 1))
    return false;
  for (int axis = 0; axis < 2 && padsWhileAveraging(check); ++axis)
    if (!isAtMost(check, "with padding, a side of the kernel",
                  poolKernel(check, axis), MaxPaddedPoolSide))
      return false;
  return true;
}

static bool checkSum(const Check *check) {
  const PartType *input = typeOf(check, 0);
  PartInts dims = {0};
  partConstantInts(partArgument(check->torch, check->op, "dim"), &dims);
  for (int i = 0; i < (dims.count ? dims.count : input->rank); ++i) {
    int dim = i;
    if (dims.count && !partWrapDim(dims.items[i], input->rank, &dim))
      continue;
    if (!isAtMost(check, "a summed size", sizeOf(input, dim), MaxSize) ||
        !isAtMost(check, "the product of the sizes before it",
                  partProduct(input->sizes, 0, dim), MaxSize) ||
        !isAtMost(check, "the product of the sizes after it",
                  partProduct(input->sizes, dim + 1, input->rank), MaxSize))
      return false;
  }
  return true;
}

// The integer type that a float stands for, or PartDtypeUnknown.
static PartDtype storedType(PartTorch *torch, MlirValue value) {
  PartDtype dtype = partTypeOf(torch, value)->dtype;
  if (!partIsFloat(dtype))
    return dtype;
  MlirOperation source = partDefiningOp(value);
  if (partIsDequantize(torch, source))
    return partTypeOf(torch, partOperand(source, 0))->dtype;
  MlirOpOperand use = mlirValueGetFirstUse(value);
  if (use.ptr && partIsQuantize(torch, mlirOpOperandGetOwner(use)))
    return partTypeOf(torch, partResult(mlirOpOperandGetOwner(use), 0))->dtype;
  return PartDtypeUnknown;
}

static bool isStoredAs(const Check *check, const char *what, MlirValue value,
                       unsigned allowed) {
  PartDtype dtype = storedType(check->torch, value);
  if (dtype == PartDtypeUnknown || (allowed & PART_DTYPE(dtype)))
    return true;
  PartText names = {.arena = check->refusal->arena};
  for (PartDtype each = PartInt8; each <= PartInt32; ++each)
    if (allowed & PART_DTYPE(each))
      partTextPrintf(&names, "%s%s", names.length ? " or " : "",
                     partDtypeInfo(each)->name);
  return partRefuse(check->refusal, PartReasonDtype,
                    "%s is %s, and Ethos-U55 needs %s here", what,
                    partDtypeInfo(dtype)->name, partTextRef(&names).data);
}

static bool checkConvolutionTypes(const Check *check) {
  return isStoredAs(check, "the input", partOperand(check->op, 0), UpToInt16) &&
         isStoredAs(check, "the weight", partOperand(check->op, 1), Int8) &&
         isStoredAs(check, "the bias", partOperand(check->op, 2),
                    PART_DTYPE(PartInt32));
}

static bool checkProductTypes(const Check *check) {
  return isStoredAs(check, "input 0", partOperand(check->op, 0), Int8) &&
         isStoredAs(check, "input 1", partOperand(check->op, 1), Int8);
}

static bool checkMovedType(const Check *check) {
  return isStoredAs(check, "the result", partResult(check->op, 0), UpToInt32);
}

static bool checkLookedUpType(const Check *check) {
  return isStoredAs(check, "the input", partOperand(check->op, 0), UpToInt16) &&
         isStoredAs(check, "the result", partResult(check->op, 0), UpToInt16);
}

static bool checkCast(const Check *check) {
  PartDtype from = typeOf(check, 0)->dtype;
  PartDtype to = partTypeOf(check->torch, partResult(check->op, 0))->dtype;
  return from == to ||
         (from != PartBool && from != PartInt32 && to != PartBool) ||
         partRefuse(check->refusal, PartReasonDtype,
                    "Ethos-U55 cannot cast %s to %s", partDtypeInfo(from)->name,
                    partDtypeInfo(to)->name);
}

static bool refuseOp(const Check *check) {
  return partRefuse(check->refusal, PartReasonHardwareLimit,
                    "Ethos-U55 has no %s",
                    partOpInfo(check->torch, check->op)->name);
}

#define CONVOLUTIONS                                                           \
  "aten.convolution.default aten.conv1d.default aten.conv2d.default "          \
  "aten.conv_transpose2d.input"

static const struct {
  const char *ops;
  bool (*check)(const Check *check);
} Rules[] = {
    {partEthosU55RefusedOps, refuseOp},
    {CONVOLUTIONS, checkConvolution},
    {CONVOLUTIONS, checkConvolutionTypes},
    {"aten.max_pool2d.default aten.max_pool2d_with_indices.default", checkPool},
    {"aten.avg_pool2d.default", checkAveragePool},
    {"aten.sum.dim_IntList", checkSum},
    {"aten.mm.default aten.bmm.default", checkProductTypes},
    {"aten.cat.default aten.expand.default aten.repeat.default "
     "aten.constant_pad_nd.default aten.permute.default",
     checkMovedType},
    {"aten.amax.default aten.amin.default", checkLookedUpType},
    {TableOps, checkLookedUpType},
    {"aten._to_copy.default", checkCast},
};

bool partFitsEthosU55(PartTorch *torch, MlirOperation op,
                      PartRefusal *refusal) {
  enum { Known = 1U << PART_COUNT(Rules) };
  size_t *memo = partKindMemo(torch, Rules, partOpInfo(torch, op));
  for (size_t i = 0; !(*memo & Known) && i < PART_COUNT(Rules); ++i)
    *memo |= (size_t)partOpIsOneOf(torch, op, Rules[i].ops) << i;
  size_t applies = *memo |= Known;
  Check check = {torch, op, refusal};
  for (size_t i = 0; i < PART_COUNT(Rules); ++i)
    if ((applies >> i & 1) && !Rules[i].check(&check))
      return false;
  return true;
}

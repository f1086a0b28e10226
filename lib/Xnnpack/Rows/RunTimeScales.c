#include "Xnnpack/Rows/RunTimeScales.h"

#include "Torch/Ops/Table.h"

enum { MostViews = 4 };

static MlirValue beforeViews(PartTorch *torch, MlirValue value) {
  for (int i = 0;
       i < MostViews && partIsShapeOnly(torch, partDefiningOp(value)); ++i)
    value = partOperand(partDefiningOp(value), 0);
  return value;
}

bool partXnnIsChosenScale(PartTorch *torch, MlirValue value) {
  return partOpIsOneOf(torch, partDefiningOp(beforeViews(torch, value)),
                       PART_XNN_CHOOSERS);
}

// The scale, if `index` is 0, and otherwise the zero point.
static MlirValue parameterOf(PartTorch *torch, MlirOperation op, int index) {
  bool hasBlocks = partArgument(torch, op, "block_size").ptr;
  return beforeViews(torch, partOperand(op, 1 + hasBlocks + index));
}

bool partXnnUsesChosenScale(PartTorch *torch, MlirOperation op) {
  return op.ptr && (partXnnIsChosenScale(torch, partOperand(op, 1)) ||
                    partXnnIsChosenScale(torch, partOperand(op, 2)));
}

// Whether XNNPACK's way stands in for the model's

static bool hasOneScale(PartTorch *torch, MlirOperation dequantize) {
  return partTypeOf(torch, parameterOf(torch, dequantize, 0))->elements == 1;
}

static int64_t lastSize(const PartType *type) {
  return type->rank > 0 ? type->sizes[type->rank - 1] : 1;
}

static bool coversRows(PartTorch *torch, MlirOperation op) {
  MlirValue given = partArgument(torch, op, "block_size");
  MlirOperation list = partListOp(given);
  int64_t last = 0;
  return !given.ptr ||
         (list.ptr &&
          partConstantInt(
              partOperand(list, mlirOperationGetNumOperands(list) - 1),
              &last) &&
          last == lastSize(partTypeOf(torch, partOperand(op, 0))));
}

// A bound that is not given is that of int8.
static double boundOf(PartTorch *torch, MlirOperation op, bool isUpper) {
  MlirValue given =
      partArgument(torch, op, isUpper ? "quant_max" : "quant_min");
  double bound = isUpper ? INT8_MAX : INT8_MIN;
  return partIsNone(given) || partConstantNumber(given, &bound) ? bound : 0;
}

static bool hasEightBits(PartTorch *torch, MlirOperation chooser,
                         MlirOperation quantize) {
  int64_t dtype = partDtypeInfo(PartInt8)->scalarType;
  partConstantInt(partArgument(torch, chooser, "target_dtype"), &dtype);
  double low = boundOf(torch, chooser, false);
  return partDtypeFromScalarType(dtype) == PartInt8 && low <= -INT8_MAX &&
         boundOf(torch, quantize, false) <= low &&
         boundOf(torch, chooser, true) == INT8_MAX &&
         boundOf(torch, quantize, true) == INT8_MAX;
}

// Null if there is none.
static const char *schemeProblem(PartTorch *torch, MlirOperation dequantize) {
  MlirOperation quantize = partDefiningOp(partOperand(dequantize, 0)),
                chooser = partDefiningOp(parameterOf(torch, dequantize, 0));
  bool isPaired = partXnnUsesChosenScale(torch, quantize) &&
                  partOpIsOneOf(torch, chooser, PART_XNN_CHOOSERS) &&
                  partOperand(chooser, 0).ptr == partOperand(quantize, 0).ptr;
  for (int i = 0; i < 2 && isPaired; ++i)
    isPaired =
        parameterOf(torch, quantize, i).ptr == partResult(chooser, i).ptr &&
        parameterOf(torch, dequantize, i).ptr == partResult(chooser, i).ptr;
  if (!isPaired)
    return "XNNPACK chooses scales at run time only from the tensor that it "
           "quantizes";
  if (!hasEightBits(torch, chooser, quantize))
    return "XNNPACK quantizes at run time only to the full range of int8";
  if (!hasOneScale(torch, dequantize) &&
      !(coversRows(torch, chooser) && coversRows(torch, quantize) &&
        coversRows(torch, dequantize)))
    return "XNNPACK chooses at most one scale for each row";
  return NULL;
}

bool partXnnIsQuantizedByLayer(PartTorch *torch, MlirValue value) {
  MlirOperation op = partDefiningOp(beforeViews(torch, value));
  if (!partXnnUsesChosenScale(torch, op))
    return false;
  MlirStringRef key = partRef(partOpInfo(torch, op)->key);
  return partContains(key, partRef(".quantize_")) ||
         (partContains(key, partRef(".dequantize_")) &&
          !schemeProblem(torch, op));
}

static bool isLayer(PartTorch *torch, MlirOpOperand use, bool needsRows) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  intptr_t position = mlirOpOperandGetOperandNumber(use);
  bool isProduct = partOpIsOneOf(
      torch, user,
      position ? "aten.addmm.default"
               : "aten.linear.default aten.mm.default aten.matmul.default");
  bool isConvolution = !position && !needsRows &&
                       partOpIsOneOf(torch, user,
                                     "aten.convolution.default "
                                     "aten.conv2d.default aten.conv1d.default");
  return (isProduct || isConvolution) &&
         partXnnIsConstant(torch, partOperand(user, position + 1));
}

static bool keepsRows(PartTorch *torch, MlirOperation view) {
  return !partOpHasTrait(torch, view, PartTraitPermutes) &&
         lastSize(partTypeOf(torch, partOperand(view, 0))) ==
             lastSize(partTypeOf(torch, partResult(view, 0)));
}

// NOLINTNEXTLINE(misc-no-recursion): at most `views` deep.
static bool feedsOnlyLayers(PartTorch *torch, MlirValue value, bool needsRows,
                            int views) {
  PART_FOR_USES (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (!isLayer(torch, use, needsRows) &&
        !(views && partIsShapeOnly(torch, user) &&
          (!needsRows || keepsRows(torch, user)) &&
          feedsOnlyLayers(torch, partResult(user, 0), needsRows, views - 1)))
      return false;
  }
  return true;
}

// Lowerings

PartXnnTensor *partXnnChooseScale(PartXnn *x) {
  partXnnOperand(x, 0);
  return NULL;
}

PartXnnTensor *partXnnQuantizeAtRunTime(PartXnn *x) {
  PART_XNN_NEEDS(x, partXnnResultDtype(x) == PartInt8, PartReasonDtype,
                 "XNNPACK quantizes only to int8");
  PartXnnTensor *self = partXnnOperand(x, 0);
  self = partXnnAsFloat(x, self, self->dtype);
  self->isQuantizedAtRunTime = true;
  return self;
}

PartXnnTensor *partXnnDequantizeAtRunTime(PartXnn *x) {
  const char *problem = schemeProblem(x->torch, x->op);
  PART_XNN_NEEDS(x, !problem, PartReasonArgument, "%s", problem ? problem : "");
  PART_XNN_NEEDS(x,
                 feedsOnlyLayers(x->torch, partResult(x->op, 0),
                                 !hasOneScale(x->torch, x->op), MostViews),
                 PartReasonArgument,
                 "XNNPACK chooses scales at run time only for a linear layer "
                 "that reads the same rows, or for a convolution");
  return x->isTrial
             ? NULL
             : partXnnAsFloat(x, partXnnOperand(x, 0), partXnnResultDtype(x));
}

#include "Xnnpack/Xnnpack.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Rewrite/Decompose.h"
#include "Support/File.h"
#include "Torch/Semantics/Quantized.h"
#include "Xnnpack/Build/Arguments.h"
#include "Xnnpack/Build/Weights.h"
#include "Xnnpack/Rows/Nans.h"
#include "Xnnpack/Rows/RunTimeScales.h"

static const void *const Families[] = {
    partXnnElementwiseRows, partXnnFunctionRows,     partXnnProductRows,
    partXnnConvolutionRows, partXnnWindowRows,       partXnnMovementRows,
    partXnnReductionRows,   partXnnQuantizationRows, NULL};

void partXnnListOps(void (*visit)(const char *ops)) {
  partListRows(Families, sizeof(PartXnnRow), visit);
}

static void checkResults(PartXnn *x, MlirOperation op) {
  MlirValue first = partResult(op, 0);
  const PartType *type = partTypeOf(x->torch, first);
  if (partXnnIsChosenScale(x->torch, first))
    return;
  // The items of a list have the operand's dtype, and count as no constants.
  if (type->kind == PartTypeContainer)
    type = partTypeOf(x->torch, partOperand(op, 0));
  else
    partXnnCheckType(x, first);
  PART_XNN_NEEDS(
      x,
      type->dtype == PartFloat32 || type->dtype == PartFloat16 ||
          (partXnnIsConstant(x->torch, first) &&
           partHasArithmetic(type->dtype) && !partIsFloat(type->dtype)) ||
          (type->dtype == PartInt8 &&
           partContains(partRef(partOpInfo(x->torch, op)->key),
                        partRef(".quantize_"))),
      PartReasonDtype, "it gives %s, and XNNPACK computes in f32 and f16",
      partDtypeInfo(type->dtype)->name);
  for (intptr_t i = 1; i < mlirOperationGetNumResults(op); ++i)
    PART_XNN_NEEDS(
        x, !mlirValueGetFirstUse(partResult(op, i)).ptr, PartReasonArgument,
        "its result %d is used, and XNNPACK gives only the first", (int)i);
}

// NOLINTNEXTLINE(misc-no-recursion): only through the few ops of a constant.
static void lowerOp(PartXnn *x, MlirOperation op) {
  const PartXnnRow *row = partFindRow(x->torch, op, Families, sizeof(*row));
  const PartOpInfo *info = partOpInfo(x->torch, op);
  MlirValue first = partResult(op, 0);
  PART_XNN_NEEDS(x, row && first.ptr, PartReasonUnsupportedOp,
                 "XNNPACK has no %s", info->name);
  PART_XNN_NEEDS(x,
                 !info->schema ||
                     (intptr_t)partSchemaArgumentCount(info->schema) ==
                         mlirOperationGetNumOperands(op),
                 PartReasonArgument, "its operands do not match its schema");
  if (!PART_FAILED(x))
    checkResults(x, op);
  // A view of a scale that is chosen at run time has nothing to do.
  if (!row || PART_FAILED(x) ||
      (partIsShapeOnly(x->torch, op) && partXnnIsChosenScale(x->torch, first)))
    return;
  MlirOperation outer = x->op;
  int outerDetail = x->detail;
  x->op = op, x->detail = row->detail;
  partXnnLowerKeepingNans(x, row);
  x->op = outer, x->detail = outerDetail;
}

bool partXnnAccepts(PartTorch *torch, PartFates *fates, MlirOperation op,
                    PartRefusal *refusal) {
  PartXnn x = {.call = {torch, op, {.arena = &x.arena}},
               .isTrial = true,
               .fates = fates,
               .lowerConstant = lowerOp};
  lowerOp(&x, op);
  bool isAccepted = !PART_FAILED(&x) || partRefuse(refusal, x.refusal.reason,
                                                   "%s", x.refusal.message);
  partArenaRelease(&x.arena);
  return isAccepted;
}

bool partXnnMayCross(PartTorch *torch, MlirValue value, PartRefusal *refusal) {
  const PartType *type = partTypeOf(torch, value);
  if (!partIsTensor(type))
    return partRefuse(
        refusal, PartReasonBoundary,
        "a %s would cross the partition's border, and only tensors can",
        partTypeText(refusal->arena, type->type));
  if (!type->elements)
    return partRefuse(refusal, PartReasonBoundary,
                      "an empty tensor would cross the partition's border");
  if (type->dtype != PartFloat32 && type->dtype != PartFloat16 &&
      type->dtype != PartInt8 && !partXnnIsConstant(torch, value) &&
      !partXnnIsChosenScale(torch, value))
    return partRefuse(
        refusal, PartReasonBoundary,
        "%s would cross the partition's border, and only f32, f16 "
        "and quantized int8 can",
        partDtypeInfo(type->dtype)->name);
  if (partXnnIsConstant(torch, value))
    return partRefuse(refusal, PartReasonBoundary,
                      "it shares a weight with an op outside the partition");
  if (partXnnIsChosenScale(torch, value) ||
      partXnnIsQuantizedByLayer(torch, value))
    return partRefuse(
        refusal, PartReasonBoundary,
        "scales that are chosen at run time stay with their layer");
  return true;
}

// Compiling

// The delegate takes a tensor's sizes in the order of its memory, so it can
// read a channels-last input of the model as it is.
static void markChannelsLast(PartTorch *torch, MlirOperation call,
                             MlirOperation partition) {
  PartAttributes arguments = partArgumentAttributes(&torch->arena, partition);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(call); ++i) {
    if (partIsChannelsLast(torch, partOperand(call, i)))
      arguments.items[i] =
          partDictionaryWith(arguments.items[i], PART_ATTR_CHANNELS_LAST,
                             mlirUnitAttrGet(torch->context));
  }
  partSetArgumentAttributes(partition, &arguments);
}

static void markCallees(PartTorch *torch, MlirOperation function,
                        const PartStringMap *partitions) {
  PART_FOR_NESTED_OPS (op, function) {
    if (!partOpIs(op, "func.call"))
      continue;
    MlirOperation callee = {
        partStringMapGet(partitions, partCalleeName(op)).pointer};
    if (callee.ptr)
      markChannelsLast(torch, op, callee);
  }
}

static void addInput(PartXnn *x, MlirValue argument) {
  const PartType *type = partTypeOf(x->torch, argument);
  const PartQuantization *quant = NULL;
  PART_FOR_USES (use, argument)
    if (!quant && type->dtype == PartInt8)
      quant = partXnnActivationQuantization(x, mlirOpOperandGetOwner(use));
  partXnnCheckType(x, argument);
  PART_XNN_NEEDS(
      x, quant || type->dtype == PartFloat32 || type->dtype == PartFloat16,
      PartReasonBoundary, "an input is %s", partDtypeInfo(type->dtype)->name);
  if (PART_FAILED(x))
    return;
  PartInts shape = partShapeOf(type),
           order = partDimOrder(shape.count,
                                partIsChannelsLast(x->torch, argument));
  PartXnnValue *value = partXnnAddValue(
      x, partXnnValueFor(type->dtype, quant, partXnnPermuted(&shape, &order)));
  value->isInput = true;
  value->argument = x->graph.arguments++;
  partXnnDefine(x, argument,
                partXnnCopyOf(x, &(PartXnnTensor){type->dtype, shape, order,
                                                  value, .quant = quant}));
}

static void addOutput(PartXnn *x, MlirOperation partition, MlirValue result) {
  PartXnnTensor *tensor = partXnnTensorOf(x, result);
  if (partIsFloat(tensor->dtype))
    tensor = partXnnAsFloat(x, tensor, tensor->dtype);
  PartXnnValue *value =
      partXnnValueIn(x, tensor, partXnnPlainOrder(tensor->shape.count));
  // Given an empty batch, a window leaves its result's other sizes unset. If a
  // reshape cannot state them, such a call must fail.
  int dynamic = x->hasWindows ? partXnnDynamicCount(&value->dims) : 0;
  if (dynamic > 1)
    partSetAttribute(partition, PART_ATTR_NEEDS_ELEMENTS,
                     mlirUnitAttrGet(x->torch->context));
  if (dynamic == 1)
    value = partXnnWithDimsStated(x, value);
  else if (value->isInput || value->isOutput || value->data)
    value = partXnnAddNode(x, PART_XNN_NODE(PartXnnCopy, PART_XNN_ID(value)),
                           (PartXnnValue){.type = value->type,
                                          .dims = value->dims,
                                          .quant = value->quant});
  value->isOutput = true;
  value->argument = x->graph.arguments++;
}

// An op is left out if an earlier one took it in, or if it gives a constant,
// which is lowered when it is needed.
static bool isPending(PartXnn *x, MlirOperation op) {
  MlirValue first = partResult(op, 0);
  return partOpRole(x->torch, op) == PartRoleNode &&
         !(first.ptr && (partPointerMapGet(&x->tensors, first.ptr).pointer ||
                         partXnnIsConstant(x->torch, first)));
}

static bool compile(PartTorch *torch, PartFates *fates, MlirOperation partition,
                    const char *delegate, PartStringMap *resources,
                    PartText *printed) {
  PartXnn x = {.call = {torch, partition, {.arena = &x.arena}},
               .sumsInF16 = partEquals(
                   partCompileSpecOf(partition, PART_XNN_F16_SUMS), "1"),
               .fates = fates,
               .name = partSymbolName(partition),
               .lowerConstant = lowerOp};
  MlirBlock body = partFirstBlock(partition);
  MlirOperation culprit = partition, end = mlirBlockGetTerminator(body);
  x.arguments.room = PartXnnMaxExternals - mlirBlockGetNumArguments(body) -
                     mlirOperationGetNumOperands(end) -
                     (int64_t)PART_COUNT(x.arguments.pools);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
    addInput(&x, mlirBlockGetArgument(body, i));
  PART_FOR_OPS (op, body) {
    if (PART_FAILED(&x))
      break;
    culprit = op;
    if (partOpIs(op, "torch.tensor_static_info_cast"))
      partXnnDefine(&x, partResult(op, 0),
                    partXnnTensorOf(&x, partOperand(op, 0)));
    else if (isPending(&x, op))
      lowerOp(&x, op);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(end); ++i)
    addOutput(&x, partition, partOperand(end, i));
  if (!PART_FAILED(&x))
    partXnnStoreArguments(&x, partition);
  bool succeeded = !PART_FAILED(&x);
  if (succeeded) {
    partXnnNameWeights(&x, resources);
    partXnnStore(&x.arena, &x.graph, partition, delegate);
    if (printed) {
      partTextPrintf(printed, "%s:\n", partPrintable(&x.arena, x.name, false));
      partXnnPrint(&x.graph, printed);
    }
  } else {
    partError(mlirOperationGetLocation(culprit),
              "cannot compile '%.*s' for XNNPACK: %s",
              PART_SLICE(partSymbolName(partition)), x.refusal.message);
  }
  partArenaRelease(&x.arena);
  return succeeded;
}

// An op that has none was spelt anew for torch-mlir, after it was accepted.
static bool hasRow(MlirOperation op, void *torch) {
  return partFindRow(torch, op, Families, sizeof(PartXnnRow));
}

static bool compileAll(MlirOperation module, const PartOps *partitions,
                       const char *delegate, PartText *printed) {
  PartTorch torch = partTorchCreate(module);
  PartFates fates = {0};
  PartStringMap resources = {0}, byName = {0};
  for (size_t i = 0; i < partitions->count; ++i)
    partStringMapAt(&torch.arena, &byName, partSymbolName(partitions->items[i]))
        ->pointer = partitions->items[i].ptr;
  PART_FOR_OPS (function, partFirstBlock(module))
    if (partIsPublicFunction(function))
      markCallees(&torch, function, &byName);
  bool succeeded = true;
  for (size_t i = 0; i < partitions->count; ++i)
    partDecomposeAll(&torch, partitions->items[i], hasRow, &torch);
  for (size_t i = 0; i < partitions->count && succeeded; ++i)
    succeeded = compile(&torch, &fates, partitions->items[i], delegate,
                        &resources, printed);
  partTorchDestroy(&torch);
  return succeeded;
}

bool partXnnCompile(MlirOperation module, const PartOps *partitions,
                    const char *delegate) {
  return compileAll(module, partitions, delegate, NULL);
}

static bool printGraphs(MlirOperation module, const PartOptions *options) {
  (void)options;
  PartArena arena = {0};
  PartText text = {.arena = &arena};
  PartOps partitions = {0};
  MlirOperation copy = mlirOperationClone(module);
  PART_FOR_OPS (op, partFirstBlock(copy))
    if (partIsDefinition(op) && partEquals(partBackendOf(op), "xnnpack"))
      PART_PUSH(&arena, &partitions, op);
  bool succeeded = compileAll(copy, &partitions, "printed", &text);
  partStreamCallback(partitions.count
                         ? partTextRef(&text)
                         : partRef("There is no partition for XNNPACK.\n"),
                     stderr);
  mlirOperationDestroy(copy);
  partArenaRelease(&arena);
  return succeeded;
}

const PartPassSpec partPrintXnnpackPass = {
    "print-xnnpack-graphs",
    "Print the graph of each partition for XNNPACK to standard error",
    (const PartOptionSpec[]){{0}}, .run = printGraphs,
    .leavesIrUnchanged = true};

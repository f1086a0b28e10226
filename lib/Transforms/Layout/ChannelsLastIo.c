// --channels-last-io: has a model take and give images as [N,H,W,C]. The
// permutes that this adds cancel those of a backend that computes so.
#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Semantics/Quantized.h"

enum { Rank = 4 };
static const int64_t ToLast[] = {0, 2, 3, 1}, ToFirst[] = {0, 3, 1, 2};

static bool isImage(PartTorch *torch, MlirValue value) {
  const PartType *type = partTypeOf(torch, value);
  return partIsTensor(type) && type->rank == Rank &&
         !mlirTypeIsATensor(type->type);
}

static MlirType permutedType(PartTorch *torch, MlirValue image,
                             const int64_t *order) {
  const PartType *type = partTypeOf(torch, image);
  int64_t sizes[Rank];
  for (int i = 0; i < Rank; ++i)
    sizes[i] = type->sizes[order[i]];
  return partTensorType(torch, Rank, sizes, type->dtype);
}

static MlirValue permuteBefore(PartTorch *torch, MlirOperation op,
                               MlirValue image, const int64_t *order) {
  PartBuilder builder = partBuilderBefore(torch, op);
  builder.location = mlirValueGetLocation(image);
  return PART_BUILD(&builder, "aten.permute.default",
                    permutedType(torch, image, order), image,
                    partBuildInts(&builder, Rank, order));
}

// A q or dq at the border stays there, and the integers are permuted.
static bool convertsAtBorder(PartTorch *torch, MlirOperation op) {
  return partIsQuantizeOrDequantize(torch, op) &&
         !partArgument(torch, op, "axis").ptr;
}

static void convertInput(PartTorch *torch, MlirBlock body, MlirValue image) {
  MlirOpOperand use = mlirValueGetFirstUse(image);
  MlirOperation next = mlirBlockGetFirstOperation(body);
  mlirValueSetType(image, permutedType(torch, image, ToLast));
  if (use.ptr && !mlirOpOperandGetNextUse(use).ptr &&
      partIsQuantize(torch, mlirOpOperandGetOwner(use)) &&
      convertsAtBorder(torch, mlirOpOperandGetOwner(use))) {
    image = partResult(mlirOpOperandGetOwner(use), 0);
    next = mlirOperationGetNextInBlock(mlirOpOperandGetOwner(use));
    mlirValueSetType(image, permutedType(torch, image, ToLast));
  }
  MlirValue first = permuteBefore(torch, next, image, ToFirst);
  MlirOperation permute = partDefiningOp(first);
  mlirValueReplaceAllUsesExcept(image, first, 1, &permute);
}

static MlirValue convertOutput(PartTorch *torch, MlirOperation end,
                               MlirValue image) {
  MlirOperation dq = partDefiningOp(image);
  if (!partIsDequantize(torch, dq) || !convertsAtBorder(torch, dq) ||
      mlirOpOperandGetNextUse(mlirValueGetFirstUse(image)).ptr)
    return permuteBefore(torch, end, image, ToLast);
  mlirOperationSetOperand(dq, 0,
                          permuteBefore(torch, dq, partOperand(dq, 0), ToLast));
  mlirValueSetType(image, permutedType(torch, image, ToLast));
  return image;
}

static void convertFunction(PartTorch *torch, MlirOperation function,
                            bool inputs, bool outputs) {
  MlirBlock body = partFirstBlock(function);
  MlirOperation end = mlirBlockGetTerminator(body);
  PartAttributes arguments = partArgumentAttributes(&torch->arena, function);
  for (intptr_t i = 0; inputs && i < mlirBlockGetNumArguments(body); ++i) {
    if (!isImage(torch, mlirBlockGetArgument(body, i)))
      continue;
    convertInput(torch, body, mlirBlockGetArgument(body, i));
    // Its sizes are now in the order of its memory.
    arguments.items[i] = partDictionaryWith(
        arguments.items[i], PART_ATTR_CHANNELS_LAST, mlirAttributeGetNull());
  }
  partSetArgumentAttributes(function, &arguments);
  for (intptr_t i = 0; outputs && partOperand(end, i).ptr; ++i)
    if (isImage(torch, partOperand(end, i)))
      mlirOperationSetOperand(end, i,
                              convertOutput(torch, end, partOperand(end, i)));
  partFunctionUpdateType(&torch->arena, function);
}

static bool run(MlirOperation module, const PartOptions *options) {
  MlirLocation location = mlirOperationGetLocation(module);
  if (partGetAttribute(module, PART_ATTR_PARTITIONS).ptr)
    return partError(
        location, "--channels-last-io must come before the partition passes");
  PART_FOR_NESTED_OPS (op, module)
    if (partOpIs(op, "torch.bind_symbolic_shape"))
      return partError(
          location,
          "--channels-last-io needs static sizes; run --set-sizes first");
  PartTorch torch = partTorchCreate(module);
  bool inputs = partOptionFlag(options, "inputs"),
       outputs = partOptionFlag(options, "outputs");
  PART_FOR_OPS (function, partFirstBlock(module))
    if (partIsPublicFunction(function) &&
        !partNextBlock(partFirstBlock(function)).ptr)
      convertFunction(&torch, function, inputs || !outputs, outputs || !inputs);
  partTorchDestroy(&torch);
  return true;
}

const PartPassSpec partChannelsLastIoPass = {
    "channels-last-io",
    "Have the model take and give tensors of rank 4 as [N,H,W,C]",
    (const PartOptionSpec[]){
        {"inputs", PartOptionFlag, NULL, "Only the inputs"},
        {"outputs", PartOptionFlag, NULL, "Only the outputs"},
        {0}},
    .run = run};

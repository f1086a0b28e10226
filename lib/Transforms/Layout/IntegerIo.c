// --integer-io: has a model take and give the integers at its border, which
// leaves its first q and its last dq to the caller.
#include "Attributes/Attributes.h"
#include "Attributes/Border.h"
#include "Attributes/Compiled.h"
#include "Bridge/Bridge.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Semantics/Erase.h"
#include "Torch/Semantics/Quantized.h"

typedef struct Border {
  PartTorch torch;
  PartStringMap functions;
  MlirOperation function;
  size_t converted;
  PartText floats; // the ports that stay so
} Border;

// What one input leads to.
typedef struct Way {
  PartValues arguments; // the input itself, and those of partitions
  PartOps quantizes;
  PartQuantization quant;
} Way;

static bool readScale(PartTorch *torch, MlirOperation op,
                      PartQuantization *out) {
  return !partArgument(torch, op, "axis").ptr &&
         !partReadQuantization(torch, &torch->arena, op, &(PartInts){0},
                               (PartConstantSource){0}, out);
}

// Returns null unless `op` calls a partition that can still change.
static MlirOperation partitionOf(const Border *b, MlirOperation op) {
  MlirOperation callee = {0};
  if (partOpIs(op, "func.call"))
    callee.ptr = partStringMapGet(&b->functions, partCalleeName(op)).pointer;
  return partIsDefinition(callee) && partIsPartition(callee) &&
                 !partIsCompiled(callee)
             ? callee
             : (MlirOperation){0};
}

// Returns whether the input is only ever quantized, and in one way.
static bool follow(Border *b, Way *way) {
  PartArena *arena = &b->torch.arena;
  for (size_t i = 0; i < way->arguments.count; ++i)
    PART_FOR_USES (use, way->arguments.items[i]) {
      MlirOperation user = mlirOpOperandGetOwner(use),
                    callee = i ? (MlirOperation){0} : partitionOf(b, user);
      intptr_t position = mlirOpOperandGetOperandNumber(use);
      PartQuantization quant;
      if (callee.ptr) {
        PART_PUSH(arena, &way->arguments,
                  mlirBlockGetArgument(partFirstBlock(callee), position));
      } else if (!position && partIsQuantize(&b->torch, user) &&
                 readScale(&b->torch, user, &quant) &&
                 (!way->quantizes.count ||
                  (quant.scale == way->quant.scale &&
                   quant.zeroPoint == way->quant.zeroPoint &&
                   quant.dtype == way->quant.dtype))) {
        way->quant = quant;
        PART_PUSH(arena, &way->quantizes, user);
      } else if (!partOpIs(user, "torch.bind_symbolic_shape") &&
                 !partOpIsOneOf(&b->torch, user,
                                "aten.sym_size.int aten.size.int")) {
        return false;
      }
    }
  return way->quantizes.count;
}

static void retype(PartTorch *torch, MlirValue value, PartDtype dtype) {
  const PartType *type = partTypeOf(torch, value);
  mlirValueSetType(value,
                   partTensorType(torch, type->rank, type->sizes, dtype));
  partFunctionUpdateType(&torch->arena,
                         mlirBlockGetParentOperation(partDefiningBlock(value)));
}

static bool convertInput(Border *b, MlirValue input, PartQuantization *out) {
  Way way = {0};
  PART_PUSH(&b->torch.arena, &way.arguments, input);
  if (!follow(b, &way))
    return false;
  for (size_t i = 0; i < way.arguments.count; ++i)
    retype(&b->torch, way.arguments.items[i], way.quant.dtype);
  for (size_t i = 0; i < way.quantizes.count; ++i) {
    MlirOperation q = way.quantizes.items[i];
    mlirValueReplaceAllUsesOfWith(partResult(q, 0), partOperand(q, 0));
    partEraseWithOperands(&b->torch, q);
  }
  *out = way.quant;
  return true;
}

static bool convertOutput(Border *b, MlirOperation end, intptr_t index,
                          PartQuantization *out) {
  MlirValue output = partOperand(end, index);
  MlirOperation callee = partitionOf(b, partDefiningOp(output));
  if (callee.ptr) {
    PART_FOR_USES (use, output)
      if (!partOpIs(mlirOpOperandGetOwner(use), "torch.bind_symbolic_shape") &&
          (mlirOpOperandGetOwner(use).ptr != end.ptr ||
           mlirOpOperandGetOperandNumber(use) != index))
        return false;
    end = mlirBlockGetTerminator(partFirstBlock(callee));
    index = mlirOpResultGetResultNumber(output);
  }
  MlirOperation dq = partDefiningOp(partOperand(end, index));
  if (!partIsDequantize(&b->torch, dq) || !readScale(&b->torch, dq, out))
    return false;
  mlirOperationSetOperand(end, index, partOperand(dq, 0));
  if (partIsUnused(dq))
    partEraseWithOperands(&b->torch, dq);
  if (callee.ptr)
    retype(&b->torch, output, out->dtype);
  partFunctionUpdateType(&b->torch.arena, mlirOperationGetParentOperation(end));
  return true;
}

// They are named as ExecuTorch's QuantizeInputs and QuantizeOutputs name them.
static bool addConstantMethods(Border *b, const char *port,
                               const PartQuantization *quant) {
  static const char *const Keys[] = {"scale", "zp", "quant_min", "quant_max",
                                     "dtype"};
  const int64_t integers[] = {0, quant->zeroPoint, quant->low, quant->high,
                              partDtypeInfo(quant->dtype)->scalarType};
  PartArena *arena = &b->torch.arena;
  MlirStringRef method = partSymbolName(b->function);
  if (!partIsOneOf(method, "main forward"))
    port = partFormat(arena, "%.*s_%s", PART_SLICE(method), port);
  for (size_t i = 0; i < PART_COUNT(Keys); ++i) {
    MlirStringRef name = partRef(partFormat(arena, "%s_%s", port, Keys[i]));
    if (partStringMapGet(&b->functions, name).pointer)
      return partError(mlirOperationGetLocation(b->function),
                       "--integer-io needs the name '%s', which a method has",
                       name.data);
    PartBuilder builder = {&b->torch, mlirBlockCreate(0, NULL, NULL),
                           .location =
                               mlirLocationUnknownGet(b->torch.context)};
    MlirValue value = i ? partBuildInt(&builder, integers[i])
                        : partBuildFloat(&builder, quant->scale);
    partBuilderInsert(&builder, partReturnCreate(builder.location,
                                                 &(PartValues){&value, 1, 1}));
    MlirOperation function =
        partFunctionCreate(builder.location, name, false, builder.block);
    partFunctionUpdateType(arena, function);
    mlirBlockAppendOwnedOperation(mlirOperationGetBlock(b->function), function);
  }
  return true;
}

static bool convertSide(Border *b, bool isOutput) {
  MlirBlock body = partFirstBlock(b->function);
  MlirOperation end = mlirBlockGetTerminator(body);
  intptr_t count = isOutput ? mlirOperationGetNumOperands(end)
                            : mlirBlockGetNumArguments(body);
  for (intptr_t i = 0, next = 0; i < count; ++i) {
    if (!isOutput &&
        partArgumentAttribute(b->function, i, PART_ATTR_BUFFER).ptr)
      continue;
    MlirValue value =
        isOutput ? partOperand(end, i) : mlirBlockGetArgument(body, i);
    const char *port = partPortName(&b->torch.arena, isOutput, (size_t)next++);
    PartQuantization quant;
    if (!partIsFloatTensor(&b->torch, value))
      continue;
    if (isOutput ? !convertOutput(b, end, i, &quant)
                 : !convertInput(b, value, &quant)) {
      partTextPrintf(&b->floats, "%s%s of %.*s", b->floats.length ? ", " : "",
                     port, PART_SLICE(partSymbolName(b->function)));
      continue;
    }
    ++b->converted;
    partSetBorderScale(b->function, port, &quant);
    if (!addConstantMethods(b, port, &quant))
      return false;
  }
  partFunctionUpdateType(&b->torch.arena, b->function);
  return true;
}

static bool convertAll(Border *b, MlirOperation module, bool inputs,
                       bool outputs) {
  MlirLocation location = mlirOperationGetLocation(module);
  PART_FOR_OPS (function, partFirstBlock(module)) {
    b->function = function;
    if (partIsPublicFunction(function) &&
        !partNextBlock(partFirstBlock(function)).ptr &&
        ((inputs && !convertSide(b, false)) ||
         (outputs && !convertSide(b, true))))
      return false;
  }
  if (b->floats.length && !b->converted)
    return partError(location,
                     "--integer-io finds no q or dq at the model's border; put "
                     "it after a partition pass that quantizes, and before "
                     "--compile-partitions");
  if (b->floats.length)
    partWarning(location,
                "--integer-io leaves in floats what float ops read or give: %s",
                partPrintable(&b->torch.arena, partTextRef(&b->floats), false));
  return true;
}

static bool run(MlirOperation module, const PartOptions *options) {
  Border b = {.torch = partTorchCreate(module)};
  b.functions = partFunctionsByName(&b.torch.arena, module);
  b.floats.arena = &b.torch.arena;
  bool inputs = partOptionFlag(options, "inputs"),
       outputs = partOptionFlag(options, "outputs");
  bool succeeded =
      convertAll(&b, module, inputs || !outputs, outputs || !inputs);
  partTorchDestroy(&b.torch);
  return succeeded;
}

const PartPassSpec partIntegerIoPass = {
    "integer-io", "Have the model take and give the integers at its border",
    (const PartOptionSpec[]){
        {"inputs", PartOptionFlag, NULL, "Only the inputs"},
        {"outputs", PartOptionFlag, NULL, "Only the outputs"},
        {0}},
    .run = run};

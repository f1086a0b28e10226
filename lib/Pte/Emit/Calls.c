#include "Pte/Emit/Calls.h"

#include "Attributes/Attributes.h"
#include "Attributes/Compiled.h"
#include "Kernels/Libraries/Kernels.h"
#include "Pte/Emit/Caches.h"
#include "Pte/Emit/Checks.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Gather.h"

// Arguments

static PartPteValue *asDouble(PartEmitter *e, MlirValue value) {
  double number = 0;
  if (partConstantNumber(value, &number))
    return partEmitDouble(e, number);
  return partEmitted(e, value);
}

// `type` is the schema's. A custom op has none, so its items tell.
static PartPteKind listKind(PartEmitter *e, MlirStringRef type,
                            MlirValue item) {
  static const struct {
    const char *prefix;
    PartTypeKind item;
    PartPteKind list;
  } Kinds[] = {{"Tensor?[]", PartTypeOther, PartPteOptionalTensorList},
               {"Tensor", PartTypeTensor, PartPteTensorList},
               {"float", PartTypeFloat, PartPteDoubleList},
               {"bool", PartTypeBool, PartPteBoolList}};
  for (size_t i = 0; i < PART_COUNT(Kinds); ++i)
    if (type.length ? partStartsWith(type, Kinds[i].prefix)
                    : partTypeOf(e->torch, item)->kind == Kinds[i].item)
      return Kinds[i].list;
  return PartPteIntList;
}

static PartPteValue *argument(PartEmitter *e, MlirValue value,
                              MlirStringRef type) {
  MlirOperation list = partListOp(value);
  if (!list.ptr && (partIsNone(value) || !partContains(type, partRef("[]"))))
    return partStartsWith(type, "float") ? asDouble(e, value)
                                         : partEmitted(e, value);
  // One number may stand for a list.
  intptr_t count = list.ptr ? mlirOperationGetNumOperands(list) : 1;
  PartPteKind kind = listKind(e, type, list.ptr ? partOperand(list, 0) : value);
  PartPteValues items = {0};
  for (intptr_t i = 0; i < count; ++i) {
    MlirValue given = list.ptr ? partOperand(list, i) : value;
    PartPteValue *item =
        kind == PartPteDoubleList ? asDouble(e, given) : partEmitted(e, given);
    if (item->producer &&
        (kind == PartPteDoubleList || kind == PartPteBoolList))
      partEmitFail(e, "a list of floats or bools must be constant");
    if (item->kind == PartPteNone && kind == PartPteTensorList)
      kind = PartPteOptionalTensorList;
    PART_PUSH(&e->torch->arena, &items, item);
  }
  return partEmitList(e, kind, items);
}

// An out variant leaves to its result what that can say. Every tensor is
// contiguous, so no memory format matters.
static PartPteValues kernelArguments(PartEmitter *e) {
  const PartSchema *schema = partOpInfo(e->torch, e->op)->schema;
  bool isFactory = schema && partSchemaArgumentIndex(schema, "layout") >= 0;
  MlirStringRef rest = partRef(schema ? schema->arguments : "");
  PartPteValues arguments = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(e->op); ++i) {
    PartSchemaArgument formal = {0};
    partSchemaNextArgument(&rest, &formal);
    PartPteValue *value = NULL;
    if (isFactory && partIsOneOf(formal.name, "dtype layout device pin_memory"))
      continue;
    if (partEquals(formal.name, "memory_format"))
      value = partEmitConstant(e, PartPteNone, 0);
    else if (partIsOneOf(formal.name, "non_blocking implicit"))
      value = partEmitConstant(e, PartPteBool, false);
    else
      value = argument(e, partOperand(e->op, i), formal.type);
    PART_PUSH(&e->torch->arena, &arguments, value);
  }
  return arguments;
}

static PartPteValues results(PartEmitter *e) {
  PartPteValues values = {0};
  for (intptr_t i = 0; i < mlirOperationGetNumResults(e->op); ++i) {
    PART_PUSH(&e->torch->arena, &values,
              partEmitVariable(e, partResult(e->op, i)));
    partEmitDefine(e, partResult(e->op, i), PART_LAST(&values));
  }
  return values;
}

// The op's last results are what it makes of the arguments that it writes. Each
// starts as a copy, which lies over the original if that is not read again.
static void writeToCopies(PartEmitter *e, PartPteValues *arguments,
                          PartPteValues *outputs) {
  const PartSchema *schema = partOpInfo(e->torch, e->op)->schema;
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument formal;
  size_t next = schema->results;
  for (size_t i = 0;
       i < arguments->count && partSchemaNextArgument(&rest, &formal); ++i) {
    if (!formal.isWritten || next >= outputs->count)
      continue;
    PartPteValue *old = arguments->items[i];
    arguments->items[i] = outputs->items[next++];
    partEmitCopyInPlace(e, old, arguments->items[i]);
  }
  outputs->count = schema->results;
}

// Ops that need no call

static bool movesOnlyOnes(const PartType *type, const PartInts *order) {
  for (int i = 0, last = -1; i < order->count; ++i) {
    if (type->sizes[order->items[i]] == 1)
      continue;
    if (order->items[i] < last)
      return false;
    last = (int)order->items[i];
  }
  return true;
}

// Null unless the op at hand makes a tensor of a constant number.
static PartPteValue *scalarWeight(PartEmitter *e) {
  PartDtype dtype = partTypeOf(e->torch, partResult(e->op, 0))->dtype;
  PartConstant number;
  if (!partOpIsOneOf(e->torch, e->op, "aten.scalar_tensor.default") ||
      !partReadConstant(e->torch, &e->torch->arena, partOperand(e->op, 0),
                        &number))
    return NULL;
  char *bytes = (char *)PART_NEW(&e->torch->arena, int64_t, 1);
  if (partIsFloat(number.dtype))
    partStoreNumber(dtype, bytes, partLoadNumber(number.dtype, number.bytes));
  else
    partStoreInteger(dtype, bytes, partLoadInteger(number.dtype, number.bytes));
  number.dtype = dtype;
  number.bytes = bytes;
  return partEmitWeight(e, number);
}

// Null if the op at hand has work to do at run time.
static PartPteValue *withoutCall(PartEmitter *e, const PartKernel *kernel) {
  MlirValue self = partOperand(e->op, 0), result = partResult(e->op, 0);
  const PartType *from = partTypeOf(e->torch, self),
                 *to = partTypeOf(e->torch, result);
  PartCall call = partCallOf(e->torch, e->op);
  bool permutes =
      from->rank >= 0 && partOpIsOneOf(e->torch, e->op, "aten.permute.default");
  PartInts order = permutes ? partReadOrder(&call, from->rank) : (PartInts){0};
  permutes &= !PART_FAILED(&call);
  if (!(permutes || (kernel->flags & PartKernelReshapes)) ||
      !partIsTensor(from) || from->dtype != to->dtype)
    return scalarWeight(e);
  PartPteValue *base = partEmitted(e, self);
  if (partOpIsOneOf(
          e->torch, e->op,
          "aten.alias.default aten.clone.default aten._to_copy.default"))
    return base;
  if (from->elements == PartDynamic || from->elements != to->elements)
    return NULL;
  if (!permutes || movesOnlyOnes(from, &order))
    return partEmitView(e, base, result);
  MlirOperation literal = partDefiningOp(self);
  if (!partOpIs(literal, "torch.vtensor.literal") ||
      e->source->failure.message ||
      partPointerMapGet(&e->source->readAsGiven,
                        partGetAttribute(literal, "value").ptr)
          .index)
    return NULL;
  return partEmitWeight(
      e, partPermuteConstant(&e->torch->arena, base->contents, order.items));
}

// PyTorch knows more decompositions than we do.
static bool mayDecompose(PartEmitter *e) {
  const PartSchema *schema = partOpInfo(e->torch, e->op)->schema;
  return schema && !(schema->flags & PartSchemaCore) &&
         !partKernelOf(e->torch, e->op);
}

void partEmitKernelOp(PartEmitter *e) {
  const PartOpInfo *info = partOpInfo(e->torch, e->op);
  const char *problem = partKernelProblem(e->torch, e->op);
  if (partOpIsOneOf(e->torch, e->op, "aten.view_as_complex.default")) {
    MlirValue result = partResult(e->op, 0);
    if (partTypeOf(e->torch, result)->elements == PartDynamic)
      partEmitFail(
          e,
          "the host cannot make a complex tensor of dynamic sizes; "
          "return torch.view_as_real of it, or rewrite the op that reads it");
    else
      partEmitDefine(
          e, result,
          partEmitView(e, partEmitted(e, partOperand(e->op, 0)), result));
    return;
  }
  if (problem) {
    partEmitFail(
        e,
        "%s cannot run on the host: %s; %srewrite the model without it, "
        "or give it to a backend that takes it",
        info->name, problem,
        mayDecompose(e) ? "try program.run_decompositions(), " : "");
    return;
  }
  if (partEmitCacheOp(e))
    return;
  const PartKernel *kernel = partKernelOf(e->torch, e->op);
  PartPteValue *known = withoutCall(e, kernel);
  if (known) {
    partEmitDefine(e, partResult(e->op, 0), known);
    return;
  }
  PartPteValues arguments = kernelArguments(e);
  if (strcmp(info->key, "aten.view.default") == 0 && arguments.count &&
      arguments.items[0]->buffer) {
    PartPteValue *view =
        partEmitView(e, arguments.items[0], partResult(e->op, 0));
    partEmitDefine(e, partResult(e->op, 0), view);
    partEmitKernel(e, PART_PTE_VIEW, arguments, view)->op = e->op;
    return;
  }
  // The process would end with SIGFPE.
  if (strcmp(info->key, "aten.floordiv.int") == 0 && arguments.count > 1 &&
      !arguments.items[1]->bits)
    partEmitNonzeroCheck(e, arguments.items[1]);
  PartPteValues outputs = results(e);
  if (info->schema && (info->schema->flags & PartSchemaMutates))
    writeToCopies(e, &arguments, &outputs);
  for (size_t i = 0; i < outputs.count; ++i)
    if ((outputs.items[i]->kind == PartPteTensor) ==
        !!(kernel->flags & PartKernelGivesNumber))
      partEmitFail(e, "%s must give tensors to be called as an out variant",
                   info->name);
  PartPteStep *step = partEmitKernel(
      e, kernel->name, arguments,
      outputs.count == 1 ? outputs.items[0]
                         : partEmitList(e, PartPteTensorList, outputs));
  step->op = e->op;
  step->readsOnlySizes = kernel->flags & PartKernelReadsSizes;
  step->isPinned = partOpEffect(e->torch, e->op) != PartEffectNone;
  bool readsSelf = step->reads.count && arguments.count &&
                   step->reads.items[0] == arguments.items[0];
  if (!e->source->failure.message &&
      (kernel->reuse == PartReuseAny || readsSelf))
    step->reuse = kernel->reuse;
}

// Delegates

static MlirOperation calleeOf(PartEmitter *e, MlirOperation call) {
  return (MlirOperation){
      partStringMapGet(&e->source->functions, partCalleeName(call)).pointer};
}

bool partCallTakesChannelsLast(PartEmitter *e, MlirOperation op,
                               intptr_t operand) {
  return partOpIs(op, "func.call") && partIsDefinition(calleeOf(e, op)) &&
         partIsChannelsLast(
             e->torch,
             mlirBlockGetArgument(partFirstBlock(calleeOf(e, op)), operand));
}

static PartPteValue *delegateInput(PartEmitter *e, intptr_t index) {
  MlirValue operand = partOperand(e->op, index);
  PartPteValue *value = partEmitted(e, operand);
  if (value->isChannelsLast || !partCallTakesChannelsLast(e, e->op, index))
    return value;
  return value->asGiven ? value->asGiven : partEmitReordered(e, value, operand);
}

void partEmitDelegateCall(PartEmitter *e) {
  MlirStringRef name = partCalleeName(e->op);
  MlirOperation callee = calleeOf(e, e->op);
  if (!callee.ptr || !partIsPartition(callee))
    partEmitFail(e, "'%.*s' is recursive, or has no body of one block",
                 PART_SLICE(name));
  else if (!partBlobOf(callee).data || !partDelegateOf(callee).length)
    partEmitFail(e, "the partition '%.*s' %s", PART_SLICE(name),
                 partIsCompiled(callee)
                     ? "has lost its blob or its delegate's name"
                     : "is not compiled; run --compile-partitions first");
  else if (!partHasNamedData(callee))
    partEmitFail(e, "the partition '%.*s' has lost its weights",
                 PART_SLICE(name));
  else if (partExtraBytesOf(callee) > e->method->extraBytes)
    e->method->extraBytes = partExtraBytesOf(callee);
  PartPteValues arguments = {0}, outputs = results(e);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(e->op); ++i)
    PART_PUSH(&e->torch->arena, &arguments, delegateInput(e, i));
  for (size_t i = 0; callee.ptr && i < arguments.count; ++i)
    if (arguments.items[i]->isDynamic &&
        partGetAttribute(callee, PART_ATTR_NEEDS_ELEMENTS).ptr)
      partEmitElementsCheck(e, arguments.items[i]);
  for (intptr_t i = 0; callee.ptr && partConstantArgumentAt(callee, i).ptr; ++i)
    PART_PUSH(&e->torch->arena, &arguments,
              partEmitWeight(e, partEmitReadLiteral(
                                    e, partConstantArgumentAt(callee, i))));
  size_t count = arguments.count;
  for (size_t i = 0; i < outputs.count; ++i)
    PART_PUSH(&e->torch->arena, &arguments, outputs.items[i]);
  partEmitStep(e, PartStepDelegate, arguments, count)->delegate = callee;
}

#include "Import/Graph/Mutation.h"

#include "Attributes/Attributes.h"
#include "Import/Alias/Alias.h"
#include "Import/Graph/Sharing.h"
#include "Import/Graph/Symbols.h"

// Batch and instance norm update their statistics without saying so.
enum { RunningMean = 3, RunningVariance = 4, Training = 5, NormArguments = 8 };

static bool updatesStatistics(const PartNode *node) {
  bool isTraining = true;
  if (!partIsOneOf(partRef(node->name),
                   "aten.batch_norm.default aten.native_batch_norm.default "
                   "aten.instance_norm.default"))
    return false;
  partConstantBool(node->operands[Training], &isTraining);
  return isTraining && !partIsNone(node->operands[RunningMean]);
}

// The archive has no schema for a custom op, so only its habits can tell.
static bool looksLikeWrite(const PartNode *node) {
  bool takesTensor = false, givesValue = false;
  for (size_t i = 0; i < node->count; ++i)
    takesTensor |= partContains(partJsonKey(partJsonChoice(node->arguments[i])),
                                partRef("tensor"));
  PART_FOR_JSON(output, partJsonGet(node->json, "outputs")) {
    givesValue |= !partJsonKeyIs(partJsonChoice(output), "as_none");
  }
  MlirStringRef name = partSchemaBaseName(node->name);
  return takesTensor && (!givesValue || (partEndsWith(name, "_") &&
                                         !partEndsWith(name, "__")));
}

bool partNodeWrites(PartScope *scope, const PartNode *node) {
  if (!node->schema)
    return !scope->importer->isFunctional && looksLikeWrite(node);
  return (node->schema->flags & PartSchemaMutates) ||
         (node->count >= NormArguments && updatesStatistics(node));
}

static bool refuse(PartScope *scope, const PartNode *node, const char *why) {
  return partImportFailToFunctionalize(scope->importer, "%s %s", node->name,
                                       why);
}

static const PartJson *outputAt(const PartNode *node, size_t index) {
  return partJsonChoice(partJsonAt(partJsonGet(node->json, "outputs"), index));
}

// An in-place op returns the tensor that it wrote.
static bool returnTarget(PartScope *scope, const PartNode *node,
                         PartSlot *target) {
  const PartJson *output = outputAt(node, 0);
  if (!partJsonKeyIs(output, "as_tensor"))
    return true;
  const PartSlot *claimed = partScopeDefine(scope, output);
  if (!claimed)
    return false;
  const PartType *before = partTypeInfo(&scope->importer->torch, target->type);
  const PartType *after = partTypeInfo(&scope->importer->torch, claimed->type);
  bool fits = before->rank == after->rank && before->dtype == after->dtype;
  for (int i = 0; fits && i < before->rank; ++i)
    fits = before->sizes[i] == after->sizes[i] ||
           before->sizes[i] == PartDynamic || after->sizes[i] == PartDynamic;
  return fits ? partScopeBind(scope, output, target)
              : refuse(scope, node, "resizes the tensor that it writes");
}

static void become(PartNode *node, const PartSchema *schema) {
  node->schema = schema;
  node->name = schema->name;
}

// Tensors of rank zero count only if no other is of their kind.
static PartDtype promoteOperands(PartTorch *torch, const PartNode *node) {
  PartDtype ranked = PartDtypeUnknown, scalar = PartDtypeUnknown;
  for (size_t i = 0; i < node->count; ++i) {
    const PartType *type = partTypeOf(torch, node->operands[i]);
    if (partIsTensor(type) && type->rank)
      ranked = partPromote(ranked, type->dtype);
    else if (partIsTensor(type))
      scalar = partPromote(scalar, type->dtype);
  }
  return partDtypeInfo(scalar)->kind > partDtypeInfo(ranked)->kind ? scalar
                                                                   : ranked;
}

// The dtype of what `node` returns, which the in-place op casts to `stored`.
static PartDtype computedDtype(PartTorch *torch, const PartNode *node,
                               bool isPointwise, PartDtype stored) {
  MlirStringRef name = partSchemaBaseName(node->name);
  if (partStartsWith(name, "logical_") ||
      partIsOneOf(name, "eq ne lt le gt ge less less_equal greater "
                        "greater_equal not_equal"))
    return PartBool;
  if (partIsOneOf(name, "cumsum cumprod") && partIsNone(node->operands[2]) &&
      partDtypeInfo(stored)->kind == PartKindInteger)
    return PartInt64;
  if (!isPointwise || partEquals(name, "masked_fill"))
    return stored;
  PartDtype promoted = promoteOperands(torch, node);
  return partDtypeInfo(promoted)->kind == partDtypeInfo(stored)->kind ? promoted
                                                                      : stored;
}

// The value that an `out=` op stores may have been cast from any dtype.
static bool keepsDtype(PartTorch *torch, const PartNode *node,
                       PartDtype stored) {
  PartDtype promoted = promoteOperands(torch, node);
  return promoted == PartDtypeUnknown || promoted == stored;
}

static bool importWithTwin(PartScope *scope, PartNode *node, size_t written,
                           PartSlot *target) {
  PartBuilder *builder = scope->builder;
  const PartType *type = partTypeInfo(builder->torch, target->type);
  const PartSchema *twin =
      partSchemaFind(partRef(node->schema->functionalTwin));
  bool isPointwise =
      ((twin->flags | node->schema->flags) & PartSchemaPointwise) ||
      partIsOneOf(partSchemaBaseName(twin->name),
                  "subtract multiply divide floor_divide __and__ __or__");
  bool isOut =
      written + 1 == node->count && partSchemaArgumentCount(twin) < node->count;
  node->count -= isOut;
  if (isOut && !keepsDtype(builder->torch, node, type->dtype))
    return refuse(scope, node, "writes to a tensor of another dtype");
  if (!returnTarget(scope, node, target))
    return false;
  become(node, twin);
  if (strcmp(node->name, "aten.copy.default") == 0 &&
      partTypeOf(builder->torch, node->operands[1]) == type &&
      type->elements != PartDynamic)
    return partSlotWrite(scope, target, node->operands[1]);
  MlirType computed = partTensorType(
      builder->torch, type->rank, type->sizes,
      computedDtype(builder->torch, node, isPointwise, type->dtype));
  // Autocast leaves in-place ops alone.
  PartScope plain = *scope;
  plain.autocast = PartDtypeUnknown;
  MlirValue value = partResult(partBuildNodeOp(&plain, node, 1, &computed), 0);
  return partSlotWrite(scope, target,
                       partBuildCast(builder, value, type->dtype));
}

// Later nodes use this one's result, so it can be an ordinary view.
static bool importReshape(PartScope *scope, PartNode *node,
                          const PartSlot *target) {
  MlirStringRef name = partSchemaBaseName(node->name);
  if (!partIsOneOf(name, "detach_ squeeze_ unsqueeze_ t_ transpose_ swapaxes_ "
                         "swapdims_"))
    return refuse(scope, node, "changes which memory a tensor uses");
  if (target->isInput && !partEquals(name, "detach_"))
    return partImportFail(scope->importer,
                          "%s changes the shape of an input or a buffer; use "
                          "the op without the underscore",
                          node->name);
  become(node, partSchemaFind(partRef(node->schema->functionalTwin)));
  MlirOperation op = partBuildNode(scope, node);
  if (op.ptr)
    partRecordViews(scope, node, op);
  return op.ptr;
}

// `twin` returns what the node does, and then each tensor that the node writes.
// A custom op is its own twin.
static bool importWithExtraResults(PartScope *scope, PartNode *node,
                                   const PartSchema *twin,
                                   const PartSlots *targets) {
  PartImporter *importer = scope->importer;
  bool isCustom = twin == node->schema;
  size_t own = twin->results - (isCustom ? 0 : targets->count);
  MlirType *types = PART_NEW(importer->arena, MlirType, own + targets->count);
  PartSlot **slots = PART_NEW(importer->arena, PartSlot *, own);
  for (size_t i = 0; i < own; ++i) {
    const PartJson *output = outputAt(node, i);
    slots[i] = output ? partScopeDefine(scope, output) : NULL;
    if (output && !slots[i])
      return false;
    if (!output && isCustom)
      return refuse(scope, node, "lacks a result");
    // What batch_norm leaves out is the batch's own mean and deviation.
    types[i] = slots[i] ? slots[i]->type : targets->items[0]->type;
  }
  for (size_t i = 0; i < targets->count; ++i)
    types[own + i] = targets->items[i]->type;
  become(node, twin);
  node->count = partSchemaArgumentCount(twin);
  MlirOperation op = partBuildNodeOp(scope, node, own + targets->count, types);
  if (isCustom)
    partSetAttribute(op, PART_ATTR_FUNCTIONALIZED,
                     mlirUnitAttrGet(importer->torch.context));
  for (size_t i = 0; i < own; ++i)
    if (slots[i])
      slots[i]->value = partResult(op, (intptr_t)i);
  for (size_t i = 0; i < targets->count; ++i)
    if (!partSlotWrite(scope, targets->items[i],
                       partResult(op, (intptr_t)(own + i))))
      return false;
  if (isCustom)
    partBindShapes(scope, &(PartSlots){.items = slots, .count = own});
  return true;
}

bool partImportWrite(PartScope *scope, PartNode *node) {
  PartArena *arena = scope->importer->arena;
  if (!node->schema)
    return refuse(scope, node,
                  "seems to write to an argument, and the archive does not say "
                  "which");
  bool isNorm = !(node->schema->flags & PartSchemaMutates);
  MlirStringRef name = partSchemaBaseName(node->name);
  MlirStringRef rest = partRef(node->schema->arguments);
  PartSlots targets = {0};
  PartSchemaArgument argument;
  size_t written = 0;
  for (size_t i = 0; partSchemaNextArgument(&rest, &argument); ++i) {
    if (isNorm ? i != RunningMean && i != RunningVariance : !argument.isWritten)
      continue;
    written = i;
    PART_PUSH(arena, &targets, partNodeTensor(scope, node, i));
    if (!PART_LAST(&targets))
      break;
  }
  if (!targets.count || !PART_LAST(&targets))
    return refuse(scope, node, "writes to something other than one tensor");
  if (partIsOneOf(name, "requires_grad_ retain_grad record_stream"))
    return returnTarget(scope, node, targets.items[0]);
  if (node->schema->flags & PartSchemaReshapesInPlace)
    return importReshape(scope, node, targets.items[0]);
  if (node->schema->functionalTwin[0])
    return importWithTwin(scope, node, written, targets.items[0]);
  if (partStartsWith(partRef(node->name), "llama."))
    return importWithExtraResults(scope, node, node->schema, &targets);
  if (isNorm && partEndsWith(name, "batch_norm"))
    name = partRef("_native_batch_norm_legit");
  const PartSchema *twin = partSchemaFind(partRef(
      partFormat(arena, "aten.%.*s_functional.default", PART_SLICE(name))));
  if (!twin || !partEndsWith(partRef(node->name), ".default") ||
      twin->results < targets.count ||
      partSchemaArgumentCount(twin) > node->count)
    return refuse(scope, node, "has no form that does not write in place");
  return importWithExtraResults(scope, node, twin, &targets);
}

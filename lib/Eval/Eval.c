// Runs blocks, and finds the way to run each op.
#include "Eval/Eval.h"

#include "Eval/Structure.h"
#include "Rewrite/Decompose.h"
#include "Rewrite/Infer.h"
#include "Rewrite/Loops.h"
#include "Torch/Dialect/Builder.h"

// Regions and decompositions nest at most this deep.
enum { MostDepth = 300 };

static const void *const Families[] = {
    partEvalPointwiseRows, partEvalMovementRows,     partEvalIndexingRows,
    partEvalReductionRows, partEvalOrderRows,        partEvalProductRows,
    partEvalWindowRows,    partEvalQuantizationRows, NULL};
static const void *const Structure[] = {partEvalStructureRows, NULL};

void partEvalListOps(void (*visit)(const char *ops)) {
  partListRows(Families, sizeof(PartEvalRow), visit);
}

// A name such as `add.*` also covers out variants, and arithmetic on sizes.
static const PartEvalRow *kernelOf(PartTorch *torch, MlirOperation op) {
  const PartSchema *schema = partOpInfo(torch, op)->schema;
  if (schema && ((schema->flags & PartSchemaMutates) ||
                 (partResult(op, 0).ptr &&
                  !partIsTensor(partTypeOf(torch, partResult(op, 0))) &&
                  !partIsTensor(partTypeOf(torch, partOperand(op, 0))))))
    return NULL;
  return partFindRow(torch, op, Families, sizeof(PartEvalRow));
}

bool partEvalMayRun(PartTorch *torch, MlirOperation op) {
  return kernelOf(torch, op) || partHasDecomposition(torch, op);
}

void partEvalBegin(PartEvalCall *c, PartEval *eval, MlirOperation op) {
  *c = (PartEvalCall){.call = {eval->torch, op, {.arena = &c->scratch}}, eval};
}

bool partEvalEnd(PartEvalCall *c) {
  PartEval *eval = c->eval;
  bool hasFailed = PART_FAILED(c);
  if (hasFailed && !eval->location.ptr) {
    eval->location = mlirOperationGetLocation(c->op);
    eval->failure =
        partFormat(&eval->arena, "cannot run %s: %s",
                   partOpInfo(c->torch, c->op)->name, c->refusal.message);
  }
  while (c->held.count)
    partObjectDrop(eval, PART_POP(&c->held));
  partArenaRelease(&c->scratch);
  return !hasFailed;
}

// NOLINTBEGIN(misc-no-recursion): bounded by MostDepth, and by the types of
// lists.

// Whether the IR says all that a kernel needs to know of `value`.
static bool isSettled(PartTorch *torch, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  if (partIsTensor(partTypeOf(torch, value)) || !op.ptr)
    return partIsTensor(partTypeOf(torch, value)) &&
           !partIsDynamic(torch, value);
  bool holds = partOpInfo(torch, op)->role == PartRoleConstant ||
               partOpIs(op, "torch.prim.ListConstruct");
  for (intptr_t i = 0; holds && partOperand(op, i).ptr; ++i)
    holds = isSettled(torch, partOperand(op, i));
  return holds;
}

// Builds a settled value that stands for `object`. A tensor becomes an
// argument.
static MlirValue settle(PartEvalCall *c, PartBuilder *builder,
                        PartObject *object, PartObjects *arguments) {
  const PartConstant *data = &object->data;
  if (object->source.ptr) {
    MlirOperation copy = mlirOperationClone(object->source);
    partBuilderInsert(builder, copy);
    return partResult(copy, 0);
  }
  if (object->kind == PartTypeTensor) {
    PART_PUSH(&c->scratch, arguments, object);
    return mlirBlockAddArgument(
        builder->block,
        partTensorType(c->torch, data->rank, data->sizes, data->dtype),
        builder->location);
  }
  if (data->dtype)
    return object->kind == PartTypeFloat
               ? partBuildFloat(builder,
                                partLoadNumber(data->dtype, data->bytes))
           : object->kind == PartTypeInt
               ? partBuildInt(builder,
                              partLoadInteger(data->dtype, data->bytes))
               : partBuildBool(builder, *data->bytes);
  PART_EVAL_NEEDS(c, object->kind == PartTypeContainer,
                  "a mutable tensor may only be read or overwritten whole");
  MlirValue *items = PART_NEW(&c->scratch, MlirValue, object->count);
  for (size_t i = 0; i < object->count; ++i)
    items[i] = settle(c, builder, object->items[i], arguments);
  return partBuildList(builder, "any", object->count, items);
}

// Runs a settled copy of the op in a block of its own. Unless it has a kernel,
// the copy is first folded, decomposed or made a loop.
static void runCopy(PartEvalCall *c, bool hasKernel) {
  PartBuilder builder = {c->torch, mlirBlockCreate(0, NULL, NULL),
                         .location = mlirOperationGetLocation(c->op)};
  PartObjects arguments = {0}, results = {0};
  PartValues used = {0};
  MlirOperation copy = mlirOperationClone(c->op);
  for (intptr_t i = 0; partOperand(c->op, i).ptr; ++i)
    mlirOperationSetOperand(copy, i,
                            settle(c, &builder,
                                   partEvalObject(c, partOperand(c->op, i)),
                                   &arguments));
  partBuilderInsert(&builder, copy);
  for (intptr_t i = 0; partResult(copy, i).ptr; ++i)
    if (!i || partEvalIsUsed(c, i))
      PART_PUSH(&c->scratch, &used, partResult(copy, i));
  partBuildRaw(&builder, "torch.operator_terminator", used.count, used.items, 0,
               NULL, 0);
  bool isKnown = partEvalMayRun(c->torch, copy) ||
                 !partIsTensor(partTypeOf(c->torch, partResult(copy, 0)));
  if (!PART_FAILED(c) &&
      PART_EVAL_NEEDS(c,
                      hasKernel || partReplaceByLoop(c->torch, copy) ||
                          partInferResults(c->torch, copy) == PartRewritten ||
                          partRewriteOp(c->torch, copy, NULL),
                      isKnown ? "it is not computed for these operands"
                              : "there is no kernel for it") &&
      partEvalBlock(c, builder.block, arguments, &results))
    for (size_t i = 0, next = 0; next < results.count; ++i)
      if (!i || partEvalIsUsed(c, (intptr_t)i))
        partEvalBind(c, partResult(c->op, (intptr_t)i), results.items[next++]);
  mlirBlockDestroy(builder.block);
}

bool partEvalOp(PartEval *eval, MlirOperation op) {
  PartEvalCall c;
  partEvalBegin(&c, eval, op);
  const PartSchema *schema = partOpInfo(c.torch, op)->schema;
  const PartEvalRow *row = partFindRow(c.torch, op, Structure, sizeof(*row));
  bool isReady = true;
  if (!row) {
    row = kernelOf(c.torch, op);
    for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
      isReady = isReady && isSettled(c.torch, partOperand(op, i));
    PART_EVAL_NEEDS(&c,
                    !schema || (intptr_t)partSchemaArgumentCount(schema) ==
                                   mlirOperationGetNumOperands(op),
                    "its operands do not match its schema");
    PART_EVAL_NEEDS(&c,
                    !schema || !(schema->flags & PartSchemaRandom) ||
                        partHasDecomposition(c.torch, op),
                    "it gives random numbers");
    PART_EVAL_NEEDS(&c, !row || !eval->admits || eval->admits(c.torch, op),
                    "it is declined");
  }
  // An address may have served a value of an earlier copy.
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    partPointerMapAt(&eval->arena, &eval->objects, partResult(op, i).ptr)
        ->pointer = NULL;
  c.detail = row ? row->detail : 0;
  if (!PART_FAILED(&c) && row && isReady)
    row->run(&c);
  else if (!PART_FAILED(&c))
    runCopy(&c, row);
  return partEvalEnd(&c);
}

// Drops what `op` held of the values that are defined in `block`.
static void dropOperands(PartEval *eval, MlirBlock block, MlirOperation op) {
  for (MlirOperation user = op; user.ptr; user = partNextOp(op, user))
    for (intptr_t i = 0; partOperand(user, i).ptr; ++i) {
      MlirValue value = partOperand(user, i);
      if (partDefiningBlock(value).ptr == block.ptr &&
          !partEvalIsConstant(eval->torch, partDefiningOp(value)))
        partObjectDrop(eval,
                       partPointerMapGet(&eval->objects, value.ptr).pointer);
    }
}

bool partEvalBlock(PartEvalCall *c, MlirBlock block, PartObjects arguments,
                   PartObjects *results) {
  PartEval *eval = c->eval;
  PART_EVAL_NEEDS(c, ++eval->depth <= MostDepth, "it nests more than %d deep",
                  MostDepth);
  PART_EVAL_FITS(c, (size_t)mlirBlockGetNumArguments(block) == arguments.count);
  for (size_t i = 0; i < arguments.count && !PART_FAILED(c); ++i)
    partEvalBind(c, mlirBlockGetArgument(block, (intptr_t)i),
                 arguments.items[i]);
  for (MlirOperation op = mlirBlockGetFirstOperation(block);
       op.ptr && !PART_FAILED(c);) {
    MlirOperation last = op;
    if (!mlirOperationGetNextInBlock(op).ptr) {
      for (intptr_t i = 0; partOperand(op, i).ptr; ++i)
        PART_PUSH(&c->scratch, results, partEvalObject(c, partOperand(op, i)));
    } else if (eval->runForeign && partEvalIsForeign(op)) {
      last = eval->runForeign(eval, op);
    } else if (!partEvalIsConstant(c->torch, op) && !partEvalOp(eval, op)) {
      last.ptr = NULL;
    }
    if (!last.ptr && !eval->location.ptr)
      eval->location = mlirOperationGetLocation(op);
    if (!PART_EVAL_NEEDS(c, last.ptr, "an op in it failed"))
      break;
    for (last = mlirOperationGetNextInBlock(last); op.ptr != last.ptr;
         op = mlirOperationGetNextInBlock(op))
      dropOperands(eval, block, op);
  }
  --eval->depth;
  return !PART_FAILED(c);
}
// NOLINTEND(misc-no-recursion)

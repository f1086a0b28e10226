#include "Runner/Foreign.h"

#include "Bridge/Bridge.h"
#include "Rewrite/Infer.h"
#include "Runner/Kernels.h"
#include "Runner/Pipeline.h"
#include "Torch/Dialect/Builder.h"
#include "Tosa/Build/Constants.h"

// Below this many steps, optimizing takes longer than it saves.
static const double WorkWorthOptimizing = 3e8;

// The ops from `first` to `last`, and the values that lead in and out of them.
typedef struct Extent {
  MlirOperation first, last;
  PartValues inputs, outputs;
} Extent;

typedef struct Stretch {
  PartTorch torch; // whose arena holds the rest
  PART_VECTOR(const PartType *) results;
  PartSteps steps;
  PartChecks checks;
  PartJit *jit;
} Stretch;

typedef struct Foreign {
  int optLevel;
  PartStringMap
      compiled; // by a stretch's first op and the shapes that it takes
  PART_VECTOR(Stretch *) stretches;
} Foreign;

// A constant that stands before the stretch is copied into it.
static bool isCopied(PartTorch *torch, MlirValue value) {
  MlirOperation op = partDefiningOp(value);
  return op.ptr && partEvalIsForeign(op) &&
         partOpInfo(torch, op)->role == PartRoleConstant;
}

static Extent findExtent(PartEvalCall *c) {
  MlirBlock block = mlirOperationGetBlock(c->op);
  Extent e = {.first = c->op};
  PartPointerMap inside = {0};
  PartStringMap seen = {0};
  MlirOperation end = c->op;
  for (; mlirOperationGetNextInBlock(end).ptr && partEvalIsForeign(end);
       end = mlirOperationGetNextInBlock(end))
    for (MlirOperation op = e.last = end; op.ptr; op = partNextOp(end, op)) {
      for (intptr_t i = 0; partOperand(op, i).ptr; ++i) {
        MlirValue value = partOperand(op, i);
        MlirOperation owner =
            partDefiningOp(value).ptr
                ? partDefiningOp(value)
                : mlirBlockGetParentOperation(partDefiningBlock(value));
        if (!partPointerMapGet(&inside, partAncestorIn(block, owner).ptr)
                 .index &&
            !isCopied(c->torch, value) &&
            !partStringMapAt(&c->scratch, &seen, PART_KEY(value))->index++)
          PART_PUSH(&c->scratch, &e.inputs, value);
      }
      partPointerMapAt(&c->scratch, &inside, end.ptr)->index = true;
    }
  for (MlirOperation op = c->op; op.ptr != end.ptr;
       op = mlirOperationGetNextInBlock(op))
    for (intptr_t i = 0; partResult(op, i).ptr; ++i) {
      bool leaves = false;
      PART_FOR_USES (use, partResult(op, i)) {
        MlirOperation user = mlirOpOperandGetOwner(use);
        leaves |=
            !partPointerMapGet(&inside, partAncestorIn(block, user).ptr)
                 .index &&
            !(isCopied(c->torch, partResult(op, i)) &&
              partEvalIsForeign(user) && mlirOperationGetNextInBlock(user).ptr);
      }
      if (leaves)
        PART_PUSH(&c->scratch, &e.outputs, partResult(op, i));
    }
  return e;
}

// Shapes

// The operands are constant shapes, or a tensor that is static by now.
static PartInts valueOfShapeOp(PartTorch *torch, MlirOperation op) {
  if (partOpIs(op, "tosa.dim"))
    return PART_INTS(
        partTypeOf(torch, partOperand(op, 0))
            ->sizes[mlirIntegerAttrGetValueInt(partGetAttribute(op, "axis"))]);
  PartInts sizes = partTosaReadShape(partOperand(op, 0));
  for (intptr_t i = 1; partOperand(op, i).ptr; ++i) {
    PartInts next = partTosaReadShape(partOperand(op, i));
    if (partOpIs(op, "tosa.concat_shape")) {
      sizes = partSplice(sizes, sizes.count, sizes.count, next);
      continue;
    }
    for (int j = 0; j < sizes.count; ++j)
      if (partOpIs(op, "tosa.sub_shape"))
        sizes.items[j] -= next.items[j];
      else if (next.items[j] < sizes.items[j])
        sizes.items[j] = next.items[j];
  }
  return sizes;
}

// Upstream infers no shape through these ops.
static PartOutcome foldShape(PartTorch *torch, MlirOperation op) {
  PartInts sizes = valueOfShapeOp(torch, op);
  int64_t count = sizes.count;
  MlirType type = mlirValueGetType(partResult(op, 0));
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirOperation shape =
      partBuildRaw(&builder, "tosa.const_shape", 0, NULL, 1, &type, 0);
  partSetAttribute(
      shape, "values",
      mlirDenseElementsAttrRawBufferGet(
          mlirRankedTensorTypeGet(1, &count, mlirIndexTypeGet(torch->context),
                                  mlirAttributeGetNull()),
          (size_t)count * sizeof *sizes.items, sizes.items));
  return partReplaceOp(op, partResult(shape, 0));
}

static PartOutcome makeStatic(MlirOperation op, void *torch) {
  if (partIsOneOf(partOpName(op),
                  "tosa.dim tosa.concat_shape tosa.min_shape tosa.sub_shape"))
    return foldShape(torch, op);
  if (partOpIs(op, "tensor.cast") && !partIsDynamic(torch, partOperand(op, 0)))
    return partReplaceOp(op, partOperand(op, 0));
  if (!partHasDynamicResult(torch, op))
    return PartKept;
  MlirOperation module = op;
  while (mlirOperationGetParentOperation(module).ptr)
    module = mlirOperationGetParentOperation(module);
  // One run settles every tosa op up to the next op of another dialect.
  if (!partRunPasses(module, "func.func(tosa-infer-shapes)"))
    return PartFailed;
  return !partHasDynamicResult(torch, op) ||
                 partError(mlirOperationGetLocation(op),
                           "cannot work out the shape that '%s' gives for "
                           "these inputs",
                           partOpInfo(torch, op)->name)
             ? PartKept
             : PartFailed;
}

// Compiling

// Appends a copy of `op` that reads the `copies` of values. A constant that has
// none yet gets one.
static void copyOp(PartBuilder *builder, PartPointerMap *copies,
                   MlirOperation op) {
  PartArena *arena = &builder->torch->arena;
  MlirOperation copy = mlirOperationClone(op);
  partBuilderInsert(builder, copy);
  for (MlirOperation user = copy; user.ptr; user = partNextOp(copy, user))
    for (intptr_t i = 0; partOperand(user, i).ptr; ++i) {
      MlirValue value = partOperand(user, i),
                own = {partPointerMapGet(copies, value.ptr).constant};
      if (!own.ptr && isCopied(builder->torch, value) &&
          !partAncestorIn(builder->block, partDefiningOp(value)).ptr) {
        MlirOperation constant = mlirOperationClone(partDefiningOp(value));
        mlirBlockInsertOwnedOperation(builder->block, 0, constant);
        own = partResult(constant, 0);
      }
      mlirOperationSetOperand(user, i, own.ptr ? own : value);
    }
  for (intptr_t i = 0; partResult(op, i).ptr; ++i)
    partPointerMapAt(arena, copies, partResult(op, i).ptr)->constant =
        partResult(copy, i).ptr;
}

// An empty tensor cannot be passed as a pointer, so none is an argument.
static MlirOperation buildFunction(PartTorch *torch, const Extent *e,
                                   const PartView *inputs) {
  PartBuilder builder = {torch, mlirBlockCreate(0, NULL, NULL),
                         .location = mlirOperationGetLocation(e->first)};
  MlirOperation function = partFunctionCreate(
      builder.location, partRef("part_entry"), false, builder.block);
  PartPointerMap copies = {0};
  for (size_t i = 0; i < e->inputs.count; ++i) {
    MlirType type = mlirRankedTensorTypeGet(
        inputs[i].shape.count, inputs[i].shape.items,
        mlirShapedTypeGetElementType(mlirValueGetType(e->inputs.items[i])),
        mlirAttributeGetNull());
    MlirValue value =
        partViewCount(&inputs[i])
            ? mlirBlockAddArgument(builder.block, type, builder.location)
            : partResult(
                  partBuildRaw(&builder, "tensor.empty", 0, NULL, 1, &type, 0),
                  0);
    partPointerMapAt(&torch->arena, &copies, e->inputs.items[i].ptr)->constant =
        value.ptr;
  }
  for (MlirOperation op = e->first;
       op.ptr != mlirOperationGetNextInBlock(e->last).ptr;
       op = mlirOperationGetNextInBlock(op))
    copyOp(&builder, &copies, op);
  PartValues results = {0};
  for (size_t i = 0; i < e->outputs.count; ++i)
    PART_PUSH(
        &torch->arena, &results,
        (MlirValue){
            partPointerMapGet(&copies, e->outputs.items[i].ptr).constant});
  partBuilderInsert(&builder, partReturnCreate(builder.location, &results));
  partFunctionUpdateType(&torch->arena, function);
  return function;
}

// Records the types of the results, and leaves out the empty ones.
static void settleResults(Stretch *s, MlirOperation function) {
  MlirOperation end = mlirBlockGetTerminator(partFirstBlock(function));
  PartValues kept = {0};
  for (intptr_t i = 0; partOperand(end, i).ptr; ++i) {
    PART_PUSH(&s->torch.arena, &s->results,
              partTypeOf(&s->torch, partOperand(end, i)));
    if (PART_LAST(&s->results)->elements)
      PART_PUSH(&s->torch.arena, &kept, partOperand(end, i));
  }
  mlirOperationSetOperands(end, (intptr_t)kept.count, kept.items);
  partFunctionUpdateType(&s->torch.arena, function);
}

// On failure it emits an error, and leaves `jit` null.
static void compile(Stretch *s, const Extent *e, const PartView *inputs,
                    int optLevel) {
  PartTorch *torch = &s->torch;
  for (MlirStringRef dialects =
           partRef("arith bufferization cf linalg math scf tensor torch tosa");
       dialects.length;)
    mlirContextGetOrLoadDialect(torch->context, partSplit(&dialects, ' '));
  MlirModule owner = mlirModuleCreateEmpty(mlirOperationGetLocation(e->first));
  MlirOperation module = mlirModuleGetOperation(owner),
                function = buildFunction(torch, e, inputs);
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(owner), function);
  bool succeeded =
      partWalkBlock(torch, partFirstBlock(function), makeStatic, torch);
  settleResults(s, function);
  if (succeeded && mlirOperationVerify(module)) {
    double work = partOutlineKernels(torch, module);
    if (optLevel == PartOptLevelBySize)
      optLevel = work < WorkWorthOptimizing ? 0 : 2;
    s->steps = partPlanSteps(torch, function);
    if (partLowerToLlvm(torch, module, &s->checks))
      s->jit = partJitCreate(module, (unsigned)optLevel, &s->steps);
  }
  mlirModuleDestroy(owner);
}

// Running

static bool callStretch(PartEvalCall *c, const Stretch *s, const Extent *e,
                        const PartView *inputs) {
  PART_VECTOR(void *) arrays = {0};
  for (size_t i = 0; i < e->inputs.count; ++i)
    if (partViewCount(&inputs[i]))
      PART_PUSH(&c->scratch, &arrays, inputs[i].bytes);
  PartView *outputs = PART_NEW(&c->scratch, PartView, e->outputs.count);
  for (size_t i = 0; i < e->outputs.count; ++i) {
    outputs[i] = partEvalNew(c, s->results.items[i]->dtype,
                             partShapeOf(s->results.items[i]));
    if (partViewCount(&outputs[i]))
      PART_PUSH(&c->scratch, &arrays, outputs[i].bytes);
  }
  if (PART_FAILED(c) ||
      !partJitRun(s->jit, &s->checks, &s->steps, arrays.items))
    return false;
  for (size_t i = 0; i < e->outputs.count; ++i) {
    // LLVM defines only the lowest bit of a stored bool.
    for (int64_t j = outputs[i].dtype == PartBool ? partViewCount(&outputs[i])
                                                  : 0;
         j; --j)
      outputs[i].bytes[j - 1] &= 1;
    partEvalBind(c, e->outputs.items[i],
                 partEvalWrap(c, PartTypeTensor, outputs[i]));
  }
  return true;
}

static void needTensors(PartEvalCall *c, const PartValues *values) {
  for (size_t i = 0; i < values->count; ++i) {
    MlirType type = mlirValueGetType(values->items[i]);
    PART_EVAL_NEEDS(c,
                    mlirTypeIsATensor(type) &&
                        partArrayHolds(partTypeInfo(c->torch, type)->dtype),
                    "a value of type %s cannot pass between it and the host",
                    partTypeText(&c->scratch, type));
  }
}

static void release(Stretch *s) {
  partJitDestroy(s->jit);
  s->jit = NULL;
  partTorchDestroy(&s->torch);
}

static MlirOperation runStretch(PartEval *eval, MlirOperation first) {
  Foreign *foreign = eval->userData;
  PartEvalCall c;
  partEvalBegin(&c, eval, first);
  Extent e = findExtent(&c);
  needTensors(&c, &e.inputs);
  needTensors(&c, &e.outputs);
  PartView *inputs = PART_NEW(&c.scratch, PartView, e.inputs.count);
  PartText key = {.arena = &c.scratch};
  partTextAppend(&key, PART_KEY(first));
  for (size_t i = 0; i < e.inputs.count; ++i) {
    PartView x = partEvalView(&c, partEvalObject(&c, e.inputs.items[i]));
    inputs[i] = partEvalPacked(&c, x, x.dtype);
    partTextAppend(&key, partRef(partShapeText(&c.scratch, x.dtype,
                                               x.shape.count, x.shape.items)));
  }
  Stretch *s = partMapObject(
      &eval->arena,
      partStringMapAt(&eval->arena, &foreign->compiled, partTextRef(&key)),
      sizeof(Stretch));
  if (!s->jit && !PART_FAILED(&c)) {
    *s = (Stretch){.torch = partTorchCreate(first)};
    PART_PUSH(&eval->arena, &foreign->stretches, s);
    compile(s, &e, inputs, foreign->optLevel);
  }
  bool succeeded = s->jit && callStretch(&c, s, &e, inputs);
  // Only a stretch in a region may run again.
  if (eval->depth == 1)
    release(s);
  return partEvalEnd(&c) && succeeded ? e.last : (MlirOperation){0};
}

static void attach(PartEval *eval, int optLevel) {
  Foreign *foreign = eval->userData = PART_NEW(&eval->arena, Foreign, 1);
  foreign->optLevel = optLevel;
  eval->runForeign = runStretch;
}

static void detach(PartEval *eval) {
  for (Foreign *foreign = eval->userData; foreign->stretches.count;)
    release(PART_POP(&foreign->stretches));
}

const PartForeignRunner partJitRunner = {attach, detach};

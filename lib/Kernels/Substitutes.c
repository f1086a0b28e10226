#include "Kernels/Substitutes.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Kernels/Foreign/Foreign.h"
#include "Kernels/Libraries/Kernels.h"
#include "Kernels/Substitutes/Families.h"
#include "Rewrite/Decompose.h"
#include "Rewrite/Loops.h"
#include "Rewrite/Reals.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Semantics/Erase.h"

static const void *const Families[] = {
    partArithmeticSubstitutes, partMovementSubstitutes,
    partNormSubstitutes,       partOrderSubstitutes,
    partProductSubstitutes,    partQuantizedSubstitutes,
    partScatterSubstitutes,    partSumSubstitutes,
    partWindowSubstitutes,     NULL,
};

void partListSubstitutes(void (*visit)(const char *ops)) {
  partListRows(Families, sizeof(PartRule), visit);
}

// Gives a row with no rule if there is none.
static const PartRule *substituteFor(PartTorch *torch, MlirOperation op) {
  static const PartRule None = {0}, Read = {.apply = partConvertThenRead};
  PartTypeKind kind = partTypeOf(torch, partResult(op, 0))->kind;
  const PartRule *rule = partNumberSubstitutes;
  if (kind >= PartTypeInt && kind <= PartTypeNumber) {
    if (!partIsTensor(partTypeOf(torch, partOperand(op, 0)))) {
      while (rule->ops &&
             !partIsOneOf(partSchemaBaseName(partOpInfo(torch, op)->key),
                          rule->ops))
        ++rule;
      return rule;
    }
    if (partKernelOf(torch, op) &&
        !(partKernelOf(torch, op)->flags & PartKernelReadsSizes))
      return &Read;
  }
  rule = partFindRow(torch, op, Families, sizeof(*rule));
  return rule ? rule : &None;
}

// Many a kernel refuses what has no elements.
static bool givesNothing(PartTorch *torch, MlirOperation op) {
  intptr_t count = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < count; ++i) {
    const PartType *type = partTypeOf(torch, partResult(op, i));
    if ((!partIsTensor(type) || type->elements) &&
        (!i || mlirValueGetFirstUse(partResult(op, i)).ptr))
      return false;
  }
  return count && partOpEffect(torch, op) != PartEffectAny &&
         !partOpIsOneOf(torch, op, "aten.empty.memory_format");
}

static MlirValue nothing(PartRewrite *r) {
  for (intptr_t i = 0; partResult(r->op, i).ptr; ++i) {
    const PartType *type = partTypeOf(r->torch, partResult(r->op, i));
    PartInts shape = partShapeOf(type);
    if (partIsTensor(type) && !type->elements)
      partRewriteGive(r, i,
                      PART_ATEN(r, "aten.empty.memory_format", type->type,
                                partAtenInts(r, &shape),
                                partAtenScalarType(r, type->dtype)));
  }
  return r->replacements[0];
}

static bool rewrite(PartTorch *torch, MlirOperation op,
                    MlirValue (*apply)(PartRewrite *r)) {
  return partRewriteOp(torch, op, &(PartRule){.apply = apply});
}

// A jump tests only a tensor of bools.
static void assertOnBools(PartTorch *torch, MlirOperation op) {
  PartBuilder builder = partBuilderBefore(torch, op);
  MlirValue holds = partOperand(op, 0);
  if (partTypeOf(torch, holds)->rank >= 0)
    mlirOperationSetOperand(op, 0, partBuildCast(&builder, holds, PartBool));
}

static bool takeOneStep(PartTorch *torch, MlirOperation op) {
  const PartOpInfo *info = partOpInfo(torch, op);
  if (partOpIsOneOf(torch, op,
                    "aten._assert_async.default aten._assert_async.msg"))
    assertOnBools(torch, op);
  if (partIsQuantizedTable(torch, op))
    return false;
  if (partIsQuantizedTable(torch, partDefiningOp(partOperand(op, 0))))
    return rewrite(torch, op, partEmbedQuantized);
  if ((givesNothing(torch, op) && rewrite(torch, op, nothing)) ||
      partRewriteOp(torch, op, substituteFor(torch, op)))
    return true;
  const PartKernel *kernel = partKernelOf(torch, op);
  if (kernel && (kernel->flags & PartKernelPromotes) &&
      rewrite(torch, op, partPromoteOperands))
    return true;
  if (!kernel || partKernelProblem(torch, op))
    return (kernel && rewrite(torch, op, partRecast)) ||
           partRewriteOp(torch, op, NULL);
  return strstr(info->schema->arguments, " number") &&
         !(kernel->flags & PartKernelGivesNumber) &&
         rewrite(torch, op, partFitNumbers);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the regions nest.
static PartOutcome substitute(MlirOperation op, void *torch) {
  if (!partOpInfo(torch, op)->isTorch &&
      (partReplaceTosaOp(torch, op) || partReplaceTosaRegions(torch, op)))
    return PartRewritten;
  PART_FOR_BLOCKS (block, op)
    partWalkBlock(torch, block, substitute, torch);
  bool changes = partOpInfo(torch, op)->schema ? takeOneStep(torch, op)
                                               : partReplaceByLoop(torch, op);
  return changes ? PartRewritten : PartKept;
}

bool partNeedTorchDialect(MlirOperation module) {
  MlirContext context = mlirOperationGetContext(module);
  return (mlirContextGetOrLoadDialect(context, partRef("torch")).ptr &&
          mlirContextGetOrLoadDialect(context, partRef("torch_c")).ptr) ||
         partError(mlirOperationGetLocation(module),
                   "the host's ops need the torch dialect; give mlir-opt "
                   "--load-dialect-plugin too, or call partRegisterDialects");
}

// Kernels move complex tensors that are held whole.
static bool hasKernelForComplex(MlirOperation op, void *torch) {
  MlirOperation list = partListOp(partOperand(op, 0));
  for (intptr_t i = 0; i < (list.ptr ? mlirOperationGetNumOperands(list) : 1);
       ++i) {
    MlirValue item = partOperand(list.ptr ? list : op, i);
    if ((list.ptr && partIsFloatTensor(torch, item)) ||
        partOpIsOneOf(torch, partDefiningOp(item),
                      "aten.complex.default aten.view_as_complex.default"))
      return false;
  }
  return !partKernelProblem(torch, op) &&
         (partKernelOf(torch, op)->dtypes & PART_DTYPE(PartComplex64));
}

void partLowerToKernels(PartTorch *torch, MlirOperation module,
                        const PartOps *functions) {
  PartAdvisor host = {torch, torch, .takes = hasKernelForComplex};
  PartStringMap helpers = {0};
  PART_FOR_OPS (op, partFirstBlock(module))
    if (partOpIs(op, "func.func") && !partIsPartition(op))
      partStringMapAt(&torch->arena, &helpers, partSymbolName(op))->pointer =
          op.ptr;
  for (size_t i = 0; i < functions->count; ++i) {
    partInlineCalls(functions->items[i], &helpers);
    partPassTosaVariables(torch, functions->items[i]);
    if (partRewriteInReals(&host, functions->items[i]))
      partEraseDeadOps(torch, functions->items[i], NULL, NULL);
    substitute(functions->items[i], torch);
  }
}

PartOps partHostFunctions(PartArena *arena, MlirOperation module) {
  PartOps entries = {0};
  PART_FOR_OPS (op, partFirstBlock(module))
    if (partIsPublicFunction(op) && !partIsPartition(op))
      PART_PUSH(arena, &entries, op);
  return entries;
}

static bool run(MlirOperation module, const PartOptions *options) {
  (void)options;
  if (!partNeedTorchDialect(module))
    return false;
  PartTorch torch = partTorchCreate(module);
  PartOps entries = partHostFunctions(&torch.arena, module);
  partLowerToKernels(&torch, module, &entries);
  for (size_t i = 0; i < entries.count; ++i)
    PART_FOR_NESTED_OPS (op, entries.items[i])
      if (partOpRole(&torch, op) == PartRoleNode &&
          !partKernelProblem(&torch, op))
        partSetAttribute(
            op, PART_ATTR_KERNEL,
            mlirStringAttrGet(torch.context,
                              partRef(partKernelOf(&torch, op)->name)));
  partTorchDestroy(&torch);
  return true;
}

const PartPassSpec partLowerToKernelsPass = {
    "lower-to-kernels",
    "Rewrite the host's ops into those that ExecuTorch has kernels for",
    (const PartOptionSpec[]){{0}}, .run = run};

// A copy of the op is built before it, between dq and q ops of typical scales.
#include "Quantize/Model/Probe.h"

#include "Rewrite/Decompose.h"
#include "Torch/Semantics/Quantized.h"

typedef struct Probe {
  PartQuantizer *q;
  PartBuilder builder;
  PartScheme precision;
  MlirValue weight, bias; // of a layer
} Probe;

static double typicalScale(PartScheme precision) {
  return precision == PartSchemeInt16 ? 0x1p-12 : 0x1p-5;
}

static MlirValue bracket(MlirValue value, void *userData) {
  Probe *p = userData;
  PartTorch *torch = p->q->torch;
  if (!p->precision || !partIsF32(torch, value) || value.ptr == p->bias.ptr)
    return value;
  if (!partIsTensorConstant(torch, partDefiningOp(value)))
    return partBuildRounding(&p->builder, value, p->precision,
                             typicalScale(p->precision), 0);
  PartScheme precision =
      value.ptr == p->weight.ptr ? PartSchemeInt8 : p->precision;
  PartDtype dtype = precision == PartSchemeInt16 ? PartInt16 : PartInt8;
  PartInts shape = partShapeOf(partTypeOf(torch, value));
  MlirType element = partTypeFromText(torch, partDtypeInfo(dtype)->mlirName);
  MlirAttribute ones = mlirDenseElementsAttrSplatGet(
      partBuiltinTensorType(&shape, element), mlirIntegerAttrGet(element, 1));
  return partBuildDequantize(&p->builder,
                             partBuildSteps(&p->builder, value, dtype, ones),
                             typicalScale(precision), 0);
}

static void buildCopy(Probe *p, MlirOperation op) {
  PartTorch *torch = p->q->torch;
  PartQuantKind kind = partQuantRow(torch, op)->kind;
  if (kind == PartQuantLinear || kind == PartQuantConvolution) {
    p->weight = partArgument(torch, op, "weight");
    p->bias = partArgument(torch, op, "bias");
  }
  MlirOperation copy = partBuildMapped(&p->builder, op, bracket, p);
  PartValues results = partTensorResults(torch, op);
  MlirOperation maker = {0}, twin = {0};
  for (size_t i = 0; i < results.count; ++i) {
    MlirValue result = results.items[i];
    if (partDefiningOp(result).ptr != maker.ptr) {
      maker = partDefiningOp(result);
      twin = maker.ptr == op.ptr ? copy : mlirOperationClone(maker);
      if (maker.ptr != op.ptr) {
        mlirOperationSetOperand(twin, 0, partResult(copy, 0));
        partBuilderInsert(&p->builder, twin);
      }
    }
    if (!mlirValueGetFirstUse(result).ptr)
      continue;
    result = partResult(twin, mlirOpResultGetResultNumber(result));
    result = bracket(result, p);
    // An unused result would count as one that need not be computed.
    MlirType type = mlirValueGetType(result);
    partBuildRaw(&p->builder, "torch.derefine", 1, &result, 1, &type, 0);
  }
}

static bool takes(const Probe *p, MlirOperation op, PartPointerMap *taken,
                  PartArena *scratch) {
  const PartJob *job = p->q->job;
  const PartBackend *backend = &job->backend;
  PartRefusal unreported = {.arena = scratch};
  PartUnit unit;
  if (!p->precision)
    return backend->accepts(op, &unreported, backend->userData);
  if ((job->hasIntegerKernel && !job->hasIntegerKernel(p->q->torch, op)) ||
      partFindUnit(p->q->torch, op, &unit) ||
      !backend->acceptsUnit(op, (intptr_t)unit.members.count,
                            unit.members.items, &unreported, backend->userData))
    return false;
  for (size_t i = 0; i < unit.members.count; ++i)
    partPointerMapAt(scratch, taken, unit.members.items[i].ptr)->index = true;
  return true;
}

// Views are left out if anything else is there, as they join its bracket.
static MlirOperation firstRefused(const Probe *p, MlirOperation first,
                                  MlirOperation end) {
  PartTorch *torch = p->q->torch;
  PartArena scratch = {0};
  PartPointerMap taken = {0};
  MlirOperation refused = {0};
  for (int asksViews = 0; asksViews < 2 && !taken.count; ++asksViews)
    for (MlirOperation op = first; !refused.ptr && op.ptr != end.ptr;
         op = mlirOperationGetNextInBlock(op))
      if (partOpRole(torch, op) == PartRoleNode &&
          !partIsQuantizeOrDequantize(torch, op) &&
          partIsShapeOnly(torch, op) == asksViews &&
          !partPointerMapGet(&taken, op.ptr).index &&
          !takes(p, op, &taken, &scratch))
        refused = op;
  partArenaRelease(&scratch);
  return refused;
}

// NOLINTNEXTLINE(misc-no-recursion): once, for floats.
bool partBackendTakes(PartQuantizer *q, MlirOperation op,
                      PartScheme precision) {
  enum { MostSplits = 4 };
  PartTorch *torch = q->torch;
  if (precision && !partIsStatic(precision)) {
    PartQuantKind kind = partQuantRow(torch, op)->kind;
    // The host looks up a table of int8 as fast as one of floats.
    return kind == PartQuantTable
               ? !partBackendTakes(q, op, PartSchemeFloat)
               : kind == PartQuantLinear && q->job->scalesAtRunTime;
  }
  Probe p = {q, partBuilderBefore(torch, op), .precision = precision};
  MlirOperation first = partDefiningOp(partBuildNone(&p.builder));
  buildCopy(&p, op);
  MlirOperation refused = firstRefused(&p, first, op);
  for (int i = 0; i < MostSplits && refused.ptr &&
                  q->job->decomposition != PartDecomposeNone &&
                  partRewriteOp(torch, refused, NULL);
       ++i)
    refused = firstRefused(&p, first, op);
  PartArena scratch = {0};
  PartOps built = {0};
  for (; first.ptr != op.ptr; first = mlirOperationGetNextInBlock(first))
    PART_PUSH(&scratch, &built, first);
  while (built.count)
    mlirOperationDestroy(PART_POP(&built));
  partArenaRelease(&scratch);
  return !refused.ptr;
}

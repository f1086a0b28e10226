#include "Quantize/Quantize.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Quantize/Forms/Prepare.h"
#include "Quantize/Search.h"
#include "Quantize/Trials/Write.h"
#include "Rewrite/Walk.h"

#include <math.h>

// A method that takes nothing, such as a constant one, has no samples.
static bool takesInputs(MlirOperation function) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(partFirstBlock(function));
       ++i)
    if (!partArgumentAttribute(function, i, PART_ATTR_BUFFER).ptr)
      return true;
  return false;
}

static bool findMethods(PartQuantizer *q) {
  PartArena *arena = &q->torch->arena;
  PartStringMap helpers = {0};
  PART_FOR_OPS (op, partFirstBlock(q->module))
    if (partIsDefinition(op) && !partIsPartition(op))
      partStringMapAt(arena, &helpers, partSymbolName(op))->pointer = op.ptr;
  PART_FOR_OPS (function, partFirstBlock(q->module)) {
    MlirBlock body = partFirstBlock(function);
    if (!partIsPublicFunction(function) || partIsPartition(function) ||
        partNextBlock(body).ptr || !takesInputs(function))
      continue;
    partInlineCalls(function, &helpers);
    PART_FOR_NESTED_OPS (op, function)
      if (q->request->calibration && partEvalIsForeign(op) &&
          partOpRole(q->torch, op) != PartRoleTerminator)
        return partError(mlirOperationGetLocation(op),
                         partOpIs(op, "func.call")
                             ? "samples cannot run through this call; give "
                               "calibration to the first partition pass"
                             : "only a model in the torch dialect can be "
                               "quantized, and this op is of another");
    PartQuantMethod *method = PART_NEW(arena, PartQuantMethod, 1);
    *method = (PartQuantMethod){function, .firstOutput = q->outputCount};
    q->outputCount +=
        (size_t)mlirOperationGetNumOperands(mlirBlockGetTerminator(body));
    PART_PUSH(arena, &q->methods, method);
  }
  return true;
}

static bool hasScheme(const PartQuantizer *q) {
  const char *name = q->job->backend.name;
  MlirLocation location = mlirOperationGetLocation(q->module);
  if (!q->job->backend.acceptsUnit)
    return partError(location,
                     "%s takes no integer ops as it is set up, so nothing is "
                     "quantized for it",
                     name);
  return q->request->scheme < PartSchemeDynamic || q->job->scalesAtRunTime ||
         partError(location,
                   "%s cannot choose scales at run time, as quantize=dynamic "
                   "and int4 need; use int8, int16 or auto",
                   name);
}

static bool quantize(PartQuantizer *q) {
  MlirLocation location = mlirOperationGetLocation(q->module);
  PartScheme scheme = q->request->scheme;
  if (!hasScheme(q) || !findMethods(q) || !partPrepareForQuantizing(q))
    return false;
  partReadGraph(q);
  partSkipsWarnOfUnmatched(q->keptModules, location);
  if (!partAnyNodeTakes(q,
                        scheme < PartSchemeDynamic ? PartSchemeInt8 : scheme)) {
    partWarning(location,
                "nothing is quantized, as there is no float %s that %s would "
                "run on integers",
                scheme < PartSchemeDynamic ? "op" : "linear layer",
                q->job->backend.name);
    return true;
  }
  if (scheme == PartSchemeInt16 && !partAnyNodeTakes(q, scheme))
    return partError(location,
                     "%s takes none of these ops in int16; use quantize=auto",
                     q->job->backend.name);
  PartSearchResult result;
  if (!partSearch(q, &result) || !partSummarize(q, &result))
    return false;
  for (size_t i = 0; i < q->methods.count; ++i)
    partWriteQuantized(q, q->methods.items[i], q->methods.items[i]->function);
  return true;
}

bool partQuantize(PartTorch *torch, MlirOperation module, const PartJob *job) {
  PartQuantizer q = {torch,
                     module,
                     job,
                     job->quantizes,
                     partSkipsCreate(torch, job),
                     partSkipsOfModules(torch, "modules-to-keep-float",
                                        &job->quantizes->modulesToKeep),
                     .eval = {torch, .budget = INFINITY}};
  bool succeeded = quantize(&q);
  partEvalRelease(&q.eval);
  while (q.scratchFiles.count)
    partFileRelease(PART_POP(&q.scratchFiles));
  partShowProgress("partitioning");
  return succeeded;
}

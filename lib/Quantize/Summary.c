// Says how accurate the result is, and which layers cost the most.
#include "Quantize/Search.h"

#include "Attributes/Accuracy.h"
#include "Bridge/Bridge.h"
#include "Partition/Work.h"
#include "Torch/Dialect/Location.h"

#include <math.h>

enum { LayersNamed = 3 };

static const char *const Precisions[] = {"float", "int8", "int16", "dynamic",
                                         "int4"};
static const char *const Steps[PartStepCount] = {
    "clipping", "bias correction", "balancing", "smoothing", "gptq"};

static double rounded(double x, double steps) {
  return rint(x * steps) / steps;
}

static PartScheme nextPrecision(const PartQuantNode *node) {
  return node->precision == PartSchemeInt8 && node->takes[PartSchemeInt16]
             ? PartSchemeInt16
         : node->takes[PartSchemeFloat] ? PartSchemeFloat
                                        : node->precision;
}

// The errors of the sites that a node is charged with.
typedef struct Charge {
  double ofTensors, ofWeight;
} Charge;

static PartAccuracyRow describe(PartTorch *torch, const PartQuantNode *node,
                                Charge charge, double total) {
  PartArena *arena = &torch->arena;
  PartAccuracyRow row = {partCopy(arena, partNodeName(arena, node->op)),
                         Precisions[node->kind == PartQuantTable &&
                                            node->precision == PartSchemeDynamic
                                        ? PartSchemeInt8
                                        : node->precision],
                         partOpInfo(torch, node->op)->name,
                         partCopy(arena, partOriginOf(node->op).module),
                         .count = partMultiplyAccumulates(torch, node->op)};
  if (total > 0)
    row.share = rounded((charge.ofTensors + charge.ofWeight) / total, 1e4);
  PartScheme next = nextPrecision(node);
  if (next == node->precision)
    return row;
  row.raisedTo = Precisions[next];
  double saved = charge.ofTensors + (next ? 0 : charge.ofWeight);
  row.decibels = total > 0 ? rounded(partSqnr(total, total - saved), 100) : 0;
  double width = node->precision == PartSchemeInt16 ? 2 : 1;
  for (size_t i = 0; partIsStatic(node->precision) && i < node->outputs.count;
       ++i)
    row.bytes +=
        (next ? 1 : 4 - width) *
        fmax((double)partTypeOf(torch, node->outputs.items[i]->value)->elements,
             0);
  if (node->weight && !next)
    row.bytes += (node->precision == PartSchemeInt4 ? 3.5 : 3) *
                 (double)(node->weight->rows * node->weight->depth);
  return row;
}

static void addLayers(PartQuantizer *q, PartAccuracyRecord *record) {
  PartArena *arena = &q->torch->arena;
  PartPointerMap charges = {0};
  double total = 0;
  for (size_t i = 0; i < q->sites.count; ++i) {
    const PartSite *site = q->sites.items[i];
    if (!site->isUsed)
      continue;
    PartQuantNode *const *node = site->nodes.items;
    while (!(*node)->precision)
      ++node;
    Charge *charge = partMapObject(
        arena, partPointerMapAt(arena, &charges, *node), sizeof(Charge));
    *(site->isWeight ? &charge->ofWeight : &charge->ofTensors) += site->error;
    total += site->error;
    const PartQuantGroup *group =
        site->isWeight ? NULL : (const PartQuantGroup *)site;
    record->tensors += group && !group->isConstant;
    record->wideTensors +=
        group && !group->isConstant && group->precision == PartSchemeInt16;
  }
  for (size_t i = 0; i < q->nodes.count; ++i) {
    const PartQuantNode *node = q->nodes.items[i];
    const Charge *charge = partPointerMapGet(&charges, node).pointer;
    if (charge || node->weight)
      PART_PUSH(
          arena, &record->layers,
          describe(q->torch, node, charge ? *charge : (Charge){0}, total));
  }
}

static void addOutputs(PartQuantizer *q, const PartAccuracy *accuracy,
                       PartAccuracyRecord *record) {
  PartArena *arena = &q->torch->arena;
  for (size_t i = 0, next = 0; accuracy->signals && i < q->outputCount; ++i) {
    while (next < q->methods.count && q->methods.items[next]->firstOutput <= i)
      ++next;
    const PartQuantMethod *method = q->methods.items[next - 1];
    if (accuracy->signals[i] > 0 || accuracy->errors[i] > 0)
      PART_PUSH(
          arena, &record->outputs,
          (PartAccuracyRow){
              partCopy(arena, partSymbolName(method->function)),
              .decibels = rounded(
                  partSqnr(accuracy->signals[i], accuracy->errors[i]), 100),
              .count = (double)(i - method->firstOutput)});
  }
}

static const char *nameWorstLayers(PartArena *arena,
                                   const PartAccuracyRows *layers) {
  PartText text = {.arena = arena};
  bool *isNamed = PART_NEW(arena, bool, layers->count);
  for (int i = 0; i < LayersNamed; ++i) {
    const PartAccuracyRow *worst = NULL;
    for (size_t j = 0; j < layers->count; ++j)
      if (!isNamed[j] && layers->items[j].share > (worst ? worst->share : 0))
        worst = &layers->items[j];
    if (!worst)
      break;
    isNamed[worst - layers->items] = true;
    partTextPrintf(&text, "%s%s%s%s (%.0f%%)",
                   i ? ", " : "; the most error comes from ", worst->name,
                   *worst->module ? " in " : "", worst->module,
                   100 * worst->share);
  }
  return partPrintable(arena, partTextRef(&text), false);
}

static bool checkAccuracy(PartQuantizer *q, const PartAccuracyRecord *record) {
  const PartQuantizeRequest *request = q->request;
  PartArena *arena = &q->torch->arena;
  const PartAccuracyRow *worst = NULL;
  for (size_t i = 0; i < record->outputs.count; ++i)
    if (record->outputs.items[i].decibels <
        (worst ? worst->decibels : request->minSqnr))
      worst = &record->outputs.items[i];
  if (!worst)
    return true;
  const char *message = partFormat(
      arena,
      "once quantized, output %.0f of %s has an SQNR of %.1f dB, which is "
      "below %s%g%s; %s",
      worst->count, worst->name, worst->decibels,
      request->isSqnrGiven ? "min-sqnr=" : "the default min-sqnr of ",
      request->minSqnr, nameWorstLayers(arena, &record->layers),
      request->scheme == PartSchemeAuto
          ? "no mix of precisions gives more, so try more samples, or "
            "modules-to-keep-float"
          : "quantize=auto gives such layers more bits");
  MlirLocation location = mlirOperationGetLocation(q->module);
  if (request->isSqnrGiven)
    return partError(location, "%s", message);
  partWarning(location, "%s", message);
  return true;
}

bool partSummarize(PartQuantizer *q, const PartSearchResult *result) {
  PartArena *arena = &q->torch->arena;
  PartAccuracyRecord record = {q->job->backend.name, Precisions[q->scheme],
                               q->request->minSqnr, (double)q->sampleCount,
                               .setAside = (double)q->held.count};
  addOutputs(q, &result->accuracy, &record);
  for (int i = 0; i < PartStepCount; ++i)
    if (result->wasTried[i])
      PART_PUSH(arena, &record.steps,
                (PartAccuracyRow){Steps[i], q->takesStep[i] ? "kept" : "undone",
                                  .decibels = rounded(result->gains[i], 100)});
  addLayers(q, &record);
  partAccuracyWrite(arena, &record, q->module);
  return checkAccuracy(q, &record);
}

// The report as JSON. docs/report.md has the schema.
#include "Attributes/Compiled.h"
#include "Report/Views.h"
#include "Torch/Dialect/Location.h"

#include <inttypes.h>
#include <stdio.h>

enum {
  FormatVersion = 1,
  FlushAt = 1 << 16,
  RecycleEvery = 1024,
  PointsPerLine = 4
};

typedef struct Json {
  const PartReport *report;
  MlirStringCallback write;
  void *userData;
  PartText text;
  PartArena names; // short-lived strings
  size_t itemCount;
  bool needsComma;
} Json;

static void put(Json *json, const char *text) {
  partTextAppend(&json->text, partRef(text));
}

// Starts a value: a member if `key` is not null, and otherwise an item.
static void begin(Json *json, const char *key) {
  put(json, json->needsComma ? ", " : "");
  json->needsComma = true;
  if (!key)
    return;
  put(json, "\"");
  put(json, key);
  put(json, "\": ");
}

static void openWith(Json *json, const char *key, const char *bracket) {
  begin(json, key);
  put(json, bracket);
  json->needsComma = false;
}

static void closeWith(Json *json, const char *bracket) {
  put(json, bracket);
  json->needsComma = true;
}

static void newLine(Json *json, const char *indent) {
  put(json, json->needsComma ? ",\n" : "\n");
  put(json, indent);
  json->needsComma = false;
  if (json->text.length >= FlushAt) {
    json->write(partTextRef(&json->text), json->userData);
    json->text.length = 0;
  }
  if (++json->itemCount % RecycleEvery == 0)
    partArenaRelease(&json->names);
}

// The code point to escape at the start of `bytes`, or -1. `<` is among them,
// so that the text is safe inside an HTML script as it stands.
static int escapeFor(const unsigned char *bytes, size_t length) {
  if (!length)
    return 0xFFFD;
  if (length == 1)
    return bytes[0] < ' ' || strchr("\"\\<>&\x7F", bytes[0]) ? bytes[0] : -1;
  return bytes[0] == 0xC2 && bytes[1] < 0xA0 ? bytes[1] : -1;
}

static void putString(Json *json, MlirStringRef text) {
  put(json, "\"");
  size_t plain = 0;
  for (size_t at = 0; at < text.length;) {
    const unsigned char *bytes = (const unsigned char *)text.data + at;
    size_t length = bytes[0] < 0x80 ? 1
                                    : partCharacterLength(mlirStringRefCreate(
                                          text.data + at, text.length - at));
    int escape = escapeFor(bytes, length);
    if (escape >= 0) {
      partTextAppend(&json->text,
                     mlirStringRefCreate(text.data + plain, at - plain));
      partTextPrintf(&json->text, "\\u%04x", escape);
    }
    at += length ? length : 1;
    plain = escape >= 0 ? at : plain;
  }
  partTextAppend(&json->text,
                 mlirStringRefCreate(text.data + plain, text.length - plain));
  put(json, "\"");
}

// Null data is written as null.
static void string(Json *json, const char *key, MlirStringRef text) {
  begin(json, key);
  if (text.data)
    putString(json, text);
  else
    put(json, "null");
}

static void integer(Json *json, const char *key, int64_t value) {
  begin(json, key);
  partTextPrintf(&json->text, "%" PRId64, value);
}

static void count(Json *json, const char *key, double value) {
  integer(json, key, value < (double)INT64_MAX ? (int64_t)value : INT64_MAX);
}

static void real(Json *json, const char *key, double value) {
  begin(json, key);
  put(json, partDoubleText(&json->names, value));
}

// Left out unless it is true.
static void flag(Json *json, const char *key, bool value) {
  if (!value)
    return;
  begin(json, key);
  put(json, "true");
}

static void conversion(Json *json, PartConversion kind) {
  if (kind)
    string(json, "conversion",
           partRef(kind == PartConversionBorder ? "border" : "inner"));
}

static void indexOrNull(Json *json, const char *key, PartIndex index) {
  if (index == PART_NO_INDEX)
    string(json, key, (MlirStringRef){0});
  else
    integer(json, key, index);
}

static void backend(Json *json, PartIndex index) {
  string(json, "backend", json->report->backends.items[index].name);
}

static void nameAndOp(Json *json, PartIndex index) {
  const PartReportNode *node = &json->report->nodes.items[index];
  if (node->kind == PartNodeOp) {
    string(json, "name", partNodeName(&json->names, node->op));
    string(json, "op",
           partRef(partOpInfo(json->report->torch, node->op)->name));
    return;
  }
  const char *kind = node->kind == PartNodeInput ? "input" : "output";
  string(json, "name",
         partRef(partFormat(&json->names, "%s %u", kind, node->position)));
  string(json, "op", partRef(kind));
}

static void origin(Json *json, MlirLocation where) {
  PartOrigin from = partOriginAt(where);
  string(json, "name", from.node.data ? from.node : partRef(""));
  string(json, "module", from.module.data ? from.module : partRef(""));
  string(json, "location",
         partRef(from.file.length ? partFormat(&json->names, "%.*s:%u",
                                               PART_SLICE(from.file), from.line)
                                  : ""));
}

static void location(Json *json, PartIndex index) {
  const PartReportNode *node = &json->report->nodes.items[index];
  string(json, "location",
         partRef(node->kind == PartNodeOp
                     ? partSourceLine(&json->names, node->op)
                     : ""));
}

static void ports(Json *json, const char *key, const PartPorts *list) {
  newLine(json, "     ");
  openWith(json, key, "[");
  for (size_t i = 0; i < list->count; ++i) {
    const PartPort *port = &list->items[i];
    openWith(json, NULL, "{");
    indexOrNull(json, "node", port->node);
    integer(json, "bytes", port->bytes);
    flag(json, "dynamic", port->isDynamic);
    if (port->modelInput != PART_NO_INDEX)
      integer(json, "model_input", port->modelInput);
    if (port->modelOutput != PART_NO_INDEX)
      integer(json, "model_output", port->modelOutput);
    flag(json, "converted", port->conversion.ptr);
    PartQuantization quant;
    if (partReadScale(json->report, port->conversion, &quant)) {
      real(json, "scale", quant.scale);
      integer(json, "zero_point", quant.zeroPoint);
    }
    closeWith(json, "}");
  }
  closeWith(json, "]");
}

static void compiled(Json *json, MlirOperation function) {
  if (!json->report->program || !partIsCompiled(function))
    return;
  newLine(json, "     ");
  string(json, "delegate", partDelegateOf(function));
  integer(json, "blob_bytes", (int64_t)partBlobOf(function).length);
  openWith(json, "estimates", "{");
  PartEstimate estimate;
  for (intptr_t i = 0; partEstimateAt(function, i, &estimate); ++i) {
    string(json, NULL, estimate.name);
    partTextPrintf(&json->text, ": %" PRId64, estimate.value);
  }
  closeWith(json, "}");
  MlirAttribute products = partGetAttribute(function, PART_ATTR_PRODUCTS);
  if (!products.ptr || !mlirAttributeIsAArray(products))
    return;
  openWith(json, "products", "[");
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(products); ++i) {
    MlirAttribute place = mlirArrayAttrGetElement(products, i);
    newLine(json, "       ");
    openWith(json, NULL, "{");
    if (mlirAttributeIsALocation(place))
      origin(json, mlirLocationFromAttribute(place));
    closeWith(json, "}");
  }
  closeWith(json, "]");
}

static void memory(Json *json, const PartPartition *partition) {
  newLine(json, "     ");
  count(json, "peak_bytes", partition->peakBytes);
  flag(json, "dynamic", partition->hasDynamicPeak);
  if (partition->budgetBytes)
    integer(json, "budget_bytes", partition->budgetBytes);
  openWith(json, "memory", "[");
  for (size_t i = 0; i < partition->memory.count; ++i) {
    if (i % PointsPerLine == 0)
      newLine(json, "       ");
    openWith(json, NULL, "{");
    indexOrNull(json, "node", partition->memory.items[i].node);
    count(json, "bytes", partition->memory.items[i].bytes);
    closeWith(json, "}");
  }
  closeWith(json, "]");
}

static void writePartition(Json *json, size_t index) {
  const PartPartition *partition = &json->report->partitions.items[index];
  string(json, "function", partition->function);
  backend(json, partition->backend);
  string(json, "tag", partition->tag);
  string(json, "parent", partition->parent);
  indexOrNull(json, "nested_in", partition->outer);
  newLine(json, "     ");
  openWith(json, "ops", "[");
  for (size_t i = 0; i < partition->nodes.count; ++i) {
    newLine(json, "       ");
    openWith(json, NULL, "{");
    nameAndOp(json, partition->nodes.items[i]);
    closeWith(json, "}");
  }
  closeWith(json, "]");
  newLine(json, "     ");
  integer(json, "input_bytes", partition->inputBytes);
  integer(json, "output_bytes", partition->outputBytes);
  integer(json, "constant_bytes", partition->constantBytes);
  integer(json, "shared_constant_bytes", partition->sharedBytes);
  count(json, "multiply_accumulates", partition->multiplyAccumulates);
  openWith(json, "shared_constants", "[");
  for (size_t i = 0; i < partition->weights.count; ++i)
    if (partition->weights.items[i]->isShared)
      string(json, NULL,
             partNodeName(&json->names, partition->weights.items[i]->op));
  closeWith(json, "]");
  ports(json, "inputs", &partition->inputs);
  ports(json, "outputs", &partition->outputs);
  memory(json, partition);
  compiled(json, mlirBlockGetParentOperation(partition->body));
}

static void writeHostOp(Json *json, size_t index) {
  nameAndOp(json, (PartIndex)index);
  location(json, (PartIndex)index);
  integer(json, "node", (int64_t)index);
  openWith(json, "refused", "{");
  PartRecordedRefusal refusal;
  for (intptr_t i = 0;
       partRecordedRefusal(json->report->nodes.items[index].op, i, &refusal);
       ++i) {
    string(json, NULL, refusal.backend);
    put(json, ": {");
    json->needsComma = false;
    string(json, "code", refusal.code);
    string(json, "message", refusal.message);
    closeWith(json, "}");
  }
  closeWith(json, "}");
  conversion(json, json->report->nodes.items[index].conversion);
}

static void writeHostCost(Json *json, size_t index) {
  const PartHostCost *row = &json->report->hostCosts.items[index];
  integer(json, "node", row->node);
  count(json, "cost", row->cost);
}

static void writeBlocker(Json *json, size_t index) {
  const PartBlocker *blocker = &json->report->blockers.items[index];
  backend(json, blocker->backend);
  string(json, "op", partRef(blocker->ops.items[0]));
  integer(json, "count", (int64_t)blocker->count);
  integer(json, "partitions_saved", blocker->partitionsSaved);
}

static void writeBlockerSet(Json *json, size_t index) {
  const PartBlocker *blocker = &json->report->blockerSets.items[index];
  backend(json, blocker->backend);
  openWith(json, "ops", "[");
  for (size_t i = 0; i < blocker->ops.count; ++i)
    string(json, NULL, partRef(blocker->ops.items[i]));
  closeWith(json, "]");
  integer(json, "count", (int64_t)blocker->count);
  integer(json, "partitions_saved", blocker->partitionsSaved);
}

static void writeProof(Json *json, size_t index) {
  const PartProof *proof = &json->report->proofs.items[index];
  backend(json, proof->backend);
  integer(json, "partitions", (int64_t)proof->partitions);
  openWith(json, "chain", "[");
  for (size_t i = 0; i < proof->chain.count; ++i) {
    const PartProofStep *step = &proof->chain.items[i];
    newLine(json, "       ");
    openWith(json, NULL, "{");
    nameAndOp(json, step->node);
    location(json, step->node);
    integer(json, "node", step->node);
    integer(json, "partitions_before", (int64_t)step->partitionsBefore);
    closeWith(json, "}");
  }
  closeWith(json, "]");
}

static void writeBackend(Json *json, size_t index) {
  const PartBackendSummary *summary = &json->report->backends.items[index];
  backend(json, (PartIndex)index);
  integer(json, "partitions", (int64_t)summary->partitions);
  integer(json, "ops", (int64_t)summary->ops);
  count(json, "multiply_accumulates", summary->multiplyAccumulates);
}

static void writeRefusal(Json *json, size_t index) {
  const PartRefusalGroup *group = &json->report->refusals.items[index];
  backend(json, group->backend);
  nameAndOp(json, group->firstNode);
  location(json, group->firstNode);
  string(json, "code", group->code);
  string(json, "message", group->message);
  integer(json, "count", (int64_t)group->count);
  string(json, "advice", partRef(group->advice));
  conversion(json, group->conversion);
}

static void writeOpCount(Json *json, size_t index) {
  const PartOpCount *row = &json->report->opCounts.items[index];
  string(json, "op", partRef(row->op));
  integer(json, "delegated", (int64_t)row->delegated);
  integer(json, "host", (int64_t)row->host);
}

static void writeNode(Json *json, size_t index) {
  const PartReportNode *node = &json->report->nodes.items[index];
  nameAndOp(json, (PartIndex)index);
  location(json, (PartIndex)index);
  string(json, "module",
         node->kind == PartNodeOp ? partOriginOf(node->op).module
                                  : partRef(""));
  indexOrNull(json, "partition", node->partition);
}

static void writeLink(Json *json, size_t index) {
  const PartLink *link = &json->report->links.items[index];
  integer(json, "from", link->from);
  integer(json, "to", link->to);
  integer(json, "bytes", link->bytes);
  flag(json, "dynamic", link->isDynamic);
}

static void writeMethod(Json *json, const PartMethodSummary *method) {
  newLine(json, "    ");
  openWith(json, NULL, "{");
  string(json, "name", method->name);
  integer(json, "arena_bytes", method->arenaBytes);
  integer(json, "state_arena_bytes", method->stateArenaBytes);
  integer(json, "lower_bound_bytes", method->lowerBoundBytes);
  integer(json, "kernel_calls", (int64_t)method->kernelCalls);
  integer(json, "delegate_calls", (int64_t)method->delegateCalls);
  openWith(json, "channels_last_inputs", "[");
  for (size_t i = 0; i < method->channelsLastInputs.count; ++i)
    integer(json, NULL, (int64_t)method->channelsLastInputs.items[i]);
  closeWith(json, "]");
  openWith(json, "steps", "[");
  for (size_t i = 0; i < method->steps.count; ++i) {
    const PartStepSummary *step = &method->steps.items[i];
    newLine(json, "       ");
    openWith(json, NULL, "{");
    if (step->kernel)
      string(json, "kernel", partRef(step->kernel));
    if (step->function.data)
      string(json, "function", step->function);
    else if (step->location.ptr)
      origin(json, step->location);
    closeWith(json, "}");
  }
  closeWith(json, "]");
  openWith(json, "peak", "[");
  for (size_t i = 0; i < method->peak.count; ++i) {
    newLine(json, "       ");
    openWith(json, NULL, "{");
    string(json, "name", method->peak.items[i].name);
    string(json, "location", partRef(method->peak.items[i].location));
    integer(json, "bytes", method->peak.items[i].bytes);
    closeWith(json, "}");
  }
  closeWith(json, "]}");
}

static void writeNames(Json *json, const char *key, const PartNames *names) {
  openWith(json, key, "[");
  for (size_t i = 0; i < names->count; ++i)
    string(json, NULL, partRef(names->items[i]));
  closeWith(json, "]");
}

static void writeNamedLists(Json *json, const char *key, const char *itemsKey,
                            const PartNamedLists *lists) {
  openWith(json, key, "[");
  for (size_t i = 0; i < lists->count; ++i) {
    newLine(json, "    ");
    openWith(json, NULL, "{");
    string(json, "name", partRef(lists->items[i].name));
    writeNames(json, itemsKey, &lists->items[i].items);
    closeWith(json, "}");
  }
  closeWith(json, "]");
}

static void writeProgram(Json *json, const PartProgramSummary *program) {
  newLine(json, "  ");
  openWith(json, "program", "{");
  string(json, "failure",
         program->failure ? partRef(program->failure) : (MlirStringRef){0});
  count(json, "loaded_bytes", program->loadedBytes);
  count(json, "loaded_bytes_with_cache", program->loadedBytesWithCache);
  writeNames(json, "kernels", &program->kernels);
  writeNamedLists(json, "kernel_libraries", "kernels", &program->libraries);
  writeNamedLists(json, "shared_states", "methods", &program->sharedStates);
  openWith(json, "methods", "[");
  for (size_t i = 0; i < program->methods.count; ++i)
    writeMethod(json, &program->methods.items[i]);
  closeWith(json, "]}");
}

static void figures(Json *json, const char *key, const int64_t *values) {
  static const char *const Keys[PartFigureCount] = {
      "partitions",     "host_ops",   "host_multiply_accumulates",
      "boundary_bytes", "peak_bytes", "budget_bytes"};
  newLine(json, "    ");
  openWith(json, key, "{");
  for (size_t i = 0; i < PartFigureCount; ++i)
    if (values[i] >= 0)
      integer(json, Keys[i], values[i]);
  closeWith(json, "}");
}

static void writeChange(Json *json, const PartChange *change) {
  newLine(json, "       ");
  openWith(json, NULL, "{");
  string(json, "op", change->op);
  string(json, "from", change->from);
  string(json, "to", change->to);
  integer(json, "count", (int64_t)change->count);
  string(json, "name", change->name);
  string(json, "old_name", change->oldName);
  string(json, "location", change->location);
  string(json, "code", change->code);
  string(json, "message", change->message);
  openWith(json, "nodes", "[");
  for (size_t i = 0; i < change->nodes.count; ++i)
    integer(json, NULL, change->nodes.items[i]);
  closeWith(json, "]}");
}

static void writeDiff(Json *json, const PartDiff *diff) {
  newLine(json, "  ");
  openWith(json, "diff", "{");
  string(json, "baseline", partRef(diff->baseline));
  openWith(json, "worse", "[");
  for (size_t i = 0; i < diff->worse.count; ++i)
    string(json, NULL, partRef(diff->worse.items[i]));
  closeWith(json, "]");
  figures(json, "before", diff->before);
  figures(json, "after", diff->after);
  newLine(json, "    ");
  openWith(json, "changes", "[");
  for (size_t i = 0; i < diff->changes.count; ++i)
    writeChange(json, &diff->changes.items[i]);
  closeWith(json, "]}");
}

static void writeRewrites(Json *json) {
  PartRewriteLog log = json->report->rewrites;
  PartSavings savings = json->report->savings;
  newLine(json, "  ");
  openWith(json, "optimize", "{");
  integer(json, "foldable", (int64_t)savings.foldable);
  integer(json, "narrowable", (int64_t)savings.wide);
  integer(json, "replaceable", (int64_t)savings.replaceable);
  int64_t saved = 0;
  for (size_t i = 0; i < json->report->backends.count; ++i)
    saved += json->report->backends.items[i].savedByOptimize;
  integer(json, "partitions_saved", saved);
  openWith(json, "rewrites", "[");
  for (size_t i = 0; i < log.rows.count; ++i) {
    const PartRewrittenOps *row = &log.rows.items[i];
    newLine(json, "    ");
    openWith(json, NULL, "{");
    string(json, "backend", row->backend);
    MlirStringRef reason = row->change;
    string(json, "change", partSplit(&reason, ':'));
    if (reason.length)
      string(json, "reason", partTrim(reason));
    string(json, "op", row->op);
    string(json, "first", row->firstNode);
    integer(json, "count", row->count);
    closeWith(json, "}");
  }
  closeWith(json, "]}");
}

static void writeLayer(Json *json, const PartAccuracyRow *layer) {
  string(json, "name", partRef(layer->name));
  string(json, "op", partRef(layer->op));
  string(json, "module", partRef(layer->module));
  string(json, "precision", partRef(layer->state));
  real(json, "share", layer->share);
  count(json, "multiply_accumulates", layer->count);
  if (!*layer->raisedTo)
    return;
  openWith(json, "raised", "{");
  string(json, "precision", partRef(layer->raisedTo));
  real(json, "gain_db", layer->decibels);
  count(json, "extra_bytes", layer->bytes);
  closeWith(json, "}");
}

static void writeOutput(Json *json, const PartAccuracyRow *output) {
  string(json, "function", partRef(output->name));
  count(json, "output", output->count);
  real(json, "sqnr_db", output->decibels);
}

static void writeStep(Json *json, const PartAccuracyRow *step) {
  string(json, "name", partRef(step->name));
  real(json, "gain_db", step->decibels);
  flag(json, "kept", strcmp(step->state, "kept") == 0);
}

static void writeAccuracy(Json *json, const PartAccuracyRecord *record) {
  const struct {
    const char *key;
    const PartAccuracyRows *rows;
    void (*write)(Json *json, const PartAccuracyRow *row);
  } lists[] = {{"outputs", &record->outputs, writeOutput},
               {"steps", &record->steps, writeStep},
               {"layers", &record->layers, writeLayer}};
  newLine(json, "  ");
  openWith(json, "accuracy", "{");
  string(json, "backend", partRef(record->backend));
  string(json, "scheme", partRef(record->scheme));
  real(json, "min_sqnr_db", record->minSqnr);
  count(json, "samples", record->samples);
  count(json, "set_aside", record->setAside);
  count(json, "tensors", record->tensors);
  count(json, "int16_tensors", record->wideTensors);
  for (size_t i = 0; i < PART_COUNT(lists); ++i) {
    newLine(json, "    ");
    openWith(json, lists[i].key, "[");
    for (size_t j = 0; j < lists[i].rows->count; ++j) {
      newLine(json, "      ");
      openWith(json, NULL, "{");
      lists[i].write(json, &lists[i].rows->items[j]);
      closeWith(json, "}");
    }
    closeWith(json, "]");
  }
  closeWith(json, "}");
}

static void writeIntegerIo(Json *json) {
  const PartReport *report = json->report;
  bool isOpen = false;
  for (size_t i = 0; i < report->nodes.count; ++i) {
    const PartReportNode *node = &report->nodes.items[i];
    PartQuantization quant;
    if (!partReadBorder(report, node, &quant))
      continue;
    if (!isOpen) {
      newLine(json, "  ");
      openWith(json, "integer_io", "[");
    }
    isOpen = true;
    newLine(json, "    ");
    openWith(json, NULL, "{");
    string(json, "function", partSymbolName(node->op));
    integer(json, node->kind == PartNodeInput ? "input" : "output",
            node->position);
    string(json, "dtype", partRef(partDtypeInfo(quant.dtype)->name));
    real(json, "scale", quant.scale);
    integer(json, "zero_point", quant.zeroPoint);
    closeWith(json, "}");
  }
  if (isOpen)
    closeWith(json, "]");
}

static bool isHostOp(const PartReport *report, size_t index) {
  return report->nodes.items[index].kind == PartNodeOp &&
         report->nodes.items[index].partition == PART_NO_INDEX;
}

static void writeLists(Json *json) {
  const PartReport *report = json->report;
  const struct {
    const char *key;
    size_t count;
    void (*write)(Json *json, size_t index);
  } lists[] = {
      {"backends", report->backends.count, writeBackend},
      {"partitions", report->partitions.count, writePartition},
      {"host", report->nodes.count, writeHostOp},
      {"blockers", report->blockers.count, writeBlocker},
      {"blocker_sets", report->blockerSets.count, writeBlockerSet},
      {"proofs", report->proofs.count, writeProof},
      {"refusals", report->refusals.count, writeRefusal},
      {"host_costs", report->hostCosts.count, writeHostCost},
      {"op_counts", report->opCounts.count, writeOpCount},
      {"nodes", report->nodes.count, writeNode},
      {"edges", report->links.count, writeLink},
  };
  for (size_t i = 0; i < PART_COUNT(lists); ++i) {
    newLine(json, "  ");
    openWith(json, lists[i].key, "[");
    for (size_t j = 0; j < lists[i].count; ++j) {
      if (lists[i].write == writeHostOp && !isHostOp(report, j))
        continue;
      newLine(json, "    ");
      openWith(json, NULL, "{");
      lists[i].write(json, j);
      closeWith(json, "}");
    }
    closeWith(json, "]");
  }
}

void partViewAsJson(const PartReport *report, MlirStringCallback write,
                    void *userData) {
  PartArena arena = {0};
  Json json = {report, write, userData, .text = {.arena = &arena}};
  openWith(&json, NULL, "{");
  newLine(&json, "  ");
  integer(&json, "version", FormatVersion);
  newLine(&json, "  ");
  openWith(&json, "totals", "{");
  integer(&json, "ops", (int64_t)report->opCount);
  integer(&json, "host_ops", (int64_t)report->hostOpCount);
  count(&json, "multiply_accumulates", report->multiplyAccumulates);
  count(&json, "host_multiply_accumulates", report->hostMultiplyAccumulates);
  flag(&json, "dynamic", report->hasDynamicWork);
  flag(&json, "slow_host", partIsHostSlow(report));
  closeWith(&json, "}");
  if (report->diff)
    writeDiff(&json, report->diff);
  if (report->program)
    writeProgram(&json, report->program);
  if (report->accuracy)
    writeAccuracy(&json, report->accuracy);
  writeIntegerIo(&json);
  writeRewrites(&json);
  writeLists(&json);
  closeWith(&json, "\n}\n");
  write(partTextRef(&json.text), userData);
  partArenaRelease(&json.names);
  partArenaRelease(&arena);
}

// The report as JSON. docs/report.md has the schema.
#include "Attributes/Compiled.h"
#include "Report/JsonWriter.h"
#include "Report/Views.h"
#include "Torch/Dialect/Location.h"

enum { FormatVersion = 1, PointsPerLine = 4 };

static void conversion(PartJsonWriter *json, PartConversion kind) {
  if (kind)
    partPutString(json, "conversion",
                  partRef(kind == PartConversionBorder ? "border" : "inner"));
}

static void indexOrNull(PartJsonWriter *json, const char *key,
                        PartIndex index) {
  if (index == PART_NO_INDEX)
    partPutString(json, key, (MlirStringRef){0});
  else
    partPutInteger(json, key, index);
}

static void backend(PartJsonWriter *json, PartIndex index) {
  partPutString(json, "backend", json->report->backends.items[index].name);
}

static void nameAndOp(PartJsonWriter *json, PartIndex index) {
  const PartReportNode *node = &json->report->nodes.items[index];
  if (node->kind == PartNodeOp) {
    partPutString(json, "name", partNodeName(&json->names, node->op));
    partPutString(json, "op",
                  partRef(partOpInfo(json->report->torch, node->op)->name));
    return;
  }
  const char *kind = node->kind == PartNodeInput ? "input" : "output";
  partPutString(
      json, "name",
      partRef(partFormat(&json->names, "%s %u", kind, node->position)));
  partPutString(json, "op", partRef(kind));
}

static void origin(PartJsonWriter *json, MlirLocation where) {
  PartOrigin from = partOriginAt(where);
  partPutString(json, "name", from.node.data ? from.node : partRef(""));
  partPutString(json, "module", from.module.data ? from.module : partRef(""));
  partPutString(json, "location",
                partRef(from.file.length
                            ? partFormat(&json->names, "%.*s:%u",
                                         PART_SLICE(from.file), from.line)
                            : ""));
}

static void location(PartJsonWriter *json, PartIndex index) {
  const PartReportNode *node = &json->report->nodes.items[index];
  partPutString(json, "location",
                partRef(node->kind == PartNodeOp
                            ? partSourceLine(&json->names, node->op)
                            : ""));
}

static void ports(PartJsonWriter *json, const char *key,
                  const PartPorts *list) {
  partBreakJson(json, "     ");
  partOpenJson(json, key, "[");
  for (size_t i = 0; i < list->count; ++i) {
    const PartPort *port = &list->items[i];
    partOpenJson(json, NULL, "{");
    indexOrNull(json, "node", port->node);
    partPutInteger(json, "bytes", port->bytes);
    partPutFlag(json, "dynamic", port->isDynamic);
    if (port->modelInput != PART_NO_INDEX)
      partPutInteger(json, "model_input", port->modelInput);
    if (port->modelOutput != PART_NO_INDEX)
      partPutInteger(json, "model_output", port->modelOutput);
    partPutFlag(json, "converted", port->conversion.ptr);
    PartQuantization quant;
    if (partReadScale(json->report, port->conversion, &quant)) {
      partPutReal(json, "scale", quant.scale);
      partPutInteger(json, "zero_point", quant.zeroPoint);
    }
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
}

static void compiled(PartJsonWriter *json, MlirOperation function) {
  if (!json->report->program || !partIsCompiled(function))
    return;
  partBreakJson(json, "     ");
  partPutString(json, "delegate", partDelegateOf(function));
  partPutInteger(json, "blob_bytes", (int64_t)partBlobOf(function).length);
  partOpenJson(json, "estimates", "{");
  PartEstimate estimate;
  for (intptr_t i = 0; partEstimateAt(function, i, &estimate); ++i) {
    partPutKey(json, estimate.name);
    partPutInteger(json, NULL, estimate.value);
  }
  partCloseJson(json, "}");
  MlirAttribute products = partGetAttribute(function, PART_ATTR_PRODUCTS);
  if (!products.ptr || !mlirAttributeIsAArray(products))
    return;
  partOpenJson(json, "products", "[");
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(products); ++i) {
    MlirAttribute place = mlirArrayAttrGetElement(products, i);
    partBreakJson(json, "       ");
    partOpenJson(json, NULL, "{");
    if (mlirAttributeIsALocation(place))
      origin(json, mlirLocationFromAttribute(place));
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
}

static void memory(PartJsonWriter *json, const PartPartition *partition) {
  partBreakJson(json, "     ");
  partPutCount(json, "peak_bytes", partition->peakBytes);
  partPutFlag(json, "dynamic", partition->hasDynamicPeak);
  if (partition->budgetBytes)
    partPutInteger(json, "budget_bytes", partition->budgetBytes);
  partOpenJson(json, "memory", "[");
  for (size_t i = 0; i < partition->memory.count; ++i) {
    if (i % PointsPerLine == 0)
      partBreakJson(json, "       ");
    partOpenJson(json, NULL, "{");
    indexOrNull(json, "node", partition->memory.items[i].node);
    partPutCount(json, "bytes", partition->memory.items[i].bytes);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
}

static void writePartition(PartJsonWriter *json, size_t index) {
  const PartPartition *partition = &json->report->partitions.items[index];
  partPutString(json, "function", partition->function);
  backend(json, partition->backend);
  partPutString(json, "tag", partition->tag);
  partPutString(json, "parent", partition->parent);
  indexOrNull(json, "nested_in", partition->outer);
  partBreakJson(json, "     ");
  partOpenJson(json, "ops", "[");
  for (size_t i = 0; i < partition->nodes.count; ++i) {
    partBreakJson(json, "       ");
    partOpenJson(json, NULL, "{");
    nameAndOp(json, partition->nodes.items[i]);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
  partBreakJson(json, "     ");
  partPutInteger(json, "input_bytes", partition->inputBytes);
  partPutInteger(json, "output_bytes", partition->outputBytes);
  partPutInteger(json, "constant_bytes", partition->constantBytes);
  partPutInteger(json, "shared_constant_bytes", partition->sharedBytes);
  partPutCount(json, "multiply_accumulates", partition->multiplyAccumulates);
  partOpenJson(json, "shared_constants", "[");
  for (size_t i = 0; i < partition->weights.count; ++i)
    if (partition->weights.items[i]->isShared)
      partPutString(
          json, NULL,
          partNodeName(&json->names, partition->weights.items[i]->op));
  partCloseJson(json, "]");
  ports(json, "inputs", &partition->inputs);
  ports(json, "outputs", &partition->outputs);
  memory(json, partition);
  compiled(json, mlirBlockGetParentOperation(partition->body));
}

static void writeHostOp(PartJsonWriter *json, size_t index) {
  nameAndOp(json, (PartIndex)index);
  location(json, (PartIndex)index);
  partPutInteger(json, "node", (int64_t)index);
  partOpenJson(json, "refused", "{");
  PartRecordedRefusal refusal;
  for (intptr_t i = 0;
       partRecordedRefusal(json->report->nodes.items[index].op, i, &refusal);
       ++i) {
    partPutKey(json, refusal.backend);
    partOpenJson(json, NULL, "{");
    partPutString(json, "code", refusal.code);
    partPutString(json, "message", refusal.message);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "}");
  conversion(json, json->report->nodes.items[index].conversion);
}

static void writeHostCost(PartJsonWriter *json, size_t index) {
  const PartHostCost *row = &json->report->hostCosts.items[index];
  partPutInteger(json, "node", row->node);
  partPutCount(json, "cost", row->cost);
}

static void writeBlocker(PartJsonWriter *json, size_t index) {
  const PartBlocker *blocker = &json->report->blockers.items[index];
  backend(json, blocker->backend);
  partPutString(json, "op", partRef(blocker->ops.items[0]));
  partPutInteger(json, "count", (int64_t)blocker->count);
  partPutInteger(json, "partitions_saved", blocker->partitionsSaved);
}

static void writeBlockerSet(PartJsonWriter *json, size_t index) {
  const PartBlocker *blocker = &json->report->blockerSets.items[index];
  backend(json, blocker->backend);
  partOpenJson(json, "ops", "[");
  for (size_t i = 0; i < blocker->ops.count; ++i)
    partPutString(json, NULL, partRef(blocker->ops.items[i]));
  partCloseJson(json, "]");
  partPutInteger(json, "count", (int64_t)blocker->count);
  partPutInteger(json, "partitions_saved", blocker->partitionsSaved);
}

static void writeProof(PartJsonWriter *json, size_t index) {
  const PartProof *proof = &json->report->proofs.items[index];
  backend(json, proof->backend);
  partPutInteger(json, "partitions", (int64_t)proof->partitions);
  partOpenJson(json, "chain", "[");
  for (size_t i = 0; i < proof->chain.count; ++i) {
    const PartProofStep *step = &proof->chain.items[i];
    partBreakJson(json, "       ");
    partOpenJson(json, NULL, "{");
    nameAndOp(json, step->node);
    location(json, step->node);
    partPutInteger(json, "node", step->node);
    partPutInteger(json, "partitions_before", (int64_t)step->partitionsBefore);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
}

static void writeBackend(PartJsonWriter *json, size_t index) {
  const PartBackendSummary *summary = &json->report->backends.items[index];
  backend(json, (PartIndex)index);
  partPutInteger(json, "partitions", (int64_t)summary->partitions);
  partPutInteger(json, "ops", (int64_t)summary->ops);
  partPutCount(json, "multiply_accumulates", summary->multiplyAccumulates);
}

static void writeRefusal(PartJsonWriter *json, size_t index) {
  const PartRefusalGroup *group = &json->report->refusals.items[index];
  backend(json, group->backend);
  nameAndOp(json, group->firstNode);
  location(json, group->firstNode);
  partPutString(json, "code", group->code);
  partPutString(json, "message", group->message);
  partPutInteger(json, "count", (int64_t)group->count);
  partPutString(json, "advice", partRef(group->advice));
  conversion(json, group->conversion);
}

static void writeOpCount(PartJsonWriter *json, size_t index) {
  const PartOpCount *row = &json->report->opCounts.items[index];
  partPutString(json, "op", partRef(row->op));
  partPutInteger(json, "delegated", (int64_t)row->delegated);
  partPutInteger(json, "host", (int64_t)row->host);
}

static void writeNode(PartJsonWriter *json, size_t index) {
  const PartReportNode *node = &json->report->nodes.items[index];
  nameAndOp(json, (PartIndex)index);
  location(json, (PartIndex)index);
  partPutString(json, "module",
                node->kind == PartNodeOp ? partOriginOf(node->op).module
                                         : partRef(""));
  indexOrNull(json, "partition", node->partition);
}

static void writeLink(PartJsonWriter *json, size_t index) {
  const PartLink *link = &json->report->links.items[index];
  partPutInteger(json, "from", link->from);
  partPutInteger(json, "to", link->to);
  partPutInteger(json, "bytes", link->bytes);
  partPutFlag(json, "dynamic", link->isDynamic);
}

static void writeMethod(PartJsonWriter *json, const PartMethodSummary *method) {
  partBreakJson(json, "    ");
  partOpenJson(json, NULL, "{");
  partPutString(json, "name", method->name);
  partPutInteger(json, "arena_bytes", method->arenaBytes);
  partPutInteger(json, "state_arena_bytes", method->stateArenaBytes);
  partPutInteger(json, "lower_bound_bytes", method->lowerBoundBytes);
  partPutInteger(json, "kernel_calls", (int64_t)method->kernelCalls);
  partPutInteger(json, "delegate_calls", (int64_t)method->delegateCalls);
  partOpenJson(json, "channels_last_inputs", "[");
  for (size_t i = 0; i < method->channelsLastInputs.count; ++i)
    partPutInteger(json, NULL, (int64_t)method->channelsLastInputs.items[i]);
  partCloseJson(json, "]");
  partOpenJson(json, "steps", "[");
  for (size_t i = 0; i < method->steps.count; ++i) {
    const PartStepSummary *step = &method->steps.items[i];
    partBreakJson(json, "       ");
    partOpenJson(json, NULL, "{");
    if (step->kernel)
      partPutString(json, "kernel", partRef(step->kernel));
    if (step->function.data)
      partPutString(json, "function", step->function);
    else if (step->location.ptr)
      origin(json, step->location);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
  partOpenJson(json, "peak", "[");
  for (size_t i = 0; i < method->peak.count; ++i) {
    partBreakJson(json, "       ");
    partOpenJson(json, NULL, "{");
    partPutString(json, "name", method->peak.items[i].name);
    partPutString(json, "location", partRef(method->peak.items[i].location));
    partPutInteger(json, "bytes", method->peak.items[i].bytes);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]}");
}

static void writeNames(PartJsonWriter *json, const char *key,
                       const PartNames *names) {
  partOpenJson(json, key, "[");
  for (size_t i = 0; i < names->count; ++i)
    partPutString(json, NULL, partRef(names->items[i]));
  partCloseJson(json, "]");
}

static void writeNamedLists(PartJsonWriter *json, const char *key,
                            const char *itemsKey, const PartNamedLists *lists) {
  partOpenJson(json, key, "[");
  for (size_t i = 0; i < lists->count; ++i) {
    partBreakJson(json, "    ");
    partOpenJson(json, NULL, "{");
    partPutString(json, "name", partRef(lists->items[i].name));
    writeNames(json, itemsKey, &lists->items[i].items);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]");
}

static void writeProgram(PartJsonWriter *json,
                         const PartProgramSummary *program) {
  partBreakJson(json, "  ");
  partOpenJson(json, "program", "{");
  partPutString(json, "failure",
                program->failure ? partRef(program->failure)
                                 : (MlirStringRef){0});
  partPutCount(json, "loaded_bytes", program->loadedBytes);
  partPutCount(json, "loaded_bytes_with_cache", program->loadedBytesWithCache);
  writeNames(json, "kernels", &program->kernels);
  writeNamedLists(json, "kernel_libraries", "kernels", &program->libraries);
  writeNamedLists(json, "shared_states", "methods", &program->sharedStates);
  partOpenJson(json, "methods", "[");
  for (size_t i = 0; i < program->methods.count; ++i)
    writeMethod(json, &program->methods.items[i]);
  partCloseJson(json, "]}");
}

static void figures(PartJsonWriter *json, const char *key,
                    const int64_t *values) {
  static const char *const Keys[PartFigureCount] = {
      "partitions",     "host_ops",   "host_multiply_accumulates",
      "boundary_bytes", "peak_bytes", "budget_bytes"};
  partBreakJson(json, "    ");
  partOpenJson(json, key, "{");
  for (size_t i = 0; i < PartFigureCount; ++i)
    if (values[i] >= 0)
      partPutInteger(json, Keys[i], values[i]);
  partCloseJson(json, "}");
}

static void writeChange(PartJsonWriter *json, const PartChange *change) {
  partBreakJson(json, "       ");
  partOpenJson(json, NULL, "{");
  partPutString(json, "op", change->op);
  partPutString(json, "from", change->from);
  partPutString(json, "to", change->to);
  partPutInteger(json, "count", (int64_t)change->count);
  partPutString(json, "name", change->name);
  partPutString(json, "old_name", change->oldName);
  partPutString(json, "location", change->location);
  partPutString(json, "code", change->code);
  partPutString(json, "message", change->message);
  partOpenJson(json, "nodes", "[");
  for (size_t i = 0; i < change->nodes.count; ++i)
    partPutInteger(json, NULL, change->nodes.items[i]);
  partCloseJson(json, "]}");
}

static void writeDiff(PartJsonWriter *json, const PartDiff *diff) {
  partBreakJson(json, "  ");
  partOpenJson(json, "diff", "{");
  partPutString(json, "baseline", partRef(diff->baseline));
  partOpenJson(json, "worse", "[");
  for (size_t i = 0; i < diff->worse.count; ++i)
    partPutString(json, NULL, partRef(diff->worse.items[i]));
  partCloseJson(json, "]");
  figures(json, "before", diff->before);
  figures(json, "after", diff->after);
  partBreakJson(json, "    ");
  partOpenJson(json, "changes", "[");
  for (size_t i = 0; i < diff->changes.count; ++i)
    writeChange(json, &diff->changes.items[i]);
  partCloseJson(json, "]}");
}

static void writeRewrites(PartJsonWriter *json) {
  PartRewriteLog log = json->report->rewrites;
  PartSavings savings = json->report->savings;
  partBreakJson(json, "  ");
  partOpenJson(json, "optimize", "{");
  partPutInteger(json, "foldable", (int64_t)savings.foldable);
  partPutInteger(json, "narrowable", (int64_t)savings.wide);
  partPutInteger(json, "replaceable", (int64_t)savings.replaceable);
  int64_t saved = 0;
  for (size_t i = 0; i < json->report->backends.count; ++i)
    saved += json->report->backends.items[i].savedByOptimize;
  partPutInteger(json, "partitions_saved", saved);
  partOpenJson(json, "rewrites", "[");
  for (size_t i = 0; i < log.rows.count; ++i) {
    const PartRewrittenOps *row = &log.rows.items[i];
    partBreakJson(json, "    ");
    partOpenJson(json, NULL, "{");
    partPutString(json, "backend", row->backend);
    MlirStringRef reason = row->change;
    partPutString(json, "change", partSplit(&reason, ':'));
    if (reason.length)
      partPutString(json, "reason", partTrim(reason));
    partPutString(json, "op", row->op);
    partPutString(json, "first", row->firstNode);
    partPutInteger(json, "count", row->count);
    partCloseJson(json, "}");
  }
  partCloseJson(json, "]}");
}

static void writeLayer(PartJsonWriter *json, const PartAccuracyRow *layer) {
  partPutString(json, "name", partRef(layer->name));
  partPutString(json, "op", partRef(layer->op));
  partPutString(json, "module", partRef(layer->module));
  partPutString(json, "precision", partRef(layer->state));
  partPutReal(json, "share", layer->share);
  partPutCount(json, "multiply_accumulates", layer->count);
  if (!*layer->raisedTo)
    return;
  partOpenJson(json, "raised", "{");
  partPutString(json, "precision", partRef(layer->raisedTo));
  partPutReal(json, "gain_db", layer->decibels);
  partPutCount(json, "extra_bytes", layer->bytes);
  partCloseJson(json, "}");
}

static void writeOutput(PartJsonWriter *json, const PartAccuracyRow *output) {
  partPutString(json, "function", partRef(output->name));
  partPutCount(json, "output", output->count);
  partPutReal(json, "sqnr_db", output->decibels);
}

static void writeStep(PartJsonWriter *json, const PartAccuracyRow *step) {
  partPutString(json, "name", partRef(step->name));
  partPutReal(json, "gain_db", step->decibels);
  partPutFlag(json, "kept", strcmp(step->state, "kept") == 0);
}

static void writeAccuracy(PartJsonWriter *json,
                          const PartAccuracyRecord *record) {
  const struct {
    const char *key;
    const PartAccuracyRows *rows;
    void (*write)(PartJsonWriter *json, const PartAccuracyRow *row);
  } lists[] = {{"outputs", &record->outputs, writeOutput},
               {"steps", &record->steps, writeStep},
               {"layers", &record->layers, writeLayer}};
  partBreakJson(json, "  ");
  partOpenJson(json, "accuracy", "{");
  partPutString(json, "backend", partRef(record->backend));
  partPutString(json, "scheme", partRef(record->scheme));
  partPutReal(json, "min_sqnr_db", record->minSqnr);
  partPutCount(json, "samples", record->samples);
  partPutCount(json, "set_aside", record->setAside);
  partPutCount(json, "tensors", record->tensors);
  partPutCount(json, "int16_tensors", record->wideTensors);
  for (size_t i = 0; i < PART_COUNT(lists); ++i) {
    partBreakJson(json, "    ");
    partOpenJson(json, lists[i].key, "[");
    for (size_t j = 0; j < lists[i].rows->count; ++j) {
      partBreakJson(json, "      ");
      partOpenJson(json, NULL, "{");
      lists[i].write(json, &lists[i].rows->items[j]);
      partCloseJson(json, "}");
    }
    partCloseJson(json, "]");
  }
  partCloseJson(json, "}");
}

static void writeIntegerIo(PartJsonWriter *json) {
  const PartReport *report = json->report;
  bool isOpen = false;
  for (size_t i = 0; i < report->nodes.count; ++i) {
    const PartReportNode *node = &report->nodes.items[i];
    PartQuantization quant;
    if (!partReadBorder(report, node, &quant))
      continue;
    if (!isOpen) {
      partBreakJson(json, "  ");
      partOpenJson(json, "integer_io", "[");
    }
    isOpen = true;
    partBreakJson(json, "    ");
    partOpenJson(json, NULL, "{");
    partPutString(json, "function", partSymbolName(node->op));
    partPutInteger(json, node->kind == PartNodeInput ? "input" : "output",
                   node->position);
    partPutString(json, "dtype", partRef(partDtypeInfo(quant.dtype)->name));
    partPutReal(json, "scale", quant.scale);
    partPutInteger(json, "zero_point", quant.zeroPoint);
    partCloseJson(json, "}");
  }
  if (isOpen)
    partCloseJson(json, "]");
}

static bool isHostOp(const PartReport *report, size_t index) {
  return report->nodes.items[index].kind == PartNodeOp &&
         report->nodes.items[index].partition == PART_NO_INDEX;
}

static void writeLists(PartJsonWriter *json) {
  const PartReport *report = json->report;
  const struct {
    const char *key;
    size_t count;
    void (*write)(PartJsonWriter *json, size_t index);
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
    partBreakJson(json, "  ");
    partOpenJson(json, lists[i].key, "[");
    for (size_t j = 0; j < lists[i].count; ++j) {
      if (lists[i].write == writeHostOp && !isHostOp(report, j))
        continue;
      partBreakJson(json, "    ");
      partOpenJson(json, NULL, "{");
      lists[i].write(json, j);
      partCloseJson(json, "}");
    }
    partCloseJson(json, "]");
  }
}

void partViewAsJson(const PartReport *report, MlirStringCallback write,
                    void *userData) {
  PartArena arena = {0};
  PartJsonWriter json = {report, write, userData, .text = {.arena = &arena}};
  partOpenJson(&json, NULL, "{");
  partBreakJson(&json, "  ");
  partPutInteger(&json, "version", FormatVersion);
  partBreakJson(&json, "  ");
  partOpenJson(&json, "totals", "{");
  partPutInteger(&json, "ops", (int64_t)report->opCount);
  partPutInteger(&json, "host_ops", (int64_t)report->hostOpCount);
  partPutCount(&json, "multiply_accumulates", report->multiplyAccumulates);
  partPutCount(&json, "host_multiply_accumulates",
               report->hostMultiplyAccumulates);
  partPutFlag(&json, "dynamic", report->hasDynamicWork);
  partPutFlag(&json, "slow_host", partIsHostSlow(report));
  partCloseJson(&json, "}");
  if (report->diff)
    writeDiff(&json, report->diff);
  if (report->program)
    writeProgram(&json, report->program);
  if (report->accuracy)
    writeAccuracy(&json, report->accuracy);
  writeIntegerIo(&json);
  writeRewrites(&json);
  writeLists(&json);
  partCloseJson(&json, "\n}\n");
  write(partTextRef(&json.text), userData);
  partArenaRelease(&json.names);
  partArenaRelease(&arena);
}

#include "Partition/Tags.h"

#include "Bridge/Bridge.h"
#include "Torch/Dialect/Location.h"

enum { MostOpsShownOfCycle = 12 };

static bool isString(MlirAttribute attribute) {
  return attribute.ptr && mlirAttributeIsAString(attribute);
}

static bool areCompileSpecs(MlirAttribute specs) {
  PartCompileSpec spec;
  for (intptr_t i = 0; partCompileSpec(specs, i, &spec); ++i)
    if (!spec.key.data || !spec.value.data)
      return false;
  return mlirAttributeIsAArray(specs);
}

PartTag *partTagTableAdd(PartTagTable *table, PartTag tag) {
  PartArena *arena = &table->torch->arena;
  PartTag *added = PART_NEW(arena, PartTag, 1);
  *added = tag;
  added->index = (PartIndex)table->tags.count;
  PART_PUSH(arena, &table->tags, added);
  partPointerMapAt(arena, &table->byName, tag.name.ptr)->pointer = added;
  return added;
}

static bool readEntries(PartTagTable *table, MlirOperation module) {
  MlirContext context = table->torch->context;
  MlirAttribute entries = partGetAttribute(module, PART_ATTR_PARTITIONS);
  if (!entries.ptr)
    return true;
  if (!mlirAttributeIsADictionary(entries))
    return partError(mlirOperationGetLocation(module),
                     PART_ATTR_PARTITIONS " must be a dictionary of tags");
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(entries); ++i) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(entries, i);
    PartTag tag = {
        .name = mlirStringAttrGet(context, mlirIdentifierStr(entry.name)),
        .backend = partDictionaryGet(entry.attribute, partRef("backend")),
        .compileSpecs =
            partDictionaryGet(entry.attribute, partRef("compile_specs")),
        .memory = partDictionaryGet(entry.attribute, partRef("memory"))};
    if (!tag.compileSpecs.ptr)
      tag.compileSpecs = mlirArrayAttrGet(context, 0, NULL);
    if (!isString(tag.backend) || !partStringValue(tag.backend).length ||
        !areCompileSpecs(tag.compileSpecs))
      return partError(mlirOperationGetLocation(module),
                       "the entry for '%.*s' in " PART_ATTR_PARTITIONS
                       " must look like "
                       "{backend = \"tosa\", compile_specs = [[\"key\", "
                       "\"value\"]]}",
                       PART_SLICE(mlirIdentifierStr(entry.name)));
    partTagTableAdd(table, tag);
  }
  MlirAttribute passing = partGetAttribute(module, PART_ATTR_PASSES_CONSTANTS);
  bool isList = passing.ptr && mlirAttributeIsAArray(passing);
  for (intptr_t i = 0; isList && i < mlirArrayAttrGetNumElements(passing);
       ++i) {
    PartTag *tag = partPointerMapGet(&table->byName,
                                     mlirArrayAttrGetElement(passing, i).ptr)
                       .pointer;
    if (tag)
      tag->passesConstants = true;
  }
  return true;
}

static bool checkTag(const PartTagTable *table, MlirOperation op) {
  MlirAttribute name = partGetAttribute(op, PART_ATTR_TAG);
  MlirLocation location = mlirOperationGetLocation(op);
  if (!name.ptr)
    return true;
  if (!isString(name))
    return partError(location, PART_ATTR_TAG " must be a string");
  if (!partTagOf(table, op))
    return partError(
        location,
        "the tag '%.*s' has no entry in the module's " PART_ATTR_PARTITIONS,
        PART_SLICE(partStringValue(name)));
  if (partOpRole(table->torch, op) == PartRoleTerminator)
    return partError(location, "a terminator cannot be in a partition");
  return true;
}

bool partTagTableRead(const PartProgram *program, PartTagTable *out) {
  *out = (PartTagTable){.torch = program->torch};
  if (!readEntries(out, program->module))
    return false;
  for (size_t i = 0; i < program->functions.count; ++i) {
    const PartFunction *function = program->functions.items[i];
    if (!function->hasTags)
      continue;
    PART_FOR_NESTED_OPS (op, function->op)
      if (!checkTag(out, op))
        return false;
  }
  return true;
}

void partTagTableWrite(const PartTagTable *table, MlirOperation module) {
  if (!table->tags.count)
    return;
  MlirContext context = table->torch->context;
  PartArena scratch = {0};
  MlirNamedAttribute *entries =
      PART_NEW(&scratch, MlirNamedAttribute, table->tags.count);
  PartAttributes passing = {0};
  for (size_t i = 0; i < table->tags.count; ++i) {
    const PartTag *tag = table->tags.items[i];
    MlirNamedAttribute fields[] = {
        partNamed("backend", tag->backend),
        partNamed("compile_specs", tag->compileSpecs),
        partNamed("memory", tag->memory.ptr ? tag->memory : tag->name)};
    entries[i] = mlirNamedAttributeGet(
        mlirIdentifierGet(context, partStringValue(tag->name)),
        mlirDictionaryAttrGet(context, tag->memory.ptr ? 3 : 2, fields));
    if (tag->passesConstants)
      PART_PUSH(&scratch, &passing, tag->name);
  }
  partSetAttribute(
      module, PART_ATTR_PARTITIONS,
      mlirDictionaryAttrGet(context, (intptr_t)table->tags.count, entries));
  partRemoveAttribute(module, PART_ATTR_PASSES_CONSTANTS);
  if (passing.count)
    partSetAttribute(
        module, PART_ATTR_PASSES_CONSTANTS,
        mlirArrayAttrGet(context, (intptr_t)passing.count, passing.items));
  partArenaRelease(&scratch);
}

PartTag *partTagOf(const PartTagTable *table, MlirOperation op) {
  if (!table->tags.count || !op.ptr)
    return NULL;
  MlirAttribute name =
      mlirOperationGetDiscardableAttributeByName(op, partRef(PART_ATTR_TAG));
  return name.ptr ? partPointerMapGet(&table->byName, name.ptr).pointer : NULL;
}

PartTag *partEnclosingTag(const PartTagTable *table, MlirOperation op) {
  while (table->tags.count && !partTagOf(table, op) &&
         !partOpIs(op, "func.func"))
    op = mlirOperationGetParentOperation(op);
  return partOpIs(op, "func.func") ? NULL : partTagOf(table, op);
}

static void describeStep(PartText *text, const PartTagTable *table,
                         MlirOperation op) {
  const PartTag *tag = partTagOf(table, op);
  partTextPrintf(
      text, "%s at %s (%.*s)", partOpInfo(table->torch, op)->name,
      partPrintable(text->arena, partNodeName(text->arena, op), false),
      PART_SLICE(tag ? partStringValue(tag->name) : partRef("host")));
}

static bool failOnCycle(const PartTagTable *table, PartGraph *graph,
                        const PartTagGroups *groups) {
  const PartIndices *cycle = &groups->order.cycle;
  PartText text = {.arena = &graph->arena};
  for (size_t i = 0; i < cycle->count; ++i) {
    if (i == MostOpsShownOfCycle && i + 1 < cycle->count) {
      partTextPrintf(&text, " -> (%zu more)", cycle->count - 1 - i);
      i = cycle->count - 1;
    }
    partTextPrintf(&text, "%s", i ? " -> " : "");
    describeStep(&text, table, graph->vertices.items[cycle->items[i]].op);
  }
  const PartTag *tag =
      groups->tags.items[groups->order.groups[cycle->items[0]]];
  return partError(
      mlirOperationGetLocation(graph->vertices.items[cycle->items[0]].op),
      "the ops tagged '%.*s' form a cycle with the rest: %s",
      PART_SLICE(partStringValue(tag->name)), partTextRef(&text).data);
}

static bool isInsideOpTagged(const PartTagTable *table, MlirOperation op,
                             const PartTag *tag) {
  do
    op = mlirOperationGetParentOperation(op);
  while (op.ptr && partTagOf(table, op) != tag);
  return op.ptr;
}

bool partGroupByTag(const PartTagTable *table, PartGraph *graph,
                    PartTagGroups *out) {
  *out = (PartTagGroups){0};
  PartIndex *groups = PART_NEW(&graph->arena, PartIndex, graph->vertices.count);
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    const PartVertex *vertex = &graph->vertices.items[i];
    groups[i] = PART_NO_INDEX;
    if (vertex->role == PartRoleFollowsProducer) {
      PartIndex producer = partProducerOf(graph, i);
      groups[i] = producer < i ? groups[producer] : PART_NO_INDEX;
      continue;
    }
    PartTag *tag = partTagOf(table, vertex->op);
    if (!tag || partIsCopied(vertex->role))
      continue;
    if (tag->block != graph->block.ptr) {
      if (isInsideOpTagged(table, vertex->op, tag))
        continue;
      if (tag->block || graph->usesBeforeDefining)
        return partError(mlirOperationGetLocation(vertex->op),
                         "the ops tagged '%.*s' must be in one block, in which "
                         "values are defined before they are used",
                         PART_SLICE(partStringValue(tag->name)));
      tag->block = graph->block.ptr;
      tag->group = (PartIndex)out->tags.count;
      PART_PUSH(&graph->arena, &out->tags, tag);
    }
    groups[i] = tag->group;
  }
  out->order = partOrderGroups(graph, groups, out->tags.count);
  return !out->order.cycle.count || failOnCycle(table, graph, out);
}

void partTagTableForgetBlocks(const PartTagTable *table) {
  for (size_t i = 0; i < table->tags.count; ++i)
    table->tags.items[i]->block = NULL;
}

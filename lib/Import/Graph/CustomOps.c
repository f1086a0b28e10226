#include "Import/Graph/CustomOps.h"

#include "Attributes/Attributes.h"
#include "Import/Alias/Alias.h"
#include "Import/Graph/Arguments.h"

enum { KeywordKind = 2 };

static void setNames(PartImporter *importer, MlirOperation op,
                     const PartAttributes *names) {
  partSetAttribute(op, PART_ATTR_OPERAND_NAMES,
                   mlirArrayAttrGet(importer->torch.context,
                                    (intptr_t)names->count, names->items));
}

void partNameKeywordOperands(PartImporter *importer, const PartJson *node,
                             MlirOperation op) {
  PartAttributes names = {0};
  bool hasKeyword = false;
  PART_FOR_JSON(input, partJsonGet(node, "inputs")) {
    int64_t kind = 0;
    hasKeyword |= partJsonInteger(partJsonGet(input, "kind"), &kind) &&
                  kind == KeywordKind;
    PART_PUSH(importer->arena, &names,
              mlirStringAttrGet(importer->torch.context, partInputName(input)));
  }
  if (hasKeyword)
    setNames(importer, op, &names);
}

// auto_functionalized_v2 passes the tensors that own the written memory as
// `_all_bases`, and describes a written argument `y` by `_y_base_index` and, if
// it is a part of its base, by such as `_y_size` or `_y_slice_dim`.
bool partWritesWholeTensors(const PartJson *node) {
  const PartJson *inputs = partJsonGet(node, "inputs");
  PART_FOR_JSON(input, inputs) {
    MlirStringRef name = partInputName(input);
    if (partStartsWith(name, "_") && !partEquals(name, "_all_bases") &&
        !partEndsWith(name, "_base_index") && !partEndsWith(name, "_alias"))
      return false;
  }
  return partJsonText(partJsonGet(partJsonGet(partJsonAt(inputs, 0), "arg"),
                                  "as_operator"))
      .length;
}

static MlirValue importBase(PartScope *scope, const PartJson *index,
                            const PartSlots *bases) {
  int64_t at = 0;
  if (!partJsonInteger(partJsonChoice(index), &at))
    return partImportArgument(scope, index, partRef(""));
  if ((uint64_t)at < bases->count)
    return partSlotRead(scope, bases->items[at]);
  partImportFail(scope->importer, "a written argument has no base");
  return (MlirValue){0};
}

static bool importOperands(PartScope *scope, const PartJson *inputs,
                           PartValues *operands, PartAttributes *names) {
  PartImporter *importer = scope->importer;
  PartSlots bases = {0};
  PART_FOR_JSON(input, inputs) {
    if (partEquals(partInputName(input), "_all_bases") &&
        !partScopeSlots(scope, partJsonGet(input, "arg"), &bases))
      return false;
  }
  for (size_t i = 1; i < partJsonCount(inputs); ++i) {
    MlirStringRef name = partInputName(partJsonAt(inputs, i));
    const PartJson *argument = partJsonGet(partJsonAt(inputs, i), "arg");
    bool isWritten = partConsume(&name, "_");
    if (isWritten && !partEndsWith(name, "_base_index"))
      continue;
    name.length -= isWritten ? strlen("_base_index") : 0;
    PART_PUSH(importer->arena, operands,
              isWritten ? importBase(scope, argument, &bases)
                        : partImportArgument(scope, argument, partRef("")));
    if (!PART_LAST(operands).ptr)
      return false;
    PART_PUSH(importer->arena, names,
              mlirStringAttrGet(importer->torch.context, name));
  }
  return true;
}

// The wrapper puts the written arguments last.
static bool followSchema(PartScope *scope, const PartSchema *schema,
                         const PartAttributes *names, PartValues *operands) {
  PartValues ordered = {0};
  MlirStringRef rest = partRef(schema->arguments);
  for (PartSchemaArgument formal; partSchemaNextArgument(&rest, &formal);) {
    size_t at = 0;
    while (at < names->count &&
           !partSame(partStringValue(names->items[at]), formal.name))
      ++at;
    PART_PUSH(scope->importer->arena, &ordered,
              at < names->count ? operands->items[at]
                                : partBuildDefault(scope->builder, &formal));
    if (!PART_LAST(&ordered).ptr)
      return partImportFail(scope->importer, "%s needs the argument '%.*s'",
                            schema->name, PART_SLICE(formal.name));
  }
  *operands = ordered;
  return true;
}

// The wrapped op itself, which gives the tensors that it wrote after its own
// results.
bool partImportAutoFunctionalized(PartScope *scope, const PartJson *node) {
  PartImporter *importer = scope->importer;
  const PartJson *inputs = partJsonGet(node, "inputs");
  PartValues operands = {0};
  PartAttributes names = {0};
  PartReferences outputs = {0};
  if (!importOperands(scope, inputs, &operands, &names))
    return false;
  PART_FOR_JSON(output, partJsonGet(node, "outputs")) {
    if (!partJsonKeyIs(partJsonChoice(output), "as_none") &&
        !partFlattenArgument(importer, output, &outputs))
      return false;
  }
  PartResults results;
  if (!partDefineResults(scope, &outputs, &results))
    return false;
  MlirStringRef name =
      partJsonText(partJsonChoice(partJsonGet(partJsonAt(inputs, 0), "arg")));
  partConsume(&name, "torch.ops.");
  const PartSchema *schema = partSchemaFind(name);
  if (schema && !followSchema(scope, schema, &names, &operands))
    return false;
  MlirOperation op = partBuildOp(
      scope->builder, partCopy(importer->arena, name), operands.count,
      operands.items, outputs.count, results.types.items);
  if (!schema)
    setNames(importer, op, &names);
  partSetAttribute(op, PART_ATTR_FUNCTIONALIZED,
                   mlirUnitAttrGet(importer->torch.context));
  partGiveResults(&results, op);
  return true;
}

#include "Import/Graph/Dispatch.h"

#include "Import/Graph/Arguments.h"
#include "Import/Graph/CustomOps.h"
#include "Import/Graph/HigherOrder.h"
#include "Import/Graph/Mutation.h"
#include "Import/Graph/Sharing.h"
#include "Import/Graph/Strided.h"
#include "Import/Graph/Symbols.h"
#include "Import/Scope/Origin.h"

// An argument that the schema lacks may change the op's meaning.
static bool checkInputNames(PartImporter *importer, const PartNode *node) {
  PART_FOR_JSON(input, partJsonGet(node->json, "inputs")) {
    const char *name = partCopy(importer->arena, partInputName(input));
    if (partSchemaArgumentIndex(node->schema, name) < 0)
      return partImportFail(importer,
                            "%s has no argument '%s' in the PyTorch that this "
                            "release knows",
                            node->name, name);
  }
  return partImportFail(importer, "an argument is given twice");
}

static bool importSchemaOperands(PartScope *scope, PartNode *node) {
  PartImporter *importer = scope->importer;
  const PartJson *inputs = partJsonGet(node->json, "inputs");
  MlirStringRef rest = partRef(node->schema->arguments);
  size_t most = partSchemaArgumentCount(node->schema), matched = 0;
  node->arguments = PART_NEW(importer->arena, const PartJson *, most);
  node->operands = PART_NEW(importer->arena, MlirValue, most);
  for (PartSchemaArgument argument; partSchemaNextArgument(&rest, &argument);) {
    const PartJson *given = NULL;
    PART_FOR_JSON(input, inputs) {
      if (partSame(partInputName(input), argument.name))
        given = partJsonGet(input, "arg");
    }
    matched += given != NULL;
    MlirValue value = given ? partImportArgument(scope, given, argument.type)
                            : partBuildDefault(scope->builder, &argument);
    if (!value.ptr)
      return partImportFail(importer, "%s needs the argument '%.*s'",
                            node->name, PART_SLICE(argument.name));
    node->arguments[node->count] = given;
    node->operands[node->count++] = value;
  }
  return matched == partJsonCount(inputs) || checkInputNames(importer, node);
}

static bool importGivenOperands(PartScope *scope, PartNode *node) {
  PartArena *arena = scope->importer->arena;
  const PartJson *inputs = partJsonGet(node->json, "inputs");
  node->count = partJsonCount(inputs);
  node->arguments = PART_NEW(arena, const PartJson *, node->count);
  node->operands = PART_NEW(arena, MlirValue, node->count);
  for (size_t i = 0; i < node->count; ++i) {
    node->arguments[i] = partJsonGet(partJsonAt(inputs, i), "arg");
    node->operands[i] =
        partImportArgument(scope, node->arguments[i], partRef(""));
    if (!node->operands[i].ptr)
      return false;
  }
  return true;
}

// Whether an _assert_tensor_metadata only repeats what the graph's types say.
static bool holdsStatically(PartScope *scope, const PartJson *node) {
  const PartJson *inputs = partJsonGet(node, "inputs");
  const PartSlot *tensor = partScopeFind(
      scope, partJsonChoice(partJsonGet(partJsonAt(inputs, 0), "arg")));
  if (!tensor)
    return false;
  const PartType *type = partTypeInfo(&scope->importer->torch, tensor->type);
  PART_FOR_JSON(input, inputs) {
    const PartJson *choice = partJsonChoice(partJsonGet(input, "arg"));
    int64_t number = 0;
    if (partJsonKeyIs(choice, "as_none"))
      continue;
    if (partEquals(partInputName(input), "dtype") &&
        !(partJsonInteger(choice, &number) &&
          partDtypeFromArchiveCode(number) == type->dtype))
      return false;
    if (!partEquals(partInputName(input), "size"))
      continue;
    if ((int)partJsonCount(choice) != type->rank)
      return false;
    for (int dim = 0; dim < type->rank; ++dim)
      if (!partJsonInteger(partJsonAt(choice, (size_t)dim), &number) ||
          number != type->sizes[dim])
        return false;
  }
  return true;
}

static bool importOperator(PartScope *scope, PartNode *node) {
  if (partNodeWrites(scope, node))
    return partImportWrite(scope, node);
  if (!partRebaseStridedOp(scope, node))
    return false;
  MlirOperation op = partBuildNode(scope, node);
  if (op.ptr && node->schema)
    partRecordViews(scope, node, op);
  else if (op.ptr)
    partNameKeywordOperands(scope->importer, node->json, op);
  // Nothing else could tell a program how large a custom op's results get.
  if (op.ptr &&
      (!node->schema || partStartsWith(partRef(node->name), "llama.")))
    partBindShapes(scope, &node->results);
  return op.ptr;
}

// The weight that an access_subclass_inner_tensor reads a part of, or null.
static PartWeight *subclassOf(PartScope *scope, const PartJson *node) {
  const PartJson *argument =
      partJsonGet(partJsonAt(partJsonGet(node, "inputs"), 0), "arg");
  const PartSlot *slot = partScopeFind(scope, partJsonChoice(argument));
  return slot ? slot->weight : NULL;
}

static bool importInnerTensor(PartScope *scope, const PartJson *node) {
  const PartJson *attribute =
      partJsonGet(partJsonAt(partJsonGet(node, "inputs"), 1), "arg");
  PartWeight *inner = partCatalogInner(scope->importer, subclassOf(scope, node),
                                       partJsonText(partJsonChoice(attribute)));
  PartSlot *slot =
      inner ? partScopeDefine(scope, partJsonChoice(partJsonAt(
                                         partJsonGet(node, "outputs"), 0)))
            : NULL;
  if (!slot)
    return false;
  slot->weight = inner;
  return slot->meta ||
         partImportFail(scope->importer, "a part of a weight is not a tensor");
}

static bool importNode(PartScope *scope, const PartJson *json) {
  PartImporter *importer = scope->importer;
  MlirStringRef target = partJsonText(partJsonGet(json, "target"));
  if (!target.length ||
      !partJsonIs(partJsonGet(json, "inputs"), PartJsonArray) ||
      !partJsonIs(partJsonGet(json, "outputs"), PartJsonArray))
    return partImportFail(importer, "a node lacks a target, inputs or outputs");
  bool isOperator = partConsume(&target, "torch.ops.");
  if (partEquals(target, "aten._assert_tensor_metadata.default") &&
      holdsStatically(scope, json))
    return true;
  if (partEquals(target, "export.access_subclass_inner_tensor.default") &&
      subclassOf(scope, json))
    return importInnerTensor(scope, json);
  scope->builder->location = partNodeLocation(importer, json);
  if (isOperator && partConsume(&target, "higher_order."))
    return partImportHigherOrder(scope, json, target);
  PartNode node = {.json = json, .schema = partSchemaFind(target)};
  node.name =
      node.schema ? node.schema->name : partCopy(importer->arena, target);
  if (!(node.schema ? importSchemaOperands(scope, &node)
                    : importGivenOperands(scope, &node)))
    return false;
  if (isOperator)
    return importOperator(scope, &node);
  const char *name =
      partScalarOpName(importer, target, node.count, node.operands);
  partConsume(&target, "torch.");
  node.name = name ? name : partCopy(importer->arena, target);
  return partBuildNode(scope, &node).ptr;
}

bool partImportNodes(PartScope *scope) {
  enum { ViewStepsForEachNode = 16 };
  PartImporter *importer = scope->importer;
  const PartJson *nodes = partJsonGet(scope->graph, "nodes");
  if (!partJsonIs(nodes, PartJsonArray))
    return partImportFail(importer, "a graph lacks its list of nodes");
  MlirStringRef outerName = importer->nodeName;
  MlirLocation outerLocation = scope->builder->location;
  importer->viewSteps += partJsonCount(nodes) * ViewStepsForEachNode;
  PART_FOR_JSON(node, nodes) {
    importer->nodeName = partImportedNodeName(node);
    if (!importNode(scope, node) || importer->hasFailed)
      return false;
  }
  importer->nodeName = outerName;
  scope->builder->location = outerLocation;
  return true;
}

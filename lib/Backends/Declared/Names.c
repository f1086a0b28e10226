#include "Backends/Declared/Names.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"

static MlirStringRef namespaceOf(const char *name) {
  MlirStringRef rest = partRef(name);
  return partSplit(&rest, '.');
}

static void addName(MlirStringRef name, void *userData) {
  PartCatalogue *catalogue = userData;
  PartArena *arena = &catalogue->torch->arena;
  PART_PUSH(arena, &catalogue->ops,
            (PartKnownOp){.name = partCopy(arena, name)});
}

PartCatalogue partCatalogueCreate(PartTorch *torch, MlirOperation module) {
  PartCatalogue catalogue = {.torch = torch};
  PartArena *arena = &torch->arena;
  PartPointerMap isListed = {0};
  PART_FOR_NESTED_OPS (op, module) {
    const PartOpInfo *info = partOpInfo(torch, op);
    if (!partPointerMapAt(arena, &isListed, info)->index++)
      PART_PUSH(arena, &catalogue.ops,
                (PartKnownOp){info->name, info->schema, op});
  }
  for (size_t i = 0; partSchemaAt(i); ++i)
    PART_PUSH(arena, &catalogue.ops,
              (PartKnownOp){partSchemaAt(i)->name, .schema = partSchemaAt(i)});
  addName(partRef("higher_order.cond"), &catalogue);
  addName(partRef("higher_order.while_loop"), &catalogue);
  return catalogue;
}

// Whether the catalogue has every op of the namespace, which it learns now.
static bool knowsAllOf(PartCatalogue *catalogue, MlirStringRef space) {
  enum { Unasked, No, Yes };
  if (partIsOneOf(space, "aten prims quantized_decomposed"))
    return true;
  PartMapValue *known =
      partStringMapAt(&catalogue->torch->arena, &catalogue->spaces, space);
  size_t before = catalogue->ops.count;
  if (known->index == Unasked) {
    partBridgeListOps(catalogue->torch->context, space, addName, catalogue);
    known->index = catalogue->ops.count > before ? Yes : No;
  }
  return known->index == Yes;
}

// The name, or the pattern, as the catalogue would spell it. It ends in `.*`
// if it has no overload.
static const char *patternFor(PartArena *arena, const char *text) {
  MlirStringRef rest = partRef(text);
  if (strchr(text, '*')) {
    if (!partConsume(&rest, "torch.ops."))
      partConsume(&rest, "torch.");
    return rest.data;
  }
  MlirStringRef key = partRef(partOpKey(arena, rest));
  if (!partEndsWith(key, ".default") || partEndsWith(rest, ".default"))
    return key.data;
  return partFormat(arena, "%.*s*", (int)(key.length - strlen("default")),
                    key.data);
}

// With its overload only if `wanted` has one.
static MlirStringRef nearestName(const PartCatalogue *catalogue,
                                 MlirStringRef wanted, size_t *distance) {
  bool hasOverload = !partEndsWith(wanted, ".*");
  wanted.length -= hasOverload ? 0 : strlen(".*");
  PartNearest nearest = {.wanted = wanted};
  for (size_t i = 0; i < catalogue->ops.count; ++i) {
    const PartKnownOp *op = &catalogue->ops.items[i];
    MlirStringRef name = partRef(op->name), base = partSchemaBaseName(op->name);
    if (!hasOverload && (op->schema || partEndsWith(name, ".default")))
      name.length = (size_t)(base.data - name.data) + base.length;
    // No fewer edits will do than the lengths differ by.
    if (!nearest.best.data || (name.length < wanted.length + nearest.distance &&
                               wanted.length < name.length + nearest.distance))
      partNearestConsider(&nearest, name);
  }
  *distance = nearest.distance;
  return nearest.best;
}

// A name outside the namespaces that are known may be a custom op's, unless it
// is next to a name inside them.
static bool reportUnknown(PartCatalogue *catalogue, const char *text,
                          const char *pattern, MlirLocation location) {
  bool isBare = !strchr(pattern, '.');
  if (isBare)
    pattern = partFormat(&catalogue->torch->arena, "aten.%s.*", pattern);
  size_t distance = 0;
  MlirStringRef nearest = nearestName(catalogue, partRef(pattern), &distance);
  if (isBare || distance <= 2 || knowsAllOf(catalogue, namespaceOf(pattern)))
    return partError(location, "there is no op '%s'; the nearest is '%.*s'",
                     text, PART_SLICE(nearest));
  partWarning(location,
              "'%s' is not in the model, and nothing else is known of it; the "
              "nearest is '%.*s'",
              text, PART_SLICE(nearest));
  return true;
}

PartOpFamily *partFindFamily(PartCatalogue *catalogue, const char *text,
                             MlirLocation location) {
  PartArena *arena = &catalogue->torch->arena;
  PartMapValue *known =
      partStringMapAt(arena, &catalogue->families, partRef(text));
  if (known->pointer)
    return known->pointer;
  PartOpFamily *family = known->pointer = PART_NEW(arena, PartOpFamily, 1);
  const char *pattern = patternFor(arena, text);
  family->text = text;
  knowsAllOf(catalogue, namespaceOf(pattern));
  for (size_t i = 0; i < catalogue->ops.count; ++i) {
    const PartKnownOp *op = &catalogue->ops.items[i];
    if (!strcmp(op->name, text) ||
        partMatchesWildcard(partRef(op->name), partRef(pattern)))
      PART_PUSH(arena, &family->ops, *op);
  }
  return family->ops.count || reportUnknown(catalogue, text, pattern, location)
             ? family
             : NULL;
}

void partAddFamily(PartTorch *torch, PartOpSet *set,
                   const PartOpFamily *family) {
  partOpSetAdd(torch, set, partRef(family->text));
  for (size_t i = 0; i < family->ops.count && !strchr(family->text, '*'); ++i)
    partOpSetAdd(torch, set, partRef(family->ops.items[i].name));
}

typedef struct Lister {
  PartArena *arena;
  PartOpFamily *family;
} Lister;

static void addArgument(MlirStringRef name, void *userData) {
  Lister *lister = userData;
  if (!partStringMapAt(lister->arena, &lister->family->isNamed, name)->index++)
    PART_PUSH(lister->arena, &lister->family->arguments, name);
}

static void addArgumentsOf(PartTorch *torch, const PartKnownOp *op,
                           Lister *lister) {
  PartSchemaArgument argument;
  for (MlirStringRef rest = partRef(op->schema ? op->schema->arguments : "");
       partSchemaNextArgument(&rest, &argument);)
    addArgument(argument.name, lister);
  if (op->schema)
    return;
  partBridgeListAttributes(torch->context, partRef(op->name), addArgument,
                           lister);
  if (!op->sample.ptr)
    return;
  MlirAttribute names = partGetAttribute(op->sample, PART_ATTR_OPERAND_NAMES);
  for (intptr_t i = 0; names.ptr && mlirAttributeIsAArray(names) &&
                       i < mlirArrayAttrGetNumElements(names);
       ++i)
    addArgument(partStringValue(mlirArrayAttrGetElement(names, i)), lister);
  for (intptr_t i = 0; !partOpInfo(torch, op->sample)->isTorch &&
                       i < mlirOperationGetNumAttributes(op->sample);
       ++i)
    addArgument(
        mlirIdentifierStr(mlirOperationGetAttribute(op->sample, i).name),
        lister);
}

bool partCheckArgumentName(PartTorch *torch, PartOpFamily *family,
                           MlirStringRef name, MlirLocation location) {
  enum { MostListed = 16 };
  Lister lister = {&torch->arena, family};
  if (!family->arguments.count) {
    for (size_t i = 0; i < family->ops.count; ++i)
      addArgumentsOf(torch, &family->ops.items[i], &lister);
    for (MlirStringRef rest = partRef("result results operands"); rest.length;)
      addArgument(partSplit(&rest, ' '), &lister);
  }
  if (!family->ops.count || partStringMapGet(&family->isNamed, name).index)
    return true;
  PartNearest nearest = {.wanted = name};
  PartText all = {.arena = &torch->arena};
  for (size_t i = 0; i < family->arguments.count; ++i) {
    partNearestConsider(&nearest, family->arguments.items[i]);
    if (i < MostListed)
      partTextPrintf(&all, "%s%.*s", i ? ", " : "",
                     PART_SLICE(family->arguments.items[i]));
  }
  return partError(
      location, "%s has no argument '%.*s'; the nearest is '%.*s' (of %s%s)",
      family->text, PART_SLICE(name), PART_SLICE(nearest.best), all.data,
      family->arguments.count > MostListed ? ", ..." : "");
}

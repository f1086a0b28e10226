#include "Import/Scope/Scope.h"

typedef struct Name {
  const PartJson *meta;
  PartSlot *slot;
} Name;

static Name *nameAt(PartScope *scope, MlirStringRef text) {
  PartArena *arena = scope->importer->arena;
  return partMapObject(arena, partStringMapAt(arena, &scope->names, text),
                       sizeof(Name));
}

PartScope partScopeCreate(PartImporter *importer, const PartJson *graph,
                          PartBuilder *builder) {
  PartScope scope = {.importer = importer, .graph = graph, .builder = builder};
  PART_FOR_JSON(meta, partJsonGet(graph, "tensor_values")) {
    nameAt(&scope, partJsonKey(meta))->meta = meta;
  }
  return scope;
}

MlirStringRef partReferenceName(const PartJson *reference) {
  if (partJsonKeyIs(reference, "as_graph"))
    return partRef("");
  const PartJson *name = partJsonGet(reference, "name");
  return partJsonText(name ? name : partJsonGet(reference, "as_name"));
}

static MlirType tensorType(PartImporter *importer, MlirStringRef name,
                           const PartJson *meta) {
  PartLayout layout;
  const char *problem =
      meta ? partLayoutRead(meta, false, &layout) : "has no type";
  if (!problem)
    return partTensorType(&importer->torch, layout.rank, layout.sizes,
                          layout.dtype);
  partImportFail(importer, "the tensor '%.*s' %s", PART_SLICE(name), problem);
  return (MlirType){0};
}

static MlirType scalarType(PartImporter *importer, const PartJson *reference) {
  static const struct {
    const char *keys, *type;
  } Types[] = {
      {"as_sym_int as_int", "!torch.int"},
      {"as_sym_float as_float", "!torch.float"},
      {"as_sym_bool as_bool", "!torch.bool"},
      {"as_none", "!torch.none"},
      {"as_string", "!torch.str"},
      {"as_custom_obj", "!torch.any"},
  };
  for (size_t i = 0; i < PART_COUNT(Types); ++i)
    if (partIsOneOf(partJsonKey(reference), Types[i].keys))
      return partTypeFromText(&importer->torch, Types[i].type);
  partImportFail(importer, "cannot import a value of the kind '%.*s'",
                 PART_SLICE(partJsonKey(reference)));
  return (MlirType){0};
}

PartSlot *partScopeDefine(PartScope *scope, const PartJson *reference) {
  PartImporter *importer = scope->importer;
  MlirStringRef text = partReferenceName(reference);
  PartSlot *slot = PART_NEW(importer->arena, PartSlot, 1);
  Name *name = nameAt(scope, text);
  name->slot = slot;
  if (partJsonKeyIs(reference, "as_tensor")) {
    slot->meta = name->meta;
    slot->type = tensorType(importer, text, name->meta);
  } else {
    slot->type = scalarType(importer, reference);
  }
  return slot->type.ptr ? slot : NULL;
}

bool partScopeBind(PartScope *scope, const PartJson *reference,
                   PartSlot *slot) {
  if (partJsonKeyIs(reference, "as_tensor") && !slot->meta)
    return partImportFail(scope->importer, "'%.*s' is not given a tensor",
                          PART_SLICE(partReferenceName(reference)));
  nameAt(scope, partReferenceName(reference))->slot = slot;
  return true;
}

PartSlot *partScopeFind(PartScope *scope, const PartJson *reference) {
  MlirStringRef text = partReferenceName(reference);
  const Name *name = partStringMapGet(&scope->names, text).pointer;
  if (text.length && name && name->slot &&
      (name->slot->value.ptr || name->slot->weight))
    return name->slot;
  partImportFail(scope->importer, "'%.*s' is used before it is defined",
                 PART_SLICE(text));
  return NULL;
}

// An item of `as_tensors` is what `as_tensor` would hold, and so on.
static const PartJson *asSingle(PartArena *arena, const PartJson *list,
                                const PartJson *item) {
  PartJson *single = PART_NEW(arena, PartJson, 1);
  *single = *item;
  single->key = list->key;
  single->keyLength = list->keyLength - 1;
  return single;
}

static const PartJson *unwrapOptional(const PartJson *choice) {
  return partJsonKeyIs(choice, "as_optional_tensor") ? partJsonChoice(choice)
                                                     : choice;
}

bool partFlattenArgument(PartImporter *importer, const PartJson *argument,
                         PartReferences *out) {
  PartArena *arena = importer->arena;
  const PartJson *choice = partJsonChoice(argument);
  if (!choice)
    return partImportFail(importer, "an argument is malformed");
  if (!partJsonIs(choice, PartJsonArray) ||
      !partEndsWith(partJsonKey(choice), "s")) {
    PART_PUSH(arena, out, unwrapOptional(choice));
    return true;
  }
  PART_FOR_JSON(item, choice) {
    PART_PUSH(arena, out, unwrapOptional(asSingle(arena, choice, item)));
  }
  return true;
}

bool partDefineResults(PartScope *scope, const PartReferences *references,
                       PartResults *out) {
  *out = (PartResults){0};
  for (size_t i = 0; i < references->count; ++i) {
    PartSlot *slot = partScopeDefine(scope, references->items[i]);
    if (!slot)
      return false;
    PART_PUSH(scope->importer->arena, &out->slots, slot);
    PART_PUSH(scope->importer->arena, &out->types, slot->type);
  }
  return true;
}

void partGiveResults(const PartResults *results, MlirOperation op) {
  for (size_t i = 0; i < results->slots.count; ++i)
    results->slots.items[i]->value = partResult(op, (intptr_t)i);
}

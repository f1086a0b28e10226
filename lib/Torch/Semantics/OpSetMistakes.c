// Finds the entries of a user's op list that can match no op.
#include "Bridge/Bridge.h"
#include "Torch/Semantics/OpSet.h"

// Each costs a search through all of PyTorch's ops.
enum { MostWarnings = 20 };

static const char *const SchemaNames[] = {
#define SCHEMA(name, ...) name,
#include "Torch/Dialect/Schemas.inc"
};

typedef PART_VECTOR(const PartOpInfo *) Kinds;

static MlirStringRef namespaceOf(const char *name) {
  MlirStringRef rest = partRef(name);
  return partSplit(&rest, '.');
}

static bool isSameOp(const char *a, const char *b) {
  return partSame(namespaceOf(a), namespaceOf(b)) &&
         partSame(partSchemaBaseName(a), partSchemaBaseName(b));
}

// The name that was probably meant, for `relu` or `edge.aten.relu.default`.
static const char *withNamespace(PartArena *arena, const char *key) {
  const char *inner = strstr(key, ".aten.");
  if (inner)
    return partOpKey(arena, partRef(inner + 1));
  return strchr(key, '.') || strchr(key, '*')
             ? key
             : partFormat(arena, "aten.%s.default", key);
}

static bool fitsASchema(const char *key) {
  for (size_t i = 0; strchr(key, '*') && i < PART_COUNT(SchemaNames); ++i)
    if (partMatchesWildcard(partRef(SchemaNames[i]), partRef(key)))
      return true;
  return partSchemaFind(partRef(key));
}

// For an entry that matches no op of the module. Nothing is known of a custom
// op, nor of a dialect that the module does not use.
static bool isMistake(PartTorch *torch, PartOpSet *set, const Kinds *kinds,
                      const char *text, const char *key) {
  MlirStringRef space = namespaceOf(key);
  bool isPattern = strchr(text, '*');
  for (size_t i = 0; i < kinds->count && !isPattern; ++i) {
    const PartOpInfo *kind = kinds->items[i];
    if (!kind->isTorch && partSame(space, namespaceOf(kind->name)) &&
        mlirContextIsRegisteredOperation(torch->context, partRef(kind->name)))
      return !mlirContextIsRegisteredOperation(torch->context, partRef(text));
    // `aten.add` is an op on numbers, and hardly what was meant.
    if (kind->isTorch && isSameOp(kind->key, key) &&
        partEndsWith(partRef(key), ".default") &&
        !partEndsWith(partRef(text), ".default") &&
        !partOpSetHas(torch, set, kind))
      return true;
  }
  PartNearest aten = {.wanted = space};
  partNearestConsider(&aten, partRef("aten"));
  if (isPattern)
    return !aten.distance &&
           !fitsASchema(text + (partStartsWith(partRef(text), "torch.")
                                    ? strlen("torch.")
                                    : 0)) &&
           !fitsASchema(key);
  return !fitsASchema(key) &&
         (aten.distance <= 2 ||
          partIsOneOf(space, "prims quantized_decomposed") ||
          withNamespace(&torch->arena, key) != key);
}

// Another overload of the same op is nearer than any other op, and an op of the
// module is nearer than one that is as many edits away.
static MlirStringRef nearestName(const Kinds *kinds, const char *wanted) {
  PartNearest any = {.wanted = partRef(wanted)}, overload = any;
  size_t count = kinds->count + PART_COUNT(SchemaNames);
  for (size_t i = 0; i < kinds->count; ++i)
    if (!kinds->items[i]->isTorch &&
        partSame(namespaceOf(wanted), namespaceOf(kinds->items[i]->name))) {
      count = kinds->count; // a dialect's names have no overload
      any.wanted.length -=
          partEndsWith(any.wanted, ".default") ? strlen(".default") : 0;
    }
  for (size_t i = 0; i < count; ++i) {
    if (i == kinds->count && overload.best.data)
      break;
    const char *name = i < kinds->count ? kinds->items[i]->name
                                        : SchemaNames[i - kinds->count];
    partNearestConsider(isSameOp(name, wanted) ? &overload : &any,
                        partRef(name));
  }
  return overload.best.data ? overload.best : any.best;
}

static bool matchesAKind(PartTorch *torch, const Kinds *kinds,
                         MlirStringRef entry) {
  PartOpSet alone = {0};
  partOpSetAdd(torch, &alone, entry);
  for (size_t i = 0; i < kinds->count; ++i)
    if (partOpSetHas(torch, &alone, kinds->items[i]))
      return true;
  return false;
}

void partOpSetWarnOfMistakes(PartTorch *torch, PartOpSet *set,
                             MlirOperation module) {
  PartArena *arena = &torch->arena;
  Kinds kinds = {0};
  PartPointerMap isListed = {0};
  PART_FOR_NESTED_OPS (op, module)
    if (!partPointerMapAt(arena, &isListed, partOpInfo(torch, op))->index++)
      PART_PUSH(arena, &kinds, partOpInfo(torch, op));
  size_t warnings = 0;
  for (size_t i = 0; i < set->written.count && warnings < MostWarnings; ++i) {
    const PartOpEntry *entry = &set->written.items[i];
    const char *text = entry->text.data, *key = partOpKey(arena, entry->text);
    if (!strchr(key, '.') && partEndsWith(entry->text, "_copy"))
      key = partOpKey(arena, partRef(withNamespace(arena, key)));
    if (!isMistake(torch, set, &kinds, text, key) ||
        matchesAKind(torch, &kinds, entry->text))
      continue;
    MlirStringRef nearest = nearestName(&kinds, withNamespace(arena, key));
    // A list may pair each `.Tensor` with a `.Scalar`, and lose nothing by it.
    if (isSameOp(nearest.data, key) &&
        partStringMapGet(&set->names, nearest).index)
      continue;
    partWarning(
        entry->location, "op list: '%s' matches no op; the nearest is '%.*s'%s",
        text, PART_SLICE(nearest),
        ++warnings == MostWarnings ? ". Later entries are not checked" : "");
  }
}

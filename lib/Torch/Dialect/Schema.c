#include "Torch/Dialect/Schema.h"

#include <stdlib.h>

// Sorted by name.
static const PartSchema Schemas[] = {
#define MUTATES PartSchemaMutates
#define ALIASES PartSchemaAliases
#define RANDOM PartSchemaRandom
#define CORE PartSchemaCore
#define POINTWISE PartSchemaPointwise
#define RESHAPES_IN_PLACE PartSchemaReshapesInPlace
#define SCHEMA(...) {__VA_ARGS__},
#include "Torch/Dialect/Schemas.inc"
};

static int compareName(const void *key, const void *element) {
  const MlirStringRef *name = key;
  MlirStringRef other = partRef(((const PartSchema *)element)->name);
  return partCompare(*name, other);
}

const PartSchema *partSchemaFind(MlirStringRef name) {
  return bsearch(&name, Schemas, PART_COUNT(Schemas), sizeof(Schemas[0]),
                 compareName);
}

const PartSchema *partSchemaAt(size_t index) {
  return index < PART_COUNT(Schemas) ? &Schemas[index] : NULL;
}

MlirStringRef partSchemaBaseName(const char *name) {
  MlirStringRef rest = partRef(name);
  partSplit(&rest, '.');
  return partSplit(&rest, '.');
}

bool partSchemaNextArgument(MlirStringRef *rest, PartSchemaArgument *out) {
  if (!rest->length)
    return false;
  out->defaultValue = partSplit(rest, ';');
  out->name = partSplit(&out->defaultValue, ' ');
  out->type = partSplit(&out->defaultValue, ' ');
  out->isWritten = partEndsWith(out->name, "!");
  out->name.length -= out->isWritten;
  return true;
}

size_t partSchemaArgumentCount(const PartSchema *schema) {
  size_t count = schema->arguments[0] != '\0';
  for (const char *at = schema->arguments; *at; ++at)
    count += *at == ';';
  return count;
}

int partSchemaArgumentIndex(const PartSchema *schema, const char *name) {
  MlirStringRef rest = partRef(schema->arguments);
  PartSchemaArgument argument;
  for (int index = 0; partSchemaNextArgument(&rest, &argument); ++index)
    if (partEquals(argument.name, name))
      return index;
  return -1;
}

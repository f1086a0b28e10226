// PyTorch's operator schemas give the names, order, types and defaults of
// arguments. The table is constant, so nothing here needs freeing.
#ifndef PART_TORCH_DIALECT_SCHEMA_H
#define PART_TORCH_DIALECT_SCHEMA_H

#include "Support/Text.h"

enum {
  PartSchemaMutates = 1 << 0,
  PartSchemaAliases = 1 << 1, // the result may be a view of the first argument
  PartSchemaRandom = 1 << 2,
  PartSchemaCore = 1 << 3,
  PartSchemaPointwise = 1 << 4,
  PartSchemaReshapesInPlace = 1 << 5,
};

typedef struct PartSchema {
  const char *name; // such as aten.relu.default
  unsigned flags;
  unsigned results;
  // If the op writes one argument, this names the op that returns that value
  // instead, from the same arguments without `out`. Otherwise it is empty.
  const char *functionalTwin;
  const char *arguments; // read with partSchemaNextArgument
} PartSchema;

typedef struct PartSchemaArgument {
  MlirStringRef name;
  // This is Tensor, int, float, bool, str, number or other, with any `?` or
  // `[]` after it.
  MlirStringRef type;
  MlirStringRef defaultValue; // as Python spells it; empty if there is none
  bool isWritten;
} PartSchemaArgument;

// Returns null if PyTorch has no such op.
const PartSchema *partSchemaFind(MlirStringRef name);

// Returns the schemas in order of name, and null past the last.
const PartSchema *partSchemaAt(size_t index);

// Returns the middle of a name, such as the `relu` of aten.relu.default.
MlirStringRef partSchemaBaseName(const char *name);

// Takes the first argument off `*rest`, which starts as `schema->arguments`.
bool partSchemaNextArgument(MlirStringRef *rest, PartSchemaArgument *out);
size_t partSchemaArgumentCount(const PartSchema *schema);
// Returns the position of the argument `name`, or -1 if there is none.
int partSchemaArgumentIndex(const PartSchema *schema, const char *name);

#endif

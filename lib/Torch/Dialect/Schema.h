// PyTorch's operator schemas: argument names, order, types and defaults.
// The table is constant, so nothing here needs freeing.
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
  // For an op that writes one argument: the op that returns that value
  // instead, from the same arguments less `out`. Otherwise empty.
  const char *functionalTwin;
  const char *arguments; // read with partSchemaNextArgument
} PartSchema;

typedef struct PartSchemaArgument {
  MlirStringRef name;
  // Tensor, int, float, bool, str, number or other, then `?` and `[]`.
  MlirStringRef type;
  MlirStringRef defaultValue; // as Python spells it; empty if there is none
  bool isWritten;
} PartSchemaArgument;

// Null if PyTorch has no such op.
const PartSchema *partSchemaFind(MlirStringRef name);

// All of them, by name; null past the last.
const PartSchema *partSchemaAt(size_t index);

// The `relu` of aten.relu.default.
MlirStringRef partSchemaBaseName(const char *name);

// Takes the first argument off `*rest`, which starts as `schema->arguments`.
bool partSchemaNextArgument(MlirStringRef *rest, PartSchemaArgument *out);
size_t partSchemaArgumentCount(const PartSchema *schema);
// The position of the argument `name`, or -1.
int partSchemaArgumentIndex(const PartSchema *schema, const char *name);

#endif

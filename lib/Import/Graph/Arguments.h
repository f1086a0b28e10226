// Builds the operands that a node's arguments stand for.
#ifndef PART_IMPORT_GRAPH_ARGUMENTS_H
#define PART_IMPORT_GRAPH_ARGUMENTS_H

#include "Import/Scope/Scope.h"

// Builds the value of the union `argument`. `type` is the schema's, or empty.
MlirValue partImportArgument(PartScope *scope, const PartJson *argument,
                             MlirStringRef type);
// Appends a slot for each item of `argument`, even for a constant.
bool partScopeSlots(PartScope *scope, const PartJson *argument, PartSlots *out);

static inline MlirStringRef partInputName(const PartJson *input) {
  return partJsonText(partJsonGet(input, "name"));
}

#endif

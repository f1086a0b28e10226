#ifndef PART_IMPORT_SCOPE_SCOPE_H
#define PART_IMPORT_SCOPE_SCOPE_H

#include "Import/Archive/Weights.h"

// A slot holds a value of the graph. All names of one tensor share a slot.
typedef struct PartSlot {
  MlirValue value; // may be stale or not built yet: use partSlotRead
  MlirType type;
  const PartJson *meta; // null unless it is a tensor
  PartWeight *weight;
  MlirValue first; // of an input or weight: its value before any write
  bool isInput;
  struct PartAlias *alias; // null until it is viewed or written
} PartSlot;

typedef PART_VECTOR(PartSlot *) PartSlots;

// A scope maps the names of one graph to their slots.
typedef struct PartScope {
  PartImporter *importer;
  const PartJson *graph;
  PartBuilder *builder;
  PartStringMap names;
  PartDtype autocast; // PartDtypeUnknown if it is off
} PartScope;

PartScope partScopeCreate(PartImporter *importer, const PartJson *graph,
                          PartBuilder *builder);
// Returns the name in a reference, which is a member such as `"as_tensor":
// {...}`. The name is empty if the member is a constant or a list.
MlirStringRef partReferenceName(const PartJson *reference);
// Adds a slot with no value yet, of the type that the graph gives `reference`.
PartSlot *partScopeDefine(PartScope *scope, const PartJson *reference);
// Makes `reference` another name for `slot`.
bool partScopeBind(PartScope *scope, const PartJson *reference, PartSlot *slot);
PartSlot *partScopeFind(PartScope *scope, const PartJson *reference);

typedef PART_VECTOR(const PartJson *) PartReferences;
// Appends the member that the union `argument` holds, or one reference for each
// item if that member is a list.
bool partFlattenArgument(PartImporter *importer, const PartJson *argument,
                         PartReferences *out);

typedef struct PartResults {
  PartSlots slots;
  PartTypes types;
} PartResults;
// Defines a slot for each reference, to be given the results of an op.
bool partDefineResults(PartScope *scope, const PartReferences *references,
                       PartResults *out);
void partGiveResults(const PartResults *results, MlirOperation op);

#endif

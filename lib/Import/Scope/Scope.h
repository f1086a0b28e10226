// The names of one graph.
#ifndef PART_IMPORT_SCOPE_SCOPE_H
#define PART_IMPORT_SCOPE_SCOPE_H

#include "Import/Archive/Weights.h"

// A value of the graph. Names that stand for one tensor share a slot.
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

// A graph, which has names of its own.
typedef struct PartScope {
  PartImporter *importer;
  const PartJson *graph;
  PartBuilder *builder;
  PartStringMap names;
  PartDtype autocast; // PartDtypeUnknown if it is off
} PartScope;

PartScope partScopeCreate(PartImporter *importer, const PartJson *graph,
                          PartBuilder *builder);
// A reference names a value: it is a member such as `"as_tensor": {...}`. This
// is empty for a member that is a constant or a list.
MlirStringRef partReferenceName(const PartJson *reference);
// A slot with no value yet, of the type that the graph gives `reference`.
PartSlot *partScopeDefine(PartScope *scope, const PartJson *reference);
// Makes `reference` another name for `slot`.
bool partScopeBind(PartScope *scope, const PartJson *reference, PartSlot *slot);
PartSlot *partScopeFind(PartScope *scope, const PartJson *reference);

typedef PART_VECTOR(const PartJson *) PartReferences;
// Appends what the union `argument` holds: its choice, or one for each item if
// that is a list.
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

// Gives tensors that share memory the values that they have in PyTorch.
#ifndef PART_IMPORT_ALIAS_ALIAS_H
#define PART_IMPORT_ALIAS_ALIAS_H

#include "Import/Alias/View.h"
#include "Import/Scope/Scope.h"

// Makes `slot`, whose value is up to date, a view of `parent`.
void partSlotSetView(PartImporter *importer, PartSlot *slot, PartSlot *parent,
                     PartAliasView view);
// Returns the value that `slot` has now, after all writes to its aliases.
MlirValue partSlotRead(PartScope *scope, PartSlot *slot);
bool partSlotWrite(PartScope *scope, PartSlot *slot, MlirValue value);
// Returns the tensor that owns the memory of `slot`.
PartSlot *partSlotRoot(PartSlot *slot);
// Erases the views, and their constants, that writes have left unused.
void partEraseSpareViews(PartImporter *importer, MlirOperation function);

#endif

#include "TorchToTosa/Integer/Integer.h"

const PartTosaRow partIntegerRows[] = {{0}};

bool partIntegerHas(const char *key) {
  (void)key;
  return false;
}

PartUnits partIntegerFindUnits(PartLowering *lowering, MlirBlock block) {
  (void)lowering;
  (void)block;
  return (PartUnits){0};
}

void partIntegerLowerUnit(PartLowering *lowering, const PartUnit *unit) {
  partTosaRefuse(lowering, PartReasonUnsupportedOp,
                 "%s has no integer lowering",
                 partOpInfo(lowering->torch, unit->op)->name);
}

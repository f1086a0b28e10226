#include "Tosa/Lowering.h"

#include "Torch/Semantics/Erase.h"

PartLowering *partLoweringCreate(PartTorch *torch, const PartTosaSpec *spec) {
  PartLowering *l = PART_NEW(&torch->arena, PartLowering, 1);
  l->torch = torch;
  l->spec = spec;
  l->driver = (PartTosaDriver){partTosaFindRow, partTosaLowerOp,
                               partTosaLowerBlock, partTosaLowerPieces};
  l->refusal.arena = &torch->arena;
  l->location = mlirLocationUnknownGet(torch->context);
  mlirContextGetOrLoadDialect(torch->context, partRef("tosa"));
  l->rules =
      partTosaRulesCreate(l->location, partTosaTargetEnv(&torch->arena, spec));
  return l;
}

void partLoweringDestroy(PartLowering *l) {
  partTosaRulesDestroy(l->rules);
  partArenaRelease(&l->arena);
}

static bool onlyGivesResults(MlirOperation op, void *userData) {
  (void)userData;
  return mlirOperationGetNumResults(op) && !mlirOperationGetNumRegions(op) &&
         partBridgeEffect(op) == PartEffectNone;
}

void partTosaEraseUnused(PartLowering *l, MlirBlock block) {
  PartOps ops = {0};
  PART_FOR_OPS (op, block) {
    PART_PUSH(&l->arena, &ops, op);
    if (mlirOperationGetNumRegions(op))
      partCollectOps(&l->arena, op, &ops);
  }
  partEraseUnused(&ops, onlyGivesResults, NULL);
}

bool partTosaReportFailure(PartLowering *l) {
  return partError(mlirOperationGetLocation(l->op), "cannot lower %s: %s",
                   partOpInfo(l->torch, l->op)->name, l->refusal.message);
}

#include "Export/Upgrade.h"

#include "Attributes/Compiled.h"
#include "Backends/Targets.h"
#include "Xnnpack/Xnnpack.h"

// The first version is a unit attribute.
enum { Version = 3 };

bool partNeedsUpgrade(MlirOperation module) {
  MlirAttribute version = partGetAttribute(module, PART_ATTR_COMPILED);
  return version.ptr && (mlirAttributeIsAUnit(version) ||
                         (mlirAttributeIsAInteger(version) &&
                          mlirIntegerAttrGetValueInt(version) < Version));
}

void partMarkCompiled(MlirOperation module) {
  MlirType type = mlirIntegerTypeGet(mlirOperationGetContext(module), 64);
  partSetAttribute(module, PART_ATTR_COMPILED,
                   mlirIntegerAttrGet(type, Version));
}

// A blob that `command=` made is the user's, and has another identifier.
static bool isOurs(MlirOperation op, const PartTarget *target) {
  enum { IdentifierAt = 4 };
  if (!partIsDefinition(op) || !partEquals(partBackendOf(op), target->backend))
    return false;
  MlirStringRef blob = partBlobOf(op);
  return blob.length > IdentifierAt &&
         partStartsWith(mlirStringRefCreate(blob.data + IdentifierAt,
                                            blob.length - IdentifierAt),
                        target->blobIdentifier);
}

static void forgetTag(PartArena *arena, MlirOperation partition) {
  MlirOperation module = mlirOperationGetParentOperation(partition);
  MlirAttribute tags = partGetAttribute(module, PART_ATTR_PARTITIONS);
  MlirStringRef tag =
      partStringValue(partGetAttribute(partition, PART_ATTR_TAG));
  if (partDictionaryGet(tags, tag).ptr)
    partSetAttribute(
        module, PART_ATTR_PARTITIONS,
        partDictionaryWith(tags, partCopy(arena, tag), (MlirAttribute){0}));
}

// XNNPACK once took some ops that it computes in another way. Such a
// partition becomes a plain function, which the host runs.
static bool givesBack(PartTorch *torch, PartFates *fates,
                      MlirOperation partition) {
  static const char *const Attributes[] = {PART_ATTR_TAG,
                                           PART_ATTR_BACKEND,
                                           PART_ATTR_COMPILE_SPECS,
                                           PART_ATTR_MEMORY,
                                           PART_ATTR_BLOB,
                                           PART_ATTR_DELEGATE,
                                           PART_ATTR_NAMED_DATA,
                                           PART_ATTR_EXTRA_BYTES,
                                           PART_ATTR_CONSTANT_ARGUMENTS};
  if (!partEquals(partBackendOf(partition), "xnnpack"))
    return false;
  PartRefusal refusal = {.arena = &torch->arena};
  PART_FOR_OPS (op, partFirstBlock(partition)) {
    if (partOpRole(torch, op) != PartRoleNode ||
        partXnnAccepts(torch, fates, op, &refusal))
      continue;
    partWarning(mlirOperationGetLocation(op),
                "'%.*s' now runs on the host, since %s; for speed, partition "
                "the model again",
                PART_SLICE(partSymbolName(partition)), refusal.message);
    forgetTag(&torch->arena, partition);
    for (size_t i = 0; i < PART_COUNT(Attributes); ++i)
      partRemoveAttribute(partition, Attributes[i]);
    return true;
  }
  return false;
}

static bool compileAgain(PartTorch *torch, MlirOperation module,
                         const PartTarget *target) {
  PartArena *arena = &torch->arena;
  PartFates fates = {0};
  PartOps partitions = {0};
  PartAttributes delegates = {0};
  PART_FOR_OPS (op, partFirstBlock(module))
    if (isOurs(op, target) && partDelegateOf(op).length &&
        !givesBack(torch, &fates, op)) {
      PART_PUSH(arena, &partitions, op);
      PART_PUSH(arena, &delegates, partGetAttribute(op, PART_ATTR_DELEGATE));
    }
  bool succeeded = !partitions.count ||
                   target->compile(module, &partitions, target->delegate);
  for (size_t i = 0; i < partitions.count; ++i)
    partSetAttribute(partitions.items[i], PART_ATTR_DELEGATE,
                     delegates.items[i]);
  return succeeded;
}

bool partUpgradeCompiled(MlirOperation module) {
  if (!partNeedsUpgrade(module))
    return true;
  PartTorch torch = partTorchCreate(module);
  bool succeeded = true;
  for (size_t i = 0; partTargetAt(i) && succeeded; ++i)
    succeeded = !partTargetAt(i)->compile ||
                compileAgain(&torch, module, partTargetAt(i));
  partTorchDestroy(&torch);
  if (succeeded)
    partMarkCompiled(module);
  return succeeded;
}

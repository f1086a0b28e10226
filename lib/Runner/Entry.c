#include "Runner/Entry.h"

#include "Bridge/Bridge.h"
#include "Rewrite/Walk.h"

MlirOperation partFindFunction(MlirOperation module, const char *name,
                               const MlirLocation *errors) {
  PartNearest nearest = {.wanted = partRef(name ? name : "main")};
  MlirOperation last = {0}, lastPublic = {0};
  size_t count = 0, publicCount = 0;
  PART_FOR_OPS (op, partFirstBlock(module)) {
    if (!partIsDefinition(op))
      continue;
    if (partSame(partSymbolName(op), nearest.wanted))
      return op;
    partNearestConsider(&nearest, partSymbolName(op));
    last = op;
    ++count;
    if (!partGetAttribute(op, "sym_visibility").ptr) {
      lastPublic = op;
      ++publicCount;
    }
  }
  if (!name && (count == 1 || publicCount == 1))
    return count == 1 ? last : lastPublic;
  if (!errors)
    return (MlirOperation){0};
  MlirLocation location = *errors;
  if (!count)
    partError(location, "there is no function to run");
  else if (name)
    partError(location, "there is no function '%s'; did you mean '%.*s'?", name,
              PART_SLICE(nearest.best));
  else
    partError(location,
              "there is no 'main' among the %zu functions; choose one, as in "
              "--function=%.*s",
              count, PART_SLICE(nearest.best));
  return (MlirOperation){0};
}

static MlirOperation firstCall(MlirOperation function) {
  PART_FOR_NESTED_OPS (op, function)
    if (partOpIs(op, "func.call"))
      return op;
  return (MlirOperation){0};
}

MlirOperation partChooseFunction(MlirOperation module, const char *name) {
  MlirLocation location = mlirOperationGetLocation(module);
  MlirOperation function = partFindFunction(module, name, &location);
  if (!function.ptr)
    return function;
  PartArena arena = {0};
  PartStringMap functions = partFunctionsByName(&arena, module);
  partInlineCalls(function, &functions);
  partArenaRelease(&arena);
  MlirOperation call = firstCall(function);
  if (call.ptr)
    partError(
        mlirOperationGetLocation(call),
        "cannot run the call of '%.*s', which is recursive or has no body",
        PART_SLICE(partCalleeName(call)));
  else if (partNextBlock(partFirstBlock(function)).ptr)
    partError(mlirOperationGetLocation(function),
              "cannot run a function of several blocks");
  else
    return function;
  return (MlirOperation){0};
}

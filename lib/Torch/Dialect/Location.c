#include "Torch/Dialect/Location.h"

MlirLocation partOriginLocation(MlirContext context, const PartOrigin *origin) {
  MlirLocation location =
      origin->file.length
          ? mlirLocationFileLineColGet(context, origin->file, origin->line,
                                       origin->column)
          : mlirLocationUnknownGet(context);
  if (!origin->node.length)
    return location;
  if (origin->module.length)
    location = mlirLocationNameGet(context, origin->module, location);
  return mlirLocationNameGet(context, origin->node, location);
}

// A fused location counts as its first part.
static MlirLocation firstFused(MlirLocation fused) {
  PartArena arena = {0};
  unsigned count = mlirLocationFusedGetNumLocations(fused);
  MlirLocation *parts = PART_NEW(&arena, MlirLocation, count + 1);
  mlirLocationFusedGetLocations(fused, parts);
  MlirLocation first = parts[0];
  partArenaRelease(&arena);
  return first;
}

PartOrigin partOriginAt(MlirLocation location) {
  PartOrigin origin = {partRef(""), partRef(""), partRef(""), 0, 0};
  while (location.ptr && !mlirLocationIsAFileLineColRange(location)) {
    if (mlirLocationIsAName(location)) {
      MlirStringRef *part = origin.node.length ? &origin.module : &origin.node;
      if (!part->length)
        *part = mlirIdentifierStr(mlirLocationNameGetName(location));
      location = mlirLocationNameGetChildLoc(location);
    } else if (mlirLocationIsACallSite(location)) {
      location = mlirLocationCallSiteGetCallee(location);
    } else if (mlirLocationIsAFused(location)) {
      location = firstFused(location);
    } else {
      return origin;
    }
  }
  if (location.ptr) {
    origin.file =
        mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location));
    origin.line = (unsigned)mlirLocationFileLineColRangeGetStartLine(location);
    origin.column =
        (unsigned)mlirLocationFileLineColRangeGetStartColumn(location);
  }
  return origin;
}

PartOrigin partOriginOf(MlirOperation op) {
  return partOriginAt(mlirOperationGetLocation(op));
}

MlirStringRef partNodeName(PartArena *arena, MlirOperation op) {
  PartOrigin origin = partOriginOf(op);
  if (origin.node.length)
    return origin.node;
  if (!origin.file.length)
    origin.file = partRef("unknown");
  return partRef(partFormat(arena, "%.*s:%u:%u", PART_SLICE(origin.file),
                            origin.line, origin.column));
}

const char *partSourceLine(PartArena *arena, MlirOperation op) {
  PartOrigin origin = partOriginOf(op);
  if (!origin.file.length)
    return "";
  return partFormat(arena, "%.*s:%u", PART_SLICE(origin.file), origin.line);
}

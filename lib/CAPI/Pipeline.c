// Passes by name, and the pass that each kind of target stands for.
#include "Backends/Targets.h"
#include "Export/Compile.h"
#include "Export/Program.h"
#include "part-c/Part.h"

// The first that matches counts. A backend's own name needs no row.
static const struct {
  const char *pattern, *pass, *option;
} TargetKinds[] = {
    {"*/*", "custom-partition", "target-file"},
    {"*.yaml", "custom-partition", "target-file"},
    {"*.yml", "custom-partition", "target-file"},
    {"ethos-*", "arm-partition", "target"},
    {"vgf", "arm-partition", "target"},
    {"arm", "arm-partition", NULL},
};

static void reportOptions(MlirStringRef problem, void *location) {
  partError(*(MlirLocation *)location, "%.*s", PART_SLICE(problem));
}

static MlirPass createPass(MlirLocation location, const char *name,
                           MlirStringRef options) {
  return partCreatePass(partRef(name), options, reportOptions, &location);
}

static MlirPass createTargetPass(PartArena *arena, MlirLocation location,
                                 MlirStringRef target, const char *more) {
  for (size_t i = 0; i < PART_COUNT(TargetKinds); ++i) {
    if (!partMatchesWildcard(target, partRef(TargetKinds[i].pattern)))
      continue;
    // MLIR's options have no escapes.
    int quote = partContains(target, partRef("\"")) ? '\'' : '"';
    const char *option = TargetKinds[i].option;
    return createPass(
        location, TargetKinds[i].pass,
        partRef(option ? partFormat(arena, "%s=%c%.*s%c %s", option, quote,
                                    PART_SLICE(target), quote, more)
                       : more));
  }
  PartText names = {.arena = arena};
  for (size_t i = 0; partTargetAt(i); ++i) {
    const PartTarget *known = partTargetAt(i);
    if (known->backend && partEquals(target, known->backend))
      return createPass(location, known->pass->name, partRef(more));
    if (known->backend)
      partTextPrintf(&names, " %s", known->backend);
  }
  partError(location,
            "there is no target '%s'; give an Ethos-U such as ethos-u55-128, "
            "vgf, a .yaml file, or one of:%s",
            partPrintable(arena, target, false), partTextRef(&names).data);
  return (MlirPass){0};
}

static MlirPass createStep(PartArena *arena, MlirLocation location,
                           MlirStringRef step, const char *more) {
  if (!partConsume(&step, "--"))
    return createTargetPass(arena, location, step, more);
  const char *name = partCopy(arena, partSplit(&step, '='));
  return createPass(
      location, name,
      *more ? partRef(partFormat(arena, "%.*s %s", PART_SLICE(step), more))
            : step);
}

MlirLogicalResult partModuleRunPipeline(MlirModule module, intptr_t count,
                                        const MlirStringRef *steps) {
  MlirOperation op = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(mlirModuleGetContext(module));
  PartArena arena = {0};
  bool isComplete = true;
  for (intptr_t i = 0; i < count && isComplete; ++i) {
    MlirStringRef step = steps[i],
                  more = i + 1 < count ? steps[i + 1] : partRef("");
    bool hasMore = partConsume(&more, "+ ");
    i += hasMore;
    MlirPass pass = createStep(&arena, mlirOperationGetLocation(op), step,
                               hasMore ? partCopy(&arena, more) : "");
    isComplete = pass.ptr;
    if (isComplete)
      mlirPassManagerAddOwnedPass(passes, pass);
  }
  partArenaRelease(&arena);
  MlirLogicalResult result = isComplete ? mlirPassManagerRunOnOp(passes, op)
                                        : mlirLogicalResultFailure();
  mlirPassManagerDestroy(passes);
  return result;
}

MlirLogicalResult partModuleWriteProgram(MlirModule module,
                                         MlirStringCallback callback,
                                         void *userData) {
  MlirOperation op = mlirModuleGetOperation(module);
  return partCompilePartitions(op, &(PartCompileSettings){0}) &&
                 partExportProgram(op, callback, userData)
             ? mlirLogicalResultSuccess()
             : mlirLogicalResultFailure();
}

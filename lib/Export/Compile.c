#include "Export/Compile.h"

#include "Attributes/Compiled.h"
#include "Backends/Targets.h"
#include "Export/Upgrade.h"

static bool chooseCompiler(PartArena *arena, PartCompilerRun *run,
                           const PartCompileSettings *settings) {
  const PartTarget *target = partTargetOf(run->partition);
  MlirStringRef backend = partBackendOf(run->partition);
  if (settings->command) {
    run->compiler = &partCommandCompiler;
    run->format = partMlirFormatOf(target);
    run->delegate =
        target->delegate ? target->delegate : partCopy(arena, backend);
  } else if (!target->chooseCompiler) {
    return partError(
        partPartitionLocation(run->partition),
        "there is no compiler for the partition '%.*s'; name one with "
        "--compile-partitions=\"backend=%.*s command=PROGRAM\"",
        PART_SLICE(partSymbolName(run->partition)), PART_SLICE(backend));
  } else if (!target->chooseCompiler(run)) {
    return false;
  }
  run->delegate = settings->id ? settings->id : run->delegate;
  return true;
}

// The partitions of `module` that are to be compiled.
static PartOps pending(PartArena *arena, MlirOperation module,
                       const char *backend) {
  PartOps partitions = {0};
  PART_FOR_OPS (op, partFirstBlock(module))
    if (partIsDefinition(op) && partIsPartition(op) && !partIsCompiled(op) &&
        (!backend || partEquals(partBackendOf(op), backend)))
      PART_PUSH(arena, &partitions, op);
  return partitions;
}

static bool compile(PartArena *arena, MlirOperation module,
                    const PartCompileSettings *settings) {
  PartOps partitions = pending(arena, module, settings->backend);
  if (settings->backend && !partitions.count)
    partWarning(
        mlirOperationGetLocation(module),
        "--compile-partitions: backend '%s' has no partition to compile",
        partPrintable(arena, partRef(settings->backend), false));
  PART_VECTOR(PartCompilerRun) runs = {0};
  for (size_t i = 0; i < partitions.count; ++i) {
    if (!settings->command && partTargetOf(partitions.items[i])->compile)
      continue;
    PART_PUSH(arena, &runs,
              (PartCompilerRun){.partition = partitions.items[i]});
    if (!chooseCompiler(arena, &PART_LAST(&runs), settings))
      return false;
  }
  PartStringMap functions = partFunctionsByName(arena, module);
  if (!partRunCompilers(runs.items, runs.count, settings, &functions))
    return false;
  // In the table's order, which has a target that nests others after them.
  for (size_t i = 0; partTargetAt(i); ++i) {
    const PartTarget *target = partTargetAt(i);
    if (!target->compile ||
        (settings->backend && strcmp(settings->backend, target->backend) != 0))
      continue;
    partitions = pending(arena, module, target->backend);
    if (partitions.count &&
        !target->compile(module, &partitions,
                         settings->id ? settings->id : target->delegate))
      return false;
  }
  return true;
}

bool partCompilePartitions(MlirOperation module,
                           const PartCompileSettings *settings) {
  if ((settings->command || settings->id) && !settings->backend)
    return partError(mlirOperationGetLocation(module),
                     "--compile-partitions: command= and id= need backend=");
  PartArena arena = {0};
  bool succeeded =
      partUpgradeCompiled(module) && compile(&arena, module, settings);
  partArenaRelease(&arena);
  if (succeeded)
    partMarkCompiled(module);
  return succeeded;
}

static bool run(MlirOperation module, const PartOptions *options) {
  PartArena arena = {0};
  PartCompileSettings settings = {
      .backend = partOptionText(options, "backend"),
      .command = partOptionText(options, "command"),
      .id = partOptionText(options, "id"),
      .vela = partOptionText(options, "vela"),
      .velaConfig = partOptionText(options, "vela-config"),
      .systemConfig = partOptionText(options, "system-config"),
      .memoryMode = partOptionText(options, "memory-mode"),
      .modelConverter = partOptionText(options, "model-converter")};
  for (size_t i = 0; partOptionItem(options, "flags", i); ++i)
    PART_PUSH(&arena, &settings.flags, partOptionItem(options, "flags", i));
  bool succeeded = partCompilePartitions(module, &settings);
  partArenaRelease(&arena);
  return succeeded;
}

const PartPassSpec partCompilePass = {
    "compile-partitions",
    "Give each partition the bytes that its delegate loads",
    (const PartOptionSpec[]){
        {"backend", PartOptionText, "NAME",
         "Only the partitions of this backend"},
        {"command", PartOptionText, "PROGRAM",
         "Compile them with PROGRAM [FLAG...] INPUT.mlir OUTPUT"},
        {"id", PartOptionText, "ID",
         "The name of their delegate in the runtime"},
        {"flags", PartOptionList, "FLAG,...",
         "More arguments for the compiler"},
        {"vela", PartOptionText, "PROGRAM",
         "Arm's compiler for Ethos-U (default: vela)"},
        {"vela-config", PartOptionText, "FILE",
         "Its config file (default: Arm/vela.ini)"},
        {"system-config", PartOptionText, "NAME", "A system of that file"},
        {"memory-mode", PartOptionText, "NAME", "A memory mode of that file"},
        {"model-converter", PartOptionText, "PROGRAM",
         "Arm's compiler for VGF (default: model-converter)"},
        {0}},
    .run = run};

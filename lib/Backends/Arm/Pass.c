// --arm-partition: its options, and the compile specs that stand for them.
#include "Attributes/Refusal.h"
#include "Backends/Arm/Arm.h"
#include "Backends/Arm/Devices.h"
#include "Backends/Common/Backends.h"
#include "Backends/Common/Optimize.h"
#include "Backends/Common/Options.h"
#include "Partition/Work.h"
#include "Torch/Dialect/Location.h"

#include <stdlib.h>
#include <strings.h>

typedef struct Settings {
  PartArm *arm;
  MlirLocation location;
  const char *specSource; // what gave the spec, or null
  bool isIoGiven, hasSpecKey, hasVersionKey;
} Settings;

static bool setSpec(Settings *settings, const char *source,
                    MlirStringRef text) {
  PartArm *arm = settings->arm;
  PartTosaSpec spec;
  const char *problem = partTosaSpecParse(&arm->torch->arena, text, &spec);
  if (problem)
    return partError(settings->location, "unknown TOSA spec '%.*s': %s",
                     PART_SLICE(text), problem);
  if (arm->spec.text && strcmp(spec.text, arm->spec.text) != 0)
    return partError(settings->location,
                     "the compile spec %s is %s, which conflicts with %s=%s",
                     source, spec.text, settings->specSource, arm->spec.text);
  arm->spec = spec;
  settings->specSource = source;
  return true;
}

static bool setQuantizesIo(Settings *settings, MlirStringRef key, bool isOn) {
  if (settings->isIoGiven && settings->arm->quantizesIo != isOn)
    return partError(settings->location,
                     "the compile spec %.*s is %s, which conflicts with "
                     "quantize-io",
                     PART_SLICE(key), isOn ? "on" : "off");
  settings->isIoGiven = true;
  settings->arm->quantizesIo = isOn;
  return true;
}

static bool readCompileSpec(Settings *settings, MlirStringRef key,
                            MlirStringRef value) {
  if (partEquals(key, "tosa_spec")) {
    if (settings->hasSpecKey)
      return partError(settings->location,
                       "the compile spec tosa_spec is given twice");
    settings->hasSpecKey = true;
    return setSpec(settings, "tosa_spec", value);
  }
  if (partEquals(key, "tosa_version") && !settings->hasVersionKey) {
    settings->hasVersionKey = true;
    return setSpec(settings, "tosa_version", value);
  }
  if (partEquals(key, "quantize_io"))
    return setQuantizesIo(settings, key, partEquals(value, "True"));
  if (!partEquals(key, "preserve_io_quantization"))
    return true;
  const char *text = partCopy(&settings->arm->torch->arena, value);
  return setQuantizesIo(settings, key,
                        strcmp(text, "1") == 0 ||
                            strcasecmp(text, "true") == 0 ||
                            strcasecmp(text, "yes") == 0);
}

// A target sets the spec. VGF's may be narrowed, as its devices differ.
static bool setTarget(Settings *settings, const char *target, PartJob *job) {
  PartArm *arm = settings->arm;
  const PartArmDevice *device =
      partArmDeviceNamed(partRef(target), settings->location);
  if (!device)
    return false;
  PartTosaSpec spec;
  partTosaSpecParse(&arm->torch->arena, partRef(device->tosaSpec), &spec);
  if (!settings->specSource)
    arm->spec = spec;
  else if (device->systemConfig && strcmp(spec.text, arm->spec.text) != 0)
    return partError(settings->location,
                     "target=%s has the spec %s, which conflicts with %s=%s",
                     target, spec.text, settings->specSource, arm->spec.text);
  job->compileSpecs =
      partAppendCompileSpec(&arm->torch->arena, job->compileSpecs,
                            partRef("target"), partRef(target));
  return true;
}

static bool readSettings(PartArm *arm, MlirOperation module,
                         const PartOptions *options, PartJob *job) {
  arm->quantizesIo = partOptionFlag(options, "quantize-io");
  Settings settings = {arm, mlirOperationGetLocation(module),
                       .isIoGiven = arm->quantizesIo};
  const char *given = partOptionText(options, "tosa-spec");
  if (given && !setSpec(&settings, "tosa-spec", partRef(given)))
    return false;
  PartCompileSpec spec;
  for (intptr_t i = 0; partCompileSpec(job->compileSpecs, i, &spec); ++i)
    if (!readCompileSpec(&settings, spec.key, spec.value))
      return false;
  const char *target = partOptionText(options, "target");
  if (target && !setTarget(&settings, target, job))
    return false;
  const char *own = partTosaSpecAround(&arm->torch->arena, module);
  if (!arm->spec.text)
    setSpec(&settings, "tosa.target_env",
            partRef(own ? own : PART_DEFAULT_TOSA_SPEC));
  if (!arm->spec.text)
    return false;
  partTosaSpecAim(&arm->spec, partRef(target ? target : ""));
  // The lowering, and Arm's compiler, read the spec from the partition.
  if (!settings.hasSpecKey)
    job->compileSpecs =
        partAppendCompileSpec(&arm->torch->arena, job->compileSpecs,
                              partRef("tosa_spec"), partRef(arm->spec.text));
  return true;
}

static void readForced(PartArm *arm, MlirOperation module,
                       const PartOptions *options) {
  PartArena *arena = &arm->torch->arena;
  PartStringMap names = {0};
  for (MlirOperation op = module;
       op.ptr && partOptionItem(options, "op-names-to-force", 0);
       op = partNextOp(module, op))
    partStringMapAt(arena, &names, partNodeName(arena, op))->index = true;
  const char *name = NULL;
  for (size_t i = 0; (name = partOptionItem(options, "op-names-to-force", i));
       ++i) {
    partStringMapAt(arena, &arm->forced, partTrim(partRef(name)))->index = true;
    if (!partStringMapGet(&names, partTrim(partRef(name))).index)
      partWarning(mlirOperationGetLocation(module),
                  "op-names-to-force: '%s' matches no op",
                  partPrintable(arena, partRef(name), false));
  }
}

static void createSupports(PartArm *arm) {
  PartTosaSpec anySpec = arm->spec;
  anySpec.features |= PartTosaInt | PartTosaFloat;
  arm->support =
      partTosaSupportCreate(arm->torch, &arm->spec,
                            arm->spec.features & (PartTosaU55 | PartTosaEthos));
  arm->forcedSupport = partTosaSupportCreate(arm->torch, &arm->spec, false);
  arm->anySupport = partTosaSupportCreate(arm->torch, &anySpec, false);
  if (!arm->spec.major)
    partOpSetAddAll(arm->torch, &arm->ops, partArm2024Ops);
}

static void destroySupports(PartArm *arm) {
  partTosaSupportDestroy(arm->support);
  partTosaSupportDestroy(arm->forcedSupport);
  partTosaSupportDestroy(arm->anySupport);
}

// A program for a device that runs none of it is a mistake, so this records
// why, by the refused op that does the most work.
static void noteIdleDevice(PartArm *arm, MlirOperation module,
                           const char *target) {
  PartArena *arena = &arm->torch->arena;
  MlirOperation worst = {0};
  PART_FOR_NESTED_OPS (op, module) {
    if (partEquals(partBackendOf(op), "tosa"))
      return;
    if (partRefusalText(op, partRef("tosa")).length &&
        (!worst.ptr || partIsQuantizeOrDequantize(arm->torch, worst) ||
         (!partIsQuantizeOrDequantize(arm->torch, op) &&
          partWork(arm->torch, op) > partWork(arm->torch, worst))))
      worst = op;
  }
  MlirStringRef reason =
      worst.ptr ? partRefusalText(worst, partRef("tosa")) : partRef("");
  const char *why = worst.ptr
                        ? partFormat(arena, "%s at %.*s is refused (%.*s)",
                                     partOpInfo(arm->torch, worst)->name,
                                     PART_SLICE(partNodeName(arena, worst)),
                                     PART_SLICE(reason))
                        : "no op is left for it";
  const char *message = partFormat(
      arena,
      "%s got nothing, so the whole program would run on the CPU: %s. %s",
      target, why,
      partStartsWith(reason, "not-quantized")
          ? "To quantize the model, add calibration=samples.npz to the pass"
          : "--partition-report explains each op");
  partSetAttribute(module, PART_ATTR_IDLE_DEVICE,
                   mlirStringAttrGet(
                       arm->torch->context,
                       partRef(partPrintable(arena, partRef(message), false))));
}

static bool partition(PartArm *arm, MlirOperation module, PartJob *job,
                      const char *target) {
  createSupports(arm);
  job->backend = (PartBackend){
      sizeof(PartBackend),
      "tosa",
      arm,
      partArmAccepts,
      partTosaHas(&arm->spec, PartTosaInt) ? partArmAcceptsUnit : NULL,
      partArmMayEnter,
      partArmMayLeave,
      .computes = partArmComputes};
  const char *verbose = getenv("TOSA_DBG_VERBOSE");
  job->explainsDecisions |= verbose && strcmp(verbose, "1") == 0;
  size_t count = 0;
  bool succeeded = partRunBestJob(arm->torch, module, job, &count);
  destroySupports(arm);
  if (count)
    partRemoveAttribute(module, PART_ATTR_IDLE_DEVICE);
  else if (succeeded && target)
    noteIdleDevice(arm, module, target);
  return succeeded;
}

static bool run(MlirOperation module, const PartOptions *options) {
  PartTorch torch = partTorchCreate(module);
  PartArm arm = {&torch, .takesExtraOps = partOptionFlag(options, "extra-ops")};
  PartJob job = {.decomposition = PartDecomposeOnDemand, .optimizes = true};
  readForced(&arm, module, options);
  bool succeeded =
      partReadSharedOptions(&torch, module, options, &job) &&
      readSettings(&arm, module, options, &job) &&
      partition(&arm, module, &job, partOptionText(options, "target"));
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partArmPass = {
    "arm-partition", "Partition for Arm's TOSA targets, such as Ethos-U",
    (const PartOptionSpec[]){
        {"target", PartOptionText, "DEVICE",
         "An NPU as Vela names it, such as ethos-u55-128, or vgf"},
        {"tosa-spec", PartOptionText, "SPEC",
         "What the device has, such as TOSA-1.0+INT+u55 "
         "(default: " PART_DEFAULT_TOSA_SPEC ")"},
        {"quantize-io", PartOptionFlag, NULL,
         "Leave the q and dq at a partition's border on the host"},
        {"extra-ops", PartOptionFlag, NULL,
         "Under TOSA 0.80, also take the ops that its list lacks"},
        {"op-names-to-force", PartOptionList, "NAME,...",
         "Take these nodes if they lower, whatever the device's limits"},
        {0}},
    partSharedOptions, .run = run};

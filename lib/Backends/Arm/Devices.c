#include "Backends/Arm/Devices.h"

#include "Attributes/Attributes.h"
#include "Backends/Arm/VelaBlob.h"
#include "Bridge/Bridge.h"

static MlirStringRef targetOf(MlirOperation partition) {
  return partCompileSpecOf(partition, "target");
}

static const char *orElse(const char *given, const char *otherwise) {
  return given ? given : otherwise;
}

static void spellVela(const PartCompilerRun *run,
                      const PartCompileSettings *settings,
                      PartCommand *command) {
  MlirStringRef target = targetOf(run->partition);
  const PartArmDevice *device =
      partArmDeviceNamed(target, mlirOperationGetLocation(run->partition));
  const char *const options[][2] = {
      {"accelerator-config", partCopy(run->arena, target)},
      {"config", orElse(settings->velaConfig, "Arm/vela.ini")},
      {"system-config", orElse(settings->systemConfig, device->systemConfig)},
      {"memory-mode", orElse(settings->memoryMode, device->memoryMode)},
      {"output-format", "raw"},
      {"output-dir", run->output},
  };
  PART_PUSH(run->arena, &command->words, orElse(settings->vela, "vela"));
  for (size_t i = 0; i < PART_COUNT(options); ++i)
    PART_PUSH(run->arena, &command->words,
              partFormat(run->arena, "--%s=%s", options[i][0], options[i][1]));
  PART_PUSH(run->arena, &command->words, run->input);
}

static const PartCompiler Vela = {
    "install Vela with `pip install ethos-u-vela`, or name it with "
    "--compile-partitions=vela=PATH",
    spellVela, partCollectVelaBlob};

static void spellConverter(const PartCompilerRun *run,
                           const PartCompileSettings *settings,
                           PartCommand *command) {
  const char *const words[] = {
      orElse(settings->modelConverter, "model-converter"), "-i", run->input,
      "-o", run->output};
  for (size_t i = 0; i < PART_COUNT(words); ++i)
    PART_PUSH(run->arena, &command->words, words[i]);
}

static const PartCompiler ModelConverter = {
    "install the release that your runtime pins with `pip install "
    "ai-ml-sdk-model-converter`, or name it with "
    "--compile-partitions=model-converter=PATH",
    spellConverter, partCollectOutput};

static const PartArmDevice Devices[] = {
    {"ethos-u55-32 ethos-u55-64 ethos-u55-128 ethos-u55-256",
     "TOSA-1.0+INT+int16+int4+u55", "EthosUBackend", &Vela,
     "Ethos_U55_High_End_Embedded", "Shared_Sram"},
    {"ethos-u65-256 ethos-u65-512", "TOSA-1.0+INT+int16+int4+u55",
     "EthosUBackend", &Vela, "Ethos_U65_High_End", "Dedicated_Sram_384KB"},
    {"ethos-u85-128 ethos-u85-256 ethos-u85-512 ethos-u85-1024 ethos-u85-2048",
     "TOSA-1.0+INT+int16+int4+cf", "EthosUBackend", &Vela,
     "Ethos_U85_SYS_DRAM_Mid", "Sram_Only"},
    {"vgf", "TOSA-1.0+INT+FP+int16+int4", "VgfBackend", &ModelConverter, NULL,
     NULL},
};

const PartArmDevice *partArmDeviceNamed(MlirStringRef name,
                                        MlirLocation location) {
  PartArena arena = {0};
  PartText all = {.arena = &arena};
  for (size_t i = 0; i < PART_COUNT(Devices); ++i)
    if (partIsOneOf(name, Devices[i].names))
      return &Devices[i];
  for (size_t i = 0; i < PART_COUNT(Devices); ++i)
    partTextPrintf(&all, " %s", Devices[i].names);
  partError(location, "there is no target '%s'; the targets are:%s",
            partPrintable(&arena, name, false), partTextRef(&all).data);
  partArenaRelease(&arena);
  return NULL;
}

bool partArmChooseCompiler(PartCompilerRun *run) {
  MlirLocation location = partPartitionLocation(run->partition);
  if (!targetOf(run->partition).data)
    return partError(location,
                     "the partition '%.*s' has no target to be compiled for; "
                     "name one, as in "
                     "--arm-partition=target=ethos-u55-128 or target=vgf",
                     PART_SLICE(partSymbolName(run->partition)));
  const PartArmDevice *device =
      partArmDeviceNamed(targetOf(run->partition), location);
  if (device) {
    run->compiler = device->compiler;
    run->format = &partTosaFormat;
    run->delegate = device->delegate;
  }
  return device;
}

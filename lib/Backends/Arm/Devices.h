// Lists the devices that `target=` may name, and the compiler of each.
#ifndef PART_BACKENDS_ARM_DEVICES_H
#define PART_BACKENDS_ARM_DEVICES_H

#include "Backends/Compile/Compiler.h"

typedef struct PartArmDevice {
  const char *names; // with spaces between them
  const char *tosaSpec;
  const char *delegate;
  const PartCompiler *compiler;
  const char *systemConfig, *memoryMode; // Vela's, as ExecuTorch sets them
} PartArmDevice;

// Emits an error at `location` and returns null if no device has that name.
const PartArmDevice *partArmDeviceNamed(MlirStringRef name,
                                        MlirLocation location);

// Fills in the compiler, format and delegate of a TOSA partition, from its
// target. On failure emits an error.
PART_MUST_USE bool partArmChooseCompiler(PartCompilerRun *run);

#endif

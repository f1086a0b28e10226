// The entry points of mlir-opt's --load-pass-plugin and --load-dialect-plugin.
// The structs match those of MLIR's PassPlugin.h and DialectPlugin.h.
#include "part-c/Part.h"

enum { PluginApiVersion = 1 };

typedef struct PassPluginInfo {
  uint32_t apiVersion;
  const char *name, *version;
  void (*registerPasses)(void);
} PassPluginInfo;

typedef struct DialectPluginInfo {
  uint32_t apiVersion;
  const char *name, *version;
  void (*registerDialects)(void *registry);
} DialectPluginInfo;

static void registerDialects(void *registry) {
  partRegisterDialects((MlirDialectRegistry){registry});
}

MLIR_CAPI_EXPORTED PassPluginInfo mlirGetPassPluginInfo(void) {
  return (PassPluginInfo){PluginApiVersion, "Part", PART_VERSION,
                          partRegisterPasses};
}

MLIR_CAPI_EXPORTED DialectPluginInfo mlirGetDialectPluginInfo(void) {
  return (DialectPluginInfo){PluginApiVersion, "Part", PART_VERSION,
                             registerDialects};
}

#include "Harness.h"

#include "Import/Input.h"
#include "Torch/Dialect/Dialect.h"
#include "mlir-c/Diagnostics.h"
#include "mlir-c/Dialect/Func.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzzRequire(bool condition, const char *text) {
  if (condition)
    return;
  (void)fprintf(stderr, "not true: %s\n", text);
  abort();
}

static size_t errors;

size_t fuzzErrors(void) { return errors; }

static MlirLogicalResult countError(MlirDiagnostic diagnostic, void *count) {
  *(size_t *)count +=
      mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError;
  return mlirLogicalResultSuccess();
}

// Upstream's other dialects are left out: their parsers are not ours to test.
MlirContext fuzzContext(void) {
  // Making a context takes longer than most inputs, but one never shrinks.
  enum { UsesOfOne = 100 };
  static MlirContext context;
  static size_t uses;
  errors = 0;
  if (uses++ % UsesOfOne)
    return context;
  if (context.ptr)
    mlirContextDestroy(context);
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__func__(), registry);
  partInsertTorchDialects(registry);
  context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextLoadAllAvailableDialects(context);
  mlirContextAttachDiagnosticHandler(context, countError, &errors, NULL);
  return context;
}

const char *fuzzFile(MlirStringRef bytes) {
  static int descriptor = -1;
  static char path[32];
  if (descriptor < 0) {
    descriptor = memfd_create("input", 0);
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
  }
  FUZZ_REQUIRE(ftruncate(descriptor, 0) == 0);
  FUZZ_REQUIRE(pwrite(descriptor, bytes.data, bytes.length, 0) ==
               (ssize_t)bytes.length);
  return path;
}

static MlirStringRef print(PartArena *arena, MlirOperation module) {
  enum { MostElements = 1024 };
  PartText text = {.arena = arena};
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsElideLargeElementsAttrs(flags, MostElements);
  mlirOpPrintingFlagsAssumeVerified(flags);
  mlirOperationPrintWithFlags(module, flags, partTextCallback, &text);
  mlirOpPrintingFlagsDestroy(flags);
  return partTextRef(&text);
}

void fuzzRoundTrip(MlirOperation module) {
  FUZZ_REQUIRE(mlirOperationVerify(module));
  PartArena arena = {0};
  MlirStringRef text = print(&arena, module);
  MlirModule again =
      mlirModuleCreateParse(mlirOperationGetContext(module), text);
  FUZZ_REQUIRE(again.ptr);
  // The parser renames resources that clash.
  FUZZ_REQUIRE(partContains(text, partRef("dense_resource")) ||
               partSame(text, print(&arena, mlirModuleGetOperation(again))));
  mlirModuleDestroy(again);
  partArenaRelease(&arena);
}

bool fuzzImport(MlirStringRef archive) {
  MlirContext context = fuzzContext();
  MlirModule module = mlirModuleCreateEmpty(mlirLocationUnknownGet(context));
  PartInput input = {partFileFromBytes(archive), "input", .isArchive = true};
  if (partImportArchive(mlirModuleGetOperation(module), &input)) {
    FUZZ_REQUIRE(errors == 0);
    fuzzRoundTrip(mlirModuleGetOperation(module));
  } else {
    FUZZ_REQUIRE(errors == 1);
    FUZZ_REQUIRE(!mlirBlockGetFirstOperation(mlirModuleGetBody(module)).ptr);
  }
  partFileRelease(input.file);
  mlirModuleDestroy(module);
  return errors == 0;
}

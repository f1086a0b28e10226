#include "part-c/Part.h"

#include "CAPI/Passes.h"
#include "Import/Input.h"
#include "Import/Methods.h"
#include "Report/Views.h"
#include "Torch/Dialect/Dialect.h"

MlirStringRef partGetVersion(void) { return partRef(PART_VERSION); }

void partRegisterDialects(MlirDialectRegistry registry) {
  partBridgeInsertUpstreamDialects(registry);
  partInsertTorchDialects(registry);
}

static void appendDialects(MlirContext context) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  partRegisterDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
}

// Reads `bytes` unless that is null, and then `path` is only their name.
static MlirModule readInput(MlirContext context, MlirStringRef path,
                            const MlirStringRef *bytes, bool isForProgram) {
  appendDialects(context);
  PartArena arena = {0};
  PartInput input;
  MlirModule module = {0};
  const char *name = partCopy(&arena, path);
  const char *error =
      bytes ? partInputTake(&arena, partFileFromBytes(*bytes), name, &input)
            : partInputOpen(&arena, name, &input);
  if (error) {
    // The line has its own place and severity, which a diagnostic adds again.
    const char *message = strstr(error, ": error: ");
    partError(mlirLocationFileLineColGet(context, path, 0, 0), "%s",
              message ? message + strlen(": error: ") : error);
  } else {
    input.isForProgram = isForProgram;
    input.passesWeightsOn = true;
    module = partInputRead(context, &input);
    partFileRelease(input.file);
  }
  partArenaRelease(&arena);
  return module;
}

MlirModule partModuleCreateFromFile(MlirContext context, MlirStringRef path) {
  return readInput(context, path, NULL, false);
}

MlirModule partModuleCreateWithSignature(MlirContext context,
                                         MlirStringRef path) {
  return readInput(context, path, NULL, true);
}

MlirModule partModuleCreateFromBytes(MlirContext context, MlirStringRef bytes,
                                     MlirStringRef name) {
  return readInput(context, name, &bytes, true);
}

MlirLogicalResult partModuleAddOwnedMethod(MlirModule module,
                                           MlirStringRef name,
                                           MlirModule source) {
  MlirContext context = mlirModuleGetContext(module);
  MlirLocation nowhere = mlirLocationUnknownGet(context);
  bool succeeded =
      mlirContextEqual(context, mlirModuleGetContext(source))
          ? partAddMethod(mlirModuleGetOperation(module), name,
                          mlirModuleGetOperation(source), nowhere)
          : partError(nowhere, "the method '%.*s' is in another context",
                      PART_SLICE(name));
  mlirModuleDestroy(source);
  return succeeded ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

MlirLogicalResult partModuleAddConstantMethod(MlirModule module,
                                              MlirStringRef name,
                                              MlirStringRef value) {
  appendDialects(mlirModuleGetContext(module));
  partLoadImportDialects(mlirModuleGetContext(module));
  return partAddConstantMethod(mlirModuleGetOperation(module), name, value)
             ? mlirLogicalResultSuccess()
             : mlirLogicalResultFailure();
}

MlirPass partCreatePass(MlirStringRef name, MlirStringRef options,
                        MlirStringCallback onError, void *userData) {
  for (size_t i = 0; partPassAt(i); ++i)
    if (partEquals(name, partPassAt(i)->name))
      return partBridgeCreatePass(partPassAt(i), NULL, options, onError,
                                  userData);
  PartArena arena = {0};
  if (onError)
    onError(partRef(partFormat(&arena, "there is no pass '%.*s'",
                               PART_SLICE(name))),
            userData);
  partArenaRelease(&arena);
  return (MlirPass){0};
}

void partRegisterPasses(void) {
  for (size_t i = 0; partPassAt(i); ++i)
    if (!partBridgeHasPass(partPassAt(i)->name))
      partBridgeRegisterPass(partPassAt(i), NULL);
}

MlirLogicalResult partModulePrintReport(MlirModule module, MlirStringRef format,
                                        MlirStringCallback callback,
                                        void *userData) {
  MlirOperation op = mlirModuleGetOperation(module);
  PartReportView *view = partViewNamed(format, mlirOperationGetLocation(op));
  return view && partShowReport(op, view, callback, userData)
             ? mlirLogicalResultSuccess()
             : mlirLogicalResultFailure();
}

#include "Backends/Compile/Standalone.h"

#include "Attributes/Compiled.h"
#include "Bridge/Bridge.h"
#include "Support/File.h"
#include "Tosa/Flatbuffer.h"
#include "Tosa/Partitions.h"

// The caller owns the module, whose first op is the partition.
static MlirOperation copyWithCallees(MlirOperation partition,
                                     const PartStringMap *functions) {
  MlirModule module =
      mlirModuleCreateEmpty(mlirOperationGetLocation(partition));
  PartArena arena = {0};
  PartOps pending = {0};
  PartPointerMap seen = {0};
  PART_PUSH(&arena, &pending, partition);
  for (size_t i = 0; i < pending.count; ++i) {
    MlirOperation function = pending.items[i];
    if (!function.ptr || partPointerMapAt(&arena, &seen, function.ptr)->index++)
      continue;
    MlirOperation copy = mlirOperationClone(function);
    mlirBlockAppendOwnedOperation(mlirModuleGetBody(module), copy);
    if (!i) // a private function would be dropped as unused
      mlirOperationSetInherentAttributeByName(copy, partRef("sym_visibility"),
                                              mlirAttributeGetNull());
    PART_FOR_NESTED_OPS (op, function)
      if (partOpIs(op, "func.call"))
        PART_PUSH(&arena, &pending,
                  (MlirOperation){
                      partStringMapGet(functions, partCalleeName(op)).pointer});
  }
  partArenaRelease(&arena);
  return mlirModuleGetOperation(module);
}

static void printAndDestroy(MlirOperation module, FILE *stream) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
  mlirOpPrintingFlagsAssumeVerified(flags);
  mlirOperationPrintWithFlags(module, flags, partStreamCallback, stream);
  mlirOpPrintingFlagsDestroy(flags);
  mlirOperationDestroy(module);
}

static bool writeMlir(MlirOperation partition, const PartStringMap *functions,
                      FILE *stream) {
  printAndDestroy(copyWithCallees(partition, functions), stream);
  return true;
}

static bool writeTosaMlir(MlirOperation partition,
                          const PartStringMap *functions, FILE *stream) {
  if (!partIsLowered(partition))
    return writeMlir(partition, functions, stream);
  PartArena arena = {0};
  PartTosaSpec spec;
  bool hasSpec = partTosaSpecOf(&arena, partition, &spec);
  if (hasSpec) {
    MlirOperation module = copyWithCallees(partition, functions);
    partSetAttribute(
        module, "tosa.target_env",
        mlirAttributeParseGet(mlirOperationGetContext(module),
                              partRef(partTosaTargetEnv(&arena, &spec))));
    printAndDestroy(module, stream);
  }
  partArenaRelease(&arena);
  return hasSpec;
}

static bool writeTosa(MlirOperation partition, const PartStringMap *functions,
                      FILE *stream) {
  MlirOperation module = copyWithCallees(partition, functions);
  bool succeeded =
      partLowerToTosa(module, partIsPublicFunction) &&
      partWriteTosa(mlirBlockGetFirstOperation(partFirstBlock(module)),
                    partStreamCallback, stream);
  mlirOperationDestroy(module);
  return succeeded;
}

void partFindReadArguments(MlirOperation partition,
                           const PartStringMap *functions, bool *outIsRead) {
  MlirOperation module = copyWithCallees(partition, functions);
  if (partLowerToTosa(module, partIsPublicFunction)) {
    MlirBlock body =
        partFirstBlock(mlirBlockGetFirstOperation(partFirstBlock(module)));
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); ++i)
      outIsRead[i] = mlirValueGetFirstUse(mlirBlockGetArgument(body, i)).ptr;
  }
  mlirOperationDestroy(module);
}

static bool writeBlob(MlirOperation partition, const PartStringMap *functions,
                      FILE *stream) {
  (void)functions;
  if (!partBlobOf(partition).data)
    return partError(
        mlirOperationGetLocation(partition),
        "the partition '%.*s' has no blob; run --compile-partitions first",
        PART_SLICE(partSymbolName(partition)));
  partStreamCallback(partBlobOf(partition), stream);
  return true;
}

const PartFormat partMlirFormat = {"mlir", writeMlir};
const PartFormat partTosaMlirFormat = {"mlir", writeTosaMlir};
const PartFormat partTosaFormat = {"tosa", writeTosa};
const PartFormat partBlobFormat = {"blob", writeBlob};

typedef struct Request {
  const PartFormat *format;
  MlirOperation partition;
  const PartStringMap *functions;
} Request;

static bool fill(FILE *stream, void *userData) {
  const Request *request = userData;
  return request->format->write(request->partition, request->functions, stream);
}

bool partWritePartition(const PartFormat *format, MlirOperation partition,
                        const PartStringMap *functions, const char *path) {
  return partWriteFile(mlirOperationGetLocation(partition), path, fill,
                       &(Request){format, partition, functions});
}

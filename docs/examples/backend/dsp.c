// A backend of one's own: a DSP that convolves and clamps small tensors.
// Usage: dsp MODEL.pt2
#include <mlir-c/BuiltinTypes.h>
#include <part-c/Part.h>
#include <stdio.h>

enum { MaxChannels = 8 };

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static bool accepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  (void)userData;
  MlirStringRef name = partOperationGetName(op);
  if (!mlirStringRefEqual(name, text("aten.convolution.default")) &&
      !mlirStringRefEqual(name, text("aten.relu.default")))
    return partRefuse(refusal, PartReasonUnsupportedOp, "the DSP has no %.*s",
                      (int)name.length, name.data);

  MlirType type =
      partTypeGetTensor(mlirValueGetType(mlirOperationGetResult(op, 0)));
  if (mlirTypeIsNull(type) || !mlirShapedTypeHasStaticShape(type) ||
      mlirShapedTypeGetRank(type) != 4)
    return partRefuse(refusal, PartReasonRank, "the DSP needs a static rank 4");
  long long channels = mlirShapedTypeGetDimSize(type, 1);
  return channels <= MaxChannels ||
         partRefuse(refusal, PartReasonHardwareLimit,
                    "it has %lld channels, and the DSP allows %d", channels,
                    MaxChannels);
}

static void print(MlirStringRef piece, void *stream) {
  (void)fwrite(piece.data, 1, piece.length, stream);
}

static bool partitionAndReport(MlirContext context, MlirModule module) {
  PartBackend dsp = {
      .structSize = sizeof(dsp), .name = "dsp", .accepts = accepts};
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirPassManagerAddOwnedPass(
      passes, partCreateBackendPass(&dsp, text(""), print, stderr));
  MlirLogicalResult result =
      mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module));
  mlirPassManagerDestroy(passes);
  if (mlirLogicalResultIsSuccess(result))
    result = partModulePrintReport(module, text("text"), print, stdout);
  return mlirLogicalResultIsSuccess(result);
}

int main(int argc, char **argv) {
  MlirContext context = mlirContextCreate();
  MlirModule module =
      partModuleCreateFromFile(context, text(argc > 1 ? argv[1] : "-"));
  bool succeeded =
      !mlirModuleIsNull(module) && partitionAndReport(context, module);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return succeeded ? 0 : 1;
}

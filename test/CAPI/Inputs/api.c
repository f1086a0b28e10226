// Calls each function of the C API, rightly and wrongly. It is C and C++ alike.
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Diagnostics.h>
#include <mlir-c/Transforms.h>
#include <part-c/Part.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Threads = 4 };

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void print(MlirStringRef piece, void *stream) {
  (void)fwrite(piece.data, 1, piece.length, (FILE *)stream);
}

static void printLine(MlirStringRef line, void *label) {
  printf("%s: %.*s\n", (const char *)label, (int)line.length, line.data);
}

static MlirLogicalResult printDiagnostic(MlirDiagnostic diagnostic,
                                         void *stream) {
  printf("diagnostic: ");
  mlirDiagnosticPrint(diagnostic, print, stream);
  printf("\n");
  return mlirLogicalResultSuccess();
}

static void require(bool holds, const char *what) {
  if (holds)
    return;
  printf("FAILED: %s\n", what);
  exit(1);
}

static void run(MlirPassManager passes, MlirModule module) {
  require(mlirLogicalResultIsSuccess(
              mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))),
          "the passes run");
  mlirPassManagerDestroy(passes);
}

typedef struct Work {
  const char *path;
  char *report;
  size_t size;
} Work;

static void *lowerAndReport(void *argument) {
  Work *work = (Work *)argument;
  MlirContext context = mlirContextCreate();
  MlirModule module = partModuleCreateFromFile(context, text(work->path));
  require(!mlirModuleIsNull(module), "the model opens");
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirPassManagerAddOwnedPass(
      passes, partCreatePass(text("arm-partition"),
                             text("tosa-spec=TOSA-1.0+FP"), NULL, NULL));
  mlirPassManagerAddOwnedPass(
      passes, partCreatePass(text("lower-to-tosa"), text(""), NULL, NULL));
  mlirPassManagerAddOwnedPass(passes, mlirCreateTransformsCanonicalizer());
  run(passes, module);
  FILE *stream = open_memstream(&work->report, &work->size);
  partModulePrintReport(module, text("json"), print, stream);
  (void)fclose(stream);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return NULL;
}

static void checkThreads(const char *path) {
  pthread_t threads[Threads];
  Work work[Threads];
  for (int i = 0; i < Threads; ++i) {
    work[i].path = path;
    pthread_create(&threads[i], NULL, lowerAndReport, &work[i]);
  }
  for (int i = 0; i < Threads; ++i)
    pthread_join(threads[i], NULL);
  require(strstr(work[0].report, "tosa.conv2d") != NULL, "it is lowered");
  for (int i = 1; i < Threads; ++i)
    require(strcmp(work[0].report, work[i].report) == 0, "threads agree");
  for (int i = 0; i < Threads; ++i)
    free(work[i].report);
  printf("threads agree\n");
}

// Refuses with no reason of its own.
static bool acceptsRelu(MlirOperation op, PartRefusal *refusal, void *name) {
  (void)refusal;
  return mlirStringRefEqual(partOperationGetName(op), text((const char *)name));
}

static bool neverComputes(MlirOperation op, void *userData) {
  (void)op;
  (void)userData;
  return false;
}

static void checkPipeline(MlirContext context, const char *path) {
  PartBackend backend;
  memset(&backend, 0, sizeof(backend));
  backend.name = "mine";
  backend.userData = (void *)"aten.relu.default";
  backend.accepts = acceptsRelu;
  partCreateBackendPass(&backend, text(""), printLine, (void *)"no size");
  // As from an older header: what lies past the size is not read.
  backend.structSize = offsetof(PartBackend, acceptsUnit);
  backend.computes = neverComputes;
  require(mlirLogicalResultIsSuccess(partRegisterBackend(&backend)),
          "registers");
  require(mlirLogicalResultIsFailure(partRegisterBackend(&backend)),
          "only once");
  partRegisterPasses();
  partRegisterPasses();

  MlirModule module = partModuleCreateFromFile(context, text(path));
  MlirPassManager passes = mlirPassManagerCreate(context);
  require(
      mlirLogicalResultIsSuccess(mlirParsePassPipeline(
          mlirPassManagerGetAsOpPassManager(passes),
          text("builtin.module(mine-partition{tag-only},outline-partitions)"),
          print, stdout)),
      "the pipeline parses");
  run(passes, module);
  partModulePrintReport(module, text("text"), print, stdout);
  require(mlirLogicalResultIsFailure(
              partModulePrintReport(module, text("xml"), print, stdout)),
          "a bad format fails");
  mlirModuleDestroy(module);
}

static bool compileName(MlirOperation function, MlirStringCallback write,
                        void *writeData, PartRefusal *refusal, void *userData) {
  (void)userData;
  MlirStringRef name = mlirStringAttrGetValue(
      mlirOperationGetAttributeByName(function, text("sym_name")));
  if (!mlirStringRefEqual(name, text("npu_0")))
    return partRefuse(refusal, PartReasonTooMany, "there is room for one");
  write(text("blob of "), writeData);
  write(name, writeData);
  return true;
}

static void checkCompiling(MlirContext context, const char *path,
                           const char *program, const char *options) {
  PartBackend backend;
  memset(&backend, 0, sizeof(backend));
  backend.structSize = sizeof(backend);
  backend.name = "npu";
  backend.delegate = "NpuBackend";
  backend.userData = (void *)"aten.relu.default";
  backend.accepts = acceptsRelu;
  backend.compile = compileName;
  MlirModule module = partModuleCreateWithSignature(context, text(path));
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirPassManagerAddOwnedPass(
      passes, partCreateBackendPass(&backend, text(options), NULL, NULL));
  mlirPassManagerAddOwnedPass(
      passes,
      partCreatePass(text("export-program"), text(program), NULL, NULL));
  MlirLogicalResult result =
      mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module));
  puts(mlirLogicalResultIsSuccess(result) ? "compiled" : "not compiled");
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
}

static bool isNamed(MlirOperation op, const char *name) {
  return mlirStringRefEqual(partOperationGetName(op), text(name));
}

static bool acceptsConvolution(MlirOperation op, PartRefusal *refusal,
                               void *userData) {
  (void)refusal, (void)userData;
  return isNamed(op, "aten.convolution.default");
}

// Two ops follow each convolution of the model, and one of all those is a relu.
static void fuseNextTwo(MlirOperation op, PartFusion *fusion, void *userData) {
  (void)userData;
  if (!isNamed(op, "aten.convolution.default"))
    return;
  int64_t ints[2] = {0, -7};
  double groups = 0;
  require(partValueGetInts(partOperationGetArgument(op, text("stride")), 1,
                           ints) == 2 &&
              ints[0] > 0 && ints[1] == -7,
          "a list is counted, and cut to the capacity");
  require(partValueGetInts(partOperationGetArgument(op, text("transposed")), 2,
                           ints) == 1 &&
              ints[0] == 0,
          "a bool is one int");
  require(partValueGetNumber(partOperationGetArgument(op, text("groups")),
                             &groups) &&
              groups == 1,
          "a number is read");
  MlirValue weight = partOperationGetArgument(op, text("weight"));
  MlirValue missing = partOperationGetArgument(op, text("weights"));
  require(mlirValueEqual(weight, mlirOperationGetOperand(op, 1)) &&
              mlirValueIsNull(missing) &&
              partValueGetInts(weight, 2, ints) == -1 &&
              partValueGetInts(missing, 2, ints) == -1 &&
              !partValueGetNumber(missing, &groups),
          "what is no constant is told apart");
  for (int i = 0; i < 2; ++i) {
    op = mlirOpOperandGetOwner(
        mlirValueGetFirstUse(mlirOperationGetResult(op, 0)));
    partFuse(fusion, op);
  }
}

static void checkFusing(MlirContext context, const char *path) {
  PartBackend backend;
  memset(&backend, 0, sizeof(backend));
  backend.structSize = sizeof(backend);
  backend.name = "fusing";
  backend.accepts = acceptsConvolution;
  backend.fuse = fuseNextTwo;
  MlirModule module = partModuleCreateFromFile(context, text(path));
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirPassManagerAddOwnedPass(
      passes, partCreateBackendPass(&backend, text(""), NULL, NULL));
  run(passes, module);
  partModulePrintReport(module, text("text"), print, stdout);
  mlirModuleDestroy(module);
}

static MlirLogicalResult printAsTheTool(MlirDiagnostic diagnostic,
                                        void *stream) {
  partDiagnosticPrint(diagnostic, text("memory"), print, stream);
  return mlirLogicalResultSuccess();
}

static void printIdentifier(MlirStringRef piece, void *offset) {
  if (!*(size_t *)offset && piece.length >= 8)
    printf("program: %.4s\n", piece.data + 4);
  *(size_t *)offset += piece.length;
}

static void checkSteps(const char *path) {
  enum { MostBytes = 1 << 20 };
  char *bytes = (char *)malloc(MostBytes);
  FILE *file = fopen(path, "rb");
  require(bytes && file, "the model opens");
  size_t size = fread(bytes, 1, MostBytes, file), offset = 0;
  (void)fclose(file);
  MlirContext context = mlirContextCreate();
  mlirContextAttachDiagnosticHandler(context, printAsTheTool, stdout, NULL);
  partModuleCreateFromBytes(context, mlirStringRefCreate(bytes, size / 2),
                            text("half"));
  MlirModule module = partModuleCreateFromBytes(
      context, mlirStringRefCreate(bytes, size), text("whole"));
  free(bytes);
  const MlirStringRef steps[] = {text("--decompose-aten"), text("executor"),
                                 text("nothing")};
  require(mlirLogicalResultIsFailure(partModuleRunPipeline(module, 3, steps)),
          "a bad target fails");
  require(mlirLogicalResultIsSuccess(partModuleRunPipeline(module, 2, steps)),
          "the steps run");
  require(mlirLogicalResultIsSuccess(
              partModuleWriteProgram(module, printIdentifier, &offset)),
          "the program is written");
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}

static void checkTypes(MlirContext context) {
  const char *types[] = {"!torch.vtensor<[?,3],si8>", "!torch.vtensor<*,ui8>",
                         "tensor<2xf16>", "!torch.vtensor<[2],unk>",
                         "!torch.int"};
  for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); ++i) {
    MlirType type =
        partTypeGetTensor(mlirTypeParseGet(context, text(types[i])));
    printf("%s is ", types[i]);
    if (!mlirTypeIsNull(type))
      mlirTypePrint(type, print, stdout);
    printf("%s\n", mlirTypeIsNull(type) ? "null" : "");
  }
}

int main(int argc, char **argv) {
  require(argc == 4, "usage: api MODEL.pt2 MODEL.mlirbc file=OUT.pte");
  printLine(partGetVersion(), (void *)"version");
  checkThreads(argv[1]);

  MlirContext context = mlirContextCreate();
  mlirContextAttachDiagnosticHandler(context, printDiagnostic, stdout, NULL);
  require(mlirModuleIsNull(partModuleCreateFromFile(context, text("/no/file"))),
          "a missing file fails");
  partCreatePass(text("nothing"), text(""), printLine, (void *)"bad name");
  partCreatePass(text("mps-partition"), text("x=1"), printLine,
                 (void *)"bad option");
  checkPipeline(context, argv[2]);
  checkTypes(context);
  checkCompiling(context, argv[1], argv[3], "");
  checkCompiling(context, argv[1], argv[3], "max-partitions=1");
  checkFusing(context, argv[1]);
  mlirContextDestroy(context);
  checkSteps(argv[1]);
  return 0;
}

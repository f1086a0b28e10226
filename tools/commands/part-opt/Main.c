// mlir-opt with this project's passes, that also opens .pt2 files.
#include "Bridge/Bridge.h"
#include "CAPI/Passes.h"
#include "Export/Compile.h"
#include "Export/Program.h"
#include "Export/Tosa.h"
#include "Folder.h"
#include "Help.h"
#include "Import/Input.h"
#include "Methods.h"
#include "Progress.h"
#include "Statistics.h"
#include "Support/Paths.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Dialect/Torch.h"
#include "Upstream.h"
#include "part-c/Part.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MostElementsOnTerminal = 64 };

// A kind of output that is not MLIR, and that its extension asks for.
typedef struct Writer {
  const char *extension;
  bool (*write)(MlirOperation module, MlirStringCallback write, void *userData);
} Writer;

static const Writer Program = {".pte", partExportProgram};
static const Writer Tosa = {".tosa", partExportTosa};

typedef struct Run {
  PartOptCommand command;
  PartInput input;
  Methods methods;
  PartOutput output;
  Statistics statistics;
  const Writer *writer; // null for MLIR
  bool hasWritten;
  bool writesToTerminal, hasElided;
} Run;

static bool writesNothing(const Run *run) {
  return run->writer || strcmp(run->command.outputPath, "/dev/null") == 0;
}

// MLIR itself prints those that point into its text, with the line.
static MlirLogicalResult printDiagnostic(MlirDiagnostic diagnostic,
                                         void *userData) {
  const Run *run = userData;
  progressClear();
  PartOrigin origin = partOriginAt(mlirDiagnosticGetLocation(diagnostic));
  bool isInInput = partEquals(origin.file, run->input.name);
  if (origin.column && !(isInInput && run->input.isArchive))
    return mlirLogicalResultFailure();
  partDiagnosticPrint(diagnostic, partRef(run->input.name), partStreamCallback,
                      stderr);
  return mlirLogicalResultSuccess();
}

// A line that names a file, whose name may hold anything.
PART_PRINTF(1) static void printLine(const char *format, ...) {
  PartArena arena = {0};
  va_list arguments;
  va_start(arguments, format);
  const char *line = partFormatList(&arena, format, arguments);
  va_end(arguments);
  (void)fprintf(stderr, "%s\n", partPrintable(&arena, partRef(line), false));
  partArenaRelease(&arena);
}

static bool importsAny(const Run *run) {
  return run->input.isArchive || run->methods.given.count;
}

static void prepareContext(MlirContext context, bool verifiesDiagnostics,
                           void *userData) {
  const Run *run = userData;
  if (importsAny(run))
    partLoadImportDialects(context);
  if (!verifiesDiagnostics)
    mlirContextAttachDiagnosticHandler(context, printDiagnostic, userData,
                                       NULL);
}

static bool import(MlirOperation module, void *userData) {
  Run *run = userData;
  return (!run->input.isArchive || partImportArchive(module, &run->input)) &&
         addMethods(&run->methods, module, &run->input);
}

static bool inspectPass(MlirStringRef name, void *userData) {
  Run *run = userData;
  run->input.isForProgram |=
      partIsOneOf(name, "compile-partitions export-program");
  run->input.passesWeightsOn |= partEquals(name, "export-partitions");
  for (size_t i = 0; partPassAt(i); ++i)
    if (partEquals(name, partPassAt(i)->name))
      return partPassAt(i)->leavesIrUnchanged;
  return false;
}

static bool compile(MlirOperation module, void *unused) {
  (void)unused;
  return partCompilePartitions(module, &(PartCompileSettings){0});
}

static bool writeFile(MlirOperation module, void *userData) {
  Run *run = userData;
  if (run->hasWritten)
    return partError(mlirOperationGetLocation(module),
                     "a %s file holds one module", run->writer->extension);
  run->hasWritten = true;
  return run->writer->write(module, partStreamCallback, run->output.stream);
}

static void observe(MlirStringRef pass, MlirOperation module, void *userData) {
  Run *run = userData;
  if (run->command.wantsStatistics)
    countAfterPass(&run->statistics, pass, module);
}

static void announce(MlirStringRef stage, void *unused) {
  (void)unused;
  progressStage(stage.data, stage.length);
}

static MlirWalkResult findNodeName(MlirOperation op, void *found) {
  *(bool *)found = mlirLocationIsAName(mlirOperationGetLocation(op));
  return *(bool *)found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

static MlirWalkResult findLargeConstant(MlirOperation op, void *found) {
  for (intptr_t i = 0, n = mlirOperationGetNumAttributes(op); i < n; ++i) {
    MlirAttribute value = mlirOperationGetAttribute(op, i).attribute;
    if (mlirAttributeIsAElements(value) &&
        mlirElementsAttrGetNumElements(value) > MostElementsOnTerminal &&
        !(mlirAttributeIsADenseElements(value) &&
          mlirDenseElementsAttrIsSplat(value))) {
      *(bool *)found = true;
      return MlirWalkResultInterrupt;
    }
  }
  return MlirWalkResultAdvance;
}

static void choosePrinting(MlirOperation module, PartPrintOptions *options,
                           void *userData) {
  Run *run = userData;
  announce(partRef(run->writesToTerminal ? "" : "writing"), NULL);
  if (writesNothing(run)) {
    options->printsNothing = true;
  } else if (run->writesToTerminal) {
    options->elidesOver = MostElementsOnTerminal;
    mlirOperationWalk(module, findLargeConstant, &run->hasElided,
                      MlirWalkPreOrder);
  } else {
    mlirOperationWalk(module, findNodeName, &options->printsLocations,
                      MlirWalkPreOrder);
  }
}

static bool failToWrite(const Run *run) {
  const char *path = run->command.outputPath;
  printLine("%s: error: cannot write: %s",
            strcmp(path, "-") == 0 ? "<stdout>" : path,
            partOutputProblem(errno));
  return false;
}

static bool hasExtension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, extension) == 0;
}

static bool transform(Run *run, MlirDialectRegistry registry) {
  const char *path = run->command.outputPath;
  run->writer = hasExtension(path, Program.extension) ? &Program
                : hasExtension(path, Tosa.extension)  ? &Tosa
                                                      : NULL;
  run->input.isForProgram = run->writer == &Program;
  run->command.emitsBytecode |= hasExtension(path, ".mlirbc");
  // MLIR may replace the MLIR that it came from, as with mlir-opt.
  if (!run->input.isArchive && !run->writer && !run->methods.hasFiles &&
      partPathUse(path) == PartPathRead)
    partNotePath(path, PartPathUnused);
  if (!partOutputOpen(&run->output, path))
    return failToWrite(run);
  run->writesToTerminal =
      !run->command.emitsBytecode && isatty(fileno(run->output.stream));
  run->input.passesWeightsOn =
      run->writer || (!writesNothing(run) && !run->writesToTerminal);
  PartOptJob job = {
      .input = run->input.isArchive ? partRef("module {}") : run->input.mlir,
      .inputName = run->input.name,
      .outputDescriptor = run->writer ? -1 : fileno(run->output.stream),
      .emitsBytecode = run->command.emitsBytecode,
      .userData = run,
      .prepareContext = prepareContext,
      .import = importsAny(run) ? import : NULL,
      .inspectPass = inspectPass,
      .compile = run->writer == &Program ? compile : NULL,
      .write = run->writer ? writeFile : NULL,
      .observe = observe,
      .announcePass = announce,
      .choosePrinting = choosePrinting};
  announce(partRef("parsing"), NULL);
  bool succeeded = partBridgeRunOpt(&job, registry);
  int writeError = errno;
  progressStop();
  printStatistics(&run->statistics);
  if (!succeeded) {
    errno = writeError;
    if (errno)
      failToWrite(run);
    else if (partInputAdvice(&run->input))
      printLine("%s: note: %s", run->input.name, partInputAdvice(&run->input));
    partOutputDiscard(&run->output);
    return false;
  }
  if (run->hasElided)
    (void)fputs("note: large weights are elided on a terminal; -o FILE or a "
                "pipe gets them whole\n",
                stderr);
  return partOutputCommit(&run->output) || failToWrite(run);
}

static bool openAndTransform(Run *run, MlirDialectRegistry registry) {
  if (!run->command.needsInput) {
    run->input = (PartInput){.name = "<none>", .mlir = partRef("")};
    return transform(run, registry);
  }
  const char *error = openMethods(&run->methods);
  if (error) {
    printLine("%s", error);
    return false;
  }
  if (run->methods.hasFiles && !run->command.namesInput) {
    run->input = (PartInput){.name = "part-opt",
                             .mlir = partRef("module {} loc(unknown)")};
    progressStart("part-opt");
    return transform(run, registry);
  }
  if (strcmp(run->command.inputPath, "-") == 0 && isatty(STDIN_FILENO))
    (void)fputs("(reading standard input; see part-opt --help)\n", stderr);
  else
    announce(partRef("reading"), NULL);
  progressStart("part-opt");
  PartArena arena = {0};
  error = partInputOpen(&arena, run->command.inputPath, &run->input);
  if (!error)
    handOverInput(run->command.inputPath, &run->input);
  bool succeeded = !error && transform(run, registry);
  progressStop();
  if (error)
    printLine("%s", error);
  else
    partFileRelease(run->input.file);
  partArenaRelease(&arena);
  return succeeded;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i) {
    if (partIsOneOf(partRef(argv[i]), "-h -help --help")) {
      printHelp();
      return EXIT_SUCCESS;
    }
    if (partIsOneOf(partRef(argv[i]), "-version --version")) {
      puts("part-opt " PART_VERSION " (MLIR " PART_MLIR_VERSION ")");
      return EXIT_SUCCESS;
    }
  }
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; ++i)
    if (explainStrayOption(argv[i]))
      return EXIT_FAILURE;
  seekProgramsInOwnFolder();
  handOverCommand(argv);
  partGuardPaths();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  registerUpstream(registry);
  partRegisterDialects(registry);
  partRegisterPasses();

  Run run = {0};
  run.command = partBridgeParseCommandLine(argc, argv, "part-opt", registry,
                                           methodOptions, &run.methods);
  bool succeeded = openAndTransform(&run, registry);
  progressStop();
  closeMethods(&run.methods);
  free(run.command.inputPath);
  free(run.command.outputPath);
  mlirDialectRegistryDestroy(registry);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

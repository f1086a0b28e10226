// Runs a model on the CPU, and writes or checks what it computes.
#include "Arrays/Npz.h"
#include "Import/Input.h"
#include "Progress.h"
#include "Runner/Against.h"
#include "Runner/Each.h"
#include "Support/Paths.h"
#include "Torch/Dialect/Location.h"
#include "Upstream.h"
#include "mlir-c/Diagnostics.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { ElementsShown = 8 };

typedef struct Run {
  Options options;
  PartArena arena;
  PartInput model, reference; // the second is --against's
  bool isAtReference, agrees, hasFolder;
  PartText findings;
  PartArrays inputs, expected, outputs;
} Run;

static bool fail(Run *run, const char *path, const char *error) {
  const char *line = partFormat(&run->arena, "%s: error: %s", path, error);
  (void)fprintf(stderr, "%s\n",
                partPrintable(&run->arena, partRef(line), true));
  return false;
}

static MlirLogicalResult printDiagnostic(MlirDiagnostic diagnostic,
                                         void *userData) {
  progressClear();
  Run *run = userData;
  if (mlirDiagnosticGetSeverity(diagnostic) != MlirDiagnosticError)
    return mlirLogicalResultSuccess();
  PartOrigin origin = partOriginAt(mlirDiagnosticGetLocation(diagnostic));
  bool isInModel = !origin.file.length || partEquals(origin.file, "-");
  PartText place = {.arena = &run->arena}, message = place;
  partTextAppend(
      &place,
      isInModel
          ? partRef((run->isAtReference ? run->reference : run->model).name)
          : origin.file);
  if (origin.line)
    partTextPrintf(&place, ":%u", origin.line);
  if (origin.line && origin.column)
    partTextPrintf(&place, ":%u", origin.column);
  if (origin.node.length)
    partTextPrintf(&message, "node '%.*s': ", PART_SLICE(origin.node));
  mlirDiagnosticPrint(diagnostic, partTextCallback, &message);
  fail(run, partTextRef(&place).data, partTextRef(&message).data);
  return mlirLogicalResultSuccess();
}

static bool readArrays(Run *run, const char *path, PartArrays *out) {
  if (!path)
    return true;
  const char *error = partNpzRead(&run->arena, path, out);
  for (size_t i = 0; !error && i < out->count; ++i) {
    MlirStringRef name = partRef(out->items[i].name);
    partConsume(&name, "alt_");
    if (out->items[i].problem &&
        partIsOneOf(partSplit(&name, '_'), "input output state initial") &&
        name.length)
      error = partFormat(&run->arena, "array '%s' %s", out->items[i].name,
                         out->items[i].problem);
  }
  return !error || fail(run, path, error);
}

// The caller owns the result, which is null after an error.
static MlirModule readModule(PartInput *input, MlirContext context) {
  if (!input->isArchive) {
    // The parser reads up to a terminator, which a mapped file may lack.
    PartArena scratch = {0};
    MlirStringRef text = input->mlir;
    text.data = partCopy(&scratch, text);
    MlirModule module = mlirModuleCreateParse(context, text);
    partArenaRelease(&scratch);
    return module;
  }
  MlirModule module = mlirModuleCreateEmpty(mlirLocationUnknownGet(context));
  MlirOperation op = mlirModuleGetOperation(module);
  input->passesWeightsOn = true;
  if (partImportArchive(op, input) && mlirOperationVerify(op))
    return module;
  mlirModuleDestroy(module);
  return (MlirModule){0};
}

static bool runCalls(Run *run, MlirOperation module) {
  static const char *const Prefixes[] = {"", "alt_"};
  run->options.run.prefix = "";
  if (run->hasFolder ||
      partHasSampleAxis(module, &run->options.run, &run->inputs))
    return partRunEach(module, &run->options.run, run->options.input,
                       &run->arena, &run->outputs);
  size_t calls = partArrayFind(&run->inputs, "alt_input_0") ? 2 : 1;
  for (size_t i = 0; i < calls; ++i) {
    run->options.run.prefix = Prefixes[i];
    if (!partRun(module, &run->options.run, &run->inputs, &run->arena,
                 &run->outputs))
      return false;
  }
  return true;
}

static bool runAgainst(Run *run, MlirOperation module) {
  run->isAtReference = true;
  MlirModule reference =
      readModule(&run->reference, mlirOperationGetContext(module));
  if (!reference.ptr)
    return false;
  PartAgainst job = {module,           mlirModuleGetOperation(reference),
                     run->options.run, run->options.tolerance,
                     &run->inputs,     &run->isAtReference};
  job.run.prefix = "";
  bool succeeded = partRunAgainst(&job, &run->findings, &run->agrees);
  run->isAtReference = false;
  mlirModuleDestroy(reference);
  return succeeded;
}

static bool runAll(Run *run, MlirOperation module) {
  const Options *options = &run->options;
  bool needsOutputs = !options->against || options->output || options->expect;
  return (!needsOutputs || runCalls(run, module)) &&
         (!options->against || runAgainst(run, module));
}

static bool runModel(Run *run) {
  MlirContext context = createContext();
  partLoadImportDialects(context);
  mlirContextAttachDiagnosticHandler(context, printDiagnostic, run, NULL);
  progressStart("part-run");
  progressStage("reading", strlen("reading"));
  MlirModule module = readModule(&run->model, context);
  progressStage("running", strlen("running"));
  bool succeeded = module.ptr && runAll(run, mlirModuleGetOperation(module));
  progressStop();
  if (module.ptr)
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return succeeded;
}

static void describeOutputs(Run *run, PartText *report) {
  for (size_t i = 0; i < run->outputs.count; ++i) {
    const PartArray *array = &run->outputs.items[i];
    partTextPrintf(report, "%s: %s =", array->name,
                   partArrayShapeText(&run->arena, array));
    for (size_t j = 0; j < array->count && j < ElementsShown; ++j)
      partTextPrintf(report, " %s",
                     partArrayElementText(&run->arena, array, j));
    partTextPrintf(report, "%s\n", array->count > ElementsShown ? " ..." : "");
  }
}

static bool deliver(Run *run) {
  const Options *options = &run->options;
  const char *error =
      options->output
          ? partNpzWrite(&run->arena, options->output, &run->outputs)
          : NULL;
  if (error)
    return fail(run, options->output, error);
  PartText report = {.arena = &run->arena};
  bool agrees =
      !options->expect || partCompareArrays(&run->outputs, &run->expected,
                                            options->tolerance, &report);
  if (!options->expect && !options->output)
    describeOutputs(run, &report);
  partTextAppend(&report, partTextRef(&run->findings));
  FILE *stream =
      options->output && strcmp(options->output, "-") == 0 ? stderr : stdout;
  if (fputs(partPrintable(&run->arena, partTextRef(&report), true), stream) <
          0 ||
      fflush(stream) != 0)
    return fail(run, "<stdout>", strerror(errno));
  return agrees && run->agrees;
}

int main(int argc, char **argv) {
  partReuseMemory();
  Run run = {.options = parseOptions(argc, argv), .agrees = true};
  handOverJob(&run.options, argv);
  partGuardPaths();
  run.findings.arena = &run.arena;
  const char *error = partInputOpen(&run.arena, run.options.model, &run.model);
  bool isOpen = !error;
  if (isOpen && run.options.against)
    error = partInputOpen(&run.arena, run.options.against, &run.reference);
  struct stat status;
  run.hasFolder = run.options.input && !run.options.against &&
                  stat(run.options.input, &status) == 0 &&
                  S_ISDIR(status.st_mode);
  bool succeeded =
      !error &&
      (run.hasFolder || readArrays(&run, run.options.input, &run.inputs)) &&
      readArrays(&run, run.options.expect, &run.expected) && runModel(&run) &&
      deliver(&run);
  if (error)
    (void)fprintf(stderr, "%s\n", error);
  if (isOpen)
    partFileRelease(run.model.file);
  if (!error && run.options.against)
    partFileRelease(run.reference.file);
  partArenaRelease(&run.arena);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

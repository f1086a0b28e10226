#include "Options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char Help[] =
    "Runs a model on the CPU, to check its numbers.\n"
    "\n"
    "usage: part-run FILE --input=IN.npz [options]\n"
    "\n"
    "FILE is a .pt2, or MLIR that part-opt reads or writes; - is standard "
    "input.\n"
    "\n"
    "  --input=IN.npz     input_0, input_1, ...; alt_input_N for a second "
    "call\n"
    "  --output=OUT.npz   writes output_N, and state_NAME for what is "
    "mutated\n"
    "  --expect=WANT.npz  prints each output's error; exits 1 past the limit\n"
    "  --against=MODEL    runs MODEL too, and lists the nodes where they "
    "part;\n"
    "                     exits 1 if a node's own error is past the limit\n"
    "  --function=NAME    default: main, or the only function\n"
    "  --rtol=X           limit for floats, times the largest expected value\n"
    "                     (default: 1e-4, and 1e-2 for 16-bit floats)\n"
    "  --atol=X           limit for any dtype, if it is larger (default: 0)\n"
    "  --opt-level=0..3   LLVM's effort (default: 0 for small models, else 2)\n"
    "  --version\n";

static const char OptionNames[] =
    "input output expect against function rtol atol opt-level help version";

PART_PRINTF(1) static _Noreturn void fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputs("part-run: error: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputs("\n", stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

static double parseLimit(MlirStringRef name, const char *value) {
  double limit = 0;
  if (!partParseDouble(partRef(value), &limit) || !isfinite(limit) || limit < 0)
    fail("--%.*s takes a number of at least 0, not '%s'", PART_SLICE(name),
         value);
  return limit;
}

static int parseLevel(const char *value) {
  int64_t level = 0;
  if (!partParseInt(partRef(value), &level) || level < 0 ||
      level > PartMaxOptLevel)
    fail("--opt-level takes 0 to %d, not '%s'", PartMaxOptLevel, value);
  return (int)level;
}

static void setOption(Options *options, MlirStringRef name, const char *value) {
  if (!value || !*value)
    fail("--%.*s needs a value", PART_SLICE(name));
  if (partEquals(name, "input"))
    options->input = value;
  else if (partEquals(name, "output"))
    options->output = value;
  else if (partEquals(name, "expect"))
    options->expect = value;
  else if (partEquals(name, "against"))
    options->against = value;
  else if (partEquals(name, "function"))
    options->run.function = value;
  else if (partEquals(name, "rtol"))
    options->tolerance.relative = parseLimit(name, value);
  else if (partEquals(name, "atol"))
    options->tolerance.absolute = parseLimit(name, value);
  else
    options->run.optLevel = parseLevel(value);
}

// Returns unless the option ends the program.
static void checkName(MlirStringRef name) {
  if (partIsOneOf(name, "h help")) {
    (void)fputs(Help, stdout);
    exit(EXIT_SUCCESS);
  }
  if (partEquals(name, "version")) {
    puts("part-run " PART_VERSION " (MLIR " PART_MLIR_VERSION ")");
    exit(EXIT_SUCCESS);
  }
  if (partIsOneOf(name, OptionNames))
    return;
  PartNearest nearest = {.wanted = name};
  for (MlirStringRef rest = partRef(OptionNames); rest.length;)
    partNearestConsider(&nearest, partSplit(&rest, ' '));
  fail("unknown option '--%.*s'; did you mean '--%.*s'?", PART_SLICE(name),
       PART_SLICE(nearest.best));
}

Options parseOptions(int argc, char **argv) {
  Options options = {.run.optLevel = PartOptLevelBySize,
                     .tolerance.relative = -1};
  for (int i = 1; i < argc; ++i) {
    MlirStringRef rest = partRef(argv[i]);
    if (rest.length > 1 && partConsume(&rest, "-")) {
      partConsume(&rest, "-");
      MlirStringRef name = partSplit(&rest, '=');
      checkName(name);
      const char *equals = strchr(argv[i], '=');
      setOption(&options, name, equals ? equals + 1 : argv[++i]);
    } else if (options.model) {
      fail("there are two files to run, '%s' and '%s'", options.model, argv[i]);
    } else {
      options.model = argv[i];
    }
  }
  if (!options.model)
    fail("there is no file to run; see part-run --help");
  return options;
}

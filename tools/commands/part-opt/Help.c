#include "Help.h"

#include "CAPI/Passes.h"
#include "Methods.h"
#include "Support/Text.h"

#include <stdio.h>

enum { Width = 80, HelpColumn = 30 };

static const char Introduction[] =
    "Splits a model into the parts that each accelerator can run, and says "
    "why\n"
    "the rest stays on the host.\n"
    "\n"
    "Usage: part-opt [PASS...] [OPTION...] [INPUT]\n"
    "\n"
    "INPUT is a .pt2 from torch.export.save, or MLIR as text or bytecode. The\n"
    "default is standard input. Passes run in the order given.\n"
    "\n"
    "Example:\n"
    "  part-opt model.pt2 --arm-partition=target=ethos-u55-128 \\\n"
    "    --partition-report -o model.pte\n";

static const char *const Options[][2] = {
    {"-o FILE", "Where the result goes: an ExecuTorch program if FILE ends in "
                ".pte, and otherwise MLIR; /dev/null skips printing it"},
    {"--emit-bytecode", "Write MLIR bytecode instead of text"},
    {"--pass-pipeline=TEXT", "Give the passes as one textual pipeline"},
    {"--mlir-timing", "Show the time that each pass takes"},
    {"--version", "Show the versions of part-opt and MLIR"},
    {"--help-hidden", "List everything that part-opt shares with mlir-opt"},
};

// Prints `help` from HelpColumn on, after `column` characters of a name.
static void finishEntry(int column, const char *help) {
  for (MlirStringRef rest = partRef(help); rest.length;) {
    MlirStringRef word = partSplit(&rest, ' ');
    bool isFirst = word.data == help;
    if (isFirst ? column >= HelpColumn : column + (int)word.length >= Width) {
      putchar('\n');
      column = 0;
    }
    column += printf("%*s%.*s", column < HelpColumn ? HelpColumn - column : 1,
                     "", PART_SLICE(word));
  }
  putchar('\n');
}

static void printOptions(const PartOptionSpec *option) {
  for (; option && option->name; ++option)
    finishEntry(printf("      %s%s%s", option->name,
                       option->valueName ? "=" : "",
                       option->valueName ? option->valueName : ""),
                option->help);
}

void printHelp(void) {
  printf("%s\nPasses:\n", Introduction);
  for (size_t i = 0; partPassAt(i); ++i) {
    const PartPassSpec *pass = partPassAt(i), *next = partPassAt(i + 1);
    finishEntry(printf("  --%s", pass->name), pass->summary);
    printOptions(pass->options);
    if (pass->sharedOptions &&
        (!next || next->sharedOptions != pass->sharedOptions)) {
      printf("  Each of the passes above also takes:\n");
      printOptions(pass->sharedOptions);
    }
  }
  printf("\nOptions:\n");
  for (const PartDriverOption *option = methodOptions; option->name; ++option)
    finishEntry(printf("  --%s=%s", option->name, option->valueName),
                option->help);
  for (size_t i = 0; i < PART_COUNT(Options); ++i)
    finishEntry(printf("  %s", Options[i][0]), Options[i][1]);
}

static bool hasOption(const PartOptionSpec *option, MlirStringRef name) {
  while (option && option->name && !partEquals(name, option->name))
    ++option;
  return option && option->name;
}

bool explainStrayOption(const char *argument) {
  MlirStringRef text = partRef(argument);
  if (!partConsume(&text, "--"))
    return false;
  MlirStringRef rest = text, name = partSplit(&rest, '=');
  for (size_t i = 0; partPassAt(i); ++i) {
    const PartPassSpec *pass = partPassAt(i);
    if (hasOption(pass->options, name) ||
        hasOption(pass->sharedOptions, name)) {
      (void)fprintf(
          stderr,
          "part-opt: error: %.*s is an option of a pass, as in --%s=\"%s\"\n",
          PART_SLICE(name), pass->name, text.data);
      return true;
    }
  }
  return false;
}

// part-run's command line.
#ifndef PART_RUN_OPTIONS_H
#define PART_RUN_OPTIONS_H

#include "Runner/Compare.h"
#include "Runner/Run.h"

// Paths that were not given are null.
typedef struct Options {
  const char *model, *input, *output, *expect, *against;
  PartRunOptions run;
  PartTolerance tolerance;
} Options;

// Exits after --help, --version or a mistake.
Options parseOptions(int argc, char **argv);

#endif

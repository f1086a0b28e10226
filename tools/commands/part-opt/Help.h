#ifndef PART_OPT_HELP_H
#define PART_OPT_HELP_H

// Prints this project's passes and options, without LLVM's, to standard output.
#include <stdbool.h>

void printHelp(void);

// If `argument` is the option of a pass, given as if it were the tool's, prints
// an error that shows where it goes.
bool explainStrayOption(const char *argument);

#endif

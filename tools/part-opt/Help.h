#ifndef PART_OPT_HELP_H
#define PART_OPT_HELP_H

// Prints this project's passes and options, without LLVM's, to standard output.
void printHelp(void);

#endif

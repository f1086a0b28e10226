// --mlir-pass-statistics. A release build of MLIR compiles its own counters
// out, so part-opt counts what each pass has left in the module.
#ifndef PART_OPT_STATISTICS_H
#define PART_OPT_STATISTICS_H

#include "Support/Text.h"
#include "mlir-c/IR.h"

enum { CounterCount = 4 };

// Zero it at first.
typedef struct Statistics {
  PartArena arena;
  PartText text;
  long last[CounterCount];
} Statistics;

// An empty `pass` only sets the counts that the next pass starts from.
void countAfterPass(Statistics *statistics, MlirStringRef pass,
                    MlirOperation module);
// Prints to standard error, and frees everything.
void printStatistics(Statistics *statistics);

#endif

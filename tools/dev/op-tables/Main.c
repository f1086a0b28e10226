// Prints the code's own op tables.
//
// Given `--NAME`, it prints that table for the tests, one row to a line. Given
// a page of the docs, it copies the page with its op table rewritten. That
// table lies between a `<!-- ops: BACKEND -->` line and the end of the page.
#include "Backends/Common/Backends.h"
#include "Eval/Eval.h"
#include "Kernels/Libraries/Kernels.h"
#include "Kernels/Substitutes.h"
#include "Rewrite/Decompose.h"
#include "Support/File.h"
#include "Torch/Ops/Table.h"
#include "Tosa/Driver/Driver.h"
#include "Xnnpack/Xnnpack.h"

#include <stdlib.h>

static void printArmRow(const char *op, bool hasFloat, bool hasInt,
                        const char *condition) {
  printf("| `%s` | %s | %s | %s | %s |\n", op, hasFloat ? "yes" : "",
         hasInt ? "yes" : "",
         partIsOneOf(partRef(op), partArm2024Ops) ? "yes" : "", condition);
}

static void printGroup(const char *ops) {
  PartArena arena = {0};
  for (MlirStringRef rest = partRef(ops); rest.length;) {
    const char *before = rest.data == ops ? "|" : ",";
    printf("%s `%s`", before, partFullName(&arena, partSplit(&rest, ' ')));
  }
  partArenaRelease(&arena);
  printf(" |\n");
}

static bool printTable(MlirStringRef backend) {
  if (partEquals(backend, "tosa -->")) {
    printf("| Op | FP | INT | 0.80 | Condition |\n|---|---|---|---|---|\n");
    partTosaListOps(printArmRow);
  } else if (partEquals(backend, "xnnpack -->")) {
    printf("| Ops that share a lowering |\n|---|\n");
    partXnnListOps(printGroup);
  } else {
    return false;
  }
  return true;
}

// An argument's default may hold a line break, which is escaped.
static void printLine(const char *row) {
  PartArena arena = {0};
  puts(partPrintable(&arena, partRef(row), false));
  partArenaRelease(&arena);
}

static void printLoweredOp(const char *op, bool hasFloat, bool hasInt,
                           const char *condition) {
  (void)hasFloat, (void)hasInt, (void)condition;
  puts(op);
}

static const char *const Schemas[] = {
#define SCHEMA(name, flags, results, twin, arguments) (name " " arguments),
#include "Torch/Dialect/Schemas.inc"
};

static const char *const OperandCounts[] = {
#define OP(name, operands, results) (name " " #operands),
#include "Torch/Dialect/DialectOps.inc"
};

static bool printRows(MlirStringRef option) {
  if (partEquals(option, "--rules"))
    partListDecompositions(printLine);
  else if (partEquals(option, "--lowered-ops"))
    partTosaListOps(printLoweredOp);
  else if (partEquals(option, "--eval-ops"))
    partEvalListOps(printLine);
  else if (partEquals(option, "--shape-rules"))
    partListShapeRules(printLine);
  else if (partEquals(option, "--kernels"))
    partListKernels(printLine);
  else if (partEquals(option, "--substitutes"))
    partListSubstitutes(printLine);
  else if (partEquals(option, "--xnnpack-ops"))
    partXnnListOps(printLine);
  else if (partEquals(option, "--schemas"))
    for (size_t i = 0; i < PART_COUNT(Schemas); ++i)
      printLine(Schemas[i]);
  else if (partEquals(option, "--operand-counts"))
    for (size_t i = 0; i < PART_COUNT(OperandCounts); ++i)
      printLine(OperandCounts[i]);
  else
    return false;
  return true;
}

int main(int argc, char **argv) {
  if (argc == 2 && printRows(partRef(argv[1])))
    return EXIT_SUCCESS;
  PartFile *page = argc == 2 ? partFileOpen(argv[1]) : NULL;
  bool hasTable = false;
  for (MlirStringRef rest = page ? partFileContents(page) : partRef("");
       rest.length && !hasTable;) {
    MlirStringRef line = partSplit(&rest, '\n');
    printf("%.*s\n", PART_SLICE(line));
    hasTable = partConsume(&line, "<!-- ops: ") && printTable(line);
  }
  if (page)
    partFileRelease(page);
  if (!hasTable)
    (void)fputs(
        "usage: part-op-tables PAGE-WITH-AN-OP-TABLE | --rules | "
        "--lowered-ops | --eval-ops | --shape-rules | --schemas | "
        "--operand-counts | --kernels | --substitutes | --xnnpack-ops\n",
        stderr);
  return hasTable ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Linked into a copy of part-run, which then prints each op that it runs as
// loops. Most ops that have loops also have a lowering, and that comes first,
// except for those that $PART_NOT_LOWERED lists.
#include "Runner/Host/Code.h"
#include "Tosa/Driver/Driver.h"

#include <stdio.h>
#include <stdlib.h>

// The linker's --wrap gives these their symbols.
MlirOperation finish(PartCode *code,
                     const char *name) __asm__("__real_partCodeFinish");
MlirOperation finishAndTrace(PartCode *code,
                             const char *name) __asm__("__wrap_partCodeFinish");
bool lower(PartLowering *l, MlirOperation op) __asm__("__real_partTosaLowerOp");
bool lowerUnlessListed(PartLowering *l,
                       MlirOperation op) __asm__("__wrap_partTosaLowerOp");

bool lowerUnlessListed(PartLowering *l, MlirOperation op) {
  const char *listed = getenv("PART_NOT_LOWERED");
  return !(listed &&
           partIsOneOf(partRef(partOpInfo(l->torch, op)->key), listed)) &&
         lower(l, op);
}

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

MlirOperation finishAndTrace(PartCode *code, const char *name) {
  MlirOperation function = finish(code, name);
  if (function.ptr) {
    printf("loops %s ", partOpInfo(code->torch, code->op)->key);
    mlirLocationPrint(mlirOperationGetLocation(code->op), print, stdout);
    putchar('\n');
  }
  return function;
}

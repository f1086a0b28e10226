// Makes one module of several programs, each of which becomes a method. The
// context of each module must have the torch and func dialects loaded.
#ifndef PART_IMPORT_METHODS_H
#define PART_IMPORT_METHODS_H

#include "Support/IR.h"

// Gives equal weights one attribute. Where one public function writes a buffer
// and another has a weight of that name, the weight becomes a buffer too.
void partJoinMethods(MlirOperation module);

// Moves the one program of `source` to `module`, names it `name`, and joins it
// to the others. The caller still owns `source`. On failure emits an error at
// `place`, and changes neither.
PART_MUST_USE bool partAddMethod(MlirOperation module, MlirStringRef name,
                                 MlirOperation source, MlirLocation place);

// Adds a function that returns `value`: a number, `true` or `false`, or several
// with commas between them, in brackets or not. On failure emits an error.
PART_MUST_USE bool partAddConstantMethod(MlirOperation module,
                                         MlirStringRef name,
                                         MlirStringRef value);

#endif

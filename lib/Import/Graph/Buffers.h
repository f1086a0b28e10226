// Turns a function's tensors into arguments that it may write.
#ifndef PART_IMPORT_GRAPH_BUFFERS_H
#define PART_IMPORT_GRAPH_BUFFERS_H

#include "Torch/Dialect/Builder.h"

typedef struct PartMutable {
  MlirValue argument;
  MlirValue contents;       // what the argument holds when the function starts
  MlirAttribute attributes; // for the argument
} PartMutable;

// Both leave the function's type and its attributes for the caller to update.

// Makes `input` mutable. The ops that read it get its contents instead.
PartMutable partInputToMutable(PartTorch *torch, MlirValue input);
// Appends an argument to `body` for the buffer `name`, which starts with the
// value of `literal`, and erases the literal.
PartMutable partLiteralToMutable(PartTorch *torch, MlirBlock body,
                                 MlirOperation literal, MlirStringRef name);

#endif

// Defines stand-ins for torch-mlir's `torch` and `torch_c` dialects.
#ifndef PART_TORCH_DIALECT_DIALECT_H
#define PART_TORCH_DIALECT_DIALECT_H

#include "mlir-c/IR.h"

// Adds each of the two unless `registry` has a dialect of that name.
void partInsertTorchDialects(MlirDialectRegistry registry);

// Returns whether torch-mlir defines the op `mlirName` with these counts.
bool partDialectDefines(MlirStringRef mlirName, intptr_t operands,
                        intptr_t results);

// Maps a !torch.vtensor to its !torch.tensor and back, and other types to null.
MlirType partOtherTensorKind(MlirType type);

// Gives `write` the spelling that torch-mlir prints for the type `text`, which
// lacks its `!torch.`. Returns null, or why it is not a type.
const char *partSpellTorchType(MlirStringRef text, MlirStringCallback write,
                               void *userData);

#endif

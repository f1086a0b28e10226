// These functions import a model, run the passes and get the report.
//
// Errors in a module or a file are diagnostics of its context. Threads may work
// at once if each has a context of its own.
#ifndef PART_C_PART_H
#define PART_C_PART_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include "part-c/Backend.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns a version such as "0.1.0".
MLIR_CAPI_EXPORTED MlirStringRef partGetVersion(void);

// Adds `func`, `tensor` and `tosa`, and stand-ins for `torch` and `torch_c`
// unless `registry` has torch-mlir's own.
MLIR_CAPI_EXPORTED void partRegisterDialects(MlirDialectRegistry registry);

// Reads a .pt2 archive, or MLIR as text or bytecode. The caller owns the
// module, which is null after an error. The file must not change while the
// context lives, as weights are mapped from it. Every weight of an archive is
// read once, to verify its checksum.
MLIR_CAPI_EXPORTED MlirModule partModuleCreateFromFile(MlirContext context,
                                                       MlirStringRef path);

// Works like partModuleCreateFromFile, for a module that is to become a .pte.
// It also warns of an input whose example has strides that a .pte cannot take.
MLIR_CAPI_EXPORTED MlirModule partModuleCreateWithSignature(MlirContext context,
                                                            MlirStringRef path);

// Works like partModuleCreateWithSignature, but reads a copy of `bytes`, which
// diagnostics call `name`.
MLIR_CAPI_EXPORTED MlirModule partModuleCreateFromBytes(MlirContext context,
                                                        MlirStringRef bytes,
                                                        MlirStringRef name);

// Makes the one program of `source` a method of `module`, as part-opt's
// --method does. Both must be in one context, and neither may be partitioned
// yet. `source` is destroyed, even on failure.
MLIR_CAPI_EXPORTED MlirLogicalResult partModuleAddOwnedMethod(
    MlirModule module, MlirStringRef name, MlirModule source);

// Adds a method that returns `value`: a number, a bool or a list of them, such
// as "128", "true" or "[1, 2]".
MLIR_CAPI_EXPORTED MlirLogicalResult partModuleAddConstantMethod(
    MlirModule module, MlirStringRef name, MlirStringRef value);

// Runs `steps` in order. A step is one of our passes as part-opt takes it, such
// as "--arm-partition=target=vgf require-full", or a target to partition for: a
// backend's name, an Arm device, or a target file, whose path has a slash or
// ends in .yaml or .yml. A step such as "+ calibration=samples.npz" adds
// options to the one before it. If any step is none of these, no step is run.
MLIR_CAPI_EXPORTED MlirLogicalResult partModuleRunPipeline(
    MlirModule module, intptr_t count, const MlirStringRef *steps);

// Compiles the partitions that are not compiled yet, and gives `callback` the
// ExecuTorch program in pieces. On failure, discard the pieces.
MLIR_CAPI_EXPORTED MlirLogicalResult partModuleWriteProgram(
    MlirModule module, MlirStringCallback callback, void *userData);

// Creates a pass on `builtin.module` from its name and options as part-opt
// takes them, such as "arm-partition" and "tosa-spec=TOSA-1.0+FP tag-only".
// Hand it to mlirPassManagerAddOwnedPass. On failure `ptr` is null, and
// `onError`, which may be null, gets the reason.
MLIR_CAPI_EXPORTED MlirPass partCreatePass(MlirStringRef name,
                                           MlirStringRef options,
                                           MlirStringCallback onError,
                                           void *userData);

// Registers every pass for textual pipelines. Calling it again does nothing. It
// is not thread-safe.
MLIR_CAPI_EXPORTED void partRegisterPasses(void);

// Gives `callback` the report of `module`, in pieces. `format` is "text",
// "json" or "html". On failure `callback` is not called.
MLIR_CAPI_EXPORTED MlirLogicalResult
partModulePrintReport(MlirModule module, MlirStringRef format,
                      MlirStringCallback callback, void *userData);

// Gives `callback` the lines that part-opt prints for `diagnostic` and its
// notes, as UTF-8. `inputName` is used where a location names no file.
MLIR_CAPI_EXPORTED void partDiagnosticPrint(MlirDiagnostic diagnostic,
                                            MlirStringRef inputName,
                                            MlirStringCallback callback,
                                            void *userData);

#ifdef __cplusplus
}
#endif

#endif

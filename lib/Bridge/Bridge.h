// Provides what MLIR's C API lacks. The C++ behind this header decides nothing:
// passes, dialects and the driver are described to it by tables and callbacks,
// all of which must outlive their use.
#ifndef PART_BRIDGE_BRIDGE_H
#define PART_BRIDGE_BRIDGE_H

#include "Support/Arena.h"
#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

// Diagnostics

// Returns false, so that a caller can `return partError(...)`.
PART_PRINTF(2) bool partError(MlirLocation location, const char *format, ...);
PART_PRINTF(2) void partWarning(MlirLocation location, const char *format, ...);
PART_PRINTF(2) void partRemark(MlirLocation location, const char *format, ...);

// Runs MLIR's elimination of common subexpressions on `function`.
void partMergeEqualOps(MlirOperation function);

// Returns the dense `elements` as those of `type`, whose integers are as wide.
MlirAttribute partBridgeBitcast(MlirAttribute elements, MlirType type);

// These queries work on an op of any dialect.

// Describes what an op itself may do. If the op has MLIR's trait for recursive
// effects, the effects of the ops in its regions are left out.
typedef enum PartEffect {
  PartEffectNone,
  PartEffectRead,
  PartEffectAny,
  PartEffectStackAllocation, // the result dies with the enclosing function
} PartEffect;

PartEffect partBridgeEffect(MlirOperation op);
bool partBridgeIsConstant(MlirOperation op);
bool partBridgeIsSymbolTable(MlirOperation op);
bool partBridgeMayBeTerminator(MlirOperation op);
// Returns whether a `func.call` in the regions of `op` could find its callee.
bool partBridgeCanHoldCalls(MlirOperation op);
// Returns whether `op` verifies only inside the op that holds it now.
bool partBridgeNeedsItsParent(MlirOperation op);

// These give `visit` the names of a dialect's ops, and of an op's own
// attributes. They give none for a dialect or op that `context` cannot load.
void partBridgeListOps(MlirContext context, MlirStringRef dialect,
                       MlirStringCallback visit, void *userData);
void partBridgeListAttributes(MlirContext context, MlirStringRef op,
                              MlirStringCallback visit, void *userData);

// Holds upstream's table of the operand types that each TOSA profile allows.
typedef struct PartTosaRules PartTosaRules;
// `targetEnv` is the text of a #tosa.target_env. The caller owns the result,
// which is null after an error.
PartTosaRules *partTosaRulesCreate(MlirLocation location,
                                   const char *targetEnv);
void partTosaRulesDestroy(PartTosaRules *rules);
// If `op` is not allowed, passes upstream's explanation to `explain`.
bool partTosaRulesAllow(PartTosaRules *rules, MlirOperation op,
                        MlirStringCallback explain, void *userData);
// Works like partTosaRulesAllow, but runs all of `--tosa-validate`, slowly.
bool partTosaRulesValidate(PartTosaRules *rules, MlirOperation op,
                           MlirStringCallback explain, void *userData);
// Runs `--tosa-infer-shapes`, which casts what any other op reads back.
PART_MUST_USE bool partTosaInferShapes(MlirOperation function);

// Passes

typedef enum PartOptionKind {
  PartOptionFlag,
  PartOptionSwitch, // a flag whose default, `auto`, the pass decides
  PartOptionCount,
  PartOptionText,
  PartOptionList,
} PartOptionKind;

typedef struct PartOptionSpec {
  const char *name; // null ends a table
  PartOptionKind kind;
  const char *valueName;
  const char *help;
} PartOptionSpec;

// Holds the values of a pass's options, and is lent to its `run`. An option
// that was not given, or that the pass lacks, reads as zero, null or empty.
typedef struct PartOptions PartOptions;
bool partOptionFlag(const PartOptions *options, const char *name);
bool partOptionSwitch(const PartOptions *options, const char *name,
                      bool byDefault);
unsigned partOptionCount(const PartOptions *options, const char *name);
const char *partOptionText(const PartOptions *options, const char *name);
// Returns null past the end of the list.
const char *partOptionItem(const PartOptions *options, const char *name,
                           size_t index);

// Describes a pass on a module. `run` returns false after emitting an error.
typedef struct PartPassSpec {
  const char *name;
  const char *summary;
  const PartOptionSpec *options;       // may be null
  const PartOptionSpec *sharedOptions; // may be null
  bool (*run)(MlirOperation module, const PartOptions *options);
  bool leavesIrUnchanged;
  bool takesBareList; // its one option, a list, need not be named
} PartPassSpec;

const PartPassSpec *partOptionsOwner(const PartOptions *options);

// Unless `release` is null, this and partBridgeCreatePass take over `spec`, and
// call `release` on it when its last pass is gone.
void partBridgeRegisterPass(const PartPassSpec *spec, void (*release)(void *));
bool partBridgeHasPass(const char *name);
// The caller owns the pass. On bad `options`, calls `onError` and returns null.
MlirPass partBridgeCreatePass(const PartPassSpec *spec, void (*release)(void *),
                              MlirStringRef options, MlirStringCallback onError,
                              void *userData);

// Adds the upstream dialects whose ops the passes create.
void partBridgeInsertUpstreamDialects(MlirDialectRegistry registry);

// Stand-in dialects

enum { PartAnyCount = -1, PartMaxOpAttributes = 3 };

typedef struct PartOpSpec {
  const char *name;
  // Gives the custom syntax, in the notation that Syntax.h explains. It is null
  // for an op that has only the generic form.
  const char *syntax;
  int operands, results, regions;              // or PartAnyCount
  const char *attributes[PartMaxOpAttributes]; // all required; sorted by name
  const char *terminates; // for a terminator, the name of its parent
  bool hasEffectsOfItsRegions;
  // If not null, runs once the counts and attributes are known to be right.
  bool (*verify)(MlirOperation op);
  const char *refusal; // if not null, why the op is never read
} PartOpSpec;

typedef struct PartDialectSpec {
  const char *name;
  // Returns false past the last op.
  bool (*describeOp)(size_t index, PartOpSpec *out);
  const char *fallbackSyntax; // of ops that are not described
  PartEffect (*effectOf)(MlirOperation op);
  // The rest may be null. `nameResult` suggests a name for the printer.
  void (*nameResult)(MlirOperation op, char *buffer, size_t size);
  // Types stay opaque. This gives `write` the canonical spelling of the type
  // `text`, or returns why there is no such type.
  const char *(*spellType)(MlirStringRef text, MlirStringCallback write,
                           void *userData);
  // Returns the type of an `<operand:implied>`, or null if `result` has none.
  MlirType (*impliedOperandType)(MlirType result);
} PartDialectSpec;

// Does nothing if `registry` has a dialect of that name already.
void partBridgeInsertDialect(MlirDialectRegistry registry,
                             const PartDialectSpec *spec);

// The driver

// Parses null-terminated `text` as a module, and uses `name` in its locations.
MlirModule partBridgeParseModule(MlirContext context, MlirStringRef text,
                                 const char *name);

typedef struct PartPrintOptions {
  bool printsLocations;
  bool printsNothing;
  int elidesOver; // elements; 0 elides nothing
} PartPrintOptions;

typedef struct PartOptJob {
  MlirStringRef input; // text or bytecode, aligned as malloc does
  const char *inputName;
  int outputDescriptor; // negative to print nothing
  bool emitsBytecode;
  void *userData;
  // Runs on each new context before its passes.
  void (*prepareContext)(MlirContext context, bool verifiesDiagnostics,
                         void *userData);
  // If not null, fills the parsed module before any pass.
  bool (*import)(MlirOperation module, void *userData);
  // Sees each of the user's passes before any runs, and returns whether that
  // pass only reads the module.
  bool (*inspectPass)(MlirStringRef name, void *userData);
  // `compile` runs before the trailing passes that only read the module, and
  // `write` after all passes. Each may be null, and returns false on an error.
  bool (*compile)(MlirOperation module, void *userData);
  bool (*write)(MlirOperation module, void *userData);
  // These run before and after each pass on the whole module. The second also
  // runs before the first pass, with an empty name.
  void (*announcePass)(MlirStringRef name, void *userData);
  void (*observe)(MlirStringRef name, MlirOperation module, void *userData);
  // Runs after the last pass. `options` starts zeroed, and any printing flag on
  // the command line overrides it.
  void (*choosePrinting)(MlirOperation module, PartPrintOptions *options,
                         void *userData);
} PartOptJob;

typedef struct PartOptCommand {
  char *inputPath, *outputPath; // the caller frees both
  bool needsInput, namesInput;
  bool emitsBytecode, wantsStatistics;
} PartOptCommand;

// Describes an option of the driver that may be given several times.
typedef struct PartDriverOption {
  const char *name, *valueName, *help; // a null name ends a table
  MlirStringCallback take;             // gets each value, which it must copy
} PartDriverOption;

// Parses mlir-opt's options and `own`. Exits on a bad one, as LLVM's parser
// does.
PartOptCommand partBridgeParseCommandLine(int argc, char **argv,
                                          const char *title,
                                          MlirDialectRegistry registry,
                                          const PartDriverOption *own,
                                          void *userData);
// Does what mlir-opt does. Returns false after an error, with errno set if the
// error was in writing and zero otherwise.
PART_MUST_USE bool partBridgeRunOpt(const PartOptJob *job,
                                    MlirDialectRegistry registry);

#ifdef __cplusplus
}
#endif

#endif

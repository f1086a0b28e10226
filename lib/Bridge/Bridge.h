// What MLIR's C API lacks. The C++ behind this header decides nothing: passes,
// dialects and the driver are described to it by tables and callbacks, all of
// which must outlive their use.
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

// MLIR's elimination of common subexpressions, within `function`.
void partMergeEqualOps(MlirOperation function);

// Questions about an op of any dialect

// What an op itself may do, leaving aside the ops in its regions if it has the
// trait that says its effects are theirs.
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
// Whether a `func.call` in the regions of `op` could find its callee.
bool partBridgeCanHoldCalls(MlirOperation op);
// Whether `op` verifies only inside the op that holds it now.
bool partBridgeNeedsItsParent(MlirOperation op);

// Give `visit` the names of a dialect's ops, and of an op's own attributes.
// They give none for what `context` cannot load.
void partBridgeListOps(MlirContext context, MlirStringRef dialect,
                       MlirStringCallback visit, void *userData);
void partBridgeListAttributes(MlirContext context, MlirStringRef op,
                              MlirStringCallback visit, void *userData);

// Upstream's table of the operand types that each TOSA profile allows.
typedef struct PartTosaRules PartTosaRules;
// `targetEnv` is the text of a #tosa.target_env. The caller owns the result,
// which is null after an error.
PartTosaRules *partTosaRulesCreate(MlirLocation location,
                                   const char *targetEnv);
void partTosaRulesDestroy(PartTosaRules *rules);
// If `op` is not allowed, passes upstream's explanation to `explain`.
bool partTosaRulesAllow(PartTosaRules *rules, MlirOperation op,
                        MlirStringCallback explain, void *userData);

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

// The values of one pass's options, lent to its `run`. An option that was not
// given, or that the pass does not have, reads as zero, null or empty.
typedef struct PartOptions PartOptions;
bool partOptionFlag(const PartOptions *options, const char *name);
bool partOptionSwitch(const PartOptions *options, const char *name,
                      bool byDefault);
unsigned partOptionCount(const PartOptions *options, const char *name);
const char *partOptionText(const PartOptions *options, const char *name);
// Null past the end of the list.
const char *partOptionItem(const PartOptions *options, const char *name,
                           size_t index);

// A pass on `builtin.module`. `run` returns false after emitting an error.
typedef struct PartPassSpec {
  const char *name;
  const char *summary;
  const PartOptionSpec *options;       // may be null
  const PartOptionSpec *sharedOptions; // may be null
  bool (*run)(MlirOperation module, const PartOptions *options);
  bool leavesIrUnchanged;
  bool takesBareList; // its one option, a list, need not be named
} PartPassSpec;

// The spec of the pass that these options belong to.
const PartPassSpec *partOptionsOwner(const PartOptions *options);

// Both take over `spec` unless `release` is null, and call that when its last
// pass is gone.
void partBridgeRegisterPass(const PartPassSpec *spec, void (*release)(void *));
bool partBridgeHasPass(const char *name);
// The caller owns the pass. Null, after calling `onError`, for bad `options`.
MlirPass partBridgeCreatePass(const PartPassSpec *spec, void (*release)(void *),
                              MlirStringRef options, MlirStringCallback onError,
                              void *userData);

// Adds upstream's dialects that the passes create ops of.
void partBridgeInsertUpstreamDialects(MlirDialectRegistry registry);

// Stand-in dialects

enum { PartAnyCount = -1, PartMaxOpAttributes = 3 };

typedef struct PartOpSpec {
  const char *name;
  // The custom syntax, in the notation that Syntax.h explains; null for an op
  // that has only the generic form.
  const char *syntax;
  int operands, results, regions;              // or PartAnyCount
  const char *attributes[PartMaxOpAttributes]; // all required; sorted by name
  const char *terminates; // for a terminator, the name of its parent
  bool hasEffectsOfItsRegions;
  // Runs once the counts and attributes are known to be right. May be null.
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
  // Types stay opaque. This gives the one spelling of the type `text` to
  // `write`, or returns why there is no such type.
  const char *(*spellType)(MlirStringRef text, MlirStringCallback write,
                           void *userData);
  // The type of an `<operand:implied>`, or null if `result` implies none.
  MlirType (*impliedOperandType)(MlirType result);
} PartDialectSpec;

// Does nothing if `registry` has a dialect of that name already.
void partBridgeInsertDialect(MlirDialectRegistry registry,
                             const PartDialectSpec *spec);

// The driver

// Like mlirModuleCreateParse, with a name for locations. `text` is terminated.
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
  void *userData;
  // Runs on each new context before its passes. May be null.
  void (*prepareContext)(MlirContext context, bool verifiesDiagnostics,
                         void *userData);
  // If not null, fills the parsed module before any pass.
  bool (*import)(MlirOperation module, void *userData);
  // Is shown each of the user's passes, before any runs. Returns whether the
  // pass only reads the module.
  bool (*inspectPass)(MlirStringRef name, void *userData);
  // If not null, these run before the last passes that only read the module,
  // and after all passes. They return false after an error.
  bool (*compile)(MlirOperation module, void *userData);
  bool (*write)(MlirOperation module, void *userData);
  // Runs before each pass on the whole module. May be null.
  void (*announcePass)(MlirStringRef name, void *userData);
  // Runs after the last pass. `options` starts zeroed, and yields to any
  // printing flag on the command line.
  void (*choosePrinting)(MlirOperation module, PartPrintOptions *options,
                         void *userData);
} PartOptJob;

typedef struct PartOptCommand {
  char *inputPath, *outputPath; // the caller frees both
  bool needsInput, namesInput;
  bool emitsBytecode;
} PartOptCommand;

// An option of the driver that may be given several times.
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

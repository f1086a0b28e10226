// Turns partitions into the blobs that delegates load.
#ifndef PART_BACKENDS_COMPILE_COMPILER_H
#define PART_BACKENDS_COMPILE_COMPILER_H

#include "Backends/Compile/Standalone.h"
#include "Support/Process.h"

// These are the options of --compile-partitions. Null or empty is the default.
typedef struct PartCompileSettings {
  const char *backend, *command, *id;
  const char *vela, *velaConfig, *systemConfig, *memoryMode, *modelConverter;
  PART_VECTOR(const char *) flags;
} PartCompileSettings;

// A compiler is a program that compiles one partition in each run.
typedef struct PartCompiler PartCompiler;

typedef struct PartCompilerRun {
  const PartCompiler *compiler;
  MlirOperation partition;
  const PartFormat *format; // of the input
  const char *delegate;
  // partRunCompilers sets the rest. Each run has a folder of its own.
  PartArena *arena;
  const PartStringMap *functions; // of the module, by name
  const char *folder, *input, *output;
} PartCompilerRun;

struct PartCompiler {
  const char *advice; // for when it cannot be started
  void (*spell)(const PartCompilerRun *run, const PartCompileSettings *settings,
                PartCommand *command);
  // Stores the result on the partition. Returns null, or what is wrong with it.
  const char *(*collect)(const PartCompilerRun *run);
};

// Serves as the `collect` of a compiler whose output is the blob itself.
const char *partCollectOutput(const PartCompilerRun *run);

// Runs the compilers, several at once, and removes their files. On failure it
// emits an error with the end of what the compiler printed.
PART_MUST_USE bool partRunCompilers(PartCompilerRun *runs, size_t count,
                                    const PartCompileSettings *settings,
                                    const PartStringMap *functions);

// This runs the user's `command` with the flags, an input and an output.
extern const PartCompiler partCommandCompiler;

#endif

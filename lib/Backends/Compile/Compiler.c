#include "Backends/Compile/Compiler.h"

#include "Attributes/Compiled.h"
#include "Bridge/Bridge.h"
#include "Support/File.h"
#include "Support/Paths.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { LogLines = 8, LogBytes = 2000 };

const char *partCollectOutput(const PartCompilerRun *run) {
  PartFile *file = partFileOpen(run->output);
  bool hasBytes = file && partFileContents(file).length;
  if (hasBytes)
    partSetBlob(run->partition, run->delegate, partFileContents(file));
  if (file)
    partFileRelease(file);
  return hasBytes ? NULL : "it wrote no output";
}

static void spellCommand(const PartCompilerRun *run,
                         const PartCompileSettings *settings,
                         PartCommand *command) {
  PART_PUSH(run->arena, &command->words, settings->command);
  PART_PUSH(run->arena, &command->words, run->input);
  PART_PUSH(run->arena, &command->words, run->output);
}

const PartCompiler partCommandCompiler = {
    "command= names one program, and flags= its arguments", spellCommand,
    partCollectOutput};

// Its last lines, indented.
static const char *endOfLog(PartArena *arena, const char *path) {
  PartFile *file = partFileOpen(path);
  MlirStringRef log = partTrim(file ? partFileContents(file) : partRef(""));
  size_t start = log.length;
  for (size_t lines = 0; start && log.length - start < LogBytes; --start)
    if (log.data[start - 1] == '\n' && ++lines == LogLines)
      break;
  PartText text = {.arena = arena};
  for (MlirStringRef rest = {log.data + start, log.length - start};
       rest.length;)
    partTextPrintf(
        &text, "%s  %s", text.length ? "\n" : "",
        partPrintable(arena, partTrim(partSplit(&rest, '\n')), false));
  if (file)
    partFileRelease(file);
  return partTextRef(&text).data;
}

static bool fail(const PartCompilerRun *run, const PartCommand *command,
                 const char *problem) {
  MlirLocation location = partPartitionLocation(run->partition);
  const char *log = endOfLog(run->arena, command->logPath);
  const char *line = partFormat(
      run->arena,
      "'%s' did not compile '%.*s', which starts here: %s. To keep an op from "
      "it, use op-types-to-skip or op-names-to-skip",
      command->words.items[0], PART_SLICE(partSymbolName(run->partition)),
      problem);
  line = partPrintable(run->arena, partRef(line), false);
  return *log ? partError(location, "%s; it said:\n%s", line, log)
              : partError(location, "%s", line);
}

static bool collect(const PartCompilerRun *run, const PartCommand *command) {
  MlirLocation location = partPartitionLocation(run->partition);
  const char *program = command->words.items[0], *problem = NULL;
  if (command->startError)
    return partError(location, "cannot start '%s' to compile '%.*s': %s; %s",
                     program, PART_SLICE(partSymbolName(run->partition)),
                     strerror(command->startError), run->compiler->advice);
  if (command->isStatusLost)
    return partError(
        location,
        "cannot tell whether '%s' compiled '%.*s', as this process "
        "ignores SIGCHLD or reaps every child",
        program, PART_SLICE(partSymbolName(run->partition)));
  if (WIFSIGNALED(command->status))
    problem = partFormat(run->arena, "it was ended by signal %d",
                         WTERMSIG(command->status));
  else if (command->status)
    problem = partFormat(run->arena, "it exited with status %d",
                         WEXITSTATUS(command->status));
  else
    problem = run->compiler->collect(run);
  return !problem || fail(run, command, problem);
}

static bool prepare(PartCompilerRun *run, const PartCompileSettings *settings,
                    PartCommand *command) {
  run->input =
      partFormat(run->arena, "%s/partition.%s", run->folder, run->format->name);
  run->output = partFormat(run->arena, "%s/output", run->folder);
  command->logPath = partFormat(run->arena, "%s/log", run->folder);
  PartCommand own = {0};
  run->compiler->spell(run, settings, &own);
  PART_PUSH(run->arena, &command->words, own.words.items[0]);
  for (size_t i = 0; i < settings->flags.count; ++i)
    PART_PUSH(run->arena, &command->words, settings->flags.items[i]);
  for (size_t i = 1; i < own.words.count; ++i)
    PART_PUSH(run->arena, &command->words, own.words.items[i]);
  mkdir(run->folder, 0700); // a failure shows when the input is written
  return partWritePartition(run->format, run->partition, run->functions,
                            run->input);
}

bool partRunCompilers(PartCompilerRun *runs, size_t count,
                      const PartCompileSettings *settings,
                      const PartStringMap *functions) {
  if (!count)
    return true;
  PartArena arena = {0};
  const char *parent = getenv("TMPDIR");
  parent = parent && *parent ? parent : "/tmp";
  char *root = mkdtemp((char *)partFormat(&arena, "%s/part-XXXXXX", parent));
  bool succeeded =
      root || partError(partPartitionLocation(runs->partition),
                        "cannot create a folder in %s: %s; set TMPDIR", parent,
                        strerror(errno));
  if (root)
    partNotePath(root, PartPathTemporary);
  PartCommand *commands = PART_NEW(&arena, PartCommand, count);
  for (size_t i = 0; i < count && succeeded; ++i) {
    runs[i].arena = &arena;
    runs[i].functions = functions;
    runs[i].folder = partFormat(&arena, "%s/%zu", root, i);
    succeeded = prepare(&runs[i], settings, &commands[i]);
  }
  if (succeeded)
    partRunCommands(&arena, commands, count);
  for (size_t i = 0; i < count && succeeded; ++i)
    succeeded = collect(&runs[i], &commands[i]);
  if (root) {
    partRemoveTree(root);
    partNotePath(root, PartPathUnused);
  }
  partArenaRelease(&arena);
  return succeeded;
}

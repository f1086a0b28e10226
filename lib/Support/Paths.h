// Tracks the files that a command-line tool uses. Until partGuardPaths is
// called nothing is tracked, so a program that embeds the library has no global
// state and keeps its own signal handlers.
#ifndef PART_SUPPORT_PATHS_H
#define PART_SUPPORT_PATHS_H

#include <stdbool.h>
#include <sys/types.h>

// From now on no output may replace a file that was read or written before, and
// a signal that ends the process leaves no temporary file and no child behind.
// A mapped input that shrinks ends the process with an error.
// Call it before any thread starts.
void partGuardPaths(void);
bool partArePathsGuarded(void);

typedef enum PartPathUse {
  PartPathUnused,
  PartPathRead,
  PartPathWritten,
  PartPathExported,  // written, but a later export may write it again
  PartPathTemporary, // a file, or a folder with all that it holds
} PartPathUse;

// Records `use`, and returns the file's earlier use under any of its names.
PartPathUse partNotePath(const char *path, PartPathUse use);
PartPathUse partPathUse(const char *path);
// Returns whether a file that was read has been written to since. A file that
// was replaced or removed is still mapped as it was, and does not count.
bool partHasInputChanged(void);
// While paths are guarded a child must lead a process group, so that what it
// has started can be stopped with it.
void partNoteChild(pid_t child, bool isRunning);

// A tool may set this, to show what a long pass is doing.
extern void (*partShowStage)(const char *text, size_t length);

// Removes a file, or a folder with all that it holds.
void partRemoveTree(const char *path);

#endif

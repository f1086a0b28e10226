// Running other programs, with no shell.
#ifndef PART_SUPPORT_PROCESS_H
#define PART_SUPPORT_PROCESS_H

#include "Support/Text.h"

typedef struct PartCommand {
  PART_VECTOR(const char *)
  words;               // the program, which is sought on PATH, first
  const char *logPath; // gets both of its outputs
  // What came of it. All stay zero if it succeeded, or was left out.
  int startError;    // an errno
  int status;        // as waitpid gives it
  bool isStatusLost; // something else in this process has reaped the child
} PartCommand;

// Runs as many at once as there are processors, starting them in their order.
// Once one has failed, no other is started.
void partRunCommands(PartArena *arena, PartCommand *commands, size_t count);

#endif

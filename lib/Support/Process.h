// Runs other programs, without a shell.
#ifndef PART_SUPPORT_PROCESS_H
#define PART_SUPPORT_PROCESS_H

#include "Support/Text.h"

typedef struct PartCommand {
  PART_VECTOR(const char *)
  words;               // the program, which is sought on PATH, first
  const char *logPath; // gets both of its outputs
  // These fields hold the outcome. All stay zero if it succeeded or never ran.
  int startError;    // an errno
  int status;        // as waitpid gives it
  bool isStatusLost; // something else in this process has reaped the child
} PartCommand;

// Starts the commands in order, and runs as many at once as there are
// processors. Once one has failed, no other is started.
void partRunCommands(PartArena *arena, PartCommand *commands, size_t count);

#endif

// The folder that holds the running program.
#ifndef PART_FOLDER_H
#define PART_FOLDER_H

#include "Support/Arena.h"

// Links are followed. Where that is unknown, it is the empty string.
const char *ownFolder(PartArena *arena);
// Adds it to the end of PATH. pip puts Vela there, and a virtual environment
// need not be active.
void seekProgramsInOwnFolder(void);

#endif

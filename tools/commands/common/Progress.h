// One line on standard error that says what a slow run is doing. It appears
// after two seconds, and only on a terminal.
#ifndef PART_PROGRESS_H
#define PART_PROGRESS_H

#include <stddef.h>

void progressStart(const char *tool);
// Names the work from now on; the text is copied. With no text, the line is
// hidden until the next stage.
void progressStage(const char *text, size_t length);
// Takes the line away, for a moment, so that something else can be printed.
void progressClear(void);
void progressStop(void);

#endif

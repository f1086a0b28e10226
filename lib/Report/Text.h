// Lays out the text report for an 80-column terminal. The texts that these
// return live in the page's arena.
#ifndef PART_REPORT_TEXT_H
#define PART_REPORT_TEXT_H

#include "Report/Model.h"

typedef struct PartPage {
  const PartReport *report;
  PartArena *arena;
  PartText text;
} PartPage;

// Wraps at spaces; later lines are indented by `hang`.
PART_PRINTF(4)
void partParagraph(PartPage *page, int indent, int hang, const char *format,
                   ...);
// Says how many of `count` items a list has left out, if any.
void partNoteRest(PartPage *page, size_t count, size_t shown);

// Keeps the end of a name, which is what tells names apart.
const char *partFitted(PartPage *page, MlirStringRef name, size_t width);
const char *partSafeText(PartPage *page, MlirStringRef text);
// A long path keeps only its last folder.
const char *partShortPath(const char *path);
const char *partBytesText(PartPage *page, double value);
const char *partAmountText(PartPage *page, double value);

static inline const char *partPlural(size_t count) {
  return count == 1 ? "" : "s";
}

void partShowProgram(PartPage *page);
void partShowAccuracy(PartPage *page, const PartAccuracyRecord *record);

#endif

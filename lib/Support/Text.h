#ifndef PART_SUPPORT_TEXT_H
#define PART_SUPPORT_TEXT_H

#include "Support/Arena.h"
#include "mlir-c/Support.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

// Expands to the two printf arguments that `%.*s` takes for a slice.
#define PART_SLICE(ref) (int)(ref).length, (ref).data

static inline MlirStringRef partRef(const char *text) {
  return mlirStringRefCreate(text, strlen(text));
}

static inline bool partSame(MlirStringRef a, MlirStringRef b) {
  return a.length == b.length &&
         (!a.length || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool partEquals(MlirStringRef text, const char *other) {
  return partSame(text, partRef(other));
}

// Orders by bytes, as strcmp does.
int partCompare(MlirStringRef a, MlirStringRef b);
bool partStartsWith(MlirStringRef text, const char *prefix);
bool partEndsWith(MlirStringRef text, const char *suffix);
bool partContains(MlirStringRef text, MlirStringRef part);
// Returns whether `word` is one of the space-separated `words`.
bool partIsOneOf(MlirStringRef word, const char *words);
// Matches a pattern in which `*` stands for any run of characters.
bool partMatchesWildcard(MlirStringRef text, MlirStringRef pattern);

// Removes `prefix` from `*text` if it is there.
bool partConsume(MlirStringRef *text, const char *prefix);
// Returns what precedes the first `separator`, or everything, and leaves what
// follows it in `*text`.
MlirStringRef partSplit(MlirStringRef *text, char separator);
MlirStringRef partTrim(MlirStringRef text);

// Both fail unless the whole of `text` is a number in range. Neither depends on
// the locale.
PART_MUST_USE bool partParseInt(MlirStringRef text, int64_t *out);
PART_MUST_USE bool partParseDouble(MlirStringRef text, double *out);

// Tracks the candidate that is the fewest edits away from `wanted`.
typedef struct PartNearest {
  MlirStringRef wanted;
  MlirStringRef best; // null data until there is a candidate
  size_t distance;
} PartNearest;
void partNearestConsider(PartNearest *nearest, MlirStringRef candidate);

// These return null-terminated strings that live in `arena`.
const char *partCopy(PartArena *arena, MlirStringRef text);
PART_PRINTF(2)
const char *partFormat(PartArena *arena, const char *format, ...);
const char *partFormatList(PartArena *arena, const char *format, va_list args);

// Prints the fewest digits that read back as `value`, whatever the locale.
const char *partDoubleText(PartArena *arena, double value);

// Returns a copy that is valid UTF-8 and safe on a terminal: control characters
// and stray bytes become `\xNN`.
const char *partPrintable(PartArena *arena, MlirStringRef text,
                          bool keepsNewlines);
// Returns the length of the UTF-8 character that starts `text`, or 0 if none.
size_t partCharacterLength(MlirStringRef text);

// A buffer is ready for use once `arena` is set and the rest is zero.
typedef struct PartText {
  PartArena *arena;
  char *data;
  size_t length, capacity;
} PartText;

void partTextAppend(PartText *text, MlirStringRef more);
PART_PRINTF(2) void partTextPrintf(PartText *text, const char *format, ...);
// Appends to the PartText at `text`, as an MlirStringCallback.
void partTextCallback(MlirStringRef more, void *text);
// Returns the null-terminated contents, which are valid until the next append.
MlirStringRef partTextRef(const PartText *text);

#endif

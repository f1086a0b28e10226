#include "Support/Text.h"

#include <ctype.h>
#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

bool partStartsWith(MlirStringRef text, const char *prefix) {
  return partConsume(&text, prefix);
}

bool partEndsWith(MlirStringRef text, const char *suffix) {
  size_t length = strlen(suffix);
  return text.length >= length &&
         memcmp(text.data + text.length - length, suffix, length) == 0;
}

bool partContains(MlirStringRef text, MlirStringRef part) {
  return text.length && memmem(text.data, text.length, part.data, part.length);
}

bool partIsOneOf(MlirStringRef word, const char *words) {
  for (MlirStringRef rest = partRef(words); rest.length;)
    if (partSame(partSplit(&rest, ' '), word))
      return true;
  return false;
}

bool partMatchesWildcard(MlirStringRef text, MlirStringRef pattern) {
  size_t t = 0, p = 0;
  size_t afterStar = 0, starEnd = 0;
  while (t < text.length) {
    if (p < pattern.length && pattern.data[p] == '*') {
      afterStar = ++p;
      starEnd = t;
    } else if (p < pattern.length && pattern.data[p] == text.data[t]) {
      ++p;
      ++t;
    } else if (afterStar) {
      p = afterStar;
      t = ++starEnd;
    } else {
      return false;
    }
  }
  while (p < pattern.length && pattern.data[p] == '*')
    ++p;
  return p == pattern.length;
}

bool partConsume(MlirStringRef *text, const char *prefix) {
  size_t length = strlen(prefix);
  if (!text->length || text->length < length ||
      memcmp(text->data, prefix, length) != 0)
    return false;
  text->data += length;
  text->length -= length;
  return true;
}

MlirStringRef partSplit(MlirStringRef *text, char separator) {
  MlirStringRef head = *text;
  if (!head.length)
    return head;
  const char *found = memchr(head.data, separator, head.length);
  if (found)
    head.length = (size_t)(found - head.data);
  size_t taken = head.length + (found != NULL);
  text->data += taken;
  text->length -= taken;
  return head;
}

MlirStringRef partTrim(MlirStringRef text) {
  while (text.length && isspace((unsigned char)text.data[0])) {
    ++text.data;
    --text.length;
  }
  while (text.length && isspace((unsigned char)text.data[text.length - 1]))
    --text.length;
  return text;
}

bool partParseInt(MlirStringRef text, int64_t *out) {
  int64_t sign = partConsume(&text, "-") ? -1 : 1;
  int64_t value = 0;
  for (size_t i = 0; i < text.length; ++i)
    if (!isdigit((unsigned char)text.data[i]) ||
        __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, sign * (text.data[i] - '0'), &value))
      return false;
  *out = value;
  return text.length > 0;
}

bool partParseDouble(MlirStringRef text, double *out) {
  char digits[400];
  if (!text.length || text.length >= sizeof(digits))
    return false;
  memcpy(digits, text.data, text.length);
  digits[text.length] = '\0';
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain)
    return false;
  char *end = NULL;
  *out = strtod_l(digits, &end, plain);
  freelocale(plain);
  return end == digits + text.length;
}

void partNearestConsider(PartNearest *nearest, MlirStringRef candidate) {
  enum { Compared = 96 }; // longer names are told apart by their start
  MlirStringRef wanted = nearest->wanted;
  size_t columns = wanted.length < Compared ? wanted.length : Compared;
  size_t rows = candidate.length < Compared ? candidate.length : Compared;
  size_t edits[Compared + 1];
  for (size_t c = 0; c <= columns; ++c)
    edits[c] = c;
  for (size_t r = 1; r <= rows; ++r) {
    size_t diagonal = edits[0];
    edits[0] = r;
    for (size_t c = 1; c <= columns; ++c) {
      size_t swap = diagonal + (wanted.data[c - 1] != candidate.data[r - 1]);
      size_t gap = (edits[c] < edits[c - 1] ? edits[c] : edits[c - 1]) + 1;
      diagonal = edits[c];
      edits[c] = swap < gap ? swap : gap;
    }
  }
  if (rows && (!nearest->best.data || edits[columns] < nearest->distance)) {
    nearest->best = candidate;
    nearest->distance = edits[columns];
  }
}

const char *partCopy(PartArena *arena, MlirStringRef text) {
  char *copy = PART_NEW(arena, char, text.length + 1);
  if (text.length)
    memcpy(copy, text.data, text.length);
  return copy;
}

static void reserve(PartText *text, size_t more) {
  if (text->length + more < text->capacity)
    return;
  text->capacity = (text->length * 2) + more + 1;
  char *larger = PART_NEW(text->arena, char, text->capacity);
  if (text->length)
    memcpy(larger, text->data, text->length);
  text->data = larger;
}

static void appendFormatted(PartText *text, const char *format, va_list args) {
  char line[256];
  va_list again;
  va_copy(again, args);
  int length = vsnprintf(line, sizeof(line), format, args);
  if (length >= (int)sizeof(line)) {
    reserve(text, (size_t)length);
    (void)vsnprintf(text->data + text->length, (size_t)length + 1, format,
                    again);
    text->length += (size_t)length;
  } else if (length > 0) {
    partTextAppend(text, mlirStringRefCreate(line, (size_t)length));
  }
  va_end(again);
}

const char *partFormatList(PartArena *arena, const char *format, va_list args) {
  PartText text = {.arena = arena};
  appendFormatted(&text, format, args);
  return partTextRef(&text).data;
}

const char *partFormat(PartArena *arena, const char *format, ...) {
  va_list args;
  va_start(args, format);
  const char *text = partFormatList(arena, format, args);
  va_end(args);
  return text;
}

const char *partDoubleText(PartArena *arena, double value) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t callers = uselocale(plain);
  const char *text = NULL;
  for (int digits = 1; digits <= DBL_DECIMAL_DIG; ++digits) {
    text = partFormat(arena, "%.*g", digits, value);
    if (strtod(text, NULL) == value)
      break;
  }
  uselocale(callers);
  if (plain)
    freelocale(plain);
  return text;
}

void partTextAppend(PartText *text, MlirStringRef more) {
  reserve(text, more.length);
  if (more.length)
    memcpy(text->data + text->length, more.data, more.length);
  text->length += more.length;
  text->data[text->length] = '\0';
}

void partTextPrintf(PartText *text, const char *format, ...) {
  va_list args;
  va_start(args, format);
  appendFormatted(text, format, args);
  va_end(args);
}

void partTextCallback(MlirStringRef more, void *text) {
  partTextAppend(text, more);
}

MlirStringRef partTextRef(const PartText *text) {
  return mlirStringRefCreate(text->length ? text->data : "", text->length);
}

int partCompare(MlirStringRef a, MlirStringRef b) {
  size_t shared = a.length < b.length ? a.length : b.length;
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.length > b.length) - (a.length < b.length);
}

size_t partCharacterLength(MlirStringRef text) {
  // By lead byte: the length, and the range of the second byte.
  static const struct {
    unsigned char lastLead, length, low, high;
  } Forms[] = {
      {0x7F, 1, 0, 0},       {0xC1, 0, 0, 0},       {0xDF, 2, 0x80, 0xBF},
      {0xE0, 3, 0xA0, 0xBF}, {0xEC, 3, 0x80, 0xBF}, {0xED, 3, 0x80, 0x9F},
      {0xEF, 3, 0x80, 0xBF}, {0xF0, 4, 0x90, 0xBF}, {0xF3, 4, 0x80, 0xBF},
      {0xF4, 4, 0x80, 0x8F}, {0xFF, 0, 0, 0}};
  const unsigned char *bytes = (const unsigned char *)text.data;
  size_t form = 0;
  if (!text.length)
    return 0;
  while (bytes[0] > Forms[form].lastLead)
    ++form;
  size_t length = Forms[form].length;
  if (length > text.length || (length > 1 && (bytes[1] < Forms[form].low ||
                                              bytes[1] > Forms[form].high)))
    return 0;
  for (size_t i = 2; i < length; ++i)
    if ((bytes[i] & 0xC0) != 0x80)
      return 0;
  return length;
}

const char *partPrintable(PartArena *arena, MlirStringRef text,
                          bool keepsNewlines) {
  PartText out = {.arena = arena};
  while (text.length) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t length = partCharacterLength(text);
    bool isControl = (bytes[0] < ' ' && !(keepsNewlines && bytes[0] == '\n')) ||
                     bytes[0] == 0x7F ||
                     (length == 2 && bytes[0] == 0xC2 && bytes[1] < 0xA0);
    if (isControl || !length) {
      partTextPrintf(&out, "\\x%02X", bytes[0]);
      length = 1;
    } else {
      partTextAppend(&out, mlirStringRefCreate(text.data, length));
    }
    text = mlirStringRefCreate(text.data + length, text.length - length);
  }
  return partTextRef(&out).data;
}

#include "Report/Text.h"

enum { Width = 80 };

// Moves `at` back to the start of a UTF-8 character.
static size_t characterStart(const char *text, size_t at) {
  while (at && (text[at] & 0xC0) == 0x80)
    --at;
  return at;
}

const char *partFitted(PartPage *page, MlirStringRef name, size_t width) {
  const char *text = partPrintable(page->arena, name, false);
  size_t length = strlen(text);
  if (length <= width)
    return text;
  size_t from = length - width + 3;
  while ((text[from] & 0xC0) == 0x80)
    ++from;
  return partFormat(page->arena, "...%s", text + from);
}

void partParagraph(PartPage *page, int indent, int hang, const char *format,
                   ...) {
  va_list args;
  va_start(args, format);
  const char *rest = partPrintable(
      page->arena, partRef(partFormatList(page->arena, format, args)), false);
  va_end(args);
  for (size_t left = strlen(rest); left; indent = hang) {
    size_t room = (size_t)(Width - indent), length = left;
    if (length > room) {
      for (length = room; length && rest[length] != ' ';)
        --length;
      length = length ? length : characterStart(rest, room);
    }
    partTextPrintf(&page->text, "%*s%.*s\n", indent, "", (int)length, rest);
    length += rest[length] == ' ';
    rest += length;
    left -= length;
  }
}

static const char *scaled(PartPage *page, double value, double step,
                          const char *const *units) {
  size_t unit = 0;
  for (; value >= 1000 && units[unit + 1]; ++unit)
    value /= step;
  return partFormat(page->arena, unit && value < 1000 ? "%.1f%s" : "%.3g%s",
                    value, units[unit]);
}

const char *partBytesText(PartPage *page, double value) {
  static const char *const Units[] = {" B",   " KiB", " MiB", " GiB",
                                      " TiB", " PiB", " EiB", NULL};
  return scaled(page, value, 1024, Units);
}

const char *partAmountText(PartPage *page, double value) {
  static const char *const Units[] = {"", " k", " M", " G", " T", " P", NULL};
  return scaled(page, value, 1000, Units);
}

void partNoteRest(PartPage *page, size_t count, size_t shown) {
  if (count > shown)
    partTextPrintf(&page->text,
                   "  ... and %zu more; format=json has them all\n",
                   count - shown);
}

const char *partSafeText(PartPage *page, MlirStringRef text) {
  return partPrintable(page->arena, text, false);
}

const char *partShortPath(const char *path) {
  enum { LongPath = 36 };
  const char *start = path + strlen(path);
  if (start - path <= LongPath)
    return path;
  for (int slashes = 0; start > path; --start)
    if (start[-1] == '/' && ++slashes == 2)
      break;
  return start;
}

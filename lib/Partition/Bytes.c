#include "Partition/Bytes.h"

#include <ctype.h>
#include <math.h>

// Sums of this size are exact in a double.
static const double MostBytes = 0x1p40;

const char *partParseBytes(MlirStringRef text, int64_t *out) {
  static const char *const Units[] = {"b byte bytes", "k kb kib", "m mb mib",
                                      "g gb gib", "t tb tib"};
  static const char Malformed[] = "is not a size such as 2 MiB, 512KB or 65536";
  char plain[48];
  size_t length = 0;
  text = partTrim(text);
  if (text.length >= sizeof(plain))
    return Malformed;
  for (size_t i = 0; i < text.length; ++i)
    if (text.data[i] != '_')
      plain[length++] = (char)tolower((unsigned char)text.data[i]);
  plain[length] = '\0';
  bool isHex = partStartsWith(partRef(plain), "0x");
  size_t digits = strspn(plain, isHex ? "0123456789abcdefx" : "0123456789.");
  MlirStringRef unit = partRef(plain + digits);
  partConsume(&unit, "\xC2\xA0"); // a space that does not break
  unit = partTrim(unit);
  size_t power = 0;
  while (unit.length && power < PART_COUNT(Units) &&
         !partIsOneOf(unit, Units[power]))
    ++power;
  double number = 0;
  if (power == PART_COUNT(Units) ||
      !partParseDouble(mlirStringRefCreate(plain, digits), &number) ||
      (!power && memchr(plain, '.', digits)))
    return Malformed;
  number = ceil(ldexp(number, 10 * (int)power) - 0.5);
  if (number > MostBytes)
    return "is over the limit of 1 TiB";
  *out = (int64_t)number;
  return NULL;
}

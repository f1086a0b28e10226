#include "Report/JsonWriter.h"

#include <inttypes.h>

enum { FlushAt = 1 << 16, RecycleEvery = 1024 };

static void put(PartJsonWriter *json, const char *text) {
  partTextAppend(&json->text, partRef(text));
}

// Starts a value: a member if `key` is not null, and otherwise an item.
static void begin(PartJsonWriter *json, const char *key) {
  put(json, json->needsComma ? ", " : "");
  json->needsComma = true;
  if (!key)
    return;
  put(json, "\"");
  put(json, key);
  put(json, "\": ");
}

void partOpenJson(PartJsonWriter *json, const char *key, const char *bracket) {
  begin(json, key);
  put(json, bracket);
  json->needsComma = false;
}

void partCloseJson(PartJsonWriter *json, const char *bracket) {
  put(json, bracket);
  json->needsComma = true;
}

void partBreakJson(PartJsonWriter *json, const char *indent) {
  put(json, json->needsComma ? ",\n" : "\n");
  put(json, indent);
  json->needsComma = false;
  if (json->text.length >= FlushAt) {
    json->write(partTextRef(&json->text), json->userData);
    json->text.length = 0;
  }
  if (++json->itemCount % RecycleEvery == 0)
    partArenaRelease(&json->names);
}

// The code point to escape at the start of `bytes`, or -1. `<` is among them,
// so that the text is safe inside an HTML script as it stands.
static int escapeFor(const unsigned char *bytes, size_t length) {
  if (!length)
    return 0xFFFD;
  if (length == 1)
    return bytes[0] < ' ' || strchr("\"\\<>&\x7F", bytes[0]) ? bytes[0] : -1;
  return bytes[0] == 0xC2 && bytes[1] < 0xA0 ? bytes[1] : -1;
}

static void putString(PartJsonWriter *json, MlirStringRef text) {
  put(json, "\"");
  size_t plain = 0;
  for (size_t at = 0; at < text.length;) {
    const unsigned char *bytes = (const unsigned char *)text.data + at;
    size_t length = bytes[0] < 0x80 ? 1
                                    : partCharacterLength(mlirStringRefCreate(
                                          text.data + at, text.length - at));
    int escape = escapeFor(bytes, length);
    if (escape >= 0) {
      partTextAppend(&json->text,
                     mlirStringRefCreate(text.data + plain, at - plain));
      partTextPrintf(&json->text, "\\u%04x", escape);
    }
    at += length ? length : 1;
    plain = escape >= 0 ? at : plain;
  }
  partTextAppend(&json->text,
                 mlirStringRefCreate(text.data + plain, text.length - plain));
  put(json, "\"");
}

void partPutString(PartJsonWriter *json, const char *key, MlirStringRef text) {
  begin(json, key);
  if (text.data)
    putString(json, text);
  else
    put(json, "null");
}

void partPutInteger(PartJsonWriter *json, const char *key, int64_t value) {
  begin(json, key);
  partTextPrintf(&json->text, "%" PRId64, value);
}

void partPutCount(PartJsonWriter *json, const char *key, double value) {
  partPutInteger(json, key,
                 value < (double)INT64_MAX ? (int64_t)value : INT64_MAX);
}

void partPutReal(PartJsonWriter *json, const char *key, double value) {
  begin(json, key);
  put(json, partDoubleText(&json->names, value));
}

void partPutFlag(PartJsonWriter *json, const char *key, bool value) {
  if (!value)
    return;
  begin(json, key);
  put(json, "true");
}

void partPutKey(PartJsonWriter *json, MlirStringRef key) {
  partPutString(json, NULL, key);
  put(json, ": ");
  json->needsComma = false;
}

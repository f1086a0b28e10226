// Writes a report's JSON in pieces, so that it is never whole in memory. A null
// `key` starts an item of an array, or the value after partPutKey.
#ifndef PART_REPORT_JSONWRITER_H
#define PART_REPORT_JSONWRITER_H

#include "Report/Model.h"

// Its owner writes what is left in `text`, and releases `names`.
typedef struct PartJsonWriter {
  const PartReport *report;
  MlirStringCallback write;
  void *userData;
  PartText text;
  PartArena names; // short-lived strings
  size_t itemCount;
  bool needsComma;
} PartJsonWriter;

void partOpenJson(PartJsonWriter *json, const char *key, const char *bracket);
void partCloseJson(PartJsonWriter *json, const char *bracket);
// Starts a line. It may release `names`.
void partBreakJson(PartJsonWriter *json, const char *indent);
// Escapes the key, which the other functions do not.
void partPutKey(PartJsonWriter *json, MlirStringRef key);

// Null data is written as null.
void partPutString(PartJsonWriter *json, const char *key, MlirStringRef text);
void partPutInteger(PartJsonWriter *json, const char *key, int64_t value);
// Stops at the largest integer.
void partPutCount(PartJsonWriter *json, const char *key, double value);
void partPutReal(PartJsonWriter *json, const char *key, double value);
// Writes nothing unless it is true.
void partPutFlag(PartJsonWriter *json, const char *key, bool value);

#endif

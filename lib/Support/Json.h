// Parses JSON into a tree in an arena. Every reader accepts null, and returns
// null or false for a value of another kind, so that look-ups can be chained.
#ifndef PART_SUPPORT_JSON_H
#define PART_SUPPORT_JSON_H

#include "Support/Text.h"

enum { PartMaxJsonNesting = 512 };

typedef enum PartJsonKind {
  PartJsonNull,
  PartJsonBool,
  PartJsonInteger,
  PartJsonReal, // also an integer that needs more than 64 bits
  PartJsonString,
  PartJsonArray,
  PartJsonObject,
} PartJsonKind;

typedef struct PartJson {
  const char *key; // of an object's member
  union {
    int64_t integer;
    double real;
    const char *text;
    const struct PartJson *items;
  };
  uint32_t length; // of `text` or `items`
  uint32_t keyLength : 28, kind : 4;
} PartJson;

// Returns null, or an error message. The tree may point into `text`. It omits
// members that no reader of a .pt2 needs, such as `from_node`.
const char *partJsonParse(PartArena *arena, MlirStringRef text,
                          const PartJson **out);

static inline bool partJsonIs(const PartJson *json, PartJsonKind kind) {
  return json && json->kind == kind;
}

// Counts the items of an array or the members of an object.
static inline size_t partJsonCount(const PartJson *json) {
  return json && json->kind >= PartJsonArray ? json->length : 0;
}

static inline const PartJson *partJsonAt(const PartJson *json, size_t index) {
  return index < partJsonCount(json) ? &json->items[index] : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared.
#define PART_FOR_JSON(item, json)                                              \
  for (const PartJson *item##Parent = (json),                                  \
                      *item = partJsonAt(item##Parent, 0);                     \
       item; item = partJsonAt(item##Parent,                                   \
                               (size_t)(item - item##Parent->items) + 1))
// NOLINTEND(bugprone-macro-parentheses)

// Takes time in proportion to the number of members. Inlined, it compares a
// literal key without a call.
static inline const PartJson *partJsonGet(const PartJson *object,
                                          const char *key) {
  size_t length = strlen(key);
  for (size_t i = 0; partJsonIs(object, PartJsonObject) && i < object->length;
       ++i)
    if (object->items[i].keyLength == length &&
        memcmp(object->items[i].key, key, length) == 0)
      return &object->items[i];
  return NULL;
}

// Returns the only member of an object, which is how a .pt2 spells a union.
const PartJson *partJsonChoice(const PartJson *object);

// These return empty text if there is no key, or the value is not a string.
MlirStringRef partJsonKey(const PartJson *member);
MlirStringRef partJsonText(const PartJson *json);

static inline bool partJsonKeyIs(const PartJson *member, const char *key) {
  return partEquals(partJsonKey(member), key);
}

bool partJsonInteger(const PartJson *json, int64_t *out);
// Reads a number, or one of the strings Infinity, -Infinity and NaN.
bool partJsonReal(const PartJson *json, double *out);
bool partJsonIsTrue(const PartJson *json);

#endif

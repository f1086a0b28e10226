#include "Attributes/Accuracy.h"

#include "Attributes/Attributes.h"

#include <math.h>

typedef enum Kind { Text, Number, Rows } Kind;

typedef struct Field {
  const char *key;
  Kind kind;
  size_t offset;
} Field;

#define ROW(key, kind, field) {key, kind, offsetof(PartAccuracyRow, field)}
#define ALL(key, kind, field) {key, kind, offsetof(PartAccuracyRecord, field)}

static const Field RowFields[] = {ROW("name", Text, name),
                                  ROW("state", Text, state),
                                  ROW("op", Text, op),
                                  ROW("module", Text, module),
                                  ROW("raised_to", Text, raisedTo),
                                  ROW("db", Number, decibels),
                                  ROW("share", Number, share),
                                  ROW("count", Number, count),
                                  ROW("bytes", Number, bytes),
                                  {0}};
static const Field RecordFields[] = {ALL("backend", Text, backend),
                                     ALL("scheme", Text, scheme),
                                     ALL("min_sqnr", Number, minSqnr),
                                     ALL("samples", Number, samples),
                                     ALL("set_aside", Number, setAside),
                                     ALL("tensors", Number, tensors),
                                     ALL("int16_tensors", Number, wideTensors),
                                     ALL("outputs", Rows, outputs),
                                     ALL("steps", Rows, steps),
                                     ALL("layers", Rows, layers),
                                     {0}};

// NOLINTBEGIN(misc-no-recursion): rows hold no rows.
static MlirAttribute store(PartArena *arena, MlirContext context,
                           const Field *fields, const void *object) {
  PART_VECTOR(MlirNamedAttribute) entries = {0};
  for (; fields->key; ++fields) {
    const void *at = (const char *)object + fields->offset;
    MlirAttribute value = {0};
    if (fields->kind == Rows) {
      const PartAccuracyRows *rows = at;
      MlirAttribute *items = PART_NEW(arena, MlirAttribute, rows->count);
      for (size_t i = 0; i < rows->count; ++i)
        items[i] = store(arena, context, RowFields, &rows->items[i]);
      value = mlirArrayAttrGet(context, (intptr_t)rows->count, items);
    } else if (fields->kind == Text && *(const char *const *)at) {
      value = mlirStringAttrGet(context, partRef(*(const char *const *)at));
    } else if (fields->kind == Number && *(const double *)at != 0) {
      value = mlirFloatAttrDoubleGet(context, mlirF64TypeGet(context),
                                     *(const double *)at);
    }
    if (value.ptr)
      PART_PUSH(arena, &entries, partNamed(fields->key, value));
  }
  return mlirDictionaryAttrGet(context, (intptr_t)entries.count, entries.items);
}

static void load(PartArena *arena, MlirAttribute dictionary,
                 const Field *fields, void *object) {
  for (; fields->key; ++fields) {
    void *at = (char *)object + fields->offset;
    MlirAttribute value = partDictionaryGet(dictionary, partRef(fields->key));
    if (fields->kind == Text)
      *(const char **)at = partCopy(arena, partStringValue(value));
    if (fields->kind == Number && value.ptr && mlirAttributeIsAFloat(value) &&
        isfinite(mlirFloatAttrGetValueDouble(value)))
      *(double *)at = mlirFloatAttrGetValueDouble(value);
    if (fields->kind != Rows || !value.ptr || !mlirAttributeIsAArray(value))
      continue;
    for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(value); ++i) {
      PartAccuracyRow row = {0};
      load(arena, mlirArrayAttrGetElement(value, i), RowFields, &row);
      PART_PUSH(arena, (PartAccuracyRows *)at, row);
    }
  }
}
// NOLINTEND(misc-no-recursion)

void partAccuracyWrite(PartArena *arena, const PartAccuracyRecord *record,
                       MlirOperation module) {
  partSetAttribute(
      module, PART_ATTR_ACCURACY,
      store(arena, mlirOperationGetContext(module), RecordFields, record));
}

const PartAccuracyRecord *partAccuracyRead(PartArena *arena,
                                           MlirOperation module) {
  MlirAttribute stored = partGetAttribute(module, PART_ATTR_ACCURACY);
  PartAccuracyRecord *record = PART_NEW(arena, PartAccuracyRecord, 1);
  load(arena, stored, RecordFields, record);
  return stored.ptr ? record : NULL;
}

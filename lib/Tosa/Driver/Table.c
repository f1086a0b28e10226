// The op table, which joins the rows of each family of ops.
#include "Tosa/Driver/Driver.h"
#include "Tosa/Integer/Integer.h"

#include <stdlib.h>

static const void *const Families[] = {
    partIntegerRows,        partActivationRows,  partArithmeticRows,
    partComparisonRows,     partControlFlowRows, partConvolutionRows,
    partCreationRows,       partDivisionRows,    partIndexingRows,
    partMatMulRows,         partSlicingRows,     partNormalizationRows,
    partPoolingRows,        partReductionRows,   partResizeRows,
    partTranscendentalRows, partViewRows,        NULL,
};

typedef struct Entry {
  MlirStringRef key;
  const PartTosaRow *row;
} Entry;
typedef PART_VECTOR(Entry) Entries;

static Entries allEntries(PartArena *arena) {
  Entries entries = {0};
  for (size_t i = 0; Families[i]; ++i)
    for (const PartTosaRow *row = Families[i]; row->ops; ++row)
      for (MlirStringRef keys = partRef(row->ops); keys.length;)
        PART_PUSH(arena, &entries, (Entry){partSplit(&keys, ' '), row});
  return entries;
}

const PartTosaRow *partTosaFindRow(PartLowering *l, MlirOperation op) {
  return partFindRow(l->torch, op, Families, sizeof(PartTosaRow));
}

bool partTosaIsListed(PartLowering *l, MlirOperation op) {
  const PartTosaRow *row = partTosaFindRow(l, op);
  return row &&
         (((row->flags & PartRowFloat) &&
           partTosaHas(l->spec, PartTosaFloat)) ||
          ((row->flags & PartRowInt) && partTosaHas(l->spec, PartTosaInt)));
}

static int compareEntries(const void *a, const void *b) {
  return partCompare(((const Entry *)a)->key, ((const Entry *)b)->key);
}

void partTosaListOps(void (*row)(const char *op, bool hasFloat, bool hasInt,
                                 const char *condition, void *userData),
                     void *userData) {
  PartArena arena = {0};
  Entries entries = allEntries(&arena);
  if (entries.count)
    qsort(entries.items, entries.count, sizeof(Entry), compareEntries);
  for (size_t i = 0; i < entries.count; ++i) {
    const PartTosaRow *found = entries.items[i].row;
    const char *key = partCopy(&arena, entries.items[i].key);
    row(key, found->flags & PartRowFloat,
        (found->flags & PartRowInt) || partIntegerHas(key),
        found->condition ? found->condition : "", userData);
  }
  partArenaRelease(&arena);
}

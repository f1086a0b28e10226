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

static int compareKeys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void partTosaListOps(void (*row)(const char *op, bool hasFloat, bool hasInt,
                                 const char *condition)) {
  PartArena arena = {0};
  PART_VECTOR(const char *) keys = {0};
  for (size_t i = 0; Families[i]; ++i)
    for (const PartTosaRow *each = Families[i]; each->ops; ++each)
      for (MlirStringRef rest = partRef(each->ops); rest.length;)
        PART_PUSH(&arena, &keys, partFullName(&arena, partSplit(&rest, ' ')));
  if (keys.count)
    qsort((void *)keys.items, keys.count, sizeof *keys.items, compareKeys);
  for (size_t i = 0; i < keys.count; ++i) {
    const char *key = keys.items[i];
    const PartTosaRow *found = partRowOfKey(key, Families, sizeof *found);
    row(key, found->flags & PartRowFloat,
        (found->flags & PartRowInt) || partIntegerHas(key),
        found->condition ? found->condition : "");
  }
  partArenaRelease(&arena);
}

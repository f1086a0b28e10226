#include "Attributes/Rewrites.h"

#include "Attributes/Attributes.h"

// Each row is [backend, change, op, first node, count].
enum { Texts = 4 };

PartRewriteLog partRewriteLogRead(PartArena *arena, MlirOperation module) {
  PartRewriteLog log = {.arena = arena};
  MlirAttribute rows = partGetAttribute(module, PART_ATTR_REWRITES);
  for (intptr_t i = 0; rows.ptr && mlirAttributeIsAArray(rows) &&
                       i < mlirArrayAttrGetNumElements(rows);
       ++i) {
    MlirAttribute row = mlirArrayAttrGetElement(rows, i);
    if (!mlirAttributeIsAArray(row) ||
        mlirArrayAttrGetNumElements(row) <= Texts ||
        !mlirAttributeIsAInteger(mlirArrayAttrGetElement(row, Texts)))
      continue;
    MlirStringRef texts[Texts];
    for (intptr_t j = 0; j < Texts; ++j)
      texts[j] = partStringValue(mlirArrayAttrGetElement(row, j));
    if (texts[0].data && texts[1].data && texts[2].data && texts[3].data)
      PART_PUSH(arena, &log.rows,
                (PartRewrittenOps){texts[0], texts[1], texts[2], texts[3],
                                   mlirIntegerAttrGetValueInt(
                                       mlirArrayAttrGetElement(row, Texts))});
  }
  return log;
}

void partRewriteLogAdd(PartRewriteLog *log, PartRewrittenOps row) {
  for (size_t i = 0; i < log->rows.count; ++i) {
    PartRewrittenOps *known = &log->rows.items[i];
    if (!partCompare(known->op, row.op) &&
        !partCompare(known->change, row.change) &&
        !partCompare(known->backend, row.backend)) {
      known->count += row.count;
      return;
    }
  }
  PART_PUSH(log->arena, &log->rows, row);
}

void partRewriteLogWrite(const PartRewriteLog *log, MlirOperation module) {
  MlirContext context = mlirOperationGetContext(module);
  MlirAttribute *rows = PART_NEW(log->arena, MlirAttribute, log->rows.count);
  for (size_t i = 0; i < log->rows.count; ++i) {
    const PartRewrittenOps *row = &log->rows.items[i];
    MlirAttribute items[] = {
        mlirStringAttrGet(context, row->backend),
        mlirStringAttrGet(context, row->change),
        mlirStringAttrGet(context, row->op),
        mlirStringAttrGet(context, row->firstNode),
        mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), row->count)};
    rows[i] = mlirArrayAttrGet(context, PART_COUNT(items), items);
  }
  if (log->rows.count)
    partSetAttribute(
        module, PART_ATTR_REWRITES,
        mlirArrayAttrGet(context, (intptr_t)log->rows.count, rows));
}

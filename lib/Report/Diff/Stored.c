#include "Report/Diff/Stored.h"

#include <math.h>

static MlirStringRef textAt(const PartJson *object, const char *key) {
  MlirStringRef text = partJsonText(partJsonGet(object, key));
  return text.length ? text : partRef("");
}

// -1 if there is none.
static int64_t countAt(const PartJson *object, const char *key) {
  int64_t count = 0;
  return partJsonInteger(partJsonGet(object, key), &count) && count >= 0 ? count
                                                                         : -1;
}

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static void readFigures(const PartJson *root, PartStoredPlan *plan) {
  const PartJson *totals = partJsonGet(root, "totals");
  int64_t *figures = plan->figures;
  figures[PartFigurePartitions] = (int64_t)partJsonCount(plan->partitions);
  figures[PartFigureHostOps] = countAt(totals, "host_ops");
  figures[PartFigureHostWork] = countAt(totals, "host_multiply_accumulates");
  figures[PartFigurePeak] = figures[PartFigureBudget] = -1;
  double crossing = 0;
  PART_FOR_JSON(partition, plan->partitions) {
    crossing += (double)larger(countAt(partition, "input_bytes"), 0) +
                (double)larger(countAt(partition, "output_bytes"), 0);
    figures[PartFigurePeak] =
        larger(figures[PartFigurePeak], countAt(partition, "peak_bytes"));
    figures[PartFigureBudget] =
        larger(figures[PartFigureBudget], countAt(partition, "budget_bytes"));
  }
  figures[PartFigureCrossing] = (int64_t)fmin(crossing, 0x1p62);
}

// The pieces of a node share its name and its place in the source. A name that
// is only a place may be shared by any ops.
static PartStoredNode *addNode(PartArena *arena, const PartJson *json,
                               PartStringMap *known, PartStoredPlan *plan) {
  PartStoredNode node = {textAt(json, "name"), textAt(json, "op"),
                         textAt(json, "location"),
                         .module = textAt(json, "module")};
  PartMapValue own = {0}, *entry = &own;
  if (!partContains(node.name, partRef(":")) &&
      !partIsOneOf(node.op, "input output"))
    entry = partStringMapAt(
        arena, known,
        partRef(partFormat(arena, "%.*s %.*s %.*s", PART_SLICE(node.name),
                           PART_SLICE(node.location),
                           PART_SLICE(node.module))));
  if (entry->pointer)
    return entry->pointer;
  node.backend =
      textAt(partJsonAt(plan->partitions, (size_t)countAt(json, "partition")),
             "backend");
  PartStoredNode *added = entry->pointer = PART_NEW(arena, PartStoredNode, 1);
  *added = node;
  PART_PUSH(arena, &plan->nodes, added);
  return added;
}

static bool readGraph(PartArena *arena, const PartJson *root,
                      PartStoredPlan *plan) {
  const PartJson *nodes = partJsonGet(root, "nodes");
  size_t count = partJsonCount(nodes);
  PartStoredNode **byIndex = PART_NEW(arena, PartStoredNode *, count + 1);
  PartStringMap known = {0};
  for (size_t i = 0, seen = 0; i < count; ++i, seen = plan->nodes.count) {
    byIndex[i] = addNode(arena, partJsonAt(nodes, i), &known, plan);
    if (plan->nodes.count > seen)
      byIndex[i]->index = (PartIndex)i;
  }
  PART_FOR_JSON(op, partJsonGet(root, "host")) {
    size_t index = (size_t)countAt(op, "node");
    if (index >= count)
      return false;
    PartStoredNode *node = byIndex[index];
    if (node->refused)
      continue;
    node->backend = partRef("");
    node->refused = partJsonGet(op, "refused");
    node->op = textAt(op, "op");
    node->index = (PartIndex)index;
  }
  PART_FOR_JSON(edge, partJsonGet(root, "edges")) {
    size_t from = (size_t)countAt(edge, "from"),
           to = (size_t)countAt(edge, "to");
    if (from >= count || to >= count)
      return false;
    if (byIndex[from] == byIndex[to])
      continue;
    byIndex[from]->bytes = larger(byIndex[from]->bytes, countAt(edge, "bytes"));
    byIndex[to]->readBytes += (double)countAt(edge, "bytes");
    PART_PUSH(arena, &byIndex[to]->reads, byIndex[from]);
  }
  return true;
}

const char *partReadStoredPlan(PartArena *arena, MlirStringRef text,
                               PartStoredPlan *out) {
  static const char *const Lists[] = {"partitions", "host", "nodes", "edges"};
  const PartJson *root = NULL;
  partConsume(&text, "\xEF\xBB\xBF");
  const char *problem = partJsonParse(arena, text, &root);
  if (problem)
    return partFormat(arena, "it is not JSON (%s)", problem);
  *out = (PartStoredPlan){.partitions = partJsonGet(root, "partitions")};
  if (countAt(root, "version") > 1)
    return "it is of a later version";
  for (size_t i = 0; i < PART_COUNT(Lists); ++i)
    if (!partJsonIs(partJsonGet(root, Lists[i]), PartJsonArray))
      return partFormat(arena, "it has no list '%s'", Lists[i]);
  readFigures(root, out);
  if (out->figures[PartFigureHostOps] < 0 ||
      out->figures[PartFigureHostWork] < 0)
    return "it has no 'totals'";
  return readGraph(arena, root, out) ? NULL
                                     : "it refers to a node that it lacks";
}

#include "Partition/Borders.h"

typedef struct Level {
  size_t border;    // how many values cross it while it is whole
  size_t inPiece;   // how many the piece at hand reads and gives
  PartIndex tiedTo; // the last vertex that the piece is tied to
} Level;

static PartIndex levelOf(const PartGrouping *grouping, PartIndex vertex) {
  return vertex != PART_NO_INDEX && grouping->levels.isAccepted[vertex]
             ? grouping->levels.levels[vertex]
             : PART_NO_INDEX;
}

static bool isCounted(const PartGraph *graph, const PartEdge *edge) {
  return edge->value.ptr &&
         (edge->from == PART_NO_INDEX ||
          !partIsCopied(graph->vertices.items[edge->from].role));
}

// A value that levels read in turns counts more than once, which is safe.
static void countBorders(const PartGrouping *grouping, Level *levels) {
  PartArena scratch = {0};
  PartPointerMap lastReaders = {0};
  for (PartIndex i = 0; i < grouping->graph->vertices.count; ++i)
    PART_FOR_EDGES (edge, grouping->graph, i) {
      PartIndex from = levelOf(grouping, edge->from), to = levelOf(grouping, i);
      if (from == to || !isCounted(grouping->graph, edge))
        continue;
      size_t *last =
          &partPointerMapAt(&scratch, &lastReaders, edge->value.ptr)->index;
      if (from != PART_NO_INDEX && !*last)
        ++levels[from].border;
      if (to != PART_NO_INDEX && *last != (size_t)to + 1)
        ++levels[to].border;
      *last = (size_t)to + 1;
    }
  partArenaRelease(&scratch);
}

bool *partFindBorderCuts(const PartTies *ties, PartIndex levelCount) {
  const PartGrouping *grouping = ties->grouping;
  PartGraph *graph = grouping->graph;
  size_t most = grouping->checker->job->mostBorderValues;
  bool *cuts = PART_NEW(&graph->arena, bool, graph->vertices.count);
  if (!most || graph->edges.count <= most)
    return cuts;
  Level *levels = PART_NEW(&graph->arena, Level, levelCount);
  countBorders(grouping, levels);
  for (PartIndex i = 0; i < graph->vertices.count; ++i) {
    if (!grouping->levels.isAccepted[i] ||
        levels[levelOf(grouping, i)].border <= most)
      continue;
    // Any value of a piece may come to cross. Ties can stretch it past the
    // half.
    Level *level = &levels[levelOf(grouping, i)];
    cuts[i] = level->inPiece > most / 2 && i > level->tiedTo;
    level->inPiece =
        (cuts[i] ? 0 : level->inPiece) +
        (size_t)mlirOperationGetNumResults(graph->vertices.items[i].op);
    PART_FOR_EDGES (edge, graph, i)
      level->inPiece += isCounted(graph, edge);
    for (PartIndex tie = ties->firstOfSource[i]; tie != PART_NO_INDEX;
         tie = ties->ties.items[tie].nextOfSource)
      if (ties->ties.items[tie].user > level->tiedTo)
        level->tiedTo = ties->ties.items[tie].user;
  }
  return cuts;
}

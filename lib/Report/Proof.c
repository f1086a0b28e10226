// Finds the chain of ops that makes fewer partitions impossible: the path that
// goes in and out of the backend most often.
#include "Report/Regroup.h"

// The best path to one step of the order. Its score counts its entries into the
// backend and its exits, so it is odd while inside.
typedef struct Path {
  PartIndex score, vertex;
  const struct Path *previous;
} Path;

// A partition of another backend runs as a whole, so a path that enters it
// anywhere may leave it anywhere.
static void shareWithinGroup(const PartOrder *order, size_t last,
                             const Path **pathTo) {
  const PartStep *steps = order->steps.items;
  PartIndex group = order->groups[steps[last].vertex];
  if (group == PART_NO_INDEX ||
      (last + 1 < order->steps.count &&
       order->groups[steps[last + 1].vertex] == group))
    return;
  const Path *best = pathTo[steps[last].vertex];
  size_t first = last + 1;
  while (first && order->groups[steps[first - 1].vertex] == group)
    if (pathTo[steps[--first].vertex]->score >= best->score)
      best = pathTo[steps[first].vertex];
  for (size_t i = first; i <= last; ++i)
    pathTo[steps[i].vertex] = best;
}

static const Path *findBestPath(PartArena *scratch,
                                const PartReportScope *scope) {
  const PartOrder *order = &scope->order;
  Path *paths = PART_NEW(scratch, Path, order->steps.count);
  const Path **pathTo =
      PART_NEW(scratch, const Path *, scope->graph.vertices.count);
  const Path *best = paths;
  for (size_t i = 0; i < order->steps.count; ++i) {
    Path *path = &paths[i];
    path->vertex = order->steps.items[i].vertex;
    PART_FOR_EDGES (edge, &scope->graph, path->vertex) {
      const Path *source =
          edge->from == PART_NO_INDEX ? NULL : pathTo[edge->from];
      if (source && source->score > path->score)
        *path = (Path){source->score, path->vertex, source};
    }
    bool isAccepted = scope->levels.isAccepted[path->vertex];
    if (!partIsSeenThrough(&scope->levels, path->vertex))
      path->score += path->score % 2 != isAccepted;
    if (isAccepted && path->score > best->score)
      best = path;
    pathTo[path->vertex] = path;
    shareWithinGroup(order, i, pathTo);
  }
  return best;
}

static PartProof prove(PartArena *arena, const PartReportScope *scope) {
  PartArena scratch = {0};
  const Path *path = findBestPath(&scratch, scope);
  PartProof proof = {.partitions = (path->score + 1) / 2};
  for (; path; path = path->previous) {
    PartIndex node = scope->nodes[path->vertex];
    if (!scope->levels.isAccepted[path->vertex] && node != PART_NO_INDEX)
      PART_PUSH(arena, &proof.chain, (PartProofStep){node, path->score / 2});
  }
  PART_REVERSE(&proof.chain, 0);
  partArenaRelease(&scratch);
  return proof;
}

void partAddProofs(PartReport *report, const PartRegrouper *regrouper,
                   PartIndex backend) {
  for (size_t i = regrouper->scopes.count; i--;) {
    const PartReportScope *scope = regrouper->scopes.items[i];
    if (!scope->isReached || scope->partitions < 2)
      continue;
    PartProof proof = prove(&report->torch->arena, scope);
    proof.backend = backend;
    PART_PUSH(&report->torch->arena, &report->proofs, proof);
  }
}

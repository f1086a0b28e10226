// Finds the chain of ops that makes fewer partitions impossible: the path that
// goes in and out of the backend most often.
#include "Report/Regroup.h"

// A path's score counts its entries and exits, so it is odd while inside.
typedef struct Path {
  PartIndex score, previous;
} Path;

// A partition of another backend runs as a whole, so a path that enters it
// anywhere may leave it anywhere.
static void shareWithinGroup(const PartScope *scope, size_t last, Path *paths) {
  const PartStep *steps = scope->order.steps.items;
  const PartIndex *groups = scope->order.groups;
  PartIndex group = groups[steps[last].vertex], best = steps[last].vertex;
  size_t first = last + 1;
  while (first && groups[steps[first - 1].vertex] == group)
    if (paths[steps[--first].vertex].score >= paths[best].score)
      best = steps[first].vertex;
  for (size_t i = first; i <= last; ++i)
    if (steps[i].vertex != best)
      paths[steps[i].vertex] = (Path){paths[best].score, best};
}

// Returns the end of the best path.
static PartIndex findPaths(const PartScope *scope, Path *paths) {
  const PartOrder *order = &scope->order;
  PartIndex end = PART_NO_INDEX;
  for (size_t i = 0; i < order->steps.count; ++i) {
    PartIndex vertex = order->steps.items[i].vertex;
    Path best = {0, PART_NO_INDEX};
    PART_FOR_EDGES (edge, &scope->graph, vertex)
      if (edge->from != PART_NO_INDEX && paths[edge->from].score > best.score)
        best = (Path){paths[edge->from].score, edge->from};
    bool isAccepted = scope->levels.isAccepted[vertex];
    if (!partIsSeenThrough(&scope->levels, vertex))
      best.score += best.score % 2 != isAccepted;
    paths[vertex] = best;
    if (isAccepted && (end == PART_NO_INDEX || best.score > paths[end].score))
      end = vertex;
    if (order->groups[vertex] != PART_NO_INDEX &&
        (i + 1 == order->steps.count ||
         order->groups[order->steps.items[i + 1].vertex] !=
             order->groups[vertex]))
      shareWithinGroup(scope, i, paths);
  }
  return end;
}

static PartProof prove(PartArena *arena, const PartScope *scope) {
  PartArena scratch = {0};
  Path *paths = PART_NEW(&scratch, Path, scope->graph.vertices.count);
  PartIndex vertex = findPaths(scope, paths);
  PartProof proof = {.partitions = (paths[vertex].score + 1) / 2};
  for (; vertex != PART_NO_INDEX; vertex = paths[vertex].previous)
    if (!scope->levels.isAccepted[vertex] &&
        scope->nodes[vertex] != PART_NO_INDEX)
      PART_PUSH(arena, &proof.chain,
                (PartProofStep){scope->nodes[vertex], paths[vertex].score / 2});
  for (size_t first = 0, last = proof.chain.count; first + 1 < last; ++first) {
    PartProofStep step = proof.chain.items[first];
    proof.chain.items[first] = proof.chain.items[--last];
    proof.chain.items[last] = step;
  }
  partArenaRelease(&scratch);
  return proof;
}

void partAddProofs(PartReport *report, const PartRegrouper *regrouper,
                   PartIndex backend) {
  for (size_t i = regrouper->scopes.count; i--;) {
    const PartScope *scope = regrouper->scopes.items[i];
    if (!scope->isReached || scope->partitions < 2)
      continue;
    PartProof proof = prove(&report->torch->arena, scope);
    proof.backend = backend;
    PART_PUSH(&report->torch->arena, &report->proofs, proof);
  }
}

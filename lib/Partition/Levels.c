#include "Partition/Levels.h"

PartLevels partLevelsCreate(PartGraph *graph, const PartOrder *order) {
  size_t count = graph->vertices.count;
  return (PartLevels){graph, order, PART_NEW(&graph->arena, bool, count),
                      PART_NEW(&graph->arena, PartIndex, count),
                      PART_NEW(&graph->arena, PartDemand, count)};
}

static PartIndex larger(PartIndex a, PartIndex b) { return a > b ? a : b; }

// The level of the group whose last member is at step `last`.
static PartIndex groupLevel(const PartLevels *levels, size_t last) {
  const PartStep *steps = levels->order->steps.items;
  const PartIndex *groups = levels->order->groups;
  PartIndex group = groups[steps[last].vertex], level = 0;
  for (size_t end = last + 1; end && groups[steps[end - 1].vertex] == group;
       --end)
    level = larger(level, levels->demands[steps[end - 1].vertex].ifRefused);
  return level;
}

PartIndex partAssignLevels(PartLevels *levels) {
  const PartGraph *graph = levels->graph;
  const PartOrder *order = levels->order;
  memset(levels->demands, 0, graph->vertices.count * sizeof(PartDemand));
  PartIndex count = 0, group = PART_NO_INDEX, level = 0;
  for (size_t i = order->steps.count; i--;) {
    PartIndex vertex = order->steps.items[i].vertex;
    PartDemand demand = levels->demands[vertex];
    bool isAccepted = levels->isAccepted[vertex];
    if (order->groups[vertex] == PART_NO_INDEX)
      level = isAccepted ? demand.ifAccepted : demand.ifRefused;
    else if (order->groups[vertex] != group)
      level = groupLevel(levels, i);
    group = order->groups[vertex];
    levels->levels[vertex] = level;
    if (isAccepted)
      count = larger(count, level + 1);
    if (!partIsSeenThrough(levels, vertex))
      demand = (PartDemand){level, level + isAccepted};
    PART_FOR_EDGES (edge, graph, vertex) {
      if (edge->from == PART_NO_INDEX)
        continue;
      PartDemand *source = &levels->demands[edge->from];
      source->ifAccepted = larger(source->ifAccepted, demand.ifAccepted);
      source->ifRefused = larger(source->ifRefused, demand.ifRefused);
    }
  }
  return count;
}

// A depth-first walk with an explicit stack, in which a group is one vertex.
#include "Partition/Order.h"

typedef enum State { Unseen, Open, Done } State;

typedef struct Frame {
  PartIndex vertex; // the member or list whose edges are being followed
  PartIndex edge;
  PartIndex group;   // on whose behalf, if any
  PartIndex entered; // the vertex through which the walk got here
  bool isCopy;
} Frame;

typedef struct Walk {
  PartGraph *graph;
  PartOrder order;
  PartIndex *firstMember, *nextMember;
  PartIndex *copiedFor;  // one more than the last group that looked through it
  unsigned char *states; // a group's is that of its first member
  PART_VECTOR(Frame) stack;
} Walk;

static void linkMembers(Walk *walk, size_t groupCount) {
  size_t count = walk->graph->vertices.count;
  walk->firstMember = PART_NEW(&walk->graph->arena, PartIndex, groupCount + 1);
  walk->nextMember = PART_NEW(&walk->graph->arena, PartIndex, count);
  memset(walk->firstMember, 0xFF, groupCount * sizeof(PartIndex));
  for (PartIndex vertex = (PartIndex)count; vertex--;) {
    PartIndex group = walk->order.groups[vertex];
    walk->nextMember[vertex] = PART_NO_INDEX;
    if (group != PART_NO_INDEX) {
      walk->nextMember[vertex] = walk->firstMember[group];
      walk->firstMember[group] = vertex;
    }
  }
}

static PartIndex leaderOf(const Walk *walk, PartIndex vertex) {
  PartIndex group = walk->order.groups[vertex];
  return group == PART_NO_INDEX ? vertex : walk->firstMember[group];
}

static void push(Walk *walk, PartIndex entered, PartIndex vertex,
                 PartIndex group, bool isCopy) {
  Frame frame = {vertex, walk->graph->vertices.items[vertex].firstEdge, group,
                 entered, isCopy};
  PART_PUSH(&walk->graph->arena, &walk->stack, frame);
}

// The stack leads from users to what they need, so read from the top it runs
// forwards. The cycle is turned to start in a group.
static void recordCycle(Walk *walk, PartIndex needed) {
  PartArena *arena = &walk->graph->arena;
  PartIndices ring = {0};
  for (size_t depth = walk->stack.count; depth--;) {
    const Frame *frame = &walk->stack.items[depth];
    if (frame->isCopy)
      continue;
    bool closes = leaderOf(walk, frame->vertex) == leaderOf(walk, needed);
    PartIndex leaving = closes ? needed : frame->entered;
    PART_PUSH(arena, &ring, frame->vertex);
    if (leaving != frame->vertex)
      PART_PUSH(arena, &ring, leaving);
    if (closes)
      break;
  }
  const PartIndex *groups = walk->order.groups;
  size_t start = 0;
  for (size_t i = 1; i < ring.count; ++i)
    if (groups[ring.items[i]] != PART_NO_INDEX &&
        groups[ring.items[i]] == groups[ring.items[i - 1]])
      start = i;
  for (size_t i = 0; i < ring.count; ++i)
    PART_PUSH(arena, &walk->order.cycle, ring.items[(start + i) % ring.count]);
}

static void reach(Walk *walk, PartIndex vertex, PartIndex fromGroup) {
  PartIndex group = walk->order.groups[vertex];
  if (fromGroup != PART_NO_INDEX) {
    if (group == fromGroup)
      return;
    if (walk->graph->vertices.items[vertex].role == PartRoleFollowsUsers) {
      if (walk->copiedFor[vertex] != fromGroup + 1)
        push(walk, vertex, vertex, fromGroup, true);
      walk->copiedFor[vertex] = fromGroup + 1;
      return;
    }
  }
  PartIndex leader = leaderOf(walk, vertex);
  if (walk->states[leader] == Open)
    recordCycle(walk, vertex);
  if (walk->states[leader] != Unseen)
    return;
  walk->states[leader] = Open;
  push(walk, vertex, leader, group, false);
}

static void finish(Walk *walk, Frame frame) {
  PartArena *arena = &walk->graph->arena;
  if (frame.isCopy) {
    PART_PUSH(arena, &walk->order.steps, (PartStep){frame.vertex, true});
    return;
  }
  PartIndex member = leaderOf(walk, frame.vertex);
  walk->states[member] = Done;
  for (; member != PART_NO_INDEX; member = walk->nextMember[member])
    PART_PUSH(arena, &walk->order.steps, (PartStep){member, false});
}

static void advance(Walk *walk) {
  const PartGraph *graph = walk->graph;
  Frame *frame = &PART_LAST(&walk->stack);
  if (frame->edge < partEdgesEnd(graph, frame->vertex)) {
    PartIndex from = graph->edges.items[frame->edge++].from;
    if (from != PART_NO_INDEX)
      reach(walk, from, frame->group);
  } else if (walk->nextMember[frame->vertex] != PART_NO_INDEX) {
    frame->vertex = walk->nextMember[frame->vertex];
    frame->edge = graph->vertices.items[frame->vertex].firstEdge;
  } else {
    finish(walk, PART_POP(&walk->stack));
  }
}

PartOrder partOrderGroups(PartGraph *graph, const PartIndex *groups,
                          size_t groupCount) {
  size_t count = graph->vertices.count;
  Walk walk = {
      .graph = graph,
      .order = {.groups = groups,
                .steps = {PART_NEW(&graph->arena, PartStep, count), 0, count}},
      .copiedFor = PART_NEW(&graph->arena, PartIndex, count),
      .states = PART_NEW(&graph->arena, unsigned char, count)};
  linkMembers(&walk, groupCount);
  for (PartIndex root = 0; root < count && !walk.order.cycle.count; ++root) {
    reach(&walk, root, PART_NO_INDEX);
    while (walk.stack.count && !walk.order.cycle.count)
      advance(&walk);
  }
  return walk.order;
}

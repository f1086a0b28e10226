// A piece needs no less when it grows at either end, so one window that slides
// over the steps finds the earliest start for each end.
#include "Partition/Cuts.h"

// A segment tree over the changes, from step to step, of the bytes alive.
typedef struct Segment {
  double sum, highest; // of any prefix
} Segment;

typedef struct Window {
  const PartLiveness *liveness;
  PartIndex first, end;
  Segment *tree;
  size_t leaves;
  PartIndex *usedUntil; // by tensor: one more than its last step so far
  double constants, *constantsUntil; // by the last step that reads them
} Window;

static Segment join(Segment left, Segment right) {
  double later = left.sum + right.highest;
  return (Segment){left.sum + right.sum,
                   left.highest > later ? left.highest : later};
}

static void change(Window *window, size_t step, double bytes) {
  Segment *tree = window->tree;
  size_t at = window->leaves + step;
  tree[at].highest = tree[at].sum += bytes;
  while (at /= 2)
    tree[at] = join(tree[2 * at], tree[(2 * at) + 1]);
}

static void keepAlive(Window *window, size_t first, size_t end, double bytes) {
  if (first >= end || !bytes)
    return;
  change(window, first, bytes);
  change(window, end, -bytes);
}

static Segment query(const Window *window, size_t first, size_t end) {
  Segment left = {0, -0x1p100}, right = left;
  for (first += window->leaves, end += window->leaves; first < end;
       first /= 2, end /= 2) {
    if (first % 2)
      left = join(left, window->tree[first++]);
    if (end % 2)
      right = join(window->tree[--end], right);
  }
  return join(left, right);
}

static double peakOf(const Window *window) {
  return window->constants + query(window, 0, window->first).sum +
         query(window, window->first, window->end).highest;
}

static size_t endOfLife(const Window *window, const PartLiveTensor *tensor) {
  return tensor->escapes ? window->liveness->steps.count : tensor->last + 1;
}

static void grow(Window *window) {
  const PartLiveness *liveness = window->liveness;
  PartIndex now = window->end++;
  const PartMemoryStep *step = &liveness->steps.items[now];
  keepAlive(window, now, now + 1, step->scratch);
  window->constants += window->constantsUntil[now] = step->constants;
  for (PartIndex i = partFirstUse(liveness, now); i < step->endOfUses; ++i) {
    const PartLiveTensor *tensor =
        &liveness->tensors.items[liveness->uses.items[i]];
    PartIndex *until = &window->usedUntil[liveness->uses.items[i]];
    if (tensor->isConstant) {
      if (*until > window->first)
        window->constantsUntil[*until - 1] -= tensor->bytes;
      else
        window->constants += tensor->bytes;
      window->constantsUntil[now] += tensor->bytes;
    } else if (tensor->isMade && tensor->first == now) {
      keepAlive(window, now, endOfLife(window, tensor), tensor->bytes);
    } else if (!tensor->isMade || tensor->first < window->first) {
      keepAlive(window, *until > window->first ? *until : window->first,
                now + 1, tensor->bytes);
    }
    *until = now + 1;
  }
}

// What the first step made becomes an argument, which dies with its last use.
static void shrink(Window *window) {
  const PartLiveness *liveness = window->liveness;
  PartIndex gone = window->first++;
  window->constants -= window->constantsUntil[gone];
  for (PartIndex i = partFirstUse(liveness, gone);
       i < liveness->steps.items[gone].endOfUses; ++i) {
    PartIndex index = liveness->uses.items[i];
    const PartLiveTensor *tensor = &liveness->tensors.items[index];
    if (tensor->isMade && tensor->first == gone)
      keepAlive(window, window->usedUntil[index], endOfLife(window, tensor),
                -tensor->bytes);
  }
}

// By step: the bytes that are used both before it, and by it or later.
static double *findCrossings(PartArena *arena, const PartLiveness *liveness) {
  double *crossing = PART_NEW(arena, double, liveness->steps.count + 1);
  for (size_t i = 0; i < liveness->tensors.count; ++i) {
    const PartLiveTensor *tensor = &liveness->tensors.items[i];
    crossing[tensor->first + 1] += tensor->isConstant ? 0 : tensor->bytes;
    crossing[tensor->last + 1] -= tensor->isConstant ? 0 : tensor->bytes;
  }
  for (size_t i = 1; i <= liveness->steps.count; ++i)
    crossing[i] += crossing[i - 1];
  return crossing;
}

// The best way to cut the steps before one, with a cut there.
typedef struct Way {
  PartIndex pieces, lastStart;
  double crossing;
} Way;

static bool isBetter(const Way *a, const Way *b) {
  return a->pieces != b->pieces ? a->pieces < b->pieces
                                : a->crossing < b->crossing;
}

static Window openWindow(PartArena *arena, const PartLiveness *liveness) {
  Window window = {liveness, .leaves = 1};
  while (window.leaves <= liveness->steps.count)
    window.leaves *= 2;
  window.tree = PART_NEW(arena, Segment, 2 * window.leaves);
  window.usedUntil = PART_NEW(arena, PartIndex, liveness->tensors.count + 1);
  window.constantsUntil = PART_NEW(arena, double, liveness->steps.count);
  return window;
}

PartCuts partFindCuts(PartArena *arena, const PartLiveness *liveness,
                      const bool *isJoined, double budget) {
  PartIndex count = (PartIndex)liveness->steps.count;
  Window window = openWindow(arena, liveness);
  const double *crossing = findCrossings(arena, liveness);
  Way *ways = PART_NEW(arena, Way, count + 1);
  // The starts in the window that no later one is as good as, the best first.
  PartIndex *starts = PART_NEW(arena, PartIndex, count + 1);
  size_t oldest = 0, newest = 0;
  PartCuts cuts = {0};
  while (window.end < count) {
    grow(&window);
    if (window.end < count && isJoined[window.end])
      continue;
    double peak = peakOf(&window);
    while (peak > budget && window.first < starts[newest]) {
      shrink(&window);
      peak = peakOf(&window);
    }
    if (peak > budget)
      PART_PUSH(arena, &cuts.overflows,
                (PartOverflow){window.first, window.end, peak});
    while (starts[oldest] < window.first)
      ++oldest;
    const Way *before = &ways[starts[oldest]];
    Way *way = &ways[window.end];
    *way = (Way){before->pieces + 1, starts[oldest],
                 before->crossing + crossing[window.end]};
    while (newest > oldest && !isBetter(&ways[starts[newest]], way))
      --newest;
    starts[++newest] = window.end;
  }
  cuts.pieceOf = PART_NEW(arena, PartIndex, count);
  cuts.pieceCount = ways[count].pieces;
  for (PartIndex end = count; end; end = ways[end].lastStart)
    for (PartIndex step = ways[end].lastStart; step < end; ++step)
      cuts.pieceOf[step] = ways[end].pieces - 1;
  return cuts;
}

// An edit renumbers names and modules, and shifts source lines. So both graphs
// are put in an order that only their edges decide, and aligned as two texts
// are, at the least cost.
#include "Report/Diff/Stored.h"

// Longer sequences are aligned within a band, which keeps the time linear.
enum { MostCells = 1 << 24, NarrowestBand = 32 };

typedef enum Trait {
  Op,
  Stem,
  Bytes,
  Reads,
  Place,
  Name,
  Source,
  Traits
} Trait;

// What it costs to pair nodes that differ, and to leave one unpaired. Names
// only break ties.
enum { Major = 1 << 24, Unpaired = 5 * Major };
static const int Costs[Traits] = {[Op] = 2 * Major, [Bytes] = 3 * Major,
                                  [Reads] = Major,  [Place] = 2 * Major,
                                  [Name] = 1,       [Source] = 1};

typedef struct Item {
  PartStoredNode *node;
  uint64_t traits[Traits]; // hashes; a collision could only make a worse match
} Item;
typedef PART_VECTOR(Item) Items;

static uint64_t hash(MlirStringRef text, uint64_t seed) {
  for (size_t i = 0; i < text.length; ++i)
    seed = (seed ^ (unsigned char)text.data[i]) * 0x100000001B3U;
  return partMixBits(seed + 1);
}

// The name less its number, which outlasts decomposition and lowering.
static MlirStringRef stemOf(const PartStoredNode *node) {
  MlirStringRef stem = node->name;
  while (stem.length && strchr("0123456789_", stem.data[stem.length - 1]))
    --stem.length;
  return partContains(stem, partRef(":")) ? node->op : stem;
}

static Item itemOf(PartStoredNode *node) {
  return (Item){node,
                {hash(node->op, 0), hash(stemOf(node), 0),
                 (uint64_t)node->bytes, hash(PART_KEY(node->readBytes), 0),
                 hash(node->backend, 0), hash(node->name, 0),
                 hash(node->module, hash(node->location, 0))}};
}

typedef struct Visit {
  PartStoredNode *node;
  size_t next;
} Visit;

// Depth first from the outputs, each node after what it reads. A report's own
// order depends on its partitions.
static Items putInOrder(PartArena *arena, const PartStoredPlan *plan) {
  Items items = {0};
  PART_VECTOR(Visit) stack = {0};
  PartPointerMap isSeen = {0};
  size_t count = plan->nodes.count;
  PART_RESERVE(arena, &items, count);
  for (size_t i = 0; i < 2 * count; ++i) {
    PartStoredNode *next = plan->nodes.items[i % count];
    if (i < count && !partEquals(next->op, "output"))
      continue;
    while (next || stack.count) {
      if (next && !partPointerMapAt(arena, &isSeen, next)->index++)
        PART_PUSH(arena, &stack, (Visit){next, 0});
      Visit *top = stack.count ? &PART_LAST(&stack) : NULL;
      next = top && top->next < top->node->reads.count
                 ? top->node->reads.items[top->next++]
                 : NULL;
      if (top && !next)
        PART_PUSH(arena, &items, itemOf(PART_POP(&stack).node));
    }
  }
  return items;
}

static int64_t costOfPair(const Item *a, const Item *b) {
  if (a->traits[Op] != b->traits[Op] && a->traits[Stem] != b->traits[Stem])
    return (int64_t)3 * Unpaired;
  int64_t cost = 0;
  for (Trait i = 0; i < Traits; ++i)
    cost += a->traits[i] != b->traits[i] ? Costs[i] : 0;
  return cost;
}

static void pair(PartStoredNode *a, PartStoredNode *b) {
  a->twin = b;
  b->twin = a;
}

// The cells of a row that lie near the diagonal.
typedef struct Band {
  size_t rows, columns, width;
} Band;

static size_t startOf(const Band *band, size_t row) {
  size_t middle = row * (band->columns - 1) / (band->rows - 1);
  size_t start = middle > band->width / 2 ? middle - (band->width / 2) : 0;
  return start + band->width > band->columns ? band->columns - band->width
                                             : start;
}

static void align(PartArena *arena, const Items *a, const Items *b) {
  enum { Paired, SkipsA, SkipsB };
  static const int64_t Never = INT64_MAX / 2;
  Band band = {a->count + 1, b->count + 1, 0};
  band.width = NarrowestBand + ((MostCells + 4 * band.columns) / band.rows);
  band.width = band.width < band.columns ? band.width : band.columns;
  unsigned char *moves = PART_NEW(arena, unsigned char, band.rows *band.width);
  int64_t *above = PART_NEW(arena, int64_t, band.columns);
  for (size_t j = 0; j < band.columns; ++j)
    above[j] = Never;
  for (size_t i = 0, before = 0; i < band.rows; ++i) {
    size_t start = startOf(&band, i);
    int64_t left = Never, diagonal = start > before ? above[start - 1] : Never;
    for (size_t j = start; j < start + band.width; ++j) {
      int64_t costs[] = {
          i && j ? diagonal + costOfPair(&a->items[i - 1], &b->items[j - 1])
                 : (i || j) * Never,
          above[j] + Unpaired, left + Unpaired};
      int move = costs[SkipsA] < costs[Paired] ? SkipsA : Paired;
      move = costs[SkipsB] < costs[move] ? SkipsB : move;
      moves[(i * band.width) + j - start] = (unsigned char)move;
      diagonal = above[j];
      left = above[j] = costs[move];
    }
    before = start;
  }
  for (size_t i = a->count, j = b->count; i && j;) {
    int move = moves[(i * band.width) + j - startOf(&band, i)];
    if (move == Paired)
      pair(a->items[i - 1].node, b->items[j - 1].node);
    i -= move != SkipsB;
    j -= move != SkipsA;
  }
}

// An edit may also reorder: what is left over pairs by its name and source.
static void pairLeftovers(PartArena *arena, const Items *a, const Items *b) {
  PartStringMap unpaired = {0};
  for (size_t i = 0; i < a->count + b->count; ++i) {
    const Item *item = i < a->count ? &a->items[i] : &b->items[i - a->count];
    if (item->node->twin)
      continue;
    const uint64_t *traits = item->traits;
    uint64_t key[] = {traits[Op], traits[Bytes], traits[Source],
                      item->node->module.length ? 0 : traits[Name]};
    PartMapValue *known = partStringMapAt(arena, &unpaired, PART_KEY(key));
    if (i >= a->count && known->pointer)
      pair(known->pointer, item->node);
    known->pointer = i < a->count ? item->node : NULL;
  }
}

void partMatchPlans(PartStoredPlan *before, PartStoredPlan *after) {
  PartArena arena = {0};
  Items a = putInOrder(&arena, before), b = putInOrder(&arena, after);
  if (a.count && b.count)
    align(&arena, &a, &b);
  pairLeftovers(&arena, &a, &b);
  partArenaRelease(&arena);
}

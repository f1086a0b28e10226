// Gives each buffer the lowest offset that is free throughout its life, largest
// first. Those that then end above the peak go first in another round.
#include "Pte/Memory/Memory.h"

#include <stdlib.h>

// Work is counted in pairs of buffers that are alive together.
enum { FreePairs = 1 << 20, PairsPerBuffer = 64, MostRounds = 200 };

typedef struct Item {
  PartBuffer *buffer;
  PART_VECTOR(struct Item *) rivals;
  size_t outlived; // how many start during its life
  double priority;
  int64_t offset; // negative until it is placed
} Item;
typedef PART_VECTOR(Item *) Items;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define DEFINE_ORDER(name, key, direction)                                     \
  static int name(const void *a, const void *b) {                              \
    const Item *x = *(Item *const *)a, *y = *(Item *const *)b;                 \
    int order = ORDER(x->key, y->key) * (direction);                           \
    return order ? order : ORDER(x, y);                                        \
  }
DEFINE_ORDER(byStart, buffer->first, 1)
DEFINE_ORDER(byOffset, offset, 1)
DEFINE_ORDER(byOutlived, outlived, 1)
DEFINE_ORDER(byPriority, priority, -1)

static void sort(Items *items, int (*order)(const void *, const void *)) {
  if (items->count)
    qsort((void *)items->items, items->count, sizeof(Item *), order);
}

// Gives bytes of their own, at the arena's end, to so many of the longest-lived
// buffers that the rest make a linear number of pairs. Returns the rest.
static Items setAside(PartArena *arena, PartMethod *method, size_t *outPairs) {
  size_t end = method->steps.count + 1;
  size_t *startsBefore = PART_NEW(arena, size_t, end + 2);
  Item *all = PART_NEW(arena, Item, method->buffers.count);
  Items items = {0}, rest = {0};
  for (size_t i = 0; i < method->buffers.count; ++i) {
    all[i].buffer = method->buffers.items[i];
    if (all[i].buffer->owner == all[i].buffer && all[i].buffer->bytes &&
        !all[i].buffer->state) {
      PART_PUSH(arena, &items, &all[i]);
      ++startsBefore[all[i].buffer->first + 1];
    }
  }
  for (size_t time = 0; time <= end; ++time)
    startsBefore[time + 1] += startsBefore[time];
  for (size_t i = 0; i < items.count; ++i) {
    const PartBuffer *buffer = items.items[i]->buffer;
    items.items[i]->outlived =
        startsBefore[buffer->last + 1] - startsBefore[buffer->first];
  }
  sort(&items, byOutlived);
  for (size_t i = 0; i < items.count; ++i) {
    Item *item = items.items[i];
    if (*outPairs < FreePairs + (PairsPerBuffer * items.count)) {
      *outPairs += item->outlived;
      PART_PUSH(arena, &rest, item);
    } else {
      item->buffer->offset = method->arenaBytes;
      method->arenaBytes += item->buffer->bytes;
    }
  }
  return rest;
}

static void findRivals(PartArena *arena, Items *items) {
  sort(items, byStart);
  for (size_t i = 0; i < items->count; ++i) {
    Item *item = items->items[i];
    for (size_t k = i + 1; k < items->count &&
                           items->items[k]->buffer->first <= item->buffer->last;
         ++k) {
      PART_PUSH(arena, &item->rivals, items->items[k]);
      PART_PUSH(arena, &items->items[k]->rivals, item);
    }
  }
}

// Returns where the highest item ends.
static int64_t placeAll(PartArena *arena, Items *items, int64_t floor,
                        Items *placed) {
  int64_t top = floor;
  sort(items, byPriority);
  for (size_t i = 0; i < items->count; ++i)
    items->items[i]->offset = -1;
  for (size_t i = 0; i < items->count; ++i) {
    Item *item = items->items[i];
    placed->count = 0;
    for (size_t k = 0; k < item->rivals.count; ++k)
      if (item->rivals.items[k]->offset >= 0)
        PART_PUSH(arena, placed, item->rivals.items[k]);
    sort(placed, byOffset);
    int64_t at = floor, bytes = item->buffer->bytes;
    for (size_t k = 0;
         k < placed->count && placed->items[k]->offset < at + bytes; ++k) {
      int64_t end = placed->items[k]->offset + placed->items[k]->buffer->bytes;
      at = end > at ? end : at;
    }
    item->offset = at;
    top = at + bytes > top ? at + bytes : top;
  }
  return top;
}

// Returns how many bytes the method's states have.
static int64_t takeStates(PartMethod *method, bool hasStateArena) {
  int64_t bytes = 0;
  int64_t *end = hasStateArena ? &method->stateArenaBytes : &method->arenaBytes;
  for (size_t i = 0; i < method->buffers.count; ++i) {
    PartBuffer *buffer = method->buffers.items[i];
    if (!buffer->state || !buffer->bytes)
      continue;
    buffer->offset = buffer->state->offset;
    buffer->isInStateArena = hasStateArena;
    bytes += buffer->bytes;
    if (*end < buffer->offset + buffer->bytes)
      *end = buffer->offset + buffer->bytes;
  }
  return bytes;
}

static void placeBuffers(PartMethod *method, bool hasStateArena) {
  PartArena arena = {0};
  int64_t stateBytes = takeStates(method, hasStateArena);
  int64_t least = method->peakBytes - (hasStateArena ? stateBytes : 0);
  size_t pairs = 1;
  Items items = setAside(&arena, method, &pairs), placed = {0};
  findRivals(&arena, &items);
  for (size_t i = 0; i < items.count; ++i)
    items.items[i]->priority = (double)items.items[i]->buffer->bytes;
  int64_t floor = method->arenaBytes, best = INT64_MAX;
  size_t rounds = 2 + (FreePairs / pairs);
  for (size_t round = 0; round < rounds && round < MostRounds && best > least;
       ++round) {
    int64_t top = placeAll(&arena, &items, floor, &placed);
    for (size_t i = 0; i < items.count; ++i) {
      Item *item = items.items[i];
      if (top < best)
        item->buffer->offset = item->offset;
      if (item->offset + item->buffer->bytes > least)
        item->priority *= 2;
    }
    best = top < best ? top : best;
  }
  method->arenaBytes = best + method->extraBytes;
  method->stateArenaBytes += method->stateArenaBytes ? method->extraBytes : 0;
  for (size_t i = 0; i < method->buffers.count; ++i) {
    PartBuffer *buffer = method->buffers.items[i];
    buffer->offset = buffer->owner->offset;
    buffer->isInStateArena = buffer->owner->isInStateArena;
  }
  partArenaRelease(&arena);
}

void partPlaceBuffers(const PartMethods *methods, const PartStates *states) {
  size_t withBuffers = 0;
  for (size_t i = 0; i < methods->count; ++i) {
    const PartBuffers *buffers = &methods->items[i]->buffers;
    withBuffers += buffers->count > 0;
    for (size_t k = 0; k < buffers->count; ++k) {
      PartState *state = buffers->items[k]->state;
      if (state && state->bytes < buffers->items[k]->bytes)
        state->bytes = buffers->items[k]->bytes;
    }
  }
  // A method's arena ends after its last state, so those of one method go last.
  int64_t end = 0;
  for (int isPrivate = 0; isPrivate < 2; ++isPrivate)
    for (size_t i = 0; i < states->count; ++i)
      if ((states->items[i]->users.count == 1) == isPrivate) {
        states->items[i]->offset = end;
        end += states->items[i]->bytes;
      }
  for (size_t i = 0; i < methods->count; ++i)
    placeBuffers(methods->items[i], withBuffers > 1);
}

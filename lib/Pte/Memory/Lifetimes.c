// When each buffer is alive, and which are computed over another.
#include "Pte/Memory/Memory.h"

// `loops` holds the labels of the loops around `step`, outermost first.
static void touch(PartBuffer *buffer, const PartPteStep *step,
                  const PartPteSteps *loops) {
  if (!buffer)
    return;
  size_t last = step->time;
  if (buffer->first > last)
    buffer->first = last;
  // What comes from before a loop must last through its every round.
  for (size_t i = loops->count; i && loops->items[i - 1]->time > buffer->first;
       --i)
    last = loops->items[i - 1]->target->time;
  if (buffer->last < last)
    buffer->last = last;
}

static void findUses(PartArena *arena, PartMethod *method) {
  for (size_t i = 0; i < method->buffers.count; ++i) {
    PartBuffer *buffer = method->buffers.items[i];
    buffer->owner = buffer;
    buffer->first = buffer->isInput || buffer->state ? 0 : SIZE_MAX;
    buffer->last = buffer->isOutput ? method->steps.count + 1 : 0;
  }
  for (size_t i = 0; i < method->steps.count; ++i)
    method->steps.items[i]->time = i + 1;
  PartPteSteps loops = {0};
  for (size_t i = 0; i < method->steps.count; ++i) {
    PartPteStep *step = method->steps.items[i];
    if (step->kind == PartStepLabel && step->target)
      PART_PUSH(arena, &loops, step);
    for (size_t k = 0; k < step->reads.count && !step->readsOnlySizes; ++k)
      touch(step->reads.items[k]->buffer, step, &loops);
    for (size_t k = 0; k < step->writes.count && !step->updatesState; ++k)
      touch(step->writes.items[k]->buffer, step, &loops);
    if (loops.count && PART_LAST(&loops)->target == step)
      --loops.count;
  }
}

// Equal bounds are not enough, as one tensor may be broadcast to the other.
static bool areAlike(const PartPteValue *a, const PartPteValue *b) {
  return a->rank == b->rank && partSameSizes(a->sizes, b->sizes, a->rank) &&
         a->dtype == b->dtype && a->sizeTrace == b->sizeTrace;
}

static bool mayOverwrite(const PartPteStep *step, const PartBuffer *old) {
  const PartPteValue *result = step->writes.items[0];
  if (!old || old->isCallers || result->buffer->isCallers ||
      old->last != step->time || old->bytes != result->buffer->bytes ||
      (old->state && old->update != result->buffer))
    return false;
  for (size_t i = 0; i < step->reads.count; ++i) {
    const PartPteValue *read = step->reads.items[i];
    if (read->buffer == old &&
        (step->reuse == PartReuseFirst ? i > 0 : !areAlike(read, result)))
      return false;
  }
  return true;
}

static void computeInPlace(const PartPteStep *step) {
  PartBuffer *result = step->writes.items[0]->buffer;
  for (size_t i = 0; i < step->reads.count && result->first == step->time;
       ++i) {
    PartBuffer *old = step->reads.items[i]->buffer;
    // A state is the best place for its own update, which then needs no copy.
    if (mayOverwrite(step, old) && (result->owner == result || old->state))
      result->owner = old->owner;
  }
}

static void findPeak(PartArena *arena, PartMethod *method) {
  size_t end = method->steps.count + 1;
  int64_t *changes = PART_NEW(arena, int64_t, end + 2), alive = 0;
  for (size_t i = 0; i < method->buffers.count; ++i) {
    const PartBuffer *buffer = method->buffers.items[i];
    if (buffer->owner == buffer) {
      changes[buffer->first] += buffer->bytes;
      changes[buffer->last + 1] -= buffer->bytes;
    }
  }
  method->peakBytes = 0;
  for (size_t time = 0; time <= end; ++time) {
    alive += changes[time];
    if (alive > method->peakBytes) {
      method->peakBytes = alive;
      method->peakTime = time;
    }
  }
}

void partFindLifetimes(PartMethod *method) {
  PartArena arena = {0};
  findUses(&arena, method);
  for (size_t i = 0; i < method->steps.count; ++i)
    if (method->steps.items[i]->reuse != PartReuseNone)
      computeInPlace(method->steps.items[i]);
  for (size_t i = 0; i < method->buffers.count; ++i) {
    PartBuffer *buffer = method->buffers.items[i];
    if (buffer->state)
      buffer->last = method->steps.count + 1;
    if (buffer->owner->last < buffer->last)
      buffer->owner->last = buffer->last;
  }
  findPeak(&arena, method);
  partArenaRelease(&arena);
}

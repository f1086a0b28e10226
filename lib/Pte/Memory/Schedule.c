// Orders the steps between two pinned ones so that few bytes are alive at once.
// The best order is NP-hard to find, so this compares a few that are cheap.
#include "Pte/Memory/Memory.h"

#include <stdlib.h>

typedef struct Task {
  PartPteStep *step;
  PART_VECTOR(struct Task *) needs, users; // `needs` has the deepest first
  size_t depth;
  bool followsInput;
  // Scratch for one order.
  size_t waitingFor, nextNeed;
  bool isDone;
} Task;
typedef PART_VECTOR(Task *) Tasks;

typedef struct Scheduler {
  PartArena arena;
  PartMethod *method;
  Task *tasks;    // in the given order
  size_t *unread; // for each buffer, the reads that are yet to come
  Tasks stack, ready;
  PartPteSteps order;
} Scheduler;

static int deepestFirst(const void *a, const void *b) {
  const Task *x = *(Task *const *)a, *y = *(Task *const *)b;
  if (x->depth != y->depth)
    return x->depth > y->depth ? -1 : 1;
  return (x > y) - (x < y);
}

static void linkTasks(Scheduler *s) {
  for (size_t i = 0, pinned = 0; i < s->method->steps.count; ++i) {
    Task *task = &s->tasks[i];
    task->step = s->method->steps.items[i];
    if (task->step->isPinned) {
      pinned = task->step->time;
      continue;
    }
    for (size_t k = 0; k < task->step->reads.count; ++k) {
      const PartPteValue *read = task->step->reads.items[k];
      // What is written again, as a state is, has a pinned step for producer.
      if (!read->producer || read->producer->isPinned ||
          read->producer->time <= pinned) {
        task->followsInput |= read->buffer != NULL;
        continue;
      }
      Task *need = &s->tasks[read->producer->time - 1];
      PART_PUSH(&s->arena, &task->needs, need);
      PART_PUSH(&s->arena, &need->users, task);
      task->followsInput |= need->followsInput && read->buffer;
      task->depth = need->depth < task->depth ? task->depth : need->depth + 1;
    }
    if (task->needs.count)
      qsort((void *)task->needs.items, task->needs.count, sizeof(Task *),
            deepestFirst);
  }
}

// Adds `change` to the unread count of each buffer that `step` reads. Returns
// the bytes of those that this leaves unread by anything.
static int64_t countReads(Scheduler *s, const PartPteStep *step, int change) {
  int64_t freed = 0;
  for (size_t i = 0; i < step->reads.count && !step->readsOnlySizes; ++i) {
    const PartBuffer *buffer = step->reads.items[i]->buffer;
    if (!buffer)
      continue;
    s->unread[buffer->index] += (size_t)change;
    if (!s->unread[buffer->index] && !buffer->isOutput && !buffer->state)
      freed += buffer->bytes;
  }
  return freed;
}

static bool freesAsMuchAsItTakes(Scheduler *s, const PartPteStep *step) {
  int64_t balance = countReads(s, step, -1);
  countReads(s, step, 1);
  for (size_t i = 0; i < step->writes.count; ++i) {
    const PartBuffer *buffer = step->writes.items[i]->buffer;
    bool isView = step->reads.count && step->reads.items[0]->buffer == buffer;
    balance -= buffer && !isView ? buffer->bytes : 0;
  }
  return balance >= 0;
}

// Appends `task`, and each step that then can run and costs nothing.
static void take(Scheduler *s, Task *task) {
  PART_PUSH(&s->arena, &s->ready, task);
  while (s->ready.count) {
    Task *next = PART_POP(&s->ready);
    if (next != task && !freesAsMuchAsItTakes(s, next->step))
      continue;
    next->isDone = true;
    countReads(s, next->step, -1);
    PART_PUSH(&s->arena, &s->order, next->step);
    for (size_t i = next->users.count; i--;)
      if (!--next->users.items[i]->waitingFor)
        PART_PUSH(&s->arena, &s->ready, next->users.items[i]);
  }
}

static void takeWithNeeds(Scheduler *s, Task *root) {
  PART_PUSH(&s->arena, &s->stack, root);
  while (s->stack.count) {
    Task *top = PART_LAST(&s->stack);
    if (top->isDone)
      --s->stack.count;
    else if (top->nextNeed < top->needs.count)
      PART_PUSH(&s->arena, &s->stack, top->needs.items[top->nextNeed++]);
    else
      take(s, top);
  }
}

// A step runs when a later one needs it. With `keepsMainOrder`, those that
// depend on an input run where they were given at the latest.
static PartPteSteps findOrder(Scheduler *s, bool keepsMainOrder) {
  size_t count = s->method->steps.count;
  s->order = (PartPteSteps){0};
  PART_RESERVE(&s->arena, &s->order, count);
  for (Task *task = s->tasks; task < s->tasks + count; ++task) {
    task->waitingFor = task->needs.count;
    task->nextNeed = 0;
    task->isDone = false;
    countReads(s, task->step, 1);
  }
  for (Task *task = s->tasks; task < s->tasks + count; ++task)
    if (!task->users.count || (keepsMainOrder && task->followsInput))
      takeWithNeeds(s, task);
  return s->order;
}

void partScheduleSteps(PartMethod *method) {
  partFindLifetimes(method);
  Scheduler s = {.method = method};
  s.tasks = PART_NEW(&s.arena, Task, method->steps.count);
  s.unread = PART_NEW(&s.arena, size_t, method->buffers.count);
  linkTasks(&s);
  PartPteSteps given = method->steps, best = given;
  int64_t least = method->peakBytes;
  for (int keepsMainOrder = 1; keepsMainOrder >= 0; --keepsMainOrder) {
    method->steps = findOrder(&s, keepsMainOrder);
    partFindLifetimes(method);
    if (method->peakBytes < least) {
      least = method->peakBytes;
      best = method->steps;
    }
  }
  for (size_t i = 0; i < given.count; ++i)
    given.items[i] = best.items[i];
  method->steps = given;
  partFindLifetimes(method);
  partArenaRelease(&s.arena);
}

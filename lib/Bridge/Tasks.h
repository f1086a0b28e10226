// Runs work on weights on the context's threads.
#ifndef PART_BRIDGE_TASKS_H
#define PART_BRIDGE_TASKS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// A set of tasks is empty when only its context is set.
typedef struct PartTasks {
  MlirContext context;
  void *group;
} PartTasks;

// Calls `run`, which must not touch the IR. It runs at once if it reads few
// `bytes` or the context has no threads, and otherwise by the next wait.
void partTasksAdd(PartTasks *tasks, size_t bytes, void (*run)(void *),
                  void *userData);
// Returns when all have run, and leaves `tasks` empty.
void partTasksWait(PartTasks *tasks);

#ifdef __cplusplus
}
#endif

#endif

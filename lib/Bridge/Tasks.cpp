#include "Bridge/Tasks.h"

#include "mlir/CAPI/IR.h"
#include "llvm/Support/ThreadPool.h"

using Group = llvm::ThreadPoolTaskGroup;

void partTasksAdd(PartTasks *tasks, size_t bytes, void (*run)(void *),
                  void *userData) {
  constexpr size_t FewestBytes = 128 << 10; // that repay waking a thread
  mlir::MLIRContext *context = unwrap(tasks->context);
  if (bytes < FewestBytes || context->getNumThreads() < 2) {
    run(userData);
    return;
  }
  if (!tasks->group)
    tasks->group = new Group(context->getThreadPool());
  static_cast<Group *>(tasks->group)->async([=] { run(userData); });
}

void partTasksWait(PartTasks *tasks) {
  delete static_cast<Group *>(tasks->group);
  tasks->group = nullptr;
}

#include "Support/Process.h"

#include "Support/Paths.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Queue {
  PartCommand *commands;
  size_t count;
  atomic_size_t next;
} Queue;

static void run(PartCommand *command) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, command->logPath,
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t settings;
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigmask(&settings, &none);
  posix_spawnattr_setflags(
      &settings, POSIX_SPAWN_SETSIGMASK |
                     (partArePathsGuarded() ? POSIX_SPAWN_SETPGROUP : 0));
  pid_t child = 0;
  command->startError =
      posix_spawnp(&child, command->words.items[0], &files, &settings,
                   (char *const *)command->words.items, environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  if (command->startError)
    return;
  partNoteChild(child, true);
  do
    command->isStatusLost = waitpid(child, &command->status, 0) < 0;
  while (command->isStatusLost && errno == EINTR);
  partNoteChild(child, false);
}

// A thread waits for its own child alone, and so takes none of an embedder's.
static void *work(void *given) {
  Queue *queue = given;
  for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;) {
    PartCommand *command = &queue->commands[i];
    run(command);
    if (command->startError || command->status || command->isStatusLost)
      atomic_store(&queue->next, queue->count);
  }
  return NULL;
}

void partRunCommands(PartArena *arena, PartCommand *commands, size_t count) {
  for (size_t i = 0; i < count; ++i)
    PART_PUSH(arena, &commands[i].words, NULL);
  cpu_set_t allowed;
  size_t most = sched_getaffinity(0, sizeof(allowed), &allowed)
                    ? 1
                    : (size_t)CPU_COUNT(&allowed);
  pthread_t *threads = PART_NEW(arena, pthread_t, most);
  Queue queue = {commands, count, 0};
  size_t started = 0;
  while (started + 1 < most && started + 1 < count &&
         pthread_create(&threads[started], NULL, work, &queue) == 0)
    ++started;
  work(&queue);
  while (started)
    pthread_join(threads[--started], NULL);
}

#include "Support/Paths.h"

#include "Support/Map.h"
#include "Support/Text.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Input {
  const char *path;
  struct stat status; // when it was opened
} Input;

static struct {
  bool isOn;
  pthread_mutex_t lock;
  pthread_t watcher;
  sigset_t signals;
  PartArena arena;
  PartStringMap uses;
  PART_VECTOR(const char *) temporaries; // those that are gone included
  PART_VECTOR(pid_t) children;
  PART_VECTOR(Input) inputs;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int removeEntry(const char *path, const struct stat *status, int kind,
                       struct FTW *place) {
  (void)status, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

void (*partShowStage)(const char *text, size_t length);

void partRemoveTree(const char *path) {
  enum { OpenFolders = 8 };
  nftw(path, removeEntry, OpenFolders, FTW_DEPTH | FTW_PHYS);
}

// The same for all ways to spell a path, also if there is no such file yet.
static MlirStringRef trueName(const char *path) {
  char resolved[PATH_MAX];
  if (realpath(path, resolved))
    return partRef(partCopy(&guard.arena, partRef(resolved)));
  char *folder = dirname((char *)partCopy(&guard.arena, partRef(path)));
  char *name = basename((char *)partCopy(&guard.arena, partRef(path)));
  return partRef(partFormat(&guard.arena, "%s/%s",
                            realpath(folder, resolved) ? resolved : folder,
                            name));
}

static PartPathUse exchangeUse(const char *path, const PartPathUse *use) {
  if (!guard.isOn)
    return PartPathUnused;
  int cause = errno;
  pthread_mutex_lock(&guard.lock);
  MlirStringRef name = trueName(path);
  PartMapValue *known = partStringMapAt(&guard.arena, &guard.uses, name);
  PartPathUse old = (PartPathUse)known->index;
  known->index = use ? *use : old;
  if (use && *use == PartPathTemporary)
    PART_PUSH(&guard.arena, &guard.temporaries, name.data);
  Input input = {.path = name.data};
  if (use && *use == PartPathRead && stat(path, &input.status) == 0 &&
      S_ISREG(input.status.st_mode))
    PART_PUSH(&guard.arena, &guard.inputs, input);
  pthread_mutex_unlock(&guard.lock);
  errno = cause;
  return old;
}

PartPathUse partNotePath(const char *path, PartPathUse use) {
  return exchangeUse(path, &use);
}

PartPathUse partPathUse(const char *path) { return exchangeUse(path, NULL); }

static bool hasChanged(const Input *input) {
  const struct stat *was = &input->status;
  struct stat now;
  return partStringMapGet(&guard.uses, partRef(input->path)).index ==
             PartPathRead &&
         stat(input->path, &now) == 0 && now.st_dev == was->st_dev &&
         now.st_ino == was->st_ino &&
         (now.st_size != was->st_size ||
          now.st_mtim.tv_sec != was->st_mtim.tv_sec ||
          now.st_mtim.tv_nsec != was->st_mtim.tv_nsec);
}

bool partHasInputChanged(void) {
  bool found = false;
  pthread_mutex_lock(&guard.lock);
  for (size_t i = 0; i < guard.inputs.count && !found; ++i)
    found = hasChanged(&guard.inputs.items[i]);
  pthread_mutex_unlock(&guard.lock);
  return found;
}

bool partArePathsGuarded(void) { return guard.isOn; }

void partNoteChild(pid_t child, bool isRunning) {
  if (!guard.isOn)
    return;
  pthread_mutex_lock(&guard.lock);
  for (size_t i = 0; i < guard.children.count; ++i)
    if (guard.children.items[i] == child)
      guard.children.items[i] = PART_POP(&guard.children);
  if (isRunning)
    PART_PUSH(&guard.arena, &guard.children, child);
  pthread_mutex_unlock(&guard.lock);
}

// A thread may do what a signal handler may not. It keeps the lock, so that
// nothing new is made.
static void *watch(void *unused) {
  int number = 0;
  sigwait(&guard.signals, &number);
  pthread_mutex_lock(&guard.lock);
  for (size_t i = 0; i < guard.children.count; ++i)
    if (kill(-guard.children.items[i], SIGKILL) == 0)
      waitpid(guard.children.items[i], NULL, 0);
  for (size_t i = 0; i < guard.temporaries.count; ++i)
    if (partStringMapGet(&guard.uses, partRef(guard.temporaries.items[i]))
            .index == PartPathTemporary)
      partRemoveTree(guard.temporaries.items[i]);
  if (number == SIGBUS) {
    dprintf(STDERR_FILENO, "error: an input shrank, or its storage failed, "
                           "while it was being read\n");
    _exit(EXIT_FAILURE);
  }
  (void)signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &guard.signals, NULL);
  (void)raise(number);
  return unused;
}

// These go to the thread that read or wrote, which stops here.
static void passOn(int number) {
  pthread_kill(guard.watcher,
               number); // NOLINT(bugprone-signal-handler): POSIX allows it.
  for (;;)
    pause();
}

void partGuardPaths(void) {
  static const int Signals[] = {SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                SIGPIPE, SIGXFSZ, SIGBUS};
  enum { FirstFromThread = 4 };
  sigset_t fromThread;
  sigemptyset(&guard.signals);
  sigemptyset(&fromThread);
  for (size_t i = 0; i < PART_COUNT(Signals); ++i) {
    struct sigaction old;
    if (sigaction(Signals[i], NULL, &old) != 0 || old.sa_handler == SIG_IGN)
      continue;
    sigaddset(&guard.signals, Signals[i]);
    if (i >= FirstFromThread) {
      sigaddset(&fromThread, Signals[i]);
      sigaction(Signals[i], &(struct sigaction){.sa_handler = passOn}, NULL);
    }
  }
  // A parent may have left it ignored, and then no child has an exit status.
  (void)signal(SIGCHLD, SIG_DFL);
  guard.isOn = true;
  pthread_sigmask(SIG_BLOCK, &guard.signals, NULL);
  if (pthread_create(&guard.watcher, NULL, watch, NULL) != 0)
    abort();
  pthread_sigmask(SIG_UNBLOCK, &fromThread, NULL);
}

#include "Progress.h"

#include "Support/Paths.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { QuietSeconds = 2, StageSize = 48 };

static struct {
  pthread_mutex_t lock;
  pthread_cond_t stopped;
  pthread_t thread;
  const char *tool;
  char stage[StageSize];
  bool isRunning, isShown;
} progress = {PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void erase(void) {
  if (progress.isShown)
    (void)fputs("\r\033[K", stderr);
  progress.isShown = false;
}

static void *tick(void *unused) {
  struct timespec next;
  clock_gettime(CLOCK_REALTIME, &next);
  pthread_mutex_lock(&progress.lock);
  for (int seconds = 1; progress.isRunning; ++seconds) {
    ++next.tv_sec;
    while (progress.isRunning &&
           !pthread_cond_timedwait(&progress.stopped, &progress.lock, &next))
      continue;
    if (!progress.isRunning || seconds < QuietSeconds || !*progress.stage)
      continue;
    // The cursor goes back, so that a message that nobody announced covers it.
    (void)fprintf(stderr, "\r\033[K%s: %s, %d s\r", progress.tool,
                  progress.stage, seconds);
    progress.isShown = true;
  }
  pthread_mutex_unlock(&progress.lock);
  return unused;
}

void progressStart(const char *tool) {
  const char *terminal = getenv("TERM");
  if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
    return;
  progress.tool = tool;
  partShowStage = progressStage;
  progress.isRunning = true;
  if (pthread_create(&progress.thread, NULL, tick, NULL) != 0)
    progress.isRunning = false;
}

void progressStage(const char *text, size_t length) {
  pthread_mutex_lock(&progress.lock);
  erase();
  (void)snprintf(progress.stage, StageSize, "%.*s", (int)length,
                 length ? text : "");
  pthread_mutex_unlock(&progress.lock);
}

void progressClear(void) {
  pthread_mutex_lock(&progress.lock);
  erase();
  pthread_mutex_unlock(&progress.lock);
}

void progressStop(void) {
  pthread_mutex_lock(&progress.lock);
  bool wasRunning = progress.isRunning;
  progress.isRunning = false;
  erase();
  pthread_cond_signal(&progress.stopped);
  pthread_mutex_unlock(&progress.lock);
  if (wasRunning)
    pthread_join(progress.thread, NULL);
}

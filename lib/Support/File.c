#include "Support/File.h"

#include "Support/Paths.h"
#include "Support/Text.h"
#include "mlir-c/Diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

struct PartFile {
  atomic_size_t references;
  char *data;
  size_t size;
  bool isMapped;
  LIST_ENTRY(PartFile) link;
};

enum { FewestBytes = 64 << 10, LargeModelBytes = 256 << 20 };

static LIST_HEAD(, PartFile) mapped;
static pthread_mutex_t mappedLock = PTHREAD_MUTEX_INITIALIZER;

static PartFile *newFile(char *data, size_t size, bool isMapped) {
  PartFile *file = malloc(sizeof(*file));
  if (!file)
    abort();
  atomic_init(&file->references, 1);
  file->data = data;
  file->size = size;
  file->isMapped = isMapped;
  pthread_mutex_lock(&mappedLock);
  if (isMapped)
    LIST_INSERT_HEAD(&mapped, file, link);
  pthread_mutex_unlock(&mappedLock);
  return file;
}

static PartFile *readStream(int descriptor) {
  char *data = NULL;
  size_t size = 0, capacity = 0;
  for (;;) {
    if (size == capacity) {
      capacity = capacity ? capacity * 2 : (size_t)1 << 16;
      errno = EFBIG;
      char *larger =
          capacity <= PART_MAX_STREAM_BYTES ? realloc(data, capacity) : NULL;
      if (!larger)
        break;
      data = larger;
    }
    ssize_t count = read(descriptor, data + size, capacity - size);
    if (count == 0)
      return newFile(data, size, false);
    if (count > 0)
      size += (size_t)count;
    else if (errno != EINTR)
      break;
  }
  free(data);
  return NULL;
}

static PartFile *readDescriptor(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) != 0)
    return NULL;
  if (S_ISREG(status.st_mode) && status.st_size > 0 &&
      lseek(descriptor, 0, SEEK_CUR) == 0) {
    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data != MAP_FAILED)
      return newFile(data, size, true);
  }
  return readStream(descriptor);
}

PartFile *partFileOpen(const char *path) {
  if (strcmp(path, "-") == 0) {
    PartFile *file = readDescriptor(STDIN_FILENO);
    if (file && file->isMapped)
      partNotePath("/dev/stdin", PartPathRead);
    return file;
  }
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return NULL;
  partNotePath(path, PartPathRead);
  PartFile *file = readDescriptor(descriptor);
  int cause = errno;
  close(descriptor);
  errno = cause;
  return file;
}

PartFile *partFileFromBytes(MlirStringRef bytes) {
  char *data = malloc(bytes.length ? bytes.length : 1);
  if (!data)
    return NULL;
  if (bytes.length)
    memcpy(data, bytes.data, bytes.length);
  return newFile(data, bytes.length, false);
}

bool partFileDecodeUtf16(PartFile **file) {
  char *from = (*file)->data;
  size_t unread = (*file)->size, size = unread * 2, room = size;
  if (unread < 2 ||
      (memcmp(from, "\xFF\xFE", 2) != 0 && memcmp(from, "\xFE\xFF", 2) != 0))
    return true;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1)
    return false;
  PartArena arena = {0};
  char *text = PART_NEW(&arena, char, size), *to = text;
  PartFile *decoded =
      iconv(converter, &from, &unread, &to, &room) == (size_t)-1
          ? NULL
          : partFileFromBytes(mlirStringRefCreate(text, size - room));
  iconv_close(converter);
  partArenaRelease(&arena);
  if (!decoded)
    return false;
  partFileRelease(*file);
  *file = decoded;
  return true;
}

MlirStringRef partFileContents(const PartFile *file) {
  return mlirStringRefCreate(file->data, file->size);
}

void partFileRetain(PartFile *file) { atomic_fetch_add(&file->references, 1); }

void partFileRelease(PartFile *file) {
  if (atomic_fetch_sub(&file->references, 1) != 1)
    return;
  if (file->isMapped) {
    pthread_mutex_lock(&mappedLock);
    LIST_REMOVE(file, link);
    pthread_mutex_unlock(&mappedLock);
    munmap(file->data, file->size);
  } else {
    free(file->data);
  }
  free(file);
}

static void adviseIfMapped(MlirStringRef bytes, int advice) {
  if (bytes.length < FewestBytes)
    return;
  bool isMapped = false;
  pthread_mutex_lock(&mappedLock);
  const PartFile *file = NULL;
  LIST_FOREACH(file, &mapped, link) {
    size_t offset = (uintptr_t)bytes.data - (uintptr_t)file->data;
    isMapped |= offset < file->size && bytes.length <= file->size - offset;
  }
  pthread_mutex_unlock(&mappedLock);
  size_t before = (uintptr_t)bytes.data % (size_t)getpagesize();
  if (isMapped)
    madvise((char *)bytes.data - before, bytes.length + before, advice);
}

void partDropPages(MlirStringRef bytes) {
  adviseIfMapped(bytes, MADV_DONTNEED);
}

static size_t mappedBytes(void) {
  size_t bytes = 0;
  pthread_mutex_lock(&mappedLock);
  const PartFile *file = NULL;
  LIST_FOREACH(file, &mapped, link) {
    bytes += file->size;
    if (bytes >= LargeModelBytes)
      break;
  }
  pthread_mutex_unlock(&mappedLock);
  return bytes;
}

// What was filled a few files ago is seldom read again soon.
static void dropOlderPages(const PartFile *file) {
  enum { Recent = 8 };
  pthread_mutex_lock(&mappedLock);
  for (int i = 0; file && i < Recent; ++i)
    file = LIST_NEXT(file, link);
  if (file)
    madvise(file->data, file->size, MADV_DONTNEED);
  pthread_mutex_unlock(&mappedLock);
}

PartFile *partFileScratch(size_t size) {
  if (size < FewestBytes || mappedBytes() < LargeModelBytes)
    return NULL;
  const char *folder = getenv("TMPDIR");
  int descriptor = open(folder ? folder : "/var/tmp",
                        O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0)
    return NULL;
  // A write to a page that the disk has no room for would end the process.
  void *data =
      fallocate(descriptor, 0, 0, (off_t)size) == 0
          ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
          : MAP_FAILED;
  close(descriptor);
  PartFile *file = data == MAP_FAILED ? NULL : newFile(data, size, true);
  dropOlderPages(file);
  return file;
}

void partReadOnce(MlirStringRef bytes, MlirStringCallback read,
                  void *userData) {
  enum { Step = 8 << 20 };
  for (size_t done = 0; done < bytes.length; done += Step) {
    MlirStringRef piece = {bytes.data + done, bytes.length - done < Step
                                                  ? bytes.length - done
                                                  : Step};
    adviseIfMapped(piece, MADV_POPULATE_READ);
    read(piece, userData);
    partDropPages(piece);
  }
}

// Creates the sibling of `finalPath` that is written in its place.
static int createTemporary(PartOutput *output) {
  enum { Attempts = 100 };
  const char *slash = strrchr(output->finalPath, '/');
  int folderLength = slash ? (int)(slash + 1 - output->finalPath) : 0;
  for (int attempt = 0; attempt < Attempts; ++attempt) {
    char *path = NULL;
    if (asprintf(&path, "%.*s.part-%ld-%d.tmp", folderLength, output->finalPath,
                 (long)getpid(), attempt) < 0)
      return -1;
    partNotePath(path, PartPathTemporary);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
      output->temporaryPath = path;
      return descriptor;
    }
    partNotePath(path, PartPathUnused);
    free(path);
    if (errno != EEXIST)
      break;
  }
  return -1;
}

// A path such as /dev/stdout names a descriptor that the shell opened. Even if
// a regular file is behind it, that file is not ours to replace or truncate.
static bool namesDescriptor(const char *path) {
  return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
         strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
         strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;
}

enum { IsRead = ETXTBSY, IsWritten = EALREADY, IsStale = ECANCELED };

static bool isFree(const char *path, PartPathUse expected) {
  PartPathUse use = partPathUse(path);
  errno = use == PartPathRead ? IsRead : IsWritten;
  return use == expected || use == PartPathUnused;
}

const char *partOutputProblem(int cause) {
  if (cause == IsRead)
    return "it is an input of this command";
  if (cause == IsStale)
    return "an input changed while it was being read";
  return cause == IsWritten ? "it is another output of this command"
                            : strerror(cause);
}

// Returns the file that writing to `path` changes or creates, for the caller to
// free. Unlike realpath, it follows a link to a file that is not there yet.
static char *followLinks(const char *path) {
  char *place = strdup(path), target[PATH_MAX];
  for (int links = 0; place && links < MAXSYMLINKS; ++links) {
    ssize_t length = readlink(place, target, sizeof(target));
    if (length < 0)
      return place;
    const char *slash = *target == '/' ? NULL : strrchr(place, '/');
    char *link = place;
    if (asprintf(&place, "%.*s%.*s", slash ? (int)(slash + 1 - link) : 0, link,
                 (int)length, target) < 0)
      place = NULL;
    free(link);
  }
  errno = place ? ELOOP : errno;
  free(place);
  return NULL;
}

bool partOutputOpen(PartOutput *output, const char *path) {
  *output = (PartOutput){0};
  if (strcmp(path, "-") == 0) {
    output->stream = stdout;
    return true;
  }
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (exists && (!S_ISREG(status.st_mode) || namesDescriptor(path))) {
    output->stream = fopen(path, "ae");
    return output->stream != NULL;
  }
  if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
    return false;
  // Writing through a symbolic link must leave the link in place.
  output->finalPath = exists ? realpath(path, NULL) : followLinks(path);
  int descriptor = -1;
  if (output->finalPath && isFree(output->finalPath, PartPathUnused)) {
    partNotePath(output->finalPath, PartPathWritten);
    descriptor = createTemporary(output);
  }
  if (descriptor >= 0) {
    if (exists)
      (void)fchmod(descriptor, status.st_mode & 0777);
    output->stream = fdopen(descriptor, "w");
    if (output->stream)
      return true;
    close(descriptor);
  }
  partOutputDiscard(output);
  return false;
}

static bool closeStream(PartOutput *output) {
  FILE *stream = output->stream;
  output->stream = NULL;
  if (!stream)
    return true;
  bool written = fflush(stream) == 0 && !ferror(stream);
  return (stream == stdout || fclose(stream) == 0) && written;
}

bool partOutputCommit(PartOutput *output) {
  bool done = closeStream(output);
  int cause = errno;
  bool isStale = partHasInputChanged();
  errno = isStale ? IsStale : cause;
  done = done && !isStale;
  if (done && output->temporaryPath) {
    done = isFree(output->finalPath, PartPathWritten) &&
           rename(output->temporaryPath, output->finalPath) == 0;
    if (done) {
      free(output->temporaryPath);
      output->temporaryPath = NULL;
    }
  }
  partOutputDiscard(output);
  return done;
}

void partOutputDiscard(PartOutput *output) {
  int cause = errno;
  closeStream(output);
  if (output->temporaryPath)
    unlink(output->temporaryPath);
  free(output->temporaryPath);
  free(output->finalPath);
  *output = (PartOutput){0};
  errno = cause;
}

bool partWriteFile(MlirLocation location, const char *path,
                   bool (*fill)(FILE *stream, void *userData), void *userData) {
  PartOutput output;
  if (partOutputOpen(&output, path)) {
    if (!fill(output.stream, userData)) {
      partOutputDiscard(&output);
      return false;
    }
    if (partOutputCommit(&output))
      return true;
  }
  const char *problem = partOutputProblem(errno);
  PartArena arena = {0};
  mlirEmitError(location,
                partFormat(&arena, "cannot write %s: %s",
                           partPrintable(&arena, partRef(path), false),
                           problem));
  partArenaRelease(&arena);
  return false;
}

void partStreamCallback(MlirStringRef text, void *stream) {
  // For a larger write the kernel takes huge pages, which in a virtual machine
  // makes it up to three times as slow.
  enum { Step = 1 << 20 };
  for (size_t done = 0; done < text.length; done += Step)
    (void)fwrite(text.data + done, 1,
                 text.length - done < Step ? text.length - done : Step, stream);
}

void partExpectBytes(size_t count, MlirStringCallback write, void *userData) {
  if (write == partStreamCallback)
    (void)fallocate(fileno(userData), FALLOC_FL_KEEP_SIZE, ftello(userData),
                    (off_t)count);
}

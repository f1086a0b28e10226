// Reading whole files, and writing them so that none is ever half-written.
#ifndef PART_SUPPORT_FILE_H
#define PART_SUPPORT_FILE_H

#include "Support/Arena.h"
#include "mlir-c/IR.h"

#include <stdio.h>

// The most that is read from a pipe or a device, which cannot be mapped.
#define PART_MAX_STREAM_BYTES ((size_t)16 << 30)

// The read-only contents of a file, shared by a count of references.
typedef struct PartFile PartFile;

// Maps `path`, or reads it if it is a stream; "-" is standard input. The caller
// owns one reference. On failure returns null and sets errno.
PartFile *partFileOpen(const char *path);
// Like partFileOpen for bytes in memory, which are copied.
PartFile *partFileFromBytes(MlirStringRef bytes);
// Replaces `*file` by its UTF-8 form if it starts with UTF-16's byte-order
// mark, as what Windows PowerShell redirects does. Fails if it is not valid
// UTF-16.
PART_MUST_USE bool partFileDecodeUtf16(PartFile **file);
MlirStringRef partFileContents(const PartFile *file);
void partFileRetain(PartFile *file);
void partFileRelease(PartFile *file);

// If `bytes` lie in a mapped file, takes them out of the process's memory until
// they are read again. So a model may be larger than memory.
void partDropPages(MlirStringRef bytes);
// Gives `read` the bytes in pieces, and drops the pages of each.
void partReadOnce(MlirStringRef bytes, MlirStringCallback read, void *userData);

// A file being written. A regular file is written under another name and
// renamed at the end, so the old one survives a failure. A tool that guards its
// paths cannot replace a file that it reads or has written.
typedef struct PartOutput {
  FILE *stream;
  char *temporaryPath; // null when writing in place, to a device or a pipe
  char *finalPath;
} PartOutput;

// "-" is standard output. On failure sets errno, and there is nothing to close.
PART_MUST_USE bool partOutputOpen(PartOutput *output, const char *path);
// Closes the file and puts it in place. On failure sets errno and discards it.
PART_MUST_USE bool partOutputCommit(PartOutput *output);
void partOutputDiscard(PartOutput *output);
// As strerror, for the errno that those set.
const char *partOutputProblem(int cause);

// Writes a file whole, or not at all. `fill` returns false after emitting an
// error. Any other failure is an error at `location`.
PART_MUST_USE bool partWriteFile(MlirLocation location, const char *path,
                                 bool (*fill)(FILE *stream, void *userData),
                                 void *userData);
// An MlirStringCallback for a FILE, which remembers a failure until it is
// closed.
void partStreamCallback(MlirStringRef text, void *stream);
// Says that `count` more bytes follow. If they go to a file, its blocks are
// allocated in one step, which makes writing faster.
void partExpectBytes(size_t count, MlirStringCallback write, void *userData);

#endif

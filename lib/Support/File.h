// Reads whole files, and writes them so that none is ever half-written.
#ifndef PART_SUPPORT_FILE_H
#define PART_SUPPORT_FILE_H

#include "Support/Arena.h"
#include "mlir-c/IR.h"

#include <stdio.h>

// Limits how much is read from a pipe or a device, which cannot be mapped.
#define PART_MAX_STREAM_BYTES ((size_t)16 << 30)

// Holds the read-only contents of a file, and counts the references to them.
typedef struct PartFile PartFile;

// Maps `path`, or reads it if it is a stream; "-" is standard input. The caller
// owns one reference. On failure returns null and sets errno.
PartFile *partFileOpen(const char *path);
// Works like partFileOpen, but on a copy of `bytes`.
PartFile *partFileFromBytes(MlirStringRef bytes);
// Converts `*file` to UTF-8 if it starts with UTF-16's byte-order mark, as
// output redirected by Windows PowerShell does. Fails on invalid UTF-16.
PART_MUST_USE bool partFileDecodeUtf16(PartFile **file);
MlirStringRef partFileContents(const PartFile *file);
void partFileRetain(PartFile *file);
void partFileRelease(PartFile *file);

// If `bytes` lie in a mapped file, takes them out of the process's memory until
// they are read again. This lets a model be larger than memory.
void partDropPages(MlirStringRef bytes);
// Returns `size` zeros that may be written, in a temporary file with no name.
// That pays only for many bytes, and while the mapped files hold 256 MiB or
// more. Otherwise, or if there is no room, it returns null.
PartFile *partFileScratch(size_t size);
// Gives `read` the bytes in pieces, and drops the pages of each.
void partReadOnce(MlirStringRef bytes, MlirStringCallback read, void *userData);

// Represents a file being written. A regular file gets another name until it is
// complete, so the old one survives a failure. After partGuardPaths, a tool
// cannot replace a file that it reads or has written.
typedef struct PartOutput {
  FILE *stream;
  char *temporaryPath; // null when writing in place, to a device or a pipe
  char *finalPath;
} PartOutput;

// Opens `path` ("-" is stdout). A failure sets errno and leaves nothing open.
PART_MUST_USE bool partOutputOpen(PartOutput *output, const char *path);
// Closes the file and puts it in place. On failure sets errno and discards it.
PART_MUST_USE bool partOutputCommit(PartOutput *output);
void partOutputDiscard(PartOutput *output);
// Works like strerror, but also knows the codes that the functions above set.
const char *partOutputProblem(int cause);

// Writes a file whole, or not at all. `fill` returns false after emitting an
// error. Any other failure is an error at `location`.
PART_MUST_USE bool partWriteFile(MlirLocation location, const char *path,
                                 bool (*fill)(FILE *stream, void *userData),
                                 void *userData);
// Writes `text` to the FILE `stream`, as an MlirStringCallback. The FILE
// remembers a failure until it is closed.
void partStreamCallback(MlirStringRef text, void *stream);
// Says that `count` more bytes follow. If they go to a file, its blocks are
// allocated in one step, which makes writing faster.
void partExpectBytes(size_t count, MlirStringCallback write, void *userData);

#endif

#include "Import/Input.h"

#include "Import/Formats.h"
#include "Import/Nesting.h"

#include <errno.h>
#include <iconv.h>

// Windows PowerShell writes UTF-16 when output is redirected to a file.
static bool convertFromUtf16(PartInput *input) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1)
    return false;
  PartArena arena = {0};
  size_t unread = input->mlir.length, size = unread * 2, room = size;
  char *from = (char *)input->mlir.data;
  char *text = PART_NEW(&arena, char, size), *to = text;
  PartFile *file =
      iconv(converter, &from, &unread, &to, &room) == (size_t)-1
          ? NULL
          : partFileFromBytes(mlirStringRefCreate(text, size - room));
  iconv_close(converter);
  partArenaRelease(&arena);
  if (!file)
    return false;
  partFileRelease(input->file);
  input->file = file;
  input->mlir = partFileContents(file);
  return true;
}

static const char *checkMlir(PartArena *arena, PartInput *input) {
  if ((partStartsWith(input->mlir, "\xFF\xFE") ||
       partStartsWith(input->mlir, "\xFE\xFF")) &&
      !convertFromUtf16(input))
    return partFormat(arena, "%s: error: the text is not valid UTF-16",
                      input->name);
  partConsume(&input->mlir, "\xEF\xBB\xBF");
  const char *foreign = partNameForeignFile(input->mlir);
  if (foreign)
    return partFormat(arena, "%s: error: %s", input->name, foreign);
  size_t line = 0, column = 0;
  if (!partStartsWith(input->mlir, "ML\xEFR") &&
      partNestsTooDeep(input->mlir, &line, &column))
    return partFormat(arena, "%s:%zu:%zu: error: nested more than %d deep",
                      input->name, line, column, PartMaxTextNesting);
  return NULL;
}

const char *partInputOpen(PartArena *arena, const char *path, PartInput *out) {
  *out = (PartInput){.file = partFileOpen(path),
                     .name = strcmp(path, "-") == 0 ? "<stdin>" : path};
  if (!out->file)
    return partFormat(arena, "%s: error: %s", out->name, strerror(errno));
  out->mlir = partFileContents(out->file);
  // The last two are an empty zip and the shortest of truncated ones.
  out->isArchive = partStartsWith(out->mlir, "PK\3") ||
                   partStartsWith(out->mlir, "PK\5\6") ||
                   partEquals(out->mlir, "PK");
  const char *error = out->isArchive ? NULL : checkMlir(arena, out);
  if (error)
    partFileRelease(out->file);
  return error;
}

const char *partInputAdvice(const PartInput *input) {
  // Bytecode starts with its version and the name of what wrote it.
  enum { ProducerAt = 5 };
  MlirStringRef bytes = input->mlir, release = partRef(PART_MLIR_VERSION);
  if (!partStartsWith(bytes, "ML\xEFR") || bytes.length < ProducerAt)
    return NULL;
  bytes =
      mlirStringRefCreate(bytes.data + ProducerAt, bytes.length - ProducerAt);
  partConsume(&bytes, "MLIR");
  return partSame(partSplit(&bytes, '.'), partSplit(&release, '.'))
             ? NULL
             : "this bytecode is from another release of MLIR; if it cannot be "
               "read, save the module as text";
}

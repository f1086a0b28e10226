#include "Import/Input.h"

#include "Import/Formats.h"
#include "Import/Nesting.h"

#include <errno.h>

static const char *checkMlir(PartArena *arena, PartInput *input) {
  if (!partFileDecodeUtf16(&input->file))
    return partFormat(arena, "%s: error: the text is not valid UTF-16",
                      input->name);
  input->mlir = partFileContents(input->file);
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

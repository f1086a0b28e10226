#include "Torch/Semantics/OpSet.h"

#include "Bridge/Bridge.h"
#include "Support/File.h"

#include <ctype.h>
#include <errno.h>

enum { Unasked, Absent, Present };

const char *partTensorOverload(const char *key) {
  static const char *const Pairs[][2] = {
      {"aten.add.Scalar", "aten.add.Tensor"},
      {"aten.sub.Scalar", "aten.sub.Tensor"},
      {"aten.mul.Scalar", "aten.mul.Tensor"},
      {"aten.div.Scalar", "aten.div.Tensor"},
      {"aten.div.Scalar_mode", "aten.div.Tensor_mode"},
      {"aten.floor_divide.Scalar", "aten.floor_divide.default"},
  };
  for (size_t i = 0; i < PART_COUNT(Pairs); ++i)
    if (strcmp(key, Pairs[i][0]) == 0)
      return Pairs[i][1];
  return NULL;
}

void partOpSetAdd(PartTorch *torch, PartOpSet *set, MlirStringRef entry) {
  PartArena *arena = &torch->arena;
  entry = partTrim(entry);
  if (partContains(entry, partRef("*"))) {
    partConsume(&entry, "torch.ops.");
    PART_PUSH(arena, &set->wildcards, partCopy(arena, entry));
    return;
  }
  // Edge's names are often written without their namespace.
  if (!partContains(entry, partRef(".")) && partEndsWith(entry, "_copy") &&
      !partEquals(entry, "_to_dim_order_copy") &&
      !partContains(entry, partRef(":")))
    entry = partRef(partFormat(arena, "aten.%.*s", PART_SLICE(entry)));
  partStringMapAt(arena, &set->names, entry)->index = true;
  partStringMapAt(arena, &set->names, partRef(partOpKey(arena, entry)))->index =
      true;
}

void partOpSetAddWritten(PartTorch *torch, PartOpSet *set, MlirStringRef entry,
                         MlirLocation location) {
  entry = partRef(partCopy(&torch->arena, partTrim(entry)));
  if (!entry.length)
    return;
  partOpSetAdd(torch, set, entry);
  PART_PUSH(&torch->arena, &set->written, (PartOpEntry){entry, location});
}

void partOpSetAddAll(PartTorch *torch, PartOpSet *set, const char *entries) {
  for (MlirStringRef rest = partRef(entries); rest.length;)
    partOpSetAdd(torch, set, partSplit(&rest, ' '));
}

static bool isOpName(MlirStringRef entry) {
  for (size_t i = 0; i < entry.length; ++i)
    if (!entry.data[i] || (!isalnum((unsigned char)entry.data[i]) &&
                           !strchr("._*:$-", entry.data[i])))
      return false;
  return true;
}

static bool addLines(PartTorch *torch, PartOpSet *set, const char *path,
                     MlirStringRef text) {
  partConsume(&text, "\xEF\xBB\xBF");
  char ending = partContains(text, partRef("\n")) ? '\n' : '\r';
  for (unsigned number = 1; text.length; ++number) {
    MlirStringRef line = partSplit(&text, ending);
    line = partTrim(partSplit(&line, '#'));
    // What follows a tab is a note on the op.
    MlirStringRef entry = partTrim(partSplit(&line, '\t'));
    if (!entry.length)
      continue;
    MlirLocation location =
        mlirLocationFileLineColGet(torch->context, partRef(path), number, 0);
    if (!isOpName(entry))
      return partError(location,
                       "an op list is text with one op name a line, such as "
                       "aten.relu.default");
    partOpSetAddWritten(torch, set, entry, location);
  }
  return true;
}

bool partOpSetAddFile(PartTorch *torch, PartOpSet *set, const char *path,
                      MlirLocation location) {
  PartFile *file = partFileOpen(path);
  if (!file)
    return partError(location, "cannot read the op list '%s': %s", path,
                     strerror(errno));
  size_t before = set->written.count;
  bool isValid =
      partFileDecodeUtf16(&file)
          ? addLines(torch, set, path, partFileContents(file))
          : partError(location, "the op list '%s' is not valid UTF-16", path);
  partFileRelease(file);
  if (isValid && set->written.count == before)
    partWarning(location, "the op list '%s' names no op", path);
  return isValid;
}

static bool matches(const PartOpSet *set, const char *name) {
  if (!name)
    return false;
  for (size_t i = 0; i < set->wildcards.count; ++i)
    if (partMatchesWildcard(partRef(name), partRef(set->wildcards.items[i])))
      return true;
  return partStringMapGet(&set->names, partRef(name)).index;
}

bool partOpSetHas(PartTorch *torch, PartOpSet *set, const PartOpInfo *op) {
  while (set->answers.count <= op->kind)
    PART_PUSH(&torch->arena, &set->answers, Unasked);
  char *answer = &set->answers.items[op->kind];
  if (*answer == Unasked) {
    bool has = matches(set, op->key) || matches(set, op->name) ||
               matches(set, op->mlirName) ||
               matches(set, partTensorOverload(op->key));
    *answer = has ? Present : Absent;
  }
  return *answer == Present;
}

#include "Import/Scope/Origin.h"

#include "Import/Scope/Scope.h"
#include "Torch/Dialect/Location.h"

#include <ctype.h>

MlirStringRef partImportedNodeName(const PartJson *node) {
  MlirStringRef name = partJsonText(partJsonGet(node, "name"));
  if (name.length)
    return name;
  // Older archives name only values.
  const PartJson *output =
      partJsonChoice(partJsonAt(partJsonGet(node, "outputs"), 0));
  return partReferenceName(
      partJsonIs(output, PartJsonArray) ? partJsonAt(output, 0) : output);
}

// Removes and returns what follows the last `separator`, or everything.
static MlirStringRef splitLast(MlirStringRef *text, char separator) {
  const char *found = memrchr(text->data, separator, text->length);
  size_t start = found ? (size_t)(found - text->data) + 1 : 0;
  MlirStringRef tail =
      mlirStringRefCreate(text->data + start, text->length - start);
  text->length = start - (found != NULL);
  return tail;
}

// Entries are `key,path,class`, joined by `;`, and a path may hold either mark.
// The key then ends with the path and perhaps `@N`, or has neither mark.
static MlirStringRef modulePath(MlirStringRef modules) {
  enum { MostCommas = 64 };
  splitLast(&modules, ',');
  MlirStringRef before = modules, path = splitLast(&before, ';');
  partSplit(&path, ',');
  before = modules;
  for (int commas = 0; before.length && commas < MostCommas; ++commas) {
    const char *start = splitLast(&before, ',').data;
    size_t length = (size_t)(modules.data + modules.length - start);
    size_t end = before.length;
    while (end && isdigit((unsigned char)before.data[end - 1]))
      --end;
    end = end && before.data[end - 1] == '@' ? end - 1 : before.length;
    if (length && length <= end &&
        memcmp(before.data + end - length, start, length) == 0)
      path = mlirStringRefCreate(start, length);
  }
  return partStartsWith(path, "_empty_nn_module_stack") ? partRef("") : path;
}

// A trace whose folders were cut out shows torch/nn/modules/conv.py as conv.py.
static bool isPartOfPyTorch(MlirStringRef file, MlirStringRef modules) {
  if (partStartsWith(file, "torch/") || partStartsWith(file, "<") ||
      partContains(file, partRef("/torch/")) ||
      partContains(file, partRef("\\torch\\")))
    return true;
  if (!partEndsWith(file, ".py") || partContains(file, partRef("/")))
    return false;
  file.length -= strlen("py");
  char package[96];
  int length = snprintf(package, sizeof(package), ",torch.nn.modules.%.*s",
                        PART_SLICE(file));
  return length < (int)sizeof(package) &&
         partContains(modules, partRef(package));
}

// The innermost frame that is the user's, or else the innermost.
static void findSourceLine(MlirStringRef trace, MlirStringRef modules,
                           PartOrigin *origin) {
  enum { MostFrames = 256 };
  for (int frames = 0; trace.length && frames < MostFrames;) {
    MlirStringRef frame = partTrim(splitLast(&trace, '\n'));
    if (!partConsume(&frame, "File \""))
      continue;
    ++frames;
    MlirStringRef file = partSplit(&frame, '"');
    int64_t line = 0;
    if (!partConsume(&frame, ", line ") ||
        !partParseInt(partSplit(&frame, ','), &line) || line < 0 ||
        line > INT32_MAX)
      continue;
    bool isUsers = !isPartOfPyTorch(file, modules);
    if (isUsers || !origin->file.length) {
      origin->file = file;
      origin->line = (unsigned)line;
    }
    if (isUsers)
      return;
  }
}

MlirLocation partNodeLocation(PartImporter *importer, const PartJson *node) {
  const PartJson *metadata = partJsonGet(node, "metadata");
  MlirStringRef modules =
      partJsonText(partJsonGet(metadata, "nn_module_stack"));
  PartOrigin origin = {.node = partImportedNodeName(node),
                       .module = modulePath(modules)};
  findSourceLine(partJsonText(partJsonGet(metadata, "stack_trace")), modules,
                 &origin);
  return partOriginLocation(importer->torch.context, &origin);
}

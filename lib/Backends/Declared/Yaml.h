// Parses a YAML file into a tree, and reads its nodes with located errors.
#ifndef PART_BACKENDS_DECLARED_YAML_H
#define PART_BACKENDS_DECLARED_YAML_H

#include "Torch/Dialect/Torch.h"

typedef enum PartYamlKind {
  PartYamlText,
  PartYamlList,
  PartYamlMap,
} PartYamlKind;

// A node lives in the arena of `torch`. An alias shares its anchor's items.
typedef struct PartYaml {
  PartYamlKind kind;
  MlirLocation location;
  unsigned line;
  const char *text;                     // empty unless it is PartYamlText
  PART_VECTOR(struct PartYaml *) items; // of a map: keys and values in turn
  size_t weight;                        // its nodes, with aliases spelt out
} PartYaml;

// Every function emits an error where it returns null, false or -1.

const PartYaml *partParseYaml(PartTorch *torch, const char *path,
                              MlirStringRef text);

// Sets `values[i]` to the value of the i-th of the space-separated `keys`, or
// leaves it null. Any other key, one that is repeated, and an empty value are
// errors.
PART_MUST_USE bool partYamlFields(const PartYaml *map, const char *keys,
                                  const PartYaml **values);
// Returns the position of the node's text among the space-separated `words`.
int partYamlChoice(const PartYaml *node, const char *what, const char *words);
// Leaves `*out` alone for a null node.
PART_MUST_USE bool partYamlFlag(const PartYaml *node, const char *key,
                                bool *out);
const char *partYamlText(const PartYaml *node, const char *what);

// Returns an item of a list. Any other node counts as a list of one. Returns
// null, with no error, past the last item or for a null node.
static inline const PartYaml *partYamlItem(const PartYaml *node, size_t index) {
  if (node && node->kind == PartYamlList)
    return index < node->items.count ? node->items.items[index] : NULL;
  return index ? NULL : node;
}

#endif

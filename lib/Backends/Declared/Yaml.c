#include "Backends/Declared/Yaml.h"

#include "Bridge/Bridge.h"

#include <strings.h>
#include <yaml.h>

enum { MostBytes = 1 << 20, MostNodes = 20000, DeepestNesting = 16 };

typedef struct Builder {
  PartTorch *torch;
  const char *path;
  PartYaml *open[DeepestNesting + 1]; // the first holds the documents
  const char *anchorOf[DeepestNesting + 1];
  size_t depth, weight;
  PartStringMap anchors;
} Builder;

static MlirLocation locate(const Builder *builder, yaml_mark_t mark) {
  return mlirLocationFileLineColGet(
      builder->torch->context, partRef(builder->path), (unsigned)mark.line + 1,
      (unsigned)mark.column + 1);
}

// With no column, the error does not quote a line that may be unfit to show.
static MlirLocation locateLine(const Builder *builder, size_t line) {
  return mlirLocationFileLineColGet(builder->torch->context,
                                    partRef(builder->path), (unsigned)line, 0);
}

// An anchor holds only once its node is complete, so no node holds itself.
static void complete(Builder *builder, PartYaml *node, const char *anchor) {
  PartArena *arena = &builder->torch->arena;
  PartYaml *parent = builder->open[builder->depth];
  if (anchor)
    partStringMapAt(arena, &builder->anchors, partRef(anchor))->pointer = node;
  parent->weight += node->weight;
  PART_PUSH(arena, &parent->items, node);
}

static bool addNode(Builder *builder, const yaml_event_t *event) {
  PartArena *arena = &builder->torch->arena;
  PartYaml *node = PART_NEW(arena, PartYaml, 1);
  *node = (PartYaml){.location = locate(builder, event->start_mark),
                     .line = (unsigned)event->start_mark.line + 1,
                     .text = "",
                     .weight = 1};
  // These two lead the data of every event that starts a node.
  const char *anchor = (const char *)event->data.scalar.anchor;
  const char *tag = (const char *)event->data.scalar.tag;
  if (event->type == YAML_ALIAS_EVENT) {
    PartYaml *known =
        partStringMapGet(&builder->anchors, partRef(anchor)).pointer;
    if (!known)
      return partError(node->location, "there is no anchor '&%s' before this",
                       anchor);
    complete(builder, node = known, NULL);
  } else if (tag) {
    return partError(node->location,
                     "'%s' is a YAML tag; to negate, write 'not'", tag);
  } else if (event->type == YAML_SCALAR_EVENT) {
    node->text = partCopy(
        arena, partTrim(mlirStringRefCreate((char *)event->data.scalar.value,
                                            event->data.scalar.length)));
    complete(builder, node, anchor);
  } else if (builder->depth == DeepestNesting) {
    return partError(locateLine(builder, node->line), "it nests over %d deep",
                     DeepestNesting);
  } else {
    node->kind =
        event->type == YAML_MAPPING_START_EVENT ? PartYamlMap : PartYamlList;
    builder->open[++builder->depth] = node;
    builder->anchorOf[builder->depth] =
        anchor ? partCopy(arena, partRef(anchor)) : NULL;
  }
  builder->weight += node->weight;
  return builder->weight <= MostNodes ||
         partError(locate(builder, event->start_mark),
                   "the file has over %d entries", MostNodes);
}

static bool addEvent(Builder *builder, const yaml_event_t *event) {
  switch (event->type) {
  case YAML_ALIAS_EVENT:
  case YAML_SCALAR_EVENT:
  case YAML_SEQUENCE_START_EVENT:
  case YAML_MAPPING_START_EVENT:
    return addNode(builder, event);
  case YAML_SEQUENCE_END_EVENT:
  case YAML_MAPPING_END_EVENT:
    --builder->depth;
    complete(builder, builder->open[builder->depth + 1],
             builder->anchorOf[builder->depth + 1]);
    return true;
  default:
    return true;
  }
}

static bool failToParse(const Builder *builder, const yaml_parser_t *parser,
                        MlirStringRef text) {
  size_t line = parser->problem_mark.line + 1;
  const char *hint = "";
  if (parser->error == YAML_READER_ERROR) {
    for (size_t i = 0; i < parser->problem_offset && i < text.length; ++i)
      line += text.data[i] == '\n';
    hint = "; save the file as UTF-8 text";
  } else if (parser->buffer.pointer && *parser->buffer.pointer == '\t') {
    hint = "; indent with spaces, not tabs";
  } else if (partStartsWith(text, "```")) {
    hint = "; remove the ``` lines around it";
  } else if (partContains(text, partRef(":\xC2\xA0"))) {
    hint = "; a ':' has a no-break space after it, and needs a plain one";
  } else if (parser->context && strstr(parser->context, "flow")) {
    hint = "; between [ and ], a condition needs quotes";
  }
  return partError(locateLine(builder, line), "not valid YAML: %s%s",
                   parser->problem ? parser->problem : "no memory", hint);
}

static bool isEmpty(const PartYaml *node) {
  return node->kind == PartYamlText ? !*node->text : !node->items.count;
}

const PartYaml *partParseYaml(PartTorch *torch, const char *path,
                              MlirStringRef text) {
  PartYaml documents = {0};
  Builder builder = {torch, path, .open = {&documents}};
  MlirLocation start = locateLine(&builder, 1);
  yaml_parser_t parser;
  if (text.length > MostBytes || !yaml_parser_initialize(&parser)) {
    partError(start, "the file has over %d bytes", MostBytes);
    return NULL;
  }
  yaml_parser_set_input_string(
      &parser, (const unsigned char *)(text.length ? text.data : ""),
      text.length);
  bool isValid = true;
  for (bool hasEnded = false; isValid && !hasEnded;) {
    yaml_event_t event;
    isValid = yaml_parser_parse(&parser, &event)
                  ? addEvent(&builder, &event)
                  : failToParse(&builder, &parser, text);
    hasEnded = event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
  const PartYaml *root = NULL;
  for (size_t i = 0; isValid && i < documents.items.count; ++i) {
    const PartYaml *next = documents.items.items[i];
    if (isEmpty(next))
      continue;
    isValid = !root || partError(next->location,
                                 "a second document starts here, after '---'");
    root = next;
  }
  if (isValid && !root)
    partError(start, "the file is empty");
  return isValid ? root : NULL;
}

const char *partYamlText(const PartYaml *node, const char *what) {
  if (node->kind == PartYamlText && *node->text)
    return node->text;
  partError(node->location, "expected %s here, and found %s", what,
            node->kind == PartYamlMap    ? "'key: value'"
            : node->kind == PartYamlList ? "a list"
                                         : "nothing");
  return NULL;
}

int partYamlChoice(const PartYaml *node, const char *what, const char *words) {
  if (!partYamlText(node, what))
    return -1;
  PartNearest nearest = {.wanted = partRef(node->text)};
  MlirStringRef rest = partRef(words);
  for (int i = 0; rest.length; ++i) {
    MlirStringRef word = partSplit(&rest, ' ');
    if (partSame(word, nearest.wanted))
      return i;
    partNearestConsider(&nearest, word);
  }
  partError(node->location, "'%s' is not %s; the nearest is '%.*s' (of: %s)",
            node->text, what, PART_SLICE(nearest.best), words);
  return -1;
}

bool partYamlFields(const PartYaml *map, const char *keys,
                    const PartYaml **values) {
  if (map->kind != PartYamlMap)
    return partError(map->location,
                     "expected 'key: value' here, with a key of: %s", keys);
  for (size_t i = 0; i < map->items.count; i += 2) {
    const PartYaml *key = map->items.items[i], *value = map->items.items[i + 1];
    int index = partYamlChoice(key, "a key", keys);
    if (index < 0)
      return false;
    if (values[index])
      return partError(key->location, "'%s' is given twice; see line %u",
                       key->text, values[index]->line);
    if (value->kind == PartYamlText && isEmpty(value))
      return partError(key->location, "'%s' has no value", key->text);
    values[index] = value;
  }
  return true;
}

bool partYamlFlag(const PartYaml *node, const char *key, bool *out) {
  static const char *const Words[] = {"false", "true", "no",
                                      "yes",   "off",  "on"};
  for (size_t i = 0; node && i < PART_COUNT(Words); ++i)
    if (!strcasecmp(node->text, Words[i])) {
      *out = i % 2;
      return true;
    }
  return !node || partError(node->location, "%s must be true or false", key);
}

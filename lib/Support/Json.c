#include "Support/Json.h"

#include <yajl/yajl_parse.h>

enum { MaxKeyLength = 1 << 20 };

// Together these are most of a program's text.
static const char *const UnusedKeys[] = {"from_node", "torch_fn",
                                         "source_fn_stack", "requires_grad"};

typedef struct Parser {
  PartArena *arena;
  MlirStringRef text;
  PartArena scratch;
  // The open containers, each followed by the items that it has so far.
  PART_VECTOR(PartJson) pending;
  size_t firstItem[PartMaxJsonNesting];
  size_t depth;
  MlirStringRef key;
  const char *problem;
} Parser;

static int stop(Parser *parser, const char *problem) {
  parser->problem = problem;
  return 0;
}

// yajl lends a string without escapes from the text, and others from a buffer.
static const char *keep(Parser *parser, const unsigned char *data,
                        size_t length) {
  if ((uintptr_t)data - (uintptr_t)parser->text.data < parser->text.length)
    return (const char *)data;
  return partCopy(parser->arena,
                  mlirStringRefCreate((const char *)data, length));
}

static int add(Parser *parser, PartJson value) {
  value.key = parser->key.data;
  value.keyLength = (uint32_t)parser->key.length;
  parser->key = (MlirStringRef){0};
  PART_PUSH(&parser->scratch, &parser->pending, value);
  return 1;
}

// A program's own values may have any name, but are never strings or booleans.
static bool dropsUnusedMember(Parser *parser) {
  for (size_t i = 0; i < PART_COUNT(UnusedKeys); ++i) {
    if (partEquals(parser->key, UnusedKeys[i])) {
      parser->key = (MlirStringRef){0};
      return true;
    }
  }
  return false;
}

static int onNull(void *parser) {
  return add(parser, (PartJson){.kind = PartJsonNull});
}

static int onBool(void *parser, int value) {
  return dropsUnusedMember(parser) ||
         add(parser, (PartJson){.kind = PartJsonBool, .integer = value});
}

static int onNumber(void *parser, const char *digits, size_t length) {
  MlirStringRef text = mlirStringRefCreate(digits, length);
  PartJson number = {.kind = PartJsonInteger};
  if (partParseInt(text, &number.integer))
    return add(parser, number);
  number.kind = PartJsonReal;
  return partParseDouble(text, &number.real)
             ? add(parser, number)
             : stop(parser, "a number is too long");
}

static int onString(void *parser, const unsigned char *data, size_t length) {
  if (length > INT32_MAX)
    return stop(parser, "a string is longer than 2 GiB");
  return dropsUnusedMember(parser) ||
         add(parser, (PartJson){.kind = PartJsonString,
                                .text = keep(parser, data, length),
                                .length = (uint32_t)length});
}

static int onKey(void *context, const unsigned char *data, size_t length) {
  Parser *parser = context;
  if (length > MaxKeyLength)
    return stop(parser, "a key is longer than 1 MiB");
  parser->key = mlirStringRefCreate(keep(parser, data, length), length);
  return 1;
}

static int openContainer(Parser *parser, PartJsonKind kind) {
  if (parser->depth == PartMaxJsonNesting)
    return stop(parser, "it is nested more than 512 deep");
  add(parser, (PartJson){.kind = kind});
  parser->firstItem[parser->depth++] = parser->pending.count;
  return 1;
}

static int onObject(void *parser) {
  return openContainer(parser, PartJsonObject);
}

static int onArray(void *parser) {
  return openContainer(parser, PartJsonArray);
}

static int onClose(void *context) {
  Parser *parser = context;
  size_t first = parser->firstItem[--parser->depth];
  size_t count = parser->pending.count - first;
  if (count > INT32_MAX)
    return stop(parser, "a list is too long");
  PartJson *items = PART_NEW(parser->arena, PartJson, count);
  memcpy(items, parser->pending.items + first, count * sizeof(*items));
  parser->pending.count = first;
  PART_LAST(&parser->pending).items = items;
  PART_LAST(&parser->pending).length = (uint32_t)count;
  return 1;
}

static const char *describeError(Parser *parser, yajl_handle handle,
                                 size_t offset) {
  if (parser->problem)
    return parser->problem;
  unsigned char *message = yajl_get_error(handle, 0, NULL, 0);
  MlirStringRef text = partRef((const char *)message);
  partSplit(&text, ':');
  text = partTrim(text);
  text.length -= partEndsWith(text, ".");
  const char *problem =
      partFormat(parser->arena, "%.*s, at byte %zu", PART_SLICE(text), offset);
  yajl_free_error(handle, message);
  return problem;
}

static const char *parse(PartArena *arena, MlirStringRef text,
                         const PartJson **out, size_t *outOffset) {
  static const yajl_callbacks Callbacks = {.yajl_null = onNull,
                                           .yajl_boolean = onBool,
                                           .yajl_number = onNumber,
                                           .yajl_string = onString,
                                           .yajl_start_map = onObject,
                                           .yajl_map_key = onKey,
                                           .yajl_end_map = onClose,
                                           .yajl_start_array = onArray,
                                           .yajl_end_array = onClose};
  Parser parser = {.arena = arena, .text = text};
  yajl_handle handle = yajl_alloc(&Callbacks, NULL, &parser);
  yajl_config(handle, yajl_dont_validate_strings, 1);
  yajl_status status =
      yajl_parse(handle, (const unsigned char *)text.data, text.length);
  *outOffset = yajl_get_bytes_consumed(handle);
  if (status == yajl_status_ok)
    status = yajl_complete_parse(handle);
  const char *problem = NULL;
  if (status == yajl_status_ok && parser.pending.count) {
    PartJson *root = PART_NEW(arena, PartJson, 1);
    *root = parser.pending.items[0];
    *out = root;
  } else {
    problem = describeError(&parser, handle, *outOffset);
  }
  yajl_free(handle);
  partArenaRelease(&parser.scratch);
  return problem;
}

static bool consumeNonFinite(MlirStringRef *text) {
  return partConsume(text, "NaN") || partConsume(text, "Infinity") ||
         partConsume(text, "-Infinity");
}

// PyTorch 2.5 and 2.6 write non-finite numbers bare, which JSON forbids.
static MlirStringRef quoteNonFinite(PartArena *arena, MlirStringRef text) {
  PartText out = {.arena = arena};
  size_t copied = 0;
  bool isInString = false;
  for (size_t i = 0; i < text.length; ++i) {
    if (text.data[i] == '"')
      isInString = !isInString;
    if (isInString) {
      i += text.data[i] == '\\';
      continue;
    }
    MlirStringRef rest = mlirStringRefCreate(text.data + i, text.length - i);
    if (!consumeNonFinite(&rest))
      continue;
    partTextAppend(&out, mlirStringRefCreate(text.data + copied, i - copied));
    copied = text.length - rest.length;
    partTextPrintf(&out, "\"%.*s\"", (int)(copied - i), text.data + i);
    i = copied - 1;
  }
  partTextAppend(&out,
                 mlirStringRefCreate(text.data + copied, text.length - copied));
  return partTextRef(&out);
}

const char *partJsonParse(PartArena *arena, MlirStringRef text,
                          const PartJson **out) {
  partConsume(&text, "\xEF\xBB\xBF");
  size_t offset = 0;
  const char *problem = parse(arena, text, out, &offset);
  if (!problem)
    return NULL;
  MlirStringRef near = text;
  if (offset > 0 && offset <= text.length)
    near =
        mlirStringRefCreate(text.data + offset - 1, text.length - offset + 1);
  return consumeNonFinite(&near)
             ? parse(arena, quoteNonFinite(arena, text), out, &offset)
             : problem;
}

const PartJson *partJsonChoice(const PartJson *object) {
  return partJsonIs(object, PartJsonObject) && object->length == 1
             ? object->items
             : NULL;
}

MlirStringRef partJsonKey(const PartJson *member) {
  return member && member->key
             ? mlirStringRefCreate(member->key, member->keyLength)
             : partRef("");
}

MlirStringRef partJsonText(const PartJson *json) {
  return partJsonIs(json, PartJsonString)
             ? mlirStringRefCreate(json->text, json->length)
             : partRef("");
}

bool partJsonInteger(const PartJson *json, int64_t *out) {
  if (partJsonIs(json, PartJsonInteger))
    *out = json->integer;
  return partJsonIs(json, PartJsonInteger);
}

bool partJsonReal(const PartJson *json, double *out) {
  MlirStringRef text = partJsonText(json);
  if (partJsonIs(json, PartJsonReal))
    *out = json->real;
  else if (partJsonIs(json, PartJsonInteger))
    *out = (double)json->integer;
  else
    return partIsOneOf(text, "Infinity -Infinity NaN") &&
           partParseDouble(text, out);
  return true;
}

bool partJsonIsTrue(const PartJson *json) {
  return partJsonIs(json, PartJsonBool) && json->integer;
}

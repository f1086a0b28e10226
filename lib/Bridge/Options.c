#include "Bridge/Options.h"

#include "Support/Text.h"

typedef PART_VECTOR(const PartOptionSpec *) Specs;

// Takes one `name=value` off `*text`, which ends at a space outside braces and
// quotes. `*outDepth` is the number of braces opened less those closed.
static MlirStringRef takeOption(MlirStringRef *text, int *outDepth) {
  const char *start = text->data, *at = start, *end = start + text->length;
  for (*outDepth = 0; at < end && (*at != ' ' || *outDepth > 0); ++at) {
    const char *closing = *at == '"' || *at == '\''
                              ? memchr(at + 1, *at, (size_t)(end - at - 1))
                              : NULL;
    at = closing ? closing : at;
    *outDepth += (*at == '{') - (*at == '}');
  }
  *text = partTrim(mlirStringRefCreate(at, (size_t)(end - at)));
  return partTrim(mlirStringRefCreate(start, (size_t)(at - start)));
}

// MLIR prints a pipeline with its options in order, and even those that are
// empty. One from an earlier version lacks the newest.
static bool isAsPrinted(const Specs *specs, MlirStringRef text) {
  size_t given = 0, printed = 0;
  for (size_t i = 0; i < specs->count; ++i)
    printed += specs->items[i]->kind != PartOptionList;
  int depth = 0;
  for (MlirStringRef last = {0}; text.length; ++given) {
    MlirStringRef option = takeOption(&text, &depth);
    if (partCompare(last, option) > 0)
      return false;
    last = partSplit(&option, '=');
  }
  return 2 * given > printed;
}

static const char *checkValue(PartArena *arena, const PartOptionSpec *spec,
                              MlirStringRef value, bool mayBeEmpty) {
  unsigned long long number = 0;
  char *end = NULL;
  switch (spec->kind) {
  case PartOptionSwitch:
  case PartOptionFlag:
    if (!value.length ||
        (spec->kind == PartOptionSwitch && partEquals(value, "auto")) ||
        partIsOneOf(value, "true True TRUE 1 false False FALSE 0"))
      return NULL;
    return partFormat(arena, "is '%.*s', and must be true or false",
                      PART_SLICE(value));
  case PartOptionCount:
    number = strtoull(partCopy(arena, value), &end, 0);
    if (value.length && !*end && number <= UINT32_MAX)
      return NULL;
    return partFormat(arena,
                      "is '%.*s', and must be a whole number from 0 to %u",
                      PART_SLICE(value), UINT32_MAX);
  case PartOptionText:
    if (mayBeEmpty || (value.length && !partIsOneOf(value, "{} \"\" ''")))
      return NULL;
    return partFormat(arena, "has no value; write %s=%s, or leave it out",
                      spec->name, spec->valueName);
  default:
    return NULL;
  }
}

static const char *check(PartArena *arena, const Specs *specs,
                         MlirStringRef text) {
  bool mayBeEmpty = isAsPrinted(specs, text), followsValue = false;
  while (text.length) {
    int depth = 0;
    MlirStringRef value = takeOption(&text, &depth);
    bool hasValue = partContains(value, partRef("="));
    PartNearest nearest = {.wanted = partSplit(&value, '=')};
    const PartOptionSpec *spec = NULL;
    for (size_t i = 0; i < specs->count; ++i) {
      partNearestConsider(&nearest, partRef(specs->items[i]->name));
      spec = partEquals(nearest.wanted, specs->items[i]->name) ? specs->items[i]
                                                               : spec;
    }
    if (!specs->count)
      return partFormat(arena, "no such option %.*s; the pass has none",
                        PART_SLICE(nearest.wanted));
    if (!spec)
      return partFormat(arena, "no such option %.*s; the nearest is '%s'%s",
                        PART_SLICE(nearest.wanted), nearest.best.data,
                        followsValue && !hasValue
                            ? ". A value with a space needs braces: {a b}"
                            : "");
    const char *problem = checkValue(arena, spec, value, mayBeEmpty);
    if (depth > 0 || (depth && spec->kind == PartOptionList))
      problem = partFormat(arena, "has a brace without its pair in '%.*s'",
                           PART_SLICE(value));
    if (problem)
      return partFormat(arena, "%s %s", spec->name, problem);
    followsValue = spec->kind >= PartOptionText;
  }
  return NULL;
}

const char *partCheckOptions(PartArena *arena, const PartPassSpec *pass,
                             MlirStringRef text) {
  Specs specs = {0};
  const PartOptionSpec *tables[] = {pass->options, pass->sharedOptions};
  for (size_t i = 0; i < PART_COUNT(tables); ++i)
    for (const PartOptionSpec *spec = tables[i]; spec && spec->name; ++spec)
      PART_PUSH(arena, &specs, spec);
  const char *problem = check(arena, &specs, partTrim(text));
  return problem ? partFormat(arena, "--%s: %s", pass->name,
                              partPrintable(arena, partRef(problem), false))
                 : NULL;
}

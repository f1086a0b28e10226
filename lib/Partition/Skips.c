#include "Partition/Skips.h"

#include "Bridge/Bridge.h"
#include "Torch/Dialect/Effects.h"
#include "Torch/Dialect/Location.h"
#include "Torch/Semantics/OpSet.h"

// A search for the nearest name reads every name, so few entries get one.
enum { MostSuggestions = 20 };

typedef struct Entry {
  const char *text;
  PartOpSet type;
  bool hasMatched;
} Entry;

typedef struct List {
  const char *option;
  PART_VECTOR(Entry *) entries;
  PART_VECTOR(Entry *) patterns; // the entries that must be tried one by one
  PartStringMap exact;
  // Each distinct name that was asked about, and one more than its entry.
  PART_VECTOR(MlirStringRef) seen;
  PartStringMap answers;
} List;

struct PartSkips {
  PartTorch *torch;
  List types, names, modules;
};

static List createList(PartTorch *torch, const char *option,
                       const PartStrings *texts, bool holdsTypes) {
  List list = {.option = option};
  for (size_t i = 0; i < texts->count; ++i) {
    MlirStringRef text = partTrim(partRef(texts->items[i]));
    PartMapValue *known = partStringMapAt(&torch->arena, &list.exact, text);
    if (known->pointer || !text.length)
      continue;
    Entry *entry = known->pointer = PART_NEW(&torch->arena, Entry, 1);
    entry->text = partCopy(&torch->arena, text);
    PART_PUSH(&torch->arena, &list.entries, entry);
    if (holdsTypes)
      partOpSetAdd(torch, &entry->type, text);
    if (holdsTypes || strchr(entry->text, '*'))
      PART_PUSH(&torch->arena, &list.patterns, entry);
  }
  return list;
}

PartSkips *partSkipsCreate(PartTorch *torch, const PartJob *job) {
  if (!job->typesToSkip.count && !job->namesToSkip.count &&
      !job->modulesToSkip.count)
    return NULL;
  PartSkips *skips = PART_NEW(&torch->arena, PartSkips, 1);
  *skips = (PartSkips){
      torch, createList(torch, "op-types-to-skip", &job->typesToSkip, true),
      createList(torch, "op-names-to-skip", &job->namesToSkip, false),
      createList(torch, "modules-to-skip", &job->modulesToSkip, false)};
  return skips;
}

PartSkips *partSkipsOfModules(PartTorch *torch, const char *option,
                              const PartStrings *modules) {
  PartSkips *skips = PART_NEW(&torch->arena, PartSkips, 1);
  *skips =
      (PartSkips){torch, .modules = createList(torch, option, modules, false)};
  return skips;
}

// The entry that matches `name`, or the type of `op` if that is not null.
static const Entry *match(PartTorch *torch, List *list, MlirStringRef name,
                          const PartOpInfo *op) {
  static const Entry None;
  if (!list->entries.count || !name.length)
    return NULL;
  PartMapValue *answer = partStringMapAt(&torch->arena, &list->answers, name);
  if (answer->constant)
    return answer->constant == &None ? NULL : answer->constant;
  PART_PUSH(&torch->arena, &list->seen, name);
  Entry *found = partStringMapGet(&list->exact, name).pointer;
  if (found)
    found->hasMatched = true;
  for (size_t i = 0; i < list->patterns.count; ++i) {
    Entry *entry = list->patterns.items[i];
    if (op ? partOpSetHas(torch, &entry->type, op)
           : partMatchesWildcard(name, partRef(entry->text))) {
      entry->hasMatched = true;
      found = found ? found : entry;
    }
  }
  answer->constant = found ? found : &None;
  return found;
}

// A module's entry covers the modules inside it.
static const Entry *matchModule(PartSkips *skips, MlirStringRef path) {
  const Entry *found = NULL;
  for (size_t end = 1; end <= path.length; ++end) {
    if (end < path.length && path.data[end] != '.')
      continue;
    const Entry *entry = match(skips->torch, &skips->modules,
                               mlirStringRefCreate(path.data, end), NULL);
    found = found ? found : entry;
  }
  return found;
}

bool partSkipsAllow(PartSkips *skips, MlirOperation op, PartRefusal *refusal) {
  if (!skips)
    return true;
  PartTorch *torch = skips->torch;
  const PartOpInfo *info = partOpInfo(torch, op);
  const List *lists[] = {&skips->types, &skips->names, &skips->modules};
  const Entry *entries[] = {
      match(torch, &skips->types, partRef(info->name), info),
      skips->names.entries.count
          ? match(torch, &skips->names, partNodeName(&torch->arena, op), NULL)
          : NULL,
      skips->modules.entries.count ? matchModule(skips, partOriginOf(op).module)
                                   : NULL};
  for (size_t i = 0; i < PART_COUNT(entries); ++i)
    if (entries[i])
      return partRefuse(refusal, PartReasonSkipped, "%s has '%s'",
                        lists[i]->option, entries[i]->text);
  return true;
}

static void warnOfUnmatched(PartArena *arena, const List *list,
                            MlirLocation location) {
  size_t suggestions = 0;
  for (size_t i = 0; i < list->entries.count; ++i) {
    const Entry *entry = list->entries.items[i];
    if (entry->hasMatched)
      continue;
    PartNearest nearest = {.wanted = partRef(entry->text)};
    if (suggestions++ < MostSuggestions)
      for (size_t j = 0; j < list->seen.count; ++j)
        partNearestConsider(&nearest, list->seen.items[j]);
    if (nearest.best.data)
      partWarning(location, "%s: '%s' matches no op; the nearest is '%s'",
                  list->option, entry->text,
                  partPrintable(arena, nearest.best, false));
    else
      partWarning(location, "%s: '%s' matches no op", list->option,
                  entry->text);
  }
}

void partSkipsWarnOfUnmatched(PartSkips *skips, MlirLocation location) {
  if (!skips)
    return;
  warnOfUnmatched(&skips->torch->arena, &skips->types, location);
  warnOfUnmatched(&skips->torch->arena, &skips->names, location);
  warnOfUnmatched(&skips->torch->arena, &skips->modules, location);
}

bool partMayLeaveHost(PartTorch *torch, PartSkips *skips, MlirOperation op,
                      PartRefusal *refusal) {
  if (!partSkipsAllow(skips, op, refusal))
    return false;
  if (partIsAssertion(torch, op))
    return partRefuse(refusal, PartReasonSideEffect,
                      "an assertion stays on the host");
  if (!partOpInfo(torch, op)->isTorch &&
      partBridgeEffect(op) == PartEffectStackAllocation)
    return partRefuse(refusal, PartReasonSideEffect,
                      "its memory would end with the partition's function");
  return true;
}

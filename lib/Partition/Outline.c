#include "Partition/Outline.h"

#include "Partition/Extract.h"

#include <ctype.h>

// Functions are numbered in the order of the numbers in their tags, so that
// outlining later gives the same names as outlining at once.
typedef struct Rank {
  const PartTag *tag;
  uint64_t numbers[2];
  size_t appearance;
} Rank;

typedef struct Outliner {
  const PartProgram *program;
  PartTagTable *table;
  PartOutlineRequest request;
  PartArena arena;
  PART_VECTOR(MlirBlock) blocks; // outer ones first
  PART_VECTOR(Rank) ranks;
  PartOutlined *outlined;
} Outliner;

static Rank rankOf(const PartTag *tag, size_t appearance) {
  Rank rank = {tag, .appearance = appearance};
  MlirStringRef name = partStringValue(tag->name);
  for (size_t i = 0, n = 0; i < name.length && n < PART_COUNT(rank.numbers);
       ++i) {
    if (isdigit((unsigned char)name.data[i]))
      rank.numbers[n] = (rank.numbers[n] * 10) + (uint64_t)(name.data[i] - '0');
    else if (i && isdigit((unsigned char)name.data[i - 1]))
      ++n;
  }
  return rank;
}

static int compareRanks(const void *left, const void *right) {
  const Rank *a = left, *b = right;
  for (size_t i = 0; i < PART_COUNT(a->numbers); ++i)
    if (a->numbers[i] != b->numbers[i])
      return a->numbers[i] < b->numbers[i] ? -1 : 1;
  return a->appearance < b->appearance ? -1 : 1;
}

static const PartTag *tagToOutline(const Outliner *outliner, MlirOperation op) {
  const PartTag *tag = partTagOf(outliner->table, op);
  return tag && tag->index >= outliner->request.firstTag ? tag : NULL;
}

static void findTaggedBlocks(Outliner *outliner) {
  PartArena *arena = &outliner->arena;
  const PartFunctions *functions = &outliner->program->functions;
  bool *isRanked = PART_NEW(arena, bool, outliner->table->tags.count);
  PartPointerMap isListed = {0};
  for (size_t i = 0; i < functions->count; ++i)
    PART_FOR_NESTED_OPS (op, functions->items[i]->op) {
      const PartTag *tag = tagToOutline(outliner, op);
      if (!tag)
        continue;
      MlirBlock block = mlirOperationGetBlock(op);
      if (!partPointerMapAt(arena, &isListed, block.ptr)->index++)
        PART_PUSH(arena, &outliner->blocks, block);
      if (isRanked[tag->index])
        continue;
      PartRole role = partRoleIn(outliner->program, op);
      if (partIsCopied(role) || role == PartRoleFollowsProducer)
        continue;
      isRanked[tag->index] = true;
      PART_PUSH(arena, &outliner->ranks, rankOf(tag, outliner->ranks.count));
    }
}

static void nameFunctions(Outliner *outliner) {
  PartArena *arena = &outliner->arena;
  PartStringMap isTaken = {0};
  PartPointerMap nextNumbers = {0}, isListed = {0};
  const PartFunctions *functions = &outliner->program->functions;
  for (size_t i = 0; i < functions->count; ++i) {
    MlirBlock module = mlirOperationGetBlock(functions->items[i]->op);
    if (partPointerMapAt(arena, &isListed, module.ptr)->index++)
      continue;
    PART_FOR_OPS (op, module) {
      MlirStringRef name = partSymbolName(op);
      if (name.data)
        partStringMapAt(arena, &isTaken, name)->index = true;
    }
  }
  for (size_t i = 0; i < outliner->ranks.count; ++i) {
    const PartTag *tag = outliner->ranks.items[i].tag;
    size_t *next =
        &partPointerMapAt(arena, &nextNumbers, tag->backend.ptr)->index;
    const char **name = &outliner->outlined[tag->index].name;
    do
      *name = partFormat(arena, "%.*s_%zu",
                         PART_SLICE(partStringValue(tag->backend)), (*next)++);
    while (partStringMapGet(&isTaken, partRef(*name)).index);
  }
}

static bool outlineBlock(Outliner *outliner, MlirBlock block) {
  PartGraph graph = partGraphCreate(outliner->program, block);
  PartTagGroups groups;
  bool isValid = partGroupByTag(outliner->table, &graph, &groups);
  if (isValid && groups.tags.count)
    partExtractGroups(outliner->program, outliner->table, &graph, &groups,
                      outliner->request.takesUntaggedWeights,
                      outliner->outlined);
  partArenaRelease(&graph.arena);
  return isValid;
}

// Glue that the host uses too stays behind, and must not keep its tag.
static void untagLeftovers(const Outliner *outliner) {
  for (size_t i = 0; i < outliner->blocks.count; ++i)
    PART_FOR_OPS (op, outliner->blocks.items[i])
      if (tagToOutline(outliner, op))
        partRemoveAttribute(op, PART_ATTR_TAG);
}

static void sortFunctions(const Outliner *outliner) {
  for (size_t i = 0; i < outliner->ranks.count; ++i) {
    const PartTag *tag = outliner->ranks.items[i].tag;
    MlirOperation function = outliner->outlined[tag->index].function;
    if (!function.ptr)
      continue;
    MlirBlock module = mlirOperationGetBlock(function);
    mlirOperationRemoveFromParent(function);
    mlirBlockAppendOwnedOperation(module, function);
  }
}

bool partOutline(const PartProgram *program, PartTagTable *table,
                 PartOutlineRequest request) {
  Outliner outliner = {program, table, request, .outlined = NULL};
  outliner.outlined =
      PART_NEW(&outliner.arena, PartOutlined, table->tags.count);
  findTaggedBlocks(&outliner);
  PART_SORT(&outliner.ranks, compareRanks);
  nameFunctions(&outliner);

  partTagTableForgetBlocks(table);
  bool isValid = true;
  for (size_t i = 0; isValid && i < outliner.blocks.count; ++i)
    isValid = outlineBlock(&outliner, outliner.blocks.items[i]);
  if (isValid)
    untagLeftovers(&outliner);
  sortFunctions(&outliner);
  partArenaRelease(&outliner.arena);
  return isValid;
}

// A tag assigns ops to a partition. The module keeps a table of its tags.
#ifndef PART_PARTITION_TAGS_H
#define PART_PARTITION_TAGS_H

#include "Attributes/Refusal.h"
#include "Partition/Order.h"

typedef struct PartTag {
  MlirAttribute name, backend; // strings
  MlirAttribute compileSpecs;  // an array of [key, value] arrays
  MlirAttribute memory;        // its budget, or null
  bool passesConstants;        // as arguments, instead of holding them
  PartIndex index;             // in the table

  // partGroupByTag uses these fields as scratch space.
  const void *block;
  PartIndex group;
} PartTag;

// The table lives in the arena of `torch`.
typedef struct PartTagTable {
  PartTorch *torch;
  PART_VECTOR(PartTag *) tags;
  PartPointerMap byName;
} PartTagTable;

// Reads the module's table, and checks every tag in the module against it. On
// failure emits an error.
PART_MUST_USE bool partTagTableRead(const PartProgram *program,
                                    PartTagTable *out);
PartTag *partTagTableAdd(PartTagTable *table, PartTag tag);
void partTagTableWrite(const PartTagTable *table, MlirOperation module);

// Returns null if `op` has no tag.
PartTag *partTagOf(const PartTagTable *table, MlirOperation op);
// Returns the nearest tag, on `op` or on an op around it in its function.
PartTag *partEnclosingTag(const PartTagTable *table, MlirOperation op);

// Holds a block's tagged ops as sorted groups. An op that unpacks a tagged op's
// results is in the same group.
typedef struct PartTagGroups {
  PART_VECTOR(PartTag *) tags; // by group
  PartOrder order;
} PartTagGroups;

// The result lives in the graph's arena. Emits an error if the tags form a
// cycle, or one is in another block as well. Call it once for each block.
PART_MUST_USE bool partGroupByTag(const PartTagTable *table, PartGraph *graph,
                                  PartTagGroups *out);
// Lets partGroupByTag see each block again.
void partTagTableForgetBlocks(const PartTagTable *table);

#endif

// Tags, and the module's table of them.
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

  // Scratch for partGroupByTag.
  const void *block;
  PartIndex group;
} PartTag;

// Lives in the arena of `torch`.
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

// Null if `op` has none.
PartTag *partTagOf(const PartTagTable *table, MlirOperation op);
// That of `op`, or of the nearest op around it in its function that has one.
PartTag *partEnclosingTag(const PartTagTable *table, MlirOperation op);

// A block's tagged ops as groups, sorted. What unpacks a tagged op's results is
// in its group.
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

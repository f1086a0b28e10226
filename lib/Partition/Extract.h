// Moves the tagged ops of one block into their functions.
#ifndef PART_PARTITION_EXTRACT_H
#define PART_PARTITION_EXTRACT_H

#include "Partition/Outline.h"

// Says which function one tag becomes.
typedef struct PartOutlined {
  const char *name;       // of its function; null leaves the tag alone
  MlirOperation function; // set by partExtractGroups, at the end of its module
} PartOutlined;

// `outlined` has an entry for each tag of the table. Afterwards, the graph no
// longer describes the block.
void partExtractGroups(const PartProgram *program, const PartTagTable *table,
                       PartGraph *graph, const PartTagGroups *groups,
                       bool takesUntaggedWeights, PartOutlined *outlined);

#endif

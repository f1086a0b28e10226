// The surgery of outlining, in one block.
#ifndef PART_PARTITION_EXTRACT_H
#define PART_PARTITION_EXTRACT_H

#include "Partition/Outline.h"

// What becomes of one tag.
typedef struct PartOutlined {
  const char *name;       // of its function; null leaves the tag alone
  MlirOperation function; // set by partExtractGroups, at the end of its module
} PartOutlined;

// `outlined` has an entry for each tag of the table. The graph describes the
// block no more afterwards.
void partExtractGroups(const PartProgram *program, const PartTagTable *table,
                       PartGraph *graph, const PartTagGroups *groups,
                       bool takesUntaggedWeights, PartOutlined *outlined);

#endif

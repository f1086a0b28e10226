// Gives each tag its own copy of the weights that its ops read.
#ifndef PART_PARTITION_CONSTANTS_H
#define PART_PARTITION_CONSTANTS_H

#include "Partition/Tags.h"

// Handles the table's tags from index `firstTag` on. A weight stays untagged
// only if the host, or a tag that passes constants, reads it too.
void partTagConstants(const PartProgram *program, const PartTagTable *table,
                      size_t firstTag);

#endif

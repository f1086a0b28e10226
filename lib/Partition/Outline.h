// Moves the ops of each tag into a function, and calls it in their place.
#ifndef PART_PARTITION_OUTLINE_H
#define PART_PARTITION_OUTLINE_H

#include "Bridge/Bridge.h"
#include "Partition/Tags.h"

typedef struct PartOutlineRequest {
  size_t firstTag; // earlier tags of the table stay on their ops
  // If set, a partition also takes the weights that lack its tag, unless it
  // passes constants. Otherwise they become arguments.
  bool takesUntaggedWeights;
} PartOutlineRequest;

// `program` is out of date afterwards. On failure emits an error, and the
// blocks outlined so far stay so.
PART_MUST_USE bool partOutline(const PartProgram *program, PartTagTable *table,
                               PartOutlineRequest request);

extern const PartPassSpec partOutlinePass; // it has no options

#endif

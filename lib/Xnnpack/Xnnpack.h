// Lowers partitions to XNNPACK graphs. An op is checked by a trial of its
// lowering, so whatever is accepted can be compiled.
#ifndef PART_XNNPACK_XNNPACK_H
#define PART_XNNPACK_XNNPACK_H

#include "Attributes/Refusal.h"
#include "Torch/Semantics/Fates.h"

// The compile spec with this key lets a partition's products and sums of f16
// run on XNNPACK's kernels for f16.
#define PART_XNN_F16_SUMS "f16_sums"

// A call of the delegate has at most 4,096 arguments, its constants among them.
enum { PartXnnMostBorderValues = 4000 };

// Both of these checks record a refusal when they return false.
bool partXnnAccepts(PartTorch *torch, PartFates *fates, MlirOperation op,
                    PartRefusal *refusal);
// Returns whether `value` may enter or leave a partition.
bool partXnnMayCross(PartTorch *torch, MlirValue value, PartRefusal *refusal);

// Gives each layer in `function` its own ops for scales chosen at run time.
void partXnnUnshareScales(PartTorch *torch, MlirOperation function);

// Stores the blob and the weights of each partition. On failure emits an error.
PART_MUST_USE bool partXnnCompile(MlirOperation module,
                                  const PartOps *partitions,
                                  const char *delegate);

// Gives `visit` the ops of each row, with spaces between them.
void partXnnListOps(void (*visit)(const char *ops));

#endif

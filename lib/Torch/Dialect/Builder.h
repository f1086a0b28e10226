// Builds torch ops. Every op goes straight into the builder's block.
#ifndef PART_TORCH_DIALECT_BUILDER_H
#define PART_TORCH_DIALECT_BUILDER_H

#include "Torch/Dialect/Torch.h"

typedef struct PartBuilder {
  PartTorch *torch;
  MlirBlock block;
  MlirOperation before; // null appends to the block
  MlirLocation location;
  // If not null, constants and lists of constant ints are made once and found
  // here afterwards. It must hold only values that dominate the next op.
  PartStringMap *constants;
  PartOps *created; // if not null, records each op that is built
} PartBuilder;

// Returns a builder that inserts before `op`, with the location of `op`.
PartBuilder partBuilderBefore(PartTorch *torch, MlirOperation op);

// Puts a detached op, which the block then owns, at the insertion point.
void partBuilderInsert(PartBuilder *builder, MlirOperation op);

// Builds an op from its exact name in MLIR, with `regions` empty regions.
MlirOperation partBuildRaw(PartBuilder *builder, const char *mlirName,
                           size_t operandCount, const MlirValue *operands,
                           size_t resultCount, const MlirType *results,
                           size_t regions);

// Builds an op from its name in PyTorch, such as aten.relu.default. An op that
// torch-mlir does not define becomes a `torch.operator`.
MlirOperation partBuildOp(PartBuilder *builder, const char *name,
                          size_t operandCount, const MlirValue *operands,
                          size_t resultCount, const MlirType *results);

// Builds an op with one result, and returns that result. Arguments that are
// null, or left out at the end, take the schema's default.
MlirValue partBuildValue(PartBuilder *builder, const char *name, MlirType type,
                         size_t operandCount, const MlirValue *operands);
#define PART_VALUES(...)                                                       \
  sizeof((MlirValue[]){__VA_ARGS__}) / sizeof(MlirValue), (MlirValue[]) {      \
    __VA_ARGS__                                                                \
  }
#define PART_BUILD(builder, name, type, ...)                                   \
  partBuildValue(builder, name, type, PART_VALUES(__VA_ARGS__))

MlirValue partBuildNone(PartBuilder *builder);
MlirValue partBuildInt(PartBuilder *builder, int64_t value);
MlirValue partBuildFloat(PartBuilder *builder, double value);
MlirValue partBuildBool(PartBuilder *builder, bool value);
MlirValue partBuildString(PartBuilder *builder, MlirStringRef value);
MlirValue partBuildDevice(PartBuilder *builder, MlirStringRef value);
MlirValue partBuildInts(PartBuilder *builder, size_t count,
                        const int64_t *values);
// `itemType` is what stands in `!torch.list<>`.
MlirValue partBuildList(PartBuilder *builder, const char *itemType,
                        size_t count, const MlirValue *items);
// Returns null if the argument has no default.
MlirValue partBuildDefault(PartBuilder *builder,
                           const PartSchemaArgument *argument);

// Unpacks a list into values of the given types.
MlirOperation partBuildUnpack(PartBuilder *builder, MlirValue list,
                              size_t count, const MlirType *types);

// These build one size, or all the sizes, of a tensor of known rank.
MlirValue partBuildSize(PartBuilder *builder, MlirValue tensor, int dim);
MlirValue partBuildSizes(PartBuilder *builder, MlirValue tensor);
// Copies `tensor`, whose rank must be known, to `dtype` unless it has that one.
MlirValue partBuildCast(PartBuilder *builder, MlirValue tensor,
                        PartDtype dtype);

// Builds a copy of `op` that reads what `map` gives for each operand, or for
// each item of an operand that is a list.
MlirOperation partBuildMapped(PartBuilder *builder, MlirOperation op,
                              MlirValue (*map)(MlirValue value, void *userData),
                              void *userData);

// Casts `value` to a `type` that knows more or fewer of its sizes. Nothing is
// built if it has that type already.
MlirValue partBuildStaticCast(PartBuilder *builder, MlirValue value,
                              MlirType type);

#endif

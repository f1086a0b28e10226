// The `part.*` attributes. No other folder spells their names.
#ifndef PART_ATTRIBUTES_ATTRIBUTES_H
#define PART_ATTRIBUTES_ATTRIBUTES_H

#include "Torch/Dialect/Torch.h"

// On a module.
#define PART_ATTR_PARTITIONS "part.partitions"
#define PART_ATTR_PASSES_CONSTANTS "part.passes_constants"
#define PART_ATTR_COMPILED "part.compiled"
#define PART_ATTR_REWRITES "part.rewrites"
// On a public function, if its signature was kept.
#define PART_ATTR_INPUT_TREE "part.in_spec"
#define PART_ATTR_OUTPUT_TREE "part.out_spec"
#define PART_ATTR_FIXED_INPUTS "part.fixed_inputs"
// On a partition's function, beside its tag.
#define PART_ATTR_BACKEND "part.backend"
#define PART_ATTR_COMPILE_SPECS "part.compile_specs"
#define PART_ATTR_MEMORY "part.memory"
#define PART_ATTR_BLOB "part.blob"
#define PART_ATTR_DELEGATE "part.delegate"
#define PART_ATTR_ESTIMATES "part.estimates"
#define PART_ATTR_NAMED_DATA "part.named_data"
#define PART_ATTR_CONSTANT_ARGUMENTS "part.constant_arguments"
#define PART_ATTR_EXTRA_BYTES "part.extra_bytes"
// On the argument that stands for a mutable buffer: its name and first value.
#define PART_ATTR_BUFFER "part.buffer"
#define PART_ATTR_INITIAL "part.initial"
// On the argument of a public function that callers pass with its channels last
// in memory, and on that of a compiled partition that reads it so.
#define PART_ATTR_CHANNELS_LAST "part.channels_last"
// On an op.
#define PART_ATTR_TAG "part.tag"
#define PART_ATTR_REFUSED "part.refused"
#define PART_ATTR_FUSED "part.fused"
#define PART_ATTR_IO_QUANT "part.io_quant"
#define PART_ATTR_OPERAND_NAMES "part.operand_names"
#define PART_ATTR_KERNEL "part.kernel"
#define PART_ATTR_FUNCTIONALIZED "part.functionalized"

#define PART_DEFAULT_TOSA_SPEC "TOSA-1.0+INT+FP"

static inline bool partIsPartition(MlirOperation function) {
  return partGetAttribute(function, PART_ATTR_BACKEND).ptr;
}

// Null data unless `function` is a partition.
static inline MlirStringRef partBackendOf(MlirOperation function) {
  return partStringValue(partGetAttribute(function, PART_ATTR_BACKEND));
}

// The bytes in a `part.memory`, or in a tag's `memory`; zero if there are none.
static inline int64_t partMemoryBudget(MlirAttribute budget) {
  bool isValid = budget.ptr && mlirAttributeIsAInteger(budget) &&
                 mlirTypeIsAInteger(mlirAttributeGetType(budget)) &&
                 mlirIntegerTypeIsSignless(mlirAttributeGetType(budget)) &&
                 mlirIntegerTypeGetWidth(mlirAttributeGetType(budget)) == 64;
  return isValid ? mlirIntegerAttrGetValueInt(budget) : 0;
}

// Whether `value` is an argument of a function that is marked so, and has a
// rank that can be channels-last.
bool partIsChannelsLast(PartTorch *torch, MlirValue value);

// Where an error about a whole partition goes: its first op with a node name.
MlirLocation partPartitionLocation(MlirOperation function);

typedef struct PartCompileSpec {
  MlirStringRef key, value; // null data for what is not a string in a pair
} PartCompileSpec;

// `specs` is an array of [key, value] arrays. Returns false past the last, or
// if it is null or no array.
bool partCompileSpec(MlirAttribute specs, intptr_t index, PartCompileSpec *out);
// `specs` with one more pair at its end.
MlirAttribute partAppendCompileSpec(PartArena *arena, MlirAttribute specs,
                                    MlirStringRef key, MlirStringRef value);
// The value of a partition's first compile spec with one of the space-separated
// `keys`; null data if there is none.
MlirStringRef partCompileSpecOf(MlirOperation function, const char *keys);
// The TOSA spec that a partition's compile specs name, or else the default.
MlirStringRef partTosaSpecTextOf(MlirOperation function);

#endif

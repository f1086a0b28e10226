// Names the `part.*` attributes. No other folder spells their names.
#ifndef PART_ATTRIBUTES_ATTRIBUTES_H
#define PART_ATTRIBUTES_ATTRIBUTES_H

#include "Torch/Dialect/Torch.h"

// These go on a module.
#define PART_ATTR_PARTITIONS "part.partitions"
#define PART_ATTR_PASSES_CONSTANTS "part.passes_constants"
#define PART_ATTR_COMPILED "part.compiled"
#define PART_ATTR_REWRITES "part.rewrites"
#define PART_ATTR_ACCURACY "part.accuracy"
#define PART_ATTR_IDLE_DEVICE "part.idle_device"
#define PART_ATTR_UNPLANNED "part.unplanned"
#define PART_ATTR_PURE_OPS "part.pure_ops"
#define PART_ATTR_CONSTANT_OPS "part.constant_ops"
// These go on a public function, if its signature was kept.
#define PART_ATTR_INPUT_TREE "part.in_spec"
#define PART_ATTR_OUTPUT_TREE "part.out_spec"
#define PART_ATTR_FIXED_INPUTS "part.fixed_inputs"
// This goes on a public function whose border --integer-io has changed.
#define PART_ATTR_INTEGER_IO "part.integer_io"
// This goes on a public function whose state is set up by its first call.
#define PART_ATTR_LAZY_STATE "part.lazy_state"
// These go on a partition's function, beside its tag.
#define PART_ATTR_BACKEND "part.backend"
#define PART_ATTR_COMPILE_SPECS "part.compile_specs"
#define PART_ATTR_MEMORY "part.memory"
#define PART_ATTR_BLOB "part.blob"
#define PART_ATTR_DELEGATE "part.delegate"
#define PART_ATTR_ESTIMATES "part.estimates"
#define PART_ATTR_NAMED_DATA "part.named_data"
#define PART_ATTR_CONSTANT_ARGUMENTS "part.constant_arguments"
#define PART_ATTR_EXTRA_BYTES "part.extra_bytes"
#define PART_ATTR_PRODUCTS "part.products"
#define PART_ATTR_NEEDS_ELEMENTS "part.needs_elements"
// These give the name and first value of an argument that is a mutable buffer.
#define PART_ATTR_BUFFER "part.buffer"
#define PART_ATTR_INITIAL "part.initial"
// This marks an argument that has its channels last in memory: callers of a
// public function pass it so, or a compiled partition reads it so.
#define PART_ATTR_CHANNELS_LAST "part.channels_last"
// These go on an op.
#define PART_ATTR_TAG "part.tag"
#define PART_ATTR_REFUSED "part.refused"
#define PART_ATTR_FUSED "part.fused"
#define PART_ATTR_IO_QUANT "part.io_quant"
#define PART_ATTR_OPERAND_NAMES "part.operand_names"
#define PART_ATTR_KERNEL "part.kernel"
#define PART_ATTR_FUNCTIONALIZED "part.functionalized"
// This marks an op that checks a guard of the export, and is none of the
// model's.
#define PART_ATTR_GUARD "part.guard"

#define PART_DEFAULT_TOSA_SPEC "TOSA-1.0+INT+FP"

static inline bool partIsPartition(MlirOperation function) {
  return partGetAttribute(function, PART_ATTR_BACKEND).ptr;
}

// Returns null data unless `function` is a partition.
static inline MlirStringRef partBackendOf(MlirOperation function) {
  return partStringValue(partGetAttribute(function, PART_ATTR_BACKEND));
}

// Reads an i64, such as the bytes in a `part.memory`. Anything else gives zero.
static inline int64_t partInt64Value(MlirAttribute value) {
  bool isValid = value.ptr && mlirAttributeIsAInteger(value) &&
                 mlirTypeIsAInteger(mlirAttributeGetType(value)) &&
                 mlirIntegerTypeIsSignless(mlirAttributeGetType(value)) &&
                 mlirIntegerTypeGetWidth(mlirAttributeGetType(value)) == 64;
  return isValid ? mlirIntegerAttrGetValueInt(value) : 0;
}

// Returns whether `value` is a function argument of rank 4 or 5 that is marked
// with `part.channels_last`.
bool partIsChannelsLast(PartTorch *torch, MlirValue value);

// Locates an error about a whole partition at its first op with a node name.
MlirLocation partPartitionLocation(MlirOperation function);

typedef struct PartCompileSpec {
  MlirStringRef key, value; // null data for what is not a string in a pair
} PartCompileSpec;

// Reads one pair from `specs`, an array of [key, value] arrays. Returns false
// past the last pair, or if `specs` is null or not an array.
bool partCompileSpec(MlirAttribute specs, intptr_t index, PartCompileSpec *out);
MlirAttribute partAppendCompileSpec(PartArena *arena, MlirAttribute specs,
                                    MlirStringRef key, MlirStringRef value);
// Returns the value of the partition's first compile spec whose key is one of
// the space-separated `keys`, or null data if there is none.
MlirStringRef partCompileSpecOf(MlirOperation function, const char *keys);
// Returns the TOSA spec that the compile specs name, or else the default.
MlirStringRef partTosaSpecTextOf(MlirOperation function);

#endif

// Describes the .tosa format, for both its reader and its writer.
#ifndef PART_TORCH_SEMANTICS_TOSASCHEMA_H
#define PART_TORCH_SEMANTICS_TOSASCHEMA_H

#include "Support/IR.h"

// The fields of TOSA's tosa.fbs, table by table.
enum { GraphVersion, GraphRegions };
enum { VersionMajor, VersionMinor, VersionPatch, VersionDraft };
enum { RegionName, RegionBlocks };
enum {
  BlockName,
  BlockOperators,
  BlockTensors,
  BlockInputs,
  BlockOutputs,
  BlockShapes
};
enum {
  OperatorOp,
  OperatorAttributeType,
  OperatorAttribute,
  OperatorInputs,
  OperatorOutputs
};
enum {
  TensorName,
  TensorShape,
  TensorType,
  TensorData,
  TensorVariable,
  TensorUnranked
};
enum { ShapeName, ShapeRank, ShapeData };
enum { Int48Bytes = 6 };

// These list an enum of the schema from 1 on, by its names in MLIR. An op that
// is neither read nor written is a `-`.
extern const char partTosaTypes[], partTosaOps[];
// Returns null unless the attribute `field` is an enum. The first word is the
// enum's own name.
const char *partTosaEnumOf(MlirStringRef field);

// Returns the number of the enum in the attribute `field`, or zero.
unsigned partTosaMode(MlirOperation op, MlirStringRef field);
bool partTosaModeIs(MlirOperation op, const char *field, const char *mode);

// Returns zero if `word` is not among `words`.
unsigned partTosaNumberOf(MlirStringRef word, const char *words);
// Returns empty text if there is no such word.
MlirStringRef partTosaWordAt(uint64_t number, const char *words);

// Lists the fields of an op's attribute table. Any regions' names follow them.
const char *partTosaFieldsOf(MlirStringRef op);

#endif

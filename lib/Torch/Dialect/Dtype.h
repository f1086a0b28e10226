// Lists tensor element types, and their spellings in PyTorch, .pt2 and MLIR.
#ifndef PART_TORCH_DIALECT_DTYPE_H
#define PART_TORCH_DIALECT_DTYPE_H

#include "Support/Text.h"

typedef enum PartDtype {
  PartDtypeUnknown,
  PartBool,
  PartUInt8,
  PartInt8,
  PartInt16,
  PartInt32,
  PartInt64,
  PartUInt16,
  PartUInt32,
  PartUInt64,
  PartFloat8E4M3FN,
  PartFloat8E5M2,
  PartFloat8E4M3FNUZ,
  PartFloat8E5M2FNUZ,
  PartFloat8E8M0FNU,
  PartFloat16,
  PartBFloat16,
  PartFloat32,
  PartFloat64,
  PartComplex32,
  PartComplex64,
  PartComplex128,
  PartDtypeOther, // known, but none of the above
  PartInt48,      // TOSA's accumulator, which no torch type has
  PartDtypeCount,
} PartDtype;

// The kinds are in the order in which PyTorch promotes.
typedef enum PartDtypeKind {
  PartKindNone,
  PartKindBool,
  PartKindInteger,
  PartKindFloat,
  PartKindComplex,
} PartDtypeKind;

typedef struct PartDtypeInfo {
  const char *name;     // in messages
  const char *mlirName; // inside !torch.vtensor
  PartDtypeKind kind;
  unsigned bytes;
  int scalarType;  // c10::ScalarType, which is what dtype operands hold
  int archiveCode; // in a .pt2
} PartDtypeInfo;

const PartDtypeInfo *partDtypeInfo(PartDtype dtype);
// Returns the name in builtin dialects, where both int8 and uint8 are `i8`.
const char *partSignlessName(PartDtype dtype);
// Treats signless integers as signed. An unknown name gives PartDtypeOther.
PartDtype partDtypeFromMlirName(MlirStringRef name);
// These return PartDtypeUnknown for a number that is not in the table.
PartDtype partDtypeFromScalarType(int64_t scalarType);
PartDtype partDtypeFromArchiveCode(int64_t code);

static inline bool partIsFloat(PartDtype dtype) {
  return partDtypeInfo(dtype)->kind == PartKindFloat;
}

static inline bool partIsHalf(PartDtype dtype) {
  return dtype == PartFloat16 || dtype == PartBFloat16;
}

// Returns the dtype of an elementwise op on two tensors of rank one or more.
PartDtype partPromote(PartDtype a, PartDtype b);

// Gathers operands, to give the dtype in which PyTorch combines them.
typedef struct PartPromotion {
  PartDtype tiers[3];
} PartPromotion;
// Adds an operand, and returns the dtype so far. A number has the rank -1.
PartDtype partPromoteWith(PartPromotion *all, PartDtype dtype, int rank);

// Mirrors c10::MemoryFormat.
typedef enum PartMemoryFormat {
  PartFormatContiguous,
  PartFormatPreserved,
  PartFormatChannelsLast,
  PartFormatChannelsLast3d,
} PartMemoryFormat;

// Gives the bit that stands for `dtype` in a set of dtypes.
#define PART_DTYPE(dtype) (1U << (dtype))

#endif

// Reads what a target file can see of an op: arguments and their properties.
#ifndef PART_BACKENDS_DECLARED_DATUM_H
#define PART_BACKENDS_DECLARED_DATUM_H

#include "Torch/Dialect/Torch.h"

typedef enum PartDatumKind {
  PartDatumUnknown, // not a constant, or not there
  PartDatumDynamic, // a size
  PartDatumNone,
  PartDatumNumber, // a bool too
  PartDatumText,   // a dtype too
  PartDatumTensor,
  PartDatumList,
} PartDatumKind;

typedef struct PartDatum {
  PartDatumKind kind;
  double number;
  MlirStringRef text;
  PartDtype dtype; // that the text names, or zero
  bool isDtype;    // the text is that of a tensor's dtype or a dtype argument
  MlirValue tensor;
  const struct PartDatum *items;
  size_t count;
  int dimOfRank;    // if not zero, the number is a dimension of such a tensor
  bool isPerTensor; // the list has one property of each of several tensors
} PartDatum;

typedef enum PartProperty {
  PartPropertyShape,
  PartPropertyRank,
  PartPropertyDtype,
  PartPropertyElements,
  PartPropertyBytes,
  PartPropertyConstant,
} PartProperty;

// A subject is the op that is being checked. All data live in `arena`.
typedef struct PartSubject {
  PartTorch *torch;
  PartArena *arena;
  MlirOperation op;
  bool isInBracket; // so its floats stand for the integers of the dq and q
} PartSubject;

static inline PartDatum partNumberDatum(double number) {
  return (PartDatum){PartDatumNumber, .number = number};
}

// Reads an argument, an attribute, or `result`, `results` or `operands`.
PartDatum partDatumNamed(const PartSubject *subject, MlirStringRef name);
PartDatum partPropertyOf(const PartSubject *subject, const PartDatum *datum,
                         PartProperty property);
void partDescribeDatum(const PartSubject *subject, const PartDatum *datum,
                       PartText *out);

PartDtype partSeenDtype(const PartSubject *subject, MlirValue tensor);
// Returns the dq that `value` comes from, through shape-only ops, or null.
MlirOperation partDequantizeBefore(PartTorch *torch, MlirValue value);
// Returns the only op that reads the results of `op`, or null.
MlirOperation partSoleReader(PartTorch *torch, MlirOperation op);

// Parses PyTorch's, NumPy's or MLIR's name. Any other gives PartDtypeOther.
PartDtype partDtypeNamed(PartArena *arena, MlirStringRef name);

#endif

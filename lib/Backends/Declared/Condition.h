// Parses and checks a target file's conditions, like `weight.shape[2:] <= 5`.
#ifndef PART_BACKENDS_DECLARED_CONDITION_H
#define PART_BACKENDS_DECLARED_CONDITION_H

#include "Attributes/Refusal.h"
#include "Backends/Declared/Datum.h"

typedef enum PartTermKind {
  PartTermLiteral,
  PartTermList,
  // These read something from the op.
  PartTermName,
  PartTermProperty,
  PartTermIndex,
  PartTermSlice,
  PartTermLength,
  // Arithmetic.
  PartTermAdd,
  PartTermSubtract,
  PartTermMultiply,
  PartTermDivide,
  PartTermRemainder,
  // These are true or false.
  PartTermEqual,
  PartTermUnequal,
  PartTermAtMost,
  PartTermAtLeast,
  PartTermLess,
  PartTermGreater,
  PartTermIn,
  PartTermNotIn,
  PartTermNot,
  PartTermAnd,
  PartTermOr,
} PartTermKind;

typedef struct PartTerm {
  PartTermKind kind;
  MlirStringRef text;
  PART_VECTOR(const struct PartTerm *) parts; // a slice's bounds may be null
  PartDatum literal;
  PartProperty property;
} PartTerm;

typedef struct PartCondition {
  const PartTerm *root;
  PART_VECTOR(const PartTerm *) names;
  PartReason reason; // of a refusal, by what it looks at
  const char *place; // FILE:LINE, for the caller to set
} PartCondition;

// Returns null or an error message. `text` must outlive `out`, which lives in
// `arena`.
const char *partParseCondition(PartArena *arena, MlirStringRef text,
                               PartCondition *out);

// A condition that cannot be decided, such as one on a dynamic size, does not
// hold. A refusal quotes the condition and the actual values.
bool partCheckCondition(const PartCondition *condition,
                        const PartSubject *subject, PartRefusal *refusal);

#endif

// Gives a decomposition rule its op, and builds those of its new ops, or
// pieces, that need no type inference.
//
// Failure is sticky. Once an argument is not what a reader expects, readers
// give harmless values and builders give null, so a rule reads as plain
// arithmetic and its caller throws the pieces away.
#ifndef PART_REWRITE_PIECES_REWRITE_H
#define PART_REWRITE_PIECES_REWRITE_H

#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Call.h"

enum { PartMaxArguments = 32 };

typedef struct PartKnownConstant {
  PartTypeKind kind;
  int64_t number;
  MlirValue value;
} PartKnownConstant;

typedef struct PartRewrite {
  PART_CALL;
  PartBuilder builder;
  const char *detail;     // from the rule's row
  MlirValue self;         // the first operand
  const PartType *result; // the type of the first result
  MlirValue *replacements;
  PartKnownConstant constants[32];
  size_t constantCount, pieceCount;
} PartRewrite;

// Lets the pieces reuse the op's None, int and bool constants.
void partRewriteAdoptConstants(PartRewrite *r);
// Sets a result other than the first.
void partRewriteGive(PartRewrite *r, intptr_t index, MlirValue value);

// Uses the results of `piece`, which may be null, as the op's. Gives the first.
MlirValue partRewriteGiveAll(PartRewrite *r, MlirOperation piece);
// Fails the rule unless `condition` holds. Returns true if nothing has failed.
static inline bool partRewriteNeeds(PartRewrite *r, bool condition) {
  if (!condition)
    r->refusal.message = "the rule does not cover this case";
  return condition && !PART_FAILED(r);
}

// Returns the type. Fails unless it is a value tensor of known rank and dtype.
const PartType *partRewriteTensor(PartRewrite *r, MlirValue value);

static inline int partAtenRank(PartRewrite *r, MlirValue tensor) {
  return partRewriteTensor(r, tensor)->rank;
}

static inline PartDtype partAtenDtype(PartRewrite *r, MlirValue tensor) {
  return partRewriteTensor(r, tensor)->dtype;
}

// Pieces

// Builds an op from its full name. Null and missing operands take defaults.
MlirValue partAten(PartRewrite *r, const char *name, MlirType type,
                   size_t count, const MlirValue *operands);
#define PART_ATEN(r, name, type, ...)                                          \
  partAten(r, name, type, PART_VALUES(__VA_ARGS__))
// Works like partAten for several results. If `types` is null, those of the op
// being replaced are used. Null operands without a default become None.
MlirOperation partAtenOp(PartRewrite *r, const char *name, size_t resultCount,
                         const MlirType *types, size_t count,
                         const MlirValue *operands);

// Returns null if the argument has no default.
MlirValue partAtenDefault(PartRewrite *r, const PartSchemaArgument *argument);
MlirValue partAtenNone(PartRewrite *r);
MlirValue partAtenInt(PartRewrite *r, int64_t value);
MlirValue partAtenFloat(PartRewrite *r, double value);
MlirValue partAtenBool(PartRewrite *r, bool value);
MlirValue partAtenScalarType(PartRewrite *r, PartDtype dtype);
MlirValue partAtenInts(PartRewrite *r, const PartInts *values);
MlirValue partAtenDims(PartRewrite *r, PartDims dims);
MlirValue partAtenTensors(PartRewrite *r, const PartValues *tensors);

#endif

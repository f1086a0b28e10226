// What a decomposition rule works with: the arguments of its op, sizes that may
// be known only at run time, and builders that infer the types of pieces.
//
// Failure is sticky. Once an argument is not what a reader expects, readers
// give harmless values and builders give null, so a rule reads as plain
// arithmetic and its caller throws the pieces away.
#ifndef PART_TRANSFORMS_REWRITE_H
#define PART_TRANSFORMS_REWRITE_H

#include "Torch/Dialect/Builder.h"

typedef struct PartKnownConstant {
  PartTypeKind kind;
  int64_t number;
  MlirValue value;
} PartKnownConstant;

typedef struct PartRewrite {
  PartTorch *torch;
  PartBuilder builder;
  MlirOperation op;
  const char *detail;     // from the rule's row
  MlirValue self;         // the first operand
  const PartType *result; // the type of the first result
  MlirValue *replacements;
  PartKnownConstant constants[32];
  size_t constantCount, pieceCount;
  bool hasFailed;
} PartRewrite;

// A rule returns the first result, or null if it does not cover the case. Its
// results are cast to the dtypes that the op declares.
typedef struct PartRule {
  const char *ops; // space-separated, less `aten.` and `.default`
  MlirValue (*apply)(PartRewrite *r);
  const char *detail;
} PartRule;

// Offers the op's constant operands to its pieces.
void partRewriteAdoptConstants(PartRewrite *r);
// Sets a result other than the first.
void partRewriteGive(PartRewrite *r, intptr_t index, MlirValue value);

// Fails the rule unless `condition`. Returns whether it is still going.
static inline bool partRewriteNeeds(PartRewrite *r, bool condition) {
  if (!condition)
    r->hasFailed = true;
  return condition && !r->hasFailed;
}

// The type of a value tensor whose rank and dtype are known.
const PartType *partRewriteTensor(PartRewrite *r, MlirValue value);

// A dimension counted from the front. A scalar has the dimension 0.
static inline int partRewriteDim(PartRewrite *r, int64_t dim, int rank) {
  int count = rank ? rank : 1;
  if (!partRewriteNeeds(r, dim >= -count && dim < count))
    return 0;
  return (int)(dim < 0 ? dim + count : dim);
}

static inline int partAtenRank(PartRewrite *r, MlirValue tensor) {
  return partRewriteTensor(r, tensor)->rank;
}

static inline PartDtype partAtenDtype(PartRewrite *r, MlirValue tensor) {
  return partRewriteTensor(r, tensor)->dtype;
}

// Rules that many rows share. The first gives the operand itself. The others
// call the op `detail`, matching arguments by position or by name.
MlirValue partRuleIdentity(PartRewrite *r);
MlirValue partRuleSynonym(PartRewrite *r);
MlirValue partRuleOverload(PartRewrite *r);

// Sizes

typedef struct PartExtent {
  int64_t known;
  MlirValue value; // a !torch.int; null if the size is known
} PartExtent;

typedef struct PartExtents {
  int rank;
  PartExtent at[PartMaxRank];
} PartExtents;

// A set of dimensions, one bit each.
typedef uint64_t PartDims;

static inline PartDims partDimBit(int dim) {
  return dim >= 0 && dim < PartMaxRank ? (PartDims)1 << dim : 0;
}

// The dimensions from `first` up to, but not including, `end`.
static inline PartDims partDimRange(int first, int end) {
  return (partDimBit(end) - 1) & ~(partDimBit(first) - 1);
}

static inline PartExtent partKnown(int64_t size) {
  return (PartExtent){.known = size};
}

static inline bool partExtentIs(PartExtent extent, int64_t size) {
  return !extent.value.ptr && extent.known == size;
}

// `dim` may count from the back.
PartExtent partExtentAt(PartRewrite *r, MlirValue tensor, int dim);
// Fails unless the size is known.
int64_t partExtentKnown(PartRewrite *r, PartExtent extent);
PartExtent partExtentAdd(PartRewrite *r, PartExtent a, PartExtent b);
PartExtent partExtentSub(PartRewrite *r, PartExtent a, PartExtent b);
PartExtent partExtentMul(PartRewrite *r, PartExtent a, PartExtent b);
PartExtent partExtentDiv(PartRewrite *r, PartExtent a, PartExtent b); // floors
MlirValue partExtentValue(PartRewrite *r, PartExtent extent);

PartExtents partExtentsOf(PartRewrite *r, MlirValue tensor);
// The sizes from `first` up to `end`.
PartExtents partExtentsBetween(PartRewrite *r, const PartExtents *shape,
                               int first, int end);
void partExtentsInsert(PartRewrite *r, PartExtents *shape, int dim,
                       PartExtent extent);
void partExtentsAppend(PartRewrite *r, PartExtents *shape, PartExtent extent);
PartExtent partExtentsProduct(PartRewrite *r, const PartExtents *shape,
                              PartDims dims);
// Two sizes that are both dynamic are equal, as torch.export has it.
void partExtentsBroadcast(PartRewrite *r, PartExtents *shape,
                          const PartExtents *other);
MlirValue partExtentsValue(PartRewrite *r, const PartExtents *shape);
MlirType partExtentsType(PartRewrite *r, const PartExtents *shape,
                         PartDtype dtype);
#define PART_EXTENTS(...)                                                      \
  (&(PartExtents){sizeof((PartExtent[]){__VA_ARGS__}) / sizeof(PartExtent),    \
                  {__VA_ARGS__}})

// Arguments, by their names in the schema. Integers fit in 32 bits.

// Null if the argument is None, or this overload has none.
MlirValue partGiven(PartRewrite *r, const char *name);
int64_t partGivenInt(PartRewrite *r, const char *name);
bool partGivenFlag(PartRewrite *r, const char *name); // false if not given
double partGivenNumber(PartRewrite *r, const char *name, double fallback);
// Whether the argument is this constant. Never fails.
bool partGivenIs(PartRewrite *r, const char *name, double number);
PartInts partGivenInts(PartRewrite *r, const char *name);
// `count` integers, from a list of that many or of one.
PartInts partGivenIntsFor(PartRewrite *r, const char *name, int count);
int partGivenDim(PartRewrite *r, const char *name, int rank);
// From one dimension or a list. None and an empty list mean all of them.
PartDims partGivenDims(PartRewrite *r, const char *name, int rank);
PartExtent partGivenExtent(PartRewrite *r, const char *name);
PartExtents partGivenExtents(PartRewrite *r, const char *name);
// The items of a list that is not empty. The caller may change the array.
PartValues partGivenList(PartRewrite *r, const char *name);

// Pieces

// An op by its full name. Null and missing operands take their defaults.
MlirValue partAten(PartRewrite *r, const char *name, MlirType type,
                   size_t count, const MlirValue *operands);
#define PART_ATEN(r, name, type, ...)                                          \
  partAten(r, name, type, PART_VALUES(__VA_ARGS__))
// The same for several results. A null type pointer means those of the op that
// is being replaced. Null operands without a default become None.
MlirOperation partAtenOp(PartRewrite *r, const char *name, size_t resultCount,
                         const MlirType *types, size_t count,
                         const MlirValue *operands);

// Null if the argument has no default.
MlirValue partAtenDefault(PartRewrite *r, const PartSchemaArgument *argument);
MlirValue partAtenNone(PartRewrite *r);
MlirValue partAtenInt(PartRewrite *r, int64_t value);
MlirValue partAtenFloat(PartRewrite *r, double value);
MlirValue partAtenBool(PartRewrite *r, bool value);
MlirValue partAtenScalarType(PartRewrite *r, PartDtype dtype);
MlirValue partAtenInts(PartRewrite *r, const PartInts *values);
MlirValue partAtenDims(PartRewrite *r, PartDims dims);
MlirValue partAtenTensors(PartRewrite *r, const PartValues *tensors);
#define PART_INTS(...)                                                         \
  (&(PartInts){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),             \
               {__VA_ARGS__}})

// Elementwise pieces. Operands are tensors or numbers, and are broadcast and
// promoted as in PyTorch, with each cast written out.

// Null stays null.
MlirValue partAtenCast(PartRewrite *r, MlirValue tensor, PartDtype dtype);
// To the dtype in which PyTorch computes float functions: f32 or wider.
MlirValue partAtenWiden(PartRewrite *r, MlirValue tensor);
PartDtype partAtenPromoted(PartRewrite *r, MlirValue a, MlirValue b);
// `name` has neither namespace nor overload, as in "exp" and "mul".
MlirValue partAtenUnary(PartRewrite *r, const char *name, MlirValue tensor);
MlirValue partAtenBinary(PartRewrite *r, const char *name, MlirValue a,
                         MlirValue b);
// With a constant, which is an integer if it can be one and `a` is no float.
MlirValue partAtenWith(PartRewrite *r, const char *name, MlirValue a, double b);
MlirValue partAtenWhere(PartRewrite *r, MlirValue condition, MlirValue a,
                        MlirValue b);
// The bounds are numbers, or null.
MlirValue partAtenClamp(PartRewrite *r, MlirValue tensor, MlirValue low,
                        MlirValue high);

static inline MlirValue partAtenAdd(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "add", a, b);
}

static inline MlirValue partAtenSub(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "sub", a, b);
}

static inline MlirValue partAtenMul(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "mul", a, b);
}

static inline MlirValue partAtenDiv(PartRewrite *r, MlirValue a, MlirValue b) {
  return partAtenBinary(r, "div", a, b);
}

// Pieces that make tensors

// A number, or a tensor, as a tensor of `dtype`.
MlirValue partAtenAsTensor(PartRewrite *r, MlirValue value, PartDtype dtype);
MlirValue partAtenFull(PartRewrite *r, const PartExtents *shape,
                       MlirValue number, PartDtype dtype);
// 0, 1, 2 and so on.
MlirValue partAtenIota(PartRewrite *r, PartExtent count, PartDtype dtype);
// Whether a rule may spend memory on this many items.
bool partAtenTableFits(PartRewrite *r, int64_t count);
// A constant of a known shape, in f32 or f64.
MlirValue partAtenWeightTable(PartRewrite *r, const PartExtents *shape,
                              const double *items, PartDtype dtype);

// Pieces that move data. One that would change nothing gives its operand, and
// dimensions may count from the back.

MlirValue partAtenView(PartRewrite *r, MlirValue tensor,
                       const PartExtents *shape);
// Merges the dimensions from `first` up to `end`.
MlirValue partAtenFlatten(PartRewrite *r, MlirValue tensor, int first, int end);
MlirValue partAtenExpand(PartRewrite *r, MlirValue tensor,
                         const PartExtents *shape);
MlirValue partAtenPermute(PartRewrite *r, MlirValue tensor,
                          const PartInts *order);
MlirValue partAtenTranspose(PartRewrite *r, MlirValue tensor, int a, int b);
MlirValue partAtenMoveDim(PartRewrite *r, MlirValue tensor, int from, int to);
MlirValue partAtenUnsqueeze(PartRewrite *r, MlirValue tensor, int dim);
MlirValue partAtenSqueeze(PartRewrite *r, MlirValue tensor, PartDims dims);
// A negative `start` counts from the end.
MlirValue partAtenNarrow(PartRewrite *r, MlirValue tensor, int dim,
                         PartExtent start, PartExtent length);
// Leaves out `front` items at the start and `back` at the end.
MlirValue partAtenTrim(PartRewrite *r, MlirValue tensor, int dim, int64_t front,
                       int64_t back);
MlirValue partAtenSelect(PartRewrite *r, MlirValue tensor, int dim,
                         int64_t index);
MlirValue partAtenIndexSelect(PartRewrite *r, MlirValue tensor, int dim,
                              MlirValue index);
MlirValue partAtenFlip(PartRewrite *r, MlirValue tensor, int dim);
MlirValue partAtenCat(PartRewrite *r, int dim, size_t count,
                      const MlirValue *tensors);
// `amounts` are pairs, from the last dimension backwards. Null fills with zero.
MlirValue partAtenPad(PartRewrite *r, MlirValue tensor,
                      const PartExtents *amounts, MlirValue fill);

// Pieces that reduce or contract

MlirType partAtenReducedType(PartRewrite *r, MlirValue tensor, PartDims dims,
                             bool keepsDims, PartDtype dtype);
// `name` is "sum", "mean", "amax", "amin" or "any". The dtype stays.
MlirValue partAtenReduce(PartRewrite *r, const char *name, MlirValue tensor,
                         PartDims dims, bool keepsDims);
MlirValue partAtenMatmul(PartRewrite *r, MlirValue a, MlirValue b);
// `bias` may be null.
MlirValue partAtenLinear(PartRewrite *r, MlirValue input, MlirValue weight,
                         MlirValue bias);

#endif

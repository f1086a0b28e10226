#include "Transforms/Sizes/Bounds.h"

#include "Rewrite/Infer.h"
#include "Torch/Dialect/Builder.h"
#include "Torch/Ops/Indexing.h"
#include "Torch/Semantics/Symbols.h"

// A probe is a user of a value that is to be bounded. It follows the value
// through inlining, cloning and rewriting.
#define PROBE "builtin.unrealized_conversion_cast"

// These mark a read that has a variable of its own, and the division at hand.
#define VARIABLE "variable"
#define WATCHED "watched"

// Variable 0 is every number that is read from a tensor, but for those that are
// subtracted from another. Each of these and each symbol has its own.
enum { AllCorners = 4, MostVariables = 16, Prime = 1000003 };
// Every point of a period is tried, up to this length.
enum { LongestPeriod = 64, MostLongPeriods = 8 };
// How many ops may be visited at points that are tried just in case.
enum { SpareVisits = 20000, FewPoints = 4 };

typedef struct Search {
  PartTorch *torch;
  PartValues probed;
  PartPointerMap bounds;
  PartStringMap variables; // of the symbols, by name
  // The point at hand: which variables are least, and how far below their most
  // the others are.
  unsigned least;
  int64_t below;
  bool hasFailed;   // some shape could not be worked out
  int64_t quotient; // of the watched division
  PartOps longDivisions;
} Search;

static void addProbe(Search *s, MlirValue value, MlirOperation before,
                     PartOps *probes) {
  if (!partIsDynamic(s->torch, value) || partTypeOf(s->torch, value)->rank < 0)
    return;
  PartBuilder builder = partBuilderBefore(s->torch, before);
  MlirOperation probe = partBuildRaw(&builder, PROBE, 1, &value, 0, NULL, 0);
  partSetAttribute(probe, "probe",
                   mlirIntegerAttrGet(mlirIndexTypeGet(s->torch->context),
                                      (int64_t)s->probed.count));
  PART_PUSH(&s->torch->arena, &s->probed, value);
  PART_PUSH(&s->torch->arena, probes, probe);
}

// At the end of its block, a probe comes after any binding of the value.
static void addProbes(Search *s, MlirOperation holder, PartOps *probes) {
  PART_FOR_BLOCKS (block, holder) {
    MlirOperation end = mlirBlockGetTerminator(block);
    for (intptr_t i = 0; end.ptr && i < mlirBlockGetNumArguments(block); ++i)
      addProbe(s, mlirBlockGetArgument(block, i), end, probes);
    PART_FOR_OPS (op, block)
      for (intptr_t i = 0; end.ptr && i < mlirOperationGetNumResults(op); ++i)
        addProbe(s, partResult(op, i), end, probes);
  }
}

static void readProbe(Search *s, MlirOperation probe) {
  MlirAttribute index = partGetAttribute(probe, "probe");
  const PartType *type = partTypeOf(s->torch, partOperand(probe, 0));
  if (!index.ptr)
    return;
  if (!partIsTensor(type) || type->elements == PartDynamic) {
    s->hasFailed = true;
    return;
  }
  MlirValue value = s->probed.items[mlirIntegerAttrGetValueInt(index)];
  PartMapValue *known =
      partPointerMapAt(&s->torch->arena, &s->bounds, value.ptr);
  // What is known only where a symbol is least may be any larger elsewhere.
  if (!known->pointer && s->least > 1)
    return;
  if (!known->pointer)
    known->pointer = PART_NEW(&s->torch->arena, int64_t, PartSizeTrace + 1);
  int64_t *sizes = known->pointer;
  for (int i = 0; i < type->rank; ++i) {
    sizes[i] = type->sizes[i] > sizes[i] ? type->sizes[i] : sizes[i];
    sizes[PartSizeTrace] = (int64_t)(((uint64_t)sizes[PartSizeTrace] * Prime) +
                                     (uint64_t)type->sizes[i]);
  }
}

// One point

static int64_t choose(const Search *s, size_t variable, PartRange range) {
  int64_t most = range.most < PART_UNBOUNDED ? range.most : PART_UNBOUNDED;
  bool isLeast = variable < MostVariables && (s->least >> variable & 1);
  return isLeast || most - s->below < range.least ? range.least
                                                  : most - s->below;
}

static int64_t valueOfSymbol(MlirOperation symbol, void *userData) {
  const Search *s = userData;
  PartRange range = partSymbolRange(symbol);
  range.least =
      range.least ? range.least : 1; // most ops refuse an empty tensor
  return choose(s,
                partStringMapGet(&s->variables, partSymbolNameOf(symbol)).index,
                range);
}

static void setShape(PartTorch *torch, MlirValue value, const PartInts *shape) {
  mlirValueSetType(value, partTensorType(torch, shape->count, shape->items,
                                         partTypeOf(torch, value)->dtype));
}

// Takes a mask among an op's indices to be true throughout.
static void replaceMasks(PartTorch *torch, MlirOperation op) {
  MlirOperation list = partListOp(partOperand(op, 1));
  PartBuilder builder = partBuilderBefore(torch, op);
  PartValues indices = {0};
  for (intptr_t i = 0; list.ptr && partOperand(list, i).ptr; ++i) {
    MlirValue index = partOperand(list, i);
    const PartType *type = partTypeOf(torch, index);
    bool isMask = type->dtype == PartBool;
    MlirType places = partTensorType(torch, 1, &type->elements, PartInt64);
    if (isMask)
      index =
          partResult(partBuildRaw(&builder, PROBE, 0, NULL, 1, &places, 0), 0);
    for (int k = 0; k < (isMask ? type->rank : 1); ++k)
      PART_PUSH(&torch->arena, &indices, index);
  }
  if (list.ptr)
    mlirOperationSetOperand(op, 1,
                            partBuildList(&builder, "optional<vtensor>",
                                          indices.count, indices.items));
}

// Where data chooses the elements of a result, takes it to choose them all.
static bool takeLargest(PartTorch *torch, MlirOperation op) {
  bool isNonzero = partOpIsOneOf(torch, op, "aten.nonzero.default");
  if (!isNonzero && !partOpIsOneOf(torch, op, "aten.masked_select.default"))
    return false;
  PartInts all = partShapeOf(partTypeOf(torch, partOperand(op, 0))),
           mask = partShapeOf(partTypeOf(torch, partOperand(op, 1)));
  if (partIsDynamic(torch, partOperand(op, 0)) ||
      partIsDynamic(torch, partOperand(op, 1)) || !partBroadcast(&all, &mask))
    return false;
  int64_t count = partProduct(all.items, 0, all.count);
  PartInts most = isNonzero ? PART_INTS(count, all.count) : PART_INTS(count);
  if (!partAdmitsShape(partTypeOf(torch, partResult(op, 0)), most.count,
                       most.items))
    return false;
  setShape(torch, partResult(op, 0), &most);
  return true;
}

static void watchDivision(Search *s, MlirOperation op) {
  int64_t dividend = 0, divisor = 1;
  if (s->longDivisions.count && partGetAttribute(op, WATCHED).ptr &&
      partConstantInt(partOperand(op, 0), &dividend) &&
      partConstantInt(partOperand(op, 1), &divisor))
    s->quotient = (dividend / divisor) - (dividend % divisor < 0);
}

static PartOutcome visit(MlirOperation op, void *userData);

// NOLINTBEGIN(misc-no-recursion): as deep as the regions nest.
static void visitIf(Search *s, MlirOperation op) {
  PART_FOR_BLOCKS (block, op)
    partWalkBlock(s->torch, block, visit, s);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    PartInts most = partShapeOf(partTypeOf(s->torch, partResult(op, i)));
    bool isKnown = partIsDynamic(s->torch, partResult(op, i));
    PART_FOR_BLOCKS (block, op) {
      const PartType *type =
          partTypeOf(s->torch, partOperand(mlirBlockGetTerminator(block), i));
      isKnown =
          isKnown && type->elements != PartDynamic && type->rank == most.count;
      for (int k = 0; isKnown && k < most.count; ++k)
        most.items[k] =
            type->sizes[k] > most.items[k] ? type->sizes[k] : most.items[k];
    }
    if (isKnown)
      setShape(s->torch, partResult(op, i), &most);
  }
}

// A result has a bound only if a round leaves its shape as it was.
static void visitLoop(Search *s, MlirOperation op) {
  MlirBlock body = partFirstBlock(op);
  intptr_t count = mlirOperationGetNumResults(op);
  for (intptr_t i = 0; i < count; ++i)
    mlirValueSetType(mlirBlockGetArgument(body, i + 1),
                     mlirValueGetType(partOperand(op, i + 2)));
  partWalkBlock(s->torch, body, visit, s);
  for (intptr_t i = 0; i < count; ++i) {
    MlirType type =
        mlirValueGetType(partOperand(mlirBlockGetTerminator(body), i + 1));
    if (mlirTypeEqual(type, mlirValueGetType(partOperand(op, i + 2))))
      mlirValueSetType(partResult(op, i), type);
  }
}

// What cannot be worked out stays dynamic, and so does what depends on it.
static PartOutcome visit(MlirOperation op, void *userData) {
  Search *s = userData;
  PartTorch *torch = s->torch;
  PartInts shape;
  if (partOpIs(op, PROBE)) {
    readProbe(s, op);
  } else if (partOpIs(op, "torch.prim.If")) {
    visitIf(s, op);
  } else if (partOpIs(op, "torch.prim.Loop")) {
    visitLoop(s, op);
  } else if (partOpIs(op, "torch.bind_symbolic_shape")) {
    if (partIsDynamic(torch, partOperand(op, 0)) &&
        partBoundShape(op, valueOfSymbol, s, &shape))
      setShape(torch, partOperand(op, 0), &shape);
  } else if (partReadsScalar(torch, op) &&
             partTypeOf(torch, partResult(op, 0))->kind != PartTypeFloat) {
    PartBuilder builder = partBuilderBefore(torch, op);
    PartRange range = partAssertedRange(torch, partResult(op, 0));
    MlirAttribute own = partGetAttribute(op, VARIABLE);
    size_t variable = own.ptr ? (size_t)mlirIntegerAttrGetValueInt(own) : 0;
    return partReplaceOp(op,
                         partBuildInt(&builder, choose(s, variable, range)));
  } else if (!partHasDynamicResult(torch, op) || !takeLargest(torch, op)) {
    watchDivision(s, op);
    if (partOpIsOneOf(torch, op, "aten.index.Tensor"))
      replaceMasks(torch, op);
    return partInferResults(torch, op) == PartRewritten ? PartRewritten
                                                        : PartKept;
  }
  return PartKept;
}
// NOLINTEND(misc-no-recursion)

static void tryPoint(Search *s, MlirOperation function, unsigned least,
                     int64_t below) {
  MlirOperation copy = mlirOperationClone(function);
  s->least = least;
  s->below = below;
  s->hasFailed = false;
  partWalkBlock(s->torch, partFirstBlock(copy), visit, s);
  mlirOperationDestroy(copy);
}

// Choosing the points

// A slice that starts where a tensor says is longest if it starts at zero.
static void startAtZero(PartTorch *torch, MlirOperation slice) {
  enum { Start = 2, End };
  MlirValue start = partOperand(slice, Start);
  MlirOperation sum = partDefiningOp(partOperand(slice, End));
  for (intptr_t i = 0; i < 2 && partOpIsOneOf(torch, sum, "aten.add.int"); ++i)
    if (mlirValueEqual(partOperand(sum, i), start))
      mlirOperationSetOperand(slice, End, partOperand(sum, 1 - i));
  PartBuilder builder = partBuilderBefore(torch, slice);
  mlirOperationSetOperand(slice, Start, partBuildInt(&builder, 0));
}

static size_t variableFor(Search *s, MlirStringRef key) {
  PartMapValue *known = partStringMapAt(&s->torch->arena, &s->variables, key);
  return known->index = known->index ? known->index : s->variables.count;
}

// Records in `reads` which op has read from a tensor what `op` computes with.
static void followReads(Search *s, MlirOperation op, PartPointerMap *reads) {
  PartTorch *torch = s->torch;
  MlirOperation from[2];
  for (intptr_t i = 0; i < 2; ++i)
    from[i].ptr = partOperand(op, i).ptr
                      ? partPointerMapGet(reads, partOperand(op, i).ptr).pointer
                      : NULL;
  if (from[0].ptr && from[1].ptr && from[0].ptr != from[1].ptr &&
      partOpIsOneOf(torch, op, "aten.sub.int"))
    partSetAttribute(
        from[1], VARIABLE,
        mlirIntegerAttrGet(mlirIndexTypeGet(torch->context),
                           (int64_t)variableFor(s, PART_KEY(from[1]))));
  MlirOperation read = partReadsScalar(torch, op) ? op : from[!from[0].ptr];
  if (read.ptr && partResult(op, 0).ptr &&
      !partIsTensor(partTypeOf(torch, partResult(op, 0))))
    partPointerMapAt(&torch->arena, reads, partResult(op, 0).ptr)->pointer =
        read.ptr;
}

// Numbers the variables. Returns how many points near the top must be tried,
// and sets how many more can be afforded.
static int64_t survey(Search *s, MlirOperation function, int64_t *outSpare) {
  PartTorch *torch = s->torch;
  PartPointerMap reads = {0};
  int64_t period = 1, number = 0, count = 1;
  bool mayShrink = false;
  s->variables = (PartStringMap){0};
  s->longDivisions.count = 0;
  PART_FOR_NESTED_OPS (op, function) {
    ++count;
    if (partOpIs(op, "torch.symbolic_int"))
      variableFor(s, partSymbolNameOf(op));
    followReads(s, op, &reads);
    if (partOpIsOneOf(torch, op, "aten.slice.Tensor") &&
        partOperand(op, 3).ptr &&
        partPointerMapGet(&reads, partOperand(op, 2).ptr).pointer)
      startAtZero(torch, op);
    bool isByConstant = partConstantInt(partOperand(op, 1), &number);
    if (isByConstant && number > period &&
        partOpIsOneOf(torch, op, "aten.remainder.int aten.floordiv.int")) {
      period = number < LongestPeriod ? number : LongestPeriod;
      if (number > LongestPeriod && s->longDivisions.count < MostLongPeriods)
        PART_PUSH(&torch->arena, &s->longDivisions, op);
    }
    mayShrink |= partOpIsOneOf(torch, op,
                               isByConstant ? "aten.remainder.int"
                                            : "aten.sub.int aten.neg.int");
    mayShrink |= partOpIsOneOf(torch, op, "aten.slice.Tensor") &&
                 !partIsNone(partOperand(op, 2)) &&
                 !partConstantInt(partOperand(op, 2), &number);
  }
  *outSpare =
      SpareVisits / count < LongestPeriod ? SpareVisits / count : LongestPeriod;
  return !mayShrink ? 1 : period > *outSpare ? period : *outSpare;
}

static int64_t quotientAt(Search *s, MlirOperation function, int64_t below) {
  tryPoint(s, function, 0, below);
  return s->quotient;
}

// A remainder is least and largest on the two sides of a step in the quotient.
// The search for the step that is nearest to the top ends on those points.
static void findStep(Search *s, MlirOperation function,
                     MlirOperation division) {
  partSetAttribute(division, WATCHED, mlirUnitAttrGet(s->torch->context));
  int64_t top = quotientAt(s, function, 0), same = 0, other = LongestPeriod;
  for (; other <= INT32_MAX && quotientAt(s, function, other) == top;
       other *= 4)
    same = other;
  while (other <= INT32_MAX && other - same > 1) {
    int64_t middle = (same + other) / 2;
    *(quotientAt(s, function, middle) == top ? &same : &other) = middle;
  }
  partRemoveAttribute(division, WATCHED);
}

static void searchFrom(Search *s, MlirOperation entry,
                       const PartStringMap *functions) {
  MlirOperation function = mlirOperationClone(entry);
  partInlineCalls(function, functions);
  // The top itself may not be a size that the model takes, such as an odd one.
  int64_t spare = 0, needed = survey(s, function, &spare);
  for (int64_t below = 0;
       below < needed || (s->hasFailed && below < spare + FewPoints); ++below)
    tryPoint(s, function, 0, below);
  for (size_t i = 0; i < s->longDivisions.count && needed > 1; ++i)
    findStep(s, function, s->longDivisions.items[i]);
  size_t count = s->variables.count + 1;
  count = count < MostVariables ? count : MostVariables;
  for (unsigned least = 1; least < 1U << count; ++least) {
    size_t chosen = (size_t)__builtin_popcount(least);
    if (count <= AllCorners || chosen == 1 || chosen + 1 >= count)
      tryPoint(s, function, least, 0);
  }
  mlirOperationDestroy(function);
}

PartPointerMap partFindBounds(PartTorch *torch, MlirOperation module,
                              const PartOps *functions) {
  Search s = {.torch = torch};
  PartOps probes = {0};
  for (size_t i = 0; i < functions->count; ++i) {
    addProbes(&s, functions->items[i], &probes);
    PART_FOR_NESTED_OPS (op, functions->items[i])
      addProbes(&s, op, &probes);
  }
  PartStringMap byName = partFunctionsByName(&torch->arena, module);
  PART_FOR_OPS (op, partFirstBlock(module))
    if (probes.count && partIsPublicFunction(op))
      searchFrom(&s, op, &byName);
  while (probes.count)
    mlirOperationDestroy(PART_POP(&probes));
  return s.bounds;
}

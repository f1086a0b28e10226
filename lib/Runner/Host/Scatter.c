// Ops that write to a copy of a tensor at computed places.
#include "Runner/Host/Rows.h"

static PartStorage copyOfSelf(PartCode *code) {
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  partCodeCopy(code, &result, &self);
  return result;
}

// `combine` is an operator, or null to overwrite.
static void update(PartCode *code, const PartStorage *result,
                   const PartPlace *place, const char *combine,
                   PartScalar value) {
  if (combine)
    value =
        partCodeApply(code, partCodeLoad(code, result, place), combine, value);
  partCodeStore(code, result, place, value);
}

static bool writeIndexPut(PartCode *code, const char *detail) {
  (void)detail;
  PartIndexing indexing;
  if (!partReadIndexing(code->torch, code->op, &indexing))
    return false;
  PartStorage result = copyOfSelf(code);
  PartPlace from = partCodeForEach(code, &indexing.shape);
  PartPlace to = partCodeIndexed(code, &indexing, &result, &from);
  update(code, &result, &to, partCodeFlag(code, "accumulate") ? "+" : NULL,
         partCodeOperand(code, partCodeArgument(code, "values"),
                         &indexing.shape, &from));
  partCodeEnd(code);
  return true;
}

// Leaves `*combine` alone if the op has no `reduce`.
static bool readReduction(const PartCode *code, const char **combine) {
  static const struct {
    const char *names, *combine;
  } Reductions[] = {{"add sum mean", "+"},
                    {"multiply prod", "*"},
                    {"amax", "max"},
                    {"amin", "min"}};
  MlirValue name = partCodeArgument(code, "reduce");
  for (size_t i = 0; name.ptr && i < PART_COUNT(Reductions); ++i)
    if (partIsOneOf(partConstantString(name), Reductions[i].names))
      *combine = Reductions[i].combine;
  return !name.ptr || *combine;
}

// Divides each sum by its count. Integers round down.
static void takeMeans(PartCode *code, const PartStorage *sums,
                      const PartStorage *counts) {
  PartPlace place = partCodeForEach(code, &sums->shape);
  PartScalar count =
      partCodeApplyInt(code, partCodeLoad(code, counts, &place), "max", 1);
  PartScalar mean = partCodeApply(
      code,
      partCodeConvert(code, partCodeLoad(code, sums, &place), PartFloat64), "/",
      count);
  partCodeStore(code, sums, &place,
                partIsFloat(sums->dtype)
                    ? mean
                    : partCodeMath(code, "floor", mean, NULL));
  partCodeEnd(code);
}

// A reduction counts what each element holds, since the first value replaces it
// unless `include_self` is set.
static void reduceInto(PartCode *code, const PartStorage *result,
                       const PartStorage *counts, const PartPlace *place,
                       const char *combine, PartScalar value) {
  PartScalar count = partCodeLoad(code, counts, place);
  PartScalar combined =
      partCodeApply(code, partCodeLoad(code, result, place), combine, value);
  partCodeStore(code, result, place,
                partCodeSelect(code, count, combined, value));
  partCodeStore(code, counts, place, partCodeApplyInt(code, count, "+", 1));
}

static PartScalar loadSource(PartCode *code, MlirValue source,
                             const PartPlace *place) {
  PartScalar value;
  if (partTypeOf(code->torch, source)->rank > 0 &&
      partIsTensor(partTypeOf(code->torch, source))) {
    PartStorage tensor = partCodeInput(code, source);
    value = partCodeLoad(code, &tensor, place);
  } else {
    value = partCodeOperand(code, source, &(PartInts){0}, NULL);
  }
  MlirValue alpha = partCodeArgument(code, "alpha");
  return alpha.ptr
             ? partCodeApply(code, value, "*",
                             partCodeOperand(code, alpha, &(PartInts){0}, NULL))
             : value;
}

// scatter has one index for each element, and index_add and its like one for
// each slice.
static bool writeAlongDim(PartCode *code, const char *combine) {
  bool isBySlice = partStartsWith(
      partRef(partOpInfo(code->torch, code->op)->key), "aten.index");
  PartStorage index = partCodeNamed(code, "index"), result = copyOfSelf(code);
  int dim = 0;
  if (!partCodeDim(code, &result, &dim) || !readReduction(code, &combine))
    return false;
  PartInts shape = isBySlice ? result.shape : index.shape;
  if (isBySlice || !shape.count) {
    shape.count += !shape.count;
    shape.items[dim] = partSizeAlong(&index, 0);
  }
  for (int i = 0; i < result.shape.count; ++i)
    if (i != dim && i < shape.count && shape.items[i] > result.shape.items[i])
      return false;
  PartStorage counts = {0};
  if (partCodeArgument(code, "include_self").ptr) {
    counts = partCodeBuffer(code, PartInt64, result.shape);
    PartStorage first = partCodeVariable(
        code, partCodeInt(code, partCodeFlag(code, "include_self")));
    partCodeCopy(code, &counts, &first);
  }
  PartPlace from = partCodeForEach(code, &shape), to = from;
  PartPlace inSlices = {{from.at[dim]}};
  to.at[dim] = partCodeIndex(
      code, partCodeLoad(code, &index, isBySlice ? &inSlices : &from),
      partSizeAlong(&result, dim),
      strstr(partOpInfo(code->torch, code->op)->key, "fill"));
  PartScalar value = loadSource(code, partOperand(code->op, 3), &from);
  if (counts.name && combine)
    reduceInto(code, &result, &counts, &to, combine, value);
  else
    update(code, &result, &to, combine, value);
  partCodeEnd(code);
  if (counts.name &&
      partEquals(partConstantString(partCodeArgument(code, "reduce")), "mean"))
    takeMeans(code, &result, &counts);
  return true;
}

static bool writeMaskedScatter(PartCode *code, const char *detail) {
  (void)detail;
  PartStorage source = partCodeNamed(code, "source"), result = copyOfSelf(code);
  PartStorage taken = partCodeVariable(code, partCodeInt(code, 0));
  PartPlace to = partCodeForEach(code, &result.shape);
  partCodeIf(code, partCodeConvert(
                       code,
                       partCodeOperand(code, partCodeArgument(code, "mask"),
                                       &result.shape, &to),
                       PartBool));
  PartScalar next = partCodeLoad(code, &taken, NULL);
  PartPlace from = partCodeUnravel(code, &source, next);
  partCodeStore(code, &result, &to, partCodeLoad(code, &source, &from));
  partCodeStore(code, &taken, NULL, partCodeApplyInt(code, next, "+", 1));
  partCodeEnd(code);
  partCodeEnd(code);
  return true;
}

const PartHostRow partHostScatterRows[] = {
    {"aten.index_put.default aten._unsafe_index_put.default "
     "aten.index_put.hacked_twin",
     writeIndexPut, NULL},
    {"aten.scatter.src aten.scatter.value aten.scatter.reduce "
     "aten.scatter.value_reduce aten.scatter_reduce.two "
     "aten.index_copy.default "
     "aten.index_fill.int_Scalar aten.index_fill.int_Tensor "
     "aten.index_reduce.default",
     writeAlongDim, NULL},
    {"aten.scatter_add.default aten.index_add.default", writeAlongDim, "+"},
    {"aten.masked_scatter.default", writeMaskedScatter, NULL},
    {0},
};

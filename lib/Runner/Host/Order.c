// Ops that walk along a dimension: sorts and searches.
#include "Runner/Host/Rows.h"

// Opens a loop over the lines of `self` along `dim`.
static PartPlace forEachLine(PartCode *code, const PartStorage *self, int dim) {
  PartInts lines = self->shape;
  lines.count += !lines.count;
  lines.items[dim] = 1;
  return partCodeForEach(code, &lines);
}

static PartScalar forUpTo(PartCode *code, int64_t count) {
  return partCodeFor(code, partCodeInt(code, 0), partCodeInt(code, count));
}

static PartScalar loadAlong(PartCode *code, const PartStorage *self,
                            PartPlace line, int dim, PartScalar index) {
  line.at[dim] = index;
  return partCodeLoad(code, self, &line);
}

// Whether `a` is above `b`, where a NaN is above any number.
static PartScalar isAbove(PartCode *code, PartScalar a, PartScalar b) {
  PartScalar onlyA =
      partCodeApply(code, partCodeIsNaN(code, a), ">", partCodeIsNaN(code, b));
  return partCodeApply(code, partCodeApply(code, a, ">", b), "|", onlyA);
}

typedef struct Sort {
  const PartStorage *self;
  PartPlace line;
  int dim;
  int64_t size;
  bool descends;
} Sort;

// Merges each two runs of `width` indices, and keeps equal keys in order.
static void mergeRuns(PartCode *code, const Sort *sort, const PartStorage *from,
                      const PartStorage *to, int64_t width) {
  PartScalar run = forUpTo(code, (sort->size - 1) / (2 * width) + 1);
  PartScalar start = partCodeApplyInt(code, run, "*", 2 * width), bounds[2];
  for (int i = 0; i < 2; ++i)
    bounds[i] = partCodeApplyInt(
        code, partCodeApplyInt(code, start, "+", (i + 1) * width), "min",
        sort->size);
  PartStorage heads[] = {partCodeVariable(code, start),
                         partCodeVariable(code, bounds[0])};
  PartPlace next = {{partCodeFor(code, start, bounds[1])}};
  PartScalar at[2], hasMore[2], indices[2], keys[2];
  for (int i = 0; i < 2; ++i) {
    at[i] = partCodeLoad(code, &heads[i], NULL);
    hasMore[i] = partCodeApply(code, at[i], "<", bounds[i]);
    indices[i] = partCodeLoad(
        code, from,
        &(PartPlace){{partCodeApplyInt(code, at[i], "min", sort->size - 1)}});
    keys[i] = loadAlong(code, sort->self, sort->line, sort->dim, indices[i]);
  }
  PartScalar isSecondFirst =
      isAbove(code, keys[sort->descends], keys[!sort->descends]);
  PartScalar takesSecond = partCodeSelect(
      code, hasMore[0], partCodeApply(code, hasMore[1], "&", isSecondFirst),
      hasMore[1]);
  partCodeStore(code, to, &next,
                partCodeSelect(code, takesSecond, indices[1], indices[0]));
  partCodeStore(code, &heads[1], NULL,
                partCodeApply(code, at[1], "+", takesSecond));
  partCodeStore(code, &heads[0], NULL,
                partCodeApply(code, partCodeApplyInt(code, at[0], "+", 1), "-",
                              takesSecond));
  partCodeEnd(code);
  partCodeEnd(code);
}

// The indices that put one line in order.
static PartStorage sortLine(PartCode *code, const Sort *sort) {
  PartInts shape = {1, {sort->size}};
  PartStorage orders[] = {partCodeBuffer(code, PartInt64, shape),
                          partCodeBuffer(code, PartInt64, shape)};
  PartPlace place = partCodeForEach(code, &shape);
  partCodeStore(code, &orders[0], &place, place.at[0]);
  partCodeEnd(code);
  int current = 0;
  for (int64_t width = 1; width < sort->size; width *= 2, current = !current)
    mergeRuns(code, sort, &orders[current], &orders[!current], width);
  return orders[current];
}

static bool writeSort(PartCode *code, const char *givesOnlyIndices) {
  PartStorage self = partCodeNamed(code, "self"), values = partCodeResult(code);
  PartStorage indices = givesOnlyIndices ? values : partCodeResult(code);
  Sort sort = {.self = &self,
               .descends = partCodeFlag(code, "descending") ||
                           partCodeFlag(code, "largest")};
  if (!partCodeDim(code, &self, &sort.dim))
    return false;
  sort.size = partSizeAlong(&self, sort.dim);
  int64_t count = partSizeAlong(&values, sort.dim);
  PartInts shape = self.shape;
  shape.items[sort.dim] = count;
  if (count > sort.size || !partSameShape(&shape, &values.shape) ||
      !partSameShape(&shape, &indices.shape))
    return false;
  PartPlace to = sort.line = forEachLine(code, &self, sort.dim);
  PartStorage order = sortLine(code, &sort);
  to.at[sort.dim] = forUpTo(code, count);
  PartScalar index =
      partCodeLoad(code, &order, &(PartPlace){{to.at[sort.dim]}});
  if (!givesOnlyIndices)
    partCodeStore(code, &values, &to,
                  loadAlong(code, &self, to, sort.dim, index));
  partCodeStore(code, &indices, &to, index);
  partCodeEnd(code);
  partCodeEnd(code);
  return true;
}

// Counts the boundaries below each value, so their order does not matter.
static bool writeSearch(PartCode *code, const char *boundariesName) {
  PartStorage boundaries = partCodeNamed(code, boundariesName);
  PartStorage result = partCodeResult(code);
  int last = boundaries.shape.count - 1;
  if (last < 0)
    return false;
  bool isRight =
      partCodeFlag(code, "right") ||
      partEquals(partConstantString(partCodeArgument(code, "side")), "right");
  PartPlace place = partCodeForEach(code, &result.shape);
  PartScalar value = partCodeOperand(code, partCodeArgument(code, "self"),
                                     &result.shape, &place);
  PartStorage count = partCodeVariable(code, partCodeInt(code, 0));
  PartScalar boundary = loadAlong(code, &boundaries, place, last,
                                  forUpTo(code, boundaries.shape.items[last]));
  if (partIsFloat(value.dtype) && !partIsFloat(boundary.dtype))
    boundary = partCodeConvert(code, boundary, value.dtype);
  PartScalar isBelow = partCodeApply(
      code, partCodeApply(code, boundary, isRight ? "<=" : "<", value), "|",
      partCodeIsNaN(code, value));
  partCodeStore(
      code, &count, NULL,
      partCodeApply(code, partCodeLoad(code, &count, NULL), "+", isBelow));
  partCodeEnd(code);
  partCodeStore(code, &result, &place, partCodeLoad(code, &count, NULL));
  partCodeEnd(code);
  return true;
}

const PartHostRow partHostOrderRows[] = {
    {"aten.sort.default aten.sort.stable aten.topk.default", writeSort, NULL},
    {"aten.argsort.default aten.argsort.stable", writeSort, "only indices"},
    {"aten.searchsorted.Tensor aten.searchsorted.Scalar", writeSearch,
     "sorted_sequence"},
    {"aten.bucketize.Tensor aten.bucketize.Scalar", writeSearch, "boundaries"},
    {0},
};

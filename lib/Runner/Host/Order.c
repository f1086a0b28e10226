// Ops that walk along a dimension: sorts, searches, scans and reductions.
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

// What a sum or a product is kept in while it is formed.
static PartScalar identityOf(PartCode *code, const char *combine,
                             PartDtype dtype) {
  bool isOne = partIsOneOf(partRef(combine), "* &");
  return partCodeNumber(code, partIsFloat(dtype) ? PartFloat64 : dtype, isOne);
}

static bool writeScan(PartCode *code, const char *combine) {
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  int dim = 0;
  if (!partCodeDim(code, &self, &dim) ||
      !partSameShape(&self.shape, &result.shape))
    return false;
  PartPlace place = forEachLine(code, &self, dim);
  PartStorage total =
      partCodeVariable(code, identityOf(code, combine, result.dtype));
  place.at[dim] = forUpTo(code, partSizeAlong(&self, dim));
  PartScalar item =
      partCodeConvert(code, partCodeLoad(code, &self, &place), result.dtype);
  PartScalar next =
      partCodeApply(code, partCodeLoad(code, &total, NULL), combine, item);
  partCodeStore(code, &total, NULL, next);
  partCodeStore(code, &result, &place, next);
  partCodeEnd(code);
  partCodeEnd(code);
  return true;
}

// `self` as the dimensions that stay, and those that are reduced.
typedef struct Reduction {
  PartInts outer, inner; // each has size one where the other has the dimension
  bool isReduced[PartMaxRank];
} Reduction;

static bool readReduction(PartCode *code, const PartStorage *self,
                          Reduction *out) {
  *out = (Reduction){.outer = self->shape, .inner = self->shape};
  uint64_t dims = 0;
  if (!partArgumentDims(code->torch, code->op, self->shape.count, &dims))
    return false;
  bool reducesAll = !dims && (partIsNone(partCodeArgument(code, "dim")) ||
                              !partOpIsOneOf(code->torch, code->op,
                                             "aten.any.dims aten.all.dims"));
  for (int i = 0; i < self->shape.count; ++i) {
    out->isReduced[i] = ((dims >> i) & 1) || reducesAll;
    (out->isReduced[i] ? &out->outer : &out->inner)->items[i] = 1;
  }
  return true;
}

// Opens the loop over one reduced group, and loads its next element.
static PartScalar forEachReduced(PartCode *code, const Reduction *reduction,
                                 const PartStorage *self, PartPlace place,
                                 PartScalar *outPosition) {
  PartPlace inner = partCodeForEach(code, &reduction->inner);
  *outPosition = partCodeInt(code, 0);
  for (int i = 0; i < self->shape.count; ++i) {
    if (!reduction->isReduced[i])
      continue;
    place.at[i] = inner.at[i];
    *outPosition =
        partCodeAffine(code, *outPosition, self->shape.items[i], inner.at[i]);
  }
  return partCodeLoad(code, self, &place);
}

static void storeReduced(PartCode *code, const Reduction *reduction,
                         const PartPlace *place, const PartStorage *result,
                         PartScalar value) {
  bool keepsDims = result->shape.count == reduction->outer.count;
  PartInts shape = {0};
  PartPlace to = {0};
  for (int i = 0; i < reduction->outer.count; ++i) {
    if (reduction->isReduced[i] && !keepsDims)
      continue;
    to.at[shape.count] = place->at[i];
    shape.items[shape.count++] = reduction->outer.items[i];
  }
  code->isBroken = code->isBroken || !partSameShape(&shape, &result->shape);
  partCodeStore(code, result, &to, value);
}

static bool writeReduce(PartCode *code, const char *combine) {
  PartStorage self = partCodeNamed(code, "self"), result = partCodeResult(code);
  Reduction reduction;
  if (!readReduction(code, &self, &reduction))
    return false;
  PartDtype dtype =
      partIsOneOf(partRef(combine), "& |") ? PartBool : result.dtype;
  PartPlace place = partCodeForEach(code, &reduction.outer);
  PartStorage total = partCodeVariable(code, identityOf(code, combine, dtype));
  PartScalar position;
  PartScalar item = partCodeConvert(
      code, forEachReduced(code, &reduction, &self, place, &position), dtype);
  partCodeStore(
      code, &total, NULL,
      partCodeApply(code, partCodeLoad(code, &total, NULL), combine, item));
  partCodeEnd(code);
  storeReduced(code, &reduction, &place, &result,
               partCodeLoad(code, &total, NULL));
  partCodeEnd(code);
  return true;
}

// The first largest or smallest element, or the first NaN, and where it is.
static bool writeExtreme(PartCode *code, const char *beats) {
  PartStorage self = partCodeNamed(code, "self");
  Reduction reduction;
  if (!readReduction(code, &self, &reduction))
    return false;
  PartPlace place = partCodeForEach(code, &reduction.outer);
  PartStorage best[] = {
      partCodeVariable(code, partCodeNumber(code, self.dtype, 0)),
      partCodeVariable(code, partCodeInt(code, 0))};
  PartScalar position;
  PartScalar item = forEachReduced(code, &reduction, &self, place, &position);
  PartScalar held = partCodeLoad(code, &best[0], NULL);
  PartScalar wins =
      partCodeApply(code, partCodeApply(code, item, beats, held), "|",
                    partCodeApply(code, partCodeIsNaN(code, item), ">",
                                  partCodeIsNaN(code, held)));
  partCodeIf(code, partCodeApply(code, wins, "|",
                                 partCodeApplyInt(code, position, "==", 0)));
  partCodeStore(code, &best[0], NULL, item);
  partCodeStore(code, &best[1], NULL, position);
  partCodeEnd(code);
  partCodeEnd(code);
  int first = partOpIsOneOf(code->torch, code->op,
                            "aten.argmax.default aten.argmin.default");
  for (int i = first; i < 2 && partResult(code->op, i - first).ptr; ++i) {
    PartStorage result = partCodeResult(code);
    storeReduced(code, &reduction, &place, &result,
                 partCodeLoad(code, &best[i], NULL));
  }
  partCodeEnd(code);
  return true;
}

const PartHostRow partHostOrderRows[] = {
    {"aten.sort.default aten.sort.stable aten.topk.default", writeSort, NULL},
    {"aten.argsort.default aten.argsort.stable", writeSort, "only indices"},
    {"aten.searchsorted.Tensor aten.searchsorted.Scalar", writeSearch,
     "sorted_sequence"},
    {"aten.bucketize.Tensor aten.bucketize.Scalar", writeSearch, "boundaries"},
    {"aten.cumsum.default", writeScan, "+"},
    {"aten.cumprod.default", writeScan, "*"},
    {"aten.sum.default aten.sum.dim_IntList", writeReduce, "+"},
    {"aten.prod.default aten.prod.dim_int", writeReduce, "*"},
    {"aten.any.default aten.any.dim aten.any.dims", writeReduce, "|"},
    {"aten.all.default aten.all.dim aten.all.dims", writeReduce, "&"},
    {"aten.max.default aten.max.dim aten.amax.default aten.argmax.default",
     writeExtreme, ">"},
    {"aten.min.default aten.min.dim aten.amin.default aten.argmin.default",
     writeExtreme, "<"},
    {0},
};

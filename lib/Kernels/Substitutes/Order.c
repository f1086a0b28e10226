// Sorts, scans, and scatters that reduce.
#include "Kernels/Substitutes/Families.h"

static MlirType retyped(PartRewrite *r, MlirValue tensor, PartDtype dtype) {
  const PartType *type = partRewriteTensor(r, tensor);
  return partTensorType(r->torch, type->rank, type->sizes, dtype);
}

static int givenDim(PartRewrite *r) {
  return partGivenDim(&r->call, "dim", partAtenRank(r, r->self));
}

static MlirValue gather(PartRewrite *r, MlirValue x, int dim, MlirValue index) {
  return PART_ATEN(r, "aten.gather.default",
                   retyped(r, index, partAtenDtype(r, x)), x,
                   partAtenInt(r, dim), index);
}

// 0, 1, 2 and so on along `dim`, to be broadcast to `rank`.
static MlirValue placesAlong(PartRewrite *r, PartExtent count, int dim,
                             int rank) {
  MlirValue places = partAtenIota(r, count, PartInt64);
  while (++dim < rank)
    places = partAtenUnsqueeze(r, places, -1);
  return places;
}

// Sorts

typedef struct Sorted {
  MlirValue values, indices;
} Sorted;

// Equal elements come in any order.
static Sorted sortByTopk(PartRewrite *r, MlirValue x, int dim, bool descends) {
  MlirType types[] = {partRewriteTensor(r, x)->type, retyped(r, x, PartInt64)};
  MlirValue count = partExtentValue(r, partExtentAt(r, x, dim));
  MlirOperation op = partAtenOp(
      r, "aten.topk.default", 2, types,
      PART_VALUES(x, count, partAtenInt(r, dim), partAtenBool(r, descends)));
  return op.ptr ? (Sorted){partResult(op, 0), partResult(op, 1)} : (Sorted){0};
}

// Sorts again, by the run of equal values and then by the index.
static MlirValue stableIndices(PartRewrite *r, Sorted sorted, int dim) {
  MlirValue x = sorted.values;
  MlirValue pair[] = {partAtenNarrow(r, x, dim, partKnown(0), partKnown(1)),
                      partAtenTrim(r, x, dim, 0, 1)};
  MlirValue before = partAtenCat(r, dim, 2, pair);
  MlirValue areNan =
      partAtenBinary(r, "logical_and", partAtenUnary(r, "isnan", x),
                     partAtenUnary(r, "isnan", before));
  MlirValue starts =
      partAtenBinary(r, "ne", partAtenBinary(r, "ne", x, before), areNan);
  MlirValue run = PART_ATEN(r, "aten.cumsum.default", retyped(r, x, PartInt64),
                            starts, partAtenInt(r, dim));
  MlirValue key =
      partAtenAdd(r, partAtenWith(r, "mul", run, 0x1p31), sorted.indices);
  return partAtenWith(r, "bitwise_and", sortByTopk(r, key, dim, false).values,
                      INT32_MAX);
}

static MlirValue sort(PartRewrite *r) {
  int dim = givenDim(r);
  Sorted sorted = sortByTopk(r, partAtenLift(r, r->self), dim,
                             partGivenFlag(&r->call, "descending"));
  MlirValue indices = partAtenUnlift(r, stableIndices(r, sorted, dim));
  partRewriteGive(r, 1, indices);
  return r->detail ? indices : partAtenUnlift(r, sorted.values);
}

// Scans

// As Python's x[start:end], of `length` items if the size is known.
static MlirValue slice(PartRewrite *r, MlirValue x, int dim, int64_t start,
                       int64_t end, int64_t length) {
  PartExtents shape = partExtentsOf(r, x);
  if (!shape.at[dim].value.ptr)
    shape.at[dim] = partKnown(length);
  return PART_ATEN(
      r, "aten.slice.Tensor", partExtentsType(r, &shape, partAtenDtype(r, x)),
      x, partAtenInt(r, dim), partAtenInt(r, start), partAtenInt(r, end));
}

// Each round doubles how many elements an element has been combined with. A
// product starts again wherever `keys` changes, unless that is null.
static MlirValue scan(PartRewrite *r, const char *name, MlirValue x, int dim,
                      MlirValue keys) {
  PartExtent extent = partExtentAt(r, x, dim);
  int64_t size = extent.value.ptr ? INT32_MAX : extent.known;
  for (int64_t reach = 1; reach < size; reach *= 2) {
    MlirValue earlier = slice(r, x, dim, 0, -reach, size - reach);
    if (keys.ptr)
      earlier = partAtenWhere(
          r,
          partAtenBinary(r, "eq",
                         slice(r, keys, dim, reach, size, size - reach),
                         slice(r, keys, dim, 0, -reach, size - reach)),
          earlier, partAtenAsTensor(r, partAtenInt(r, 1), partAtenDtype(r, x)));
    MlirValue parts[] = {
        slice(r, x, dim, 0, reach, reach),
        partAtenBinary(r, name, slice(r, x, dim, reach, size, size - reach),
                       earlier)};
    x = partAtenCat(r, dim, 2, parts);
  }
  return x;
}

static MlirValue cumulativeProduct(PartRewrite *r) {
  MlirValue x = partAtenLift(r, partAtenCast(r, r->self, r->result->dtype));
  x = partIsFloat(r->result->dtype) ? partAtenWiden(r, x) : x;
  return partAtenUnlift(r, scan(r, "mul", x, givenDim(r), (MlirValue){0}));
}

// The index is that of the last element that equals the extreme.
static MlirValue cumulativeExtreme(PartRewrite *r) {
  int dim = givenDim(r);
  MlirValue x = partAtenLift(r, r->self),
            values = scan(r, r->detail, x, dim, (MlirValue){0});
  MlirValue isExtreme =
      partAtenBinary(r, "logical_or", partAtenBinary(r, "eq", x, values),
                     partAtenUnary(r, "isnan", x));
  MlirValue places = partAtenWhere(
      r, isExtreme,
      placesAlong(r, partExtentAt(r, x, dim), dim, partAtenRank(r, x)),
      partAtenInt(r, 0));
  partRewriteGive(
      r, 1, partAtenUnlift(r, scan(r, "maximum", places, dim, (MlirValue){0})));
  return partAtenUnlift(r, values);
}

// The kernels for `amax` and `amin` abort on a tensor that is empty at run
// time. `detail` is the op that also gives an index.
static MlirValue extremeByDims(PartRewrite *r) {
  const PartType *type = partRewriteTensor(r, r->self);
  PartDims dims = partGivenDims(&r->call, "dim", type->rank);
  MlirValue x = r->self;
  partRewriteNeeds(r, type->elements == PartDynamic);
  for (int dim = 0; dim < type->rank && !PART_FAILED(r); ++dim) {
    if (!(dims & partDimBit(dim)))
      continue;
    MlirType types[] = {
        partAtenReducedType(r, x, partDimBit(dim), true, type->dtype),
        partAtenReducedType(r, x, partDimBit(dim), true, PartInt64)};
    MlirOperation op =
        partAtenOp(r, r->detail, 2, types,
                   PART_VALUES(x, partAtenInt(r, dim), partAtenBool(r, true)));
    x = op.ptr ? partResult(op, 0) : x;
  }
  return partAtenSqueeze(r, x, partGivenFlag(&r->call, "keepdim") ? 0 : dims);
}

// Scatters

typedef struct Scatter {
  MlirValue self, index, source;
  int dim;
} Scatter;

static MlirValue scatter(PartRewrite *r, const char *name, Scatter s,
                         MlirValue into, MlirValue source) {
  return PART_ATEN(r, name, partRewriteTensor(r, into)->type, into,
                   partAtenInt(r, s.dim), s.index, source);
}

// Puts `identity` where the op's own elements are to be left out.
static MlirValue startOf(PartRewrite *r, Scatter s, MlirValue self,
                         int64_t identity) {
  return partGivenFlag(&r->call, "include_self")
             ? self
             : scatter(r, "aten.scatter.value", s, self,
                       partAtenInt(r, identity));
}

static MlirValue scatterSum(PartRewrite *r, Scatter s, MlirValue self,
                            MlirValue source) {
  return scatter(r, "aten.scatter_add.default", s, startOf(r, s, self, 0),
                 source);
}

static MlirValue scatterMean(PartRewrite *r, Scatter s) {
  MlirValue one = partAtenInt(r, 1);
  MlirValue sum = scatterSum(r, s, s.self, s.source);
  MlirValue count =
      scatterSum(r, s, partAtenFullLike(r, s.self, one, PartInt64),
                 partAtenFullLike(r, s.index, one, PartInt64));
  if (partIsFloat(r->result->dtype))
    return partAtenDiv(r, sum, count);
  return PART_ATEN(r, "aten.floor_divide.default", retyped(r, sum, PartInt64),
                   sum, count);
}

// The kernel writes in order, so the extreme stays if it comes last. A NaN
// counts as the largest.
static MlirValue scatterExtreme(PartRewrite *r, Scatter s, bool isLeast) {
  bool negates = isLeast && partIsFloat(r->result->dtype);
  MlirValue key = negates ? partAtenUnary(r, "neg", s.source) : s.source;
  MlirValue order = sortByTopk(r, key, s.dim, isLeast && !negates).indices;
  s.index = gather(r, s.index, s.dim, order);
  MlirValue extremes = scatter(r, "aten.scatter.src", s, s.self,
                               gather(r, s.source, s.dim, order));
  return partGivenFlag(&r->call, "include_self")
             ? partAtenBinary(r, isLeast ? "minimum" : "maximum", s.self,
                              extremes)
             : extremes;
}

// In the order of their indices, the last element of each gets their product.
static MlirValue scatterProduct(PartRewrite *r, Scatter s) {
  Sorted sorted = sortByTopk(r, s.index, s.dim, false);
  s.index = sorted.values;
  MlirValue products = gather(r, s.source, s.dim, sorted.indices);
  products =
      partIsFloat(r->result->dtype) ? partAtenWiden(r, products) : products;
  products = scan(r, "mul", products, s.dim, s.index);
  MlirValue old = gather(r, startOf(r, s, s.self, 1), s.dim, s.index);
  return scatter(
      r, "aten.scatter.src", s, s.self,
      partAtenCast(r, partAtenMul(r, old, products), r->result->dtype));
}

static MlirValue scatterReduce(PartRewrite *r) {
  MlirStringRef how = partConstantString(partGiven(&r->call, "reduce"));
  Scatter s = {
      partAtenLift(r, r->self),
      partAtenLift(r, partAtenCast(r, partGiven(&r->call, "index"), PartInt64)),
      partAtenLift(r, partGiven(&r->call, "src")), givenDim(r)};
  if (!partRewriteTensor(r, s.index)->elements)
    return r->self;
  for (int dim = 0; dim < partAtenRank(r, s.index); ++dim)
    s.source = partAtenNarrow(r, s.source, dim, partKnown(0),
                              partExtentAt(r, s.index, dim));
  partRewriteNeeds(r, partIsOneOf(how, "sum mean prod amax amin"));
  return partAtenUnlift(r, partEquals(how, "sum")
                               ? scatterSum(r, s, s.self, s.source)
                           : partEquals(how, "mean") ? scatterMean(r, s)
                           : partEquals(how, "prod")
                               ? scatterProduct(r, s)
                               : scatterExtreme(r, s, partEquals(how, "amin")));
}

const PartRule partOrderSubstitutes[] = {
    {"sort sort.stable", sort, NULL},
    {"argsort.stable", sort, "indices"},
    {"cumprod", cumulativeProduct, NULL},
    {"cummax", cumulativeExtreme, "maximum"},
    {"cummin", cumulativeExtreme, "minimum"},
    {"amax", extremeByDims, "aten.max.dim"},
    {"amin", extremeByDims, "aten.min.dim"},
    {"scatter_reduce.two", scatterReduce, NULL},
    {0},
};

// Contractions over named dimensions, from left to right, each a `bmm`.
#include "Rewrite/Rules/Rules.h"

// Labels number the letters in the order of ASCII, then the dimensions that an
// ellipsis stands for, from the last.
enum { Letters = 26, FirstHidden = 2 * Letters, LabelCount = 64 };
typedef PartDims Labels;

typedef struct Term {
  MlirValue value;
  int rank;
  int labels[PartMaxRank];
} Term;

static Labels labelsOf(const Term *term) {
  Labels labels = 0;
  for (int dim = 0; dim < term->rank; ++dim)
    labels |= partDimBit(term->labels[dim]);
  return labels;
}

static int dimOf(const Term *term, int label) {
  for (int dim = 0; dim < term->rank; ++dim)
    if (term->labels[dim] == label)
      return dim;
  return -1;
}

static void addLabel(PartRewrite *r, Term *term, int label) {
  if (partRewriteNeeds(r, term->rank < PartMaxRank && label >= 0 &&
                              label < LabelCount))
    term->labels[term->rank++] = label;
}

static void addLabelsOf(PartRewrite *r, Term *term, const Term *from,
                        Labels wanted) {
  for (int dim = 0; dim < from->rank; ++dim)
    if (wanted & partDimBit(from->labels[dim]))
      addLabel(r, term, from->labels[dim]);
}

static int letterLabel(char letter) {
  if (letter >= 'a' && letter <= 'z')
    return Letters + letter - 'a';
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' : -1;
}

static Term readTerm(PartRewrite *r, MlirStringRef text, MlirValue value,
                     int rank) {
  Term term = {.value = value};
  int hidden = rank;
  for (size_t i = 0; i < text.length && hidden >= 0; ++i)
    hidden -= letterLabel(text.data[i]) >= 0;
  while (text.length && !PART_FAILED(r)) {
    if (partConsume(&text, "...")) {
      for (; hidden > 0; --hidden)
        addLabel(r, &term, FirstHidden + hidden - 1);
    } else if (!partConsume(&text, " ")) {
      addLabel(r, &term, letterLabel(*text.data++));
      --text.length;
    }
  }
  partRewriteNeeds(r, term.rank == rank);
  return term;
}

// Orders the dimensions as the labels of `order`, which must be the same set.
static MlirValue arranged(PartRewrite *r, const Term *term, const Term *order) {
  PartInts dims = {.count = order->rank};
  for (int dim = 0; dim < order->rank; ++dim) {
    dims.items[dim] = dimOf(term, order->labels[dim]);
    partRewriteNeeds(r, dims.items[dim] >= 0);
  }
  return partAtenPermute(r, term->value, &dims);
}

// A label that is repeated names a diagonal, which becomes the last dimension.
static void takeDiagonals(PartRewrite *r, Term *term) {
  for (int dim = 1; dim < term->rank && !PART_FAILED(r); ++dim) {
    int label = term->labels[dim], first = dimOf(term, label);
    if (first == dim)
      continue;
    Term rest = {0};
    PartExtents from = partExtentsOf(r, term->value), shape = {0};
    for (int i = 0; i <= term->rank; ++i)
      if (i != first && i != dim) {
        addLabel(r, &rest, i < term->rank ? term->labels[i] : label);
        partExtentsAppend(r, &shape, from.at[i < term->rank ? i : dim]);
      }
    rest.value = PART_ATEN(
        r, "aten.diagonal.default",
        partExtentsType(r, &shape, partAtenDtype(r, term->value)), term->value,
        partAtenInt(r, 0), partAtenInt(r, first), partAtenInt(r, dim));
    *term = rest;
    dim = 0;
  }
}

static void sumOver(PartRewrite *r, Term *term, Labels labels) {
  Term rest = {0};
  PartDims dims = 0;
  for (int dim = 0; dim < term->rank; ++dim)
    if (labels & partDimBit(term->labels[dim]))
      dims |= partDimBit(dim);
  addLabelsOf(r, &rest, term, ~labels);
  rest.value = partAtenReduce(r, "sum", term->value, dims, false);
  *term = rest;
}

// Drops the dimensions of size one that `other` would broadcast.
static void dropBroadcasts(PartRewrite *r, Term *term, const Term *other) {
  Term rest = {0};
  PartDims dims = 0;
  for (int dim = 0; dim < term->rank; ++dim) {
    int theirs = dimOf(other, term->labels[dim]);
    if (theirs >= 0 && partExtentIs(partExtentAt(r, term->value, dim), 1) &&
        !partExtentIs(partExtentAt(r, other->value, theirs), 1))
      dims |= partDimBit(dim);
    else
      addLabel(r, &rest, term->labels[dim]);
  }
  rest.value = partAtenSqueeze(r, term->value, dims);
  *term = rest;
}

// Views `term` as three dimensions, each the product of a group of labels in
// the order in which `orders` has them.
static MlirValue grouped(PartRewrite *r, const Term *term,
                         const Term *const orders[3], const Labels groups[3]) {
  Term order = {0};
  int ends[4] = {0};
  for (int i = 0; i < 3; ++i) {
    addLabelsOf(r, &order, orders[i], groups[i]);
    ends[i + 1] = order.rank;
  }
  PartExtents from = {0}, shape = {.rank = 3};
  for (int dim = 0; dim < order.rank; ++dim)
    partExtentsAppend(
        r, &from, partExtentAt(r, term->value, dimOf(term, order.labels[dim])));
  for (int i = 0; i < 3; ++i)
    shape.at[i] =
        partExtentsProduct(r, &from, partDimRange(ends[i], ends[i + 1]));
  return partAtenView(r, arranged(r, term, &order), &shape);
}

static Term contract(PartRewrite *r, Term a, Term b, Labels needed) {
  dropBroadcasts(r, &a, &b);
  dropBroadcasts(r, &b, &a);
  Labels shared = labelsOf(&a) & labelsOf(&b);
  sumOver(r, &a, ~(needed | shared));
  sumOver(r, &b, ~(needed | shared));
  Labels batch = shared & needed, summed = shared & ~needed;
  MlirValue left = grouped(r, &a, (const Term *[]){&a, &a, &a},
                           (Labels[]){batch, ~shared, summed});
  MlirValue right = grouped(r, &b, (const Term *[]){&a, &a, &b},
                            (Labels[]){batch, summed, ~shared});
  Term product = {0};
  addLabelsOf(r, &product, &a, batch);
  addLabelsOf(r, &product, &a, ~shared);
  addLabelsOf(r, &product, &b, ~shared);
  PartExtents shape = {0};
  for (int dim = 0; dim < product.rank; ++dim) {
    const Term *owner = dimOf(&a, product.labels[dim]) >= 0 ? &a : &b;
    partExtentsAppend(
        r, &shape,
        partExtentAt(r, owner->value, dimOf(owner, product.labels[dim])));
  }
  product.value = partAtenView(
      r, summed ? partAtenMatmul(r, left, right) : partAtenMul(r, left, right),
      &shape);
  return product;
}

// Without an arrow, the result has the hidden dimensions, then the letters that
// occur once.
static Term impliedResult(PartRewrite *r, Labels seen, Labels repeated) {
  Term result = {0};
  for (int label = LabelCount - 1; label >= FirstHidden; --label)
    if (seen & partDimBit(label))
      addLabel(r, &result, label);
  for (int label = 0; label < FirstHidden; ++label)
    if (seen & ~repeated & partDimBit(label))
      addLabel(r, &result, label);
  return result;
}

static Term readOperand(PartRewrite *r, MlirStringRef *inputs,
                        MlirValue value) {
  return readTerm(r, partSplit(inputs, ','), value, partAtenRank(r, value));
}

static MlirValue einsum(PartRewrite *r) {
  MlirStringRef output = partConstantString(r->self);
  PartValues operands = partGivenList(r, "tensors");
  if (!partRewriteNeeds(r, output.data))
    return (MlirValue){0};
  bool hasArrow = partContains(output, partRef("->"));
  MlirStringRef inputs = partSplit(&output, '-'), rest = inputs;
  size_t lastUser[LabelCount] = {0};
  Labels seen = 0, repeated = 0;
  for (size_t i = 0; i < operands.count; ++i) {
    Term term = readOperand(r, &rest, operands.items[i]);
    for (int dim = 0; dim < term.rank; ++dim) {
      repeated |= seen & partDimBit(term.labels[dim]);
      seen |= partDimBit(term.labels[dim]);
    }
    for (int label = 0; label < LabelCount; ++label)
      if (dimOf(&term, label) >= 0)
        lastUser[label] = i;
  }
  partRewriteNeeds(r, !rest.length && hasArrow == partConsume(&output, ">"));
  Term result = hasArrow ? readTerm(r, output, (MlirValue){0}, r->result->rank)
                         : impliedResult(r, seen, repeated);
  Term done = {0};
  for (size_t i = 0; i < operands.count && !PART_FAILED(r); ++i) {
    Term term = readOperand(
        r, &inputs, partAtenCast(r, operands.items[i], r->result->dtype));
    takeDiagonals(r, &term);
    Labels needed = labelsOf(&result);
    for (int label = 0; label < LabelCount; ++label)
      needed |= lastUser[label] > i ? partDimBit(label) : 0;
    done = i ? contract(r, done, term, needed) : term;
  }
  sumOver(r, &done, ~labelsOf(&result));
  return arranged(r, &done, &result);
}

static MlirValue tensordot(PartRewrite *r) {
  Term a = {.value = r->self}, b = {.value = partGiven(&r->call, "other")};
  PartInts left = partGivenInts(&r->call, "dims_self");
  PartInts right = partGivenInts(&r->call, "dims_other");
  for (int dim = 0; dim < partAtenRank(r, a.value); ++dim)
    addLabel(r, &a, dim);
  for (int dim = 0; dim < partAtenRank(r, b.value); ++dim)
    addLabel(r, &b, a.rank + dim);
  for (int i = 0; i < left.count; ++i)
    b.labels[partCheckDim(&r->call, right.items[i], b.rank)] =
        partCheckDim(&r->call, left.items[i], a.rank);
  partRewriteNeeds(r, left.count == right.count);
  return contract(r, a, b, labelsOf(&a) ^ labelsOf(&b)).value;
}

const PartRule partEinsumRules[] = {
    {"einsum", einsum, NULL},
    {"tensordot", tensordot, NULL},
    {0},
};

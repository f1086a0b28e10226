// Ops that compare elements to find their places: extremes, sorts and searches.
#include "Eval/Ops/Ops.h"

PartView partEvalKeys(PartEvalCall *c, PartView x, bool reverses) {
  bool isFloat = partIsFloat(x.dtype);
  x = partEvalCopy(c, x, isFloat ? PartFloat64 : PartInt64, x.shape);
  x.dtype = PartInt64;
  int64_t count = PART_FAILED(c) ? 0 : partViewCount(&x);
  for (int64_t i = 0, *keys = (int64_t *)x.bytes; i < count; ++i) {
    const int64_t infinity = (int64_t)0x7FF << 52;
    int64_t size = keys[i] & INT64_MAX,
            key = isFloat && keys[i] < 0 ? -size : keys[i];
    keys[i] = isFloat && size > infinity ? INT64_MAX : reverses ? ~key : key;
  }
  return x;
}

// The first operand, with the dimension that the op works along swapped with
// the last.
typedef struct Rows {
  PartView x;
  PartInts order;
  int64_t length, count;
} Rows;

static Rows rowsOf(PartEvalCall *c) {
  PartView x = partViewLift(partEvalOperand(c, 0));
  if (!partGiven(&c->call, "dim").ptr)
    x = partEvalReshape(c, x, PART_INTS(partViewCount(&x)));
  int last = x.shape.count - 1;
  PartInts order = partSwapOrder(
      last + 1,
      partCheckDim(&c->call, partGivenIntOr(&c->call, "dim", 0), last + 1),
      last);
  x = partViewPermute(x, order);
  return (Rows){x, order, x.shape.items[last],
                partProduct(x.shape.items, 0, last)};
}

static PartView newPlaces(PartEvalCall *c, const Rows *rows, int64_t length) {
  PartInts shape = rows->x.shape;
  shape.items[shape.count - 1] = length;
  return partEvalNew(c, PartInt64, shape);
}

// An op with two results gives the elements at the places first.
static void givePlaces(PartEvalCall *c, const Rows *rows, PartView places) {
  PartView results[2] = {places, places};
  bool isScalar = !partTypeOf(c->torch, partOperand(c->op, 0))->rank;
  PartInts shape = isScalar ? (PartInts){0} : partEvalShape(c, 0);
  if (partResult(c->op, 1).ptr)
    results[0] =
        partEvalTake(c, &rows->x,
                     partEvalOffsetsAlong(c, &rows->x, places.shape.count - 1,
                                          places, places.shape, false));
  for (int i = 0; i < 2; ++i)
    partEvalGive(
        c, i,
        partEvalReshape(c, partViewPermute(results[i], rows->order), shape));
}

// `detail` says that it looks for the least.
static void extreme(PartEvalCall *c) {
  Rows rows = rowsOf(c);
  PartView keys = partEvalKeys(c, rows.x, c->detail),
           places = newPlaces(c, &rows, 1);
  PART_EVAL_NEEDS(c, rows.length, "it has no elements to choose from");
  for (int64_t i = 0; i < rows.count && !PART_FAILED(c); ++i) {
    const int64_t *row = (const int64_t *)keys.bytes + (i * rows.length);
    int64_t best = 0;
    for (int64_t j = 1; j < rows.length; ++j)
      best = row[j] > row[best] ? j : best;
    ((int64_t *)places.bytes)[i] = best;
  }
  givePlaces(c, &rows, places);
}

typedef struct Entry {
  int64_t key, place;
} Entry;

static int compareEntries(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                          : (a->place > b->place) - (a->place < b->place);
}

static void sort(PartEvalCall *c) {
  Rows rows = rowsOf(c);
  bool descends = partGivenFlag(&c->call, "descending") ||
                  partGivenFlag(&c->call, "largest");
  int64_t kept = partGivenIntOr(&c->call, "k", rows.length);
  PART_EVAL_NEEDS(c, kept <= rows.length,
                  "`k` is more than the size of the dimension");
  PartView keys = partEvalKeys(c, rows.x, false),
           places = newPlaces(c, &rows, kept);
  Entry *entries =
      (Entry *)partEvalNew(c, PartInt64, PART_INTS(rows.length, 2)).bytes;
  for (int64_t i = 0; i < rows.count && kept && !PART_FAILED(c); ++i) {
    const int64_t *row = (const int64_t *)keys.bytes + (i * rows.length);
    for (int64_t j = 0; j < rows.length; ++j)
      entries[j] = (Entry){descends ? ~row[j] : row[j], j};
    qsort(entries, (size_t)rows.length, sizeof(Entry), compareEntries);
    for (int64_t j = 0; j < kept; ++j)
      ((int64_t *)places.bytes)[(i * kept) + j] = entries[j].place;
  }
  givePlaces(c, &rows, places);
}

// `detail` is the position of the sorted operand.
static void search(PartEvalCall *c) {
  PartView both[] = {partViewLift(partEvalOperand(c, c->detail)),
                     partEvalOperand(c, !c->detail)};
  PartView sorted = both[0];
  PartDtype dtype = partViewsPromoted(2, both);
  int last = sorted.shape.count - 1;
  if (partGiven(&c->call, "sorter").ptr)
    sorted = partEvalTake(c, &sorted,
                          partEvalOffsetsAlong(c, &sorted, last,
                                               partEvalArgument(c, "sorter"),
                                               sorted.shape, false));
  sorted = partEvalKeys(c, partEvalCast(c, sorted, dtype), false);
  PartView places = partEvalKeys(c, partEvalCast(c, both[1], dtype), false);
  bool goesRight = partGivenFlag(&c->call, "right") ||
                   partEquals(partGivenString(&c->call, "side"), "right");
  PART_EVAL_FITS(c, !last || (places.shape.count == last + 1 &&
                              partSameSizes(places.shape.items,
                                            sorted.shape.items, last)));
  int64_t length = sorted.shape.items[last],
          count = PART_FAILED(c) ? 0 : partViewCount(&places);
  for (int64_t i = 0, *keys = (int64_t *)places.bytes; i < count; ++i) {
    const int64_t *row = (const int64_t *)sorted.bytes +
                         (last ? i / places.shape.items[last] * length : 0);
    // PyTorch puts a NaN after everything.
    bool isNaN = partIsFloat(dtype) && keys[i] == INT64_MAX;
    int64_t low = isNaN ? length : 0;
    for (int64_t high = length; low < high;) {
      int64_t middle = (low + high) / 2;
      if (row[middle] < keys[i] || (goesRight && row[middle] == keys[i]))
        low = middle + 1;
      else
        high = middle;
    }
    keys[i] = low;
  }
  partEvalGive(c, 0, places);
}

const PartEvalRow partEvalOrderRows[] = {
    {"argmax max.dim", extreme, false},
    {"argmin min.dim", extreme, true},
    {"sort sort.stable argsort argsort.stable topk", sort, 0},
    {"searchsorted.Tensor searchsorted.Scalar", search, 0},
    {"bucketize.Tensor bucketize.Scalar", search, 1},
    {0},
};

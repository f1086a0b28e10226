// Works out ops on constants, such as a weight's normalization, at compile
// time. A trial never folds, so no verdict rests on it.
#include "Tosa/Build/Constants.h"

#include <math.h>

// Past these, the ops are left for the target.
enum { MaxElements = 1 << 22, MaxElementsInAll = 1 << 28, MaxInputs = 3 };

static double add(double a, double b) { return a + b; }
static double subtract(double a, double b) { return a - b; }
static double multiply(double a, double b) { return a * b; }
static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }
static double smaller(double a, double b) { return a < b || isnan(a) ? a : b; }
static double isEqual(double a, double b) { return a == b; }
static double isGreater(double a, double b) { return a > b; }
static double isAtLeast(double a, double b) { return a >= b; }
static double negate(double x) { return -x; }
static double isZero(double x) { return x == 0; }
static double reciprocal(double x) { return 1 / x; }
static double reciprocalRoot(double x) { return 1 / sqrt(x); }

typedef struct Rule {
  const char *names;
  double (*unary)(double x);
  double (*binary)(double a, double b);
} Rule;

static const Rule Rules[] = {
    {"tosa.add tosa.reduce_sum", NULL, add},
    {"tosa.sub", NULL, subtract},
    {"tosa.mul", NULL, multiply},
    {"tosa.maximum tosa.reduce_max tosa.logical_or", NULL, larger},
    {"tosa.minimum tosa.reduce_min tosa.logical_and", NULL, smaller},
    {"tosa.pow", NULL, pow},
    {"tosa.equal", NULL, isEqual},
    {"tosa.greater", NULL, isGreater},
    {"tosa.greater_equal", NULL, isAtLeast},
    {"tosa.negate", negate, NULL},
    {"tosa.logical_not", isZero, NULL},
    {"tosa.reciprocal", reciprocal, NULL},
    {"tosa.rsqrt", reciprocalRoot, NULL},
    {"tosa.abs", fabs, NULL},
    {"tosa.exp", exp, NULL},
    {"tosa.log", log, NULL},
    {"tosa.sin", sin, NULL},
    {"tosa.cos", cos, NULL},
    {"tosa.tanh", tanh, NULL},
    {"tosa.select", NULL, NULL},
};

// Integers are left alone: their ops have operands, such as a shift or a zero
// point, that these rules ignore. So is a result that is larger than any input.
static const Rule *ruleFor(const char *name, size_t count,
                           PartTensor *const *inputs, PartInts shape) {
  PartLowering *l = inputs[0]->lowering;
  int64_t most = 0;
  for (size_t i = 0; i < count; ++i) {
    if (!partTosaIsConstant(inputs[i]) ||
        partDtypeInfo(inputs[i]->dtype)->kind == PartKindInteger)
      return NULL;
    most =
        partTosaElements(inputs[i]) > most ? partTosaElements(inputs[i]) : most;
  }
  int64_t elements = partProduct(shape.items, 0, shape.count);
  if (l->isTrial || PART_FAILED(l) || elements < 1 || elements > most ||
      most > MaxElements || l->foldedElements > MaxElementsInAll)
    return NULL;
  for (size_t i = 0; i < PART_COUNT(Rules); ++i)
    if (partIsOneOf(partRef(name), Rules[i].names)) {
      l->foldedElements += (size_t)most;
      return &Rules[i];
    }
  return NULL;
}

// A position in a constant that is broadcast to a shape of its rank.
typedef struct Cursor {
  PartDtype dtype;
  const char *at;
  int64_t steps[PartMaxRank]; // in bytes
} Cursor;

static Cursor cursorFor(const PartTensor *constant) {
  Cursor cursor = {constant->dtype, constant->bytes, {0}};
  for (int i = 0; i < constant->rank; ++i)
    if (constant->sizes[i] > 1)
      cursor.steps[i] =
          constant->strides[i] * partDtypeInfo(constant->dtype)->bytes;
  return cursor;
}

static void advance(const PartInts *shape, int64_t *position, size_t count,
                    Cursor *cursors) {
  for (int axis = shape->count - 1; axis >= 0; --axis) {
    bool wraps = ++position[axis] == shape->items[axis];
    for (size_t i = 0; i < count; ++i)
      cursors[i].at +=
          cursors[i].steps[axis] * (wraps ? 1 - shape->items[axis] : 1);
    if (!wraps)
      return;
    position[axis] = 0;
  }
}

PartTensor *partTosaFoldElementwise(const char *name, PartDtype dtype,
                                    PartInts shape, size_t count,
                                    PartTensor *const *inputs) {
  const Rule *rule = ruleFor(name, count, inputs, shape);
  if (!rule)
    return NULL;
  PartLowering *l = inputs[0]->lowering;
  Cursor cursors[MaxInputs] = {0};
  bool isSplat = true;
  MlirAttribute resource = {0};
  for (size_t i = 0; i < count; ++i) {
    cursors[i] = cursorFor(inputs[i]);
    isSplat = isSplat && partTosaIsSplat(inputs[i]);
    resource = resource.ptr ? resource : inputs[i]->resource;
  }
  PartTensor *result = isSplat ? partTosaSplat(l, dtype, shape, 0)
                               : partTosaNewConstant(l, dtype, shape);
  int64_t position[PartMaxRank] = {0};
  int64_t elements = isSplat ? 1 : partTosaElements(result);
  for (int64_t i = 0; i < elements; ++i) {
    double x[MaxInputs] = {0};
    for (size_t j = 0; j < count; ++j)
      x[j] = partLoadNumber(cursors[j].dtype, cursors[j].at);
    partTosaSetNumber(result, i,
                      rule->unary    ? rule->unary(x[0])
                      : rule->binary ? rule->binary(x[0], x[1])
                                     : x[x[0] != 0 ? 1 : 2]);
    advance(&shape, position, count, cursors);
  }
  result->resource = resource;
  return result;
}

PartTensor *partTosaFoldReduction(const char *name, PartTensor *tensor,
                                  int axis) {
  PartInts shape = partTosaShape(tensor);
  shape.items[axis] = 1;
  const Rule *rule = ruleFor(name, 1, &tensor, shape);
  if (!rule)
    return NULL;
  PartTensor *result =
      partTosaNewConstant(tensor->lowering, tensor->dtype, shape);
  Cursor cursor = cursorFor(tensor);
  int64_t position[PartMaxRank] = {0};
  for (int64_t i = 0; i < partTosaElements(result); ++i) {
    double total = partLoadNumber(cursor.dtype, cursor.at);
    for (int64_t j = 1; j < tensor->sizes[axis]; ++j)
      total = rule->binary(
          total,
          partLoadNumber(cursor.dtype, cursor.at + (j * cursor.steps[axis])));
    partTosaSetNumber(result, i, total);
    advance(&shape, position, 1, &cursor);
  }
  return result;
}

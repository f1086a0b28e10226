#include "Transforms/Optimize/Pointwise.h"

#include "Support/Arena.h"

#include <math.h>
#include <stdint.h>

#define FUNCTION(name, value)                                                  \
  static PartNumber name(PartNumber a, PartNumber b) { return (value); }

FUNCTION(add, a + b)
FUNCTION(subtract, a - b)
FUNCTION(multiply, (a) * (b))
FUNCTION(divide, a / b)
FUNCTION(modulo,
         fmodl(a, b) != 0 && (a < 0) != (b < 0) ? fmodl(a, b) + b : fmodl(a, b))
FUNCTION(floorDivide, roundl((a - modulo(a, b)) / b))
FUNCTION(truncateDivide, truncl(a / b))
FUNCTION(larger, a > b || isnan(a) ? a : b)
FUNCTION(smaller, a < b || isnan(a) ? a : b)
FUNCTION(isEqual, a == b)
FUNCTION(differs, a != b)
FUNCTION(isLess, a < b)
FUNCTION(isAtMost, a <= b)
FUNCTION(isGreater, a > b)
FUNCTION(isAtLeast, a >= b)
FUNCTION(both, a != 0 && b != 0)
FUNCTION(either, a != 0 || b != 0)
FUNCTION(commonBits, (int64_t)a &(int64_t)b)
FUNCTION(allBits, (int64_t)a | (int64_t)b)

static PartNumber negate(PartNumber x) { return -x; }
static PartNumber isZero(PartNumber x) { return x == 0; }
static PartNumber reciprocal(PartNumber x) { return 1 / x; }
static PartNumber reciprocalRoot(PartNumber x) { return 1 / sqrtl(x); }
static PartNumber sigmoid(PartNumber x) { return 1 / (1 + expl(-x)); }
static PartNumber sign(PartNumber x) { return (x > 0) - (x < 0); }

static const PartPointwise Functions[] = {
    {"add sum mean cumsum", NULL, add},
    {"sub", NULL, subtract},
    {"mul", NULL, multiply},
    {"div", NULL, divide},
    {"floor_divide", NULL, floorDivide},
    {"trunc_divide", NULL, truncateDivide},
    {"remainder", NULL, modulo},
    {"fmod", NULL, fmodl},
    {"pow", NULL, powl},
    {"maximum amax", NULL, larger},
    {"minimum amin", NULL, smaller},
    {"eq", NULL, isEqual},
    {"ne", NULL, differs},
    {"lt", NULL, isLess},
    {"le", NULL, isAtMost},
    {"gt", NULL, isGreater},
    {"ge", NULL, isAtLeast},
    {"logical_and", NULL, both},
    {"logical_or any", NULL, either},
    {"bitwise_and", NULL, commonBits},
    {"bitwise_or", NULL, allBits},
    {"neg", negate, NULL},
    {"logical_not", isZero, NULL},
    {"reciprocal", reciprocal, NULL},
    {"rsqrt", reciprocalRoot, NULL},
    {"sigmoid", sigmoid, NULL},
    {"sign", sign, NULL},
    {"abs", fabsl, NULL},
    {"sqrt", sqrtl, NULL},
    {"exp", expl, NULL},
    {"log", logl, NULL},
    {"log2", log2l, NULL},
    {"sin", sinl, NULL},
    {"cos", cosl, NULL},
    {"tanh", tanhl, NULL},
    {"floor", floorl, NULL},
    {"ceil", ceill, NULL},
    {"trunc", truncl, NULL},
};

const PartPointwise *partFindPointwise(MlirStringRef name) {
  for (size_t i = 0; i < PART_COUNT(Functions); ++i)
    if (partIsOneOf(name, Functions[i].names))
      return &Functions[i];
  return NULL;
}

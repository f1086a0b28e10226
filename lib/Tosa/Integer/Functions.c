// The functions that integer tables hold, as PyTorch defines them.
#include "Tosa/Integer/Rows.h"

#include <math.h>

#define FUNCTION(name, value)                                                  \
  static double name(double x, const double *with) {                           \
    (void)with;                                                                \
    return value;                                                              \
  }

static double between(double x, double low, double high) {
  return fmin(fmax(x, low), high);
}

static double floorRemainder(double x, double y) {
  double rest = fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static double inverseErf(double y) {
  enum { Steps = 48 };
  if (!(fabs(y) < 1))
    return fabs(y) == 1 ? y * INFINITY : NAN;
  double x = 0, step = 3;
  for (int i = 0; i < Steps && erf(x) != y; ++i) {
    x += erf(x) < y ? step : -step;
    step /= 2;
  }
  return x;
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }
static double inverse(double x) { return 1 / x; }
static double inverseRoot(double x) { return 1 / sqrt(x); }
static double signOf(double x) { return (x > 0) - (x < 0); }
static double negative(double x) { return -x; }
static double square(double x) { return x * x; }
static double silu(double x) { return x * logistic(x); }
static double mish(double x) { return x * tanh(log1p(exp(x))); }
static double hardSigmoid(double x) { return between(x + 3, 0, 6) / 6; }
static double hardSwish(double x) { return x * hardSigmoid(x); }

static double selu(double x) {
  return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * expm1(x));
}

FUNCTION(gelu, x / 2 * erfc(-x / M_SQRT2))
FUNCTION(tanhGelu,
         x / 2 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x))))
FUNCTION(leakyRelu, x > 0 ? x : x * with[0])
FUNCTION(elu, with[1] * (x > 0 ? x : with[0] * expm1(x * with[2])))
FUNCTION(celu, x > 0 ? x : with[0] * expm1(x / with[0]))
FUNCTION(softplus, x *with[0] > with[1] ? x : log1p(exp(x * with[0])) / with[0])
FUNCTION(power, pow(x, with[0]))
FUNCTION(quotient, x / with[0])
FUNCTION(truncatedQuotient, truncf((float)(x / with[0])))
FUNCTION(flooredQuotient, with[0] != 0
                              ? rint((x - floorRemainder(x, with[0])) / with[0])
                              : x / with[0])
FUNCTION(remainderOf, floorRemainder(x, with[0]))
FUNCTION(modulus, fmod(x, with[0]))

static const struct {
  const char *name;
  double (*apply)(double x);
} Plain[] = {
    {"abs", fabs},
    {"acos", acos},
    {"acosh", acosh},
    {"asin", asin},
    {"asinh", asinh},
    {"atan", atan},
    {"atanh", atanh},
    {"ceil", ceil},
    {"cos", cos},
    {"cosh", cosh},
    {"erf", erf},
    {"erfinv", inverseErf},
    {"exp", exp},
    {"expm1", expm1},
    {"floor", floor},
    {"hardsigmoid", hardSigmoid},
    {"hardswish", hardSwish},
    {"log", log},
    {"log10", log10},
    {"log1p", log1p},
    {"log2", log2},
    {"mish", mish},
    {"neg", negative},
    {"reciprocal", inverse},
    {"round", rint},
    {"rsqrt", inverseRoot},
    {"selu", selu},
    {"sigmoid", logistic},
    {"sign", signOf},
    {"silu", silu},
    {"sin", sin},
    {"sinh", sinh},
    {"sqrt", sqrt},
    {"square", square},
    {"tan", tan},
    {"tanh", tanh},
    {"trunc", trunc},
};

// A row with a `mode` is for the ops whose string argument is that.
static const struct {
  const char *ops, *mode;
  double (*apply)(double x, const double *arguments);
  int operands;
} Parametrized[] = {
    {"gelu", "tanh", tanhGelu, 1},
    {"gelu", NULL, gelu, 1},
    {"leaky_relu", NULL, leakyRelu, 1},
    {"elu", NULL, elu, 1},
    {"celu", NULL, celu, 1},
    {"softplus", NULL, softplus, 1},
    {"pow.Tensor_Scalar pow.Tensor_Tensor", NULL, power, 2},
    {"div.Tensor_mode div.Scalar_mode", "trunc", truncatedQuotient, 2},
    {"div.Tensor_mode div.Scalar_mode", "floor", flooredQuotient, 2},
    {"div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode", NULL, quotient,
     2},
    {"floor_divide", NULL, flooredQuotient, 2},
    {"remainder.Scalar remainder.Tensor", NULL, remainderOf, 2},
    {"fmod.Scalar fmod.Tensor", NULL, modulus, 2},
};

static int findPlain(const char *key) {
  for (size_t i = 0; i < PART_COUNT(Plain); ++i)
    if (partEquals(partShortName(key), Plain[i].name))
      return (int)i;
  return -1;
}

bool partIsFunction(const char *key) {
  for (size_t i = 0; i < PART_COUNT(Parametrized); ++i)
    if (partIsOneOf(partShortName(key), Parametrized[i].ops))
      return true;
  return findPlain(key) >= 0;
}

FUNCTION(applyPlain, Plain[(int)with[0]].apply(x))

PartRealFunction partReadFunction(PartLowering *l) {
  const char *key = partOpInfo(l->torch, l->op)->key;
  if (findPlain(key) >= 0)
    return (PartRealFunction){applyPlain, 1, {findPlain(key)}};
  MlirStringRef mode = partGivenString(
      &l->call,
      partGiven(&l->call, "approximate").ptr ? "approximate" : "rounding_mode");
  size_t row = 0;
  while (!partIsOneOf(partShortName(key), Parametrized[row].ops) ||
         (Parametrized[row].mode && !partEquals(mode, Parametrized[row].mode)))
    ++row;
  PartRealFunction function = {
      Parametrized[row].apply, Parametrized[row].operands, {0}};
  for (int i = 0; function.operands == 1 && !mode.length &&
                  i < (int)PART_COUNT(function.arguments);
       ++i)
    if (partOperand(l->op, i + 1).ptr &&
        !partConstantNumber(partOperand(l->op, i + 1), &function.arguments[i]))
      partTosaRefuse(l, PartReasonArgument, "argument %d is not a constant",
                     i + 1);
  return function;
}

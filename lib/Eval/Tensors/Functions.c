#include "Eval/Tensors/Functions.h"

#include <math.h>

// A NaN in any of the three is kept.
#define LOWER(x, bound) ((x) > (bound) || (bound) != (bound) ? (bound) : (x))
#define CLAMP(x, low, high)                                                    \
  LOWER((x) < (low) || (low) != (low) ? (low) : (x), high)

static double floorRemainder(double a, double b) {
  double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double floorQuotient(double a, double b) {
  double rest = fmod(a, b);
  return b == 0 ? a / b
                : rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
}

static int64_t quotient(int64_t a, int64_t b) { return b == -1 ? -a : a / b; }

static int64_t floorRest(int64_t a, int64_t b) {
  int64_t rest = a - (quotient(a, b) * b);
  return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

static int64_t integerPower(int64_t base, int64_t exponent) {
  if (exponent < 0)
    return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  int64_t power = 1;
  for (; exponent; exponent >>= 1, base *= base)
    power *= exponent & 1 ? base : 1;
  return power;
}

// PyTorch takes a root for these exponents, which differs at -0 and -inf.
static double numberPower(double a, double b) {
  return b == 2      ? a * a
         : b == 0.5  ? sqrt(a)
         : b == -0.5 ? 1 / sqrt(a)
                     : pow(a, b);
}

// A negative margin is none.
static double logit(double x, double margin) {
  x = margin < 0 ? x : x < margin ? margin : x > 1 - margin ? 1 - margin : x;
  return log(x / (1 - x));
}

// Newton's method converges from below, as erf is concave.
static double inverseErf(double y) {
  enum { MostSteps = 60 };
  double x = 0, size = fabs(y), step = 1;
  for (int i = 0; i < MostSteps && step > x * 1e-16; ++i) {
    step = (size < 0.5 ? size - erf(x) : erfc(x) - (1 - size)) * exp(x * x) /
           M_2_SQRTPI;
    x += step;
  }
  return size < 1 ? copysign(x, y) : size == 1 ? y * INFINITY : NAN;
}

enum {
  // A scalar after the first operand is not rounded to a narrow dtype.
  Unrounded = 1 << 0,
  Divides = 1 << 1, // by its second operand
};

// NOLINTBEGIN: the rows are formulas, in which every type and operand varies.
#define LOOP(name, Type, arity, value)                                         \
  static void name(void *out, const void *const *inputs, int64_t count) {      \
    const Type *as = inputs[0], *bs = inputs[1 % arity],                       \
               *cs = inputs[2 % arity], *ds = inputs[3 % arity];               \
    for (int64_t i = 0; i < count; ++i) {                                      \
      __attribute__((unused)) Type a = as[i], b = bs[i], c = cs[i], d = ds[i]; \
      ((Type *)out)[i] = (Type)(value);                                        \
    }                                                                          \
  }
#define FOR_FLOATS(name, arity, value)                                         \
  LOOP(single##name, float, arity, value)                                      \
  LOOP(double##name, double, arity, value)
#define REAL(name, ops, arity, flags, value) FOR_FLOATS(name, arity, value)
#define WHOLE(name, ops, arity, flags, value)                                  \
  LOOP(whole##name, int64_t, arity, value)
#define EACH(name, ops, arity, flags, real, integer)                           \
  FOR_FLOATS(name, arity, real) LOOP(whole##name, int64_t, arity, integer)
#define ANY(name, ops, arity, flags, value)                                    \
  EACH(name, ops, arity, flags, value, value)
#include "Eval/Tensors/Functions.inc"
#undef EACH

static const struct {
  int arity, flags;
  PartLoop *singles, *doubles, *wholes;
} Functions[] = {
#define REAL(name, ops, arity, flags, ...)                                     \
  {arity, flags, single##name, double##name, NULL},
#define WHOLE(name, ops, arity, flags, ...)                                    \
  {arity, flags, NULL, NULL, whole##name},
#define EACH(name, ops, arity, flags, ...)                                     \
  {arity, flags, single##name, double##name, whole##name},
#define ANY EACH
#include "Eval/Tensors/Functions.inc"
};
// NOLINTEND

int partFormulaArity(PartFormula function) { return Functions[function].arity; }

PartLoop *partFormulaLoop(PartFormula function, PartDtype work) {
  return work == PartFloat32   ? Functions[function].singles
         : work == PartFloat64 ? Functions[function].doubles
                               : Functions[function].wholes;
}

PartDtype partViewsPromoted(int count, const PartView *inputs) {
  PartPromotion all = {0};
  PartDtype common = PartDtypeUnknown;
  for (const PartView *x = inputs; x < inputs + count; ++x)
    common = partPromoteWith(&all, x->dtype, x->isNumber ? -1 : x->shape.count);
  return common;
}

PartView partEvalApply(PartEvalCall *c, PartFormula function, PartDtype dtype,
                       PartDtype gives, const PartView *inputs) {
  int arity = Functions[function].arity, flags = Functions[function].flags;
  PartDtype work = partWorkDtype(dtype);
  PartView rounded[PartMostInputs];
  PartInts shape = {0};
  for (int i = 0; i < arity; ++i) {
    bool isKept = dtype == work || inputs[i].dtype == PartBool ||
                  ((flags & Unrounded) && i && !inputs[i].shape.count &&
                   (partIsFloat(dtype) || !(flags & Divides)));
    rounded[i] = isKept ? inputs[i] : partEvalCast(c, inputs[i], dtype);
    PART_EVAL_FITS(c, partBroadcast(&shape, &inputs[i].shape));
  }
  PartView out = partEvalNew(c, gives, shape);
  if ((flags & Divides) && arity > 1 && work == PartInt64 &&
      partViewCount(&out)) {
    PartView divisors = partEvalPacked(c, rounded[1], work);
    for (int64_t i = partViewCount(&divisors); i && !PART_FAILED(c); --i)
      PART_EVAL_NEEDS(c, ((int64_t *)divisors.bytes)[i - 1],
                      "integer division by zero");
  }
  PartLoop *loop = partFormulaLoop(function, work);
  PART_EVAL_NEEDS(c, loop, "it does not take %s", partDtypeInfo(dtype)->name);
  partEvalMap(c, out, loop, work, arity, rounded);
  return out;
}

PartView partEvalReduce(PartEvalCall *c, PartFormula function, PartView x,
                        PartDims dims, double empty) {
  PartDtype work = partIsFloat(x.dtype) ? PartFloat64 : PartInt64;
  PartInts order = {0}, shape = x.shape;
  for (int isKept = 0; isKept < 2; ++isKept)
    for (int dim = 0; dim < shape.count; ++dim)
      if (((dims & partDimBit(dim)) == 0) == isKept) {
        partIntsPush(&order, dim);
        shape.items[dim] = isKept ? shape.items[dim] : 1;
      }
  if (!partViewCount(&x))
    return partEvalCopy(c, partEvalNumber(c, empty), work, shape);
  x = partViewPermute(x, order);
  x = partEvalCopy(c, x, work, x.shape);
  // The last half of the slices is folded into the first, until one is left.
  int64_t width = partProduct(shape.items, 0, shape.count);
  for (int64_t left = partViewCount(&x) / width; left > 1 && !PART_FAILED(c);
       left -= left / 2) {
    const void *halves[] = {x.bytes,
                            partViewAt(&x, (left - (left / 2)) * width)};
    partFormulaLoop(function, work)(x.bytes, halves, left / 2 * width);
  }
  x = partEvalReshape(c, x, PART_INTS(partViewCount(&x)));
  return partEvalReshape(c, partViewSlice(x, 0, 0, width, 1), shape);
}

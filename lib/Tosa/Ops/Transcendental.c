// Functions that TOSA lacks, in terms of those that it has. Each keeps its
// relative accuracy near zero and its limit at infinity.
#include "Tosa/Ops/Formula.h"

static PartTensor *withSignOf(PartTensor *x, PartTensor *size) {
  PartTensor *isBelow = isNegative(x);
  return partTosaSelect(isBelow, partTosaNegate(size), size);
}

static PartTensor *oneMinus(PartTensor *x) { return subtract(like(x, 1), x); }

// tanh(x/2) is (e^x - 1) / (e^x + 1).
PartTensor *partTosaExpm1(PartTensor *x) {
  PartTensor *ratio = partTosaUnary("tosa.tanh", times(x, 0.5));
  return multiply(ratio, plus(exponential(x), 1));
}

// The logarithm of the rounded 1 + x, scaled by how much of x survived.
static PartTensor *logOfOneMore(PartTensor *x) {
  PartTensor *sum = plus(x, 1), *plain = logarithm(sum), *kept = plus(sum, -1);
  PartTensor *scaled = multiply(plain, divide(x, kept));
  scaled = partTosaSelect(isEqual(kept, like(x, 0)), x, scaled);
  return partTosaSelect(isGreater(x, like(x, 1)), plain, scaled);
}

// Two identities bring the argument below tan(pi/8), where the series is quick.
static PartTensor *arcTangent(PartTensor *x) {
  int terms = x->dtype == PartFloat64 ? 21 : 9;
  PartTensor *size = absolute(x), *isLarge = isGreater(size, like(x, 1));
  PartTensor *t = partTosaSelect(isLarge, reciprocal(size), size);
  PartTensor *isMiddling = isGreater(t, like(x, M_SQRT2 - 1));
  PartTensor *top = plus(t, -1);
  t = partTosaSelect(isMiddling, divide(top, plus(t, 1)), t);
  PartTensor *square = multiply(t, t), *sum = NULL;
  for (int i = terms - 1; i >= 0; --i) {
    double term = (i % 2 ? -1.0 : 1.0) / ((2 * i) + 1);
    sum = sum ? plus(multiply(sum, square), term) : like(x, term);
  }
  PartTensor *angle = multiply(sum, t);
  angle = partTosaSelect(isMiddling, plus(angle, M_PI_4), angle);
  angle = partTosaSelect(isLarge, subtract(like(x, M_PI_2), angle), angle);
  return withSignOf(x, angle);
}

static PartTensor *oneMinusSquare(PartTensor *x) {
  PartTensor *below = oneMinus(x);
  return multiply(below, plus(x, 1));
}

static PartTensor *arcSine(PartTensor *x) {
  return arcTangent(multiply(x, reciprocalRoot(oneMinusSquare(x))));
}

static PartTensor *arcCosine(PartTensor *x) {
  PartTensor *top = squareRoot(oneMinus(x));
  return times(arcTangent(multiply(top, reciprocalRoot(plus(x, 1)))), 2);
}

static PartTensor *tangent(PartTensor *x) {
  PartTensor *sine = partTosaUnary("tosa.sin", x);
  return divide(sine, partTosaUnary("tosa.cos", x));
}

// e^|x| / 2 is formed from its root, since e^|x| overflows first.
static PartTensor *hyperbolicCosine(PartTensor *x) {
  PartTensor *root = exponential(times(absolute(x), 0.5));
  PartTensor *half = multiply(root, times(root, 0.5));
  return add(half, times(reciprocal(half), 0.25));
}

static PartTensor *hyperbolicSine(PartTensor *x) {
  PartTensor *ratio = partTosaUnary("tosa.tanh", x);
  return multiply(ratio, hyperbolicCosine(x));
}

// Where its square would overflow, a large x gives log(2x).
static PartTensor *orLogOfDouble(PartTensor *x, PartTensor *otherwise) {
  PartTensor *isLarge = isGreater(x, like(x, 0x1p30));
  return partTosaSelect(isLarge, plus(logarithm(x), M_LN2), otherwise);
}

static PartTensor *areaSine(PartTensor *x) {
  PartTensor *size = absolute(x), *square = multiply(x, x);
  PartTensor *excess = divide(square, plus(squareRoot(plus(square, 1)), 1));
  return withSignOf(x, orLogOfDouble(size, logOfOneMore(add(size, excess))));
}

static PartTensor *areaCosine(PartTensor *x) {
  PartTensor *above = plus(x, -1), *root = squareRoot(above);
  root = multiply(root, squareRoot(plus(x, 1)));
  return orLogOfDouble(x, logOfOneMore(add(above, root)));
}

static PartTensor *areaTangent(PartTensor *x) {
  PartTensor *size = absolute(x);
  PartTensor *ratio = times(divide(size, oneMinus(size)), 2);
  return withSignOf(x, times(logOfOneMore(ratio), 0.5));
}

// erfinv(x) / x where s is sqrt(-log(1 - x^2)), by bisection.
static double inverseErfRatio(double s) {
  double x = sqrt(-expm1(-s * s)), tail = exp(-s * s) / (1 + x);
  double low = 0, high = 8;
  for (int i = 0; i < 96; ++i) {
    double middle = (low + high) / 2;
    *((x < 0.5 ? erf(middle) < x : erfc(middle) > tail) ? &low : &high) =
        middle;
  }
  return low / x;
}

// That ratio is smooth in s, so a short Chebyshev series gives it.
static PartTensor *inverseErf(PartTensor *x) {
  enum { MaxTerms = 64 };
  int terms = x->dtype == PartFloat64 ? MaxTerms : 20;
  double range = x->dtype == PartFloat64 ? 6.01 : 4, samples[MaxTerms];
  for (int i = 0; i < terms; ++i)
    samples[i] =
        inverseErfRatio(range * (1 + cos(M_PI * (i + 0.5) / terms)) / 2);
  PartTensor *s = squareRoot(absolute(logarithm(oneMinusSquare(x))));
  PartTensor *t = plus(times(s, 2 / range), -1), *twice = times(t, 2);
  PartTensor *next = like(x, 0), *afterNext = next;
  for (int k = terms - 1; k >= 0; --k) {
    double coefficient = 0;
    for (int i = 0; i < terms; ++i)
      coefficient += samples[i] * cos(M_PI * k * (i + 0.5) / terms) / terms;
    PartTensor *sum = subtract(multiply(k ? twice : t, next), afterNext);
    afterNext = next;
    next = plus(sum, k ? 2 * coefficient : coefficient);
  }
  PartTensor *isEdge = isEqual(absolute(x), like(x, 1));
  return multiply(x, partTosaSelect(isEdge, like(x, INFINITY), next));
}

static PartTensor *log2Of(PartTensor *x) {
  return times(logarithm(x), M_LOG2E);
}
static PartTensor *log10Of(PartTensor *x) {
  return times(logarithm(x), M_LOG10E);
}
static PartTensor *lowerFunction(PartLowering *l) {
  return l->row->formula(wideInput(l, 0));
}

const PartTosaRow partTranscendentalRows[] = {
    {"sqrt", PointwiseFloat, lowerFunction, .formula = partTosaRoot},
    {"expm1", PointwiseFloat, lowerFunction, .formula = partTosaExpm1},
    {"log1p", PointwiseFloat, lowerFunction, .formula = logOfOneMore},
    {"log2", PointwiseFloat, lowerFunction, .formula = log2Of},
    {"log10", PointwiseFloat, lowerFunction, .formula = log10Of},
    {"exp2", .flags = PointwiseFloat},
    {"tan", PointwiseFloat, lowerFunction, .formula = tangent},
    {"asin", PointwiseFloat, lowerFunction, .formula = arcSine},
    {"acos", PointwiseFloat, lowerFunction, .formula = arcCosine},
    {"atan", PointwiseFloat, lowerFunction, .formula = arcTangent},
    {"sinh", PointwiseFloat, lowerFunction, .formula = hyperbolicSine},
    {"cosh", PointwiseFloat, lowerFunction, .formula = hyperbolicCosine},
    {"asinh", PointwiseFloat, lowerFunction, .formula = areaSine},
    {"acosh", PointwiseFloat, lowerFunction, .formula = areaCosine},
    {"atanh", PointwiseFloat, lowerFunction, .formula = areaTangent},
    {"erfinv", PointwiseFloat, lowerFunction, .formula = inverseErf},
    {0},
};

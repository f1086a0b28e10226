#include "Torch/Semantics/Elements.h"

#include <float.h>
#include <math.h>

bool partHasArithmetic(PartDtype dtype) {
  return (dtype >= PartBool && dtype <= PartInt64) ||
         (dtype >= PartFloat16 && dtype <= PartFloat64);
}

static int fractionBits(PartDtype dtype) {
  return dtype == PartFloat16 ? 10 : 7;
}

static double decodeHalf(uint16_t bits, int fraction) {
  int top = (1 << (15 - fraction)) - 1;
  int exponent = (bits >> fraction) & top;
  int digits = bits & ((1 << fraction) - 1);
  double size = digits ? NAN : INFINITY;
  if (exponent != top)
    size = ldexp(exponent ? digits + (1 << fraction) : digits,
                 (exponent ? exponent : 1) - (top / 2) - fraction);
  return bits >> 15 ? -size : size;
}

// Rounds to the nearest, ties to even.
static uint16_t encodeHalf(double value, int fraction) {
  int top = (1 << (15 - fraction)) - 1, bias = top / 2;
  int infinity = top << fraction, bits = infinity;
  if (isnan(value))
    return (uint16_t)(infinity | (1 << (fraction - 1)));
  if (!isinf(value)) {
    int exponent = value == 0 ? -bias : ilogb(value);
    exponent = exponent < 1 - bias ? 1 - bias : exponent;
    // The leading one, and any carry from rounding, add to the exponent.
    bits = ((exponent + bias - 1) << fraction) +
           (int)nearbyint(ldexp(fabs(value), fraction - exponent));
  }
  return (uint16_t)((bits < infinity ? bits : infinity) |
                    (signbit(value) ? 1 << 15 : 0));
}

static int64_t saturate(double value) {
  if (isnan(value) || value <= -0x1p63)
    return INT64_MIN;
  return value >= 0x1p63 ? INT64_MAX : (int64_t)value;
}

// Like MLIR's resources, this takes the machine to be little-endian.
static int64_t loadBits(PartDtype dtype, const char *bytes) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, partDtypeInfo(dtype)->bytes);
  unsigned spare = 64 - (8 * partDtypeInfo(dtype)->bytes);
  bool isSigned = dtype >= PartInt8 && dtype <= PartInt64;
  return isSigned ? (int64_t)(bits << spare) >> spare : (int64_t)bits;
}

double partLoadNumber(PartDtype dtype, const char *bytes) {
  float single = 0;
  double number = 0;
  if (dtype == PartFloat32) {
    memcpy(&single, bytes, sizeof single);
    return single;
  }
  if (dtype == PartFloat64) {
    memcpy(&number, bytes, sizeof number);
    return number;
  }
  if (partIsFloat(dtype))
    return decodeHalf((uint16_t)loadBits(dtype, bytes), fractionBits(dtype));
  return (double)loadBits(dtype, bytes);
}

int64_t partLoadInteger(PartDtype dtype, const char *bytes) {
  return partIsFloat(dtype) ? saturate(partLoadNumber(dtype, bytes))
                            : loadBits(dtype, bytes);
}

void partStoreNumber(PartDtype dtype, char *bytes, double value) {
  if (dtype == PartFloat32) {
    float single = (float)value;
    memcpy(bytes, &single, sizeof single);
  } else if (dtype == PartFloat64) {
    memcpy(bytes, &value, sizeof value);
  } else {
    int64_t bits = dtype == PartBool    ? value != 0
                   : partIsFloat(dtype) ? encodeHalf(value, fractionBits(dtype))
                                        : saturate(value);
    memcpy(bytes, &bits, partDtypeInfo(dtype)->bytes);
  }
}

void partStoreInteger(PartDtype dtype, char *bytes, int64_t value) {
  if (partIsFloat(dtype) || dtype == PartBool)
    partStoreNumber(dtype, bytes, (double)value);
  else
    memcpy(bytes, &value, partDtypeInfo(dtype)->bytes);
}

double partLowest(PartDtype dtype) {
  if (partIsFloat(dtype))
    return -INFINITY;
  if (dtype == PartBool || dtype == PartUInt8)
    return 0;
  return -ldexp(1, (int)(8 * partDtypeInfo(dtype)->bytes) - 1);
}

double partHighest(PartDtype dtype) {
  if (dtype == PartBool || dtype == PartUInt8)
    return dtype == PartBool ? 1 : UINT8_MAX;
  return -partLowest(dtype) - 1;
}

double partLargestFinite(PartDtype dtype) {
  static const double Largest[PartDtypeCount] = {[PartFloat16] = 0x1.ffcp15,
                                                 [PartBFloat16] = 0x1.fep127,
                                                 [PartFloat32] = FLT_MAX,
                                                 [PartFloat64] = DBL_MAX};
  return Largest[dtype];
}

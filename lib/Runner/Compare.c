#include "Runner/Compare.h"

#include <math.h>

long double partDistance(long double got, long double want) {
  if (got == want || (isnan(got) && isnan(want)))
    return 0;
  return isfinite(got) && isfinite(want) ? fabsl(got - want) : INFINITY;
}

long double partErrorLimit(const PartArray *want, PartTolerance tolerance) {
  if (!partIsFloat(want->dtype))
    return tolerance.absolute;
  long double largest = 0;
  for (size_t i = 0; i < want->count; ++i) {
    long double size = fabsl(partArrayAt(want, i));
    if (isfinite(size) && size > largest)
      largest = size;
  }
  if (tolerance.relative < 0)
    tolerance.relative =
        partDtypeInfo(want->dtype)->bytes == 2 ? PART_HALF_TOLERANCE : 1e-4;
  return fmaxl(tolerance.absolute, tolerance.relative * largest);
}

static void appendPosition(PartText *report, const PartArray *array,
                           size_t index) {
  size_t stride = array->count;
  partTextAppend(report, partRef("["));
  for (int i = 0; i < array->rank; ++i) {
    stride /= (size_t)array->sizes[i];
    partTextPrintf(report, "%s%zu", i ? "," : "", index / stride);
    index %= stride;
  }
  partTextAppend(report, partRef("]"));
}

static bool compare(const PartArray *got, const PartArray *want,
                    PartTolerance tolerance, PartText *report) {
  PartArena *arena = report->arena;
  partTextPrintf(report, "%s: %s, ", got->name, partArrayShapeText(arena, got));
  if (!partArraysAreAlike(got, want)) {
    partTextPrintf(report, "but %s is expected: MISMATCH\n",
                   partArrayShapeText(arena, want));
    return false;
  }
  long double limit = partErrorLimit(want, tolerance), worst = 0;
  size_t worstIndex = 0, wrong = 0;
  for (size_t i = 0; i < got->count; ++i) {
    long double error = partDistance(partArrayAt(got, i), partArrayAt(want, i));
    wrong += error > limit;
    if (error > worst) {
      worst = error;
      worstIndex = i;
    }
  }
  partTextPrintf(report, "error %.3Lg, limit %.3Lg: ", worst, limit);
  if (!wrong) {
    partTextAppend(report, partRef("ok\n"));
    return true;
  }
  partTextPrintf(report, "MISMATCH in %zu of %zu elements; ", wrong,
                 got->count);
  appendPosition(report, got, worstIndex);
  partTextPrintf(report, " is %s, not %s\n",
                 partArrayElementText(arena, got, worstIndex),
                 partArrayElementText(arena, want, worstIndex));
  return false;
}

static bool isOfKind(const PartArray *array, const char *kind) {
  MlirStringRef name = partRef(array->name);
  partConsume(&name, "alt_");
  return partStartsWith(name, kind);
}

bool partCompareArrays(const PartArrays *got, const PartArrays *expected,
                       PartTolerance tolerance, PartText *report) {
  bool agrees = true;
  for (size_t i = 0; i < got->count; ++i) {
    const PartArray *array = &got->items[i];
    const PartArray *want = partArrayFind(expected, array->name);
    if (want) {
      agrees = compare(array, want, tolerance, report) && agrees;
    } else if (!isOfKind(array, "state_")) {
      partTextPrintf(report, "%s: computed, but not expected: MISMATCH\n",
                     array->name);
      agrees = false;
    }
  }
  for (size_t i = 0; i < expected->count; ++i) {
    const PartArray *want = &expected->items[i];
    if ((isOfKind(want, "output_") || isOfKind(want, "state_")) &&
        !partArrayFind(got, want->name)) {
      partTextPrintf(report, "%s: expected, but not computed: MISMATCH\n",
                     want->name);
      agrees = false;
    }
  }
  return agrees;
}
